"""Stored runs made up for tests of `diff` and `tables`, with no game and no kernel."""

import json
from pathlib import Path

LAYOUTS = "/map/mapstudio/*.msb.dcx"


def layouts(**hashes):
    return {f"elden-ring/map/mapstudio/{name}.msb.dcx": digest for name, digest in hashes.items()}


def population(found, listed=None):
    absent = ["/map/mapstudio/absent.msb.dcx"] * (found < (listed or 0))
    counts = {"found": found, "read": found, "listed": listed, "absent": absent}
    return {"what": "Elden Ring map layouts", "pattern": LAYOUTS, "authority": listed and "path list", **counts}


def table(name, columns, *rows, total=None):
    return {"name": name, "title": name, "columns": columns, "rows": list(rows), "total": total or len(rows)}


def claim(name="upright", figures=None, **changes):
    result = {"id": f"mine.{name}", "analysis": "mine", "game": "elden-ring", "statement": "It is so."}
    result |= {"verdict": "holds", "confidence": "Observed", "published_confidence": "Observed", "reason": "It passed."}
    result |= {"origin": "real", "basis": "", "marks": [], "erratum": None, "inputs": layouts(a="1")}
    result |= {key: [] for key in ("fits", "rules", "tables", "coverage", "missing", "unreadable")}
    found = [{"name": key, "printed": "", "found": value} for key, value in (figures or {}).items()]
    return result | {"figures": found} | changes


def write_run(folder, *claims, **digests):
    names = dict.fromkeys(claim["analysis"] for claim in claims)
    run = {
        "format": 1,
        "created": "2026-01-01T00:00:00Z",
        "data": {"name": "local", "games": {"elden-ring": {"build": {}}}},
        "analyses": [{"name": name, "digests": {"notebook": "0", "library": "0"} | digests} for name in names],
        "claims": [claim | {"inputs": str(key)} for key, claim in enumerate(claims)],
        "input_sets": {str(key): claim["inputs"] for key, claim in enumerate(claims)},
    }
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "results.json").write_text(json.dumps(run), encoding="utf-8")
    return run
