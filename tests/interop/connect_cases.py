"""DataFrame programs for any Spark Connect server. Run, it prints what each gives, as JSON."""

import contextlib
import io
import json
import sys

SETUP = """
import datetime as dt
from decimal import Decimal
import pandas as pd
from pyspark.sql import Observation, Row, Window, functions as F, types as T

a = spark.createDataFrame(
    [(1, "x", 1.5, 10), (2, "y", None, 20), (3, None, float("nan"), None), (3, "x", 4.0, 10)],
    "id INT, s STRING, d DOUBLE, n BIGINT",
)
b = spark.createDataFrame([(1, "p"), (3, "q"), (5, "r")], "id INT, t STRING")
deep = spark.createDataFrame(
    [(1, (1, ("u", 2)), [(1, "a")], {"k": 1}), (2, None, None, None)],
    "id INT, r STRUCT<x: INT, y: STRUCT<p: STRING, q: INT>>, l ARRAY<STRUCT<i: INT, j: STRING>>,"
    " m MAP<STRING, INT>",
)
w = Window.partitionBy("s").orderBy("id")
few = a.filter("id < 3")
types = spark.sql('''SELECT 1Y b, 2S s, 1.5F f, 1.25 d, X'00FF' x, DATE'2024-02-29' day,
    TIMESTAMP'2024-01-02 03:04:05.6' at, TIMESTAMP_NTZ'2024-01-02 03:04:05' local, NULL none,
    INTERVAL '1 02' DAY TO HOUR span, array(1Y, NULL) bytes, map('a', INTERVAL '1' SECOND) spans,
    named_struct('a', NULL, 'a', X'01') twice, parse_json('{"a": [1]}') v''')


def viewed(frame, query):
    frame.createOrReplaceTempView("v")
    return spark.sql(query)


def observed(frame, *metrics):
    observation = Observation()
    frame.observe(observation, *metrics).collect()
    return observation.get
"""

