"""PEP 249's interface. tests/interop has Polars, and another version of pandas."""

import datetime as dt
import uuid
from decimal import Decimal

import bergy
import pandas as pd
import pytest
from bergy import _inserts, dbapi
from running import files, in_python

pytestmark = [
    pytest.mark.usefixtures("isolated"),
    pytest.mark.filterwarnings("ignore:pandas only supports SQLAlchemy"),
]

INSERT = "INSERT INTO t VALUES (?, ?)"


@pytest.fixture
def db():
    with bergy.connect() as connection:
        connection.sql("CREATE TABLE t (id BIGINT NOT NULL, name STRING)")
        yield connection


@pytest.fixture
def cursor(db):
    return db.cursor()


def committed(query="SELECT id FROM t ORDER BY id"):
    return [value for (value,) in bergy.connect().sql(query).rows()]


def test_the_modules_names():
    assert (dbapi.apilevel, dbapi.threadsafety, dbapi.paramstyle) == ("2.0", 2, "qmark")
    for name in ("Data", "Operational", "Integrity", "Internal", "Programming", "NotSupported"):
        assert getattr(dbapi, name + "Error").__bases__ == (dbapi.DatabaseError,)
    assert dbapi.DatabaseError.__bases__ == dbapi.InterfaceError.__bases__ == (dbapi.Error,)
    assert not issubclass(dbapi.Warning, dbapi.Error)
    moment = dbapi.TimestampFromTicks(86399)
    assert dt.datetime.combine(dbapi.DateFromTicks(86399), dbapi.TimeFromTicks(86399)) == moment
    assert moment.timestamp() == 86399


def test_importing_loads_no_other_library():
    script = "import bergy.dbapi, sys; print({'pyarrow', 'pandas', 'pyspark'} & set(sys.modules))"
    assert in_python(script) == "set()\n"


@pytest.mark.parametrize(
    ("value", "code", "kind"),
    [
        ("it's ?", "STRING", dbapi.STRING),
        (dbapi.Binary(b"\0\xff"), "BINARY", dbapi.BINARY),
        (1, "INT", dbapi.NUMBER),
        (2**40, "BIGINT", dbapi.NUMBER),
        (0.5, "DOUBLE", dbapi.NUMBER),
        (Decimal("1.50"), "DECIMAL", dbapi.NUMBER),
        (dbapi.Date(2026, 3, 1), "DATE", dbapi.DATETIME),
        (dbapi.Time(1, 2, 3), "TIME", dbapi.DATETIME),
        (dbapi.Timestamp(2026, 3, 1, 1, 2, 3), "TIMESTAMP_NTZ", dbapi.DATETIME),
        (dt.datetime(2026, 3, 1, tzinfo=dt.UTC), "TIMESTAMP_LTZ", dbapi.DATETIME),
        (dt.timedelta(days=1), "INTERVAL", dbapi.DATETIME),
        (True, "BOOLEAN", None),
        (uuid.UUID(int=7), "UUID", None),
        (["a"], "ARRAY", None),
    ],
)
def test_values_and_their_types(cursor, value, code, kind):
    assert cursor.execute("SELECT ? AS a", [value]).fetchall() == [(value,)]
    assert cursor.description[0][:2] == ("a", code)
    kinds = [dbapi.STRING, dbapi.BINARY, dbapi.NUMBER, dbapi.DATETIME, dbapi.ROWID]
    assert [each for each in kinds if code == each] == ([kind] if kind else [])


def test_the_description_is_of_the_last_statement(cursor):
    assert (cursor.description, cursor.rowcount) == (None, -1)
    cursor.execute("SELECT id, try_cast(name AS DECIMAL(9, 2)) AS price FROM t")
    assert cursor.description == (
        ("id", "BIGINT", None, 8, None, None, False),
        ("price", "DECIMAL", None, None, 9, 2, True),
    )
    cursor.execute(INSERT, (1, "a"))
    assert cursor.description is None
    with pytest.raises(dbapi.ProgrammingError, match="no rows to fetch"):
        cursor.fetchone()


