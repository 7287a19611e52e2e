"""FROM clauses: tables, subqueries and generators, and joins of every kind."""

from dataclasses import dataclass, replace

from generator.scalars import Scope
from generator.tables import COLUMNS, WEIGHTS
from generator.tree import Node, listed, optional, sql

JOINS = {
    "JOIN": 8,
    "LEFT JOIN": 7,
    "LEFT SEMI JOIN": 2,
    "LEFT ANTI JOIN": 2,
    "CROSS JOIN": 1,
    "RIGHT JOIN": 3,
    "FULL JOIN": 4,
}
# Spark allows no correlation on a side that a join may fill with NULLs.
CORRELATED_JOINS = {word: JOINS[word] for word in list(JOINS)[:5]}


@dataclass(frozen=True)
class Source:
    node: Node
    columns: tuple
    identity: tuple  # Rows that agree in these columns agree in all.
    is_unique: bool = False  # No two rows agree in them.
    alias: str = ""

    def beside(self, other, node):
        return Source(
            node,
            self.columns + other.columns,
            self.identity + other.identity,
            self.is_unique and other.is_unique,
        )


def aliased(node, alias, columns, written=None):
    """`columns` has the kind of each name."""
    nodes = tuple(sql(f"{alias}.{name}", kind=kind) for name, kind in columns.items())
    return Source(sql(node, written or f" {alias}"), nodes, nodes, alias=alias)


class Sources:
    """`queries` makes the subqueries."""

    def __init__(self, scalars, queries):
        self.scalars = scalars
        self.dice = scalars.dice
        self.queries = queries
        self.common = []  # the names and columns of WITH's tables
        self.repeatable = []  # the uncorrelated subqueries so far, and their columns

    def table(self, name=None):
        self.queries.room -= 1
        source = aliased(name or self.dice.weighted(WEIGHTS), self.queries.name("t"), COLUMNS)
        return replace(source, identity=source.columns[:1], is_unique=True)

    def subquery(self, outer, is_part):
        columns = self.queries.columns()
        node = sql("(", self.queries.query(columns, outer, is_part), ")")
        if outer is None:
            self.repeatable.append((node, columns))
        return aliased(node, self.queries.name("t"), columns)

    def values(self):
        columns = self.queries.columns()
        rows = [
            optional(f"({', '.join(str(self.scalars.literal(k)) for k in columns.values())})")
            for _ in range(self.dice.randint(1, 4))
        ]
        alias = self.queries.name("t")
        node = sql("(VALUES ", listed(rows), ")")
        return aliased(node, alias, columns, f" {alias}({', '.join(columns)})")

    def relation(self, outer=None):
        """One that has an alias. Only a subquery uses `outer`."""
        dice = self.dice
        for known, share in ((self.common, 0.6), (self.repeatable, 0.2)):
            if known and self.queries.has_room(2) and dice.chance(share):
                self.queries.room -= 1
                node, columns = dice.choice(known)
                return aliased(node, self.queries.name("t"), columns)
        if self.queries.has_room() and dice.chance(0.33):
            return self.subquery(outer, is_part=True)
        return self.values() if dice.chance(0.04) else self.table()

    def clause(self, outer=None):
        """Its first relation may use `outer`."""
        dice = self.dice
        if self.queries.has_room() and dice.chance(0.03):
            return self.joined_by_name()
        source = self.relation(outer)
        while self.queries.has_room(0 if outer else 1) and dice.chance(0.36):
            if outer is None and self.queries.has_room() and dice.chance(0.2):
                source = self.lateral(source)
            else:
                source = self.joined(source, dice.weighted(CORRELATED_JOINS if outer else JOINS))
        return self.exploded(source) if outer is None and dice.chance(0.04) else source

    def joined(self, left, word):
        right = self.relation()
        if self.queries.has_room() and self.dice.chance(0.1):
            inner = self.joined(right, self.dice.weighted(JOINS))
            right = replace(inner, node=sql("(", inner.node, ")"), alias=right.alias)
        link = self.scalars.link(Scope(left.columns), Scope(right.columns))
        on = "" if word == "CROSS JOIN" else sql(" ON ", link)
        node = sql(left.node, optional(f" {word} ", right.node, on, defines=right.alias))
        if "SEMI" in word or "ANTI" in word:
            return replace(left, node=node)
        return left.beside(right, node)

    def joined_by_name(self):
        left, right = self.table(), self.table()
        keys = self.dice.some(["k", "n", "d", "s", "big"], 1, 2)
        word = self.dice.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        both = left.beside(
            right, sql(left.node, f" {word} ", right.node, f" USING ({', '.join(keys)})")
        )
        others = [column for column in both.columns if str(column).split(".")[1] not in keys]
        return replace(both, columns=(*(sql(key, kind=COLUMNS[key]) for key in keys), *others))

    def lateral(self, left):
        right = self.subquery(Scope(left.columns), is_part=False)
        word = self.dice.choice(["JOIN", "LEFT JOIN"])
        link = self.scalars.link(Scope(left.columns), Scope(right.columns))
        on = optional(" ON ", link) if self.dice.chance(0.3) else ""
        join = optional(f" {word} LATERAL ", right.node, on, defines=right.alias)
        return left.beside(right, sql(left.node, join))

    def exploded(self, left):
        function, width = self.dice.choice([("explode", 1), ("posexplode", 2)])
        columns = {self.queries.name("c"): "int" for _ in range(width)}
        array = self.scalars.value("ints", Scope(left.columns), 1)
        call = sql(self.dice.choice(["", "OUTER "]), f"{function}(", array, ")")
        alias = self.queries.name("t")
        right = aliased(call, alias, columns, f" {alias} AS {', '.join(columns)}")
        view = optional(" LATERAL VIEW ", right.node, defines=alias)
        return left.beside(right, sql(left.node, view))
