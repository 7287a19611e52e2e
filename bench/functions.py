"""Each function beside DuckDB's counterpart, on one thread. functions.txt pairs them.

FUNCTIONS="round casts" in the environment limits the case to those functions and sections.
"""

import os
import re
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.engines import Rows
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample, agree

FULL_ROWS = 500_000
WORST_SHOWN = 12

# In DuckDB's SQL. Each `?` is a random number of its own, below 2^48.
COLUMNS = {
    "i": "(? % 1000000)::INT",
    "j": "(1 + ? % 100)::INT",
    "k": "(1 + ? % 12)::INT",
    "n": "if(? % 4 = 0, NULL, ? % 100)::INT",
    "l": "? % 1000000000000",
    "b": "? % 2 = 0",
    "u": "(1 + ?) / (2 + 2 ** 48)",
    "x": "1000 * (1 + ?) / 2 ** 48",
    "p": "(? % 10000000 * 0.01)::DECIMAL(15, 2)",
    "q": "(? % 11 * 0.01)::DECIMAL(15, 2)",
    "w": "(? % 1000000000000 * 0.000001)::DECIMAL(38, 6)",
    "d": "DATE '1995-01-01' + (? % 10000)::INT",
    "e": "DATE '1995-01-01' + (? % 10000)::INT",
    "ts": "TIMESTAMP '2020-01-01' + to_seconds(? % 150000000)",
    "tz": "to_timestamp(1600000000 + ? % 150000000)",
    "s": "lower(hex(? % 16000000) || ' ' || hex(?)) || ' ' || hex(? % 60000)",
    "c": "'category' || ? % 100",
    "bytes": "encode(s)",
    "i_text": "i::STRING",
    "p_text": "p::STRING",
    "d_text": "d::STRING",
    "ts_text": "ts::STRING",
    "time_text": "ts::TIME::STRING",
    "hex_text": "hex(s)",
    "base64_text": "base64(encode(s))",
    "a": "[j, k, (? % 100)::INT, (? % 100)::INT]",
    "a2": "[(? % 100)::INT, (? % 100)::INT, k]",
    "words": "string_split(s, ' ')",
    "m": "MAP {'a': j, 'b': k, 'c': i}",
    "json": "to_json({'id': i, 'name': c, 'tags': [j, k], 'price': p::DOUBLE})::STRING",
    "json_list": "to_json(a)::STRING",
}

# For a type of result, a cheap aggregate of the values `v`: Bergy's, and DuckDB's.
CHECKS = {
    "boolean": ("sum(int(v))", "sum(v::INT)"),
    "date|timestamp": ("string(timestamp(max(v)))", "max(v)::TIMESTAMP::STRING"),
    "string|time": ("string(max(v))", "max(v)::STRING"),
    "binary": ("hex(max(v))", "hex(max(v))"),
    "array": ("sum(size(v))", "sum(len(v))"),
    "map": ("sum(size(v))", "sum(cardinality(v))"),
    "": ("double(sum(v))", "sum(v)::DOUBLE"),
}

# The time is the processor's, which on one thread is the clock's less what other programs take.
TIMER = """
import time
def timed(query):
    seconds = []
    while len(seconds) < 3 and sum(seconds) < 0.06:
        start = time.process_time()
        [(value, count, _)] = rows(query.replace("REPEAT_NUMBER", str(len(seconds))))
        seconds.append(time.process_time() - start)
    return [[min(seconds), value, count]]
rows("SELECT 1")  # which loads libraries
"""


@dataclass
class Pair:
    ours: str
    theirs: str
    is_exact: bool
    names: list[str]  # of the functions that it stands for
    section: str


def listed() -> tuple[list[Pair], set[str]]:
    """The pairs, and the functions that have no counterpart."""
    pairs, alone, section = [], set[str](), ""
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif section == "none":
            alone.update(line.split())
        elif line and not line.startswith("#"):
            text, _, names = line.partition(" -- ")
            sides = re.split(" [=~]> ", text)
            first_call = re.findall(r"(\w+)\(", sides[0])[:1]
            is_exact = " ~> " not in text
            pairs.append(Pair(sides[0], sides[-1], is_exact, names.split() or first_call, section))
    return pairs, alone


def chosen(lab: Lab) -> list[Pair]:
    pairs, alone = listed()
    known = {name for [name] in lab.bergy.rows("SHOW FUNCTIONS")}
    if missing := known - alone - {name for pair in pairs for name in pair.names}:
        sys.exit(f"functions.txt does not list {', '.join(sorted(missing))}")
    wanted = set(os.environ.get("FUNCTIONS", "").split())
    if unknown := wanted - {name for pair in pairs for name in (pair.section, *pair.names)}:
        sys.exit(f"functions.txt has no counterpart for {', '.join(sorted(unknown))}")
    return [pair for pair in pairs if not wanted or wanted & {pair.section, *pair.names}]


