"""`souls-workbench list`."""

from argparse import ArgumentParser, Namespace

from workbench.catalogue import Analysis, find_analyses
from workbench.claims.values import counted
from workbench.manifests import load_manifest, manifest_files
from workbench.reports.terminal import columns


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("analyses", metavar="ANALYSIS", nargs="*", help="show its claims and parameters")


def run(options: Namespace) -> int:
    analyses = find_analyses(options.analyses)
    if options.analyses:
        print("\n\n".join(map(_details, analyses)))
        return 0
    rows = [(a.name, counted(len({claim.id for claim in a.claims}), "claim"), a.title) for a in analyses]
    sets = [(name, load_manifest(name).description) for name in manifest_files()]
    print("Analyses", *columns(rows), "", "Data sets (--data)", *columns(sets), sep="\n")
    return 0


def _details(analysis: Analysis) -> str:
    from workbench.runner.jobs import read_notebook
    from workbench.runner.parameters import declared_parameters

    lines = [f"{analysis.name}: {analysis.title}", analysis.summary]
    for parameter in declared_parameters(read_notebook(analysis), analysis.notebook).values():
        lines.append(f"  -p {parameter.name}: {parameter.kind} = {parameter.default!r}")
    for claim in analysis.claims:
        about = [claim.game, claim.published, claim.needs and f"needs {', '.join(claim.needs)}"]
        lines += ["", f"{claim.id} ({'; '.join(str(part) for part in about if part)})", f"  {claim.statement}"]
    return "\n".join(lines)
