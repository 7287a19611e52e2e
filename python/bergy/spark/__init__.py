"""The part of PySpark that Iceberg scripts use. Import `bergy.spark` in the place of `pyspark`."""

from bergy.spark._conf import SparkConf
from bergy.spark.sql import DataFrame, Row, SparkSession

__all__ = ["DataFrame", "Row", "SparkConf", "SparkSession"]
