from typing import TYPE_CHECKING, Self

from bergy._sql import creation_clauses, quoted
from bergy.errors import InvalidError
from bergy.spark._unsupported import Partial, refuse
from bergy.spark.sql.functions import Column, _sql_of

if TYPE_CHECKING:
    from bergy.spark.sql._dataframe import DataFrame


_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"


class DataFrameWriterV2(Partial):
    def __init__(self, frame: "DataFrame", table: str) -> None:
        self._frame = frame
        self._table = table
        self._provider = ""
        self._partitioning: list[str] = []
        self._properties: dict[str, str] = {}

    def using(self, provider: str) -> Self:
        self._provider = f"USING {quoted(provider)}"
        return self

    def partitionedBy(self, *columns: Column | str) -> Self:
        self._partitioning = [_sql_of(column) for column in columns]
        return self

    def tableProperty(self, property: str, value: str) -> Self:
        self._properties[property] = value
        return self

    def option(self, key: str, value: object) -> Self:
        refuse(f"write option {key}")

    def create(self) -> None:
        self._create("CREATE")

    def createOrReplace(self) -> None:
        self._create("CREATE OR REPLACE")

    def replace(self) -> None:
        self._create("REPLACE")

    def append(self) -> None:
        self._frame._run(self._insert("INTO"))

    def overwritePartitions(self) -> None:
        connection = self._frame.sparkSession._connection
        with connection._client():
            usual = connection._setting(_OVERWRITE_MODE)
            try:
                connection.sql(f"SET {_OVERWRITE_MODE} = dynamic")
                connection.sql(self._insert("OVERWRITE"))
            finally:
                connection.sql(f"SET {_OVERWRITE_MODE} = {usual}")

    def _create(self, verb: str) -> None:
        clauses = f"{self._provider} {creation_clauses(self._partitioning, self._properties)}"
        self._frame._run(f"{verb} TABLE {self._table} {clauses} AS {self._frame._query}")

    def _insert(self, mode: str) -> str:
        if self._partitioning or self._properties:
            raise InvalidError("partitionedBy and tableProperty are for making a table")
        return f"INSERT {mode} {self._table} BY NAME {self._frame._query}"
