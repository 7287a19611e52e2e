"""The Python package against other libraries, and the costs that docs/scaling.md works from."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import bergy
import pyarrow.parquet as pq
from bergy._library import native

from bench.engines import Peer
from bench.lab import COLUMNS, Lab, events
from bench.measure import Comparison, Contender, Sample, last
from bench.writing import changing


def rows_of(lab: Lab, count: int) -> str:
    return str(lab.parquet(f"events-{count}", events(f"SELECT range AS id FROM range({count})")))


def filled(lab: Lab, table: str, source: str | None, clauses: str = "") -> Callable[[], object]:
    rows = [f"INSERT INTO local.db.{table} SELECT * FROM parquet.`{source}`"] if source else []
    return lambda: lab.bergy.run(f"CREATE TABLE local.db.{table} ({COLUMNS}) {clauses}", *rows)


def python(lab: Lab) -> Iterator[Comparison]:
    """The rows to be written are an Arrow table in memory before the clock starts."""
    ours = Peer("bergy", str(lab.warehouse))

    def compare(title: str, sample: Callable[[Peer], Sample], target: float) -> Comparison:
        peer = Contender("PyIceberg", partial(sample, lab.pyiceberg), target)
        return Comparison(f"Python: {title}", [Contender("Bergy", partial(sample, ours)), peer])

    def write(verb: str, table: str, make: Callable[[], object], new: str, engine: Peer) -> Sample:
        steps = (f"hold db.{table} {new}", f"{verb} db.{table} held")
        return changing(lab, table, make, engine.run, *steps)()

    count = lab.scaled(5_000_000)
    many = rows_of(lab, count)
    append = partial(write, "append", "py_empty", filled(lab, "py_empty", None), many)
    yield compare(f"append {count:,} rows", append, 1)

    def scan(engine: Peer) -> Sample:
        lab.table("py_full", filled(lab, "py_full", many))
        return last(engine.run("scan db.py_full all"))

    yield compare(f"scan {count:,} rows to Arrow", scan, 1)

    # Half of the rows are updates of scattered keys, and half are new.
    size = lab.scaled(1_000_000)
    ids = f"SELECT IF(range % 2 = 0, range * 100, {size} + range) AS id FROM range({size // 100})"
    changes = str(lab.parquet("upserts", events(ids, seed=1)))
    for mode in ("merge-on-read", "copy-on-write"):
        table = f"py_{mode.replace('-', '_')}"
        clauses = f"TBLPROPERTIES ('write.merge.mode' = '{mode}')"
        make = filled(lab, table, rows_of(lab, size), clauses)
        upsert = partial(write, "upsert", table, make, changes)
        yield compare(f"upsert {size // 100:,} rows into {size:,}, {mode}", upsert, 10)


# What each library needs before the clock starts, given `name` and `files`, a table's.
READERS = {
    "Bergy": "import bergy; db = bergy.connect(warehouse); table = db.table(name)",
    "pyarrow": "import pyarrow.dataset as ds",
    "Polars": "",
    "DuckDB": "db = duckdb(); query = f'FROM read_parquet({files})'",
}
IMPORTS = """import pandas, polars as pl, pyarrow as pa, pyarrow.compute as pc
import pyarrow.parquet as pq; imports_the_rest = pa.array([0])"""
# The code of each of READERS.
WHOLE_READS = {
    "to_arrow": (
        "table.scan().to_arrow()",
        "pq.read_table(files)",
        "pl.read_parquet(files).to_arrow()",
        "db.sql(query).to_arrow_table()",
    ),
    "to_pandas": (
        "table.scan().to_pandas()",
        "pq.read_table(files).to_pandas()",
        "pl.read_parquet(files).to_pandas()",
        "db.sql(query).df()",
    ),
    "to_polars": (
        "table.scan().to_polars()",
        "pl.from_arrow(pq.read_table(files), rechunk=False)",
        "pl.read_parquet(files)",
        "db.sql(query).pl()",
    ),
}
FILTERED_READS = (
    "db.sql(f'SELECT * FROM {name} WHERE quantity <> ?', [n]).to_arrow()",
    "pq.read_table(files, filters=ds.field('quantity') != n)",
    "pl.scan_parquet(files).filter(pl.col('quantity') != n).collect().to_arrow()",
    "db.sql(f'{query} WHERE quantity <> {n}').to_arrow_table()",
)
STREAMS = (
    "table.scan().batches()",
    "ds.dataset(files).to_batches()",
    "(frame.to_arrow() for frame in pl.scan_parquet(files).collect_batches())",
    "db.sql(query).to_arrow_reader(1 << 17)",
)
DIGEST = "frame = pl.DataFrame(result); [[*frame.shape, frame.hash_rows().sum()]]"


def shaped(lab: Lab, table: str, columns: str, count: int) -> str:
    """Makes a table of those columns of the usual rows, and gives code that names it."""
    name, source = f"local.db.{table}", rows_of(lab, count)
    create = f"CREATE TABLE {name} AS SELECT {columns} FROM parquet.`{source}`"
    lab.table(table, lambda: lab.bergy.run(create))
    return f"name, files = {name!r}, {sorted(map(str, lab.home(table).rglob('*.parquet')))}"


def reader(
    lab: Lab, library: str, table: str, read: str, *, warm: bool, digest: str = DIGEST
) -> Callable[[], Sample]:
    """`read` may use `n`, which differs each time. Cold is a process's first read."""
    setup = f"{table}; {IMPORTS}; {READERS[library]}"
    steps = [f"n = {n}; result = {read}" for n in ((1, 2, 3) if warm else (3,))]

    def sample() -> Sample:
        run = lab.python.run(
            setup, *(f"{step}; del result" for step in steps[:-1]), steps[-1], digest
        )
        return Sample(run.seconds[-2], run.peak_bytes, run.results[-1])

    return sample


