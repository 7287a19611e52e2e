"""Expressions over the columns in scope. None can fail, so the order of evaluation is no matter.

A form has holes such as {int}, each filled with an expression of that kind. All its {T} get one
kind. A `ratio` is an inexact double, and so is never added up. A `test` is a boolean that picks
rows or a branch. Only there is IN given a subquery, since as a value it may be false or NULL in
Spark, by what its optimiser does.
"""

import re
from dataclasses import dataclass, replace

from generator.dice import lines
from generator.tables import TYPES, VALUES
from generator.tree import Node, any_of, optional, sql

KINDS = {"int": 12, "string": 4, "double": 4, "long": 2, "decimal": 2, "boolean": 2, "date": 1}
NUMBERS = ("int", "long", "double", "decimal", "ratio")
LITERALS = {**VALUES, "ratio": ["0.5D", "1.0D", "2.0D"]}
COMPARISONS = {"=": 5, "<>": 4, "<": 2, "<=": 3, ">": 2, ">=": 3, "<=>": 1, "IS DISTINCT FROM": 2}
# Between two relations, where the first is mostly a key.
LINKS = {**COMPARISONS, "=": 30, "<=>": 3}
WORDS = {
    "small": lines("1 ; 2 ; 3"),
    "like": lines("'a%' ; '%b' ; '_' ; '%' ; 'a' ; '%a%'"),
    "not": ["", "NOT "],
    "nulls": ["", " IGNORE NULLS"],
    "distinct": ["", "", "DISTINCT "],
}

GENERAL = lines("""
    coalesce({T}, {T}) ; nullif({T}, {T}) ; if({test}, {T}, {T}) ; CASE WHEN {test} THEN {T} END
    CASE WHEN {test} THEN {T} WHEN {test} THEN {T} ELSE {T} END ; greatest({T}, {T})
    CASE {int} WHEN {small} THEN {T} ELSE {T} END ; least({T}, {T})""")
FORMS = {
    "int": """({int} + {int}) ; ({int} - {int}) ; ({int} + {small}) ; ({int} * {small}) ; (- {int})
        ({int} % {small}) ; ({int} DIV {small}) ; abs({int}) ; length({string}) ; int({boolean})
        try_cast({long} AS INT) ; try_cast({string} AS INT) ; try_cast({double} AS INT)
        int(try_cast({long} AS SMALLINT)) ; int(try_cast({decimal} AS TINYINT)) ; int({decimal})
        size({ints}) ; get({ints}, {int} % 2) ; month({date})""",
    "long": "({long} + {int}) ; ({long} - {long}) ; bigint({int}) ; try_cast({string} AS BIGINT)",
    "double": """({double} + {double}) ; ({double} - {int}) ; ({double} * {small}) ; (- {double})
        abs({double}) ; double({int}) ; nanvl({double}, {double}) ; try_cast({string} AS DOUBLE)""",
    "ratio": "try_divide({int}, {int}) ; ({int} / {small})",
    "decimal": """({decimal} + {decimal}) ; ({decimal} - {int}) ; ({decimal} * {small})
        round({decimal}, 1) ; try_cast({decimal} AS DECIMAL(3, 1))
        try_cast({long} AS DECIMAL(4, 0))""",
    "string": """({string} || {string}) ; upper({string}) ; substr({string}, 1, {small})
        string({int}) ; concat_ws('-', {string}, {string})""",
    "date": "date_add({date}, {small}) ; trunc({date}, 'MM') ; last_day({date})",
    "ints": "array({int}, {int}) ; array({int}) ; sequence(1, {small})",
    "boolean": """({T} {is} {T}) ; ({T} {is} {T}) ; ({T} {is} {literal}) ; ({T} {is} {literal})
        ({T} {is} {literal}) ; ({int} {is} {number}) ; ({T} IS {not}NULL) ; ({T} IS NOT NULL)
        ({T} {not}IN ({literal}, {literal}, {literal})) ; ({T} {not}IN ({T}, {literal}))
        ({T} {not}BETWEEN {T} AND {T}) ; ({string} {not}LIKE {like}) ; (NOT {boolean})
        ({boolean} IS {not}TRUE) ; ({boolean} IS NOT FALSE) ; ({boolean} OR {boolean})
        ({boolean} AND {boolean}) ; (NOT isnan({double})) ; array_contains({ints}, {int})
        (try_cast({long} AS INT) {is} {int}) ; (try_cast({long} AS TINYINT) IS {not}NULL)""",
    "test": """({test} AND {test}) ; ({test} OR {test}) ; ({test} OR {test})
        (({test} AND {test}) OR {test}) ; (NOT {test})""",
}
FORMS = {kind: lines(text) for kind, text in FORMS.items()}

# Those that Spark also takes over a window, and then the others.
EXTREMES = ["min({T})", "max({T})"]
AGGREGATES = {
    "int": lines("count(*) ; count(*) ; count({any}) ; sum({int}) ; sum({int}) ; count_if({test})"),
    "long": ["sum({long})", "bit_or({long})"],
    "double": ["sum({double})"],
    "ratio": ["avg({int})", "avg({double})"],
    "decimal": ["sum({decimal})"],
    "boolean": ["bool_and({boolean})", "bool_or({boolean})"],
}
GROUP_AGGREGATES = {
    "int": lines("""count(DISTINCT {any}) ; sum(DISTINCT {int}) ; count(DISTINCT {int}, {string})
        count(*) FILTER (WHERE {test}) ; sum({distinct}{int}) FILTER (WHERE {test})
        size(collect_set({int}))"""),
    "ratio": ["median({int})", "avg(DISTINCT {int})", "percentile({int}, 0.25)"],
    "string": ["array_join(sort_array(collect_list({string})), '-')"],
}


