"""The cases that change nothing."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import TOOLS, Rows, make_many_files
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample, last

MATCHING_FILES = 10
FILTER = f"c1 >= 0 AND c1 < {1000 * MATCHING_FILES}"


def with_ids(rows: pa.Table) -> pa.Table:
    """Numbers the columns as a new table does."""
    fields = [
        column.with_metadata({"PARQUET:field_id": str(number)})
        for number, column in enumerate(rows.schema, 1)
    ]
    return rows.cast(pa.schema(fields))


def many_files(lab: Lab, count: int) -> Path:
    """The metadata file of a table that Java wrote."""

    def make(folder: Path) -> None:
        (folder / "data").mkdir()
        ones = {f"c{column}": [1] * 1000 for column in range(2, 11)}
        for file in range(MATCHING_FILES):
            rows = pa.table({"c1": range(1000 * file, 1000 * file + 1000), **ones})
            pq.write_table(with_ids(rows), folder / f"data/{file}.parquet")
        make_many_files(folder, count)

    metadata = lab.input(f"files-{count}", make) / "metadata"
    return metadata / f"v{(metadata / 'version-hint.text').read_text()}.metadata.json"


def plan(lab: Lab) -> Iterator[Comparison]:
    """Bergy and DuckDB also read the files that match. Java and PyIceberg only find them."""

    def bergy(file: Path, times: int) -> Callable[[], Sample]:
        query = f"SELECT sum(c2) FROM iceberg.`{file}` WHERE {FILTER}"
        return lambda: last(lab.bergy.run(*[query] * times))

    def java(file: Path) -> Rows:
        iceberg = lab.spark.jvm.org.apache.iceberg
        tables = iceberg.hadoop.HadoopTables(lab.spark.session._jsc.hadoopConfiguration())
        build = iceberg.expressions.Expressions
        scan = tables.load(str(file)).newScan().filter(build.greaterThanOrEqual("c1", 0))
        tasks = scan.filter(build.lessThan("c1", 1000 * MATCHING_FILES)).planFiles()
        listed = iceberg.relocated.com.google.common.collect.Lists.newArrayList(tasks)
        return [[sum(task.file().recordCount() for task in listed)]]

    count = lab.scaled(1_000_000)
    large, small = many_files(lab, count), many_files(lab, count // 10)
    scan = f"SELECT sum(c2) FROM iceberg_scan('{large}') WHERE {FILTER}"
    yield Comparison(
        f"Plan {count:,} files",
        [
            Contender("Bergy", bergy(large, 1)),
            Contender("Java", lambda: last(lab.spark.measure([lambda: java(large)])), 3),
            Contender("DuckDB", lambda: last(lab.duckdb.run(scan)), 5),
            Contender("Bergy, a tenth of the files", bergy(small, 1), 0.1),
        ],
    )
    yield Comparison(
        f"Plan {count // 10:,} files",
        [
            Contender("Bergy", bergy(small, 1)),
            Contender("PyIceberg", lambda: last(lab.pyiceberg.run(f"plan {small} {FILTER}")), 40),
        ],
    )
    yield Comparison(
        f"Plan {count:,} files again",
        [Contender("Bergy", bergy(large, 2)), Contender("Bergy, at first", bergy(large, 1), 10)],
    )


def scan_of(lab: Lab, table: str, values: str) -> Callable[[], Sample]:
    return lambda: last(lab.bergy.run(f"SELECT {values} FROM local.db.{table}"))


EVERY_COLUMN = (
    "sum(id), sum(user_id), max(day(seen)), max(amount), sum(quantity), max(category), max(note)"
)


def whole_table(lab: Lab, table: str, version: int) -> None:
    lab.events_table(table, 16, {"format-version": version, "write.delete.mode": "merge-on-read"})


def vectors(lab: Lab) -> Iterator[Comparison]:
    lab.table("whole", lambda: whole_table(lab, "whole", 3))
    for percent in (1, 30):
        table = f"less_{percent}"

        def make(table: str = table, percent: int = percent) -> None:
            whole_table(lab, table, 3)
            lab.bergy.run(f"DELETE FROM local.db.{table} WHERE user_id % 100 < {percent}")

        lab.table(table, make)
        yield Comparison(
            f"Scan with {percent}% deleted by vectors",
            [
                Contender("Bergy", scan_of(lab, table, EVERY_COLUMN)),
                Contender("Bergy, no deletes", scan_of(lab, "whole", EVERY_COLUMN), 1 / 1.1, False),
            ],
        )
    files = f"read_parquet('{lab.home('less_30')}/data/*.parquet', file_row_number = true)"
    positions = lab.warehouse / "positions.parquet"
    deleted = f"SELECT file_index AS file, file_row_number AS pos FROM {files}"
    lab.duckdb.run(f"COPY ({deleted} WHERE user_id % 100 < 30) TO '{positions}'")
    join = (
        f"SELECT sum(user_id) FROM {files} t ANTI JOIN '{positions}'"
        " ON t.file_index = file AND t.file_row_number = pos"
    )
    yield Comparison(
        "Sum of a column with 30% deleted",
        [
            Contender("Bergy", scan_of(lab, "less_30", "sum(user_id)")),
            Contender("DuckDB, anti-join", lambda: last(lab.duckdb.run(join)), 5),
        ],
    )


def equality(lab: Lab) -> Iterator[Comparison]:
    """Java commits the delete files, each by itself."""

    def make() -> None:
        whole_table(lab, "keyed", 2)
        jvm = lab.spark.jvm
        iceberg = jvm.org.apache.iceberg
        table = iceberg.spark.Spark3Util.loadIcebergTable(
            lab.spark.session._jsparkSession, "local.db.keyed"
        )
        key = lab.spark.session.sparkContext._gateway.new_array(jvm.int, 1)
        key[0] = 1
        for number in range(100):
            path = lab.home("keyed") / f"data/keys-{number}.parquet"
            ids = range(20 * number, lab.rows, 2000)
            pq.write_table(with_ids(pa.table({"id": ids})), path)
            file = iceberg.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(key)
            file.withPath(str(path)).withRecordCount(len(ids))
            file.withFileSizeInBytes(path.stat().st_size)
            table.newRowDelta().addDeletes(file.build()).commit()

    lab.table("whole", lambda: whole_table(lab, "whole", 3))
    lab.table("keyed", make)
    query = f"SELECT {EVERY_COLUMN} FROM local.db.keyed"
    yield Comparison(
        f"Scan with {lab.rows // 20:,} equality-delete keys",
        [
            Contender("Bergy", scan_of(lab, "keyed", EVERY_COLUMN)),
            Contender("Bergy, no deletes", scan_of(lab, "whole", EVERY_COLUMN), 1 / 3, False),
            Contender("Spark", lambda: last(lab.spark.run(query)), 5),
        ],
    )


def skipping(lab: Lab) -> Iterator[Comparison]:
    lab.table("ordered", lambda: lab.events_table("ordered", 100, {}, "id"))
    keys = ", ".join(f"({lab.rows * part // 7})" for part in (1, 3, 6))
    queries = {
        "count, min and max": "SELECT count(*), min(id), max(user_id) FROM local.db.ordered",
        "ORDER BY key LIMIT 10": "SELECT id, note FROM local.db.ordered ORDER BY id DESC LIMIT 10",
        "Join with three keys": f"SELECT t.id, note FROM local.db.ordered t"
        f" JOIN (VALUES {keys}) AS k(id) ON t.id = k.id ORDER BY 1",
    }
    for title, query in queries.items():

        def ours(query: str = query) -> Sample:
            sample = last(lab.bergy.run(query))
            report = str(lab.bergy.rows(f"EXPLAIN ANALYZE {query}"))
            opened = sum(map(int, re.findall(r"(\d+) of \d+ data files", report)))
            files = len(list(lab.home("ordered").glob("data/*")))
            sample.figures["% of files opened"] = 100 * opened / files
            return sample

        def theirs(query: str = query) -> Sample:
            return last(lab.duckdb.run(query))

        yield Comparison(title, [Contender("Bergy", ours), Contender("DuckDB", theirs)])


def start(lab: Lab) -> Iterator[Comparison]:
    """From before the process starts until its first output."""
    lab.table("tiny", lambda: lab.bergy.run("CREATE TABLE local.db.tiny AS SELECT 1 AS id"))

    def first_row(*command: str) -> Sample:
        begun = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            lines = iter(process.stdout or ())
            result = [next(lines), next(lines)]
            return Sample(time.perf_counter() - begun, 0, result)

    ours = [*lab.bergy.command, "--format=csv", "-c", "SELECT * FROM local.db.tiny"]
    theirs = [str(TOOLS / "duckdb_cli/duckdb"), "-no-init", "-csv", "-c", "SELECT 1 AS id"]
    yield Comparison(
        "Start to first row",
        [
            Contender("Bergy", lambda: first_row(*ours)),
            Contender("DuckDB, SELECT 1", lambda: first_row(*theirs), 1 / 1.5),
        ],
    )


def properties(lab: Lab) -> Iterator[Comparison]:
    """Each key must cost the same, however many come before it."""
    count = lab.scaled(300_000)
    pairs = ", ".join(f"'key{number:06}' = 'v'" for number in range(count))
    lab.bergy.run(f"CREATE OR REPLACE VIEW local.db.wide TBLPROPERTIES ({pairs}) AS SELECT 1 AS id")

    def change() -> Sample:
        setting = f"'changed' = '{time.time_ns()}'"
        return last(lab.bergy.run(f"ALTER VIEW local.db.wide SET TBLPROPERTIES ({setting})"))

    yield Comparison(
        f"Read and write a view with {count:,} properties", [Contender("Bergy", change)]
    )
