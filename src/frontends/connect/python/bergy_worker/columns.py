"""Between the server's arrays and the columns and tables of pandas and of Arrow."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql.pandas import types as pandas_types

from bergy_worker.task import Job
from bergy_worker.values import is_number, spark_type

# The evaluation types whose functions take Arrow's own classes.
ARROW_TYPES = {207, 209, 210, 215, 250, 251, 252, 302}


def require(value: Any, expected: Any, name: str) -> None:
    if not isinstance(value, expected):
        raise TypeError(f"the function must give {name}, but gave {type(value).__name__}")


def is_row(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_struct(arrow_type) and not pandas_types.is_variant(arrow_type))


def match_columns(given: Sequence[Any], wanted: pa.DataType, allows_more: bool) -> list[int]:
    """The position of each field among the columns: by name, if any column has one."""
    names = [field.name for field in wanted]
    by_name = any(isinstance(name, str) for name in given)
    missing = set(names) - set(given) if by_name else len(given) < len(names)
    if missing or (len(given) > len(names) and not allows_more):
        raise ValueError(f"the function must give the columns {names}, but gave {list(given)}")
    return [given.index(name) for name in names] if by_name else list(range(len(names)))


def struct_of(arrays: list[pa.Array], wanted: pa.DataType, count: int) -> pa.Array:
    if not arrays:
        return pa.array([{}] * count, wanted)
    return pa.StructArray.from_arrays(arrays, fields=list(wanted))


@lru_cache(1024)
def converter_to_pandas(given: pa.DataType, zone: str) -> Any:
    return pandas_types._create_converter_to_pandas(
        spark_type(given), nullable=True, timezone=zone, struct_in_pandas="dict"
    )


@lru_cache(1024)
def converter_from_pandas(wanted: pa.DataType, zone: str) -> Any:
    return pandas_types._create_converter_from_pandas(spark_type(wanted), timezone=zone)


class PandasForm:
    """A struct is a DataFrame, and any other column a Series."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def column(self, array: pa.Array) -> Any:
        return self.table([array]) if is_row(array.type) else self.series(array)

    def series(self, array: pa.Array) -> Any:
        return pd.Series(self._values(array), copy=False)

    def table(self, structs: list[pa.Array]) -> Any:
        rows = structs[0] if len(structs) == 1 else pa.concat_arrays(structs)
        values = dict(zip(rows.type.names, map(self._values, rows.flatten()), strict=True))
        return pd.DataFrame(values, index=None if values else range(len(rows)), copy=True)

    def batch(self, structs: pa.Array) -> Any:
        return self.table([structs])

    def key(self, structs: pa.Array) -> tuple[Any, ...]:
        return tuple(self._values(field)[0] for field in structs[:1].flatten())

    def from_column(self, result: Any, wanted: pa.DataType) -> pa.Array:
        if is_row(wanted):
            return self.from_table(result, wanted, allows_more=True)
        require(result, pd.Series, "a pandas.Series")
        return self._array(result, wanted)

    def from_scalars(self, results: list[Any], wanted: pa.DataType) -> pa.Array:
        # Or else a None would make floats of large integers.
        kind = object if any(each is None for each in results) else None
        return self._array(pd.Series(results, dtype=kind), wanted)

    def from_table(self, result: Any, wanted: pa.DataType, allows_more: bool) -> pa.Array:
        require(result, pd.DataFrame, "a pandas.DataFrame")
        if result.shape == (0, 0):
            return pa.array([], wanted)
        columns = [column for _, column in result.items()]
        places = match_columns(list(result.columns), wanted, allows_more)
        arrays = [self._array(columns[i], f.type) for i, f in zip(places, wanted, strict=True)]
        return struct_of(arrays, wanted, len(result))

    def _values(self, array: pa.Array) -> Any:
        if is_number(array.type):
            return array.to_numpy(zero_copy_only=False)
        series = array.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True)
        return converter_to_pandas(array.type, self._job.zone)(series)

    def _array(self, series: Any, wanted: pa.DataType) -> pa.Array:
        if series.empty:
            return pa.array([], wanted)
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.astype(object)
        if is_number(wanted) and series.dtype == wanted.to_pandas_dtype():
            # Only a NaN would need converting, and any makes the least value NaN.
            values = series.to_numpy()
            if not np.isnan(values.min()):
                return pa.array(values)
        mask = None
        if not (is_number(wanted) and series.dtype.kind in "iuf"):
            series = converter_from_pandas(wanted, self._job.zone)(series)
            mask = None if hasattr(series.array, "__arrow_array__") else series.isna().to_numpy()
        try:
            array = pa.Array.from_pandas(series, mask, wanted, self._job.safe)
        except pa.ArrowInvalid:
            array = pa.Array.from_pandas(series, mask)
        return fitted(array, wanted, self._job.safe)


def fitted(array: Any, wanted: pa.DataType, safe: bool = True) -> pa.Array:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    return array if array.type == wanted else array.cast(wanted, safe=safe)


@lru_cache(1024)
def in_zone(given: pa.DataType, zone: str) -> pa.DataType:
    if pa.types.is_timestamp(given) and given.tz:
        return pa.timestamp(given.unit, zone)
    if pa.types.is_map(given):
        return pa.map_(in_zone(given.key_type, zone), in_zone(given.item_type, zone))
    fields = [given.field(i) for i in range(given.num_fields)]
    fields = [field.with_type(in_zone(field.type, zone)) for field in fields]
    if pa.types.is_list(given):
        return pa.list_(fields[0])
    return pa.struct(fields) if pa.types.is_struct(given) else given


class ArrowForm:
    """The same methods as PandasForm."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def column(self, array: pa.Array) -> Any:
        return fitted(array, in_zone(array.type, self._job.zone))

    series = column

    def table(self, structs: list[pa.Array]) -> Any:
        return pa.Table.from_batches(map(self.batch, structs))

    def batch(self, structs: pa.Array) -> Any:
        return pa.RecordBatch.from_struct_array(self.column(structs))

    def key(self, structs: pa.Array) -> tuple[Any, ...]:
        return tuple(self.column(structs)[0].values())

    def from_column(self, result: Any, wanted: pa.DataType) -> pa.Array:
        require(result, (pa.Array, pa.ChunkedArray), "a pyarrow.Array")
        return fitted(result, wanted)

    def from_scalars(self, results: list[Any], wanted: pa.DataType) -> pa.Array:
        values = [each.as_py() if isinstance(each, pa.Scalar) else each for each in results]
        is_nested = pa.types.is_nested(wanted)
        return fitted(pa.array(values, wanted if is_nested else None), wanted)

    def from_table(self, result: Any, wanted: pa.DataType, allows_more: bool) -> pa.Array:
        require(result, (pa.Table, pa.RecordBatch), "a pyarrow.Table or RecordBatch")
        if result.shape == (0, 0):
            return pa.array([], wanted)
        # Only the functions of groups go by name.
        given = range(result.num_columns) if allows_more else result.schema.names
        places = match_columns(given, wanted, allows_more)
        arrays = [fitted(result.column(i), f.type) for i, f in zip(places, wanted, strict=True)]
        return struct_of(arrays, wanted, len(result))


def form_of(job: Job) -> PandasForm | ArrowForm:
    return ArrowForm(job) if job.eval_type in ARROW_TYPES else PandasForm(job)
