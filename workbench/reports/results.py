"""The sums and warnings that every report opens with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from workbench.base.games import GAMES
from workbench.claims.judge import VERDICTS, Result
from workbench.claims.marks import is_marked
from workbench.claims.needs import NEEDS
from workbench.claims.plain import counted, first_few, sentences
from workbench.reports import advice

FORMAT = 1
Run = dict[str, Any]
SYNTHETIC = "Made from synthetic data: it says nothing about the games, and earns no confidence level."


def tally(claims: Iterable[Result]) -> dict[str, int]:
    """The page's agreement with itself is left out, since it confirms nothing about a game."""
    counts = Counter(claim["verdict"] for claim in claims if not is_apart(claim))
    return {verdict: counts[verdict] for verdict in VERDICTS}


def is_apart(claim: Result) -> bool:
    return claim["verdict"] == "holds" and is_marked(claim, "page-only")


def apart(run: Run) -> list[Result]:
    return list(filter(is_apart, run["claims"]))


def errata(run: Run) -> list[Result]:
    return [claim for claim in run["claims"] if claim["erratum"]]


def mark_lines(run: Run) -> list[str]:
    """Each mark with the results that have it. Those that only compare the page with itself have their own list."""
    marked: dict[str, list[str]] = {}
    for claim in run["claims"]:
        for mark in claim["marks"]:
            if mark["kind"] != "page-only":
                marked.setdefault(mark["text"], []).append(claim["id"])
    return [
        f"{counted(len(ids), 'result')} marked “{text}”: {first_few(list(dict.fromkeys(ids)))}."
        for text, ids in marked.items()
    ]


def headlines(run: Run) -> list[Result]:
    """The claims that a reader should see first. Errors with one cause are shown once."""
    errors = [claim for claim in run["claims"] if claim["verdict"] == "error"]
    causes, firsts = Counter(claim["reason"] for claim in errors), dict[str, Result]()
    for claim in errors:
        others = causes[claim["reason"]] - 1
        with_others = f"{claim['reason'].removesuffix('.')}. This also stopped {counted(others, 'other result')}."
        firsts.setdefault(claim["reason"], claim | {"reason": with_others} if others else claim)
    moved = [claim for kind in ("refuted", "differs") for claim in run["claims"] if claim["verdict"] == kind]
    return [*firsts.values(), *moved]


def opening(run: Run) -> list[tuple[str, str, list[Result]]]:
    """What a reader came for: each heading, what it means, and its claims."""
    first = headlines(run)
    slips = [claim for claim in errata(run) if claim["verdict"] == "holds"]
    wrong = [claim for claim in first if claim["verdict"] != "error"]
    ours = [
        claim
        for claim in run["claims"]
        if claim["verdict"] == "holds" and is_marked(claim, "ours") and claim["confidence"]
    ]
    return [
        ("What went wrong", "These checks could not be completed.", [c for c in first if c["verdict"] == "error"]),
        (
            "What we corrected",
            "Where this data contradicts a page, or shows a slip in one.",
            [c for c in wrong + slips if c["page"]],
        ),
        (
            "What we discovered",
            "What this data shows, and no page says.",
            sorted(ours, key=lambda claim: not claim["plots"]),
        ),
        (
            "What we expected, and did not find",
            "Claims of our own that fail here.",
            [c for c in wrong if not c["page"]],
        ),
    ]


def lead_of(claim: Result) -> tuple[str, str]:
    """The kind of finding that a claim of the opening is, and its plain sentence."""
    if claim["verdict"] == "holds":
        return ("erratum", claim["erratum"]) if claim["page"] else ("ours", claim["statement"])
    findings = dict.fromkeys(rule["finding"] for rule in claim["rules"] if rule["failed"] and rule["finding"])
    return claim["verdict"], sentences(*findings) if claim["verdict"] == "refuted" and findings else claim["reason"]


def confirmed(run: Run) -> list[Result]:
    return [claim for claim in run["claims"] if claim["verdict"] == "holds" and claim["page"] and not is_apart(claim)]


def is_synthetic(run: Run) -> bool:
    return bool(run["data"].get("synthetic")) and not any(claim["confidence"] for claim in run["claims"])


def run_unlocks(run: Run, given: Sequence[advice.Option] = ()) -> list[advice.Step]:
    """Without the options as `given`, commands have placeholders. Nothing can be added to the demo."""
    data = run["data"]
    if not data.get("remedies"):
        return []
    waiting = (advice.Waiting(claim["id"], claim["game"], _lacking(claim)) for claim in run["claims"])
    return advice.steps(waiting, data["remedies"], given or [(name, "") for name in data["options"]])


def _lacking(claim: Result) -> list[str]:
    if claim["verdict"] == "undecided" and "nothing says that these" in claim["reason"].lower():
        return ["names"]
    if claim["verdict"] != "not-run" or claim["origin"] == "synthetic" or "instructions" in claim["missing"]:
        return []
    return [need for need in claim["missing"] if need in NEEDS] or [""]


def warnings_of(run: Run) -> list[str]:
    """What a reader must know before trusting anything else on the page."""
    data, origins = run["data"], Counter(claim["origin"] for claim in run["claims"])
    warnings = []
    if is_synthetic(run):
        warnings.append(SYNTHETIC)
    elif origins["synthetic"]:
        warnings.append(f"{origins['synthetic']} results come from synthetic data, and earn no confidence level.")
    warnings += [notice for game in data["games"].values() for notice in game["notices"]]
    if changed := data["changed"]:
        warnings.append(f"Inputs that differ from the manifest's record ({len(changed)}): {first_few(changed)}.")
    if unreadable := sorted({reason for claim in run["claims"] for reason in claim["unreadable"]}):
        warnings.append(f"Inputs left out ({len(unreadable)}): {first_few(unreadable, '; ')}.")
    warnings += run["left_out"]
    for analysis in run["analyses"]:
        warnings += [f"{analysis['name']}: {problem}" for problem in analysis["problems"][:3]]
    return warnings


def data_lines(run: Run) -> list[str]:
    """One line for each game, and one for the frames."""
    lines = []
    for game, entry in run["data"]["games"].items():
        build = [f"{key.replace('_', ' ')} {value}" for key, value in entry["build"].items() if key != "expansion"]
        build += ["with the expansion"] if entry["build"].get("expansion") == "yes" else []
        layers = ["loose files" if layer == "loose" else layer for layer in entry["layers"]]
        details = [entry["label"], ", ".join(build), "read from " + ", ".join(layers)]
        if entry["complete"]:
            details.append(f"complete by the manifest's word: {', '.join(entry['complete'])}")
        lines.append(f"{GAMES[game]}: {'; '.join(filter(None, details))}.")
    frames = run["data"]["frames"]
    return [*lines, f"Frames ({len(frames)}): {first_few(frames, limit=8)}." if frames else "No frames."]


def title_of(run: Run) -> str:
    games = " and ".join(GAMES[game] for game in run["data"]["games"] or GAMES)
    return f"How {games} render{'s' * (' and ' not in games)}: the claims, checked"
