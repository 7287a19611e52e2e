"""The write features, each small and large, from the command and from Python. All runs are cold."""

import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial

from bench.engines import Run
from bench.features import made, sizes
from bench.from_python import rows_of
from bench.lab import COLUMNS, Lab
from bench.maintenance import write_small_files
from bench.measure import Comparison, Contender, Sample, last
from bench.remote import bergy_with, distant_store, secret_for

TABLE = "local.db.written"
FIELDS = "'id', id, 'user_id', user_id, 'category', category"


def each_way(lab: Lab, title: str, make: list[str], sql: str, *peers: Contender) -> Comparison:
    """`make` prepares TABLE for each run. With no peers, Spark runs the same statement."""

    def sample(run: Callable[[str], Run]) -> Sample:
        lab.drop("written")
        lab.bergy.run(*make)
        os.sync()
        taken = last(run(sql))
        totals = f"SELECT sum(record_count), sum(file_size_in_bytes) FROM {TABLE}.files"
        [[taken.result, size]] = lab.bergy.rows(totals)
        taken.figures = {"MB": size / 1e6}
        return taken

    def in_python(statement: str) -> Run:
        connect = "import bergy; db = bergy.connect(warehouse); db.sql('SELECT 1').rows()"
        return lab.python.run(connect, f"done = db.sql({statement!r})")

    ours = [
        Contender("Bergy", partial(sample, partial(lab.bergy.run, "SELECT 1"))),
        Contender("Bergy, from Python", partial(sample, in_python)),
    ]
    return Comparison(
        title, [*ours, *(peers or [Contender("Spark", partial(sample, lab.spark.run), 2)])]
    )


def bare(lab: Lab, name: str, rows: int, *code: str) -> Contender:
    """The code writes a file at `path`, and syncs nothing."""
    path = lab.folder / "bare"

    def sample() -> Sample:
        path.unlink(missing_ok=True)
        os.sync()
        taken = last(lab.python.run(f"path = '{path}'", *code))
        return Sample(taken.seconds, taken.peak_bytes, rows, {"MB": path.stat().st_size / 1e6})

    return Contender(name, sample, 2)


def created(query: str, settings: str = "") -> list[str]:
    return [
        f"CREATE TABLE {TABLE} TBLPROPERTIES ('format-version' = 3 {settings}) AS {query} LIMIT 0"
    ]


def write_shapes(lab: Lab) -> Iterator[Comparison]:
    wide = ", ".join(f"user_id % {7 ** (n % 7 + 1)} + {n} AS c{n}" for n in range(300))
    nested = "{0} AS s, {1} AS a, {2} AS m"
    members = "{'id': id, 'user_id': user_id, 'category': category}"
    variant = (f"to_variant_object(named_struct({FIELDS})) AS v", f"{members}::VARIANT AS v")
    shapes = {
        "nested rows": (
            nested.format(f"named_struct({FIELDS})", "array(id, user_id)", "map(category, amount)"),
            nested.format(members, "[id, user_id]", "MAP {category: amount}"),
        ),
        "rows of 300 columns": (wide, wide),
        "variants": variant,
        "shredded variants": variant,
    }
    for shape, (ours, theirs) in shapes.items():
        for rows in sizes(lab, 250_000 if ours == wide else 2_000_000, 250):
            source = rows_of(lab, rows)
            query = f"SELECT {ours} FROM parquet.`{source}`"
            make = created(query, f", 'write.parquet.shred-variants' = {'shredded' in shape}")
            copy = f"COPY (SELECT {theirs} FROM '{source}') TO ? (FORMAT parquet, COMPRESSION zstd)"
            peer = bare(
                lab, "DuckDB 2", rows, "db = duckdb()", f"done = db.execute({copy!r}, [path])"
            )
            yield each_way(
                lab, f"Write {rows:,} {shape}", make, f"INSERT INTO {TABLE} {query}", peer
            )


