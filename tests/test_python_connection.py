"""The Python package: statements, parameters, results, threads and signals."""

import datetime as dt
import pickle
import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import bergy
import pyarrow as pa
import pytest
from running import PATIENCE, files, in_python, rows

pytestmark = pytest.mark.usefixtures("isolated")

ENDLESS = "SELECT id FROM range(1000000000000000)"


@pytest.fixture
def db():
    with bergy.connect("warehouse") as connection:
        connection.sql("CREATE TABLE t (id BIGINT, name STRING); INSERT INTO t VALUES (1, 'a')")
        yield connection


def test_the_command_sees_what_python_wrote(db):
    assert rows("SELECT * FROM t") == ["1,a"]
    version = f'version = "{bergy.__version__}"'
    assert version in (Path(__file__).parent.parent / "pyproject.toml").read_text()


def test_a_catalog_by_its_properties():
    properties = {"uri": f"sqlite:///{Path.cwd()}/lake.db", "warehouse": Path.cwd() / "lake"}
    bergy.connect(properties).sql("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1 AS id")
    assert bergy.connect(properties).table("db.t").name == "default.db.t"
    assert bergy.connect(properties, catalog="other").sql("SHOW NAMESPACES").rows() == []
    assert not Path("warehouse").exists()


def test_a_catalog_from_the_environment(monkeypatch):
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", f"sqlite:///{Path.cwd()}/lake.db")
    bergy.connect(catalog="lake").sql("CREATE NAMESPACE db")
    assert Path("lake.db").exists()


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 0, -5, -(2**63), 2**63 - 1, 0.1, -1e300, 5e-324, float("inf")),
        *("", "it's \\ \\n \\% ${x} ? :y; -- \0" + "12 é 😀", b"\x00\xff", b""),
        *(Decimal("-0.010"), Decimal("1E+5"), uuid.UUID(int=7), [1, None], [["a"], []]),
        *(dt.date(1, 2, 3), dt.time(1, 2, 3, 4), dt.datetime(1969, 12, 31, 23, 59, 59, 1)),
        dt.datetime(2026, 3, 1, tzinfo=dt.timezone(dt.timedelta(hours=5, minutes=30))),
        *(dt.timedelta(days=3, microseconds=5), dt.timedelta(microseconds=-5)),
    ],
    ids=repr,
)
def test_a_parameter_comes_back_as_it_went(db, value):
    assert db.sql("SELECT ? AS v", [value]).rows() == [(value,)]
    assert db.sql("SELECT :v AS v", {"v": value}).rows() == [(value,)]


def test_markers_are_only_where_values_go(db):
    query = "SELECT ':a', v:a::INT, 1-:a, (:a)::STRING /* :b */ FROM (SELECT parse_json(:j) v)"
    assert db.sql(query, {"a": -2, "j": '{"a": 7}'}).rows() == [(":a", 7, 3, "-2")]
    assert db.sql("SELECT '?', ?, ? LIMIT ?", (2**70, {"k": 1}, 1)).rows() == [
        ("?", Decimal(2**70), [("k", 1)])
    ]


def test_a_parameter_prunes(db):
    db.sql("INSERT INTO t VALUES (?, ?)", [2, "b"])
    ((plan,),) = db.sql("EXPLAIN ANALYZE SELECT * FROM t WHERE name = ?", ["b"]).rows()
    assert "1 of 2 data files" in plan


