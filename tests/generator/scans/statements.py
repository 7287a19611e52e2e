"""A seed's zone, change and query, parted by "; ". None of them can fail.

A filter compares a function of a column with the same function of a value on its scale, so its
ranges end among the rows.
"""

from generator.dice import Dice, lines
from generator.scans.tables import database
from generator.scans.values import COLUMNS, MOMENTS, STEPS, TEXTS, TIMES, UNORDERED
from generator.tree import any_of, listed, optional, sql

COMPARISONS = {"=": 6, "<": 2, "<=": 2, ">": 2, ">=": 2, "<>": 1, "<=>": 1, "IS DISTINCT FROM": 1}
# Their results may fall where the clocks change.
ON_CLOCKS = lines("""
    to_date({}) ; CAST({} AS TIMESTAMP) ; CAST({} AS TIMESTAMP_NTZ) ; CAST({} AS STRING)
    date_trunc('day', {}) ; date_trunc('hour', {}) ; date_trunc('minute', {})
    date_format({}, 'yyyy-MM-dd HH:mm') ; date_format({}, 'yyyyMMddHH') ; ({} + INTERVAL 1 DAY)
    unix_millis(timestamp({})) ; from_utc_timestamp(timestamp({}), current_timezone())
    to_utc_timestamp(timestamp({}), current_timezone())""")
OF_TIMES = ON_CLOCKS + lines("""
    year({}) ; try_cast({} AS TIMESTAMP_NS) ; trunc({}, 'MM') ; trunc({}, 'week') ; system.days({})
    date_trunc('month', {}) ; date_format({}, 'yyyy-MM') ; date_format({}, 'yyyy-MM-dd hh')
    date_add({}, 3) ; date_sub({}, 1) ; add_months({}, 1) ; last_day({}) ; next_day({}, 'MO')
    unix_timestamp({}) ; unix_date(date({})) ; year(date_add({}, 1)) ; ({} - INTERVAL 90 MINUTES)
    ({} + INTERVAL 1 MONTH) ; datediff(DATE '2000-01-01', {})
    to_date(from_utc_timestamp(timestamp({}), 'America/St_Johns'))""")
OF_INTEGERS = lines("""
    try_cast({} AS INT) ; try_cast({} AS TINYINT) ; CAST({} AS DECIMAL(22, 2)) ; double({})
    float({}) ; bigint({}) ; try_cast({} AS DECIMAL(3, 1)) ; try_cast({} AS TIMESTAMP)""")
OF_TEXT = lines("{} ; {} ; upper({}) ; right({}, 2) ; coalesce({}, 'k200') ; nullif({}, 'k')")
FORMS = {
    **dict.fromkeys(TIMES, OF_TIMES),
    **dict.fromkeys(("n", "big"), OF_INTEGERS),
    **dict.fromkeys(TEXTS, OF_TEXT),
    "f": ["double({})"],
    "x": ["float({})", "try_cast({} AS INT)"],
    "m": ["int({})", "CAST({} AS DECIMAL(8, 1))", "CAST({} AS DECIMAL(20, 5))", "double({})"],
    "st": ["{}.x", "{}.at", "to_date({}.at)"],
    "xs": ["size({})"],
    "kv": ["{}['k']"],
    "va": ["CAST({} AS INT)"],
}
# Each part of a time repeats within those before it.
PARTS = [
    ["year({})", "extract(YEAR FROM {})"],
    ["month({})", "month({})", "quarter({})", "weekofyear({})", "dayofyear({})"],
    ["day({})", "day({})", "dayofweek({})", "weekday({})"],
    ["hour({})"],
    ["minute({})"],
]
ALTERATIONS = [
    ["ALTER COLUMN n TYPE BIGINT"],
    ["ALTER COLUMN f TYPE DOUBLE"],
    ["ALTER COLUMN m TYPE DECIMAL(25, 2)"],
    ["DROP COLUMN s", "ADD COLUMN s STRING"],
    ["DROP COLUMN st.x", "ADD COLUMN st.x DOUBLE"],
    ["RENAME COLUMN n TO other", "RENAME COLUMN k TO n", "RENAME COLUMN other TO k"],
    ["ALTER COLUMN ts FIRST"],
]


def texts(columns):
    """Text tells -0.0 from 0.0."""
    return any_of(f"{'hex' if each == 't1.bytes' else 'string'}({each})" for each in columns)


def digest(columns):
    return sql("count(*), bit_xor(xxhash64(", texts(columns), "))")


