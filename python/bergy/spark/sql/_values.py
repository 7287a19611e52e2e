"""Python's values and Spark's types, to and from Arrow, by PySpark's rules."""

import datetime
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import pyarrow as pa

from bergy.errors import InvalidError
from bergy.spark._unsupported import refuse
from bergy.spark.sql import types
from bergy.spark.sql.types import Row

_INSTANT = pa.timestamp("us", "UTC")
# bool comes before int, and datetime before date, since each is a kind of the other.
_INFERRED = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes | bytearray: pa.binary(),
    Decimal: pa.decimal128(38, 18),
    datetime.datetime: _INSTANT,
    datetime.date: pa.date32(),
    datetime.timedelta: pa.duration("us"),
}
_SPARK_TYPES = {
    pa.null(): types.NullType,
    pa.bool_(): types.BooleanType,
    pa.int32(): types.IntegerType,
    pa.int64(): types.LongType,
    pa.float32(): types.FloatType,
    pa.float64(): types.DoubleType,
    pa.string(): types.StringType,
    pa.binary(): types.BinaryType,
    pa.date32(): types.DateType,
    _INSTANT: types.TimestampType,
    pa.timestamp("us"): types.TimestampNTZType,
}


def spark_type(kind: pa.DataType) -> types.DataType:
    if pa.types.is_struct(kind):
        return types.StructType([types.StructField(f.name, spark_type(f.type)) for f in kind])
    if pa.types.is_map(kind):
        return types.MapType(spark_type(kind.key_type), spark_type(kind.item_type))
    if pa.types.is_list(kind):
        return types.ArrayType(spark_type(kind.value_type))
    if pa.types.is_decimal(kind):
        return types.DecimalType(kind.precision, kind.scale)
    if pa.types.is_fixed_size_binary(kind):
        return types.BinaryType()
    if is_uuid(kind):
        return types.StringType()
    if kind not in _SPARK_TYPES:
        refuse(f"a DataType for {kind}")
    return _SPARK_TYPES[kind]()


def is_uuid(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", "") == "arrow.uuid"


def infer_fields(rows: Sequence[Any]) -> list[pa.Field]:
    """Of rows that are all dicts, or all sequences."""
    if all(isinstance(row, dict) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in sorted(row)))
    else:
        width = len(_as_sequence(rows[0]))
        names = list(getattr(rows[0], "__fields__", None) or getattr(rows[0], "_fields", ()))
        names = names or [f"_{number + 1}" for number in range(width)]
    columns = zip(*(_values_of(row, names) for row in rows), strict=True)
    return [pa.field(name, _infer(name, c)) for name, c in zip(names, columns, strict=True)]


def _infer(name: str, values: Iterable[Any]) -> pa.DataType:
    present = [value for value in values if value is not None]
    if not present:
        raise InvalidError(f"cannot tell the type of {name}, which has no values", "give a schema")
    if all(isinstance(value, tuple) for value in present):
        return pa.struct(infer_fields(present))
    if all(isinstance(value, list) for value in present):
        return pa.list_(_infer(name, (item for value in present for item in value)))
    if all(isinstance(value, dict) for value in present):
        keys = _infer(name, (key for value in present for key in value))
        return pa.map_(keys, _infer(name, (item for value in present for item in value.values())))
    kinds = {
        next((arrow for python, arrow in _INFERRED.items() if issubclass(each, python)), None)
        for each in set(map(type, present))
    }
    if len(kinds) > 1 or None in kinds:
        found = ", ".join(sorted({type(value).__name__ for value in present}))
        raise InvalidError(f"cannot tell the type of {name}, which holds {found}", "give a schema")
    return kinds.pop()


def _as_sequence(row: Any) -> Sequence[Any]:
    if not isinstance(row, tuple | list):
        raise InvalidError(f"a row must be a tuple, a list, a dict or a Row, not {row!r}")
    return row


def _values_of(row: Any, names: Sequence[str]) -> Sequence[Any]:
    if isinstance(row, dict):
        return [row.get(name) for name in names]
    values = _as_sequence(row)
    if len(values) != len(names):
        raise InvalidError(f"row {row!r} does not have {len(names)} values")
    return values


def to_table(rows: Sequence[Any], fields: Sequence[pa.Field]) -> pa.Table:
    names = [field.name for field in fields]
    values = [_values_of(row, names) for row in rows]
    columns = []
    for number, field in enumerate(fields):
        try:
            column = [_to_arrow(row[number], field.type) for row in values]
            columns.append(pa.array(column, field.type))
        except (pa.ArrowException, ArithmeticError, TypeError, AttributeError) as error:
            raise InvalidError(f"a value of {field.name} does not fit its type: {error}") from error
    return pa.table(columns, names)


def _to_arrow(value: Any, kind: pa.DataType) -> Any:
    if value is None:
        return None
    if pa.types.is_struct(kind):
        values = _values_of(value, [field.name for field in kind])
        return tuple(_to_arrow(each, f.type) for each, f in zip(values, kind, strict=True))
    if pa.types.is_map(kind):
        pairs = value.items()
        return [(_to_arrow(k, kind.key_type), _to_arrow(v, kind.item_type)) for k, v in pairs]
    if pa.types.is_list(kind):
        return [_to_arrow(item, kind.value_type) for item in _as_sequence(value)]
    if pa.types.is_decimal(kind):
        return value.quantize(Decimal(1).scaleb(-kind.scale), ROUND_HALF_UP, Context(prec=38))
    if pa.types.is_integer(kind) and not isinstance(value, int):
        raise TypeError(f"{value!r} is not an integer")
    if pa.types.is_temporal(kind) and isinstance(value, int | float):
        raise TypeError(f"{value!r} is not a date or a time")
    return value.astimezone(datetime.UTC) if kind == _INSTANT else value


def from_arrow(value: Any, kind: pa.DataType) -> Any:
    """Takes what `to_pylist` gives."""
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return Row(**{field.name: from_arrow(value[field.name], field.type) for field in kind})
    if pa.types.is_map(kind):
        return {from_arrow(k, kind.key_type): from_arrow(v, kind.item_type) for k, v in value}
    if pa.types.is_list(kind):
        return [from_arrow(item, kind.value_type) for item in value]
    if kind == _INSTANT:
        return value.astimezone().replace(tzinfo=None)
    return str(value) if is_uuid(kind) else value
