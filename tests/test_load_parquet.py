"""bergy load: Parquet files that others wrote."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loading import load, refusal, save, table, types
from running import rows

pytestmark = pytest.mark.usefixtures("isolated")


def parquet(name, columns, **options):
    pq.write_table(pa.table(columns), name, **options)
    return name


def test_types_are_kept_or_widened():
    columns = {
        "small": pa.array([1], pa.int8()),
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "money": pa.array([Decimal("1.50")], pa.decimal128(9, 2)),
        "millis": pa.array([1500], pa.timestamp("ms")),
        "nanos": pa.array([1000], pa.timestamp("ns", "UTC")),
        "none": pa.array([None]),
        "tags": pa.array([[("k", [1])]], pa.map_(pa.string(), pa.list_(pa.int64()))),
    }
    load("-", stdin=Path(parquet("a.parquet", columns)).read_bytes())
    assert list(types().values()) == [
        *("int", "decimal(20,0)", "decimal(9,2)", "timestamp_ntz", "timestamp", "string"),
        "map<string,array<bigint>>",
    ]
    times = ("1970-01-01 00:00:01.5", "1970-01-01 00:00:00.000001")
    assert table() == [(1, 2**64 - 1, Decimal("1.5"), *times, None, {"k": [1]})]


def test_files_that_differ_meet_by_name_at_any_depth():
    parquet("a.parquet", {"id": pa.array([1], pa.int32()), "at": [{"x": 1, "y": "a"}]})
    parquet("b.parquet", {"AT": [{"z": True, "X": 2}], "id": [2**40]})
    load("*.parquet", save("c.csv", "id,more\n3,m\n"))
    assert table() == [
        (1, {"x": 1, "y": "a", "z": None}, None),
        (3, None, "m"),
        (2**40, {"x": 2, "y": None, "z": True}, None),
    ]


def test_the_field_ids_of_another_table_do_not_count():
    rows("CREATE TABLE s AS SELECT 1 a, 2 b, array(named_struct('c', 3, 'd', 4)) l")
    rows("CREATE TABLE t (l ARRAY<STRUCT<d: INT, c: BIGINT>>, b INT, a INT)")
    load("warehouse/local/default/s/data/*.parquet")
    assert table("* FROM t") == [([{"d": 4, "c": 3}], 2, 1)]


@pytest.mark.parametrize(
    ("kind", "values", "stored"),
    [
        ("INT", pa.array([2.0, 2.5]), 2),
        ("INT", pa.array([2, 2**31]), 2),
        ("INT", pa.array(["7", "007"]), 7),
        ("FLOAT", pa.array([0.5, 0.1]), Decimal("0.5")),
        ("DOUBLE", pa.array([2, 2**53 + 1]), 2),
        ("DECIMAL(9, 2)", pa.array([19.99, 1.005]), Decimal("19.99")),
        ("DECIMAL(9, 1)", pa.array([Decimal("1.50"), Decimal("1.55")]), Decimal("1.5")),
        ("DATE", pa.array([datetime(2026, 3, 4), datetime(2026, 3, 4, 1)]), "2026-03-04"),
        ("TIMESTAMP", pa.array([0, 1], pa.timestamp("ns", "UTC")), "1970-01-01 00:00:00"),
        ("ARRAY<INT>", pa.array([[1.0, None], [1.5]]), [1, None]),
    ],
)
def test_a_value_of_another_type_is_taken_only_if_nothing_is_lost(kind, values, stored):
    rows(f"CREATE TABLE t (v {kind})")
    good = parquet("good.parquet", {"v": values[:1]})
    message = refusal(good, parquet("bad.parquet", {"v": values}))
    assert "bad.parquet, row 2, column v: " in message
    assert "does not fit exactly" in message
    load(good)
    assert table() == [(stored,)]


def test_int96_is_in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    load(parquet("a.parquet", {"v": [datetime(1970, 1, 2)]}, use_deprecated_int96_timestamps=True))
    assert table("unix_seconds(v) FROM t") == [(86400,)]


def test_what_the_table_cannot_take_is_named():
    rows("CREATE TABLE t (id BIGINT NOT NULL, v INT)")
    for columns, message in [
        ({"id": [1, None]}, "a.parquet, row 2, column id: it is NOT NULL"),
        ({"id": [1], "v": [[1]]}, "a.parquet: column v has type array<bigint>"),
        ({"id": [1], "w": [1]}, "a.parquet has column w, which"),
        ({"id": [1], "ID": [1]}, "a.parquet: it has two columns called ID"),
    ]:
        assert message in refusal(parquet("a.parquet", columns))


def test_a_merge():
    load(parquet("a.parquet", {"id": [1, 2], "v": ["a", "b"]}))
    parquet("b.parquet", {"id": [2, 3], "v": ["B", "c"]})
    message = refusal("a.parquet", "b.parquet", "--merge-on", "id")
    assert "b.parquet, row 1, column id: the key is the same as at a.parquet, row 2" in message
    load("b.parquet", save("c.csv", "id,v\n1,A\n"), "--merge-on", "id")
    assert table() == [(1, "A"), (2, "B"), (3, "c")]


def test_a_merge_keeps_the_fields_that_a_file_lacks():
    load(parquet("a.parquet", {"id": [1], "s": [{"a": 1, "b": 2}]}))
    load(parquet("b.parquet", {"id": [1], "s": [{"a": 9}]}), "--merge-on", "id")
    assert table() == [(1, {"a": 9, "b": 2})]


def test_values_in_the_names_of_folders_are_loaded():
    save("in/month=04/b.csv", "id\n2\n")
    save("in/month=05/c.csv", "id,month\n3,6\n")
    Path("in/month=03").mkdir()
    parquet("in/month=03/a.parquet", {"id": [1]})
    rows("CREATE TABLE t (id INT, month INT NOT NULL)")
    load("in")
    assert table() == [(1, 3), (2, 4), (3, 6)]
    message = refusal(save("month=may/a.csv", "id\n4\n"))
    assert "month=may/a.csv, column month: 'may' in its path does not fit in type int" in message
    assert "--ignore-folder-names leaves it out" in refusal(save("run=1/a.csv", "id,month\n4,7\n"))
    load("run=1/a.csv", "--ignore-folder-names")
    assert table()[-1] == (4, 7)
