"""The Python package beside pandas, Polars and DuckDB."""

import datetime as dt
import subprocess
import sys
from pathlib import Path

import bergy
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

pytestmark = pytest.mark.usefixtures("isolated")

DUCKDB = Path(sys.prefix).parent.parent / "duckdb-peer"  # from scripts/setup-duckdb-peer.sh


@pytest.fixture
def db():
    return bergy.connect()


def test_pandas(db):
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None, 3], "Int64"),
            "kind": pd.Categorical(["a", None, "b"]),
            "at": pd.to_datetime(["2026-03-01", None, "1969-01-01"], utc=True).as_unit("ns"),
            "score": [0.5, np.nan, 1.0],
        }
    )
    table = db.create_table("t", frame)
    table.append(frame[frame.score > 0])
    table.append(frame.set_index("id").head(1))
    found = table.scan().to_pandas()
    assert list(found.columns) == list(frame.columns)
    assert found.id.tolist() == [2**60 + 1, pd.NA, 3, 2**60 + 1, 3, 2**60 + 1]
    assert found["at"][2] == frame["at"][2]
    assert table.scan(["kind", "score"], "id IS NULL").rows() == [(None, None)]
    params = [frame.id[2], frame["at"][2], np.float32(1), pd.NaT]
    assert table.scan(["id"], "id = ? AND at = ? AND score = ? AND ? IS NULL", params).rows() == [
        *((3,), (3,))
    ]
    with pytest.raises(bergy.UnsupportedError, match=r"pandas\.period"):
        db.register("v", pd.DataFrame({"month": pd.period_range("2026-01", periods=1, freq="M")}))


def test_polars(db):
    frame = pl.DataFrame(
        {
            "id": pl.Series([1, 2], dtype=pl.UInt32),
            "kind": pl.Series(["a long enough name", None], dtype=pl.Categorical),
            "day": [dt.date(2026, 3, 1), None],
            "items": [[{"n": 1}], None],
            "nothing": [None, None],
        }
    )
    db.register("frame", frame)
    assert pl.DataFrame(db.sql("SELECT * FROM frame")).rows() == frame.rows()
    table = db.create_table("t", frame.drop("nothing"))
    table.merge(pl.DataFrame({"id": [2], "kind": ["b"]}), "id")
    assert sorted(table.scan(["id", "kind"]).to_polars().rows())[1] == (2, "b")


EVERY_TYPE = """SELECT id, id % 2 = 0 AS flag,
    IF(id % 3 = 0, NULL, int(id)) AS gaps, id / 7 AS real,
    CAST(id AS DECIMAL(9, 2)) AS exact, date_from_unix_date(int(id)) AS day,
    timestamp_seconds(id) AS at, IF(id % 5 = 0, NULL, repeat('é', int(id % 20))) AS text,
    binary(repeat('b', int(id % 30))) AS bytes, array(string(id), NULL) AS list,
    named_struct('name', string(id)) AS fields, map(string(id), id) AS pairs, NULL AS nothing,
    make_dt_interval(int(id)) AS span, CAST('00000000-0000-0000-0000-000000000001' AS UUID) AS uuid
    FROM range(?)"""


@pytest.mark.parametrize("count", [0, 5000])
def test_frames_are_what_the_arrow_table_would_give(db, count):
    result = db.sql(EVERY_TYPE, [count])
    table = result.to_arrow()
    assert_frame_equal(result.to_polars(), pl.DataFrame(table))
    expected = table.to_pandas().astype({"gaps": "Int32"} if count else {})
    pd.testing.assert_frame_equal(result.to_pandas(), expected)
    mapped = result.to_pandas(types_mapper=pd.ArrowDtype)
    assert [kind.pyarrow_dtype for kind in mapped.dtypes] == table.schema.types


def test_a_frame_can_be_changed_and_no_later_result_is(db):
    table = db.create_table("t", {"id": range(5000)})
    for _ in range(3):
        frame = table.scan().to_pandas()
        assert frame.id.tolist() == list(range(5000))
        frame.loc[0, "id"] = -1


