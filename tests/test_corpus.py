"""Reads the tables that other engines wrote, which lie beside the source tree in shared/corpus."""

import json
import os
import re
import struct
import subprocess
import uuid
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet
import pytest
from running import run

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
if not CORPUS.is_dir():
    pytest.skip(f"there is no corpus at {CORPUS}", allow_module_level=True)

TABLES = {table["name"]: table for table in json.loads((CORPUS / "index.json").read_text("utf-8"))}
REFUSED = {"bigquery_export": "cannot open .*manifest-list.*No such file"}
READABLE = [name for name in TABLES if name not in REFUSED]
WITH_ROWS = [name for name in READABLE if TABLES[name]["expected"]]


@pytest.fixture
def query(tmp_path):
    """Runs queries in one process, and gives the rows of each."""

    def answer(*queries):
        program = os.environ.get("BERGY", ROOT / "build/release/bergy")
        done = subprocess.run(
            [program, "sql", "--warehouse", tmp_path, "--format", "json"],
            input=";\n".join(queries),
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "TZ": "UTC"},
            timeout=120,
        )
        if done.returncode == 1:
            raise RuntimeError(done.stderr)
        assert done.returncode == 0, done.stderr
        texts = done.stdout.split("]\n")[:-1]
        assert len(texts) == len(queries)
        return [json.loads(text + "]", parse_float=Decimal) for text in texts]

    return answer


def by_folder(name):
    return f"iceberg.`{CORPUS / 'tables' / name}`"


def by_file(name):
    return f"iceberg.`{CORPUS / 'tables' / name / TABLES[name]['metadata_file']}`"


