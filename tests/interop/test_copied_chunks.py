"""Other engines read files that Bergy has put together from the chunks of others."""

import sys
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest

DUCKDB = Path(sys.prefix).parent.parent / "duckdb-peer"
GROUP = 100_000
COLUMNS = "id BIGINT, n INT, s STRING, d DOUBLE, m DECIMAL(20,2), l ARRAY<STRUCT<a: BIGINT>>"
# Spark stores a value that cannot be NULL as required, which an optional column cannot copy.
VALUES = """nullif(id, -1), int(id % 10), IF(id % 9 = 0, NULL, concat('s', id % 1000)),
    id % 500 + 0.5D, id / 4, IF(id % 4 = 0, NULL, array(named_struct('a', id), NULL))"""
BLOOM = {"write.parquet.bloom-filter-enabled.column.id": "true"}
TOTALS = """SELECT count(*) AS c, sum(id) AS id, sum(n) AS n, count(s) AS s, sum(d) AS d,
    sum(m) AS m, sum(l[0].a) AS l FROM {}"""


def paths(bergy, table):
    found = bergy.query(f"SELECT file_path FROM {table}.data_files")
    return [Path(file["file_path"].removeprefix("file:")) for file in found]


def chunk_bytes(path):
    footer, data = pq.read_metadata(path), path.read_bytes()
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            yield chunk.path_in_schema, data[start : start + chunk.total_compressed_size]


@pytest.mark.parametrize(("writer", "version"), [("spark", 2), ("spark", 3), ("bergy", 2)])
def test_every_engine_reads_a_copy(bergy, spark, pyiceberg, table, writer, version):
    engine = spark if writer == "spark" else bergy
    engine.create(table, COLUMNS, version=version, properties=BLOOM)
    for first in (0, GROUP):
        engine.run(f"INSERT INTO {table} SELECT {VALUES} FROM range({first}, {first + GROUP})")
    old = {chunk for path in paths(bergy, table) for chunk in chunk_bytes(path)}
    [expected] = spark.query(TOTALS.format(table))
    bergy.run(
        f"CALL local.system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))",
        f"UPDATE {table} SET n = 100 WHERE id = 150000",
    )
    expected["n"] += 100
    [path] = paths(bergy, table)
    encoded = [name for name, data in chunk_bytes(path) if (name, data) not in old]
    assert [name for name in encoded if not name.startswith("_")] == ["n"]

    assert spark.query(TOTALS.format(table)) == [expected]
    changed = f"SELECT id FROM {table} WHERE n = 100"
    assert spark.query(changed) == [{"id": 150_000}]
    assert len(spark.query(f"SELECT id FROM {table} WHERE s = 's7'")) == 178
    # Spark's own reader of Parquet uses the page index, which Iceberg's does not.
    bare = f"SELECT n, m FROM parquet.`{path}` WHERE id = 150000"
    assert spark.query(bare) == [{"n": 100, "m": 37_500}]
    if version == 3:
        lineage = f"SELECT id FROM {table} WHERE _row_id != id OR _last_updated_sequence_number > 2"
        assert spark.query(lineage) == [{"id": 150_000}]

    frame = pl.read_parquet(path)
    assert frame.equals(pl.DataFrame(pq.read_table(path)))
    # PyIceberg reads a NULL array of structs as an empty one, in any file.
    rows = pyiceberg.load(table).scan().to_arrow().drop_columns("l")
    assert frame.select(rows.column_names).equals(pl.DataFrame(rows))
    assert (len(frame), frame["n"].sum(), frame["d"].sum()) == tuple(expected[k] for k in "cnd")

    sys.path.append(str(DUCKDB))
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=offline) as connection:
        totals = TOTALS.format(f"'{path}'").replace("l[0]", "l[1]")
        assert connection.sql(totals).fetchall() == [tuple(expected.values())]
        assert len(connection.sql(f"FROM '{path}' WHERE s = 's7'").fetchall()) == 178
