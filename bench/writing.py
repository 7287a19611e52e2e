"""The cases that change a table. Each run starts from the same state, and its table is checked."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import Run
from bench.lab import CHECKSUM, COLUMNS, Lab, events
from bench.measure import Comparison, Contender, Sample, last
from bench.reading import with_ids

LONG_AGO = time.time() - 30 * 86_400
DATA_SIZE = "SELECT count(*), sum(file_size_in_bytes) FROM local.db.{}.data_files"

type Engine = Callable[..., Run]


def changing(
    lab: Lab, table: str, make: Callable[[], object], engine: Engine, *statements: str
) -> Callable[[], Sample]:
    def sample() -> Sample:
        lab.table(table, make)
        taken = last(engine(*statements))
        after = lab.bergy.run(CHECKSUM.format(table), DATA_SIZE.format(table)).results
        taken.result, [[files, size]] = after
        taken.figures = {"files": files, "MB": size / 1e6}
        return taken

    return sample


def load_of(lab: Lab, layout: str) -> Comparison:
    table = f"load_{layout}"
    name = f"local.db.{table}"
    spec = "PARTITIONED BY (days(seen))" if layout == "partitioned" else ""

    def make() -> None:
        order = [f"ALTER TABLE {name} WRITE ORDERED BY user_id"] if layout == "sorted" else []
        lab.bergy.run(f"CREATE TABLE {name} ({COLUMNS}) {spec}", *order)

    source = lab.source()
    run = partial(changing, lab, table, make)
    view = f"CREATE OR REPLACE TEMPORARY VIEW source USING parquet OPTIONS (path '{source}')"
    insert = f"INSERT INTO {name} SELECT * FROM"
    # DuckDB does not follow a table's order, so its query does the sorting.
    unordered = changing(
        lab,
        "load_plain",
        lambda: lab.bergy.run(f"CREATE TABLE local.db.load_plain ({COLUMNS})"),
        lab.duckdb.run,
        f"INSERT INTO local.db.load_plain SELECT * FROM '{source}' ORDER BY user_id",
    )
    duckdb = unordered if layout == "sorted" else run(lab.duckdb.run, f"{insert} '{source}'")
    return Comparison(
        f"Load {lab.rows:,} rows, {layout}",
        [
            Contender("Bergy", run(lab.served_bergy.run, f"{insert} parquet.`{source}`")),
            Contender("DuckDB", duckdb, 1.2),
            Contender("Spark", run(lab.spark.run, view, f"{insert} source"), 3),
        ],
    )


def load(lab: Lab) -> Iterator[Comparison]:
    for layout in ("plain", "partitioned", "sorted"):
        yield load_of(lab, layout)


def append(lab: Lab) -> Iterator[Comparison]:
    """The median of commits 196 to 204."""
    insert = "INSERT INTO local.db.log VALUES ({})"

    def make() -> None:
        lab.bergy.run("CREATE TABLE local.db.log (id BIGINT)", *map(insert.format, range(1, 196)))

    def sample(engine: Engine, statement: str) -> Sample:
        lab.table("log", make)
        run = engine(*map(statement.format, range(196, 205)))
        result = lab.bergy.rows("SELECT count(*), sum(id) FROM local.db.log")
        return Sample(statistics.median(run.seconds), run.peak_bytes, result)

    yield Comparison(
        "One-row append, 200th commit",
        [
            Contender("Bergy", partial(sample, lab.bergy.run, insert)),
            Contender("PyIceberg", partial(sample, lab.pyiceberg.run, "append db.log {}"), 10),
            Contender("Spark", partial(sample, lab.spark.run, insert), 20),
        ],
    )


def merge_of(lab: Lab, keys: str, mode: str) -> Comparison:
    """Nine in ten of the source's rows update, and the others insert."""
    count = lab.rows // 100
    step = 111 if keys == "scattered" else 2
    ids = (
        f"SELECT CASE WHEN range % 10 = 0 THEN {lab.rows} + range ELSE {lab.rows} - 1"
        f" - (range - range // 10) * {step} END AS id FROM range({count}) ORDER BY hash(range)"
    )
    source = lab.parquet(f"changes-{keys}", events(ids, seed=1))
    table = f"merge_{keys}_{mode.replace('-', '_')}"
    modes: dict[str, object] = {
        f"write.{verb}.mode": mode for verb in ("merge", "update", "delete")
    }
    # The rows lie in the order of their ids. DuckDB changes no table that declares an order.
    run = partial(changing, lab, table, lambda: lab.events_table(table, 50, modes))
    assignments = ", ".join(f"{name} = s.{name}" for name in COLUMNS.split()[2::2])
    values = ", ".join(f"s.{name}" for name in COLUMNS.split()[::2])
    merge = (
        f"MERGE INTO local.db.{table} t USING source s ON t.id = s.id"
        f" WHEN MATCHED THEN UPDATE SET {assignments}"
        f" WHEN NOT MATCHED THEN INSERT ({', '.join(COLUMNS.split()[::2])}) VALUES ({values})"
    )
    view = "CREATE OR REPLACE TEMPORARY VIEW source"
    from_file = f"{view} AS SELECT * FROM '{source}'"
    for_spark = f"{view} USING parquet OPTIONS (path '{source}')"
    over_spark, over_duckdb = (4, 1.2) if keys == "scattered" else (10, 2)
    contenders = [
        Contender("Bergy", run(lab.served_bergy.run, from_file, merge)),
        Contender("DuckDB", run(lab.duckdb.run, from_file, merge), over_duckdb),
        Contender("Spark", run(lab.spark.run, for_spark, merge), over_spark),
    ]
    if mode == "copy-on-write":
        del contenders[1]
    return Comparison(f"MERGE {count:,} {keys} keys, {mode}", contenders)


def merge(lab: Lab) -> Iterator[Comparison]:
    for keys in ("scattered", "recent"):
        for mode in ("copy-on-write", "merge-on-read"):
            yield merge_of(lab, keys, mode)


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


def compact(lab: Lab) -> Iterator[Comparison]:
    files = lab.scaled(2000)
    make = partial(small_files_table, lab, "small", files, 1000)
    title = f"Compaction of {files:,} files of 1,000 rows"
    yield against_spark(lab, title, "small", make, "rewrite_data_files('db.small')", 4)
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


def bounded(lab: Lab) -> Iterator[Comparison]:
    """Bergy alone, with a memory limit. It is for a larger scale than the others."""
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
