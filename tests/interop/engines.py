"""Bergy, Spark and PyIceberg behind one interface, all on one catalog.

Rows go in as Python values and come out as `plain` values, so results compare with `==`. Every
table has a column `id`.
"""

import json
import math
import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
from postgres import POSTGRES
from pyiceberg.expressions import AlwaysTrue, EqualTo, IsNaN, IsNull
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.types import UUIDType

PEERS = Path(sys.prefix).parent


class Map(dict):
    """A map value. A bare dict is a struct."""


def plain(value):
    """`value` as `bergy sql --format json` prints it in UTC."""
    match value:
        case dict():
            return {str(plain(key)): plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case float():
            return Decimal(repr(value)) if math.isfinite(value) else json.dumps(value)
        case bytes() | bytearray():
            return value.hex().upper()
        case datetime() | time():
            text = str(value.replace(tzinfo=None))
            return text.rstrip("0") if value.microsecond else text
        case date() | UUID():
            return str(value)
    return value


def literal(value):
    """`value` in Spark's SQL."""
    match value:
        case None:
            return "NULL"
        case Map():
            return f"map({literals(part for entry in value.items() for part in entry)})"
        case dict():
            return f"named_struct({literals(part for entry in value.items() for part in entry)})"
        case list():
            return f"array({literals(value)})"
        case float():
            return f"CAST('{json.dumps(value)}' AS DOUBLE)"
        case Decimal():
            return f"{value:f}"
        case bytes():
            return f"X'{value.hex()}'"
        case datetime():
            return f"{'TIMESTAMP' if value.tzinfo else 'TIMESTAMP_NTZ'} '{plain(value)}'"
        case date():
            return f"DATE '{value}'"
        case time():
            return f"TIME '{value}'"
        case str() | UUID():
            return f"'{value}'"
    return str(value)


def literals(values):
    return ", ".join(map(literal, values))


def by_id(rows):
    return sorted(plain(rows), key=lambda row: row["id"])


def assert_finds(engine, table, rows, columns):
    """Filters on each value of each column, NULL too. A wrong bound or partition loses a row."""
    probes = list(dict.fromkeys((column, row[column]) for column in columns for row in rows))
    found = engine.find(table, probes)
    for (column, value), ids in zip(probes, found, strict=True):
        expected = [row["id"] for row in by_id(rows) if row[column] == plain(value)]
        assert sorted(ids) == expected, f"{type(engine).__name__}: {column} = {value!r}"


class SqlEngine:
    """What Bergy and Spark share. Each adds `run` and `query`."""

    def create(self, table, columns, partitioned_by="", version=2, properties=None):
        settings = {"format-version": version, **(properties or {})}
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in settings.items())
        spec = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
        self.run(f"CREATE TABLE {table} ({columns}) USING iceberg {spec} TBLPROPERTIES ({pairs})")

    def append(self, table, rows):
        values = ", ".join(f"({literals(row.values())})" for row in rows)
        self.run(f"INSERT INTO {table} VALUES {values}")

    def read(self, table):
        return by_id(self.query(f"SELECT * FROM {table}"))

    def find(self, table, probes):
        """For each (column, value), the ids of the rows that hold it, from a scan of its own."""
        scans = []
        for number, (column, value) in enumerate(probes):
            test = "IS NULL" if value is None else f"= {literal(value)}"
            scans.append(f"SELECT {number} AS probe, id FROM {table} WHERE `{column}` {test}")
        found = [[] for _ in probes]
        for row in self.query(" UNION ALL ".join(scans)):
            found[row["probe"]].append(row["id"])
        return found


class Bergy(SqlEngine):
    def __init__(self, program, warehouse, settings=None):
        self.warehouse = warehouse
        options = [f"--conf={key}={value}" for key, value in (settings or {}).items()]
        if "catalog.local.uri" not in (settings or {}):
            options.append(f"--warehouse={warehouse}")
        self.command = [program, "sql", *options, "--format=json", "-c"]

    def run(self, *statements, command=None):
        sql = ";\n".join(statements)
        done = subprocess.run(
            [*(command or self.command), sql], capture_output=True, encoding="utf-8", timeout=60
        )
        assert done.returncode == 0, f"{sql}\n{done.stderr}"
        return done.stdout

    def output(self, file, *statements, options=()):
        self.run(*statements, command=[*self.command[:-2], *options, f"--output={file}", "-c"])

    def start(self, sql):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([*self.command, sql], encoding="utf-8", **pipes)

    def query(self, sql):
        return json.loads(self.run(sql), parse_float=Decimal)


def spark_settings(warehouse, folder):
    """For Spark on the catalog in `warehouse`. It keeps its own tables in `folder`."""
    return {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraClassPath": f"{PEERS}/jars/*:{POSTGRES}/jars/*",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.buffer.pageSize": "64k",  # each sort clears one, of up to 64 MB by default
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.local": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.local.type": "jdbc",
        "spark.sql.catalog.local.uri": f"jdbc:sqlite:{warehouse}/catalog.db",
        "spark.sql.catalog.local.warehouse": f"file://{warehouse}/local",
        "spark.sql.catalog.local.cache-enabled": "false",
    }


class Spark(SqlEngine):
    unsupported_types = ("TIME",)
    # Iceberg 1.12 puts a length before a fixed value in a manifest, and expects one. Avro has none.
    unreadable_partitions = unwritable_partitions = (("identity", "FIXED(3)"),)

    def __init__(self, session):
        self.session = session

    def run(self, *statements):
        for statement in statements:
            self.session.sql(statement)

    def query(self, sql):
        return [plain(row.asDict(recursive=True)) for row in self.session.sql(sql).collect()]


class PyIceberg:
    unsupported_types = ()
    unreadable_partitions = (("identity", "UUID"),)  # a filter on one matches no file
    unwritable_partitions = (
        ("identity", "DOUBLE"),  # fails on NaN
        ("identity", "UUID"),
        ("bucket", "TIME"),
        ("truncate", "BINARY"),
    )

    def __init__(self, catalog):
        self.catalog = catalog

    def load(self, table):
        return self.catalog.load_table(table.removeprefix(f"{self.catalog.name}."))

    def append(self, table, rows):
        target = self.load(table)
        rows = [{k: v.bytes if isinstance(v, UUID) else v for k, v in row.items()} for row in rows]
        target.append(pa.Table.from_pylist(rows, target.schema().as_arrow()))

    def read(self, table):
        return by_id(self.load(table).scan().to_arrow().to_pylist(maps_as_pydicts="strict"))

    def find(self, table, probes):
        source = self.load(table)
        return [self.ids_holding(source, column, value) for column, value in probes]

    @staticmethod
    def ids_holding(source, column, value):
        if value is None:
            scan = source.scan(IsNull(column), ("id",))
        elif plain(value) == "NaN":
            scan = source.scan(IsNaN(column), ("id",))
        else:
            scan = source.scan(EqualTo(column, value), ("id",))
        if source.schema().find_type(column) != UUIDType():
            return scan.to_arrow()["id"].to_pylist()
        # Arrow cannot compare UUIDs, so PyIceberg only picks the files.
        columns = source.schema().select("id", column)
        reader = ArrowScan(source.metadata, source.io, columns, AlwaysTrue())
        rows = reader.to_table(scan.plan_files()).to_pylist()
        return [row["id"] for row in rows if row[column] == value]
