"""Bergy alone, with a memory limit."""

from collections.abc import Iterator
from functools import partial

from bench.changing_rows import merge_of
from bench.engines import Bergy
from bench.lab import Lab
from bench.maintenance import sorting
from bench.measure import Comparison, Contender, Sample, last
from bench.writing import load_of


def tight(lab: Lab) -> Iterator[Comparison]:
    """The peak should stay within 384 MB."""
    engine = Bergy(f"--warehouse={lab.warehouse}", "--conf=memory_limit=256MB")
    kinds = (
        "(hash(range + {0}) % 1000000)::BIGINT",
        "hash(range + {0}) % 100000 / 100",
        "'v' || hash(range + {0}) % 100000",
    )
    columns = ", ".join(f"{kinds[n % 3].format(n)} AS c{n}" for n in range(300))
    wide = lab.parquet("wide", f"SELECT {columns} FROM range({lab.scaled(300_000)})")
    long = f"SELECT id, repeat(md5(string(id)), 640) AS body FROM range({lab.scaled(40_000)})"

    def sample(clauses: str) -> Sample:
        lab.drop("tight")
        return last(engine.run(f"CREATE TABLE local.db.tight {clauses}"))

    for title, clauses in {
        "300 columns": f"AS FROM parquet.`{wide}`",
        "rows of 20 KB": f"AS {long}",
        "365 partitions": f"PARTITIONED BY (days(seen)) AS FROM parquet.`{lab.source()}`",
    }.items():
        yield Comparison(
            f"Load of {title}, in 256 MB", [Contender("Bergy", partial(sample, clauses))]
        )


def bounded(lab: Lab) -> Iterator[Comparison]:
    """It is for a larger scale than the others."""
    for engine in (lab.bergy, lab.served_bergy):
        engine.command.append("--conf=memory_limit=2GB")
    for whole in (
        load_of(lab, "sorted"),
        merge_of(lab, "scattered", "copy-on-write"),
        sorting(lab),
    ):
        yield Comparison(f"{whole.title}, in 2 GB", whole.contenders[:1])
    for engine in (lab.bergy, lab.served_bergy):
        engine.command.pop()
