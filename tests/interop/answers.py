"""The same queries on Spark and on Bergy, and how their outcomes compare."""

import re
import struct
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import repeat

from expressions import ROWS
from outcomes import Failure, run_script
from pyspark.errors import AnalysisException

BATCH = 200
NUMBER = re.compile(r"-?\d\.\d+E-?\d+")


TABLES = """
    a AS (SELECT * FROM VALUES (10, 1), (20, 2), (30, 3), (40, NULL) AS t(x, k)),
    b AS (SELECT * FROM VALUES ('p', 1), ('q', 4), ('r', NULL) AS t(y, k)),
    c AS (SELECT * FROM VALUES (1, 10), (2, NULL), (5, 50) AS t(k, x))"""


def expression_query(expression):
    """Its type, and its value as text, for each row."""
    values = f"SELECT id, {expression} AS v FROM {ROWS}"
    return f"SELECT id, typeof(v) AS type, CAST(v AS STRING) AS v FROM ({values})"


def rows_query(session, query):
    """The rows of a query as text, in the order of that text."""
    try:
        width = len(session.sql(f"WITH {TABLES} SELECT * FROM ({query})").columns)
    except AnalysisException:
        return f"WITH {TABLES} SELECT * FROM ({query})"
    names = [f"c{place}" for place in range(width)]
    texts = ", ".join(f"CAST({name} AS STRING) AS {name}" for name in names)
    rows = f"SELECT {texts} FROM ({query}) AS result({', '.join(names)})"
    return f"WITH {TABLES} SELECT * FROM ({rows}) ORDER BY ALL"


def on_spark(session, query):
    try:
        return [list(row) for row in session.sql(query).collect()]
    except Exception as error:  # a Java exception comes as any of several classes
        return Failure(str(error).strip()[:200], isinstance(error, AnalysisException))


def on_bergy(command, zone, queries):
    run = partial(run_script, command, zone)
    batches = [queries[start : start + BATCH] for start in range(0, len(queries), BATCH)]
    with ThreadPoolExecutor(2) as pool:
        return [outcome for outcomes in pool.map(run, batches) for outcome in outcomes]


def as_float(text):
    return struct.unpack("f", struct.pack("f", float(text)))[0]


def same_value(theirs, ours, precision):
    """Before version 19, Java prints some numbers with more digits than they need."""
    if not isinstance(theirs, str) or not isinstance(ours, str):
        return theirs == ours
    texts = [NUMBER.sub(lambda n: repr(precision(n[0])), text) for text in (theirs, ours)]
    return texts[0] == texts[1]


def verdict(theirs, ours):
    if isinstance(ours, Failure) and ours.is_crash:
        return "different"
    if isinstance(theirs, Failure):
        if isinstance(ours, Failure):
            return "both fail"
        return "only Bergy takes it" if theirs.is_invalid else "only Spark fails"
    if isinstance(ours, Failure):
        return "refused"
    cells = [[cell for row in rows for cell in row] for rows in (theirs, ours)]
    precision = repeat(as_float if "float" in cells[0] else float)
    same = len(cells[0]) == len(cells[1]) and all(map(same_value, *cells, precision))
    return "same" if same else "different"


def tally(names, theirs, ours):
    """Both outcomes of each query, by its verdict and its name on one line."""
    cases = {}
    for name, their, our in zip(names, theirs, ours, strict=True):
        cases[verdict(their, our), " ".join(name.split())] = f"Spark: {their}\n    Bergy: {our}"
    return cases
