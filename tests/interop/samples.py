"""A column of every v2 type, with values on both sides of zero and of 1970."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from math import inf, nan
from uuid import UUID

from engines import Map

MOMENTS = [
    datetime(1969, 12, 31, 23, 59, 59, 500000),
    datetime(2026, 1, 2, 3, 4, 5, 678901),
    datetime(1970, 1, 1),
]
# Java compares UUIDs as signed numbers, and so wrongly prunes a file with values on both sides of
# 2**127. The first two, which share a file where Spark filters, are on one side.
UUIDS = [UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7"), UUID(int=2**127), UUID(int=1)]


def decimals(*texts):
    return [Decimal(text) for text in texts]


# Name: (type, three values).
PRIMITIVES = {
    "flag": ("BOOLEAN", [False, True, True]),
    "i": ("INT", [-1, 2**31 - 1, 34]),
    "l": ("BIGINT", [-(2**62), 2**63 - 1, 0]),
    "f": ("FLOAT", [-1.5, 0.25, 1024.0]),
    "d": ("DOUBLE", [-inf, 0.125, nan]),  # PyIceberg rounds partition values to 32 bits
    "d9": ("DECIMAL(9,2)", decimals("-0.05", "10.65", "1.28")),
    "d18": ("DECIMAL(18,2)", decimals("-1.28", "9999999999999999.99", "0.00")),
    "d38": ("DECIMAL(38,4)", decimals("-5.0000", "9" * 34 + ".9999", "0.0001")),
    "dt": ("DATE", [date(1969, 12, 31), date(2017, 11, 16), date(1500, 3, 1)]),
    "tm": ("TIME", [time(0), time(23, 59, 59, 999999), time(1, 2, 3, 500000)]),
    "ts": ("TIMESTAMP", [moment.replace(tzinfo=UTC) for moment in MOMENTS]),
    "ntz": ("TIMESTAMP_NTZ", MOMENTS),
    "s": ("STRING", ["", "é💰x and more than sixteen characters", "iceberg"]),
    "u": ("UUID", UUIDS),
    "fx": ("FIXED(3)", [b"\x00\x01\x02", b"\xff\x00\x80", b"abc"]),
    "bin": ("BINARY", [b"\x00", b"\x80" + bytes(range(20)), b"\xff\x01"]),
}
NESTED = {
    "st": (
        "STRUCT<a: INT, b: STRUCT<c: STRING>>",
        [{"a": 1, "b": {"c": "x"}}, {"a": None, "b": {"c": None}}, {"a": 3, "b": None}],
    ),
    "ls": ("ARRAY<INT>", [[1, None, 3], [], [4]]),
    "mp": ("MAP<STRING, DOUBLE>", [Map(a=1.5, b=None), Map(), Map(c=-2.0)]),
    "deep": (
        "MAP<INT, ARRAY<STRUCT<day: DATE>>>",
        [Map({1: [{"day": date(2026, 1, 2)}]}), Map({2: [], 3: None}), Map({4: [{"day": None}]})],
    ),
}
COLUMNS = PRIMITIVES | NESTED


def supported(names, engine):
    return [name for name in names if COLUMNS[name][0] not in engine.unsupported_types]


def schema(names):
    return ", ".join(["id INT NOT NULL", *(f"{name} {COLUMNS[name][0]}" for name in names)])


def sample(names, first_id=0):
    """Four rows, of which the last is all NULL."""
    return [
        {"id": first_id + n} | {name: [*COLUMNS[name][1], None][n] for name in names}
        for n in range(4)
    ]
