"""`pyspark.sql`, with Bergy's `SparkSession`."""

from functools import partial

import pyspark.sql

from bergy.spark.sql.session import SparkSession as SparkSession

__getattr__ = partial(getattr, pyspark.sql)
