"""Runs each query several times in one session, since a column is cached when it is read again."""

import sqlite3
from contextlib import closing

from outcomes import Failure, run_scripts

from generator import on_bergy
from generator.scans.statements import statement
from generator.scans.tables import SEEDS_PER_DATABASE, database
from generator.search import Family
from generator.statements import comparable

CONTENTS = "SELECT count(*), bit_xor(xxhash64(id, n, k, big, string(x), s, text, ts)) FROM large"
CACHES = [[], [], ["cache_limit=200KB"], [], ["cache_limit=0"]]


def undoing(warehouse):
    """The statements that make the table be as it is now. No transaction takes an ALTER TABLE."""
    with closing(sqlite3.connect(f"{warehouse}/catalog.db")) as catalog:
        query = "SELECT metadata_location FROM iceberg_tables WHERE table_name = 'large'"
        (metadata,) = catalog.execute(query).fetchone()
    return ["DROP TABLE large", f"CALL system.register_table('large', '{metadata}')"]


def stages(text, runs, undo):
    """The script, and for each of its results the query that gives it and a number for its stage.
    A change comes between two stages, and is then undone."""
    zone, *change, query = text.split("; ")
    steps, results = [zone, *[query] * runs], [(0, query)] * runs
    if change:
        steps += [*change, *[query] * runs, CONTENTS, *undo]
        results += [*[(1, query)] * runs, (2, CONTENTS), (3, undo[-1])]
    return "; ".join(steps), results


def answers(warehouse, texts, *settings, runs=3):
    """The rows of each stage once, if all its runs agree."""
    undo = undoing(warehouse)
    plans = [stages(text, runs, undo) for text in texts]
    scripts = [(script, len(results)) for script, results in plans]
    outcomes = run_scripts(on_bergy.command(warehouse, settings), "UTC", scripts)

    def distinct(results, outcome):
        kept = dict.fromkeys(
            (stage, *comparable(query, on_bergy.as_texts(rows)))
            for (stage, query), rows in zip(results, outcome, strict=True)
        )
        return [[str(stage), row] for stage, *rows in kept for row in rows]

    return [
        outcome if isinstance(outcome, Failure) else distinct(results, outcome)
        for (_, results), outcome in zip(plans, outcomes, strict=True)
    ]


def settings(seed):
    number = seed // SEEDS_PER_DATABASE
    return [f"threads={1 + number % 2}", *CACHES[number % len(CACHES)]]


SCANS = Family(database, statement, settings, answers, SEEDS_PER_DATABASE)
