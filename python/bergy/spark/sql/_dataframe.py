import re
import weakref
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from bergy._connection import hidden_name
from bergy._result import Result
from bergy._sql import quoted
from bergy.errors import InvalidError
from bergy.spark._unsupported import Partial, refuse, refuse_arguments
from bergy.spark.sql import _showing, _values
from bergy.spark.sql._writer import DataFrameWriterV2
from bergy.spark.sql.functions import Column, _sql_of, col
from bergy.spark.sql.types import Row, StructField, StructType

if TYPE_CHECKING:
    import pandas

    from bergy.spark.sql._session import SparkSession

_CONSTANT_KEY = re.compile(r"[(\s+-]*\d+[)\s]*(ASC|DESC)?")


def is_random(sql: str) -> bool:
    """In Spark, each action sees the same random values, so such a query is run only once."""
    return re.search(r"\b(rand|randn|random|uuid)\s*\(", sql, re.IGNORECASE) is not None


class View:
    """The name of a temporary view, which goes when no DataFrame needs it."""

    def __init__(self, session: "SparkSession") -> None:
        self.name = hidden_name()
        # Garbage is collected at any time, even within a statement, so the session drops it later.
        weakref.finalize(self, session._unused_views.append, self.name)


class DataFrame(Partial):
    """A query. Each action reads the tables as they are then."""

    def __init__(
        self, session: "SparkSession", view: View | None, query: str, fields: pa.Schema
    ) -> None:
        self.sparkSession = session
        self._view = view  # nothing for a statement with no result
        self._query = query
        self._fields = fields

    def _run(self, query: str) -> Result:
        return self.sparkSession._run(query)

    def _select(self, items: str, clauses: str = "") -> "DataFrame":
        if self._view is None:
            raise InvalidError("the statement has no result")
        query = f"SELECT {items} FROM ({self._query}) {clauses}"
        if is_random(query):
            return self.sparkSession.sql(query)
        for name, count in Counter(name.lower() for name in self.columns).items():
            if count > 1 and re.search(rf"\b{re.escape(name)}\b", f"{items} {clauses}".lower()):
                raise InvalidError(f"{name} is ambiguous: the DataFrame has two such columns")
        fields = self._fields if items.endswith("*") and "," not in items else None
        found = self._run(query).schema
        return DataFrame(self.sparkSession, self._view, query, fields or found)

    @property
    def columns(self) -> list[str]:
        return list(self._fields.names)

    @property
    def schema(self) -> StructType:
        return StructType([StructField(f.name, _values.spark_type(f.type)) for f in self._fields])

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    def __getitem__(self, name: str) -> Column:
        if not isinstance(name, str):
            refuse("indexing a DataFrame by anything but a column's name")
        return col(name)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Column:
            if not name.startswith("_") and name in self.columns:
                return Column(quoted(name))
            return super().__getattr__(name)

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(self.columns)}]"

    def select(self, *columns: Column | str | Sequence[Column | str]) -> "DataFrame":
        return self._select(", ".join(_listed(columns)))

    def filter(self, condition: Column | str) -> "DataFrame":
        text = f"({condition}\n)" if isinstance(condition, str) else condition._sql
        return self._select("*", f"WHERE {text}")

    where = filter

    def orderBy(self, *columns: Column | str | Sequence[Column | str], **more: Any) -> "DataFrame":
        refuse_arguments("orderBy", more)
        # To SQL, a whole number here would be a column's position.
        keys = [key for key in _listed(columns) if not _CONSTANT_KEY.fullmatch(key)]
        return self._select("*", f"ORDER BY {', '.join(keys)}" if keys else "")

    sort = orderBy

    def limit(self, num: int) -> "DataFrame":
        return self._select("*", f"LIMIT {int(num)}")

    def repartition(self, numPartitions: int, *columns: object) -> "DataFrame":
        """A table with no partitioning and no order then gets that many files."""
        if columns or not isinstance(numPartitions, int):
            refuse("repartition by columns")
        if numPartitions < 1:
            raise InvalidError(f"the number of partitions must be positive, not {numPartitions}")
        return self._select(f"/*+ REPARTITION({numPartitions}) */ *")

    def createOrReplaceTempView(self, name: str) -> None:
        self._select("*")
        with self.sparkSession._connection._client() as client:
            client.pin(name.strip("`"), self._query)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        if len({name.lower() for name in self.columns}) < len(self.columns):
            raise InvalidError("cannot write a DataFrame that has two columns of one name")
        return DataFrameWriterV2(self._select("*"), table)

    def count(self) -> int:
        return 0 if self._view is None else int(self._select("count(*)").collect()[0][0])

    def toArrow(self) -> pa.Table:
        if self._view is None:
            return pa.table({})
        return self._run(self._query).to_arrow().rename_columns(self.columns)

    def collect(self) -> list[Row]:
        columns = [
            [_values.from_arrow(value, column.type) for value in column.to_pylist()]
            for column in self.toArrow().columns
        ]
        make = Row(*self.columns)
        return [make(*values) for values in zip(*columns, strict=True)]

    def take(self, num: int) -> list[Row]:
        return [] if self._view is None else self.limit(num).collect()

    def first(self) -> Row | None:
        return next(iter(self.take(1)), None)

    def toPandas(self) -> "pandas.DataFrame":
        """As in PySpark, timestamps are the session's local times."""
        zone = self.sparkSession._connection._setting("spark.sql.session.timeZone")
        frame = self.toArrow().to_pandas(maps_as_pydicts="strict")
        for number, field in enumerate(self._fields):
            if pa.types.is_timestamp(field.type) and field.type.tz:
                frame.isetitem(
                    number, frame.iloc[:, number].dt.tz_convert(zone).dt.tz_localize(None)
                )
        return frame

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        if vertical:
            refuse("show with vertical=True")
        rows: list[list[str]] = []
        if self._view is not None:
            names = [f"c{number}" for number in range(len(self._fields))]
            items = [
                name
                if field.type == pa.binary()
                else f"CAST({name} AS {_showing.shown_type(field.type)})"
                for name, field in zip(names, self._fields, strict=True)
            ]
            result = self._run(
                f"SELECT {', '.join(items)} FROM ({self._query}) AS shown({', '.join(names)}) "
                f"LIMIT {n + 1}"
            )
            kinds = result.schema.types
            rows = [list(map(_showing.cell_text, row, kinds)) for row in result.rows()]
        print(_showing.table_text(self.columns, rows, n, 20 if truncate is True else int(truncate)))

    def printSchema(self) -> None:
        print("root", *_showing.schema_lines(self.schema), "", sep="\n")


def _listed(columns: Sequence[Column | str | Sequence[Column | str]]) -> list[str]:
    groups = ([each] if isinstance(each, Column | str) else each for each in columns)
    return [_sql_of(column) for group in groups for column in group]
