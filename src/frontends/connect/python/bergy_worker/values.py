"""Between Arrow's arrays and lists of Python's values."""

from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from numbers import Integral
from typing import Any

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from bergy_worker.task import Job

Convert = Callable[[Any], Any]

# Values of these classes need no conversion.
PLAIN = {pa.string(): str, pa.int64(): int, pa.int32(): int, pa.float64(): float, pa.bool_(): bool}


@lru_cache(1024)
def spark_type(arrow_type: pa.DataType) -> Any:
    return from_arrow_type(arrow_type, prefer_timestamp_ntz=True)


def is_number(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type))


def to_values(array: pa.Array, job: Job) -> list[Any]:
    is_plain = array.type == pa.string() or (is_number(array.type) and not array.null_count)
    values: list[Any] = (
        array.to_numpy(zero_copy_only=False).tolist() if is_plain else array.to_pylist()
    )
    convert = ArrowTableToRowsConversion._create_converter(
        spark_type(array.type), none_on_identity=True, binary_as_bytes=job.as_bytes
    )
    return list(map(convert, values)) if convert else values


def from_values(values: Sequence[Any], wanted: pa.DataType, job: Job) -> pa.Array:
    """A value of another type is cast, or is an error."""
    convert = LocalDataToArrowConversion._create_converter(
        spark_type(wanted), none_on_identity=True
    )
    values = list(map(convert, values)) if convert else values
    try:
        return pa.array(values, wanted)
    except pa.ArrowInvalid:
        return pa.array(values).cast(wanted, safe=job.safe)


def from_any_values(values: Sequence[Any], wanted: pa.DataType, _: Job) -> pa.Array:
    """As in Spark's functions without Arrow, a value of another type is mostly NULL."""
    if set(map(type, values)) <= {PLAIN.get(wanted), type(None)}:
        try:
            return pa.array(values, wanted)
        except (OverflowError, pa.ArrowInvalid):
            pass
    return pa.array(list(map(lenient(spark_type(wanted)), values)), wanted)


def lenient(wanted: Any) -> Convert:
    accepted, convert = lenient_rule(wanted)
    return lambda value: (
        convert(value) if value is not None and isinstance(value, accepted) else None
    )


def lenient_rule(wanted: Any) -> tuple[Any, Convert]:
    """The classes that may stand for the type, and how."""
    match wanted:
        case types.BooleanType():
            return bool, bool
        case types.IntegralType():
            half = 1 << to_arrow_type(wanted).bit_width - 1
            return (
                Integral,
                lambda n: None if isinstance(n, bool) else (int(n) + half) % (2 * half) - half,
            )
        case types.FloatType() | types.DoubleType():
            return float, float
        case types.DecimalType():
            return Decimal, lambda number: rounded(number, wanted)
        case types.StringType():
            return object, as_java_text
        case types.BinaryType():
            return (bytes, bytearray, str), lambda x: x.encode() if isinstance(x, str) else x
        case types.NullType():
            return (), bool
        case types.ArrayType():
            item = lenient(wanted.elementType)
            return (list, tuple), lambda items: list(map(item, items))
        case types.MapType():
            key, value = lenient(wanted.keyType), lenient(wanted.valueType)
            return dict, lambda entries: [(key(k), value(v)) for k, v in entries.items()]
        case types.StructType():
            fields = [lenient(field.dataType) for field in wanted]
            return object, lambda row: tuple(
                f(x) for f, x in zip(fields, fields_of(row, wanted.names), strict=True)
            )
    return object, LocalDataToArrowConversion._create_converter(wanted)


def fields_of(row: Any, names: list[str]) -> Sequence[Any]:
    if not isinstance(row, (tuple, list)):
        named = row if isinstance(row, dict) else getattr(row, "__dict__", None)
        if named is None:
            raise TypeError(f"expected a row of {', '.join(names)}, but got {row!r}")
        return [named.get(name) for name in names]
    if len(row) != len(names):
        raise ValueError(f"expected a row of {len(names)} values, but got {len(row)}")
    return row


def rounded(number: Decimal, wanted: Any) -> Decimal | None:
    context = Context(wanted.precision, ROUND_HALF_UP, traps=[])
    result = number.quantize(Decimal(1).scaleb(-wanted.scale), context=context)
    return result if result.is_finite() else None


def as_java_text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, list):
        return f"[{', '.join(map(as_java_text, value))}]"
    if isinstance(value, dict):
        entries = (f"{as_java_text(k)}={as_java_text(v)}" for k, v in value.items())
        return f"{{{', '.join(entries)}}}"
    return str(value)
