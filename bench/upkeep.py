"""Costs that must not grow faster than a table's history, or than a catalog."""

import contextlib
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.engines import BERGY, Bergy, peak_of
from bench.lab import Lab, properties
from bench.measure import Comparison, Contender, Sample, last


def long_history(lab: Lab) -> Iterator[Comparison]:
    """The median of the 21 commits around each count, in a session that has the table loaded."""
    insert = "INSERT INTO local.db.history_{} VALUES ({})"

    def sample(count: int) -> Sample:
        table, first = f"history_{count}", max(count - 10, 1)
        # Otherwise the longer table would keep 9 GB of old metadata files.
        tidy = properties({"write.metadata.delete-after-commit.enabled": "true"})
        create = f"CREATE TABLE local.db.{table} (id BIGINT) {tidy}"
        untidy = (
            f"ALTER TABLE local.db.{table}"
            " UNSET TBLPROPERTIES ('write.metadata.delete-after-commit.enabled')"
        )
        earlier = [insert.format(count, number) for number in range(1, first)]
        lab.table(table, lambda: lab.bergy.run(create, *earlier, untidy))
        run = lab.bergy.run(*(insert.format(count, first + more) for more in range(21)))
        result = lab.bergy.rows(f"SELECT count(*), sum(id) FROM local.db.{table}")
        size = Path(lab.metadata_file(table).removeprefix("file://")).stat().st_size
        return Sample(statistics.median(run.seconds), run.peak_bytes, result, {"MB": size / 1e6})

    late = lab.scaled(5000)
    yield Comparison(
        f"One-row append, commit {late:,}",
        [
            Contender("Bergy", partial(sample, late)),
            Contender("Bergy, commit 200", partial(sample, 200), 0.5, same_result=False),
        ],
    )


def maintenance(lab: Lab, tables: int, with_imports: bool) -> Sample:
    """The whole command. Each table with imports has a data file to expire, and others nothing."""
    mapping = properties({"schema.name-mapping.default": '[{"field-id": 1, "names": ["id"]}]'})
    script = [f"CREATE TABLE db.t{{0}} {mapping if with_imports else ''} AS SELECT 1 AS id"]
    script += ["INSERT OVERWRITE db.t{0} VALUES (2)"] if with_imports else []
    warehouse = lab.folder / "many-tables"
    shutil.rmtree(warehouse, ignore_errors=True)
    Bergy(f"--warehouse={warehouse}").run(
        *(line.replace("{0}", str(number)) for number in range(tables) for line in script)
    )
    command = [str(BERGY), "maintain", f"--warehouse={warehouse}", "--keep-snapshots-for=0s"]
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        with subprocess.Popen([*command, "--format=json"], stdout=output) as process:
            while process.poll() is None:
                # A process that has just ended has no figure.
                with contextlib.suppress(IndexError, OSError):
                    peak = peak_of(process.pid)
                time.sleep(0.002)
        seconds = time.perf_counter() - start
        output.seek(0)
        reports = json.load(output)
    steps = sum(len(report["steps"]) for report in reports)
    if (process.returncode, len(reports), steps) != (0, tables, tables if with_imports else 0):
        raise RuntimeError(f"maintain took {steps} steps on {len(reports)} tables")
    return Sample(seconds, peak, steps)


def catalog(lab: Lab) -> Iterator[Comparison]:
    for with_imports, work in ((False, "with nothing to do"), (True, "that expires imports")):
        for tables in map(lab.scaled, (50, 200, 1000)):
            sample = partial(maintenance, lab, tables, with_imports)
            yield Comparison(f"maintain {work}, {tables:,} tables", [Contender("Bergy", sample)])


def wide_changes(lab: Lab) -> Iterator[Comparison]:
    """Its peak memory should be within 1.5 times the limit."""
    columns = range(lab.scaled(10_000))
    values = ", ".join(f"id + {number} AS c{number}" for number in columns)

    def sample() -> Sample:
        lab.table(
            "wide_changes",
            lambda: lab.bergy.run(
                f"CREATE TABLE local.db.wide_changes AS SELECT {values} FROM range(10)",
                f"INSERT INTO local.db.wide_changes SELECT {values} FROM range(10, 20)",
                "UPDATE local.db.wide_changes SET c0 = -1 WHERE c0 = 3",
            ),
        )
        bounded = Bergy(f"--warehouse={lab.warehouse}", "--conf=memory_limit=256MB")
        view = "CALL local.system.create_changelog_view('db.wide_changes', 'changed')"
        taken = last(bounded.run(view, "SELECT * FROM changed"))
        taken.result = len(taken.result[0])
        return taken

    title = f"Changelog of {len(columns):,} columns, in 256 MB"
    yield Comparison(title, [Contender("Bergy", sample)])


CASES = [long_history, catalog, wide_changes]
