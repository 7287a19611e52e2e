"""Writes that do not fit in memory_limit give the same tables as those that do."""

import bergy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def db():
    db = bergy.connect()
    db.sql("SET threads = 2; SET memory_limit = '100MB'")
    return db


@pytest.mark.parametrize("partition", ["id % 3", "id * 7 % 200", "IF(id % 2 = 0, 0, id % 200)"])
def test_each_partition_gets_one_file_with_its_rows_in_order(db, partition):
    rows = f"""SELECT id, {partition} AS p, IF(id % 3 = 0, NULL, repeat('x', id % 40)) AS s,
        IF(id % 5 = 0, NULL, array(named_struct('b', id % 2 = 0, 'm', map(id, 'v')))) AS l
        FROM range(600000)"""
    db.sql(f"CREATE TABLE t PARTITIONED BY (p) AS {rows}")
    [(files, partitions)] = db.sql("SELECT count(*), count(DISTINCT partition) FROM t.files").rows()
    assert files == partitions
    db.sql("SET memory_limit = '2GB'")
    stored = db.sql("FROM t ORDER BY p, _pos").to_arrow()
    assert stored == db.sql(f"{rows} ORDER BY p, id").to_arrow().cast(stored.schema)


def test_columns_whose_pages_do_not_fit_together_are_decoded_in_turn(db):
    count = 70_000
    numbers = pa.array(range(count))
    columns = {f"c{i}": numbers for i in range(150)}
    columns["s"] = pa.array(None if i % 7 == 0 else f"text number {i}" for i in range(count))
    columns["l"] = pa.array([i, None][: i % 3] for i in range(count))
    rows = pa.table(columns)
    pq.write_table(rows, "wide.parquet", max_rows_per_page=count)
    db.sql("CREATE TABLE t AS SELECT * FROM read_parquet('wide.parquet')")
    assert db.sql("FROM t").to_arrow() == rows.cast(db.table("t").schema)
    some = db.sql("FROM read_parquet('wide.parquet') WHERE c3 IN (5, 2050, 69999)").to_arrow()
    assert some.to_pylist() == rows.take([5, 2050, 69999]).to_pylist()


def test_long_rows_are_updated_and_deleted(db):
    db.sql("CREATE TABLE t AS SELECT id, 0 AS n, 'a' AS s FROM range(12000)")
    db.sql("SET memory_limit = '256MB'; UPDATE t SET s = repeat(md5(string(id)), 400)")
    db.sql("UPDATE t SET n = 1 WHERE id % 3 = 0; DELETE FROM t WHERE id % 4 = 0")
    totals = "SELECT count(*), sum(n), count_if(s = repeat(md5(string(id)), 400)) FROM t"
    assert db.sql(totals).rows() == [(9000, 3000, 9000)]
