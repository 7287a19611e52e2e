"""Ctrl-C ends a wait for a store or a database that does not answer."""

import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from lake import TABLE
from lake import lake as lake
from running import BERGY, PATIENCE, files, rows
from stub_server import SILENCE, Reply, serving

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def store():
    """An S3 that stores small objects, until a request is one that it `stalls`."""
    objects = {}

    def answer(request):
        if server.stalls(request):
            server.stalled.set()
            return SILENCE
        if request.method == "PUT":
            objects[request.path] = request.body
            return Reply(200, headers={"ETag": '"1"'})
        if request.method == "DELETE":
            objects.pop(request.path, None)
            return Reply(204)
        if request.path not in objects:
            return Reply(404)
        whole = objects[request.path]
        first, _, last = request.headers.get("Range", "bytes=0-")[6:].partition("-")
        places = range(len(whole))
        part = (
            places[int(first) : int(last) + 1 if last else None] if first else places[-int(last) :]
        )
        headers = {"ETag": '"1"', "Content-Range": f"bytes {part[0]}-{part[-1]}/{len(whole)}"}
        return Reply(
            206 if "Range" in request.headers else 200, whole[part.start : part.stop], headers
        )

    with serving(answer) as server:
        server.objects, server.stalled, server.stalls = objects, threading.Event(), lambda _: False
        server.conf = {
            "s3.endpoint": server.url,
            "s3.region": "r",
            "s3.anonymous": "true",
            "s3.request-timeout": str(10 * PATIENCE),
        }
        server.options = [f"--conf={key}={value}" for key, value in server.conf.items()]
        rows("CREATE TABLE t LOCATION 's3://b/t' AS SELECT 1 AS id", *server.options)
        yield server


def interrupted(command, has_stalled):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert has_stalled(process)
            process.send_signal(signal.SIGINT)
            return (*process.communicate(timeout=PATIENCE), process.returncode)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "stalls"),
    [
        (["sql", "-c", "FROM t"], lambda request: True),
        (["sql", "-c", "FROM t"], lambda request: request.path.endswith(".parquet")),
        (["sql", "-c", "FROM read_csv('s3://b/*.csv')"], lambda request: True),
        (["check", "--deep", "t"], lambda request: request.path.endswith(".parquet")),
        (["sql", "-c", "INSERT INTO t VALUES (2)"], lambda r: r.method in ("PUT", "DELETE")),
    ],
    ids=["metadata", "rows", "listing", "check", "write"],
)
def test_the_command_leaves_a_store(store, arguments, stalls):
    store.stalls = stalls
    command = [BERGY, *arguments, *store.options]
    _, said, status = interrupted(command, lambda _: store.stalled.wait(PATIENCE))
    assert (status, "interrupted" in said) == (1, True), said


def test_files_are_deleted_from_a_store_that_still_answers(store):
    before = set(store.objects)
    store.stalls = lambda request: request.method == "PUT" and request.path.endswith(".json")
    command = [BERGY, "sql", "-c", "INSERT INTO t VALUES (2)", *store.options]
    assert "interrupted" in interrupted(command, lambda _: store.stalled.wait(PATIENCE))[1]
    assert {path for path in store.objects if not path.endswith("/")} == before


def in_python(conf, work):
    script = f"""
import bergy
db = bergy.connect("warehouse", conf={conf!r})
try:
    {work}
except KeyboardInterrupt as stop:
    print(getattr(stop, "__notes__", []), db.sql("SELECT 42").rows())
"""
    return [sys.executable, "-c", script]


def when_stalled(store, work):
    """`work` gets a line of input once the store has stalled."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(in_python(store.conf, work), text=True, **pipes) as process:
        try:
            assert store.stalled.wait(PATIENCE)
            return process.communicate("\n", timeout=PATIENCE)[0], process.returncode
        finally:
            process.kill()


@pytest.mark.parametrize(
    "work",
    [
        "db.sql('FROM t').rows()",
        "list(db.sql('FROM t').batches())",
        "db.sql('CREATE TABLE u AS FROM t')",
    ],
)
def test_python_leaves_a_store_and_goes_on(store, work):
    store.stalls = lambda request: request.path.endswith(".parquet")
    done = interrupted(in_python(store.conf, work), lambda _: store.stalled.wait(PATIENCE))
    assert done == ("[] [(42,)]\n", "", 0)


def test_python_can_leave_rows_unread(store):
    fill = "INSERT INTO u FROM range(3000000)"
    rows(f"CREATE TABLE u (id BIGINT) LOCATION 's3://b/u'; {fill}; {fill}", *store.options)
    [last] = rows("SELECT _file FROM u LIMIT 1 OFFSET 3000000", *store.options)
    store.stalls = lambda request: request.path == last.removeprefix("s3:/")
    work = """db.sql('SET threads = 1')
    batches = db.sql('FROM u').batches()
    next(batches), input()
    del batches
    print('left')"""
    assert when_stalled(store, work) == ("left\n", 0)


def test_a_forked_process_ends_while_its_parent_waits(store):
    store.stalls = lambda request: request.path.endswith(".parquet")
    work = """import os, sys, threading
    threading.Thread(target=db.sql('FROM t').rows, daemon=True).start(), input()
    os.fork() or sys.exit(7)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True), os._exit(0)"""
    assert when_stalled(store, work) == ("7\n", 0)


def test_python_is_told_that_an_interrupted_commit_is_unknown(lake):
    lake.on("GET", TABLE, lake.table())
    stalled = threading.Event()
    lake.on("POST", TABLE, lambda _: stalled.set() or SILENCE)
    command = in_python({"catalog.r.uri": lake.url}, "db.sql('INSERT INTO r.db.t VALUES (1)')")
    assert "cannot tell whether" in interrupted(command, lambda _: stalled.wait(PATIENCE))[0]


def test_the_command_leaves_a_postgresql_that_says_nothing():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        uri = f"postgresql://me@127.0.0.1:{listener.getsockname()[1]}/d?connect_timeout=0"
        command = [BERGY, "sql", f"--conf=catalog.p.uri={uri}", "-c", "SHOW NAMESPACES IN p"]
        held = []
        said = interrupted(command, lambda _: held.append(listener.accept()[0]) or True)[1]
        held[0].close()
    assert "interrupted" in said


def test_the_command_leaves_a_warehouse_that_is_locked():
    rows("CREATE TABLE t (id INT)")
    before = files()

    def has_written_its_metadata(process):
        while not any(path.suffix == ".json" for path in files() - before):
            assert process.poll() is None
        return True

    with closing(sqlite3.connect("warehouse/catalog.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        command = [BERGY, "sql", "-c", "INSERT INTO t VALUES (1)"]
        assert "interrupted" in interrupted(command, has_written_its_metadata)[1]
    assert files() == before
