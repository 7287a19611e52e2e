"""Encodings that Bergy's own reader would accept even if they were wrong."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from engines import assert_finds, by_id, plain
from pyiceberg.avro.file import AvroFile
from samples import sample, schema

# (value, lower bound, upper bound) under truncate(2).
STRING_BOUNDS = [
    ("aéz", "aé", "aê"),
    ("aé", "aé", "aé"),
    ("a\ud7ffz", "a\ud7ff", "a\ue000"),
    ("a\U0010ffffz", "a\U0010ffff", "b"),
]
BINARY_BOUNDS = [(b"\x01\xff\x07", b"\x01\xff", b"\x02"), (b"\xff\xff\x07", b"\xff\xff", None)]


def manifests(pyiceberg, table):
    loaded = pyiceberg.load(table)
    return loaded.current_snapshot().manifests(loaded.io)


def data_files(pyiceberg, table):
    return [task.file for task in pyiceberg.load(table).scan().plan_files()]


def objects_in(node):
    """Every object in a JSON document."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from objects_in(child)


@pytest.mark.parametrize(("kind", "cases"), [("STRING", STRING_BOUNDS), ("BINARY", BINARY_BOUNDS)])
def test_truncated_bounds(bergy, spark, pyiceberg, table, kind, cases):
    properties = {"write.metadata.metrics.default": "truncate(2)"}
    bergy.create(table, f"id INT, v {kind}", "id", properties=properties)
    rows = [{"id": n, "v": case[0]} for n, case in enumerate(cases)]
    bergy.append(table, rows)
    files = spark.query(f"SELECT readable_metrics.v.* FROM {table}.files ORDER BY partition.id")
    bounds = [(file["lower_bound"], file["upper_bound"]) for file in files]
    assert bounds == [(plain(lower), plain(upper)) for _, lower, upper in cases]
    for engine in (spark, pyiceberg):
        assert_finds(engine, table, rows, ["v"])


def test_manifest_summary_encloses_long_values_and_null(bergy, spark, pyiceberg, table):
    value = "a" * 16 + "z"
    rows = [{"id": 0, "p": value}, {"id": 1, "p": None}]
    bergy.create(table, "id INT, p STRING", "p")
    bergy.append(table, rows)
    [manifest] = spark.query(f"SELECT partition_summaries FROM {table}.manifests")
    [summary] = manifest["partition_summaries"]
    assert summary["contains_null"]
    assert summary["lower_bound"] <= value <= summary["upper_bound"]
    for engine in (spark, pyiceberg):
        assert_finds(engine, table, rows, ["p"])


def test_negative_decimals_keep_their_sign(bergy, spark, pyiceberg, table):
    rows = [{"id": 0, "x": Decimal("-5.00"), "p": Decimal("-0.01")}]
    bergy.create(table, "id INT, x DECIMAL(5,2), p DECIMAL(10,2)", "p")
    bergy.append(table, rows)
    [file] = data_files(pyiceberg, table)
    assert file.lower_bounds[2] == file.upper_bounds[2] == b"\xfe\x0c"
    assert file.partition[0] == Decimal("-0.01")
    assert spark.query(f"SELECT * FROM {table} WHERE x < 0 AND p < 0") == rows
    for engine in (spark, pyiceberg):
        assert_finds(engine, table, rows, ["x", "p"])


def test_partition_folders_are_escaped(bergy, spark, pyiceberg, table):
    rows = [{"id": n, "a#b": value} for n, value in enumerate(["x/y z", None, "null"] * 2)]
    bergy.create(table, "id INT, `a#b` STRING", "`a#b`")
    bergy.append(table, rows[:3])
    folders = {f.partition[0]: Path(f.file_path).parent.name for f in data_files(pyiceberg, table)}
    assert folders == {"x/y z": "a%23b=x%2Fy+z", None: "a%23b=null", "null": "a%23b=null"}

    spark.append(table, rows[3:])
    for engine in (bergy, spark, pyiceberg):
        assert engine.read(table) == by_id(rows)
        assert_finds(engine, table, rows, ["a#b"])


def test_manifest_avro_schema(bergy, spark, pyiceberg, table, version):
    rows = [{"id": 0, "a": {"b": 1}, "9c": "x"}]
    bergy.create(table, "id INT, a STRUCT<b: INT>, `9c` STRING", "a.b, `9c`", version)
    bergy.append(table, rows)
    assert spark.query(f"SELECT * FROM {table} WHERE a.b = 1 AND `9c` = 'x'") == rows

    [manifest] = manifests(pyiceberg, table)
    with AvroFile(pyiceberg.load(table).io.new_input(manifest.manifest_path)) as avro:
        nodes = list(objects_in(json.loads(avro.header.meta["avro.schema"])))
    fields = [field for node in nodes for field in node.get("fields", [])]
    assert all("field-id" in field for field in fields)
    by_field_id = {field["field-id"]: field for field in fields}
    names = [(by_field_id[n]["name"], by_field_id[n]["iceberg-field-name"]) for n in (1000, 1001)]
    assert names == [("a_x2Eb", "a.b"), ("_9c", "9c")]

    def array(field_id):
        return next(node for node in objects_in(by_field_id[field_id]) if node["type"] == "array")

    for metric in (108, 109, 110, 125, 128, 137):
        assert array(metric)["logicalType"] == "map"
    assert array(132)["element-id"] == 133  # split_offsets
    if version > 1:
        assert (array(135)["element-id"], array(135)["items"]) == (136, "int")  # equality_ids


def test_parquet_schema(bergy, pyiceberg, table):
    names = ["d9", "d18", "u", "st", "ls", "mp"]
    bergy.create(table, f"{schema(names)}, d20 DECIMAL(20,2)")
    bergy.append(table, [row | {"d20": Decimal("-1.00")} for row in sample(names)])
    [file] = data_files(pyiceberg, table)
    parquet = pq.ParquetFile(file.file_path.removeprefix("file:"))
    leaves = {leaf.path: leaf for leaf in parquet.schema}
    assert (leaves["d9"].physical_type, leaves["d18"].physical_type) == ("INT32", "INT64")
    assert (leaves["d20"].physical_type, leaves["d20"].length) == ("FIXED_LEN_BYTE_ARRAY", 9)
    assert (leaves["u"].logical_type.type, leaves["u"].length) == ("UUID", 16)
    assert {"ls.list.element", "mp.key_value.key", "mp.key_value.value"} <= set(leaves)

    field_ids = {int(n) for n in re.findall(r"field_id=(\d+)", str(parquet.schema))}
    assert field_ids == set(range(1, pyiceberg.load(table).metadata.last_column_id + 1))
