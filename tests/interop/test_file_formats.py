"""ORC and Avro tables, and variants, shared with Spark."""

import json
import struct
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from engines import assert_finds, by_id
from samples import COLUMNS, sample, schema, supported

FORMATS = ["orc", "avro"]
MERGE_ON_READ = {f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "update", "merge")}
CODECS = {"orc": ["none", "snappy", "lz4", "zstd"], "avro": ["uncompressed", "snappy", "zstd"]}

# Spark shreds the fields that have one type. The others are left over.
DOCUMENTS = [
    {"a": 1, "b": {"c": "x", "d": 1.5, "mixed": 1}, "l": [1, 2], "mixed": "text"},
    {"a": 70000, "b": {"c": "y" * 70, "mixed": [True]}, "l": [], "z": None},
    {"a": None, "b": {"d": -2.5}, "l": [3, None, 400], "mixed": [5, {"a": 1}]},
    {"b": {}, "objects": [{"k": False}, {}]},
    {},
]


def rows_of_every_type(spark):
    names = supported(COLUMNS, spark)
    rows = sample(names)
    # ORC cannot hold the sample's first time, which is in the last second of 1969.
    moment = datetime(1969, 12, 31, 23, 59, 58, 500001)
    rows[0] |= {"ntz": moment, "ts": moment.replace(tzinfo=UTC)}
    return names, rows


def formats_of(engine, table):
    files = engine.query(f"SELECT DISTINCT content, file_format FROM {table}.files")
    return {(file["content"], file["file_format"].lower()) for file in files}


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("writer", ["bergy", "spark"])
def test_every_type(bergy, spark, table, file_format, writer):
    names, rows = rows_of_every_type(spark)
    bergy.create(table, schema(names), properties={"write.format.default": file_format})
    writer, reader = (bergy, spark) if writer == "bergy" else (spark, bergy)
    writer.append(table, rows)
    assert formats_of(bergy, table) == {(0, file_format)}
    assert reader.read(table) == by_id(rows)
    assert_finds(reader, table, rows, ["d", "d38", "dt", "ts", "ntz", "s"])


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("version", [2, 3])
def test_each_changes_the_rows_of_the_other(bergy, spark, table, file_format, version):
    properties = MERGE_ON_READ | {"write.format.default": file_format}
    bergy.create(table, "id INT, `a b` STRING", version=version, properties=properties)
    bergy.run(f"INSERT INTO {table} SELECT id, string(id) FROM range(25000)")
    spark.run(f"INSERT INTO {table} SELECT id, string(id) FROM range(25000, 50000)")
    spark.run(f"DELETE FROM {table} WHERE id % 3 = 0 AND id < 25000")
    bergy.run(
        f"DELETE FROM {table} WHERE id % 3 = 0",
        f"UPDATE {table} SET `a b` = 'new' WHERE id IN (20000, 40000)",
    )
    deletes = file_format if version == 2 else "puffin"
    assert formats_of(bergy, table) == {(0, file_format), (1, deletes)}
    live = [n for n in range(50000) if n % 3]
    row_id = "_row_id" if version == 3 else "id"
    totals = f"""SELECT count(*) AS n, sum(id) AS total, count_if(`a b` = string(id)) AS old,
        count_if({row_id} = id) AS kept FROM {table}"""
    expected = {"n": len(live), "total": sum(live), "old": len(live) - 2, "kept": len(live)}
    assert bergy.query(totals) == spark.query(totals) == [expected]


@pytest.mark.parametrize("file_format", FORMATS)
def test_codecs(bergy, spark, table, file_format):
    bergy.create(table, "id INT, s STRING", properties={"write.format.default": file_format})
    for codec in CODECS[file_format]:
        setting = f"'write.{file_format}.compression-codec' = '{codec}'"
        insert = f"INSERT INTO {table} SELECT id, repeat(string(id), 50) FROM range(2000)"
        bergy.run(f"ALTER TABLE {table} SET TBLPROPERTIES ({setting})", insert)
        spark.run(insert)
    right = f"SELECT count_if(s = repeat(string(id), 50)) AS n FROM {table}"
    assert bergy.query(right) == spark.query(right) == [{"n": 4000 * len(CODECS[file_format])}]


