"""Python's functions that give rows: of partitions, of groups, and table functions."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from pyspark.sql.udtf import (
    AnalyzeResult,
    OrderingColumn,
    PartitioningColumn,
    SelectedColumn,
    SkipRestOfInputTableException,
)


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def test_maps_keep_the_order_of_rows(spark):
    def odd(frames):
        for frame in frames:
            yield frame[frame.id % 2 == 1]

    numbers = spark.createDataFrame(pa.table({"id": range(200_000)}))
    mapped = numbers.mapInPandas(odd, "id long").mapInArrow(lambda batches: batches, "x long")
    assert mapped.toArrow()["x"].to_pylist() == list(range(1, 200_000, 2))


def test_a_map_may_give_rows_without_end_or_leave_its_input(spark):
    def endless(_):
        while True:
            yield pd.DataFrame({"x": range(1000)})

    assert spark.range(1).mapInPandas(endless, "x int").limit(1_500_000).count() == 1_500_000
    assert spark.range(100_000).mapInPandas(lambda _: iter(()), "x int").count() == 0


def test_partitions_that_a_program_has_arranged(spark):
    def counts(frames):
        whole = pd.concat(frames)
        yield (
            whole.groupby("k")
            .id.agg(n="size", falls=lambda x: x.is_monotonic_decreasing)
            .reset_index()
        )

    data = spark.range(300_000).withColumn("k", F.col("id") % 3)
    for arranged, falls in [
        (data.repartition("k"), False),
        (data.repartition(4, "k").sortWithinPartitions(F.desc("id")), True),
        (data.repartition("k").withColumn("more", F.lit(1)), False),
        (data.repartition(1), False),
        (data.where("id < 9").union(data.where("id >= 9")).coalesce(1), False),
        (data.orderBy(F.desc("id")), True),
    ]:
        found = rows(arranged.mapInPandas(counts, "k long, n long, falls boolean"))
        assert sorted(found) == [(k, 100_000, falls) for k in range(3)]


def test_groups_of_any_size(spark):
    def of_frame(key, frame):
        return pd.DataFrame([(key[0], len(frame), frame.id.sum())])

    def of_table(key, table):
        return pa.table({"total": [sum(table["id"].to_pylist())], "n": [len(table)], "k": [key[0]]})

    def of_frames(frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        whole = pd.concat(frames)
        yield pd.DataFrame([(whole.k.iloc[0], len(whole), whole.id.sum())])

    def of_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        whole = pa.Table.from_batches(batches)
        total = sum(whole["id"].to_pylist())
        yield pa.record_batch(
            {"k": whole["k"][:1].to_pylist(), "n": [len(whole)], "total": [total]}
        )

    groups = spark.range(400_000).withColumn("k", F.expr("if(id < 900, id % 50, id % 2 * 60)"))
    groups = groups.groupBy("k")
    expected = sorted(rows(groups.agg(F.count("*"), F.sum("id"))))
    for apply, function in [
        (groups.applyInPandas, of_frame),
        (groups.applyInPandas, of_frames),
        (groups.applyInArrow, of_table),
        (groups.applyInArrow, of_batches),
    ]:
        assert sorted(rows(apply(function, "k long, n long, total long"))) == expected


def test_groups_go_to_different_workers(spark):
    def worker(_):
        return pd.DataFrame([os.getpid()])

    spark.sql("SET threads = 3")
    for count in (3, 420_000):
        groups = spark.range(count).groupBy(F.col("id") % 3)
        assert len(set(rows(groups.applyInPandas(worker, "x long")))) == 3


def test_keys_group_as_in_sql(spark):
    data = spark.sql(
        "SELECT * FROM VALUES (0D), (double('-0.0')), (double('nan')), (-double('nan')), "
        "(NULL), (NULL) t(x)"
    )

    def size(frame):
        return pd.DataFrame({"n": [len(frame)]})

    assert rows(data.groupBy("x").applyInPandas(size, "n int")) == [(2,)] * 3
    assert rows(data.groupBy().applyInPandas(size, "n int")) == [(6,)]
    with pytest.raises(PythonException, match=r"must give the columns \['m'\], but gave \['n'\]"):
        data.groupBy("x").applyInPandas(size, "m int").collect()


def test_cogroups(spark):
    left = spark.createDataFrame([(1, "a"), (1, "b"), (2, "c")], "k int, x string")
    right = spark.createDataFrame([(2, 7), (3, 8)], "k long, y int")
    both = left.groupBy("k").cogroup(right.groupBy("k"))

    def of_frames(key, a, b):
        return pd.DataFrame([(key[0], "".join(sorted(a.x)), b.y.sum())])

    def of_tables(a, b):
        return pa.table({"a": [len(a)], "b": [len(b)]})

    found = both.applyInPandas(of_frames, "k long, x string, y int")
    assert sorted(rows(found)) == [(1, "ab", 0), (2, "c", 7), (3, "", 8)]
    assert sorted(rows(both.applyInArrow(of_tables, "a int, b int"))) == [(0, 1), (1, 1), (2, 0)]


def test_foreach(spark, tmp_path):
    spark.range(3).foreach(lambda row: (tmp_path / f"row{row.id}").touch())
    spark.range(3).foreachPartition(lambda all_: (tmp_path / f"of{len(list(all_))}").touch())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["of3", "row0", "row1", "row2"]


@pytest.mark.parametrize("use_arrow", [False, True])
def test_table_functions_and_lateral_joins(spark, use_arrow):
    @F.udtf(returnType="i int, text string", useArrow=use_arrow)
    class Count:
        def eval(self, n, prefix="#"):
            for i in range(n):
                yield i, f"{prefix}{i}"

    spark.udtf.register("count_to", Count)
    assert rows(Count(F.lit(2), prefix=F.lit("-"))) == [(0, "-0"), (1, "-1")]
    found = spark.sql("SELECT id, c.i FROM range(5000), LATERAL count_to(id % 3) c")
    assert rows(found) == [(n, i) for n in range(5000) for i in range(n % 3)]
    found = spark.sql("SELECT id, i FROM range(3) LEFT JOIN LATERAL count_to(id) ORDER BY 1, 2")
    assert rows(found) == [(0, None), (1, 0), (2, 0), (2, 1)]
    found = spark.range(3).lateralJoin(Count(F.col("id").outer())).where("i = 1")
    assert rows(found) == [(2, 1, "#1")]


def test_table_arguments(spark):
    @F.udtf(returnType="ids array<long>")
    class Firsts:
        def __init__(self):
            self.ids = []

        def eval(self, row, count):
            self.ids.append(row["id"])
            if len(self.ids) == count:
                raise SkipRestOfInputTableException

        def terminate(self):
            yield (self.ids,)

    spark.udtf.register("firsts", Firsts)
    numbers = spark.range(10_000)
    numbers.createTempView("numbers")
    table = numbers.asTable().partitionBy(F.col("id") % 2).orderBy(F.desc("id"))
    assert sorted(rows(Firsts(table, F.lit(2)))) == [([9998, 9996],), ([9999, 9997],)]
    for call, expected in {
        "TABLE(numbers) PARTITION BY id % 2 ORDER BY id, 1": [[0], [1]],
        "TABLE(numbers) PARTITION BY (id % 2, id < 0) ORDER BY (id DESC), 1": [[9998], [9999]],
        "count => 2, row => TABLE(numbers) WITH SINGLE PARTITION ORDER BY id DESC": [[9999, 9998]],
        "TABLE(SELECT 7 id), 3": [[7]],
    }.items():
        assert (
            sorted(row.ids for row in spark.sql(f"SELECT * FROM firsts({call})").collect())
            == expected
        )


def test_arrow_table_functions(spark):
    @F.arrow_udtf(returnType="n long")
    class Size:
        n = 0

        def eval(self, batch):
            self.n += batch.num_rows

        def terminate(self):
            yield pa.table({"n": [self.n]})

    assert sorted(rows(Size(spark.range(5).asTable().partitionBy(F.col("id") % 2)))) == [(2,), (3,)]


def test_analyze(spark):
    @dataclass
    class Plan(AnalyzeResult):
        scale: int = 0

    @F.udtf
    class Last:
        def __init__(self, plan):
            self.scale = plan.scale

        @staticmethod
        def analyze(table, name):
            assert table.isTable and name.isConstantExpression
            return Plan(
                StructType().add(name.value, table.dataType["id"].dataType),
                partitionBy=[PartitioningColumn("id % 2")],
                orderBy=[OrderingColumn("id", ascending=False)],
                select=[SelectedColumn("id + 1", "next")],
                scale=10,
            )

        def eval(self, row, name):
            self.last = row.next

        def terminate(self):
            yield (self.last * self.scale,)

    found = Last(spark.range(6).asTable(), name=F.lit("least"))
    assert found.dtypes == [("least", "bigint")]
    assert sorted(rows(found)) == [(10,), (20,)]
