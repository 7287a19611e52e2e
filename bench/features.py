"""The read features, each small and large, from the command and from Python. All runs are cold."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bench.engines import Peer
from bench.from_python import rows_of
from bench.lab import COLUMNS, Lab
from bench.measure import Comparison, Contender, last

PYICEBERG = "from pyiceberg.table import StaticTable; import pyiceberg.io.pyarrow, pandas"


def peer(name: str, engine: Peer, *statements: str) -> Contender:
    """Only the last statement is timed."""
    return Contender(name, lambda: last(engine.run(*statements)), 1)


def compare(lab: Lab, title: str, query: str, *peers: Contender) -> Comparison:
    """Start-up is left out: as the peers do, Bergy first runs a statement that reads nothing."""
    connect = "import bergy; db = bergy.connect(warehouse); db.sql('SELECT 1').rows()"
    in_python = partial(lab.python.run, connect, f"db.sql({query!r}).rows()")
    ours = [
        Contender("Bergy", lambda: last(lab.bergy.run("SELECT 1", query))),
        Contender("Bergy, from Python", lambda: last(in_python())),
    ]
    return Comparison(title, [*ours, *peers])


def sizes(lab: Lab, large: int, ratio: int) -> list[int]:
    return sorted({max(4, lab.scaled(large) // ratio), max(4, lab.scaled(large))})


def made(lab: Lab, table: str, *statements: str) -> str:
    """Gives the table's full name, for which the statements have TABLE_NAME."""
    name = f"local.db.{table}"
    lab.table(table, lambda: lab.bergy.run(*(s.replace("TABLE_NAME", name) for s in statements)))
    return name


def files_of(lab: Lab, name: str, ending: str = "parquet") -> str:
    return f"{lab.home(name.split('.')[-1])}/data/*.{ending}"


def metadata_tables(lab: Lab) -> Iterator[Comparison]:
    for count in sizes(lab, 20_000, 100):
        table = f"parts_{count}"
        values = ", ".join(f"id * {number} AS c{number}" for number in range(10))
        name = made(
            lab,
            table,
            f"CREATE TABLE TABLE_NAME PARTITIONED BY (id)"
            f" AS SELECT id, {values} FROM range({count})",
        )
        file = lab.metadata_file(table)
        inspect = f"StaticTable.from_metadata('{file}').inspect"
        totals = "SELECT count(*), sum(record_count) FROM"
        yield compare(
            lab,
            f"The files of a table with {count:,}",
            f"{totals} {name}.files",
            peer("DuckDB", lab.duckdb, f"{totals} iceberg_metadata('{file}')"),
        )
        # Only PyIceberg has these, and it is left out of the large case to keep that short.
        for relation, query, code in (
            ("partitions", f"{totals} {name}.partitions", "t['record_count'].to_pylist()"),
            (
                "entries",
                f"SELECT count(*), sum(data_file.record_count) FROM {name}.entries",
                "t['data_file'].combine_chunks().field('record_count').to_pylist()",
            ),
        ):
            theirs = f"t = {inspect}.{relation}(); n = {code}; [[len(n), sum(n)]]"
            peers = [peer("PyIceberg", lab.python, PYICEBERG, theirs)] if count <= 2000 else []
            yield compare(lab, f"The {relation} of a table with {count:,} files", query, *peers)


