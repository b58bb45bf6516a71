"""Runs notebooks in this process, which is much quicker than through a kernel.

python tests/in_process.py ANALYSIS [--corpus | --break CLAIM ... | --variants [CLAIM ...]] [--only CLAIM] [--out DIR]
"""

import argparse
import ast
import base64
import builtins
import contextlib
import functools
import importlib.util
import linecache
import os
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

from workbench.claims import evidence
from workbench.claims.plain import shown
from workbench.demo.build import dataset_in, write_demo
from workbench.demo.world import STYLES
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


def run_analysis(name, data, *, plots=False, only=None, **parameters):
    """The results by claim name and game. A cell that fails raises. `only` skips all but one claim's block."""
    (job,) = plan(find_analyses([name]), data.dataset)
    settings = "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
    cells = [cell for cell in job.notebook["cells"] if cell["cell_type"] == "code"]
    script = "\n".join(cell["source"] + settings * ("parameters" in cell["metadata"]["tags"]) for cell in cells)
    file, results = f"<{name}>", []
    linecache.cache[file] = (len(script), None, script.splitlines(True), file)  # a study reads the notebook's text
    statements = [statement for statement in ast.parse(script).body if only is None or _serves(statement, only)]
    evidence.start_afresh()
    sys.modules["helpers"] = helpers_of(name)
    assignment = notebook.Assignment(job.analysis, data, parameters, results.append)
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(mock.patch.object(notebook, "assignment", assignment))
        stack.enter_context(mock.patch.object(notebook, "_show", lambda result: None))
        stack.enter_context(mock.patch.object(builtins, "display", lambda *shown: None, create=True))
        if not plots:
            stack.enter_context(mock.patch("workbench.plots.style.png_text", lambda figure: ""))
        exec(compile(ast.Module(statements, []), file, "exec"), {"__name__": "__main__"})
    found = {(result["id"].partition(".")[2], result["game"]): result for result in every_verdict(job, results, [])}
    return {key: result for key, result in found.items() if only in (None, key[0])}


def _serves(statement, claim):
    """Whether a statement defines something, or holds the claim's block."""
    blocks = [item.context_expr for node in ast.walk(statement) if isinstance(node, ast.With) for item in node.items]
    names = [block.args[0] for block in blocks if isinstance(block, ast.Call) and block.args]
    is_named = any(getattr(name, "value", claim) == claim for name in names)
    return is_named or isinstance(statement, ast.FunctionDef) or not (blocks or isinstance(statement, ast.Expr))


@contextlib.contextmanager
def demo_variant(broken=(), parts=(), style=STYLES[0]):
    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder), broken, parts, style)
        yield Data(dataset_in(Path(folder)))


def corpus_data(corpus):
    games = {game: str(corpus / game) for game in ("elden-ring", "sekiro")}
    return Data(select_data(given=Given(games, keys=str(corpus / "path-lists"))))


@functools.cache
def breakable():
    """The parts of the demo that can break each claim, by its id."""
    with tempfile.TemporaryDirectory() as folder:
        return write_demo(Path(folder))


def never_refuted(name, claims=(), style=STYLES[0]):
    """What is wrong with an analysis's variants. Each breaks one claim, which must hold without it, in each game."""
    own = {id.partition(".")[2]: parts for id, parts in breakable().items() if id.partition(".")[0] == name}
    faults = []
    for claim in claims or own:
        # Planting only the parts that break the claim is much quicker, where they are enough for it to hold.
        for parts in (tuple(sorted(own[claim])), ()):
            if all(result["verdict"] == "holds" for result in _unbroken(name, claim, parts, style).values()):
                break
        held = [key for key, result in _unbroken(name, claim, parts, style).items() if result["verdict"] == "holds"]
        with demo_variant([f"{name}.{claim}"], parts, style) as data:
            found = run_analysis(name, data, only=claim)
        faults += [
            (*key, found[key]["verdict"], found[key]["reason"]) for key in held if found[key]["verdict"] != "refuted"
        ]
        faults += [
            (*key, "it does not hold on the demo", result["reason"])
            for key, result in _unbroken(name, claim, parts, style).items()
            if key not in held
        ]
    return faults


@functools.cache
def _unbroken(name, claim, parts, style):
    return run_analysis(name, _demo_of(parts, style)[0], only=claim)


@functools.lru_cache(3)
def _demo_of(parts, style):
    folder = tempfile.TemporaryDirectory()
    write_demo(Path(folder.name), (), parts, style)
    return Data(dataset_in(Path(folder.name))), folder


def _main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analysis")
    parser.add_argument("--corpus", action="store_true", help="use the real files in SOULS_WORKBENCH_CORPUS")
    parser.add_argument("--break", dest="broken", nargs="*", default=[], help="use the variant that breaks these")
    parser.add_argument("--variants", nargs="*", metavar="CLAIM", help="only try each claim's variant, or these")
    parser.add_argument("--only", metavar="CLAIM", help="run this claim's block and no other")
    parser.add_argument("--parts", nargs="*", default=[], help="plant only these parts of the demo")
    parser.add_argument("--style", choices=STYLES, default=STYLES[0], help="of the demo's shader programs")
    parser.add_argument("--out", type=Path, help="save the plots here")
    options = parser.parse_args()
    name = options.analysis
    if options.variants is not None:
        print(*never_refuted(name, options.variants, options.style) or ["Each variant refutes its claim."], sep="\n")
        return
    with contextlib.ExitStack() as stack:
        if options.corpus:
            data = corpus_data(Path(os.environ["SOULS_WORKBENCH_CORPUS"]))
        else:
            broken = [f"{name}.{claim}" for claim in options.broken]
            data = stack.enter_context(demo_variant(broken, options.parts, options.style))
        results = run_analysis(name, data, plots=bool(options.out), only=options.only)
    for (claim, game), result in results.items():
        print(f"{result['verdict']:9} {claim} ({game}) {result['confidence'] or ''}: {result['reason']}")
        if result["erratum"]:
            print(f"{'':12}Erratum: {result['erratum']}")
        for figure in result["figures"]:
            if figure["found"] is not None and not figure["agrees"] and options.corpus:
                print(f"{'':12}{figure['name']}: {shown(figure['found'])[:150]} (published {figure['printed'][:80]})")
        for number, plot in enumerate(result["plots"] if options.out else ()):
            options.out.mkdir(parents=True, exist_ok=True)
            (options.out / f"{claim}.{game}.{number}.png").write_bytes(base64.b64decode(plot["png"]))


if __name__ == "__main__":
    _main()
