"""The statement of each seed, and how two answers to it compare."""

import re

from outcomes import Failure

from generator.changes import Changes
from generator.dice import Dice
from generator.queries import Queries

NUMBER = re.compile(r"-?\d+\.\d+([Ee][-+]?\d+)?")
# Where equal values meet, nothing says which of 0.0 and -0.0 stands for both.
MERGES_ZEROS = re.compile(r"\(SELECT|GROUP|DISTINCT|UNION|EXCEPT|INTERSECT|USING \(|LIMIT|OVER")
PICKS_A_ZERO = re.compile(r"\b(min|max|sum|avg|least|greatest)\(")
IS_ORDERED = re.compile(r"ORDER BY [^()]*$")


def statement(seed):
    dice = Dice(f"statement {seed}")
    queries = Queries(dice)
    change = dice.weighted({None: 85, Changes.delete: 5, Changes.update: 4, Changes.merge: 6})
    return change(Changes(queries)) if change else queries.whole(queries.columns())


def target(text):
    """The table that a statement changes. None for a query."""
    found = re.match(r"(?:DELETE FROM|UPDATE|MERGE INTO) (\w+)", text)
    return found and found[1]


def comparable(text, outcome):
    """An outcome, whose rows are lists of text, without what the statement leaves open."""
    if isinstance(outcome, Failure):
        return outcome
    is_unsigned = MERGES_ZEROS.search(text) or PICKS_A_ZERO.search(text)

    def cell(value):
        if not NUMBER.fullmatch(value):
            return value
        return f"{float(value) + 0.0 if is_unsigned else float(value):.14g}"

    rows = [", ".join(map(cell, row)) for row in outcome]
    return rows if IS_ORDERED.search(text) else sorted(rows)
