"""A large table and a small one, whose rows follow from their ids."""

from dataclasses import dataclass, replace

from generator.dice import Dice
from generator.scans.values import COLUMNS, MOMENTS, PACES, STEPS, Scales

SEEDS_PER_DATABASE = 20

# A row's number on a column's scale, from its place {p} on it and a random number {r}.
ORDERS = {
    "{p}": 6,
    f"({STEPS - 1} - {{p}})": 2,
    f"({{p}} * 5 % {STEPS})": 2,
    "({p} - {p} % 50)": 2,
    f"({{r}} % {STEPS})": 3,
    "({r} % 3 + 199)": 1,
}
# The rows that are NULL, or off the scale: none, some here and there, or whole pages.
HOLES = {"false": 4, "{r} % 9 = 0": 2, "{r} % 499 = 1": 2, "{p} % 130 BETWEEN 50 AND 80": 2}


@dataclass(frozen=True)
class Table:
    name: str
    scales: Scales
    size: int
    values: tuple  # of a column's name and its SQL
    partition: str = ""
    properties: tuple = ()  # of keys and values
    inserts: int = 1
    later: tuple = ()  # statements

    def rows(self, ids):
        """A query of the rows that have these ids."""
        return f"SELECT id, {', '.join(value for _, value in self.values)} FROM range({ids})"

    def creation(self):
        columns = ", ".join(f"{name} {COLUMNS[name].type}" for name, _ in self.values)
        spec = f" PARTITIONED BY ({self.partition})" if self.partition else ""
        properties = [("format-version", self.scales.version), *self.properties]
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in properties)
        yield f"CREATE TABLE {self.name} (id BIGINT, {columns}){spec} TBLPROPERTIES ({pairs})"
        for part in range(self.inserts):
            first, end = (self.size * each // self.inserts for each in (part, part + 1))
            yield f"INSERT INTO {self.name} {self.rows(f'{first}, {end}')}"
        yield from self.later

    def smaller(self):
        for field in ("later", "properties", "values"):
            items = getattr(self, field)
            for place, item in enumerate(items):
                rest = [(item[0], "NULL")] if field == "values" else []
                if [item] != rest:
                    yield replace(self, **{field: (*items[:place], *rest, *items[place + 1 :])})
        if self.partition:
            yield replace(self, partition="")
        if self.inserts > 1:
            yield replace(self, inserts=1)


def random_value(dice, scales, name, size):
    def filled(choices):
        chance = f"int(pmod(xxhash64(id, {dice.randrange(999)}), 1000003))"
        return dice.weighted(choices).format(p=f"int(id * {STEPS} DIV {size} % {STEPS})", r=chance)

    value = scales.value(name, filled(ORDERS))
    odd = [f"CAST({each} AS {COLUMNS[name].type})" for each in COLUMNS[name].oddities]
    if odd and dice.chance(0.6):
        cases = " ".join(f"WHEN {place} THEN {each}" for place, each in enumerate(odd))
        value = f"if({filled(HOLES)}, CASE id % {len(odd)} {cases} END, {value})"
    return f"if({filled(HOLES)}, NULL, {value})"


def random_table(dice, name, scales, size):
    values = [(each, random_value(dice, scales, each, size)) for each in scales.names()]
    return Table(name, scales, size, tuple(values))


def random_properties(dice):
    mode = dice.weighted({"merge-on-read": 2, "copy-on-write": 1})
    properties = {f"write.{verb}.mode": mode for verb in ("delete", "update", "merge")}
    properties |= {
        "write.format.default": dice.weighted({"parquet": 18, "orc": 1, "avro": 1}),
        "write.parquet.page-row-limit": dice.choice([16, 50, 333, 20000]),
        "write.parquet.page-size-bytes": dice.choice([1000, 4000, 1048576]),
        "write.parquet.page-version": dice.choice(["v1", "v2"]),
        "write.parquet.dict-size-bytes": dice.choice([100, 2097152, 2097152]),
        "write.parquet.row-group-size-bytes": dice.choice([30000, 100000, 134217728]),
        "write.metadata.metrics.default": dice.weighted({"truncate(16)": 4, "counts": 1}),
    }
    for name in dice.some(["n", "x", "s", "ts"], 0, 1):
        properties[f"write.parquet.bloom-filter-enabled.column.{name}"] = "true"
    return tuple(properties.items())


def database(seed):
    """The tables of that seed, which it shares with its neighbours."""
    dice = Dice(f"large tables {seed // SEEDS_PER_DATABASE}")
    pace = dice.choices(list(PACES), [4, 3, 1, 1])[0]
    scales = Scales(dice.choice(MOMENTS), pace, dice.choice([2, 3]))
    size = dice.choice([1500, 3000, 5000])
    # Threads share a row group, and the cache holds it in parts, only if it is very long.
    if is_huge := seed // SEEDS_PER_DATABASE % 25 == 24:
        size = 260_000
    unit = PACES[scales.pace]
    partitions = {"": 6, f"{unit}(ts)": 2, f"{unit}(ntz)": 1, "years(d)": 1, "bucket(3, d)": 1}
    deletes = {
        "DELETE FROM large WHERE id % 11 = 3": 2,
        f"DELETE FROM large WHERE id BETWEEN {size // 3} AND {size // 2}": 2,
        "UPDATE large SET k = 9 WHERE id % 97 = 0": 1,
    }
    large = replace(
        random_table(dice, "large", scales, size),
        partition=dice.weighted(partitions),
        properties=random_properties(dice),
        inserts=dice.randint(1, 3),
        later=tuple(dice.weighted(deletes) for _ in range(dice.randint(0, 2))),
    )
    if is_huge:
        one_group = {"write.parquet.row-group-size-bytes": 1 << 30}
        one_group["write.parquet.page-row-limit"] = dice.choice([7000, 20000])
        large = replace(large, partition="", inserts=1, properties=tuple(one_group.items()))
    return large, random_table(dice, "small", scales, 40)