def write_formats(lab: Lab) -> Iterator[Comparison]:
    for rows in sizes(lab, 2_000_000, 1000):
        source = rows_of(lab, rows)
        query = f"SELECT * FROM parquet.`{source}`"
        stored = made(lab, f"plain_{rows}", f"CREATE TABLE TABLE_NAME AS {query}")
        orc = f"done = orc.write_table(pq.read_table('{source}'), path, compression='zlib')"
        pyarrow = bare(lab, "pyarrow", rows, "from pyarrow import orc, parquet as pq", orc)
        for kind, peers in {"ORC": [pyarrow], "Avro": []}.items():
            make = created(query, f", 'write.format.default' = '{kind.lower()}'")
            # Spark's Iceberg catalog reads no plain files.
            insert = f"INSERT INTO {TABLE} {query if peers else f'SELECT * FROM {stored}'}"
            yield each_way(lab, f"Write {rows:,} rows as {kind}", make, insert, *peers)


def z_order(lab: Lab) -> Iterator[Comparison]:
    for rows in sizes(lab, 2_000_000, 1000):
        make = [f"CREATE TABLE {TABLE} AS FROM parquet.`{rows_of(lab, rows)}`"]
        call = """CALL local.system.rewrite_data_files('db.written', 'sort',
            'zorder(user_id, amount)', map('rewrite-all', 'true'))"""
        yield each_way(lab, f"Z-order of {rows:,} rows", make, call)


def add_files(lab: Lab) -> Iterator[Comparison]:
    for files in sizes(lab, 2000, 200):
        folder = lab.input(f"plain-{files}", partial(write_small_files, lab, files=files, rows=100))
        call = f"CALL local.system.add_files('db.written', '`parquet`.`{folder}`')"
        yield each_way(lab, f"Add {files:,} files", [f"CREATE TABLE {TABLE} ({COLUMNS})"], call)


def write_remote(lab: Lab) -> Iterator[Comparison]:
    """DuckDB writes bare files, and commits nothing. For a change it writes the table anew."""
    with distant_store() as (minio, proxy):
        bucket, numbers = minio.new_bucket(), itertools.count()
        near = bergy_with(lab, minio.properties)
        far = bergy_with(lab, minio.properties | {"s3.endpoint": proxy.endpoint})

        def compare(title: str, make: str, sql: str, query: str, options: str = "") -> Comparison:
            def ours() -> Sample:
                lab.drop("written")
                near.run(f"CREATE TABLE {TABLE} LOCATION '{bucket}/{next(numbers)}' {make}")
                return last(far.run(sql))

            def theirs() -> Sample:
                to = f"'{bucket}/{next(numbers)}' (FORMAT parquet, COMPRESSION zstd {options})"
                return last(lab.duckdb.run(secret_for(minio, proxy), f"COPY ({query}) TO {to}"))

            peer = Contender("DuckDB", theirs, 2, same_result=False)
            return Comparison(f"30 ms away: {title}", [Contender("Bergy", ours), peer])

        for rows in sizes(lab, 5_000_000, 1000):
            source = rows_of(lab, rows)
            query, plain = f"FROM parquet.`{source}`", f"FROM '{source}'"
            empty, insert = f"AS {query} LIMIT 0", f"INSERT INTO {TABLE} {query}"
            yield compare(f"load {rows:,} rows", empty, insert, plain)
            yield compare(
                f"load {rows:,} rows into 100 partitions",
                f"PARTITIONED BY (category) {empty}",
                insert,
                plain,
                ", PARTITION_BY category",
            )
            stored = f"{bucket}/bare-{rows}.parquet"
            lab.duckdb.run(
                secret_for(minio, proxy), f"COPY ({plain}) TO '{stored}' (COMPRESSION zstd)"
            )
            yield compare(
                f"UPDATE of one column of {rows:,} rows",
                f"AS {query}",
                f"UPDATE {TABLE} SET amount = amount + 1 WHERE id % 100 = 7",
                f"SELECT * REPLACE (amount + (id % 100 = 7)::INT AS amount) FROM '{stored}'",
            )
        lab.drop("written")


CASES = [write_shapes, write_formats, z_order, add_files, write_remote]
