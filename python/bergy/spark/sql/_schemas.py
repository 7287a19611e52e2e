"""What a schema says that Arrow's types do not: small integers, and NOT NULL."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bergy.errors import InvalidError
from bergy.spark.sql import types
from bergy.spark.sql._values import spark_type

_TOKEN = re.compile(
    r"""--.*|/\*(?s:.*?)\*/|(`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\w+|\S)"""
)
_SMALL: dict[str, type[types.DataType]] = {
    "tinyint": types.ByteType,
    "byte": types.ByteType,
    "smallint": types.ShortType,
    "short": types.ShortType,
}
_LIMITS = {types.ByteType: 2**7, types.ShortType: 2**15}
_INTEGERS = (types.ByteType, types.ShortType, types.IntegerType, types.LongType)


def declared_type(text: str, kind: pa.DataType) -> types.DataType:
    """`text` is a valid type in SQL, whose values come out as `kind`."""
    return _parse((token.lower() for token in _TOKEN.findall(text) if token), kind)[0]


def _parse(tokens: Iterator[str], kind: pa.DataType) -> tuple[types.DataType, bool]:
    """The type that comes next, and whether it may be null. It takes the , or > after it too."""
    word = next(token for token in tokens if token != ":")
    found: types.DataType
    if word in ("struct", "array", "map"):
        next(tokens)
    if word == "struct":
        found = types.StructType()
        for field in kind:
            next(tokens)
            found.add(field.name, *_parse(tokens, field.type))
    elif word == "array":
        found = types.ArrayType(*_parse(tokens, kind.value_type))
    elif word == "map":
        found = types.MapType(_parse(tokens, kind.key_type)[0], *_parse(tokens, kind.item_type))
    else:
        found = _SMALL[word]() if word in _SMALL else spark_type(kind)
    rest: list[str] = []
    for token in tokens:
        if token in (",", ">") and rest.count("(") == rest.count(")"):
            break
        rest.append(token)
    return found, "not" not in rest


def check_values(name: str, values: Any, kind: types.DataType, nullable: bool) -> None:
    """Refuses an Arrow array that breaks its declaration, or that a cast to it would round."""
    given = values.type
    if pa.types.is_dictionary(given):
        return check_values(name, values.dictionary_decode(), kind, nullable)
    if values.null_count and not nullable:
        raise InvalidError(f"{name} is not nullable, but has a None")
    if isinstance(kind, types.StructType) and pa.types.is_struct(given):
        for field, child in zip(kind, values.drop_null().flatten(), strict=False):
            check_values(f"{name}.{field.name}", child, field.dataType, field.nullable)
    elif isinstance(kind, types.MapType) and pa.types.is_map(given):
        entries = values.cast(pa.list_(pa.struct([given.key_field, given.item_field])))
        keys, items = entries.flatten().flatten()
        check_values(f"{name}.key", keys, kind.keyType, nullable=False)
        check_values(f"{name}.value", items, kind.valueType, kind.valueContainsNull)
    elif isinstance(kind, types.ArrayType) and hasattr(values, "value_lengths"):
        check_values(f"{name}.element", values.flatten(), kind.elementType, kind.containsNull)
    elif isinstance(kind, _INTEGERS) and (misfit := _misfit(values, kind)) is not None:
        raise InvalidError(f"{name}: {misfit} does not fit its type, {kind.simpleString()}")
    return None


def _misfit(values: Any, kind: types.DataType) -> object:
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
        if fractions := values.filter(pc.not_equal(values, pc.floor(values))):
            return fractions[0].as_py()
    elif not pa.types.is_integer(values.type):
        return None
    limit = _LIMITS.get(type(kind))
    ends = pc.min_max(values).as_py().values() if limit else ()
    return next((end for end in ends if limit and end and not -limit <= end < limit), None)
