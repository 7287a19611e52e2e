"""Run it through `make bench`."""

import argparse
import dataclasses
import json
import os
import shutil
import sqlite3  # noqa: F401 (before pyarrow, which loads a libstdc++ too old for conda's SQLite)
import sys
import time
from pathlib import Path

from bench import (
    changing_rows,
    connect,
    exporting,
    features,
    from_python,
    functions,
    maintenance,
    memory,
    pruning,
    queries,
    reading,
    remote,
    report,
    tpc,
    upkeep,
    write_features,
    writing,
)
from bench.engines import CACHE, serving
from bench.lab import Lab
from bench.measure import Result, measure

USUAL = [
    *(reading.plan, tpc.tpch, tpc.tpcds, reading.vectors, reading.equality, reading.skipping),
    *(writing.load, writing.layouts, writing.append, changing_rows.update, changing_rows.merge),
    *(maintenance.compact, maintenance.sort, maintenance.expire, maintenance.orphans),
    *(maintenance.copied, memory.tight, *upkeep.CASES),
    *(reading.start, reading.properties, from_python.python, from_python.cluster),
    functions.functions,
    *(pruning.pruning, queries.simple, queries.lookup),
    *(exporting.export, connect.connect_tpch, connect.connect_frames),
    *(from_python.frames, from_python.shapes, from_python.batches, from_python.tiny),
    *(remote.remote, *features.CASES, *write_features.CASES),
]
CASES = {case.__name__: case for case in [*USUAL, tpc.tpch10, memory.bounded]}
PEERS = ["spark", "java", "duckdb", "pyiceberg", "delta-rs", "sail"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; else all but the last")
    parser.add_argument("--scale", type=float, default=1, help="of the data; 0.02 is quick")
    parser.add_argument("--runs", type=int, default=5, help="that are timed, for each engine")
    parser.add_argument("--without", action="append", default=[], choices=PEERS)
    parser.add_argument("--reuse", action="store_true", help="the tables of the last benchmark")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"))
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be positive")

    os.environ.pop("SPARK_HOME", None)
    os.environ.update(
        JAVA_HOME=str(CACHE / "peers/java"),
        PYSPARK_PYTHON=sys.executable,
        SPARK_LOCAL_IP="127.0.0.1",
        TZ="UTC",
    )
    time.tzset()
    folder = options.folder.resolve() / f"scale-{options.scale:g}"
    if not options.reuse:
        for tables in ("warehouse", "delta"):
            shutil.rmtree(folder / tables, ignore_errors=True)
    results: list[Result] = []
    print(report.HEADER)
    with serving(folder / "warehouse") as url:
        lab = Lab(folder, options.scale, url)
        for name in options.cases or list(CASES)[:-1]:
            for comparison in CASES[name](lab):
                measured = measure(comparison, options.runs, options.without)
                print(*report.table_rows(measured), sep="\n", flush=True)
                results += measured
                as_json = [dataclasses.asdict(result) for result in results]
                (folder / "results.json").write_text(json.dumps(as_json, indent=1))
                (folder / "results.svg").write_text(report.chart(results))


main()