def test_fetching(db, cursor):
    cursor.execute("SELECT id FROM range(:n)", {"n": 8})
    assert (cursor.fetchone(), cursor.fetchmany(), cursor.fetchmany(0)) == ((0,), [(1,)], [])
    assert db.cursor().execute("SELECT 'other'").fetchall() == [("other",)]
    cursor.arraysize = 2
    assert (cursor.fetchmany(), next(cursor), cursor.rowcount) == ([(2,), (3,)], (4,), -1)
    assert (list(cursor), cursor.rowcount) == ([(5,), (6,), (7,)], 8)
    assert (cursor.fetchone(), cursor.fetchmany(), cursor.fetchall()) == (None, [], [])


def test_rows_stream(cursor):
    cursor.execute("SELECT id FROM range(1000000000000)")
    assert cursor.fetchmany(300_000) == [(n,) for n in range(300_000)]


def test_a_failed_fetch_does_not_pass_for_the_end(cursor):
    cursor.execute("SET threads = 1; SELECT 1 DIV (id - 3000000) FROM range(4000000)")
    with pytest.raises(dbapi.DataError) as caught:
        cursor.fetchall()
    assert caught.value.condition == "DIVIDE_BY_ZERO"
    with pytest.raises(dbapi.ProgrammingError, match="has failed"):
        cursor.fetchall()


def test_changed_rows_are_counted(cursor):
    merge = """MERGE INTO t USING range(6) s ON t.id = s.id
        WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id + 10, 'new')"""
    for statement, count in [
        ("INSERT INTO t SELECT id, 'a' FROM range(5)", 5),
        ("UPDATE t SET name = 'b' WHERE id < 2", 2),
        ("DELETE FROM t WHERE id = 9", 0),
        (merge, 6),
        ("DELETE FROM t", 1),
        ("INSERT INTO t VALUES (1, 'a'); DROP TABLE t", -1),
    ]:
        assert cursor.execute(statement).rowcount == count, statement


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("SELEC 1", dbapi.ProgrammingError),
        ("SELECT * FROM nothing", dbapi.ProgrammingError),
        ("CREATE TABLE t (id INT)", dbapi.ProgrammingError),
        ("SELECT ?", dbapi.ProgrammingError),
        ("SELECT int(concat('x', id)) FROM range(2)", dbapi.DataError),
        ("INSERT INTO t VALUES (NULL, 'a')", dbapi.IntegrityError),
        ("SET spark.sql.ansi.enabled = false", dbapi.NotSupportedError),
    ],
)
def test_errors_have_the_peps_classes(cursor, statement, kind):
    cursor.execute("SELECT 1")
    with pytest.raises(kind):
        cursor.execute(statement)
    assert cursor.description is None


def test_what_is_closed_says_so(db):
    with db.cursor() as first:
        first.execute("SELECT 1")
    with pytest.raises(dbapi.InterfaceError, match="cursor is closed"):
        first.fetchone()
    second = db.cursor().execute("SELECT 1")
    db.close()
    for use in (second.fetchone, db.cursor, db.commit, db.rollback):
        with pytest.raises(dbapi.Error, match="connection is closed"):
            use()


@pytest.mark.parametrize(
    ("statement", "row"),
    [
        (INSERT, lambda n: (n, "it's")),
        ("insert into `t`(name, id)\nvalues(:b,:a);", lambda n: {"a": n, "b": "it's"}),
        ("INSERT INTO t VALUES (?, 'it :a ?, s')", lambda n: [n]),
    ],
)
def test_many_rows_make_one_snapshot(cursor, statement, row):
    assert cursor.executemany(statement, map(row, range(1000))).rowcount == 1000
    assert committed() == list(range(1000))
    assert committed("SELECT DISTINCT name FROM t") in (["it's"], ["it :a ?, s"])
    assert committed("SELECT count(*) FROM t.snapshots") == [1]


def test_a_value_is_not_changed_by_those_of_other_rows(cursor):
    rows = [(2**60 + 1, 1), (2.0, None), (Decimal(3), 2.5), (4, None), (5, "x")]
    cursor.executemany(INSERT, rows)
    assert committed() == [2, 3, 4, 5, 2**60 + 1]
    assert committed("SELECT name FROM t ORDER BY id") == [None, "2.5", None, "x", "1"]


