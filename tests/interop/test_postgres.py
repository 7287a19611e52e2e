"""The SQL catalog on a real PostgreSQL."""

import itertools
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from engines import Bergy
from postgres import cutting_proxy
from suites import run_contract, run_scripts


@pytest.fixture
def database(postgres):
    return postgres()


@pytest.fixture
def connect(bergy, tmp_path):
    """Bergy with a uri as that of its catalog `local`."""
    warehouse = tmp_path / "tables"
    return lambda uri: Bergy(
        bergy.command[0], tmp_path, {"catalog.local.uri": uri, "catalog.local.warehouse": warehouse}
    )


def failure(engine, sql):
    done = subprocess.run([*engine.command, sql], capture_output=True, encoding="utf-8", timeout=60)
    assert done.returncode == 1, done.stderr
    assert "hunter" not in done.stderr
    return done.stderr


def test_the_contract_holds_with_tables_in_s3(database, minio):
    run_contract({"uri": database.uri(), "warehouse": minio.new_bucket(), **minio.properties})


def test_the_sql_scripts_run_with_tables_in_s3(database, minio):
    run_scripts({**database.jdbc, "warehouse": minio.new_bucket(), **minio.properties})


def test_reading_makes_nothing_and_racing_writers_lay_out_the_database(database, connect):
    engine = connect(database.uri())
    assert engine.query("SHOW NAMESPACES") == []
    assert database.run("SELECT to_regclass('iceberg_tables')") == [(None,)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(engine.run, [f"CREATE TABLE db.t{i} (id INT)" for i in range(6)]))
    assert len(engine.query("SHOW TABLES IN db")) == 6


@pytest.mark.parametrize(
    ("stalls_at", "said"), [(b"UPDATE iceberg_tables", "interrupted"), (b"COMMIT\0", "cannot tell")]
)
def test_ctrl_c_ends_a_wait_for_the_database(database, connect, tmp_path, stalls_at, said):
    direct = connect(database.uri())
    direct.run("CREATE TABLE db.t (id INT)")
    stalled, ended = threading.Event(), threading.Event()

    def decide(request):
        if stalls_at in request:
            stalled.set()
            ended.wait(120)

    with cutting_proxy(database, decide) as port:
        command = [*connect(database.uri(port)).command, "INSERT INTO db.t VALUES (1)"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert stalled.wait(60)
                process.send_signal(signal.SIGINT)
                assert said in process.communicate(timeout=60)[1]
            finally:
                ended.set()
    landed = stalls_at.startswith(b"COMMIT")
    assert direct.query("SELECT count(id) n FROM db.t") == [{"n": int(landed)}]
    assert len(list(tmp_path.rglob("*.parquet"))) == int(landed)


def test_rows_are_tables_unless_they_are_views(database, connect):
    engine = connect(database.uri())
    engine.run("CREATE NAMESPACE db")
    database.run("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    engine.run("CREATE TABLE db.old (id INT)", "INSERT INTO db.old VALUES (1)")
    assert "jdbc.schema-version=V1" in failure(engine, "CREATE VIEW db.v AS SELECT 1 id")
    database.run("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)")
    database.run("INSERT INTO iceberg_tables VALUES ('local', 'db', 'v', 'x', NULL, 'VIEW')")
    engine.run("CREATE TABLE db.new AS FROM db.old")
    assert [row["tableName"] for row in engine.query("SHOW TABLES IN db")] == ["new", "old"]
    assert engine.read("db.new") == [{"id": 1}]
    assert "a view is already named" in failure(engine, "CREATE TABLE db.v (id INT)")


def test_an_older_database_gets_the_column_for_views_if_asked(database, connect):
    engine = connect(database.uri())
    engine.run("CREATE TABLE db.t AS SELECT 1 id")
    database.run("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    engine.command.insert(2, "--conf=catalog.local.jdbc.schema-version=V1")
    engine.run("CREATE VIEW db.v AS SELECT id FROM db.t")
    assert engine.read("db.v") == [{"id": 1}]


def test_errors_name_the_cause_and_no_password(database, connect, tmp_path):
    wrong = connect(database.uri(password="hunter3"))
    assert "password authentication failed" in failure(wrong, "SHOW NAMESPACES")
    with cutting_proxy(database, lambda _: "before") as port:
        assert "cannot reach" in failure(connect(database.uri(port)), "SHOW NAMESPACES")
    too_long = f"CREATE NAMESPACE db COMMENT '{'x' * 1001}'"
    assert "too long" in failure(connect(database.uri()), too_long)
    assert connect(database.uri()).query("SHOW NAMESPACES") == []


def test_a_jdbc_schema_is_used(database, connect):
    database.run("CREATE SCHEMA lake")
    connect(database.uri() + "&currentSchema=lake").run("CREATE NAMESPACE db")
    assert database.run("SELECT namespace FROM lake.iceberg_namespace_properties") == [("db",)]


def test_a_connection_that_the_server_ends_is_made_again(database, connect, tmp_path):
    engine, pipe = connect(database.uri()), tmp_path / "rows.csv"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        insert = f"INSERT INTO t SELECT * FROM read_csv('{pipe}')"
        done = pool.submit(engine.run, "CREATE TABLE t (id INT)", insert)
        with pipe.open("w") as rows:
            ended = database.run(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
                " WHERE application_name = 'bergy' AND datname = current_database()"
            )
            rows.write("id\n1\n")
        done.result()
    assert ended == [(True,)]
    assert engine.read("t") == [{"id": 1}]


def cut_once(is_chosen, when):
    """Returns a proxy's `decide`, and a list that holds the request once it has been cut."""
    cut = []

    def decide(request):
        if request[:1] not in b"PQ" or cut or not is_chosen(request):
            return None
        cut.append(request)
        return when

    return decide, cut


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_connection_that_is_lost_before_commit_is_made_again(database, connect, when):
    engine = connect(database.uri())
    engine.run("CREATE TABLE t (id INT)")
    for turn in itertools.count():
        left = itertools.count(turn, -1)
        decide, cut = cut_once(
            lambda sent, left=left: b"COMMIT\0" not in sent and not next(left), when
        )
        with cutting_proxy(database, decide) as port:
            connect(database.uri(port)).run(f"INSERT INTO t VALUES ({turn})")
        if not cut:
            break
    assert turn >= 4
    assert engine.read("t") == [{"id": number} for number in range(turn + 1)]


def test_a_connection_that_is_lost_in_commit_leaves_the_outcome_open(database, connect, tmp_path):
    engine = connect(database.uri())
    engine.run("CREATE TABLE t (id INT)")

    def proxy(when):
        return cutting_proxy(database, cut_once(lambda sent: b"COMMIT\0" in sent, when)[0])

    # Its snapshot shows that this one happened.
    with proxy("after") as port:
        connect(database.uri(port)).run("INSERT INTO t VALUES (1)")
    with proxy("before") as port:
        message = failure(connect(database.uri(port)), "INSERT INTO t VALUES (2)")
    assert "cannot tell whether the commit" in message
    assert len(list(tmp_path.rglob("*.parquet"))) == 2
    with proxy("after") as port:
        connect(database.uri(port)).run("ALTER TABLE t ADD COLUMN c INT")
    with proxy("before") as port:
        message = failure(connect(database.uri(port)), "ALTER TABLE t ADD COLUMN d INT")
    assert "cannot tell whether the commit" in message
    assert engine.read("t") == [{"id": 1, "c": None}]