@pytest.mark.parametrize("pages", ["v1", "v2"])
def test_the_checksums_of_spark_s_pages_are_verified(bergy, spark, table, pages):
    settings = {"compression-codec": "uncompressed", "page-version": pages, "page-row-limit": 500}
    properties = {f"write.parquet.{key}": value for key, value in settings.items()}
    spark.create(table, "id INT, x DOUBLE", properties=properties)
    spark.run(f"INSERT INTO {table} SELECT 1, id FROM range(5000)")
    total = f"SELECT sum(x) AS n FROM {table}"
    assert bergy.query(total) == spark.query(total)
    [file] = bergy.query(f"SELECT file_path FROM {table}.files")
    path = Path(file["file_path"].removeprefix("file:"))
    content = bytearray(path.read_bytes())
    content[content.index(struct.pack("<2d", 2777, 2778))] ^= 1
    path.write_bytes(content)
    with pytest.raises(AssertionError, match="checksum"):
        bergy.query(total)


# Spark has no variants in ORC.
@pytest.mark.parametrize("stored", ["parquet", "shredded", "avro"])
def test_variants(bergy, spark, table, stored):
    properties = {
        "write.format.default": "avro" if stored == "avro" else "parquet",
        "write.parquet.shred-variants": str(stored == "shredded").lower(),
    }
    columns = "id INT, v VARIANT, s STRUCT<l: ARRAY<VARIANT>>"
    bergy.create(table, columns, version=3, properties=properties)
    texts = [f"({n}, '{json.dumps(document)}')" for n, document in enumerate(DOCUMENTS)]
    spark.run(
        f"""INSERT INTO {table} SELECT id, parse_json(j), named_struct('l', array(parse_json(j)))
        FROM VALUES {", ".join(texts)}, (99, NULL) AS source(id, j)"""
    )

    def is_shredded():
        [file] = bergy.query(f"SELECT file_path FROM {table}.files")
        leaves = pq.ParquetFile(Path(file["file_path"].removeprefix("file:"))).schema
        return "v.typed_value.b.typed_value.c.typed_value" in [leaf.path for leaf in leaves]

    assert stored == "avro" or is_shredded() == (stored == "shredded")
    # What Spark reads now, Bergy has both read and written.
    bergy.run(f"UPDATE {table} SET id = id + 100")
    assert stored == "avro" or is_shredded() == (stored == "shredded")
    rows = by_id(spark.query(f"SELECT id, to_json(v) AS v, to_json(s.l[0]) AS e FROM {table}"))
    assert rows.pop() == {"id": 199, "v": None, "e": None}
    assert [json.loads(row["v"]) for row in rows] == DOCUMENTS
    assert [json.loads(row["e"]) for row in rows] == DOCUMENTS


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_pyiceberg_reads_nanoseconds(bergy, pyiceberg, table, file_format):
    properties = {"write.format.default": file_format}
    bergy.create(table, "n TIMESTAMP_NS, z TIMESTAMPTZ_NS", "hours(n)", 3, properties)
    text = "'2026-01-02 03:04:05.123456789'"
    bergy.run(f"INSERT INTO {table} VALUES ({text}, {text})")
    rows = pyiceberg.load(table).scan().to_arrow()
    assert [column[0].value for column in rows.columns] == [1767323045123456789] * 2


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_large_file_in_an_object_store(lake, file_format):
    codec = {f"write.{file_format}.compression-codec": CODECS[file_format][0]}
    properties = MERGE_ON_READ | codec | {"write.format.default": file_format}
    lake.create("lake.db.t", "id BIGINT, s STRING", properties=properties)
    lake.run("INSERT INTO lake.db.t SELECT id, repeat(md5(string(id)), 8) FROM range(90000)")
    lake.run("DELETE FROM lake.db.t WHERE id % 3 = 0")
    [size] = lake.column("SELECT file_size_in_bytes FROM lake.db.t.data_files")
    assert size > 20 << 20
    right = "id = _pos AND s = repeat(md5(string(id)), 8)"
    counts = lake.query(f"SELECT count(*) AS n, count_if({right}) AS m FROM lake.db.t")
    assert counts == [{"n": 60000, "m": 60000}]
