"""Other engines read exported files with the values that the query had."""

import re
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import pytest
from engines import literals

DUCKDB = Path(sys.prefix).parent.parent / "duckdb-peer"
# Each column's type in Spark and in Arrow, and its values.
COLUMNS = {
    "id": ("BIGINT", pa.int64(), [-(2**63), 0, 2**63 - 1]),
    "b": ("BOOLEAN", pa.bool_(), [True, False, None]),
    "d": ("DOUBLE", pa.float64(), [1 / 3, 1e300, None]),
    "n": ("DECIMAL(18, 9)", pa.decimal128(18, 9), [Decimal("-1e-9"), Decimal("12.5"), None]),
    "s": ("STRING", pa.string(), [' é,"\\ ', "a\nb\\", None]),
    "day": ("DATE", pa.date32(), [date(1900, 1, 2), date(9999, 12, 31), None]),
    "ts": (
        "TIMESTAMP",
        pa.timestamp("us", "UTC"),
        [datetime(1969, 1, 2, 3, 4, 5, 6, UTC), datetime(2026, 7, 1, tzinfo=UTC), None],
    ),
    "ntz": ("TIMESTAMP_NTZ", pa.timestamp("us"), [datetime(2026, 1, 2, 3, 4, 5, 6), None, None]),
}
SCHEMA = ", ".join(f"{name} {column[0]}" for name, column in COLUMNS.items())
ARROW = pa.table({name: pa.array(values, kind) for name, (_, kind, values) in COLUMNS.items()})
ROWS = ", ".join(f"({literals(row.values())})" for row in ARROW.to_pylist())
ROWS = re.sub(r"(TIMESTAMP '[^']*)", r"\1Z", ROWS.replace("\\", "\\\\"))
CASTS = ", ".join(f"CAST({name} AS {column[0]}) AS {name}" for name, column in COLUMNS.items())
QUERY = f"SELECT {CASTS} FROM VALUES {ROWS} AS t({', '.join(COLUMNS)})"
ZONE = "SET TIME ZONE 'Asia/Kolkata'"


@pytest.mark.parametrize("using", ["parquet", "csv", "json"])
def test_spark_reads_a_directory(bergy, spark, tmp_path, using):
    query = QUERY
    if using != "csv":
        more = "X'00FF' AS x, array(ts) AS a, map('k', n) AS m, struct(s, day) AS r"
        query = f"SELECT *, {more} FROM ({QUERY})"
    bergy.run(ZONE, f"INSERT OVERWRITE DIRECTORY '{tmp_path}' USING {using} {query}")
    expected = spark.session.sql(query)
    reader = spark.session.read.format(using).option("multiLine", using == "csv")
    if using != "parquet":
        reader = reader.schema(expected.schema)
    assert reader.load(str(tmp_path)).collect() == expected.collect()


@pytest.mark.parametrize("name", ["a.parquet", "a.csv.gz", "a.jsonl"])
def test_pyarrow_and_duckdb_read_a_file(bergy, tmp_path, name):
    sys.path.append(str(DUCKDB))
    import duckdb

    file = tmp_path / name
    bergy.output(file, ZONE, QUERY)
    if name == "a.parquet":
        found = pq.read_table(file)
    elif name == "a.csv.gz":
        options = pyarrow.csv.ConvertOptions(column_types=ARROW.schema, strings_can_be_null=True)
        found = pyarrow.csv.read_csv(file, convert_options=options)
    else:
        schema = ARROW.schema.set(5, pa.field("day", pa.string()))  # it parses no dates
        options = pyarrow.json.ParseOptions(explicit_schema=schema)
        found = pyarrow.json.read_json(file, parse_options=options).cast(ARROW.schema)
    assert found.to_pylist() == ARROW.to_pylist()

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=offline) as connection:
        connection.from_arrow(ARROW.slice(0, 0)).create("t")
        header = "(HEADER)" if name == "a.csv.gz" else ""
        connection.execute(f"COPY t FROM '{file}' {header}")
        assert pa.table(connection.table("t")).to_pylist() == ARROW.to_pylist()


def test_an_object_store(lake, minio, bergy):
    folder = f"{lake.warehouse}/out"
    settings = minio.properties
    insert = f"INSERT OVERWRITE DIRECTORY '{folder}' USING csv SELECT"
    lake.run(f"{insert} 1", f"{insert} 2", settings=settings)
    before = minio.list(folder)
    failing = f"{insert} repeat('x', 200), assert_true(id < 200000) FROM range(300000)"
    assert "is not true" in lake.error(failing, settings)
    assert minio.list(folder) == before
    assert lake.column(f"SELECT * FROM csv.`{folder}`", settings) == ["2"]

    lake.run("CREATE TABLE lake.db.t AS SELECT 1 AS id")
    for place in ("", "/db", "/db/t/data"):
        sql = f"INSERT OVERWRITE DIRECTORY '{lake.warehouse}{place}' USING csv SELECT 1"
        assert "cannot overwrite" in lake.error(sql, settings)

    file = f"{lake.warehouse}/a.parquet"
    options = [f"--conf={key}={value}" for key, value in settings.items()]
    bergy.output(file, "SELECT 1 AS id", "SELECT 2 AS id", options=options)
    with pytest.raises(AssertionError, match="is not replaced on an object store"):
        bergy.output(file, "SELECT 3 AS id", options=options)
    assert lake.column(f"SELECT * FROM '{file}'", settings) == [2]
