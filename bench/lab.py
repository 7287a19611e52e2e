"""Where the cases run: one warehouse, its engines, and tables that can be put back as they were."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.engines import Bergy, Peer, Spark

FULL_ROWS = 20_000_000
COLUMNS = (
    "id BIGINT, user_id BIGINT, seen TIMESTAMP_NTZ, amount DOUBLE, quantity INT,"
    " category STRING, note STRING"
)
CHECKSUM = (
    "SELECT count(*), sum(id), sum(user_id * quantity), sum(bigint(round(amount * 100))),"
    " sum(day(seen)), sum(length(category) + ascii(note)) FROM local.db.{}"
)


def events(ids: str, seed: int = 0) -> str:
    """DuckDB's SQL for a row for each `id` that `ids` gives. All else is random."""

    def pick(column: int, count: int) -> str:
        return f"(hash(hash(id) // 2 + {10 * seed + column}) % {count})::BIGINT"

    return f"""SELECT id, {pick(1, 1_000_000)} AS user_id,
        TIMESTAMP '2025-01-01' + to_seconds({pick(2, 365 * 86_400)}) AS seen,
        {pick(3, 100_000)} / 100 AS amount, (1 + {pick(4, 20)})::INT AS quantity,
        'category ' || {pick(5, 100)} AS category, hex({pick(6, 1 << 48)}) AS note FROM ({ids})"""


def properties(pairs: dict[str, object]) -> str:
    return "TBLPROPERTIES (" + ", ".join(f"'{k}' = '{v}'" for k, v in pairs.items()) + ")"


@dataclass
class Lab:
    folder: Path
    scale: float
    url: str  # of `bergy serve` on the warehouse

    def __post_init__(self) -> None:
        self.warehouse = self.folder / "warehouse"
        self.bergy = Bergy(f"--warehouse={self.warehouse}")
        self.served_bergy = Bergy(f"--conf=catalog.local.uri={self.url}")
        self.spark = Spark(self.warehouse)
        self.duckdb = Peer("duckdb", self.url)
        self.newest = Peer("newest")
        self.python = Peer("python", str(self.warehouse))
        self.pyiceberg = Peer("pyiceberg", str(self.warehouse))
        self.rows = self.scaled(FULL_ROWS)
        self.bergy.run("CREATE NAMESPACE IF NOT EXISTS local.db")

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills once, and that later benchmarks use again."""
        folder = self.folder / "inputs" / name
        if not (folder / ".whole").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            (folder / ".whole").touch()
        return folder

    def parquet(self, name: str, query: str) -> Path:
        def write(folder: Path) -> None:
            self.duckdb.run(f"COPY ({query}) TO '{folder}/rows.parquet' (COMPRESSION snappy)")

        return self.input(name, write) / "rows.parquet"

    def source(self) -> Path:
        """The rows that most tables have, in the order of their ids."""
        return self.parquet("events", events(f"SELECT range AS id FROM range({self.rows})"))

    def home(self, table: str) -> Path:
        return self.warehouse / "local/db" / table

    def sql(self, statement: str, *parameters: str) -> list[tuple[str]]:
        with contextlib.closing(sqlite3.connect(self.warehouse / "catalog.db")) as catalog, catalog:
            return catalog.execute(statement, parameters).fetchall()

    def metadata_file(self, table: str) -> str:
        query = "SELECT metadata_location FROM iceberg_tables WHERE table_name = ?"
        return self.sql(query, table)[0][0]

    def drop(self, table: str) -> None:
        self.sql("DELETE FROM iceberg_tables WHERE table_name = ?", table)
        shutil.rmtree(self.home(table), ignore_errors=True)

    def table(self, table: str, make: Callable[[], object]) -> None:
        """Makes local.db.TABLE be as `make` first left it."""
        saved = self.warehouse / "saved" / table
        pointer = saved.with_suffix(".json")
        self.drop(table)
        if pointer.exists():
            shutil.copytree(saved, self.home(table), copy_function=os.link)
            insert = "INSERT INTO iceberg_tables VALUES ('local', 'db', ?, ?, NULL, 'TABLE')"
            self.sql(insert, table, json.loads(pointer.read_text()))
        else:
            make()
            shutil.rmtree(saved, ignore_errors=True)
            shutil.copytree(self.home(table), saved, copy_function=os.link)
            pointer.write_text(json.dumps(self.metadata_file(table)))
        os.sync()

    def file_size(self, files: int) -> int:
        """With which source() makes about so many files."""
        return 22 * self.rows // files

    def events_table(
        self, table: str, files: int, settings: dict[str, object], order: str = ""
    ) -> None:
        """Fills a new table from source(), in about so many files."""
        size = {"write.target-file-size-bytes": self.file_size(files)}
        self.bergy.run(
            f"CREATE TABLE local.db.{table} ({COLUMNS}) {properties(settings | size)}",
            *([f"ALTER TABLE local.db.{table} WRITE ORDERED BY {order}"] if order else []),
            f"INSERT INTO local.db.{table} SELECT * FROM parquet.`{self.source()}`",
        )
