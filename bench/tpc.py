"""TPC-H and TPC-DS. All engines read the files that Bergy wrote."""

import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.engines import TOOLS, Run
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample

type Engine = Callable[..., Run]

SPARKS_NULL_ORDER = "SET default_null_order = 'nulls_first_on_asc_last_on_desc'"


def in_other_years(query: str, shift: int) -> str:
    return re.sub(r"\b(199\d|200\d)\b(?!-02-29)", lambda year: str(int(year[0]) + shift), query)


def in_sparks_sql(query: str) -> str:
    return query.replace('"', "`")


@dataclass
class Suite:
    lab: Lab
    title: str
    tables: dict[str, str]  # by the name that the queries use
    queries: list[str]  # in DuckDB's SQL

    def views(self, origin: str, query: str) -> list[str]:
        return [
            f"CREATE OR REPLACE TEMPORARY VIEW {view} AS SELECT * FROM "
            + origin.format(table=table, home=self.lab.home(table))
            for view, table in self.tables.items()
            if re.search(rf"\b{view}\b", query)
        ]

    def sample(self, engine: Engine, batches: list[list[str]], shifts: list[int]) -> Sample:
        """Each batch gets a new process, where it first runs with its years shifted."""
        whole = Sample(0, 0, [])
        for batch in batches:
            if engine == self.lab.newest.run:
                setup = [SPARKS_NULL_ORDER, *self.views("'{home}/data/*.parquet'", str(batch))]
            else:
                setup = self.views("local.db.{table}", str(batch))
                batch = list(map(in_sparks_sql, batch))
            earlier = [in_other_years(query, shift) for shift in shifts for query in batch]
            run = engine(*setup, *earlier, *batch)
            whole.peak_bytes = max(whole.peak_bytes, run.peak_bytes)
            whole.result += run.results[-len(batch) :]
            for seconds in run.seconds[-len(batch) :]:
                whole.figures[f"Q{len(whole.figures) + 1}"] = seconds
                whole.seconds += seconds
        return whole

    def warm(self, *others: Contender) -> Comparison:
        """DuckDB has all that it caches after one pass, and Bergy after two."""
        ours = partial(self.sample, self.lab.bergy.run, [self.queries], [-1, 1])
        theirs = partial(self.sample, self.lab.newest.run, [self.queries], [1])
        return Comparison(
            f"{self.title}, warm",
            [Contender("Bergy", ours), Contender("DuckDB, bare Parquet", theirs, 2), *others],
        )

    def cold(self) -> Comparison:
        batches = [[query] for query in self.queries]
        ours = partial(self.sample, self.lab.bergy.run, batches, [])
        theirs = partial(self.sample, self.lab.newest.run, batches, [])
        return Comparison(
            f"{self.title}, cold",
            [Contender("Bergy", ours), Contender("DuckDB, bare Parquet", theirs, 1)],
        )


def suite(lab: Lab, name: str, factor: float, generate: Callable[[Path], object]) -> Suite:
    key = name.lower().replace("-", "")
    tables = {}
    for file in lab.input(f"{key}-{factor:g}", generate).glob("*.parquet"):
        table = tables[file.stem] = f"{key}_{file.stem}_{factor:g}".replace(".", "_")
        create = f"CREATE TABLE local.db.{table} AS SELECT * FROM parquet.`{file}`"
        lab.table(table, partial(lab.bergy.run, create))
    listed = lab.duckdb.rows(f"SELECT query FROM {key}_queries() ORDER BY query_nr")
    queries = [text.strip().rstrip(";") for [text] in listed]
    return Suite(lab, f"{name}, scale {factor:g}", tables, queries)


def tpch_at(lab: Lab, factor: float) -> Suite:
    def generate(folder: Path) -> None:
        command = [str(TOOLS / "bin/tpchgen-cli"), "parquet", f"--scale-factor={factor}"]
        subprocess.run([*command, f"--output-dir={folder}"], check=True, capture_output=True)

    return suite(lab, "TPC-H", factor, generate)


def tpch(lab: Lab) -> Iterator[Comparison]:
    queries = tpch_at(lab, lab.scale)
    spark = partial(queries.sample, lab.spark.run, [queries.queries], [])
    yield queries.warm(Contender("Spark", spark, 5))
    yield queries.cold()


def tpch10(lab: Lab) -> Iterator[Comparison]:
    queries = tpch_at(lab, 10 * lab.scale)
    yield queries.warm()
    yield queries.cold()


def tpcds(lab: Lab) -> Iterator[Comparison]:
    def generate(folder: Path) -> None:
        lab.duckdb.run(
            f"CALL dsdgen(sf = {lab.scale})", f"EXPORT DATABASE '{folder}' (FORMAT parquet)"
        )

    queries = suite(lab, "TPC-DS", lab.scale, generate)
    yield queries.warm()
    yield queries.cold()