USES = {
    "bergy": "",
    "duckdb": """
rows = db.sql('SELECT * FROM t')
assert duckdb.sql('SELECT sum(id) FROM rows').fetchall() == [(3,)]
db.table('t').append(duckdb.sql('SELECT 5 AS id'))""",
    "polars": "assert polars.DataFrame(db.sql('SELECT * FROM t'))['id'].sum() in (3, 8)",
    "pyarrow": "assert pyarrow.table(db.sql('SELECT 1 AS a')).to_pylist() == [{'a': 1}]",
    "ray": "",
}
ORDERS = [
    ("bergy", "pyarrow", "duckdb", "polars", "ray"),
    ("pyarrow", "bergy", "polars", "duckdb"),
    ("duckdb", "bergy", "pyarrow"),
    ("polars", "duckdb", "pyarrow", "bergy"),
    ("ray", "duckdb", "bergy"),
]


@pytest.mark.parametrize("order", ORDERS, ids="-".join)
def test_it_imports_beside_the_others_in_any_order(order):
    """ORC files bring in the most libraries: Arrow, protobuf, Abseil and the codecs."""
    script = [f"import sys; sys.path.append({str(DUCKDB)!r})", *(f"import {n}" for n in order)]
    script += [
        "db = bergy.connect(conf={'threads': 2})",
        "db.create_table('o', {'id': [1, 2]}, properties={'write.format.default': 'orc'})",
        "db.sql('CREATE TABLE t AS SELECT * FROM o')",
        *(USES[name] for name in sorted(order)),
        "print(db.sql(\"SELECT regexp_replace(string(min(id) / 2), '5', 'x') FROM t\").rows())",
    ]
    done = subprocess.run([sys.executable, "-c", "\n".join(script)], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "[('0.x',)]\n", "")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([{"at": pd.Timestamp("2026-03-01 00:00:00.123456789")}], "in its nanoseconds"),
        (pd.DataFrame({"at": [dt.date(2026, 3, 1), dt.datetime(2026, 3, 1, 9)]}), "time of day"),
        (pd.DataFrame({"m": pd.Categorical([pd.Period("2026-03")])}), "categories of type"),
        (pd.DataFrame({"id": [1]}, index=pd.Index([2], name="id")), "both called id"),
        (pl.DataFrame({"o": pl.Series([object()], dtype=pl.Object)}), "type Object"),
    ],
)
def test_data_that_would_lose_something_is_refused(db, data, cause):
    with pytest.raises(bergy.Error, match=cause):
        db.create_table("t", data)


def test_an_index_may_repeat_a_column(db):
    frame = pd.DataFrame({"id": [1]}).set_index("id", drop=False)
    assert db.create_table("t", frame).scan().rows() == [(1,)]


@pytest.mark.filterwarnings("ignore:pandas only supports SQLAlchemy")
def test_pandas_and_polars_read_through_the_db_api(db):
    db.sql("""CREATE TABLE t AS SELECT id, int(id) AS small, float(id) AS real, string(id) AS text,
        if(id < 150, NULL, date'2026-03-01') AS late, CAST(id AS DECIMAL(9, 2)) AS price,
        timestamp_seconds(id) AS at, timestamp_ntz'2026-03-01 12:00:00' AS wall, id > 1 AS flag,
        X'00FF' AS raw, array(id) AS list, named_struct('a', id) AS struct FROM range(200)""")
    query = "SELECT * FROM t WHERE id >= ? ORDER BY id"
    expected = db.sql(query, [1]).to_polars()
    options = {"execute_options": {"parameters": [1]}}
    assert_frame_equal(pl.read_database(query, db, **options), expected)
    batches = pl.read_database(query, db, iter_batches=True, batch_size=64, **options)
    assert_frame_equal(pl.concat(batches), expected)
    chunks = pd.read_sql(query, db, params=[1], chunksize=64)
    assert pd.concat(chunks).text.tolist() == expected["text"].to_list()
