"""The first rows of a result, for a terminal and for a notebook."""

from collections.abc import Sequence
from html import escape

MOST_ROWS = 20
_WIDEST_CELL = 40

Rows = Sequence[Sequence[str | None]]


def _cell(value: str | None) -> str:
    if value is None:
        return "NULL"
    start = value[: _WIDEST_CELL + 1]
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in start)
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def _footer(rows: Rows) -> str:
    if len(rows) > MOST_ROWS:
        return f"the first {MOST_ROWS} rows"
    return "1 row" if len(rows) == 1 else f"{len(rows)} rows"


def as_text(names: Sequence[str], rows: Rows) -> str:
    """`rows` has one more than is shown, if there are more."""
    grid = [[_cell(value) for value in row] for row in [names, *rows[:MOST_ROWS]]]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    return "\n".join([*lines, f"({_footer(rows)})"])


def as_html(names: Sequence[str], rows: Rows) -> str:
    def cell(value: str | None) -> str:
        return "<td><em>NULL</em></td>" if value is None else f"<td>{escape(_cell(value))}</td>"

    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows[:MOST_ROWS])
    return (
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        f"<small>{_footer(rows)}</small>"
    )