def history(lab: Lab) -> Iterator[Comparison]:
    """Spark alone has changelogs, and none of a table with delete files."""
    for count in sizes(lab, 1000, 10):
        create = (
            "CREATE TABLE TABLE_NAME (id BIGINT) TBLPROPERTIES ('format-version' = 3,"
            " 'write.delete.mode' = 'merge-on-read')"
        )
        adds = [f"INSERT INTO TABLE_NAME FROM range({n}0, {n}9)" for n in range(1, count + 1)]
        name = made(lab, f"appends_{count}", create, *adds)
        file = lab.metadata_file(f"appends_{count}")
        counting = "SELECT count(*), max(snapshot_id) FROM"
        yield compare(
            lab,
            f"List {count:,} snapshots",
            f"{counting} {name}.snapshots",
            peer("DuckDB", lab.duckdb, f"{counting} iceberg_snapshots('{file}')"),
        )
        ids = lab.bergy.rows(f"SELECT snapshot_id FROM {name}.history ORDER BY made_current_at")
        [middle] = ids[count // 2]
        then = f"SELECT sum(id) FROM iceberg_scan('{file}', snapshot_from_id = {middle})"
        yield compare(
            lab,
            f"Time travel among {count:,} snapshots",
            f"SELECT sum(id) FROM {name} VERSION AS OF {middle}",
            peer("DuckDB", lab.duckdb, then),
        )
        # Spark fails unless a query takes all three of the changelog's own columns.
        changes = (
            "SELECT max(_change_type), sum(id * _change_ordinal), max(_commit_snapshot_id)"
            " FROM {}.changes"
        )
        for title, query in (
            ("All manifests", f"SELECT count(*), sum(length) FROM {name}.all_manifests"),
            ("Changelog", changes.format(name)),
        ):
            spark = Contender("Spark", partial(lambda sql: last(lab.spark.run(sql)), query), 5)
            yield compare(lab, f"{title} of {count:,} appends", query, spark)
        deletes = [f"DELETE FROM TABLE_NAME WHERE id = {n}1" for n in range(1, count // 2 + 1)]
        mixed = made(lab, f"deletes_{count}", create, *adds[: count // 2], *deletes)
        yield compare(lab, f"Changelog of {count:,} appends and deletes", changes.format(mixed))


def views(lab: Lab) -> Iterator[Comparison]:
    name = made(lab, "viewed", "CREATE TABLE TABLE_NAME AS FROM range(1000)")

    def stack(prefix: str, source: str, depth: int) -> list[str]:
        sources = [source, *(f"{prefix}{level}" for level in range(depth - 1))]
        return [
            f"CREATE OR REPLACE VIEW {prefix}{level} AS SELECT id + 1 AS id FROM {below}"
            for level, below in enumerate(sources)
        ]

    for depth in (1, 30):
        lab.bergy.run(*stack("local.db.level", name, depth))
        theirs = stack("level", f"'{files_of(lab, name)}'", depth)
        yield compare(
            lab,
            f"A view, {depth} deep",
            f"SELECT sum(id) FROM local.db.level{depth - 1}",
            peer("DuckDB", lab.newest, *theirs, f"SELECT sum(id) FROM level{depth - 1}"),
        )


def on_files(lab: Lab, title: str, name: str, ours: str, theirs: str) -> Comparison:
    """Against DuckDB on the table's bare files."""
    duckdb = peer("DuckDB", lab.newest, f"SELECT {theirs} FROM '{files_of(lab, name)}'")
    return compare(lab, title, f"SELECT {ours} FROM {name}", duckdb)


def nested(lab: Lab) -> Iterator[Comparison]:
    for rows in sizes(lab, 2_000_000, 1000):
        name = made(
            lab,
            f"nested_{rows}",
            "CREATE TABLE TABLE_NAME TBLPROPERTIES ('format-version' = 3) AS SELECT struct(*) AS s,"
            " array(id, user_id, quantity) AS a, map('q', quantity, category, 1) AS m,"
            " to_variant_object(struct(id, user_id, category)) AS v"
            f" FROM parquet.`{rows_of(lab, rows)}`",
        )
        for what, ours, theirs in (
            ("A field of a struct", "sum(s.quantity)", "sum(s.quantity)"),
            ("An element of an array", "sum(a[1])", "sum(a[2])"),
            ("A value of a map", "sum(m['q'])", "sum(m['q'])"),
            (
                "A field of a variant",
                "sum(variant_get(v, '$.user_id', 'bigint'))",
                "sum(v.user_id::BIGINT)",
            ),
        ):
            yield on_files(lab, f"{what}, {rows:,} rows", name, ours, theirs)


def formats(lab: Lab) -> Iterator[Comparison]:
    def orc(name: str, columns: Sequence[str]) -> Contender:
        imports = "import glob, pandas, pyarrow.compute as c, pyarrow.dataset as d"
        rows = f"d.dataset(glob.glob('{files_of(lab, name, 'orc')}'), format='orc')"
        code = f"t = {rows}.to_table({list(columns)}); [[c.max(x).as_py() for x in t.columns]]"
        return peer("pyarrow", lab.python, imports, code)

    def avro(name: str, columns: Sequence[str]) -> Contender:
        source = f"read_avro('{files_of(lab, name, 'avro')}')"
        return peer("DuckDB", lab.duckdb, f"SELECT {largest(columns)} FROM {source}")

    def largest(columns: Sequence[str]) -> str:
        return ", ".join(f"max({column})" for column in columns)

    readers: dict[str, Callable[[str, Sequence[str]], Contender]] = {"ORC": orc, "Avro": avro}
    for rows in sizes(lab, 5_000_000, 1000):
        for kind, reader in readers.items():
            name = made(
                lab,
                f"{kind.lower()}_{rows}",
                f"CREATE TABLE TABLE_NAME ({COLUMNS})"
                f" TBLPROPERTIES ('write.format.default' = '{kind.lower()}')",
                f"INSERT INTO TABLE_NAME FROM parquet.`{rows_of(lab, rows)}`",
            )
            for columns in (["user_id"], ["id", "amount", "quantity", "category", "note"]):
                title = f"{kind}, {len(columns)} of 7 columns, {rows:,} rows"
                query = f"SELECT {largest(columns)} FROM {name}"
                yield compare(lab, title, query, reader(name, columns))


def wide(lab: Lab) -> Iterator[Comparison]:
    for count in sizes(lab, 4000, 10):
        values = ", ".join(f"id % {number + 2} AS c{number}" for number in range(count))
        rows = f"SELECT {values} FROM range(1000)"
        name = made(
            lab,
            f"wide_{count}",
            f"CREATE TABLE TABLE_NAME AS {rows}",
            *["INSERT INTO TABLE_NAME FROM TABLE_NAME"] * 3,
        )
        every = ", ".join(f"sum(c{number})" for number in range(count))
        yield on_files(lab, f"One of {count:,} columns", name, "sum(c3)", "sum(c3)")
        yield on_files(lab, f"All of {count:,} columns", name, every, every)


CASES = [metadata_tables, history, views, nested, formats, wide]