def test_other_statements_run_for_each_row_in_one_commit(cursor):
    before = len(list(filter(lambda file: file.suffix == ".json", files())))
    cursor.executemany("INSERT INTO t SELECT sum(col1), '' FROM VALUES (?)", [[1], [2], [3]])
    assert len(list(filter(lambda file: file.suffix == ".json", files()))) == before + 1
    assert cursor.executemany("DELETE FROM t WHERE id = ?", [[1], [9], [3]]).rowcount == 2
    assert cursor.executemany(INSERT, []).rowcount == 0
    assert committed() == [2]


@pytest.mark.parametrize("last", [(None, "a"), (1,), (1, "a", 2), {"id": 1}, (1, object()), "ab"])
def test_many_rows_go_in_together_or_not_at_all(db, cursor, monkeypatch, last):
    monkeypatch.setattr(_inserts, "_MOST_VALUES", 4)
    rows = [*((n, "a") for n in range(5)), last]
    with pytest.raises((dbapi.DatabaseError, TypeError)):
        cursor.executemany(INSERT, rows)
    with pytest.raises(dbapi.ProgrammingError, match="rolled back"), db.transaction():
        pytest.raises((dbapi.DatabaseError, TypeError), cursor.executemany, INSERT, rows)
    with db.transaction():
        cursor.executemany(INSERT, [(7, "a")])
    assert committed() == [7]


def test_without_autocommit_changes_wait():
    connection = dbapi.connect()
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE t (id INT, name STRING)")
    cursor.execute(INSERT, (1, "a"))
    assert (cursor.execute("SELECT id FROM t").fetchall(), committed()) == ([(1,)], [])
    with pytest.raises(dbapi.NotSupportedError, match="inside a transaction"):
        cursor.execute("DROP TABLE t")
    with pytest.raises(dbapi.ProgrammingError, match="autocommit cannot change"):
        connection.autocommit = True
    connection.commit()
    for change in (
        lambda: cursor.executemany(INSERT, [(2, "b")]),
        lambda: cursor.execute("WITH s AS (SELECT 2, 'b') INSERT OVERWRITE t SELECT * FROM s"),
        lambda: cursor.execute("EXECUTE IMMEDIATE 'UPDATE t SET id = 2'"),
        lambda: cursor.execute("TRUNCATE TABLE t"),
        lambda: connection.table("t").merge({"id": [2]}, on="id"),
    ):
        change()
        connection.rollback()
        assert committed() == [1]
    cursor.execute("DELETE FROM t")
    connection.close()
    assert committed() == [1]


def test_a_connections_block_commits_unless_it_raises(db):
    with dbapi.connect() as connection:
        connection.cursor().execute(INSERT, (1, "a"))
    with pytest.raises(KeyError), dbapi.connect() as connection:
        connection.cursor().execute(INSERT, (2, "a"))
        raise KeyError
    assert committed() == [1]


def test_with_autocommit_only_begin_makes_changes_wait(db, cursor):
    cursor.execute(INSERT, (1, "a"))
    db.rollback()
    for number, end in [(2, db.rollback), (3, db.commit)]:
        cursor.execute("BEGIN").execute(INSERT, (number, "a"))
        end()
    assert committed() == [1, 3]


def test_only_its_own_end_ends_a_transaction_block(db, cursor):
    with db.transaction():
        cursor.execute(INSERT, (1, "a"))
        assert pd.read_sql("SELECT id FROM t", db).id.tolist() == [1]
        db.commit()
        with pytest.raises(pd.errors.DatabaseError, match="nothing"):
            pd.read_sql("SELECT nothing FROM t", db)
        with pytest.raises(dbapi.ProgrammingError, match="cannot end"):
            db.rollback()
        cursor.execute(INSERT, (2, "a"))
        assert committed() == []
    assert committed() == [1, 2]


def test_pandas_reads(db):
    db.sql("INSERT INTO t SELECT id, string(id) FROM range(5)")
    frame = pd.read_sql("SELECT * FROM t WHERE id > ? ORDER BY id", db, params=(2,))
    assert frame.to_dict("list") == {"id": [3, 4], "name": ["3", "4"]}
    chunks = pd.read_sql("SELECT * FROM t WHERE id < :n", db, params={"n": 9}, chunksize=2)
    assert [len(chunk) for chunk in chunks] == [2, 2, 1]
    assert list(pd.read_sql("SELECT * FROM t WHERE false", db).columns) == ["id", "name"]
