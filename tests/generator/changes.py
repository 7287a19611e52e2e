"""DELETE, UPDATE and MERGE."""

from generator.scalars import Scope
from generator.sources import aliased
from generator.tables import COLUMNS, WEIGHTS
from generator.tree import any_of, listed, optional, sql

ASSIGNED = [name for name in COLUMNS if name != "id"]


class Changes:
    def __init__(self, queries):
        self.queries = queries
        self.dice = queries.dice
        self.scalars = queries.scalars
        self.target = queries.sources.table(self.dice.weighted(WEIGHTS))
        self.scope = Scope(self.target.columns, subqueries=True)

    def delete(self):
        return sql("DELETE FROM ", self.target.node, self.scalars.where(self.scope, 0.98))

    def update(self):
        where = self.scalars.where(self.scope, 0.9)
        return sql("UPDATE ", self.target.node, " SET ", self.assignments(self.scope), where)

    def value(self, name, scope):
        """One that fits the column."""
        value = self.scalars.value(COLUMNS[name], scope)
        return sql("(", value, " % 1000)") if COLUMNS[name] == "decimal" else value

    def assignments(self, scope):
        names = self.dice.some(ASSIGNED, 1, 3)
        return any_of(sql(f"{name} = ", self.value(name, scope)) for name in names)

    def merge(self):
        dice = self.dice
        source, on = self.source()
        ours, theirs = self.scope.plain(), Scope(source.columns)
        both = Scope(ours.columns + theirs.columns)
        has_all = len(source.columns) == len(COLUMNS)

        def change(scope):
            if dice.chance(0.35):
                return "DELETE"
            is_star = has_all and scope is both and dice.chance(0.3)
            return sql("UPDATE SET ", "*" if is_star else self.assignments(scope))

        def insert(scope):
            if has_all and dice.chance(0.4):
                return "INSERT *"
            values = listed(self.value(name, scope) for name in COLUMNS)
            return sql(f"INSERT ({', '.join(COLUMNS)}) VALUES (", values, ")")

        clauses = []
        while not clauses:
            clauses += self.clauses("MATCHED", both, change, {0: 2, 1: 5, 2: 3})
            clauses += self.clauses("NOT MATCHED", theirs, insert, {0: 4, 1: 5, 2: 1})
            clauses += self.clauses("NOT MATCHED BY SOURCE", ours, change, {0: 6, 1: 3, 2: 1})
        opening = sql("MERGE INTO ", self.target.node, " USING ", source.node, " ON ", on)
        return sql(opening, " ", any_of(clauses, " "))

    def clauses(self, words, scope, action, counts):
        """Only the last may lack a condition."""
        return [
            sql(
                f"WHEN {words}",
                self.scalars.where(scope, 1 if more else 0.4, "AND"),
                " THEN ",
                action(scope),
            )
            for more in reversed(range(self.dice.weighted(counts)))
        ]

    def source(self):
        """And its ON. That is mostly on a unique key, since two matches for a row are an error."""
        dice, sources = self.dice, self.queries.sources
        source = sources.relation()
        key = source.columns[0]
        if not source.is_unique and dice.chance(0.9):
            key = self.scalars.column(
                self.scalars.kind(Scope(source.columns)), Scope(source.columns)
            )
            others = [column for column in source.columns if column != key]
            columns = {self.queries.name("c"): column.kind for column in [key, *others]}
            values = iter([key, *(sql("max(", column, ")") for column in others)])
            rest = sql(" FROM ", source.node, " GROUP BY ", key)
            query = self.queries.select(columns, lambda _: next(values), rest)
            source = aliased(sql("(", query, ")"), self.queries.name("t"), columns)
            key = source.columns[0]
        link = self.scalars.link(self.scope, Scope(source.columns))
        if dice.chance(0.08):
            return source, link
        operator = dice.weighted({" = ": 6, " <=> ": 1})
        on = sql(self.scalars.column(key.kind, self.scope), operator, key)
        return source, sql(on, optional(" AND ", link) if dice.chance(0.2) else "")