@pytest.mark.parametrize(
    ("script", "params", "kind", "text"),
    [
        ("INSERT INTO t VALUES (?, ?)", [1], bergy.InvalidError, "more markers"),
        ("INSERT INTO t VALUES (?, 'a')", [1, 2], bergy.InvalidError, "1 marker for 2 parameters"),
        ("SELECT :a", {"b": 1}, bergy.InvalidError, "no parameter is called a"),
        ("SELECT ?", {"b": 1}, bergy.InvalidError, "have names"),
        ("SELECT ?", "a", TypeError, "must be a list"),
        ("SELECT ?", [object()], TypeError, "type object"),
        ("SELECT ?", [Decimal("NaN")], bergy.InvalidError, "cannot be NaN"),
        ("SELECT * FROM missing", None, bergy.NotFoundError, "does not exist"),
        ("CREATE TABLE t (id INT)", None, bergy.AlreadyExistsError, "already exists"),
        ("MSCK REPAIR TABLE t", None, bergy.UnsupportedError, "not supported"),
    ],
)
def test_errors_have_types(db, script, params, kind, text):
    with pytest.raises(kind, match=text):
        db.sql(script, params)
    assert db.sql("SELECT count(*) FROM t").rows() == [(1,)]


def test_an_error_points_into_the_sql_as_it_was_given(db):
    with pytest.raises(bergy.NotFoundError) as caught:
        db.sql("SELECT 'é',\n  ?, nmae FROM t", ["a long value"])
    assert caught.value.__notes__ == ["    ?, nmae FROM t\n       ^"]
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.hint, copy.offset) == (bergy.NotFoundError, "did you mean name?", 18)


def test_a_failure_in_the_rows_is_no_early_end(db):
    result = db.sql("SELECT 1 / (id - 900000) FROM range(1000000)")
    with pytest.raises(bergy.InvalidError, match="by zero"):
        result.to_arrow()
    with pytest.raises(pa.ArrowInvalid, match="by zero"):
        pa.table(result)


def test_a_result_keeps_its_snapshot_and_its_settings(db):
    db.sql("SET TIME ZONE 'Asia/Tokyo'")
    result = db.sql("SELECT name, hour(timestamp_seconds(id)), now() FROM t")
    first = result.rows()
    db.sql("SET TIME ZONE 'UTC'; DELETE FROM t")
    assert db.sql("SELECT hour(timestamp_seconds(count(*))) FROM t").rows() == [(0,)]
    db.close()
    assert result.rows() == first == [("a", 9, first[0][2])]
    with pytest.raises(bergy.InvalidError, match="closed"):
        db.sql("SELECT 1")


def test_results_stream_and_hold_up_nothing(db):
    one, other = db.sql(ENDLESS).batches(), pa.RecordBatchReader.from_stream(db.sql(ENDLESS))
    size = len(next(one))
    db.sql("INSERT INTO t VALUES (2, 'b')")
    assert other.read_next_batch()["id"][0].as_py() == 0
    assert next(one)["id"][0].as_py() == size
    one.close()
    other.close()


def test_a_statement_with_no_result(db):
    result = db.sql("SELECT 1; INSERT INTO t VALUES (2, 'b')")
    assert not result.has_rows
    assert repr(result) == "Appended 1 row in 1 file to local.default.t"
    with pytest.raises(bergy.InvalidError, match="no result"):
        result.rows()


def test_warnings():
    with pytest.warns(bergy.BergyWarning, match="tunes Spark"):
        bergy.connect(conf={"spark.sql.shuffle.partitions": 4})


def test_results_show_their_first_rows(db):
    assert repr(db.sql("SELECT id, name, NULL AS x, 'a\\nb' AS y FROM t")) == (
        "id  name  x     y\n--  ----  ----  ----\n1   a     NULL  a\\nb\n(1 row)"
    )
    assert repr(db.sql(ENDLESS)).endswith("\n19\n(the first 20 rows)")
    page = db.sql("SELECT '<b>' AS `<i>`")._repr_mimebundle_()["text/html"]
    assert "<th>&lt;i&gt;</th>" in page
    assert "<td>&lt;b&gt;</td>" in page


def test_a_transaction_is_all_or_nothing(db):
    before = files()
    with pytest.raises(KeyError), db.transaction():
        db.sql("INSERT INTO t VALUES (2, 'b')")
        assert db.sql("SELECT sum(id) FROM t").rows() == [(3,)]
        raise KeyError
    assert files() == before
    with db.transaction():
        db.sql("INSERT INTO t VALUES (2, 'b'); DELETE FROM t WHERE id = 1")
        assert rows("SELECT id FROM t") == ["1"]
    assert rows("SELECT id FROM t") == ["2"]


