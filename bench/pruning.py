"""Filters on functions of a time, against the plain range that picks the same rows."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from bench.engines import Run
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample, last

MONTHS = (2, 5, 7, 10, 11)  # one for each query of a run, so that none is repeated
MONTH = "seen >= '{first}' AND seen < '{next}'"
DAY = "seen >= '{first}' AND seen < '{second}'"
# Spark's SQL, the plain range, and DuckDB's SQL if that differs.
FORMS = {
    "year and month": ("year(seen) = 2025 AND month(seen) = {month}", MONTH, ""),
    "year, month, day and hour": (
        "year(seen) = 2025 AND month(seen) = {month} AND day(seen) = 1 AND hour(seen) < 6",
        "seen >= '{first}' AND seen < '{first} 06:00:00'",
        "",
    ),
    "date_trunc": ("date_trunc('month', seen) = '{first}'", MONTH, ""),
    "date_format": (
        "date_format(seen, 'yyyy-MM') = '2025-{month:02}'",
        MONTH,
        "strftime(seen, '%Y-%m') = '2025-{month:02}'",
    ),
    "CAST AS DATE": ("CAST(seen AS DATE) = '{first}'", DAY, ""),
    "date_add": ("date_add(seen, 1) = '{second}'", DAY, "seen::DATE + 1 = '{second}'"),
    "unix_timestamp": (
        "unix_timestamp(seen) BETWEEN {seconds} AND {seconds} + 86399",
        DAY,
        "epoch(seen) BETWEEN {seconds} AND {seconds} + 86399",
    ),
}


def queries(rows: str, test: str) -> list[str]:
    def filled(month: int) -> str:
        first = date(2025, month, 1)
        seconds = (first - date(1970, 1, 1)).days * 86400
        days = {"second": first.replace(day=2), "next": first.replace(month=month + 1)}
        return test.format(month=month, first=first, seconds=seconds, **days)

    return [f"SELECT count(*), sum(quantity) FROM {rows} WHERE {filled(m)}" for m in MONTHS]


def pruning(lab: Lab) -> Iterator[Comparison]:
    lab.table("timed", lambda: lab.events_table("timed", 100, {}, "seen"))
    files = len(list(lab.home("timed").glob("data/*.parquet")))
    bare = f"read_parquet('{lab.home('timed')}/data/*.parquet')"

    def timed(run: Callable[..., Run], statements: list[str], is_warm: bool) -> Sample:
        if not is_warm:
            return last(run(statements[0]))
        sample = last(run(*statements), len(statements) - 1)
        sample.seconds /= len(statements) - 1
        return sample

    def ours(test: str, is_warm: bool) -> Callable[[], Sample]:
        statements = queries("local.db.timed", test)
        report = str(lab.bergy.rows(f"EXPLAIN ANALYZE {statements[0]}"))
        opened = sum(map(int, re.findall(r"(\d+) of \d+ data files", report)))

        def sample() -> Sample:
            taken = timed(lab.bergy.run, statements, is_warm)
            taken.figures["% of files opened"] = 100 * opened / files
            return taken

        return sample

    def theirs(test: str, is_warm: bool) -> Callable[[], Sample]:
        return lambda: timed(lab.newest.run, queries(bare, test), is_warm)

    for title, (test, plain, in_duckdb) in FORMS.items():
        for is_warm in (False, True):
            yield Comparison(
                f"Filter by {title}, {'in an open session' if is_warm else 'cold'}",
                [
                    Contender("Bergy", ours(test, is_warm)),
                    Contender("Bergy, plain range", ours(plain, is_warm)),
                    Contender("DuckDB", theirs(in_duckdb or test, is_warm)),
                ],
            )