def as_printed(scalar, iceberg_type=None):
    """An expected value, as it is after a trip through `--format json`."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pyarrow.types.is_struct(kind):
        return {name: as_printed(value) for name, value in scalar.items()}
    if pyarrow.types.is_map(kind):
        return {pair[0].as_py(): as_printed(pair[1]) for pair in scalar.values}
    if pyarrow.types.is_list(kind):
        return [as_printed(value) for value in scalar.values]
    if pyarrow.types.is_timestamp(kind):
        scalar = scalar.cast(pyarrow.timestamp("us"))
    if pyarrow.types.is_temporal(kind):
        text = str(scalar.as_py())
        return text.rstrip("0") if "." in text else text
    value = scalar.as_py()
    if isinstance(value, bytes):
        return str(uuid.UUID(bytes=value)) if iceberg_type == "uuid" else value.hex().upper()
    if isinstance(value, float):
        return shortest_float(value) if pyarrow.types.is_float32(kind) else Decimal(repr(value))
    return str(value) if isinstance(value, uuid.UUID) else value


def shortest_float(value):
    spellings = (f"{value:.{digits}g}" for digits in range(1, 10))
    return next(
        Decimal(text)
        for text in spellings
        if struct.pack("f", float(text)) == struct.pack("f", value)
    )


def printed_columns(name):
    """All but variants, which are expected as bytes."""
    return [column for column in TABLES[name]["columns"] if column["type"] != "variant"]


def select_all(name):
    variants = [column["name"] for column in TABLES[name]["columns"] if column["type"] == "variant"]
    names = ", ".join(f"`{column['name']}`" for column in printed_columns(name))
    return f"SELECT {names if variants else '*'}"


def expected_rows(name):
    table = pyarrow.parquet.read_table(CORPUS / TABLES[name]["expected"])
    types = {column["name"]: column["type"] for column in printed_columns(name)}
    columns = [[as_printed(cell, kind) for cell in table[name]] for name, kind in types.items()]
    return [dict(zip(types, row, strict=True)) for row in zip(*columns, strict=True)]


def bag(rows):
    def frozen(value):
        if isinstance(value, dict):
            return tuple((key, frozen(item)) for key, item in value.items())
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return Counter(map(frozen, rows))


def literal(value, kind):
    if kind == "binary" or kind.startswith("fixed"):
        return f"X'{value}'"
    text = str(value).replace("\\", "\\\\").replace("'", "\\'")
    spark = {"long": "bigint", "timestamp": "timestamp_ntz", "timestamptz": "timestamp"}
    return f"CAST('{text}' AS {spark.get(kind, kind)})"


def filters(column, rows):
    """Conditions on a column's own values, each with the rows that pass it."""
    name, kind = column["name"], column["type"]
    present = [row for row in rows if row[name] is not None]
    yield f"`{name}` IS NULL", [row for row in rows if row[name] is None]
    yield f"`{name}` IS NOT NULL", present
    if "<" in kind:
        return
    # Printed values order as stored ones do.
    values = sorted({row[name] for row in present})
    for value in values if len(values) <= 8 else [*values[:: len(values) // 4], values[-1]]:
        constant = literal(value, kind)
        yield f"`{name}` = {constant}", [row for row in present if row[name] == value]
        yield f"`{name}` <> {constant}", [row for row in present if row[name] != value]
        yield f"`{name}` <= {constant}", [row for row in present if row[name] <= value]
        yield f"`{name}` >= {constant}", [row for row in present if row[name] >= value]


@pytest.mark.parametrize("opened", [by_file, by_folder])
@pytest.mark.parametrize("name", READABLE)
def test_a_table_returns_its_rows(query, name, opened):
    rows, counted = query(
        f"{select_all(name)} FROM {opened(name)}", f"SELECT count(*) AS n FROM {opened(name)}"
    )
    assert len(rows) == counted[0]["n"] == TABLES[name]["row_count"]
    assert list(rows[0]) == [column["name"] for column in printed_columns(name)]
    if name in WITH_ROWS:
        assert bag(rows) == bag(expected_rows(name))


@pytest.mark.parametrize("name", WITH_ROWS)
def test_a_filter_on_any_column_returns_the_rows_that_match(query, name):
    rows = expected_rows(name)
    cases = [case for column in printed_columns(name) for case in filters(column, rows)]
    results = query(*(f"{select_all(name)} FROM {by_file(name)} WHERE {test}" for test, _ in cases))
    for (test, expected), actual in zip(cases, results, strict=True):
        assert bag(actual) == bag(expected), test


@pytest.mark.parametrize("through", ["parquet", "orc", "avro"])
def test_variants_keep_their_bytes(query, tmp_path, through):
    name = "trino_v3_variant"
    copy = "CREATE TABLE {} USING {} TBLPROPERTIES ('format-version' = '3') AS SELECT * FROM {}"
    [[file]] = query(
        f"{copy.format('a', through, by_file(name))}; {copy.format('b', 'parquet', 'a')};"
        "SELECT file_path FROM b.files"
    )
    written = pyarrow.parquet.ParquetFile(file["file_path"].removeprefix("file://")).read()
    expected = pyarrow.parquet.read_table(CORPUS / TABLES[name]["expected"])
    assert bag(written.to_pylist()) == bag(expected.to_pylist())


@pytest.mark.parametrize("name", [name for name in READABLE if TABLES[name].get("row_lineage")])
def test_rows_have_their_lineage(query, name):
    [rows] = query(f"SELECT *, _row_id, _last_updated_sequence_number FROM {by_file(name)}")
    assert bag(rows) == bag(TABLES[name]["row_lineage"])


@pytest.mark.parametrize("name", [name for name in TABLES if name != "bigquery_export"])
def test_metadata_tables_agree_with_each_other(query, name):
    names = "snapshots history refs metadata_log_entries manifests partitions"
    names += " files data_files delete_files"
    snapshots, history, refs, log, manifests, partitions, files, data, deletes = query(
        *(f"SELECT * FROM {by_file(name)}.{each}" for each in names.split())
    )
    [current] = [ref["snapshot_id"] for ref in refs if ref["name"] == "main"]
    assert {current, history[-1]["snapshot_id"]} <= {each["snapshot_id"] for each in snapshots}
    assert log[-1]["file"].endswith(TABLES[name]["metadata_file"])
    assert manifests
    assert bag(files) == bag(data + deletes)
    assert sum(partition["file_count"] for partition in partitions) == len(data)
    stored = sum(file["record_count"] for file in data)
    assert sum(partition["record_count"] for partition in partitions) == stored
    assert stored >= TABLES[name]["row_count"] if deletes else stored == TABLES[name]["row_count"]


@pytest.mark.parametrize("opened", [by_file, by_folder])
@pytest.mark.parametrize("name", REFUSED)
def test_a_table_that_cannot_be_read_says_why(query, name, opened):
    with pytest.raises(RuntimeError, match=REFUSED[name]):
        query(f"SELECT * FROM {opened(name)}")


# What is really wrong with the tables, as their publishers edited them: first what metadata shows,
# and then what only the rows do.
FAULTS = {
    "bigquery_export": (["missing"], []),  # its paths are not under its location
    "impala_eq_delete_nulls": (["size"], ["count"]),  # a file of two keys took the place of one's
    "java_eq_deletes": (["missing"], []),  # an old manifest list
    # The name mapping has lost the first column b, so the first snapshot cannot read it.
    "java_name_mapping_readded_column": (["size"] * 2, ["count"]),
    "pyiceberg_eq_delete_one_partition": (["history", "size", "size"], []),  # a snapshot not logged
    "pyiceberg_null_stats": (["size"] * 3, []),
    "pyiceberg_timestamptz_identity": (["size"] * 2, []),
    "spark_partition_evolution": (["size"] * 6, []),
}


@pytest.mark.usefixtures("isolated")
@pytest.mark.parametrize("deep", [False, True])
@pytest.mark.parametrize("name", TABLES)
def test_check_finds_the_real_faults_and_no_others(name, deep):
    folder = CORPUS / "tables" / name
    shallow, in_rows = FAULTS.get(name, ([], []))
    output, _ = run(
        "check", folder, "--format=json", *["--deep"] * deep, status=int(name in FAULTS)
    )
    report = json.loads(output)
    assert sorted(fault["kind"] for fault in report["faults"]) == sorted(shallow + in_rows * deep)
    if deep and name in READABLE:
        assert report["rows_read"] >= TABLES[name]["row_count"]
    for fault in report["faults"]:
        path = fault["file"].removeprefix("file://")
        file = folder / path.removeprefix(TABLES[name]["recorded_location"] + "/")
        assert file.exists() == (fault["kind"] != "missing")
        if fault["kind"] == "size":
            actual, recorded = map(int, re.findall(r"\d+", fault["problem"]))
            assert file.stat().st_size == actual != recorded
