from typing import TYPE_CHECKING, Self

from bergy._sql import as_text, constant, quoted
from bergy.errors import InvalidError
from bergy.spark._unsupported import Partial, refuse

if TYPE_CHECKING:
    from bergy.spark.sql._dataframe import DataFrame
    from bergy.spark.sql._session import SparkSession

# What follows the table's name, for each option that picks one snapshot.
_TRAVEL = {
    "snapshot-id": "VERSION AS OF {}",
    "branch": "VERSION AS OF {}",
    "tag": "VERSION AS OF {}",
    "versionasof": "VERSION AS OF {}",
    "timestampasof": "TIMESTAMP AS OF {}",
    "as-of-timestamp": "TIMESTAMP AS OF timestamp_millis(CAST({} AS BIGINT))",
}


class DataFrameReader(Partial):
    def __init__(self, session: "SparkSession") -> None:
        self._session = session
        self._format = "parquet"
        self._options: dict[str, str] = {}

    def format(self, source: str) -> Self:
        if source.lower() not in ("iceberg", "parquet"):
            refuse(f"format {source}")
        self._format = source.lower()
        return self

    def option(self, key: str, value: object) -> Self:
        self._options[key.lower()] = as_text(value)
        return self

    def options(self, **options: object) -> Self:
        for key, value in options.items():
            self.option(key, value)
        return self

    def load(self, path: str) -> "DataFrame":
        if self._format == "iceberg" and "/" not in path:
            return self.table(path)
        return self.table(quoted(self._format, path))

    def parquet(self, path: str) -> "DataFrame":
        return self.format("parquet").load(path)

    def table(self, tableName: str) -> "DataFrame":
        options = {key: constant(value) for key, value in self._options.items()}
        travel = {key: _TRAVEL[key].format(options.pop(key)) for key in _TRAVEL if key in options}
        if len(travel) > 1:
            raise InvalidError(f"only one of the options {' and '.join(travel)} can be given")
        clauses = list(travel.values())
        if options:
            pairs = ", ".join(f"{constant(key)} = {value}" for key, value in options.items())
            clauses.append(f"WITH ({pairs})")
        return self._session.sql(f"SELECT * FROM {tableName} {' '.join(clauses)}")
