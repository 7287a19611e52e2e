"""Window functions whose values do not depend on how ties are ordered."""

from generator.dice import lines
from generator.tree import any_of, listed, optional, sql, tied

# These treat all ties alike.
RANKS = {"int": ["rank()", "dense_rank()"], "ratio": ["percent_rank()", "cume_dist()"]}
# These need a total order, and the last also take a frame.
NUMBERINGS = ["row_number()", "row_number()", "ntile({small})"]
NEIGHBOURS = lines("""lag({T}) ; lead({T}) ; lag({T}, {small}, {literal}) ; lead({T}, {small})
    lag({T}, {small}){nulls} ; lead({T}){nulls} ; lead({T}, 0)""")
PICKS = lines("first_value({T}){nulls} ; last_value({T}){nulls} ; nth_value({T}, {small}){nulls}")

# In their order.
BOUNDS = lines("""UNBOUNDED PRECEDING ; 3 PRECEDING ; 1 PRECEDING ; 0 PRECEDING ; CURRENT ROW
    0 FOLLOWING ; 1 FOLLOWING ; 2 FOLLOWING ; UNBOUNDED FOLLOWING""")
PEER_BOUNDS = ["UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"]
RANGE_KINDS = ("int", "long", "double", "decimal", "date")


class Windows:
    """Those of one select list. Rows that agree in `identity` agree in all the columns of `scope`.

    Such twins can swap places unseen in one total order, but not in two. So there is a second only
    if `is_unique` says that there are no twins.
    """

    def __init__(self, scalars, scope, identity, is_unique):
        self.scalars = scalars
        self.dice = scalars.dice
        self.scope = scope.plain()
        self.identity = identity
        self.is_unique = is_unique
        self.may_order = bool(identity)

    def call(self, kind):
        dice = self.dice
        if self.may_order and dice.chance(0.55):
            self.may_order = self.is_unique
            function, order = self.by_position(kind)
        else:
            function, order = self.by_value(kind)
        return self.over(function, order, kind)

    def rank(self):
        if self.dice.chance(0.6):
            return self.over("row_number()", self.total_order(), "int")
        order = sql(" ORDER BY ", self.sort_key(self.key()))
        return self.over(self.dice.choice(RANKS["int"]), order, "int")

    def over(self, function, order, kind):
        keys = [self.key() for _ in range(self.dice.weighted({0: 3, 1: 6, 2: 2}))]
        partition = optional("PARTITION BY ", any_of(keys)) if keys else ""
        return sql(function, " OVER (", partition, order, ")", kind=kind)

    def total_order(self):
        leading = [optional(self.sort_key(self.key())) for _ in range(self.dice.randint(0, 2))]
        last = [tied(self.sort_key(column)) for column in self.identity]
        return sql(" ORDER BY ", listed([*leading, *last]))

    def by_position(self, kind):
        dice = self.dice
        order = self.total_order()
        if dice.chance(0.45):
            forms = NUMBERINGS if kind == "int" and dice.chance(0.6) else NEIGHBOURS
            return self.function(forms, kind), order
        function = self.function(PICKS, kind) if dice.chance(0.4) else self.aggregate(kind)
        return function, sql(order, self.frame("ROWS", BOUNDS) if dice.chance(0.85) else "")

    def by_value(self, kind):
        dice = self.dice
        keys = any_of(self.sort_key(self.key()) for _ in range(dice.randint(1, 2)))
        if kind in RANKS and dice.chance(0.3):
            return dice.choice(RANKS[kind]), sql(" ORDER BY ", keys)
        function = self.aggregate(kind)
        measures = [column for column in self.scope.columns if column.kind in RANGE_KINDS]
        if measures and dice.chance(0.4):
            key = self.sort_key(dice.choice(measures))
            return function, sql(" ORDER BY ", key, self.frame("RANGE", BOUNDS))
        frame = self.frame("RANGE", PEER_BOUNDS) if dice.chance(0.5) else ""
        return function, optional(" ORDER BY ", keys, frame) if dice.chance(0.5) else ""

    def frame(self, unit, bounds):
        start = self.dice.randrange(len(bounds) - 1)
        end = self.dice.randrange(max(start, 1), len(bounds))
        return optional(f" {unit} BETWEEN {bounds[start]} AND {bounds[end]}")

    def function(self, forms, kind):
        form = self.dice.choice(forms)
        if kind == "decimal" and "{literal}" in form:  # The default must fit in the value's type.
            form = form.replace("{T}", "CAST({T} AS DECIMAL(30, 2))")
        return self.scalars.filled(form, "", self.scope, 1, kind)

    def aggregate(self, kind):
        return self.scalars.aggregate(kind, self.scope, is_window=True)

    def key(self):
        kind = self.scalars.kind(self.scope)
        if self.dice.chance(0.7):
            return self.scalars.column(kind, self.scope)
        return self.scalars.value(kind, self.scope, 1)

    def sort_key(self, value):
        return sql(value, self.scalars.direction())
