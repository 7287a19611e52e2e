"""The text of `show` and `printSchema`, as Spark lays it out."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from bergy._sql import quoted
from bergy.spark.sql import types

_ESCAPES = str.maketrans({c: repr(c)[1:-1] for c in "\n\r\t"} | {"\f": r"\f", "\b": r"\b"})
_TREE_NAMES = {"bigint": "long", "int": "integer", "smallint": "short", "tinyint": "byte"}


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _pad(text: str, width: int, left: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if left else text + padding


def shown_type(kind: pa.DataType) -> str:
    """The type of the same shape that holds strings, as `cell_text` takes it."""
    if pa.types.is_struct(kind):
        return f"struct<{', '.join(f'{quoted(f.name)} {shown_type(f.type)}' for f in kind)}>"
    if pa.types.is_map(kind):
        return f"map<{shown_type(kind.key_type)}, {shown_type(kind.item_type)}>"
    if pa.types.is_list(kind):
        return f"array<{shown_type(kind.value_type)}>"
    is_binary = pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind)
    return "binary" if is_binary else "string"


def cell_text(value: Any, kind: pa.DataType) -> str:
    """It differs from a cast to a string in its nulls and its bytes."""
    if value is None:
        return "NULL"
    if pa.types.is_struct(kind):
        return f"{{{', '.join(cell_text(value[f.name], f.type) for f in kind)}}}"
    if pa.types.is_map(kind):
        pairs = ((cell_text(k, kind.key_type), cell_text(v, kind.item_type)) for k, v in value)
        return f"{{{', '.join(map(' -> '.join, pairs))}}}"
    if pa.types.is_list(kind):
        return f"[{', '.join(cell_text(item, kind.value_type) for item in value)}]"
    return f"[{value.hex(' ').upper()}]" if isinstance(value, bytes) else str(value)


def _cut(text: str, most: int) -> str:
    text = text.translate(_ESCAPES)
    if most <= 0 or len(text) <= most:
        return text
    return text[:most] if most < 4 else text[: most - 3] + "..."


def table_text(names: Sequence[str], rows: Sequence[Sequence[str]], count: int, most: int) -> str:
    """`rows` has one more than `count`, if there are more. `most` is a cell's length."""
    grid = [[_cut(name, 0) for name in names]]
    grid += [[_cut(value, most) for value in row] for row in rows[:count]]
    widths = [max(3, *map(_width, column)) for column in zip(*grid, strict=True)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"
    head, *body = (
        "|" + "|".join(_pad(*cell, most > 0) for cell in zip(row, widths, strict=True)) + "|"
        for row in grid
    )
    more = f"only showing top {count} row{'' if count == 1 else 's'}" if len(rows) > count else ""
    return "\n".join([rule, head, rule, *body, rule, more])


def schema_lines(kind: types.DataType, margin: str = " |") -> Iterator[str]:
    children = []
    if isinstance(kind, types.StructType):
        children = [(field.name, field.dataType, " (nullable = true)") for field in kind]
    elif isinstance(kind, types.ArrayType):
        children = [("element", kind.elementType, " (containsNull = true)")]
    elif isinstance(kind, types.MapType):
        children = [
            ("key", kind.keyType, ""),
            ("value", kind.valueType, " (valueContainsNull = true)"),
        ]
    for name, child, note in children:
        text = child.simpleString().partition("<")[0]
        yield f"{margin}-- {name}: {_TREE_NAMES.get(text, text)}{note}"
        yield from schema_lines(child, margin + "    |")
