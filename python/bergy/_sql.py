"""Python's names and values in SQL."""

import datetime
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TypeAlias

from bergy._library import native
from bergy.errors import Error, InvalidError

Params: TypeAlias = Sequence[object] | Mapping[str, object] | None


def quoted(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def constant(value: object) -> str:
    return parameter(value).sql()


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_text(value: object) -> str:
    """A property's value."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def creation_clauses(partitioning: Sequence[str], properties: Mapping[str, object]) -> str:
    pairs = [f"{constant(key)} = {constant(as_text(value))}" for key, value in properties.items()]
    clauses = {"PARTITIONED BY": partitioning, "TBLPROPERTIES": pairs}
    return " ".join(f"{word} ({', '.join(items)})" for word, items in clauses.items() if items)


def warehouse_path(given: str) -> str:
    if not given:
        raise InvalidError("the warehouse's path cannot be empty")
    return str(Path(given).expanduser()) if given.startswith("~") else given


def checked(params: Params) -> Sequence[object] | Mapping[str, object]:
    if params is not None and not isinstance(params, list | tuple | Mapping):
        raise TypeError(f"params must be a list, a tuple or a dict, not {type(params).__name__}")
    return () if params is None else params


def bound(params: Params) -> "native.Parameters":
    if isinstance(given := checked(params), Mapping):
        return {name: parameter(value) for name, value in given.items()}
    return [parameter(value) for value in given]


def parameter(value: object) -> native.Parameter:
    make = native.Parameter
    library = type(value).__module__.partition(".")[0]
    if value is None or (library == "pandas" and type(value).__name__ in ("NAType", "NaTType")):
        return make()
    match value:
        case bool():
            return make.boolean(value)
        case str():
            return make.text(value)
        case bytes() | bytearray() | memoryview():
            return make.binary(bytes(value))
        case float():
            return make.real(float(value))
        case int() if -(2**63) <= value < 2**63:
            return make.integer(int(value))
        case int() | Decimal():
            return _decimal(Decimal(value))
        case datetime.datetime() | datetime.date() | datetime.time() | datetime.timedelta():
            return _time(value)
        case uuid.UUID():
            return make.text(str(value)).cast("UUID")
        case list() | tuple():
            return make.array([parameter(element) for element in value])
        case Mapping():
            return make.map([(parameter(key), parameter(item)) for key, item in value.items()])
    if library == "numpy" and getattr(getattr(value, "dtype", None), "kind", "?") in "biuf":
        return parameter(value.tolist())  # type: ignore[attr-defined]
    raise TypeError(f"a value of type {type(value).__name__} is not supported as a parameter")


def _decimal(value: Decimal) -> native.Parameter:
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise InvalidError(f"a decimal cannot be {value}")
    scale = max(-exponent, 0)
    precision = max(max(len(digits) + exponent, 0) + scale, 1)
    if precision > 38:
        raise InvalidError(f"{value} has more than 38 digits")
    return native.Parameter.text(f"{value:f}").cast(f"DECIMAL({precision}, {scale})")


def _time(value: datetime.date | datetime.time | datetime.timedelta) -> native.Parameter:
    text = native.Parameter.text
    if isinstance(value, datetime.timedelta):
        if getattr(value, "nanoseconds", 0):
            raise InvalidError(f"{value} is not whole microseconds")
        sign, size = "-" if value < datetime.timedelta() else "", abs(value)
        minutes, seconds = divmod(size.seconds, 60)
        fields = (
            f"{sign}{size.days} {minutes // 60}:{minutes % 60}:{seconds}.{size.microseconds:06}"
        )
        return text(fields).cast("INTERVAL DAY TO SECOND")
    if isinstance(value, datetime.time):
        if value.tzinfo is not None:
            raise InvalidError("a time of day cannot have a zone")
        return text(value.isoformat()).cast("TIME")
    if not isinstance(value, datetime.datetime):
        return text(value.isoformat()).cast("DATE")
    kinds = ("TIMESTAMP_NTZ", "TIMESTAMP")
    if getattr(value, "nanosecond", 0):
        kinds = ("TIMESTAMP_NS", "TIMESTAMPTZ_NS")
    return text(value.isoformat()).cast(kinds[value.utcoffset() is not None])


@contextmanager
def pointing_into(script: str) -> Iterator[None]:
    """Adds the faulty line of the SQL to an Error's traceback."""
    try:
        yield
    except Error as error:
        if error.offset is not None and (not script or error.offset > len(script.encode())):
            error.offset = None
        if error.offset is not None:
            masked = native.mask_secrets(script.encode())
            before = masked[: error.offset].decode(errors="ignore")
            start = before.rfind("\n") + 1
            start = max(start, len(before) - 80)
            line = (
                masked.decode(errors="ignore")[start:].partition("\n")[0][:160].replace("\t", " ")
            )
            error.add_note(f"  {line}\n  {' ' * (len(before) - start)}^")
        raise
