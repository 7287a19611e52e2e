"""Runs the statements on standard input in a Python library, and prints the Run as JSON.

| Name | Address | Statements |
|---|---|---|
| duckdb | A REST catalog | SQL, for the newest DuckDB that has an iceberg extension |
| newest | None | SQL, for the newest DuckDB, at its best settings |
| pyiceberg, bergy | A warehouse | A verb, a table and an argument: see `with_tables` |
| python | A warehouse | Python, whose last line may give rows: see `in_python` |
"""

import ast
import dataclasses
import json
import os
import sqlite3  # noqa: F401 (before pyarrow, which loads a libstdc++ too old for conda's SQLite)
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

from bench.engines import CACHE, CORES, TOOLS, Rows, Run, peak_of


def duckdb_at(url: str, scratch: str) -> Callable[[str], Rows]:
    sys.path.append(str(CACHE / "duckdb-peer"))
    import duckdb

    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    folders = dict.fromkeys(("extension_directory", "secret_directory", "temp_directory"), scratch)
    connection = duckdb.connect(config={**settings, **folders, "threads": CORES})
    for name in ("avro", "httpfs", "iceberg", "tpch", "tpcds"):
        home = TOOLS if name.startswith("tpc") else CACHE / "duckdb-peer"
        connection.execute(f"LOAD '{next(home.rglob(f'{name}.duckdb_extension'))}'")
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    if url:
        connection.execute(
            f"ATTACH 'local' AS local (TYPE iceberg, ENDPOINT '{url}', AUTHORIZATION_TYPE 'none')"
        )
    return lambda sql: [list(row) for row in connection.execute(sql).fetchall()]


def newest_duckdb(scratch: str) -> Any:
    sys.path.append(str(TOOLS))
    import duckdb

    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**settings, "temp_directory": scratch, "threads": CORES})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    connection.execute("SET parquet_metadata_cache = true")
    return connection


def in_python(warehouse: str, scratch: str) -> Callable[[str], Rows]:
    """The code may import any library. It has `warehouse`, and `duckdb()` for a connection."""
    names = {"warehouse": warehouse, "duckdb": lambda: newest_duckdb(scratch)}

    def run(code: str) -> Rows:
        lines = ast.parse(code).body
        result = lines.pop() if isinstance(lines[-1], ast.Expr) else None
        exec(compile(ast.Module(lines, []), "statement", "exec"), names)
        if not isinstance(result, ast.Expr):
            return []
        rows = eval(compile(ast.Expression(result.value), "statement", "eval"), names)
        return [list(row) for row in rows]

    return run


def with_tables(load: Callable[[str], Any], upsert: str) -> Callable[[str], Rows]:
    """`hold` reads a Parquet file into memory, for `append` and `upsert` to take as `held`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    pa.array([0])  # which imports pandas
    held = None

    def run(statement: str) -> Rows:
        nonlocal held
        verb, target, argument = statement.split(" ", 2)
        if verb == "hold":
            held = pq.read_table(argument)
        elif verb == "plan":
            from pyiceberg.table import StaticTable

            tasks = StaticTable.from_metadata(target).scan(argument).plan_files()
            return [[sum(task.file.record_count for task in tasks)]]
        elif verb == "scan":
            rows = load(target).scan().to_arrow()
            return [[len(rows), *rows.slice(len(rows) - 1).to_pylist()[0].values()]]
        elif verb == "upsert":
            getattr(load(target), upsert)(held, ["id"])
        else:
            load(target).append(held if argument == "held" else pa.table({"id": [int(argument)]}))
        return []

    return run


def library_at(name: str, address: str, scratch: str) -> Callable[[str], Rows]:
    if name == "duckdb":
        return duckdb_at(address, scratch)
    if name == "newest":
        connection = newest_duckdb(scratch)
        return lambda sql: [list(row) for row in connection.execute(sql).fetchall()]
    if name == "python":
        return in_python(address, scratch)
    if name == "bergy":
        import bergy

        return with_tables(bergy.connect(address).table, "merge")
    import pyiceberg.io.pyarrow  # noqa: F401 (or its first use would be timed)
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("local", uri=f"sqlite:///{address}/catalog.db")
    return with_tables(catalog.load_table, "upsert")


def main() -> None:
    name, address = sys.argv[1:]
    run = Run([], [], 0)
    with tempfile.TemporaryDirectory() as scratch:
        execute = library_at(name, address, scratch)
        for statement in json.load(sys.stdin):
            start = time.perf_counter()
            run.results.append(execute(statement))
            run.seconds.append(time.perf_counter() - start)
    run.peak_bytes = peak_of(os.getpid())
    json.dump(dataclasses.asdict(run), sys.stdout, default=str)


if __name__ == "__main__":
    main()
