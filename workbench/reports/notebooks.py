"""An executed notebook as one offline page."""

import functools
import html
import re
from typing import Any

from workbench.claims.judge import Result
from workbench.reports.highlighting import STYLE, highlighted
from workbench.reports.pages import CARD, render
from workbench.reports.results import SYNTHETIC

_CODE_OR_FORMULA = re.compile(r"<code.*?</code>|\$\$(.+?)\$\$|\$([^$<]+?)\$", re.DOTALL)
_UNDESCRIBED_IMAGE = re.compile(r"<img(?![^>]*\salt=)(?=\s)")


def notebook_page(notebook: dict[str, Any], title: str, results: list[Result]) -> str:
    import nbformat

    cells: list[Any] = []
    for cell in notebook["cells"]:
        # The report links to the code that decides a claim, which is above its card.
        cards = [output["metadata"][CARD] for output in cell.get("outputs", ()) if CARD in output.get("metadata", ())]
        if cards:
            anchors = "".join(f'<div id="code:{html.escape(card)}"></div>' for card in cards)
            cells.append({"cell_type": "markdown", "id": f"above-{len(cells)}", "metadata": {}, "source": anchors})
        cells.append(cell)
    body, _ = _exporter().from_notebook_node(nbformat.from_dict(notebook | {"cells": cells}))
    synthetic = any(result["origin"] == "synthetic" for result in results)
    values = {"title": title, "body": body, "code_style": STYLE, "warning": SYNTHETIC * synthetic}
    return render("notebook.html", synthetic=synthetic, **values)


@functools.cache
def _exporter() -> Any:
    from jinja2 import pass_context
    from nbconvert import HTMLExporter, TemplateExporter
    from nbconvert.filters import DataTypeFilter

    class Exporter(HTMLExporter):
        def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
            """Without the parent's last step, which spends most of the time parsing the page to find its images."""
            body, resources = TemplateExporter.from_notebook_node(self, nb, resources, **options)
            return _UNDESCRIBED_IMAGE.sub('<img alt="A picture from the cell above"', body), resources

        def _preprocess(self, nb: Any, resources: Any) -> Any:
            """There is no preprocessor, so nothing needs copying or validating again."""
            return nb, resources

        @pass_context
        def markdown2html(self, context: Any, source: str) -> str:
            return _CODE_OR_FORMULA.sub(_typeset, super().markdown2html(context, source))

    # The basic template has no script or font from elsewhere. One exporter serves all: building it is the slow part.
    exporter = Exporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
        default_preprocessors=[],
    )
    exporter.register_filter("highlight_code", lambda code, **_: highlighted(code))
    exporter.register_filter("filter_data_type", DataTypeFilter(parent=exporter))
    return exporter


def _typeset(found: re.Match[str]) -> str:
    """As MathML, which browsers show without a script. What is no formula stays as it was typed."""
    from latex2mathml.converter import convert

    formula = found[1] or found[2]
    try:
        return convert(html.unescape(formula), display="block" if found[1] else "inline") if formula else found[0]
    except Exception:  # its errors have no common base
        return found[0]
