"""Variants in tables that ask for them to be shredded."""

import json

import bergy
import pyarrow.parquet as pq
import pytest
from running import run

pytestmark = pytest.mark.usefixtures("isolated")

USUAL = {"a": 1, "o": {"s": "x", "d": 1.5}, "l": [True], "": 1, "k": 1, "K": 2}
ODD = [
    {"a": "text", "o": [1], "l": {"a": 1}, "rare": "r" * 300},
    {"a": None, "o": {"d": 1.25, "more": {"x": [1, {"y": 2}]}}, "l": [None, 2, False, []]},
    {"a": 2**62, "o": {"s": "y" * 70, "d": 10**30}, "l": []},
    {f"key {n}": n for n in range(300)},
    {},
    [1, {"a": 1}],
    "plain",
    None,
]


def write(values, shreds="true"):
    db = bergy.connect()
    db.sql(f"""CREATE TABLE t (id INT, v VARIANT) TBLPROPERTIES
        ('format-version' = '3', 'write.parquet.shred-variants' = '{shreds}')""")
    rows = ", ".join(f"({n}, {value})" for n, value in enumerate(values))
    db.sql(f"INSERT INTO t VALUES {rows}")
    return db


def parsed(document):
    return f"parse_json('{json.dumps(document)}')"


def stored(db):
    [(path,)] = db.sql("SELECT file_path FROM t.files").rows()
    return pq.ParquetFile(path.removeprefix("file://"))


def typed(db):
    leaves = stored(db).schema
    return {
        leaf.path.replace(".typed_value", ""): leaf.physical_type
        for leaf in leaves
        if leaf.name == "typed_value"
    }


def test_common_members_get_columns_and_every_value_comes_back():
    documents = [USUAL] * 20 + ODD
    db = write([*map(parsed, documents), "NULL"])
    assert typed(db) == {
        "v.K": "INT64",
        "v.a": "INT64",
        "v.l.list.element": "BOOLEAN",
        "v.o.d": "FIXED_LEN_BYTE_ARRAY",
        "v.o.s": "BYTE_ARRAY",
    }
    rows = [row["v"] for row in stored(db).read().to_pylist()]
    assert rows[0]["typed_value"]["a"] == {"value": None, "typed_value": 1}
    assert rows[21]["value"] is None
    assert rows[21]["typed_value"]["a"] == {"value": b"\0", "typed_value": None}
    assert rows[21]["typed_value"]["K"] == {"value": None, "typed_value": None}
    assert (rows[27]["value"], rows[27]["typed_value"], rows[28]) == (b"\0", None, None)
    db.sql("UPDATE t SET id = id + 100")
    texts = [text for (text,) in db.sql("SELECT to_json(v) FROM t ORDER BY id").rows()]
    assert texts.pop() is None
    assert list(map(json.loads, texts)) == documents
    counts = "SELECT value_counts[2], null_value_counts[2] FROM t.files"
    assert db.sql(counts).rows() == [(29, 1)]
    run("check", "--deep", "t")


@pytest.mark.parametrize(
    "value",
    [
        "1.5F",
        "2.5D",
        "X'00FF'",
        "DATE '2026-01-02'",
        "TIMESTAMP '2026-01-02 03:04:05'",
        "TIMESTAMP_NTZ '2026-01-02 03:04:05'",
        "12345678901234567890.12",
    ],
)
def test_each_type_keeps_its_type(value):
    variant = f"CAST({value} AS VARIANT)"
    db = write([variant, variant, parsed(7)])
    assert list(typed(db)) == ["v"]
    shown = "to_json({0}), schema_of_variant({0})"
    [expected] = db.sql(f"SELECT {shown.format(variant)}").rows()
    found = db.sql(f"SELECT {shown.format('v')} FROM t").rows()
    assert found == [expected, expected, ("7", "BIGINT")]


@pytest.mark.parametrize(("values", "shreds"), [([USUAL], "false"), ([{}, None, {}], "true")])
def test_nothing_is_shredded_unasked_or_without_a_type(values, shreds):
    db = write(map(parsed, values), shreds)
    assert typed(db) == {}
    assert [json.loads(text) for (text,) in db.sql("SELECT to_json(v) FROM t").rows()] == values
