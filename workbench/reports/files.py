"""The files of a run folder, apart from the executed notebooks."""

import base64
import json

from workbench.claims.declared import LEVELS
from workbench.reports import results
from workbench.reports.markdown import markdown_report
from workbench.reports.pages import render
from workbench.reports.results import Run


def report_files(run: Run) -> dict[str, bytes | str]:
    """`run` still has each plot's picture. The page embeds them; the other files point at `plots/`."""
    plots = {plot["file"]: base64.b64decode(plot["png"]) for claim in run["claims"] for plot in claim["plots"]}
    claims = [
        claim | {"plots": [{"caption": plot["caption"], "file": plot["file"]} for plot in claim["plots"]]}
        for claim in run["claims"]
    ]
    return {
        **plots,
        "report.html": render(
            "report.html", run=run, results=results, LEVELS=LEVELS, synthetic=results.is_synthetic(run)
        ),
        "report.md": markdown_report(run),
        "results.json": json.dumps(run | {"claims": claims}, indent=1, allow_nan=False) + "\n",
    }