def against_readers(lab: Lab, title: str, table: str, reads: Sequence[str]) -> Iterator[Comparison]:
    for state, target in (("warm", 1.5), ("cold", 1.2)):
        contenders = [
            Contender(name, reader(lab, name, table, read, warm=state == "warm"), target)
            for name, read in zip(READERS, reads, strict=True)
        ]
        contenders[0].target = None
        yield Comparison(f"Python: {title}, {state}", contenders)


def frames(lab: Lab) -> Iterator[Comparison]:
    """Whole results, against libraries that read the table's Parquet files."""
    count = lab.scaled(5_000_000)
    table = shaped(lab, "py_mixed", "*", count)
    for call, reads in WHOLE_READS.items():
        yield from against_readers(lab, f"{call} of {count:,} rows", table, reads)
    yield from against_readers(lab, f"sql of most of {count:,} rows", table, FILTERED_READS)


def shapes(lab: Lab) -> Iterator[Comparison]:
    """The same for other kinds of table."""
    count = lab.scaled(5_000_000)
    wide = ", ".join(
        f"user_id + {n} AS n{n}, amount * {n} AS x{n}, category || '{n}' AS t{n}" for n in range(33)
    )
    for kind, columns, rows in (
        ("numbers", "id, user_id, amount", count),
        ("text", "category, note, note || ' in ' || category AS remark", count),
        ("wide", f"id, {wide}", count // 20),
        ("small", "*", count // 500),
    ):
        table = shaped(lab, f"py_{kind}", columns, rows)
        title = f"to_arrow of {rows:,} rows, {kind}"
        yield from against_readers(lab, title, table, WHOLE_READS["to_arrow"])


def batches(lab: Lab) -> Iterator[Comparison]:
    """A stream against others, and against the whole read. The peaks show what streaming saves."""
    table = shaped(lab, "py_long", "*", lab.rows)
    total = "sum(len(rows) + pc.sum(rows['quantity']).as_py() for rows in {})"
    sources = [(name, name, read) for name, read in zip(READERS, STREAMS, strict=True)]
    sources.insert(1, ("Bergy, whole", "Bergy", "[table.scan().to_arrow()]"))
    for state in ("warm", "cold"):
        sample = partial(reader, lab, warm=state == "warm", digest="[[result]]")
        contenders = [
            Contender(
                name, sample(library, table, total.format(read)), None if name == "Bergy" else 1
            )
            for name, library, read in sources
        ]
        yield Comparison(f"Python: batches of {lab.rows:,} rows, {state}", contenders)


def tiny(lab: Lab) -> Iterator[Comparison]:
    """The fixed cost of a query: each gives one row of a small table."""
    table = shaped(lab, "py_tiny", "*", 1000)
    peers = {
        "pyarrow": "pq.read_table(files, filters=ds.field('id') == key)",
        "Polars": "pl.scan_parquet(files).filter(pl.col('id') == key).collect().to_arrow()",
        "DuckDB": "db.sql(f'{query} WHERE id = {key}').to_arrow_table()",
    }
    for call, ours in (
        ("scan", "table.scan(where='id = ?', params=[key]).to_arrow()"),
        ("sql", "db.sql(f'SELECT * FROM {name} WHERE id = {key}').to_arrow()"),
    ):
        contenders = []
        for name, read in ({"Bergy": ours} | peers).items():
            lookups = f"[{read} for key in range(n, 1000, 5)]"
            digest = f"result = pa.concat_tables(result); {DIGEST}"
            contenders.append(
                Contender(name, reader(lab, name, table, lookups, warm=True, digest=digest))
            )
        yield Comparison(f"Python: 200 lookups by {call} in 1,000 rows", contenders)


class Stopwatch:
    def __init__(self) -> None:
        self.samples: dict[str, Sample] = {}

    def __call__[T](self, step: str, work: Callable[[], T]) -> T:
        start = time.perf_counter()
        result = work()
        self.samples[step] = Sample(time.perf_counter() - start, 0, None)
        return result


class OneByOne:
    """Stands where Ray would, and keeps the workers' time apart from the driver's."""

    def __init__(self, worker: native.Client) -> None:
        self.worker, self.seconds = worker, 0.0

    def start(self, table: str, groups: list[bytes]) -> None:
        start = time.perf_counter()
        self.done = [native.rewrite_share(self.worker, table, group) for group in groups]
        self.seconds = time.perf_counter() - start

    def wait(self, group: int) -> bytes:
        return self.done[group]


def cluster_steps(lab: Lab, source: str, files: int) -> dict[str, Sample]:
    """What the driver and a worker do in bergy.ray, each on one thread, with no Ray between."""
    lab.drop("shares")
    name = "local.db.shares"
    spec = "PARTITIONED BY (id)" if files > 1 else ""
    lab.bergy.run(f"CREATE TABLE {name} ({COLUMNS}) {spec}")
    connection = bergy.connect(lab.warehouse, conf={"threads": 1})
    connection.register("rows", pq.read_table(source))
    worker = native.Client.open(str(lab.warehouse), {"threads": "1"})
    os.sync()
    timed = Stopwatch()
    with connection._client() as driver:
        start = native.start_write(driver, name)
        share = timed("worker writes", lambda: native.write_share(driver, name, "rows"))
        append = native.InsertMode.append
        timed("driver commits", lambda: native.commit_shares(driver, name, start, append, [share]))
        parts, whole = name.split("."), native.Selection([], None, [], None, None)
        tasks = timed("driver plans a read", lambda: native.plan_read(driver, parts, whole, 1))[2]
        rows = bergy.Result([], native.read_share(worker, name, tasks[0][0]))
        timed("worker reads", lambda: sum(map(len, rows.batches())))
        call = f"CALL system.rewrite_data_files('{name}', options => map('rewrite-all', 'true'))"
        scheduler = OneByOne(worker)
        timed("driver compacts", lambda: native.rewrite_on(driver, scheduler, call, []))
    samples = timed.samples | {"worker compacts": Sample(scheduler.seconds, 0, None)}
    samples["driver compacts"].seconds -= scheduler.seconds
    samples["worker writes"].figures["MB of files"] = tasks[0][1] / 1e6
    samples["driver commits"].figures["bytes a file"] = len(share) / files
    samples["driver plans a read"].figures["bytes a file"] = len(tasks[0][0]) / files
    return samples


def cluster(lab: Lab) -> Iterator[Comparison]:
    """One large file gives the cost of a byte, and many of one row each give that of a file."""
    files, count = lab.scaled(2000), lab.scaled(5_000_000)
    for title, rows, in_files in (
        (f"{count:,} rows in one file", count, 1),
        (f"{files:,} files of one row", files, files),
    ):
        run = partial(cluster_steps, lab, rows_of(lab, rows), in_files)
        runs = [run()]
        for step in runs[0]:
            if in_files > 1 or step.startswith("worker"):
                yield Comparison(f"{title}: {step}", [Contender("Bergy", replay(runs, run, step))])


def replay(
    runs: list[dict[str, Sample]], run: Callable[[], dict[str, Sample]], step: str
) -> Callable[[], Sample]:
    """One run has all the steps, so each step's samples come from the same runs."""

    def samples() -> Iterator[Sample]:
        yield from [each[step] for each in runs]
        while True:
            runs.append(run())
            yield runs[-1][step]

    return samples().__next__