@dataclass(frozen=True)
class Scope:
    columns: tuple  # of nodes, each with its kind
    subqueries: bool = False  # whether an expression may have one
    correlates: bool = True  # whether that may use these columns

    def of(self, kind):
        return [column for column in self.columns if column.kind == kind]

    def plain(self):
        return replace(self, subqueries=False)


class Scalars:
    """`queries` makes the subqueries."""

    def __init__(self, dice, queries):
        self.dice = dice
        self.queries = queries
        self.computed_keys = set()  # the equalities in links that are not just of two columns

    def kind(self, *scopes):
        """One that all the scopes have a column of, if there is any."""
        weights = {**KINDS, "ratio": 2}
        shared = {k: weight for k, weight in weights.items() if all(s.of(k) for s in scopes)}
        return self.dice.weighted(shared or KINDS)

    def literal(self, kind):
        if kind == "ints":
            return sql("array(1, 2)", kind=kind)
        if self.dice.chance(0.04):
            return sql(f"CAST(NULL AS {TYPES.get(kind, 'DOUBLE')})", kind=kind)
        return sql(self.dice.choice(LITERALS[kind]), kind=kind)

    def column(self, kind, scope):
        """A literal if there is none."""
        return self.dice.choice(scope.of(kind)) if scope.of(kind) else self.literal(kind)

    def value(self, kind, scope, depth=2):
        dice = self.dice
        if kind == "test":
            return self.test(scope, depth)
        if kind != "ints" and self.has_subquery(scope, 0.1):
            return self.queries.scalar(kind, scope)
        if depth > 0 and dice.chance(0.6 if kind == "boolean" or not scope.of(kind) else 0.25):
            if kind != "ints" and dice.chance(0.3):
                return self.filled(dice.choice(GENERAL), kind, scope, depth - 1, kind)
            return self.filled(dice.choice(FORMS[kind]), kind, scope, depth - 1)
        return self.column(kind, scope) if dice.chance(0.9) else self.literal(kind)

    def test(self, scope, depth=2):
        if self.has_subquery(scope, 0.5):
            return self.queries.test(scope)
        if depth > 0 and self.dice.chance(0.35):
            return self.filled(self.dice.choice(FORMS["test"]), "test", scope, depth - 1)
        return self.filled(self.dice.choice(FORMS["boolean"]), "test", scope, depth - 1)

    def has_subquery(self, scope, share):
        return scope.subqueries and self.queries.has_room(1) and self.dice.chance(share)

    def link(self, left, right):
        """A test that relates two scopes: the ON of a join, or the correlation of a subquery."""
        dice = self.dice

        def comparison(operators):
            kind = self.kind(left, right)
            sides = [
                self.column(kind, side) if dice.chance(0.85) else self.value(kind, side.plain(), 1)
                for side in dice.sample([left, right], 2)
            ]
            operator = dice.weighted(operators)
            test = sql("(", sides[0], f" {operator} ", sides[1], ")", kind="test")
            if operator in ("=", "<=>") and not set(sides) <= {*left.columns, *right.columns}:
                self.computed_keys.add(test)
            return test

        tests = [comparison(LINKS)]
        for _ in range(dice.weighted({0: 12, 1: 6, 2: 2})):
            one_side = dice.choice([left, right]).plain()
            tests.append(comparison(COMPARISONS) if dice.chance(0.7) else self.test(one_side, 0))
        return sql("(", any_of(tests, " OR " if dice.chance(0.35) else " AND "), ")", kind="test")

    def aggregate(self, kind, scope, is_window=False):
        forms = [*EXTREMES, *AGGREGATES.get(kind, [])]
        if not is_window and self.dice.chance(0.3):
            forms = GROUP_AGGREGATES.get(kind, forms)
        call = self.filled(self.dice.choice(forms), "", scope.plain(), 1, kind)
        return call if is_window else sql(call, kind=kind)

    def filled(self, form, kind, scope, depth, t=None) -> Node:
        t = t or self.kind(scope)

        def fill(hole):
            if hole in WORDS:
                return self.dice.choice(WORDS[hole])
            match hole:
                case "is":
                    return self.dice.weighted(COMPARISONS)
                case "literal":
                    return self.literal(t)
                case "T":
                    hole = t
                case "any":
                    hole = self.kind(scope)
                case "number":
                    hole = self.dice.choice(NUMBERS)
            return self.value(hole, scope, depth)

        pieces = re.split(r"\{(\w+)\}", form)
        return sql(*(fill(p) if i % 2 else p for i, p in enumerate(pieces)), kind=kind)

    def where(self, scope, share, word="WHERE"):
        return optional(f" {word} ", self.test(scope)) if self.dice.chance(share) else ""

    def direction(self):
        return self.dice.choice(["", "", " DESC"]) + self.dice.weighted(
            {"": 4, " NULLS FIRST": 1, " NULLS LAST": 1}
        )
