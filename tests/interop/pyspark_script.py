"""A script as PySpark's users write them. test_pyspark.py also runs it with its imports changed."""

import datetime
import os
from decimal import Decimal

import pandas as pd
from pyspark.errors import AnalysisException
from pyspark.sql import Row, SparkSession
from pyspark.sql.functions import bucket, col, days, expr, lit
from pyspark.sql.types import ArrayType, IntegerType, StringType, StructField, StructType

spark = (
    SparkSession.builder.appName("orders")
    .config("spark.sql.catalog.demo", "org.apache.iceberg.spark.SparkCatalog")
    .config("spark.sql.catalog.demo.type", "hadoop")
    .config("spark.sql.catalog.demo.cache-enabled", "false")
    .config("spark.sql.catalog.demo.warehouse", os.environ["DEMO_WAREHOUSE"])
    .getOrCreate()
)
spark.sql("CREATE NAMESPACE IF NOT EXISTS demo.shop").show()

noon = datetime.datetime(2026, 3, 1, 12, 0, 0, 500)
orders = spark.createDataFrame(
    [
        (1, "a very long name that is cut", Decimal("12.50"), noon, 0.1, b"\x01\xff"),
        (2, "日本\n", None, noon + datetime.timedelta(days=1), 1e10, None),
    ],
    "id INT, name STRING, total DECIMAL(9, 2), placed TIMESTAMP, score DOUBLE, raw BINARY",
)
orders.printSchema()
orders.writeTo("demo.shop.orders").using("iceberg").partitionedBy(
    days("placed"), bucket(2, col("id"))
).tableProperty("write.merge.mode", "merge-on-read").create()
orders.filter(col("id") == lit(1)).writeTo("demo.shop.orders").append()
table = spark.table("demo.shop.orders").orderBy("id")
table.show()
table.show(1, truncate=False)
print(table.count(), table.columns, table.dtypes, table.collect(), table.first().asDict())
print(table.select("id", "name", "placed").toPandas().to_dict("records"))
print(table.where("id > 1").select(table.id, (col("score") * 2).alias("twice")).first().twice)

changes = spark.createDataFrame([Row(id=2, name="two"), Row(id=3, name="three")])
changes.createOrReplaceTempView("changes")
spark.sql("""
    MERGE INTO demo.shop.orders t USING changes s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET name = s.name
    WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, s.name)""")
spark.sql("SELECT id, name FROM demo.shop.orders WHERE id >= :low ORDER BY id", {"low": 2}).show()
at_noon = spark.sql(
    "SELECT typeof(:t), count(*) AS n FROM demo.shop.orders WHERE placed = :t", {"t": noon}
)
print(tuple(at_noon.first()), changes.select(expr("id + 1 AS next")).collect())

history = spark.sql("SELECT * FROM demo.shop.orders.snapshots ORDER BY committed_at").collect()
print([row["operation"] for row in history], history[0].summary["added-records"])
first, second = history[0].snapshot_id, history[1].snapshot_id
print(spark.read.option("versionAsOf", first).table("demo.shop.orders").count())
appended = spark.read.format("iceberg").option("start-snapshot-id", first)
print(
    [
        row.id
        for row in appended.option("end-snapshot-id", second).load("demo.shop.orders").collect()
    ]
)

orders.filter("id = 1").writeTo("demo.shop.orders").overwritePartitions()
print(sorted(row.id for row in spark.table("demo.shop.orders").collect()))

# Small files, and their compaction.
spark.range(1000).repartition(7).writeTo("demo.shop.numbers").createOrReplace()
spark.range(30).repartition(3).createOrReplaceTempView("more")
spark.sql("INSERT INTO demo.shop.numbers SELECT * FROM more")
spark.sql("SELECT count(*) AS files, sum(record_count) AS n FROM demo.shop.numbers.files").show()
result = spark.sql("CALL demo.system.rewrite_data_files('shop.numbers')")
result.select("rewritten_data_files_count", "added_data_files_count").show()
spark.sql("ALTER TABLE demo.shop.numbers WRITE ORDERED BY id")
spark.range(30).repartition(3).writeTo("demo.shop.numbers").append()
print(spark.table("demo.shop.numbers.files").count())

# A view keeps the one that it replaces.
before = spark.sql("SELECT id + 1 AS id FROM changes;")
print(before.collect())
before.createOrReplaceTempView("changes")
print(spark.table("changes").collect())

nested = spark.createDataFrame([{"b": [1, None], "a": {"k": 1.5}, "c": Row(x=noon.date(), y=True)}])
nested.printSchema()
nested.show(truncate=False)
spark.sql("SELECT array(struct(X'01FF' AS a, NULL AS b), NULL) AS s, map(1, NULL) AS m").show(1, 0)
print(nested.collect(), spark.createDataFrame([(1, Decimal("1.5"))]).collect())
schema = StructType([StructField("n", IntegerType()), StructField("tags", ArrayType(StringType()))])
print(spark.createDataFrame([], schema).schema == schema)
spark.createDataFrame(pd.DataFrame({"n": [1], "at": [pd.Timestamp(noon)]})).printSchema()

print(spark.catalog.tableExists("demo.shop.orders"), spark.catalog.tableExists("demo.shop.nothing"))
try:
    spark.table("demo.shop.nothing").count()
except AnalysisException:
    print("no such table")
for view in ("changes", "more"):
    spark.sql(f"DROP VIEW {view}")
