"""Python's scalar functions and aggregates."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import Row, Window
from pyspark.sql import functions as F


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def column(frame):
    return [row[0] for row in frame.collect()]


def doubler(form):
    def each_series(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        for batch in batches:
            yield batch * 2

    def each_array(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        for batch in batches:
            yield pc.multiply(batch, 2)

    def all_at_once(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield pd.concat(list(batches)) * 2

    return {
        "plain": lambda: F.udf(lambda x: x * 2, "long"),
        "useArrow": lambda: F.udf(lambda x: x * 2, "long", useArrow=True),
        "pandas": lambda: F.pandas_udf(lambda x: x * 2, "long"),
        "arrow": lambda: F.arrow_udf(lambda x: pc.multiply(x, 2), "long"),
        "pandas iterator": lambda: F.pandas_udf(each_series, "long"),
        "arrow iterator": lambda: F.arrow_udf(each_array, "long"),
        "reads ahead": lambda: F.pandas_udf(all_at_once, "long"),
    }[form]()


def test_every_form_keeps_each_result_beside_its_row(spark):
    count = 150_000
    numbers = spark.createDataFrame(pa.table({"id": range(count)}))
    numbers = numbers.withColumn("text", F.concat(F.lit("a rather long text "), "id"))
    for form in (
        *("plain", "useArrow", "pandas", "arrow"),
        *("pandas iterator", "arrow iterator", "reads ahead"),
    ):
        twice = doubler(form)
        some = F.when(F.col("id") % 3 == 0, twice("id"))
        table = numbers.select("text", twice(twice("id")).alias("x"), some.alias("y")).toArrow()
        assert table["text"].to_pylist() == [f"a rather long text {i}" for i in range(count)], form
        assert table["x"].to_pylist() == list(range(0, 4 * count, 4)), form
        assert table["y"].to_pylist() == [None if i % 3 else 2 * i for i in range(count)], form
        assert column(numbers.select(F.sum(twice("id")))) == [count * (count - 1)], form


def test_a_function_stands_wherever_an_expression_may(spark):
    spark.udf.register("twice", doubler("plain"))
    spark.range(5).createTempView("n")
    for query, expected in {
        "SELECT id FROM n WHERE twice(id) > 4 AND id < 4": [3],
        "SELECT id FROM n WHERE twice(id) = 2 OR twice(id) = 8": [1, 4],
        "SELECT a.id FROM n a JOIN n b ON twice(a.id) = b.id ORDER BY 1": [0, 1, 2],
        "SELECT b.id FROM n a LEFT JOIN n b ON twice(a.id + b.id) = 16 ORDER BY a.id": [
            *[None] * 4,
            4,
        ],
        "SELECT twice(sum(twice(id))) FROM n": [40],
        "SELECT twice(id % 2) FROM n GROUP BY twice(id % 2) HAVING twice(count(*)) = 6": [0],
        "SELECT id FROM n ORDER BY twice(-id) LIMIT 2": [4, 3],
        "SELECT sum(twice(id)) OVER (ORDER BY twice(id)) FROM n ORDER BY 1": [0, 2, 6, 12, 20],
        "SELECT (SELECT max(twice(b.id)) FROM n b WHERE b.id < a.id) FROM n a WHERE id = 3": [4],
        "SELECT transform(array(1, 2), x -> twice(x))": [[2, 4]],
        "SELECT explode(array(twice(1), twice(2)))": [2, 4],
        "WITH t AS (SELECT twice(id) x FROM n) SELECT count(*) FROM t a JOIN t b USING (x)": [5],
        "SELECT twice(id) FROM n WHERE id < 0": [],
    }.items():
        assert column(spark.sql(query)) == expected, query
    twice = doubler("plain")
    assert rows(spark.range(1, 2).groupBy(twice("id")).agg(twice("id") + 1)) == [(2, 3)]


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_functions_in_writes(spark, mode):
    twice = spark.udf.register("twice", doubler("plain"))
    modes = ", ".join(f"'write.{each}.mode' = '{mode}'" for each in ("update", "delete", "merge"))
    spark.sql(f"CREATE TABLE t (id BIGINT, x BIGINT) TBLPROPERTIES ({modes})")
    spark.range(4).select("id", twice("id").alias("x")).writeTo("t").append()
    spark.sql("INSERT INTO t VALUES (9, NULL)")
    spark.sql("UPDATE t SET x = twice(x) WHERE twice(id) = 2")
    spark.sql("DELETE FROM t WHERE twice(id) = 0")
    spark.sql(
        "MERGE INTO t USING (SELECT id FROM range(3, 5)) s ON twice(s.id) = t.id + 3 "
        "WHEN MATCHED THEN UPDATE SET x = twice(t.x) "
        "WHEN NOT MATCHED THEN INSERT VALUES (s.id, twice(s.id))"
    )
    assert rows(spark.table("t").orderBy("id")) == [(1, 4), (2, 4), (3, 12), (4, 8), (9, None)]


def test_a_random_function_runs_once_for_each_row(spark):
    import random

    draw = F.udf(lambda: random.random(), "double").asNondeterministic()
    drawn = spark.range(3000).select(draw().alias("x")).select("x", F.col("x").alias("y"))
    pairs = rows(drawn.where("x < 0.5"))
    assert all(x == y < 0.5 for x, y in pairs)
    assert 1000 < len(set(pairs)) == len(pairs) < 2000


def test_values_of_every_type_go_there_and_back(spark):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    values = spark.sql(
        "SELECT * FROM VALUES (1Y, 2S, 3, 4L, 1.5F, 2.5D, 1.25BD, 'é', X'00ff', true, "
        "DATE '2024-01-31', TIMESTAMP '2024-01-31 01:02:03.4', "
        "TIMESTAMP_NTZ '2024-01-31 01:02:03', "
        "INTERVAL '1 02:03:04' DAY TO SECOND, array(1, NULL), map('a', array(1)), "
        "array(named_struct('a', 1, 'b', DATE '2020-01-01'))), (" + ", ".join(["NULL"] * 17) + ")"
    )
    for make in (F.udf, lambda *each: F.udf(*each, useArrow=True), F.pandas_udf, F.arrow_udf):
        same = [make(lambda x: x, field.dataType)(field.name) for field in values.schema]
        assert rows(values.select(same)) == rows(values)
    hours = [
        F.pandas_udf(lambda x: x.dt.hour, "int")("col12"),
        F.arrow_udf(lambda x: pc.hour(x), "int")("col12"),
    ]
    assert rows(values.select(hours)) == [(1, 1), (None, None)]


def test_results_of_another_type_without_arrow(spark):
    cases = [
        (1, "double", None),
        (1.5, "int", None),
        (2**31, "int", -(2**31)),
        (True, "string", "true"),
        ([1, None], "string", "[1, null]"),
        (Decimal("1.255"), "decimal(4,2)", Decimal("1.26")),
        (Decimal(100), "decimal(4,2)", None),
        ({"b": 1}, "a int, b int", Row(a=None, b=1)),
        (dt.datetime(2020, 1, 2, 3), "date", dt.date(2020, 1, 2)),
    ]
    calls = [F.udf(lambda value=value: value, type_)() for value, type_, _ in cases]
    assert rows(spark.range(1).select(calls)) == [tuple(case[2] for case in cases)]


def test_names_and_keyword_arguments(spark):
    def Minus(a, b):  # noqa: N802
        return a - b

    for make in (F.udf, F.pandas_udf):
        minus = spark.udf.register("minus_", make(Minus, "long"))
        assert column(spark.range(2).select(minus(b="id", a=F.lit(5)))) == [5, 4]
        assert column(spark.sql("SELECT minus_(7, b => 2)")) == [5]
    assert spark.range(1).select(F.udf(Minus)("id", F.lit(1))).columns == ["Minus(id, 1)"]
    spark.udf.register("Pair", lambda a, b: [a, b], "array<int>")
    assert spark.sql("SELECT pair(1, b => 2)[0] + 1").columns == ["(Pair(1, b => 2)[0] + 1)"]


def test_structs_are_data_frames(spark):
    swap = F.pandas_udf(lambda x: pd.DataFrame({"b": x.a, "a": x.b}), "a long, b long")
    pairs = spark.range(1).select(F.struct(F.col("id").alias("a"), F.lit(7).alias("b")).alias("x"))
    assert column(pairs.select(swap("x"))) == [Row(a=7, b=0)]


def test_a_nan_is_null_in_pandas_and_itself_in_arrow(spark):
    nan = F.lit(float("nan"))
    same = [make(lambda x: x, "double")(nan) for make in (F.pandas_udf, F.arrow_udf)]
    assert rows(spark.range(1).select(same[0], F.isnan(same[1]))) == [(None, True)]


def test_the_size_of_batches(spark):
    size = F.pandas_udf(lambda x: x * 0 + len(x), "long")
    sizes = [F.max(size("id")), F.max(F.when(F.col("id") > 0, size("id")))]
    assert column(spark.range(2_000_000).select(sizes[0]))[0] > 50_000
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", "7")
    assert rows(spark.range(100).select(sizes)) == [(7, 7)]


def test_aggregates(spark):
    @F.pandas_udf("double")
    def weighted(x: pd.Series, weight: pd.Series) -> float:
        return (x * weight).sum() / weight.sum()

    @F.arrow_udf("long")
    def total(x: pa.Array) -> int:
        return pc.sum(x)

    data = spark.createDataFrame(
        [(1, 1, 1), (1, 4, 2), (2, 5, 1), (None, 7, 1)], "k int, x int, w int"
    )
    grouped = data.groupBy("k").agg(weighted("x", weight="w"), total("x") + 1, F.max("x"))
    assert rows(grouped.orderBy("k")) == [(None, 7.0, 8, 7), (1, 3.0, 6, 4), (2, 5.0, 6, 5)]
    assert column(data.select(total("x"))) == [17]
    assert column(data.where("x < 0").select(total("x"))) == [None]
    whole, near = Window.partitionBy("k"), Window.orderBy("x").rowsBetween(-1, 0)
    windows = data.select("x", total("x").over(whole), total("x").over(near)).orderBy("x")
    assert rows(windows) == [(1, 5, 1), (4, 5, 5), (5, 5, 9), (7, 7, 12)]
    large = spark.range(200_000).select(total("id").over(Window.partitionBy(F.col("id") % 2)))
    assert sorted(column(large.distinct())) == [99_999 * 100_000, 100_000**2]
    spark.udf.register("total", total)
    assert column(spark.sql("SELECT total(id) FROM range(4) GROUP BY id % 2 ORDER BY 1")) == [2, 4]


def test_wrong_results_are_errors(spark):
    def stops(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield from ()

    for function, message in [
        (F.pandas_udf(lambda x: x[1:], "long"), "gave 2 results for 3 rows"),
        (F.pandas_udf(lambda x: 1, "long"), "must give a pandas.Series, but gave int"),
        (F.pandas_udf(lambda x: x + 0.5, "long"), "truncated"),
        (F.pandas_udf(stops, "long"), "did not read all of its input"),
        (F.udf(lambda x: next(iter(())), "long"), "StopIteration"),
        (F.udf(lambda x: (1, 2), "a int"), "a row of 1 values, but got 2"),
    ]:
        with pytest.raises(PythonException, match=message):
            spark.range(3).select(function("id")).collect()


def test_what_is_refused(spark):
    spark.udf.register("twice", doubler("plain"))
    spark.sql("CREATE TEMPORARY VIEW fleeting AS SELECT twice(2)")
    assert column(spark.table("fleeting")) == [4]
    for query, message in {
        "CREATE VIEW kept AS SELECT twice(2) x": "temporary function twice",
        "SELECT * FROM twice(2)": "not a table function",
        "SELECT twice(1) OVER ()": "takes no OVER",
        "SELECT twice(x => 1, x => 2)": "given twice",
    }.items():
        with pytest.raises(AnalysisException, match=message):
            spark.sql(query)
    with pytest.raises(AnalysisException, match="upper is a built-in function"):
        spark.udf.register("upper", doubler("plain"))
    spark.sql("DROP TEMPORARY FUNCTION twice")
    with pytest.raises(AnalysisException, match="UNRESOLVED_ROUTINE"):
        spark.sql("SELECT twice(2)")


def test_the_manuals_example(spark):
    page = (Path(__file__).parents[2] / "docs/udfs.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {"spark": spark})
    assert column(spark.sql("SELECT shout('a')")) == ["A!"]