class Statements:
    def __init__(self, dice, table):
        self.dice = dice
        self.table = table
        self.names = table.scales.names()
        self.ordered = [name for name in self.names if name not in UNORDERED]
        self.focus = dice.choice([dice.randrange(STEPS), round(dice.gauss(STEPS / 2, 15))])

    def name(self):
        times = [name for name in self.names if name in TIMES]
        return self.dice.choice(self.dice.choice([times, times, self.names, self.names, TEXTS]))

    def constant(self, name):
        dice, column = self.dice, COLUMNS[name]
        if dice.chance(0.12) and column.oddities:
            return f"CAST({dice.choice(column.oddities)} AS {column.type})"
        if dice.chance(0.02):
            return f"CAST(NULL AS {column.type})"
        number = self.focus + dice.choice([0, 0, 1, 3, 20, 150]) * dice.choice([-1, 1])
        return self.table.scales.value(name, number % STEPS)

    def form(self, name):
        is_bare = name not in UNORDERED and self.dice.chance(0.25)
        return "{}" if is_bare else self.dice.choice(FORMS.get(name, ["{}"]))

    def comparison(self, subject, name, form):
        dice = self.dice
        a, b, c = (form.format(self.constant(name)) for _ in range(3))
        word, operator = dice.weighted({"": 5, "NOT ": 1}), dice.weighted(COMPARISONS)
        many = (form.format(self.constant(name)) for _ in range(14))
        tests = {
            f"{subject} {operator} {a}": 12,
            f"{a} {operator} {subject}": 2,
            f"{subject} {word}BETWEEN {a} AND {b}": 4,
            f"{subject} {word}IN ({a}, {b}, {c})": 3,
            f"{subject} {word}IN ({', '.join(many)})": 1,
            f"{subject} IS {word}NULL": 2,
            f"{subject} IS NULL OR {subject} {operator} {a}": 2,
        }
        if name in TEXTS:
            tests[f"{word}startswith({subject}, left({a}, length({a}) - 1))"] = 5
            tests[f"{subject} {word}LIKE '%{dice.randrange(40)}{dice.choice(['', '%', '_'])}'"] = 8
        return sql(f"({dice.weighted(tests)})", kind="test")

    def parts(self, alias, name):
        forms = [self.dice.choice(level) for level in PARTS[: self.dice.randint(2, len(PARTS))]]
        column, constant = f"{alias}.{name}", self.constant(name)
        tests = [f"{form.format(column)} = {form.format(constant)}" for form in forms[:-1]]
        tests.append(self.comparison(forms[-1].format(column), name, forms[-1]))
        self.dice.shuffle(tests)
        return sql("(", any_of(tests, " AND "), ")", kind="test")

    def test(self, alias, name=None, depth=2):
        dice = self.dice
        name = name if name and dice.chance(0.6) else self.name()
        if depth > 0 and dice.chance(0.35):
            tests = [self.test(alias, name, depth - 1) for _ in range(dice.randint(2, 3))]
            joined = any_of(tests, dice.choice([" AND ", " OR "]))
            return sql(dice.weighted({"((": 4, "(NOT (": 1}), joined, "))", kind="test")
        if name in TIMES and dice.chance(0.3):
            return self.parts(alias, name)
        if dice.chance(0.1):
            first = self.focus * self.table.size // STEPS
            last = first + dice.choice([0, 1, 70, 2500])
            return sql(f"({alias}.id BETWEEN {first} AND {last})", kind="test")
        form = self.form(name)
        return self.comparison(form.format(f"{alias}.{name}"), name, form)

    def where(self, alias, share=1):
        return optional(" WHERE ", self.test(alias)) if self.dice.chance(share) else ""

    def shown(self):
        names = ["id", *self.dice.some([*self.names, "_pos"], 0, 4)]
        return [f"t1.{name}" for name in names]

    def filtered(self):
        return sql("SELECT ", digest(self.shown()), " FROM large t1", self.where("t1"))

    def at_the_change(self):
        """Several filters on times, whose constants lie where the clocks change."""
        dice = self.dice

        def counted():
            self.focus = STEPS // 2 + dice.randint(-60, 60) // self.table.scales.pace
            name = dice.choice([each for each in self.names if each in TIMES and each != "d"])
            form = dice.choice(ON_CLOCKS)
            test = self.comparison(form.format(f"t1.{name}"), name, form)
            test = self.parts("t1", name) if dice.chance(0.2) else test
            return sql("SELECT count(*), sum(id) FROM large t1 WHERE ", test)

        return any_of([counted() for _ in range(5)], " UNION ALL ")

    def ends(self):
        name = self.dice.choice(self.ordered)
        calls = any_of(["count(*)", f"min({name})", f"max({name})"][: self.dice.randint(1, 3)])
        return sql("SELECT ", calls, " FROM large t1", self.where("t1", 0.9))

    def grouped(self):
        keys = self.dice.some(self.ordered, 1, 2)
        rows = sql("SELECT sum(id) id, count(*) n FROM large t1", self.where("t1", 0.7))
        rest = f" GROUP BY {', '.join(f't1.{key}' for key in keys)})"
        return sql("SELECT ", digest(["id", "n"]), " FROM (", rows, rest)

    def first(self):
        dice = self.dice
        key = dice.choice(self.ordered) + dice.choice(["", " DESC"])
        key += dice.choice(["", " NULLS FIRST", " NULLS LAST"])
        order = f" ORDER BY t1.{key}, t1.id LIMIT {dice.choice([1, 5, 40])}"
        return sql("SELECT ", texts(self.shown()), " FROM large t1", self.where("t1", 0.5), order)

    def link(self):
        name = self.dice.choice(["id", *self.ordered])
        form = self.form(name) if self.dice.chance(0.2) else "{}"
        operator = self.dice.weighted({"=": 8, "<=>": 1})
        on = f"{form.format(f't1.{name}')} {operator} {form.format(f't2.{name}')}"
        return sql(on, optional(" AND ", self.test("t1")) if self.dice.chance(0.3) else "")

    def joined(self):
        kind = self.dice.weighted({"": 6, "LEFT ": 1, "RIGHT ": 2, "SEMI ": 2, "ANTI ": 1})
        few = f"(SELECT * FROM small t3 WHERE id % {self.dice.choice([1, 7, 39])} = 0) t2"
        rows = sql(f" FROM large t1 {kind}JOIN {few} ON ", self.link(), self.where("t1", 0.3))
        return sql("SELECT ", digest(self.shown()), rows)

    def derived(self):
        """Its filter names a column that a query within computes."""
        name = self.dice.choice([each for each in self.names if each in TIMES])
        form = self.form(name)
        inner = f"SELECT id, {form.format(name)} c FROM large t2"
        rows = self.dice.choice(
            [
                inner,
                f"WITH w AS ({inner}) SELECT * FROM w",
                f"SELECT c, max(id) id FROM ({inner}) GROUP BY c",
                f"SELECT c, max(id) id FROM ({inner}) GROUP BY ROLLUP (c)",
                f"{inner} UNION ALL {inner.replace('large', 'small')}",
                f"{inner} EXCEPT {inner} WHERE k = 3",
                f"{inner} ORDER BY id LIMIT 900",
                f"SELECT t3.id, c FROM small t3 LEFT JOIN ({inner}) t4 ON t4.id = t3.id * 90",
            ]
        )
        test = self.comparison("c", name, form)
        return sql("SELECT ", digest(["id", "c"]), f" FROM ({rows}) t1 WHERE ", test)

    def change(self):
        dice, size = self.dice, self.table.size
        name = dice.choice([name for name in self.names if name not in TIMES])
        assignment = f" SET {name} = {self.constant(name)}"
        merge = "MERGE INTO large t1 USING small t2 ON t1.id % 41 = t2.id AND "
        action = dice.choice(["DELETE", "UPDATE" + assignment])
        match dice.choice(["delete", "delete", "update", "merge", "insert", "alter"]):
            case "delete":
                return sql("DELETE FROM large t1", self.where("t1"))
            case "update":
                return sql("UPDATE large t1", assignment, self.where("t1"))
            case "merge":
                return sql(merge, self.test("t1"), " WHEN MATCHED THEN ", action)
            case "insert":
                return f"INSERT INTO large {self.table.rows(f'{size}, {2 * size}, 37')}"
        return listed((f"ALTER TABLE large {each}" for each in dice.choice(ALTERATIONS)), "; ")


def statement(seed):
    dice = Dice(f"scan {seed}")
    table = database(seed)[0]
    maker = Statements(dice, table)
    zone = (table.scales.moment if dice.chance(0.85) else dice.choice(MOMENTS)).zone
    shapes = {maker.filtered: 7, maker.at_the_change: 4, maker.ends: 2, maker.grouped: 2}
    query = dice.weighted(shapes | {maker.first: 3, maker.joined: 3, maker.derived: 3})()
    change = optional(maker.change(), "; ") if dice.chance(0.15) else ""
    return sql(f"SET TIME ZONE '{zone}'; ", change, query)