def make_table(lab: Lab) -> None:
    first, *rest = ", ".join(f"{value} AS {name}" for name, value in COLUMNS.items()).split("?")
    values = first + "".join(
        f"(hash(hash(id) // 2 + {seed}) >> 16)::BIGINT{part}" for seed, part in enumerate(rest)
    )
    rows = f"SELECT range AS id, {values} FROM range({lab.scaled(FULL_ROWS)})"
    source = lab.parquet("functions", rows)
    create = f"CREATE TABLE local.db.functions AS SELECT * FROM parquet.`{source}`"
    lab.table("functions", lambda: lab.bergy.run(create))


def timings(lab: Lab, start: list[str], queries: list[str]) -> Rows:
    """The time, the check and the count of each query. `start` defines `rows(query)`."""
    calls = [f"timed({query!r})" for query in queries]
    run = lab.python.run("\n".join(start), TIMER, *calls)
    return [row for [row] in run.results[2:]]


def compared(title: str, pairs: list[Pair], ours: Rows, theirs: Rows) -> Iterator[Comparison]:
    both = list(zip(pairs, ours, theirs, strict=True))
    if wrong := [
        f"{pair.ours} gives {mine[1:]}, and DuckDB {other[1:]}"
        for pair, mine, other in both
        if pair.is_exact and not agree(mine[1:], other[1:])
    ]:
        sys.exit("\n".join(wrong))
    both.sort(key=lambda each: each[2][0] / each[1][0])
    ratios = {f"`{pair.ours}`": mine[0] / other[0] for pair, mine, other in both}

    def comparison(
        what: str, seconds: list[float], most: float | None, figures: dict[str, float]
    ) -> Comparison:
        return Comparison(
            f"Functions, {title}: {what}",
            [
                Contender("Bergy", lambda: Sample(seconds[0], 0, None, figures)),
                Contender("DuckDB 2.0", lambda: Sample(seconds[1], 0, None), most and 1 / most),
            ],
        )

    is_warm = title == "warm"
    means = [statistics.geometric_mean(row[0] for row in side) for side in (ours, theirs)]
    each = {f"Q {name}": ratio for name, ratio in ratios.items()}  # for results.json alone
    yield comparison(f"geometric mean of {len(pairs)}", means, 0.8 if is_warm else None, each)
    worst = {f"times for {name}": ratios[name] for name in list(ratios)[:WORST_SHOWN]}
    yield comparison("the worst", [both[0][1][0], both[0][2][0]], 1.5 if is_warm else 2, worst)


def functions(lab: Lab) -> Iterator[Comparison]:
    """Each query that is quick is repeated in one session, and its least time counts."""
    pairs = chosen(lab)
    make_table(lab)
    select = "SELECT {}, count(v), REPEAT_NUMBER FROM (SELECT {} AS v FROM {})"
    typed = "SELECT typeof(max_by(v, 1)) FROM (SELECT {} AS v FROM local.db.functions WHERE false)"
    types = lab.bergy.run(*(typed.format(pair.ours) for pair in pairs)).results
    files = f"'{lab.home('functions')}/data/*.parquet'"
    ours, theirs = [], []
    for pair, [[kind]] in zip(pairs, types, strict=True):
        check = next(check for kinds, check in CHECKS.items() if re.match(kinds, kind))
        ours.append(select.format(check[0], pair.ours, "local.db.functions"))
        theirs.append(select.format(check[1], pair.theirs, files))

    one_thread = "connection.sql('SET threads = 1')"
    fetch = "def rows(query): return connection.sql(query).{}()"
    duckdb = timings(lab, ["connection = duckdb()", one_thread, fetch.format("fetchall")], theirs)
    bergy = ["import bergy", "connection = bergy.connect(warehouse)", one_thread]
    bergy.append(fetch.format("rows"))
    used = set(re.findall(r"\w+", " ".join(ours))) & {"id", *COLUMNS}
    read = f"SELECT {', '.join(f'last({name})' for name in sorted(used))} FROM local.db.functions"
    warmed = [*bergy, *[f"rows({read!r})"] * (3 if used else 0)]
    yield from compared("warm", pairs, timings(lab, warmed, ours), duckdb)
    uncached = [*bergy, "_ = connection.sql('SET cache_limit = 0')"]
    yield from compared("cold", pairs, timings(lab, uncached, ours), duckdb)