def test_closing_rolls_back_though_a_result_lives_on(db):
    before = files()
    result = db.sql("SELECT id FROM t")
    db.sql("BEGIN; INSERT INTO t VALUES (2, 'b')")
    db.close()
    assert files() == before
    assert result.rows() == [(1,)]


def test_threads_share_a_connection(db):
    def work(number):
        db.table("t").append({"id": [number]})
        return db.sql("SELECT id FROM t WHERE id = ?", [number]).rows()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(2, 22))) == [[(number,)] for number in range(2, 22)]


def endless_batches(started):
    batch = pa.record_batch({"id": range(1000)})

    def batches():
        while True:
            started.set()
            yield batch

    return pa.RecordBatchReader.from_batches(batch.schema, batches())


def test_another_thread_runs_meanwhile_and_can_interrupt(db):
    before, started = files(), threading.Event()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(db.table("t").append, endless_batches(started))
        assert started.wait(PATIENCE)
        db.interrupt()
        with pytest.raises(bergy.CancelledError):
            writing.result(PATIENCE)
    assert files() == before


@pytest.mark.parametrize(
    "work",
    [
        "db.sql('INSERT INTO t SELECT max(id), NULL FROM rows')",
        "db.sql('SELECT max(id) FROM rows').rows()",
        "db.sql('SELECT max(id) FROM rows').to_arrow()",
        "repr(db.sql('SELECT max(id) FROM rows'))",
        "pa.table(db.sql('SELECT max(id) FROM rows'))",
    ],
)
def test_ctrl_c_stops_the_work_and_not_the_connection(db, work):
    script = f"""
import bergy, pyarrow as pa
db, batch = bergy.connect(), pa.record_batch({{"id": range(1000)}})
def batches():
    print("started", flush=True)
    while True:
        yield batch
db.register("rows", pa.RecordBatchReader.from_batches(batch.schema, batches()))
try:
    try:
        {work}
    finally:
        print("stopped")
except KeyboardInterrupt:
    print(db.sql("SELECT count(*) FROM t").rows())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "started\n"
            run.send_signal(signal.SIGINT)
            assert run.communicate(timeout=PATIENCE)[0].endswith("[(1,)]\n")
            assert run.returncode == 0
        finally:
            run.kill()


def test_python_ends_with_results_half_read():
    script = f"""
import bergy, pyarrow as pa
db = bergy.connect()
ours, theirs = db.sql({ENDLESS!r}).batches(), pa.RecordBatchReader.from_stream(db.sql({ENDLESS!r}))
print(len(next(ours)) > 0, len(theirs.read_next_batch()) > 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"True True\n", b"")


def test_python_ends_while_a_generator_feeds_a_result():
    script = """
import bergy, pyarrow as pa
db, schema = bergy.connect(), pa.schema({"id": pa.int64()})
def batches():
    while True:
        yield pa.record_batch({"id": range(100_000)})
db.register("rows", pa.RecordBatchReader.from_batches(schema, batches()))
reading = db.sql("SELECT * FROM rows").batches()
print(len(next(reading)) > 0)
"""
    assert in_python(script) == "True\n"


@pytest.mark.parametrize("read", [bergy.Result.rows, bergy.Result.to_arrow, repr])
def test_an_interruption_reaches_a_query(db, read):
    started = threading.Event()
    db.register("rows", endless_batches(started))
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read, db.sql("SELECT max(id) FROM rows"))
        assert started.wait(PATIENCE)
        db.interrupt()
        with pytest.raises(bergy.CancelledError):
            reading.result(PATIENCE)
    assert db.sql("SELECT id FROM t").rows() == [(1,)]


