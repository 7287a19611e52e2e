from typing import NoReturn

from bergy.spark._unsupported import refuse_import
from bergy.spark.sql import functions, types
from bergy.spark.sql._dataframe import DataFrame
from bergy.spark.sql._session import SparkSession
from bergy.spark.sql.functions import Column
from bergy.spark.sql.types import Row

__all__ = ["Column", "DataFrame", "Row", "SparkSession", "functions", "types"]


def __getattr__(name: str) -> NoReturn:
    refuse_import("sql", name)
