"""The cases that add rows. Each run starts from the same state, and its table is checked."""

import os
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.delta import delta_rs, filled_from
from bench.engines import Run
from bench.lab import CHECKSUM, COLUMNS, Lab
from bench.measure import Comparison, Contender, Sample, last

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


def empty(lab: Lab, table: str) -> Callable[[], object]:
    return lambda: lab.bergy.run(f"CREATE TABLE local.db.{table} ({COLUMNS})")


def bare_file(lab: Lab, query: str, prepare: str = "pass") -> Contender:
    """The newest DuckDB has no iceberg extension, so it only writes Parquet, and syncs nothing."""
    file = lab.folder / "bare.parquet"

    def sample() -> Sample:
        file.unlink(missing_ok=True)
        os.sync()
        copy = f"COPY ({query}) TO '{file}' (COMPRESSION zstd)"
        taken = last(lab.python.run("db = duckdb()", prepare, f"done = db.execute({copy!r})"))
        taken.result = lab.bergy.rows(CHECKSUM.replace("local.db.{}", f"parquet.`{file}`"))
        taken.figures = {"files": 1, "MB": file.stat().st_size / 1e6}
        return taken

    return Contender("DuckDB 2, a bare file", sample, 3)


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
        empty(lab, "load_plain"),
        lab.duckdb.run,
        f"INSERT INTO local.db.load_plain SELECT * FROM '{source}' ORDER BY user_id",
    )
    duckdb = unordered if layout == "sorted" else run(lab.duckdb.run, f"{insert} '{source}'")
    contenders = [
        Contender("Bergy", run(lab.served_bergy.run, f"{insert} parquet.`{source}`")),
        Contender("DuckDB", duckdb, 3 if layout == "plain" else 2),
        Contender("Spark", run(lab.spark.run, view, f"{insert} source"), 3),
    ]
    if layout == "partitioned":
        plain = load_of(lab, "plain").contenders[0]
        contenders.append(Contender("Bergy, plain", plain.sample, 1 / 1.3))
    if layout == "plain":
        write = filled_from(source, 512 << 20)
        contenders += [
            delta_rs(lab, table, "", write, target=1.5),
            bare_file(lab, f"FROM '{source}'"),
        ]
    return Comparison(f"Load {lab.rows:,} rows, {layout}", contenders)


def load_csv(lab: Lab) -> Comparison:
    def write(folder: Path) -> None:
        lab.duckdb.run(f"COPY (FROM '{lab.source()}') TO '{folder}/rows.csv'")

    source = lab.input("events-csv", write) / "rows.csv"
    run = partial(changing, lab, "load_plain", empty(lab, "load_plain"))
    insert = f"INSERT INTO local.db.load_plain SELECT * FROM read_csv('{source}')"
    stream = f"done = write_deltalake(path, pa.csv.open_csv('{source}'), writer_properties=zstd)"
    return Comparison(
        f"Load {lab.rows:,} rows from CSV",
        [
            Contender("Bergy", run(lab.served_bergy.run, insert)),
            Contender("DuckDB", run(lab.duckdb.run, insert), 3),
            delta_rs(lab, "load_plain", "", stream, target=1.5),
            bare_file(lab, f"FROM '{source}'"),
        ],
    )


def load_arrow(lab: Lab) -> Comparison:
    """The rows are in memory before the clock starts."""
    hold = f"import pyarrow.parquet as pq; rows = pq.read_table('{lab.source()}')"
    connect = "import bergy; table = bergy.connect(warehouse).table('db.load_plain')"
    steps = (hold, connect, "done = table.append(rows)")
    write = "done = write_deltalake(path, rows, writer_properties=zstd)"
    ours = changing(lab, "load_plain", empty(lab, "load_plain"), lab.python.run, *steps)
    return Comparison(
        f"Load {lab.rows:,} rows from Arrow, in Python",
        [
            Contender("Bergy", ours),
            delta_rs(lab, "load_plain", "", hold, write, target=1.5),
            bare_file(lab, "FROM rows", f"{hold}; held = db.register('rows', rows)"),
        ],
    )


def load(lab: Lab) -> Iterator[Comparison]:
    yield from (load_of(lab, "plain"), load_csv(lab), load_arrow(lab))


def layouts(lab: Lab) -> Iterator[Comparison]:
    yield from (load_of(lab, "partitioned"), load_of(lab, "sorted"))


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
