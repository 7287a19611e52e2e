"""Compaction, expiry and orphan removal."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.delta import delta_rs
from bench.features import made
from bench.lab import CHECKSUM, COLUMNS, Lab
from bench.measure import Comparison, Contender, Sample, last
from bench.reading import with_ids
from bench.writing import Engine, changing

LONG_AGO = time.time() - 30 * 86_400


def write_small_files(lab: Lab, folder: Path, files: int, rows: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    batches = pq.ParquetFile(lab.source()).iter_batches(rows)
    for number, batch in zip(range(files), batches, strict=False):
        table = with_ids(pa.Table.from_batches([batch]))
        pq.write_table(table, folder / f"{number}.parquet", compression="zstd")


def small_files_table(lab: Lab, table: str, files: int, rows: int) -> None:
    data = lab.home(table) / "data"
    write_small_files(lab, data, files, rows)
    lab.bergy.run(
        f"CREATE TABLE local.db.{table} ({COLUMNS})",
        f"CALL system.add_files('db.{table}', '`parquet`.`{data}`')",
    )


def against_spark(
    lab: Lab, title: str, table: str, make: Callable[[], object], call: str, target: float
) -> Comparison:
    def sample(engine: Engine) -> Sample:
        taken = changing(lab, table, make, engine, f"CALL local.system.{call}")()
        if "rewrite" not in call:
            kept = [path for path in lab.home(table).rglob("*") if path.suffix != ".crc"]
            taken.result.append(len(kept))
        return taken

    return Comparison(
        title,
        [
            Contender("Bergy", partial(sample, lab.bergy.run)),
            Contender("Spark", partial(sample, lab.spark.run), target),
        ],
    )


def sorting(lab: Lab) -> Comparison:
    def make() -> None:
        lab.events_table("unsorted", 16, {})
        lab.bergy.run(
            "ALTER TABLE local.db.unsorted UNSET TBLPROPERTIES ('write.target-file-size-bytes')"
        )

    options = "map('rewrite-all', 'true')"
    return against_spark(
        lab,
        f"Sort compaction of {lab.rows:,} rows",
        "unsorted",
        make,
        f"rewrite_data_files('db.unsorted', 'sort', 'user_id', {options})",
        4,
    )


def binpack(lab: Lab, table: str, appends: int, rows: int, spec: str) -> Comparison:
    """Each append is of so many rows. With a `spec`, it writes a file to each of 100 partitions."""
    clause = f"PARTITIONED BY ({spec})" if spec else ""
    batches = f"zip(range({appends}), pq.ParquetFile('{lab.source()}').iter_batches({rows}))"

    def make() -> None:
        lab.bergy.run(f"CREATE TABLE local.db.{table} ({COLUMNS}) {clause}")
        lab.python.run(
            "import bergy, pyarrow.parquet as pq",
            f"table = bergy.connect(warehouse).table('db.{table}')",
            f"for _, rows in {batches}: table.append(rows)",
        )

    fill = f"""for _, rows in {batches}:
    write_deltalake(path, rows, mode='append', writer_properties=zstd,
        partition_by={spec.split()})"""
    optimize = (
        f"done = DeltaTable(path).optimize.compact(target_size={512 << 20}, writer_properties=zstd)"
    )
    shape = f"{appends:,} files of {rows:,} rows"
    if spec:
        shape = f"{100 * appends:,} files of {rows // 100:,} rows in 100 partitions"
    title, call = f"Binpack of {shape}", f"rewrite_data_files('db.{table}')"
    comparison = against_spark(lab, title, table, make, call, 8 if spec else 15)
    comparison.contenders.append(delta_rs(lab, table, fill, optimize, target=2 if spec else 3))
    return comparison


def compact(lab: Lab) -> Iterator[Comparison]:
    yield binpack(lab, "good_groups", lab.scaled(80), 250_000, "")
    yield binpack(lab, "tiny_files", 20, lab.scaled(100_000), "category")


def copied(lab: Lab) -> Iterator[Comparison]:
    """A cold scan of the smallest row groups that are copied, against the rows written anew."""
    rows = f"FROM parquet.`{lab.source()}` WHERE id >= {{}} AND id < {{}}"
    starts = range(0, max(lab.rows // 4, 200_000), 100_000)
    appends = [f"INSERT INTO TABLE_NAME {rows.format(first, first + 100_000)}" for first in starts]
    create = f"CREATE TABLE TABLE_NAME ({COLUMNS})"
    call = "CALL system.rewrite_data_files('db.copied', options => map('rewrite-all', 'true'))"
    made(lab, "copied", create, *appends, call)
    made(lab, "fresh", create, "INSERT INTO TABLE_NAME FROM local.db.copied")

    def scan(table: str) -> Sample:
        return last(lab.bergy.run(CHECKSUM.format(table)))

    yield Comparison(
        "Scan of copied row groups",
        [
            Contender("Bergy", partial(scan, "copied")),
            Contender("Bergy, newly written", partial(scan, "fresh"), 1 / 1.05),
        ],
    )


def sort(lab: Lab) -> Iterator[Comparison]:
    yield sorting(lab)


def expire(lab: Lab) -> Iterator[Comparison]:
    """Every tenth commit overwrites the table, so most files are no longer needed."""
    count = lab.scaled(1000)

    def make() -> None:
        row = "local.db.aged VALUES ({}, 1, TIMESTAMP_NTZ '2025-01-01 00:00:00', 1, 1, 'a', 'b')"
        commits = [
            f"INSERT {'INTO' if number % 10 else 'OVERWRITE'} {row.format(number)}"
            for number in range(count + 1)
        ]
        lab.bergy.run(f"CREATE TABLE local.db.aged ({COLUMNS})", *commits)

    call = "expire_snapshots('db.aged', TIMESTAMP '2200-01-01 00:00:00')"
    yield against_spark(lab, f"Expiry of {count:,} snapshots", "aged", make, call, 10)


def orphans(lab: Lab) -> Iterator[Comparison]:
    """A tenth of the files are orphans."""
    count = lab.scaled(100_000)

    def make() -> None:
        small_files_table(lab, "littered", count - count // 10, 1)
        for number in range(count // 10):
            (lab.home("littered") / f"data/orphan-{number}.parquet").write_bytes(b"PAR1")
        for path in lab.home("littered").rglob("*"):
            os.utime(path, (LONG_AGO, LONG_AGO))

    title, call = f"Orphan removal over {count:,} files", "remove_orphan_files('db.littered')"
    yield against_spark(lab, title, "littered", make, call, 10)
