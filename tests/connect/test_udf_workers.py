"""The processes that run Python's functions."""

import ctypes
import os
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import functions as F


def call(spark, function, type_="long"):
    return spark.range(1).select(F.udf(function, type_)()).collect()[0][0]


def worker_of(spark):
    return call(spark, lambda: os.getpid())


def wait_until(is_so):
    for _ in range(6000):
        if is_so():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def start_sleeping(pool, spark, path):
    """Gives the query's future, and its worker once that sleeps."""

    def sleep():
        path.write_text(str(os.getpid()))
        time.sleep(10_000)

    query = pool.submit(call, spark, sleep)
    wait_until(lambda: path.exists() and path.read_text())
    return query, int(path.read_text())


def test_an_exception_gives_its_traceback_and_keeps_the_worker(spark):
    def inner():
        raise KeyError("no such thing")

    worker = worker_of(spark)
    with pytest.raises(
        PythonException, match=r"(?s)Traceback.*in inner.*KeyError: 'no such thing'"
    ):
        call(spark, lambda: inner())
    with pytest.raises(PythonException, match="SystemExit: 4"):
        call(spark, lambda: sys.exit(4))
    assert worker_of(spark) == worker


def test_a_crash_fails_only_its_statement(spark):
    with pytest.raises(PySparkException, match="<lambda>: the Python worker exited with status 3"):
        call(spark, lambda: os._exit(3))
    with pytest.raises(PySparkException, match=r"signal 11 \(Segmentation fault\)"):
        call(spark, lambda: ctypes.string_at(0))
    assert call(spark, lambda: 1) == 1


def test_a_failed_write_commits_nothing(spark):
    spark.sql("CREATE TABLE t (x BIGINT)")
    late = F.udf(lambda x: 1 // (50_000 - x), "long")
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(60_000).select(late("id").alias("x")).writeTo("t").append()
    assert spark.table("t").count() == 0


def test_standard_streams_are_apart_from_the_results(spark):
    def chatter():
        print("from a function")
        os.write(1, b"from its library\n")
        return len(sys.stdin.read())

    assert call(spark, chatter) == 0


def test_an_interrupt_stops_a_function(spark, tmp_path):
    with ThreadPoolExecutor() as pool:
        query, worker = start_sleeping(pool, spark, tmp_path / "worker")
        spark.interruptAll()
        with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
            query.result()
    wait_until(lambda: has_ended(worker))
    assert call(spark, lambda: 1) == 1


def test_workers_belong_to_one_session(spark, server):
    other = server.session()
    worker = worker_of(other)
    assert worker_of(spark) != worker == worker_of(other)
    other.stop()
    wait_until(lambda: has_ended(worker))


def test_workers_are_as_many_as_threads(spark):
    spark.sql("SET threads = 3")
    who = F.udf(lambda _: os.getpid(), "long")
    assert spark.range(5000).select(who("id")).distinct().count() == 3
    many = spark.range(5000).select(F.explode(F.array(*[who(F.col("id") + i) for i in range(12)])))
    assert many.distinct().count() <= 6


def test_workers_end_with_a_server_that_is_killed(start_server, tmp_path):
    server = start_server()
    spark = server.session()
    spark.client.set_retry_policies([])
    with ThreadPoolExecutor() as pool:
        _, worker = start_sleeping(pool, spark, tmp_path / "worker")
        server.process.kill()
        wait_until(lambda: has_ended(worker))
    spark.release_session_on_close = False
    spark.stop()


def test_artifacts_reach_workers_that_are_running(spark, tmp_path):
    worker_of(spark)
    (tmp_path / "sent_module.py").write_text("x = 1")
    (tmp_path / "sent.txt").write_text("300")
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.writestr("sent_package/__init__.py", "x = 20")
    spark.addArtifacts(str(tmp_path / "sent_module.py"), str(tmp_path / "sent.zip"), pyfile=True)
    spark.addArtifacts(str(tmp_path / "sent.txt"), file=True)

    def total():
        import sent_module
        import sent_package

        return sent_module.x + sent_package.x + int(Path("sent.txt").read_text())

    assert call(spark, total) == 321


def test_a_python_that_will_not_do(spark, start_server, tmp_path, monkeypatch):
    bare = tmp_path / "bare"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S -I "$@"\n')
    bare.chmod(0o755)
    for program, problem in [
        (bare, "No module named 'pyspark'"),
        (tmp_path / "no", "No such file"),
    ]:
        session = start_server(PYSPARK_PYTHON=str(program)).session()
        with pytest.raises(PySparkException, match=f"(?s){program}: {problem}.*PYSPARK_PYTHON"):
            worker_of(session)
        session.stop()
    older = SimpleNamespace(version_info=(3, 1))
    monkeypatch.setattr("pyspark.sql.connect.udf.sys", older)
    with pytest.raises(PySparkException, match=r"found no Python 3\.1 .*it is Python 3\.\d\d"):
        worker_of(spark)
