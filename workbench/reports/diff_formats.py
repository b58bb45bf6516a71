"""A diff for the terminal, as Markdown and as HTML. Only the HTML names every file, and long lists of rows."""

from workbench.base.games import GAMES
from workbench.claims.plain import first_few
from workbench.reports import markdown
from workbench.reports.diff import Diff, Move
from workbench.reports.pages import render
from workbench.reports.results import SYNTHETIC

SHOWN = 3  # rows or edits of one result
SHOWN_ON_PAGE = 200


def as_text(diff: Diff) -> str:
    lines = [diff.title, *diff.warnings, *diff.left_out]
    told: list[list[str]] = []  # many claims read the same files
    for heading, meaning, moves in diff.sections:
        lines += ["", f"{heading} ({len(moves)}). {meaning}"]
        if moves[0].kind == "coverage":
            lines += _by_cause(moves)
        else:
            for move in moves:
                lines += _in_full(move, with_edits=move.edits not in told)
                told.append(move.edits)
    return "\n".join([*lines, "", diff.summary]) + "\n"


def as_markdown(diff: Diff) -> str:
    blocks = [
        f"# {markdown.text(diff.title)}",
        *(f"> **{markdown.text(warning)}**" for warning in diff.warnings),
        diff.summary,
        *map(markdown.text, diff.left_out),
    ]
    for heading, meaning, moves in diff.sections:
        columns = ["Claim", "Game", "Statement", "What moved", "Why"]
        blocks += [f"## {heading}", meaning, markdown.table(columns, map(_markdown_row, moves), escape=str)]
    return markdown.document(blocks)


def as_html(diff: Diff) -> str:
    return render("diff.html", diff=diff, limit=SHOWN_ON_PAGE, synthetic=SYNTHETIC in diff.warnings)


def _markdown_row(move: Move) -> list[str]:
    moved, why = move.moved + _first(move.rows), _why(move) + move.edits[: SHOWN + 1]
    cells = [move.id + _marked(move), GAMES[move.game], move.statement, "; ".join(moved), "; ".join(why)]
    claim, *rest = map(markdown.text, cells)
    return [" ".join([claim, *(f"[{side} card]({address})" for side, address in move.links.items())]), *rest]


def _in_full(move: Move, *, with_edits: bool) -> list[str]:
    lines = [*move.moved, *(f"  {row}" for row in _first(move.rows)), *(f"why: {line}" for line in _why(move))]
    above = ", as above" * bool(move.edits[1:] and not with_edits)
    lines += [f"in the files: {line}{above}" for line in move.edits[:1]]
    lines += [f"  {line}" for line in move.edits[1 : SHOWN + 1] if with_edits]
    return [f"  {move.id} ({move.game}){_marked(move)}", *(f"      {line}" for line in lines)]


def _first(rows: list[str]) -> list[str]:
    return rows[:SHOWN] + [f"and {len(rows) - SHOWN:,} more"] * (len(rows) > SHOWN)


def _by_cause(moves: list[Move]) -> list[str]:
    """One missing input moves dozens of claims, so each gets one line under it."""
    groups: dict[str, list[str]] = {}
    for move in moves:
        cause = "; ".join(move.causes or _why(move))
        groups.setdefault(cause, []).append(
            f"      {move.id} ({move.game}){_marked(move)}, {first_few(move.moved, limit=1)}"
        )
    return [line for cause, lines in groups.items() for line in (f"  {cause}", *lines)]


def _why(move: Move) -> list[str]:
    short = {how: [name.rpartition("/")[2] for name in names] for how, names in move.files.items()}
    return move.causes + [f"{how}: {first_few(names)}" for how, names in short.items()]


def _marked(move: Move) -> str:
    return f" [{move.marks}]" if move.marks else ""