def test_a_stream_may_use_any_connection_but_its_reader(db):
    def copy_through(connection):
        def batches():
            yield from connection.sql("SELECT id FROM t").batches()

        schema = pa.schema({"id": pa.int64()})
        db.table("t").append(pa.RecordBatchReader.from_batches(schema, batches()))

    with pytest.raises(bergy.Error, match="cannot use the connection that is reading it"):
        copy_through(db)
    copy_through(bergy.connect())
    assert db.sql("SELECT id FROM t").rows() == [(1,), (1,)]


def test_each_query_of_a_script_runs(db):
    with pytest.raises(bergy.InvalidError, match="too few"):
        db.sql("SELECT raise_error('too few') FROM t; DELETE FROM t")
    assert db.sql("SELECT 1; SELECT id FROM t;; -- the end").rows() == [(1,)]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM many",
        "SELECT * FROM many WHERE id % 1000 = 999",
        "SELECT * FROM many WHERE id < 0",
        "SELECT * FROM many ORDER BY name DESC",
        "SELECT * FROM many LIMIT 150000 OFFSET 70000",
        "SELECT id FROM many UNION ALL SELECT * FROM range(5000) UNION ALL SELECT -id FROM many",
        "SELECT * FROM range(300000)",
    ],
)
def test_a_whole_result_has_the_streams_rows_in_its_order(db, threads, query):
    db.sql(f"SET threads = {threads}; CREATE TABLE many (id BIGINT, name STRING)")
    db.sql("INSERT INTO many SELECT /*+ REPARTITION(5) */ id, hex(id) FROM range(400000)")
    result = db.sql(query)
    assert result.to_arrow() == pa.Table.from_batches(result.batches(), result.schema)


def test_a_whole_result_that_fails_leaves_the_next_alone(db):
    with pytest.raises(bergy.InvalidError, match="zero"):
        db.sql("SELECT 1 / (id - 200000) FROM range(300000)").to_arrow()
    counts = db.sql("SELECT id % 100000 AS k, count(*) AS n FROM range(300000) GROUP BY 1")
    assert counts.to_arrow()["n"].to_pylist() == [3] * 100_000
    assert db.sql("SELECT id FROM t").rows() == [(1,)]


def test_a_stream_keeps_its_order_while_threads_wait_for_the_reader(db):
    """The rows are several times what may wait to be read, and some files have none."""
    db.sql("CREATE TABLE many (id BIGINT, part INT) PARTITIONED BY (part)")
    db.sql("INSERT INTO many SELECT id, id DIV 50000 FROM range(500000)")
    query = "SELECT id, repeat('x', 100) FROM many WHERE id DIV 70000 % 3 <> 1"
    expected = db.sql(f"SET threads = 1; {query}").to_arrow()
    result = db.sql(f"SET threads = 4; SET memory_limit = '64MB'; {query}")
    assert pa.Table.from_batches(result.batches()) == expected
    left = result.batches()
    first = next(left)
    left.close()
    assert pa.Table.from_batches([first]) == expected.slice(0, len(first))
    assert result.to_arrow() == expected


def test_lookups_see_each_commit_of_another_writer_at_once(db):
    """Each commit has a manifest of its own, and each filter wants some of them."""
    db.sql("CREATE TABLE keys (id INT, part INT) PARTITIONED BY (part)")
    other, table, present = bergy.connect(), db.table("keys"), set()
    for key in range(6):
        other.sql("INSERT INTO keys VALUES (?, ?)", [key, key % 2])
        present.add(key)
        if key % 3 == 2:
            other.sql("DELETE FROM keys WHERE id = ?", [key - 1])
            present.remove(key - 1)
        for wanted in range(6):
            found = table.scan(["id"], "id = ? AND part = ?", [wanted, wanted % 2]).rows()
            assert found == [(wanted,)] * (wanted in present)
    [(plan,)] = db.sql("EXPLAIN ANALYZE SELECT * FROM keys WHERE id = 3").rows()
    assert "1 of 4 data files" in plan
