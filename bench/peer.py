"""Runs the statements on standard input in DuckDB or PyIceberg, and prints the Run as JSON.

DuckDB's are SQL, and its address is that of a REST catalog. PyIceberg's are `plan FILE FILTER` and
`append TABLE ID`, and its address is a warehouse.
"""

import dataclasses
import json
import os
import sqlite3  # noqa: F401 (before pyarrow, which loads a libstdc++ too old for conda's SQLite)
import sys
import tempfile
import time
from collections.abc import Callable

from bench.engines import CACHE, CORES, TOOLS, Rows, Run, peak_of


def duckdb_at(url: str, scratch: str) -> Callable[[str], Rows]:
    sys.path.append(str(CACHE / "duckdb-peer"))
    import duckdb

    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    folders = dict.fromkeys(("extension_directory", "secret_directory", "temp_directory"), scratch)
    connection = duckdb.connect(config={**settings, **folders, "threads": CORES})
    for name in ("avro", "httpfs", "iceberg", "tpch"):
        home = TOOLS if name == "tpch" else CACHE / "duckdb-peer"
        connection.execute(f"LOAD '{next(home.rglob(f'{name}.duckdb_extension'))}'")
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    if url:
        connection.execute(
            f"ATTACH 'local' AS local (TYPE iceberg, ENDPOINT '{url}', AUTHORIZATION_TYPE 'none')"
        )
    return lambda sql: [list(row) for row in connection.execute(sql).fetchall()]


def pyiceberg_at(warehouse: str) -> Callable[[str], Rows]:
    import pyarrow as pa
    from pyiceberg.catalog.sql import SqlCatalog
    from pyiceberg.table import StaticTable

    catalog = SqlCatalog("local", uri=f"sqlite:///{warehouse}/catalog.db")

    def run(statement: str) -> Rows:
        verb, target, argument = statement.split(" ", 2)
        if verb == "plan":
            tasks = StaticTable.from_metadata(target).scan(argument).plan_files()
            return [[sum(task.file.record_count for task in tasks)]]
        catalog.load_table(target).append(pa.table({"id": [int(argument)]}))
        return []

    return run


def main() -> None:
    name, address = sys.argv[1:]
    run = Run([], [], 0)
    with tempfile.TemporaryDirectory() as scratch:
        execute = duckdb_at(address, scratch) if name == "duckdb" else pyiceberg_at(address)
        for statement in json.load(sys.stdin):
            start = time.perf_counter()
            run.results.append(execute(statement))
            run.seconds.append(time.perf_counter() - start)
    run.peak_bytes = peak_of(os.getpid())
    json.dump(dataclasses.asdict(run), sys.stdout, default=str)


if __name__ == "__main__":
    main()
