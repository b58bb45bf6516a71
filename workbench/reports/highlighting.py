"""Colours a notebook's code."""

import keyword

import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Number, String, Text

_KEYWORD = rf"(?:{'|'.join(keyword.kwlist)})\b"
_STRING_START = r"""[rbfutRBFUT]{0,2}["']"""


class _CoarsePython(RegexLexer):
    """Comments, strings, keywords and numbers. Pygments' own lexer for Python would take a tenth of a whole run."""

    tokens = {  # noqa: RUF012
        "root": [
            (rf"""(?:[^\w"'#]|(?!{_KEYWORD}|{_STRING_START}|\d)\w+)+""", Text),
            (_KEYWORD, Keyword),
            (r"#.*", Comment.Single),
            (r"\d[\w.]*", Number),
            (r"""\w*(?:("{3}|'{3})(?s:\\.|[^\\])*?\1|(["'])(?:(?s:\\.)|[^\\\n])*?\2)""", String),
            (r".+", Text),  # a quote that is never closed
        ]
    }


_LEXER, _FORMATTER = _CoarsePython(), HtmlFormatter()
STYLE = _FORMATTER.get_style_defs(".highlight")


def highlighted(code: str) -> str:
    """As HTML, for `STYLE`."""
    return pygments.highlight(code, _LEXER, _FORMATTER)