CASES = """
a.join(b, a.id == b.id).select(a.id, b.id, b.t)
a.join(b, a.id == b.id, "full").drop(b.id)
a.join(b, a.id == b.id).drop("id")
a.join(b, a.id == b.id).select("id")
a.join(b, a.id == b.id).drop(F.col("id"))
a.join(b, "id", "full").select("id", a.id, b.id)
a.join(b, "id", "right").withColumn("z", F.lit(1)).select(a.id, "z")
a.join(b, ["id"], "left").select(b["*"])
a.join(b, "id").select(a["*"])
a.join(b, "id", "anti")
a.join(b, a.id < b.id, "semi")
a.join(b, a.id == b.id, "cross")
a.join(a, a.id == a.id)
a.join(a, "id")
a.join(a, "id").select(a.s)
a.join(few, a.id == few.n / 10).select(a.s, few.d)
few.join(a, a.id == few.n / 10).select(a.s, few.d)
few.join(a.limit(9), few.id > 1).select(a.s)
a.alias("l").join(a.alias("r"), F.col("l.id") < F.col("r.id")).select("l.s", "r.*")
a.select(b.id)
a.withColumn("id", a.id + 1).select(a.id)
a.withColumn("id", a.id + 1).filter(a.id > 2)
a.withColumn("id", a.id + 1).withColumn("id", F.col("id") * 2).filter(a.id > 2)
a.withColumn("id", a.id + 1).withColumn("z", a.id)
a.withColumnRenamed("id", "k").select(a.id)
a.withColumnRenamed("id", "k").filter("id > 2")
a.select("s").filter("id > 1").withColumn("u", F.upper("s")).filter(F.col("n") > 10)
a.drop("n").withColumn("z", F.lit(0)).sort("n", "id").collect()
a.select("s").select("id")
a.select("s").distinct().filter("id > 1")
a.select("s").limit(9).filter("id > 1")
a.select("id", "s").union(b).filter(a.id > 2)
a.select("id", "s").intersect(b).select(a.s)
a.dropDuplicates(["id"]).select(a.id)
a.dropDuplicates(["s", "n"]).select("s", "n")
a.toDF("n", "d", "s", "id").select("n")
a.toDF("x")
a.select("id", "id").toDF("p", "q")
a.select()
a.drop(*a.columns).count()
a.select(a.colRegex("`[sd]`"))
a.select(F.col("ID"), F.col("id").cast("string"), -a.id, ~(a.id > 1), a.id != 1, a.id**2, a.id % 2)
a.select(a.s.like("x%"), a.s.isin("x", None), a.id.between(1, 2), a.s.isin([]), a.s.substr(1, 1))
a.select((a.id + 1).alias("k"), (F.col("k") * 2).alias("twice"))
a.select(a.id.alias("p").alias("q"), F.struct(a.id.alias("z"), "s"), F.abs(a.id.alias("m")))
a.select(F.when(a.id > 1, "b").when(a.id > 0, "a"), F.coalesce("s", F.lit("-")))
a.select(F.expr("id + 1 AS e"), F.lit([1, 2]))
a.selectExpr("*", "count(*) OVER () AS all", "a.id")
a.selectExpr("id +")
a.select(F.lit(Decimal("1.50")), F.lit(Decimal("12345678901.5")), F.lit(Decimal("1E+3")))
a.select(F.lit(dt.date(2024, 1, 2)), F.lit(dt.timedelta(1)), F.lit(b"a"), F.lit(2**40), F.lit(None))
a.withColumns({"id": a.n, "n": a.id, "z": F.lit(1)})
a.withColumn("ID", F.lit(0))
a.withColumn("e", F.explode(F.array("id", "n")))
a.withColumn("m", F.max("id"))
a.withColumnsRenamed({"id": "s", "s": "t", "none": "z"})
a.withMetadata("id", {"comment": "key", "x": [1]}).select("id", F.abs("id"), F.col("id").alias("k"))
a.filter(a.id)
a.filter(F.max("id") > 1)
a.filter(F.row_number().over(w) == 1)
a.sort(a.d.desc_nulls_last(), F.col("id").asc()).collect()
a.sort(F.lit(2).desc(), "id").collect()
a.sort("id", "s").offset(1).limit(2).collect()
a.sort("id", "s").tail(2)
a.limit(-1)
a.groupBy().agg(F.count("*"), F.sum("n"), F.countDistinct("id", "s"), F.avg("id"))
a.groupBy(a.id % 2, F.upper("s").alias("u")).agg(F.max("n") - F.min("n"))
a.groupBy("s").agg({"*": "count"}).filter(F.sum("id") > 3)
a.groupBy("s").sum().sort(F.max("id"), "s").collect()
a.groupBy(F.lit("k"), F.lit(7).alias("c")).count()
a.groupBy(F.lit(1)).count()
a.groupBy("*").count()
a.groupBy("s").agg(a.id)
a.groupBy("s").count().select(a.s)
a.rollup("s", (a.id > 1).alias("big")).agg(F.grouping_id(), F.sum("n"))
a.cube("s", "id").count()
a.groupingSets([["s"], []], "s", "id").count()
a.groupBy("id").pivot("s").sum("n")
a.groupBy(a.id > 1).pivot("s", ["y", "z"]).agg(F.count("n").alias("c"), F.max("s"))
a.groupBy().pivot("id").count()
a.limit(0).groupBy("id").pivot("s").count()
a.select("id", F.rank().over(w), F.sum("n").over(w.rowsBetween(0, 1)))
a.select(F.sum("n").over(w.rowsBetween(-1, 0)), F.lag("n", 1, 0).over(w)).toDF("p", "q")
a.select(F.sum("id").over(w.rangeBetween(-2, 1)), F.nth_value("d", 1, True).over(w)).toDF("p", "q")
a.select(F.count("*").over(w.rangeBetween(Window.unboundedPreceding, -1)).alias("c"))
a.select(F.lag("n").over(w))
a.unionByName(b, allowMissingColumns=True)
a.unionByName(b)
b.unionByName(b.select("t", F.col("id").cast("long").alias("ID")))
deep.select("r").unionByName(spark.sql("SELECT named_struct('z', 1, 'x', 2) r"), True)
deep.select("l").unionByName(spark.sql("SELECT array(named_struct('j', 'b', 'i', 2)) l"))
a.select("id").exceptAll(b.select("id"))
a.select("id").subtract(b.select("id"))
a.union(b)
a.fillna(0)
a.fillna("-")
a.fillna({"s": "-", "d": 1, "n": 2.7})
a.fillna(1.9, ["n", "s"])
a.fillna({"s": 1})
a.fillna(0, ["none"])
a.dropna()
a.dropna("all", subset=["s", "d"])
a.dropna(thresh=3)
a.replace(10, 11)
a.replace({"x": None, "y": "x"})
a.replace(float("nan"), 0.5, "d")
a.replace(1.5, 7.5)
few.drop("d").describe()
a.summary("count", "50%", "count_distinct")
a.limit(0).describe()
a.crosstab("id", "s").select("id_s", "x", "y", "null")
round(a.stat.corr("id", "n"), 12), a.stat.cov("id", "n")
a.approxQuantile(["id", "d"], [0.0, 0.5, 1.0], 0), a.limit(0).approxQuantile("id", [0.5], 0)
a.unpivot("s", ["id", "n"], "k", "v")
a.select("id", "n").unpivot("id", None, "k", "v")
a.unpivot(["id"], ["id", "d"], "k", "v")
a.unpivot("id", ["s", "n"], "k", "v")
few.transpose(few.s)
a.to(T.StructType.fromDDL("N DOUBLE, id STRING, other DATE"))
a.to(T.StructType.fromDDL("s INT"))
deep.to(T.StructType.fromDDL("r STRUCT<y: STRUCT<q: LONG>, x: STRING>"))
deep.select(deep.r.y.p, deep["r.x"], deep.l[0].j, deep.l.i, deep.m["k"], deep.m.k, "r.*")
deep.select(deep.r.withField("y.z", F.lit(1)).dropFields("x").alias("r"))
deep.select(F.transform("l", lambda each, i: each.i + i + deep.id), F.explode_outer("m"))
deep.select(F.posexplode("l").alias("at", "item"))
deep.distinct()
deep.dropDuplicates(["id"])
b.select("id", a.filter(a.id == b.id).agg(F.max("n")).scalar().alias("most"))
b.alias("b").filter(a.alias("a").filter(F.col("a.id") == F.col("b.id").outer()).exists())
b.filter(b.id.isin(a.select("id")))
b.lateralJoin(spark.tvf.explode(F.array(F.col("id").outer())), F.col("col") < 4, "left")
few._joinAsOf(b.toDF("k", "t"), "id", "k", how="left", direction="forward")
spark.range(0, 20, 1, 1).sample(0.5, 3)
spark.range(0, 20, 1, 1).sort(F.desc("id")).randomSplit([1.0, 2.0], 5)[1]
a.repartition(3, "s").coalesce(1).hint("broadcast").sortWithinPartitions("id").select(a.id)
a.repartition("none")
a.localCheckpoint().groupBy("s").count()
observed(a, F.count("*").alias("c"), F.max("s"), F.sum("n").cast("decimal(9,2)").alias("n"))
viewed(a, "SELECT * FROM v x JOIN v y USING (id)")
viewed(viewed(a, "SELECT id + 1 AS id FROM v").select("id").localCheckpoint(), "FROM v SELECT id")
[viewed(a, "SELECT count(*) FROM v"), viewed(b, "SELECT 1")][0]
[viewed(a, "SELECT id FROM v").cache().count(), viewed(b, "SELECT id FROM v").count()]
spark.sql("SELECT :n + 1 AS n, :s AS s", {"n": 1, "s": "it's"})
spark.sql("SELECT * FROM range(?) LIMIT ?", [5, 2])
spark.sql("SELECT element_at(:m, 'a') AS e", {"m": F.create_map(F.lit("a"), F.lit(1))})
spark.sql("SELECT {c} FROM {t} WHERE id > {n}", c=a.s, t=a, n=1)
spark.sql("SELECT 1; SELECT 2")
spark.sql("SELECT * FROM nowhere")
spark.sql("SELECT 1 / 0")
spark.sql("SELECT CAST(s AS INT) FROM VALUES ('a') t(s)")
spark.sql("SELECT CAST(s AS DATE) FROM VALUES ('a') t(s)")
spark.sql("SELECT array(1)[id + 5] FROM range(1)")
spark.sql("SELECT 2147483647 + CAST(id AS INT) FROM range(2)")
spark.sql("SELECT raise_error('no')")
spark.sql("SELECT nothing(1)")
spark.conf.get("spark.nothing")
types.drop("v"), types.drop("v").first(), types.first().v.toJson()
types.drop("twice", "v").toPandas().dtypes.astype(str).tolist()
str(types.drop("twice").toArrow().schema.types)
types.show(), types.show(vertical=True, truncate=5), types.limit(0).show(vertical=True)
spark.sql("SELECT '日本\\\\n' AS `a b`, INTERVAL '1-2' YEAR TO MONTH, 1E10, 1E-8BD d").show(9, 0)
a.show(1), a.select().show(), a.limit(1).show(1, 2), deep.show()
deep.printSchema(), deep.printSchema(1)
spark.createDataFrame(pd.DataFrame({"a": [1], "at": [pd.Timestamp("2024-01-02")], "l": [[1.5]]}))
spark.createDataFrame([Row(a=1, b=Row(d=[1]))], "a BYTE NOT NULL, b STRUCT<d: ARRAY<SHORT>>")
spark.createDataFrame([(1, 2)], ["a", "a"])
spark.createDataFrame([], "a INT")
spark.createDataFrame([1, 2], "int")
spark.createDataFrame((t := types.drop("twice", "none", "span", "spans", "v")).collect(), t.schema)
spark.createDataFrame(types.select("v").collect(), "v VARIANT").select(F.to_json("v"))
spark.createDataFrame([(dt.timedelta(1),)]).select(F.col("_1").cast("interval day to hour"))
spark.sql("SELECT typeof(?), ?, ?, ?", [2**40, True, dt.datetime(2024, 1, 2), -1]).toDF(*"pqrs")
spark.createDataFrame([(i, "x" * 100) for i in range(20_000)], "i INT, s STRING").agg(F.sum("i"))
a.select(F.from_json(F.lit('{"a": 1}'), T.StructType().add("a", "short")).alias("j"))
a.select(F.window(F.timestamp_seconds("id"), "2 seconds")).groupBy("window").count()
a.groupBy(F.window(F.timestamp_seconds("id"), "2 seconds").alias("w")).count()
""".strip().splitlines()


def notes(field):
    """Its metadata, but for what Spark notes there for itself."""
    return sorted(pair for pair in field.metadata.items() if not pair[0].startswith(("_", "spark")))


def outcome(case, names):
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrame

    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            result = eval(case, names)
            if not isinstance(result, DataFrame):
                return [repr(result), printed.getvalue()]
            fields = [(f.name, f.dataType.simpleString(), notes(f)) for f in result.schema]
            return [repr(fields), *sorted(repr(tuple(row)) for row in result.collect())]
    except PySparkException as error:
        condition = (error.getCondition() or "").partition(".")[0]
        return [type(error).__name__, "" if condition.startswith("_") else condition]


def outcomes(spark):
    names = {"spark": spark}
    exec(SETUP, names)
    return {case: outcome(case, names) for case in CASES}


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.remote(sys.argv[1]).config(map=json.loads(sys.argv[2]))
    print(json.dumps(outcomes(builder.getOrCreate())), flush=True)
