"""`souls-workbench list`."""

from argparse import ArgumentParser, Namespace

from workbench.claims.plain import counted
from workbench.errors import UsageError
from workbench.reports.terminal import columns
from workbench.runner.jobs import read_notebook, runnable
from workbench.runner.parameters import declared_parameters
from workbench.study.analyses import Analysis
from workbench.study.manifests import load_manifest, manifest_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("analyses", metavar="ANALYSIS", nargs="*", help="show its claims and parameters")


def run(options: Namespace) -> int:
    analyses, faults = runnable(options.analyses)
    if options.analyses:
        print("\n\n".join(map(_details, analyses)))
        return 0
    rows = [(a.name, counted(len({claim.id for claim in a.claims}), "claim"), a.title) for a in analyses]
    sets = [(name, _description(name)) for name in sorted(manifest_files())]
    print("Analyses", *columns(rows), *faults, "", "Data sets (--data)", *columns(sets), sep="\n")
    return 0


def _description(manifest: str) -> str:
    try:
        return load_manifest(manifest).description
    except UsageError as error:
        return str(error)


def _details(analysis: Analysis) -> str:
    lines = [f"{analysis.name}: {analysis.title}", analysis.summary]
    for parameter in declared_parameters(read_notebook(analysis), analysis.notebook).values():
        lines.append(f"  -p {parameter.name}: {parameter.kind} = {parameter.default!r}")
    for claim in analysis.claims:
        about = [claim.game, claim.published, claim.needs and f"needs {', '.join(claim.needs)}"]
        lines += ["", f"{claim.id} ({'; '.join(str(part) for part in about if part)})", f"  {claim.statement}"]
    return "\n".join(lines)
