"""A diff for the terminal, as Markdown and as HTML. Only the HTML names every file."""

from workbench.base.games import GAMES
from workbench.claims.plain import first_few
from workbench.reports import markdown
from workbench.reports.diff import Diff, Move
from workbench.reports.pages import render
from workbench.reports.results import SYNTHETIC


def as_text(diff: Diff) -> str:
    lines = [diff.title, *diff.warnings]
    for heading, meaning, moves in diff.sections:
        lines += ["", f"{heading} ({len(moves)}). {meaning}"]
        lines += (
            _by_cause(moves) if moves[0].kind == "coverage" else [line for move in moves for line in _in_full(move)]
        )
    return "\n".join([*lines, "", diff.summary]) + "\n"


def as_markdown(diff: Diff) -> str:
    blocks = [
        f"# {markdown.text(diff.title)}",
        *(f"> **{markdown.text(warning)}**" for warning in diff.warnings),
        diff.summary,
    ]
    for heading, meaning, moves in diff.sections:
        rows = [
            (move.id + _marked(move), GAMES[move.game], "; ".join(move.moved), "; ".join(_why(move))) for move in moves
        ]
        blocks += [f"## {heading}", meaning, markdown.table(["Claim", "Game", "What moved", "Why"], rows)]
    return markdown.document(blocks)


def as_html(diff: Diff) -> str:
    return render("diff.html", diff=diff, synthetic=SYNTHETIC in diff.warnings)


def _in_full(move: Move) -> list[str]:
    why = [f"why: {line}" for line in _why(move)]
    return [f"  {move.id} ({move.game}){_marked(move)}", *(f"      {line}" for line in move.moved + why)]


def _by_cause(moves: list[Move]) -> list[str]:
    """One missing input moves dozens of claims, so each gets one line under it."""
    groups: dict[str, list[str]] = {}
    for move in moves:
        cause = "; ".join(move.causes or _why(move)) or "one run did not have the analysis"
        groups.setdefault(cause, []).append(
            f"      {move.id} ({move.game}){_marked(move)}, {first_few(move.moved, limit=1)}"
        )
    return [line for cause, lines in groups.items() for line in (f"  {cause}", *lines)]


def _why(move: Move) -> list[str]:
    short = {how: [name.rpartition("/")[2] for name in names] for how, names in move.files.items()}
    return move.causes + [f"{how}: {first_few(names)}" for how, names in short.items()]


def _marked(move: Move) -> str:
    return f" [{move.marks}]" if move.marks else ""
