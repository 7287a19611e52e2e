"""Whole queries and subqueries, within what Spark allows of correlation."""

import itertools
from dataclasses import replace

from generator.scalars import COMPARISONS, Scalars, Scope
from generator.sources import Sources
from generator.tree import any_of, listed, optional, sql, tied
from generator.windows import Windows

SET_OPERATORS = {
    "UNION ALL": 6,
    "UNION": 3,
    "EXCEPT": 2,
    "EXCEPT ALL": 2,
    "INTERSECT": 1,
    "INTERSECT ALL": 1,
}


class Queries:
    """Those of one statement. `columns` is the kind of each result column, by its name, and `outer`
    is the scope that a correlated query uses."""

    def __init__(self, dice):
        self.dice = dice
        self.room = dice.randint(3, 6)  # for how many more tables and queries
        self.numbers = itertools.count(1)
        self.scalars = Scalars(dice, self)
        self.sources = Sources(self.scalars, self)

    def has_room(self, overdraft=0):
        return self.room + overdraft > 0

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def columns(self):
        """The first is an int, so that any two relations can be joined."""
        others = [self.scalars.kind() for _ in range(self.dice.randint(1, 3))]
        return {self.name("c"): kind for kind in ["int", *others]}

    def whole(self, columns):
        """A query that may start with WITH."""
        tables = []
        for _ in range(self.dice.weighted({0: 16, 1: 3, 2: 1})):
            name, own = self.name("w"), self.columns()
            tables.append(optional(f"{name} AS (", self.query(own), ")", defines=name))
            self.sources.common.append((name, own))
            self.room = max(self.room, 3)
        opening = optional("WITH ", listed(tables), " ") if tables else ""
        return sql(opening, self.query(columns))

    def query(self, columns, outer=None, is_part=False):
        """`is_part` says that it is within the subquery that `outer` is outside of."""
        shapes = {self.plain: 9, self.grouped: 5, self.windowed: 3}
        if self.has_room():
            shapes |= {self.combined: 3, self.top_of_each: 1}
        if outer is None:
            shapes |= {self.exploded: 0.7, self.first_rows: 1}
        self.room -= 1
        body = self.dice.weighted(shapes)
        node = body(columns, outer)
        if body != self.first_rows and self.dice.chance(0.14):
            order = self.ordered(self.dice.sample(list(columns), len(columns)), outer)
            node = sql(node, order) if self.may_limit(node, outer, is_part) else node
        return sql(node, kind=f"query {' '.join(columns)}")

    def may_limit(self, node, outer, is_part=False):
        """Under other correlations, Spark applies one LIMIT to the rows of several outer rows."""
        return outer is None or (not is_part and self.scalars.computed_keys.isdisjoint(node.walk()))

    def ordered(self, keys, outer=None):
        """Rows that agree in `keys` must agree in the result."""
        dice = self.dice
        order = listed(tied(key, self.scalars.direction()) for key in keys)
        count = dice.weighted({0: 1, 1: 6, 2: 8, 3: 8, 5: 8, 100: 2})
        limit = optional(f" LIMIT {count}") if outer or dice.chance(0.85) else ""
        offset = optional(f" OFFSET {dice.randint(1, 2)}") if limit and dice.chance(0.2) else ""
        return optional(" ORDER BY ", order, limit, offset)

    def body(self, outer):
        """A source, and its FROM and WHERE."""
        is_deep = outer is not None and self.dice.chance(0.2)
        source = self.sources.clause(outer if is_deep else None)
        scope = Scope(source.columns, subqueries=True)
        tests = [self.scalars.link(scope, outer)] if outer else []
        if self.dice.chance(0.15 if outer else 0.6 if self.has_room() else 0.3):
            tests.append(self.scalars.test(scope))
        where = optional(" WHERE ", any_of(tests, " AND ")) if tests else ""
        return source, sql(" FROM ", source.node, where)

    def select(self, columns, value, *rest, distinct=0.0):
        """`value` makes an item of a kind."""
        items = [optional(value(kind), f" AS {n}", defines=n) for n, kind in columns.items()]
        word = optional("DISTINCT ") if self.dice.chance(distinct) else ""
        return sql("SELECT ", word, listed(items), *rest)

    def plain(self, columns, outer, body=None, distinct=0.17):
        source, rest = body or self.body(outer)
        scope = Scope(source.columns, subqueries=True)
        if outer and self.dice.chance(0.2):
            scope = Scope(source.columns + outer.columns)
        return self.select(columns, lambda k: self.scalars.value(k, scope), rest, distinct=distinct)

    def first_rows(self, columns, outer):
        """Its order is by columns that it need not select."""
        source, rest = self.body(outer)
        leading = self.scalars.column(self.scalars.kind(), Scope(source.columns))
        keys = [leading] * (leading in source.columns) + list(source.identity)
        return sql(self.plain(columns, outer, (source, rest), 0), self.ordered(keys, outer))

    def exploded(self, columns, outer):
        source, rest = self.body(outer)
        scope = Scope(source.columns)
        word = self.dice.choice(["explode", "explode_outer"])
        pending = {"int": sql(f"{word}(", self.scalars.value("ints", scope, 1), ")")}
        return self.select(
            columns, lambda k: pending.pop(k, 0) or self.scalars.value(k, scope), rest
        )

    def grouped(self, columns, outer, key_count=None):
        dice, scalars = self.dice, self.scalars
        source, rest = self.body(outer)
        rows = Scope(source.columns)
        if key_count is None:
            key_count = dice.weighted({0: 3, 1: 6, 2: 3, 3: 1})
        keys = list(dict.fromkeys(self.group_key(rows) for _ in range(key_count)))
        has_sets = keys and outer is None and dice.chance(0.3)
        aggregates = [scalars.aggregate(kind, rows) for kind in [*columns.values(), "int"]]
        if has_sets:
            aggregates.append(sql("int(grouping(", dice.choice(keys), "))", kind="int"))
        groups = Scope((*keys, *aggregates), subqueries=not has_sets, correlates=False)
        totals = replace(groups, columns=tuple(aggregates))
        windows = Windows(scalars, groups, groups.columns if has_sets else keys, not has_sets)
        unused = list(keys)

        def value(kind):
            if key := next((key for key in unused if key.kind == kind), None):
                unused.remove(key)
                return key
            if keys and outer is None and dice.chance(0.12):
                return windows.call(kind)
            return scalars.value(kind, groups.plain(), 1)

        having = scalars.where(totals if has_sets else groups, 0.2, "HAVING")
        if not keys:  # One aggregate at least must be there, to make it one row.
            return self.total(columns, totals, rest, having)
        group_by = self.grouping_sets(keys) if has_sets else any_of(keys)
        return self.select(columns, value, rest, " GROUP BY ", group_by, having, distinct=0.05)

    def total(self, columns, totals, rest, having):
        def value(kind):
            if self.dice.chance(0.75):
                return sql(self.scalars.column(kind, totals))
            other = self.scalars.value(kind, totals.plain(), 1)
            return sql("coalesce(", self.scalars.column(kind, totals), ", ", other, ")")

        return self.select(columns, value, rest, having)

    def group_key(self, rows):
        column = self.scalars.column(self.scalars.kind(rows), rows)
        if column.kind == "int" and self.dice.chance(0.15):
            return sql("(", column, " % 2)", kind="int")
        return column

    def grouping_sets(self, keys):
        dice = self.dice
        if dice.chance(0.6):
            return sql(dice.choice(["ROLLUP (", "CUBE ("]), any_of(keys), ")")
        sets = [keys, *(dice.some(keys, 0, 2) for _ in range(dice.randint(1, 2)))]
        written = [sql("(", any_of(each), ")") if each else "()" for each in sets]
        return sql("GROUPING SETS (", any_of(written), ")")

    def windowed(self, columns, outer):
        source, rest = self.body(outer)
        scope = Scope(source.columns)
        windows = Windows(self.scalars, scope, source.identity, source.is_unique)

        def value(kind):
            return windows.call(kind) if self.dice.chance(0.6) else self.scalars.value(kind, scope)

        return self.select(columns, value, rest, distinct=0.08)

    def top_of_each(self, columns, outer):
        """A filter on a rank, which optimisers turn into other operators."""
        dice = self.dice
        source, rest = self.body(outer)
        scope = Scope(source.columns)
        windows = Windows(self.scalars, scope, source.identity, source.is_unique)
        rank, alias = self.name("c"), self.name("t")
        inner = self.select(
            {**columns, rank: "rank"},
            lambda kind: windows.rank() if kind == "rank" else self.scalars.value(kind, scope, 1),
            rest,
        )
        test = f"{alias}.{rank} {dice.choice(['= 1', '<= 1', '<= 2', '< 3', '= 2', '> 1'])}"
        items = listed(optional(f"{alias}.{name}") for name in columns)
        return sql("SELECT ", items, " FROM (", inner, f") {alias}", optional(" WHERE ", test))

    def combined(self, columns, outer):
        """The terms may share their FROM and WHERE, as a plan that is worth computing once."""
        dice = self.dice
        shared = self.body(outer) if dice.chance(0.3) else None
        kind = f"query {' '.join(columns)}"

        def term():
            if shared:
                return sql(self.plain(columns, outer, shared), kind=kind)
            return sql("(", self.query(columns, outer, is_part=True), ")")

        first = term()
        others = [
            optional(f" {dice.weighted(SET_OPERATORS)} ", term())
            for _ in range(dice.weighted({1: 5, 2: 1}))
        ]
        return sql(first, *others)

    def outer(self, scope):
        """What a subquery in `scope` is correlated with, if anything."""
        columns = tuple(column for column in scope.columns if "." in str(column))
        return Scope(columns) if scope.correlates and self.dice.chance(0.8) else None

    def scalar(self, kind, scope):
        name, outer = self.name("c"), self.outer(scope)
        self.room -= 1
        if self.dice.chance(0.75):
            node = self.grouped({name: kind}, outer, key_count=0)
        else:
            order = f" ORDER BY {name}{self.scalars.direction()} LIMIT 1"
            node = sql(self.plain({name: kind}, outer), order)
            if not self.may_limit(node, outer):
                return self.scalar(kind, scope)
        return sql("(", node, ")", kind=kind)

    def test(self, scope):
        dice, scalars = self.dice, self.scalars
        negation = dice.choice(["", "NOT "])
        kinds = [scalars.kind(scope) for _ in range(dice.weighted({1: 6, 2: 1}))]
        values = [scalars.value(kind, scope.plain(), 1) for kind in kinds]
        form = dice.weighted({"EXISTS": 4, "IN": 4, "scalar": 2})
        if form == "scalar":
            operator = f" {dice.weighted(COMPARISONS)} "
            return sql("(", values[0], operator, self.scalar(kinds[0], scope), ")", kind="test")
        outer = self.outer(scope) if form == "EXISTS" or dice.chance(0.6) else None
        query = self.query({self.name("c"): kind for kind in kinds}, outer)
        if form == "EXISTS":
            return sql(f"({negation}EXISTS (", query, "))", kind="test")
        return sql("((", any_of(values), f") {negation}IN (", query, "))", kind="test")
