"""An executed notebook as one offline page."""

import functools
from typing import Any

from workbench.claims.judge import Result
from workbench.reports.pages import render
from workbench.reports.results import SYNTHETIC


def notebook_page(notebook: dict[str, Any], title: str, results: list[Result]) -> str:
    import nbformat

    body, _ = _exporter().from_notebook_node(nbformat.from_dict(notebook))
    synthetic = any(result["origin"] == "synthetic" for result in results)
    return render("notebook.html", title=title, body=body, code_style=_code_style(), warning=SYNTHETIC * synthetic)


@functools.cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    # The basic template has no script or font from elsewhere. One exporter serves all: building it is the slow part.
    return HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
        optimistic_validation=True,
        default_preprocessors=[],
    )


@functools.cache
def _code_style() -> str:
    from pygments.formatters import HtmlFormatter

    return HtmlFormatter().get_style_defs(".highlight")
