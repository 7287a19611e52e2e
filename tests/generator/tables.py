"""Tiny tables whose values collide often, and the ways that Bergy stores them."""

from dataclasses import dataclass, replace

from generator.dice import Dice, lines

SEEDS_PER_DATABASE = 50

# By kind. The doubles add up exactly, in any order. No text has a comma or a bracket.
VALUES = {
    "int": lines("0 ; 1 ; 1 ; 2 ; 2 ; 3 ; 4 ; 5 ; -1 ; -2"),
    "long": lines("0L ; 1L ; 2L ; 3L ; -4L ; 300L ; 40000L ; 6000000000L ; -6000000000L"),
    "double": lines("""0.0D ; -0.0D ; 1.0D ; 2.0D ; 1.5D ; -2.25D ; double('NaN') ; double('NaN')
        double('inf') ; double('-inf')"""),
    "decimal": lines("0.00 ; 1.00 ; 2.00 ; 1.50 ; -0.25 ; 2.75 ; 300.10"),
    "string": lines("'' ; 'a' ; 'a' ; 'ab' ; 'b' ; 'B' ; '1' ; '2' ; 'longer than a prefix'"),
    "boolean": ["true", "false"],
    "date": lines("DATE '2024-01-31' ; DATE '2024-02-01' ; DATE '2024-02-02' ; DATE '1969-12-31'"),
    "ints": lines("array(1) ; array(1, 2) ; array(2, 2, NULL) ; array(3, 0, 1) ; array()"),
}
TYPES = {
    "int": "INT",
    "long": "BIGINT",
    "double": "DOUBLE",
    "decimal": "DECIMAL(6, 2)",
    "string": "STRING",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "ints": "ARRAY<INT>",
}
# Every table has these. `id` is unique and never NULL.
COLUMNS = {
    "id": "int",
    "k": "int",
    "n": "int",
    "big": "long",
    "d": "double",
    "m": "decimal",
    "s": "string",
    "b": "boolean",
    "dt": "date",
    "xs": "ints",
}
# The least and the most rows of each table, and how often a statement picks it.
SIZES = {"p": (6, 10), "q": (5, 8), "r": (1, 4), "e": (0, 0)}
WEIGHTS = {"p": 20, "q": 16, "r": 6, "e": 1}
PARTITIONS = lines("k ; s ; b ; bucket(2, n) ; truncate(2, k) ; months(dt) ; b, bucket(2, id)")
DOOMED = 99  # the id of rows that are deleted before any statement runs


@dataclass(frozen=True)
class Layout:
    partition: str = ""
    inserts: int = 1
    version: int = 2
    mode: str = "copy-on-write"
    file_format: str = "parquet"
    has_deletes: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    rows: tuple  # of literals, in the order of COLUMNS
    layout: Layout = Layout()

    def creation(self):
        """The statements that make it in Bergy."""
        layout = self.layout
        columns = ", ".join(f"{name} {TYPES[kind]}" for name, kind in COLUMNS.items())
        spec = f" PARTITIONED BY ({layout.partition})" if layout.partition else ""
        properties = {"format-version": layout.version, "write.format.default": layout.file_format}
        properties |= {f"write.{verb}.mode": layout.mode for verb in ("delete", "update", "merge")}
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        yield f"CREATE TABLE {self.name} ({columns}){spec} TBLPROPERTIES ({pairs})"
        for start in range(min(layout.inserts, len(self.rows))):
            rows = self.rows[start :: layout.inserts]
            doomed = [(str(DOOMED), *rows[0][1:])] * layout.has_deletes
            yield f"INSERT INTO {self.name} {values_of([*doomed, *rows])}"
            if start == 0 and len(self.rows) % 2:  # so that some counts are stale
                yield f"ANALYZE TABLE {self.name} COMPUTE STATISTICS"
        if layout.has_deletes:
            yield f"DELETE FROM {self.name} WHERE id = {DOOMED}"

    def smaller(self):
        if self.layout != Layout():
            yield replace(self, layout=Layout())
        rows = self.rows
        for width in sorted({len(rows), len(rows) // 2, 1} - {0}, reverse=True):
            for start in range(0, len(rows), width):
                yield replace(self, rows=rows[:start] + rows[start + width :])

    def query(self):
        """Its rows, from no storage."""
        columns = ", ".join(
            f"CAST(col{place} AS {TYPES[kind]}) AS {name}"
            for place, (name, kind) in enumerate(COLUMNS.items(), 1)
        )
        rows = values_of(self.rows or [["NULL"] * len(COLUMNS)])
        return f"SELECT {columns} FROM {rows}" + ("" if self.rows else " WHERE false")


def values_of(rows):
    return "VALUES " + ", ".join(f"({', '.join(row)})" for row in rows)


def contents(name):
    """The query that shows what a change left in a table."""
    shown = [f"array_join({c}, '|', '?')" if kind == "ints" else c for c, kind in COLUMNS.items()]
    return f"SELECT {', '.join(shown)} FROM {name}"


def random_column(dice, kind, size):
    """Some have no NULL, only NULLs or one value, since statistics then let the optimiser act."""
    values = VALUES[kind] if dice.chance(0.7) else dice.some(VALUES[kind], 1, 4)
    nulls = dice.weighted({0: 12, 0.2: 32, 0.5: 3, 1: 1})
    return ["NULL" if dice.chance(nulls) else dice.choice(values) for _ in range(size)]


def random_table(dice, name):
    size = dice.randint(*SIZES[name])
    columns = [random_column(dice, kind, size) for kind in list(COLUMNS.values())[1:]]
    ids = map(str, dice.sample(range(size), size))
    version = dice.weighted({1: 1, 2: 5, 3: 4})
    merges = version > 1 and dice.chance(0.55)
    layout = Layout(
        partition=dice.choice(PARTITIONS) if dice.chance(0.4) else "",
        inserts=dice.randint(1, 3),
        version=version,
        mode="merge-on-read" if merges else "copy-on-write",
        file_format=dice.weighted({"parquet": 10, "orc": 1, "avro": 1}),
        has_deletes=merges and dice.chance(0.5),
    )
    return Table(name, tuple(zip(ids, *columns, strict=True)), layout)


def database(seed):
    """The tables of that seed, which it shares with its neighbours."""
    dice = Dice(f"tables {seed // SEEDS_PER_DATABASE}")
    return tuple(random_table(dice, name) for name in SIZES)
