import os
import re
from collections.abc import Mapping
from typing import Any, ClassVar, Self, cast

import pyarrow as pa

import bergy
from bergy._frames import arrow_table, is_a
from bergy._result import Result
from bergy._sql import Params, bound, pointing_into, quoted
from bergy.errors import InvalidError, NotFoundError
from bergy.spark._conf import RuntimeConfig, SparkConf, open_connection
from bergy.spark._unsupported import Partial, refuse_arguments
from bergy.spark.sql import _schemas, _values
from bergy.spark.sql._dataframe import DataFrame, View, is_random
from bergy.spark.sql._reader import DataFrameReader
from bergy.spark.sql.functions import _zoned
from bergy.spark.sql.types import DataType, StructType


class Builder(Partial):
    def __init__(self) -> None:
        self._conf = SparkConf()

    def __get__(self, *_: object) -> "Builder":
        """Each `SparkSession.builder` is a new one."""
        return Builder()

    def config(
        self,
        key: str | None = None,
        value: object = None,
        conf: SparkConf | None = None,
        *,
        map: Mapping[str, object] | None = None,
    ) -> Self:
        self._conf.setAll(conf.getAll() if conf else ()).setAll((map or {}).items())
        if key is not None:
            self._conf.set(key, value)
        return self

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def getOrCreate(self) -> "SparkSession":
        settings = dict(self._conf.getAll())
        if SparkSession._active is None:
            SparkSession._active = SparkSession(settings)
        else:
            for key, value in settings.items():
                SparkSession._active.conf.set(key, value)
        return SparkSession._active


class SparkContext(Partial):
    def setLogLevel(self, logLevel: str) -> None:
        """There is no log."""


class Catalog(Partial):
    def __init__(self, session: "SparkSession") -> None:
        self._session = session

    def tableExists(self, tableName: str) -> bool:
        try:
            self._session._run(f"DESCRIBE {tableName}")
        except NotFoundError:
            return False
        return True


class SparkSession(Partial):
    builder = Builder()
    _active: ClassVar["SparkSession | None"] = None

    def __init__(self, settings: Mapping[str, str]) -> None:
        self._connection = open_connection(settings)
        self._unused_views: list[str] = []
        self.conf = RuntimeConfig(self._connection, settings)
        self.catalog = Catalog(self)
        self.sparkContext = SparkContext()
        self.version = f"bergy {bergy.__version__}"

    @classmethod
    def getActiveSession(cls) -> "SparkSession | None":
        return cls._active

    def stop(self) -> None:
        self._connection.close()
        if SparkSession._active is self:
            SparkSession._active = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    def table(self, tableName: str) -> DataFrame:
        return self.read.table(tableName)

    def range(self, start: int, end: int | None = None, step: int = 1) -> DataFrame:
        bounds = [0, start] if end is None else [start, end]
        return self.sql("SELECT * FROM range(?, ?, ?)", [*bounds, step])

    def sql(self, sqlQuery: str, args: Params = None, **more: object) -> DataFrame:
        refuse_arguments("sql", more)
        with self._connection._client() as client, pointing_into(sqlQuery):
            reply = client.sql(sqlQuery, bound(_zoned(args)))
            result = self._connection._result(reply)
            if not result.has_rows:
                return DataFrame(self, None, "", pa.schema([]))
            view = self._new_view()
            if (query := reply[3]) and not is_random(query):
                client.pin(view.name, query)
            else:
                self._connection.register(view.name, result.to_arrow())
        return DataFrame(self, view, f"SELECT * FROM {quoted(view.name)}", result.schema)

    def createDataFrame(self, data: Any, schema: Any = None, **more: object) -> DataFrame:
        refuse_arguments("createDataFrame", more)
        if _is_one_type(schema):
            data, schema = [(value,) for value in data], f"value {_sql_of_type(schema)}"
        fields, declared = None, StructType()
        if isinstance(schema, StructType | str):
            fields, declared = self._fields_of(schema)
        if is_a(data, "pandas", "DataFrame"):
            table = arrow_table(data.reset_index(drop=True))
        elif isinstance(data, pa.Table):
            table = data
        else:
            rows = list(data)
            if not rows and fields is None:
                raise InvalidError("cannot tell the columns of no rows", "give a schema with types")
            table = _values.to_table(rows, fields or _values.infer_fields(rows))

        names = [field.name for field in fields] if fields else list(schema or ())
        if len(names) > table.num_columns or (fields and len(names) < table.num_columns):
            raise InvalidError(f"the schema has {len(names)} columns, the data {table.num_columns}")
        table = table.rename_columns([*names, *table.column_names[len(names) :]])
        for field, column in zip(declared, table.columns, strict=False):
            for chunk in column.chunks:
                _schemas.check_values(field.name, chunk, field.dataType, field.nullable)

        items = []
        for number, given in enumerate(table.schema):
            name = value = quoted(given.name)
            if fields:
                value = f"CAST({name} AS {declared[number].dataType._sql()})"
            elif pa.types.is_timestamp(given.type):
                value = f"CAST({name} AS TIMESTAMP)"
            items.append(f"{value} AS {name}")
        view = self._new_view()
        self._connection.register(view.name, table)
        query = f"SELECT {', '.join(items)} FROM {quoted(view.name)}"
        return DataFrame(self, view, query, self._run(query).schema)

    def _fields_of(self, schema: StructType | str) -> tuple[list[pa.Field], StructType]:
        text = _sql_of_type(schema)
        if not re.match(r"struct\s*<", text, re.IGNORECASE):
            text = f"struct<{text}\n>"
        kind = self._run(f"SELECT CAST(NULL AS {text})").schema.field(0).type
        declared = _schemas.declared_type(text, kind) if isinstance(schema, str) else schema
        return list(kind), cast(StructType, declared)

    def _new_view(self) -> View:
        with self._connection._client() as client:
            while self._unused_views:
                client.forget(self._unused_views.pop())
        return View(self)

    def _run(self, statement: str) -> Result:
        return self._connection.sql(statement)


def _sql_of_type(schema: DataType | str) -> str:
    return schema.strip() if isinstance(schema, str) else schema._sql()


def _is_one_type(schema: object) -> bool:
    """Such as "int". The data is then values, and not rows."""
    pattern = r"(?!struct\b)\w+\s*([<(]|$)"
    return isinstance(schema, DataType | str) and bool(
        re.match(pattern, _sql_of_type(schema), re.IGNORECASE)
    )


# A forked process cannot use its parent's session, so getOrCreate makes another.
os.register_at_fork(after_in_child=lambda: setattr(SparkSession, "_active", None))
