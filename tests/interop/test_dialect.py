"""Bergy gives Spark's answer, or an error.

$BERGY_SEED and $BERGY_EXPRESSIONS choose the generated expressions. With -s, the counts are shown.
Each query that does not give Spark's answer is listed in known_differences.toml.
"""

import os
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from answers import Failure, expression_query, on_bergy, on_spark, rows_query, tally
from expressions import Generator

ZONE = "America/Los_Angeles"
KNOWN = tomllib.loads(Path(__file__).with_name("known_differences.toml").read_text())

# No two runs, or no two programs, need agree on these.
UNREPEATABLE = [
    "rand",
    "random",
    "randn",
    "uuid",
    "shuffle",
    "now",
    "current_timestamp",
    "current_date",
    "current_time",
    "curdate",
    "localtimestamp",
    "unix_timestamp",
    "current_catalog",
    "current_database",
    "current_schema",
    "collect_set",
    "corr",
    "skewness",
    "kurtosis",
]


@pytest.fixture(scope="module")
def session(spark):
    session = spark.session.newSession()
    session.conf.set("spark.sql.session.timeZone", ZONE)
    session.conf.set("spark.sql.timeType.enabled", "true")
    session.conf.set("spark.sql.geospatial.enabled", "true")
    # Compiling takes longer than running.
    session.conf.set("spark.sql.codegen.wholeStage", "false")
    session.conf.set("spark.sql.adaptive.enabled", "false")
    return session


@pytest.fixture(scope="module")
def supported(bergy):
    return {row["function"] for row in bergy.query("SHOW FUNCTIONS")}


@pytest.fixture(scope="module")
def sparks(session):
    return {row[0] for row in session.sql("SHOW FUNCTIONS").collect() if row[0].isidentifier()}


@pytest.fixture
def ask_bergy(bergy):
    return lambda queries: on_bergy(bergy.command[:-1], ZONE, queries)


@pytest.fixture
def compare(session, ask_bergy):
    def run(names, queries):
        theirs = [on_spark(session, query) for query in queries]
        cases = tally(names, theirs, ask_bergy(queries))
        print(dict(Counter(verdict for verdict, _ in cases)))
        return cases

    return run


def assert_only_known(cases, group, *, is_whole=True):
    """`is_whole` says that the cases are those that the list was made for."""
    known = {(each["verdict"], query) for each in KNOWN.get(group, []) for query in each["queries"]}
    found = {case for case in cases if case[0] != "same"}
    new = [f"{': '.join(case)}\n    {cases[case]}" for case in sorted(found - known)]
    stale = [f"no longer {': '.join(case)}" for case in sorted(known - found) if is_whole]
    assert not new + stale, "\n".join(new + stale)


def test_generated_expressions(compare):
    seed = int(os.environ.get("BERGY_SEED", 1))
    count = int(os.environ.get("BERGY_EXPRESSIONS", 1000))
    generator = Generator(seed)
    expressions = [generator.expression() for _ in range(count)]
    cases = compare(expressions, list(map(expression_query, expressions)))
    # Many overflow or have a bad cast, on purpose. To fail as Spark does is no difference.
    others = {case: outcomes for case, outcomes in cases.items() if case[0] != "both fail"}
    is_whole = (seed, count) == (1, 1000)
    assert_only_known(others, "expressions", is_whole=is_whole)
    assert not is_whole or len(cases) - len(others) == KNOWN["expressions_that_fail_in_both"]


def test_queries(session, compare):
    text = Path(__file__).with_name("queries.sql").read_text()
    queries = [line for line in text.splitlines() if line and not line.startswith("--")]
    cases = compare(queries, [rows_query(session, query) for query in queries])
    assert_only_known(cases, "queries")


def test_each_function_agrees_on_sparks_own_examples(session, compare, supported, sparks):
    examples = {}
    for name in sorted(supported & sparks - set(UNREPEATABLE)):
        page = session.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect()[-1][0]
        found = re.findall(r"^ *> (SELECT.*?);$", page, re.MULTILINE | re.DOTALL)
        for number, example in enumerate(found[:2], 1):
            examples.setdefault(example, f"{name} {number}")
    cases = compare(examples.values(), [rows_query(session, example) for example in examples])
    assert_only_known(cases, "examples")
    for (verdict, example), outcomes in cases.items():
        assert verdict != "refused" or "not support" in outcomes.split("Bergy:")[-1], example


def test_every_other_function_of_sparks_is_refused(ask_bergy, supported, sparks):
    syntax = {"and", "between", "case", "cast", "extract", "in", "not", "or", "try_cast", "when"}
    names = sorted(sparks - supported - syntax - {"range"})  # which is a table function
    calls = [f"SELECT {name}(1)" for name in names]
    for name, outcome in zip(names, ask_bergy(calls), strict=True):
        assert isinstance(outcome, Failure), name
        assert "not supported" in outcome.message, name


def test_a_struct_goes_by_position_under_a_list_of_columns(spark, bergy, table):
    for engine, name in ((spark, f"{table}_theirs"), (bergy, f"{table}_ours")):
        engine.create(name, "s STRUCT<a: INT, b: INT>")
        engine.run(f"INSERT INTO {name} (s) VALUES (named_struct('b', 3, 'a', 4))")
        assert engine.query(f"SELECT s.a, s.b FROM {name}") == [{"a": 3, "b": 4}]
