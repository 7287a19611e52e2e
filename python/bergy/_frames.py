"""Whatever holds rows, as an Arrow stream."""

import sys
from collections.abc import Mapping
from typing import Any

from bergy.errors import InvalidError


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
    in_memory = is_a(data, "pyarrow", "Table", "RecordBatch") or is_a(data, "polars", "DataFrame")
    return data.__arrow_c_stream__(), in_memory


def arrow_table(data: Any) -> Any:
    import pyarrow as pa

    try:
        if isinstance(data, Mapping):
            return pa.table(dict(data))
        if isinstance(data, list):
            if not data or not all(isinstance(row, dict) for row in data):
                raise InvalidError("a list of rows must have a dict for each, and at least one")
            # Table.from_pylist would drop the keys that the first row lacks.
            return pa.Table.from_struct_array(pa.array(data))
        named = [level for level in data.index.names if level not in (None, *data.columns)]
        return pa.Table.from_pandas(
            data.reset_index(named) if named else data, preserve_index=False
        )
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InvalidError(f"cannot make columns of the data: {error}") from error
