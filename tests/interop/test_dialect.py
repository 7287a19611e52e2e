"""Bergy gives Spark's answer, or an error.

$BERGY_SEED and $BERGY_EXPRESSIONS choose the generated expressions. With -s, the counts are shown.
"""

import os
import re
from pathlib import Path

import pytest
from answers import Failure, expression_query, on_bergy, on_spark, rows_query, tally
from expressions import Generator

ZONE = "America/Los_Angeles"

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
        counts, cases = tally(names, theirs, ask_bergy(queries))
        print(dict(counts))
        return counts, cases

    return run


def assert_none(cases, *verdicts):
    found = [f"{verdict}: {case}" for verdict in verdicts for case in cases.get(verdict, [])]
    assert not found, "\n".join(found)


def test_generated_expressions(compare):
    generator = Generator(int(os.environ.get("BERGY_SEED", 1)))
    count = int(os.environ.get("BERGY_EXPRESSIONS", 1000))
    expressions = [generator.expression() for _ in range(count)]
    counts, cases = compare(expressions, list(map(expression_query, expressions)))
    assert_none(cases, "different")
    assert counts["same"] > 0.7 * count
    assert counts["refused"] < 0.01 * count
    # SQL leaves it open whether an operand is computed once another has settled the result.
    assert counts["only Spark fails"] < 0.005 * count


def test_queries(session, compare):
    text = Path(__file__).with_name("queries.sql").read_text()
    queries = [line for line in text.splitlines() if line and not line.startswith("--")]
    _, cases = compare(queries, [rows_query(session, query) for query in queries])
    assert_none(cases, "different", "refused", "only Spark fails", "only Bergy takes it")


def test_each_function_agrees_on_sparks_own_examples(session, compare, supported, sparks):
    examples = {}
    for name in sorted(supported & sparks - set(UNREPEATABLE)):
        page = session.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect()[-1][0]
        for example in re.findall(r"^ *> (SELECT.*?);$", page, re.MULTILINE | re.DOTALL)[:2]:
            examples[example] = name
    _, cases = compare(examples, [rows_query(session, example) for example in examples])
    assert_none(cases, "different", "only Spark fails")
    unclear = [case for case in cases["refused"] if "not support" not in case.split("Bergy:")[-1]]
    assert not unclear, "\n".join(unclear)
    assert len(cases["same"]) > 0.9 * len(examples)


def test_every_other_function_of_sparks_is_refused(ask_bergy, supported, sparks):
    syntax = {"and", "between", "case", "cast", "extract", "in", "not", "or", "try_cast", "when"}
    names = sorted(sparks - supported - syntax)
    calls = [f"SELECT {name}(1)" for name in names]
    for name, outcome in zip(names, ask_bergy(calls), strict=True):
        assert isinstance(outcome, Failure), name
        assert "not supported" in outcome.message, name


def test_a_struct_goes_by_position_under_a_list_of_columns(spark, bergy, table):
    for engine, name in ((spark, f"{table}_theirs"), (bergy, f"{table}_ours")):
        engine.create(name, "s STRUCT<a: INT, b: INT>")
        engine.run(f"INSERT INTO {name} (s) VALUES (named_struct('b', 3, 'a', 4))")
        assert engine.query(f"SELECT s.a, s.b FROM {name}") == [{"a": 3, "b": 4}]
