"""Runs notebooks in this process, which is much quicker than through a kernel.

python tests/in_process.py ANALYSIS [--corpus | --break CLAIM ... | --variants] [--parts PART ...] [--out DIR]
"""

import argparse
import base64
import contextlib
import functools
import importlib.util
import os
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

from workbench.claims import evidence
from workbench.claims.plain import shown
from workbench.demo.build import dataset_in, write_demo
from workbench.runner import notebook
from workbench.runner.execute import every_verdict
from workbench.runner.jobs import plan
from workbench.runner.selection import Given, select_data
from workbench.study.analyses import HELPERS, find_analyses
from workbench.study.datasets import Data


@functools.cache
def helpers_of(name):
    """An analysis's `helpers.py` as a module, or None if it has none."""
    file = find_analyses([name])[0].folder / HELPERS
    if not file.exists():
        return None
    spec = importlib.util.spec_from_file_location(f"helpers of {name}", file)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run_analysis(name, data, *, plots=False, **parameters):
    """The results by claim name and game. A cell that fails raises."""
    (job,) = plan(find_analyses([name]), data.dataset)
    results, namespace = [], {"display": lambda *shown: None}
    evidence.start_afresh()
    sys.modules["helpers"] = helpers_of(name)
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(
            mock.patch.object(notebook, "assignment", notebook.Assignment(job.analysis, data, results.append))
        )
        stack.enter_context(mock.patch.object(notebook, "_show", lambda result: None))
        if not plots:
            stack.enter_context(mock.patch("workbench.plots.style.png_text", lambda figure: ""))
        for cell in job.notebook["cells"]:
            if cell["cell_type"] == "code":
                exec(compile(cell["source"], f"<{name} {cell['id']}>", "exec"), namespace)
                if "parameters" in cell["metadata"]["tags"]:
                    namespace.update(parameters)
    return {(result["id"].partition(".")[2], result["game"]): result for result in every_verdict(job, results, [])}


@contextlib.contextmanager
def demo_variant(broken=(), parts=()):
    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder), broken, parts)
        yield Data(dataset_in(Path(folder)))


def corpus_data(corpus):
    games = {game: str(corpus / game) for game in ("elden-ring", "sekiro")}
    return Data(select_data(given=Given(games, keys=str(corpus / "path-lists"))))


def never_refuted(name, results, parts=()):
    """The claims that hold in `results` but that no variant refutes. A variant must cause no error either."""
    left = {key for key, result in results.items() if result["verdict"] == "holds"}

    def attempt(keys):
        with demo_variant({f"{name}.{claim}" for claim, _ in keys}, parts) as data:
            found = run_analysis(name, data)
        errors = {key: result["reason"] for key, result in found.items() if result["verdict"] == "error"}
        assert not errors, f"breaking {sorted(keys)} gave {errors}"
        left.difference_update(key for key in keys if found[key]["verdict"] == "refuted")

    # Most changes do not get in each other's way, so each round tries all that are left at once.
    before = None
    while left and len(left) != before:
        before = len(left)
        attempt(set(left))
    for claim in sorted({claim for claim, _ in left}) if len(left) > 1 else ():
        attempt({key for key in left if key[0] == claim})
    return sorted(left)


def _main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analysis")
    parser.add_argument("--corpus", action="store_true", help="use the real files in SOULS_WORKBENCH_CORPUS")
    parser.add_argument("--break", dest="broken", nargs="*", default=[], help="use the variant that breaks these")
    parser.add_argument("--variants", action="store_true", help="also list the claims that no variant refutes")
    parser.add_argument("--parts", nargs="*", default=[], help="plant only these parts of the demo")
    parser.add_argument("--out", type=Path, help="save the plots here")
    options = parser.parse_args()
    name = options.analysis
    with contextlib.ExitStack() as stack:
        if options.corpus:
            data = corpus_data(Path(os.environ["SOULS_WORKBENCH_CORPUS"]))
        else:
            data = stack.enter_context(demo_variant([f"{name}.{claim}" for claim in options.broken], options.parts))
        results = run_analysis(name, data, plots=bool(options.out))
    for (claim, game), result in results.items():
        print(f"{result['verdict']:9} {claim} ({game}) {result['confidence'] or ''}: {result['reason']}")
        for figure in result["figures"]:
            if figure["found"] is not None and not figure["agrees"] and options.corpus:
                print(f"{'':12}{figure['name']}: {shown(figure['found'])[:150]} (published {figure['printed'][:80]})")
        for number, plot in enumerate(result["plots"] if options.out else ()):
            options.out.mkdir(parents=True, exist_ok=True)
            (options.out / f"{claim}.{game}.{number}.png").write_bytes(base64.b64decode(plot["png"]))
    if options.variants:
        print("never refuted:", never_refuted(name, results, options.parts))


if __name__ == "__main__":
    _main()
