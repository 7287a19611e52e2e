"""Whatever holds rows, as an Arrow stream."""

import datetime
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from weakref import WeakValueDictionary

from bergy.errors import InvalidError, UnsupportedError

# By their ids. A reader would give only the rest of its rows again, and no error.
_readers_given: WeakValueDictionary[int, Any] = WeakValueDictionary()


def is_a(data: object, module: str, *classes: str) -> bool:
    """It imports nothing: an object's library is loaded already."""
    library = sys.modules.get(module)
    return library is not None and any(isinstance(data, getattr(library, c)) for c in classes)


def stream_of(data: Any) -> tuple[object, bool]:
    """A capsule with the stream, and whether its rows are all in memory."""
    if isinstance(data, Mapping | list) or is_a(data, "pandas", "DataFrame"):
        data = arrow_table(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(
            f"cannot read rows from a {type(data).__name__}: give a data frame, a dict of columns, "
            "a list of dicts, or anything with __arrow_c_stream__"
        )
    if is_a(data, "pyarrow", "RecordBatchReader"):
        if id(data) in _readers_given:
            raise InvalidError(
                "the data is a stream, and has been given already",
                "to use the rows twice, or to try again, make a new reader or give them as a table",
            )
        _readers_given[id(data)] = data
    is_polars = is_a(data, "polars", "DataFrame")
    for name, kind in data.schema.items() if is_polars else ():
        if kind == sys.modules["polars"].Object:
            raise UnsupportedError(f"{name}: Polars' type Object is not supported")
    return data.__arrow_c_stream__(), is_polars or is_a(data, "pyarrow", "Table", "RecordBatch")


def arrow_table(data: Any) -> Any:
    import pyarrow as pa

    try:
        if isinstance(data, Mapping):
            table = pa.table(dict(data))
            objects = [each if _holds_objects(each) else () for each in data.values()]
        elif isinstance(data, list):
            if not data or not all(isinstance(row, dict) for row in data):
                raise InvalidError("a list of rows must have a dict for each, and at least one")
            # Table.from_pylist would drop the keys that the first row lacks.
            table = pa.Table.from_struct_array(pa.array(data))
            objects = [_values_of(name, data) for name in table.column_names]
        else:
            frame = _with_named_index(data)
            table = pa.Table.from_pandas(frame, preserve_index=False)
            objects = [each if _holds_objects(each) else () for _, each in frame.items()]
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InvalidError(f"cannot make columns of the data: {error}") from error
    for field, values in zip(table.schema, objects, strict=True):
        _check_nothing_is_lost(field.name, field.type, values)
    return table


def _with_named_index(frame: Any) -> Any:
    names = [name for name in frame.index.names if name is not None]
    for name in set(names).intersection(frame.columns):
        if not frame.index.get_level_values(name).equals(frame.set_index(name).index):
            raise InvalidError(f"the index and a column are both called {name}, and differ")
    added = [name for name in names if name not in frame.columns]
    return frame.reset_index(added) if added else frame


def _holds_objects(column: Any) -> bool:
    return isinstance(column, list | tuple) or str(getattr(column, "dtype", "")) == "object"


def _values_of(name: str, structs: Iterable[Any]) -> Iterator[Any]:
    return (each.get(name) for each in structs if isinstance(each, dict))


def _check_nothing_is_lost(name: str, kind: Any, values: Iterable[Any]) -> None:
    """pyarrow takes the type of times from the first one, and drops what does not fit it."""
    import pyarrow as pa

    if pa.types.is_dictionary(kind) and isinstance(kind.value_type, pa.BaseExtensionType):
        raise UnsupportedError(f"{name}: categories of type {kind.value_type} are not supported")
    if pa.types.is_struct(kind):
        structs = list(values)
        for field in kind:
            _check_nothing_is_lost(name, field.type, _values_of(field.name, structs))
    elif pa.types.is_list(kind):
        items = (item for each in values if _holds_objects(each) for item in each)
        _check_nothing_is_lost(name, kind.value_type, items)
    elif pa.types.is_temporal(kind):
        for value in values:
            if lost := _lost_of(value, kind):
                raise InvalidError(
                    f"{name}: {value!r} does not fit the column's type, {kind}, in its {lost}",
                    "make the values of one kind, or give a pyarrow array with its type",
                )


def _lost_of(value: Any, kind: Any) -> str | None:
    # NaT is a datetime too, and differs from itself.
    if not isinstance(value, datetime.date | datetime.time | datetime.timedelta) or value != value:
        return None
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        return None if getattr(kind, "unit", "") == "ns" else "nanoseconds"
    if isinstance(value, datetime.datetime) and not hasattr(kind, "tz"):
        return "time of day"
    has_zone = getattr(value, "tzinfo", None) is not None
    return "zone" if has_zone != bool(getattr(kind, "tz", None)) else None
