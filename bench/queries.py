"""Simple queries from Python, in a session that stays open, against libraries on the same files."""

from collections.abc import Iterator
from functools import partial

from bench.from_python import IMPORTS, READERS, shaped
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample, last

# SQL, and the same for Polars. `n` differs each time.
QUERIES = {
    "Filter": (
        "SELECT count(*), sum(user_id) FROM {t} WHERE quantity > {n} AND amount < {100 + n}",
        "filter(c.quantity > n, c.amount < 100 + n).select(pl.len(), c.user_id.sum())",
    ),
    "Group": (
        "SELECT category, count(*), sum(amount), max(user_id) FROM {t} WHERE quantity <> {n}"
        " GROUP BY category ORDER BY category",
        "filter(c.quantity != n).group_by('category')"
        ".agg(pl.len(), c.amount.sum(), c.user_id.max()).sort('category')",
    ),
    "LIKE": (
        "SELECT count(*) FROM {t} WHERE note LIKE '%AB{n}%'",
        "filter(c.note.str.contains(f'AB{n}', literal=True)).select(pl.len())",
    ),
}
LOOKUP = ("SELECT * FROM {t} WHERE id = {n}", "filter(c.id == n)")


def readers(table: str, sql: str, polars: str) -> dict[str, str]:
    """For each library, code that defines `read(n)`."""
    reads = {
        "Bergy": f't = name; read = lambda n: db.sql(f"{sql}").rows()',
        "DuckDB": f't = f"({{query}})"; read = lambda n: db.execute(f"{sql}").fetchall()',
        "Polars": f"c = pl.col; read = lambda n: pl.scan_parquet(files).{polars}.collect().rows()",
    }
    return {name: "\n".join([table, IMPORTS, READERS[name], read]) for name, read in reads.items()}


def compare(
    lab: Lab, title: str, setups: dict[str, str], steps: list[str], target: float | None
) -> Comparison:
    """The last step is timed."""

    def sample(setup: str) -> Sample:
        return last(lab.python.run(setup, *steps))

    contenders = [
        Contender(name, partial(sample, setup), None if name == "Bergy" else target)
        for name, setup in setups.items()
    ]
    return Comparison(title, contenders)


def simple(lab: Lab) -> Iterator[Comparison]:
    for count in (lab.scaled(5_000_000), lab.scaled(50_000_000)):
        table = shaped(lab, f"simple_{count}", "*", count)
        for title, query in QUERIES.items():
            steps = [f"read({n})" for n in (1, 2, 3)]
            yield compare(lab, f"{title}, {count:,} rows, warm", readers(table, *query), steps, 2)


def lookup(lab: Lab) -> Iterator[Comparison]:
    """The table is in the order of its key, and no key is asked for twice."""
    count = lab.scaled(5_000_000)
    setups = readers(shaped(lab, f"simple_{count}", "*", count), *LOOKUP)

    def rows(first: int, end: int) -> str:
        return f"[read(i * 2_654_435_761 % {count})[0] for i in range({first}, {end})]"

    yield compare(
        lab, "100 rows by key, after 200 others", setups, [rows(1, 201), rows(201, 301)], 3
    )
    yield compare(lab, "One row by key, cold", setups, [rows(1, 2)], None)
