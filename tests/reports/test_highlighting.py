import io
import keyword
import tokenize

from bs4 import BeautifulSoup

from workbench.reports.highlighting import highlighted
from workbench.study.analyses import cell_texts, find_analyses


def marked(page, kind):
    return "".join(span.text for span in page.select(f".{kind}"))


def test_code_stays_text_even_with_a_quote_that_is_never_closed():
    code = "if x < 1: print('<b>', f\"{y}\")  # <script>\n'open & <i>\n%time 1e-3\n"
    page = BeautifulSoup(highlighted(code), "html.parser")
    assert page.pre.text == code
    assert [marked(page, kind) for kind in ("k", "s", "c1")] == ["if", "'<b>'f\"{y}\"", "# <script>"]


def test_it_agrees_with_pythons_tokenizer_on_a_notebook():
    cells = [cell for cell in cell_texts(find_analyses(["weather"])[0].notebook) if cell.startswith(("with ", "def "))]
    code = "\n".join(cell for cell in cells if 'f"' not in cell)  # Python 3.12 looks inside those
    tokens, page = (
        list(tokenize.generate_tokens(io.StringIO(code).readline)),
        BeautifulSoup(highlighted(code), "html.parser"),
    )
    assert len(tokens) > 500
    assert marked(page, "k") == "".join(token.string for token in tokens if keyword.iskeyword(token.string))
    assert marked(page, "s") == "".join(t.string.replace("\n", "") for t in tokens if t.type == tokenize.STRING)
