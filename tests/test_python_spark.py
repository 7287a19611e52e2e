"""bergy.spark: its imports, its builder and its server's life. tests/connect has the rest."""

import datetime as dt
import gc
import importlib
import os
import sys
import time
from pathlib import Path

import bergy
import pytest
from bergy.spark import SparkConf
from bergy.spark.errors import AnalysisException, PySparkException
from bergy.spark.sql import SparkSession
from pyspark.sql.connect.client.reattach import ExecutePlanResponseReattachableIterator as Replies
from running import PATIENCE, in_python

pytestmark = pytest.mark.usefixtures("isolated")

START = """
import os, signal, sys
from bergy.spark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
"""


@pytest.fixture
def spark():
    with SparkSession.builder.appName("tests").getOrCreate() as session:
        yield session


def in_warehouse(folder):
    return SparkSession.builder.config("spark.sql.warehouse.dir", folder).getOrCreate()


def wait_for_the_end_of(process):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            if Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return
        except (FileNotFoundError, ProcessLookupError):
            return
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "name", ["errors", "conf", "sql.functions", "sql.types", "sql.window", "sql.connect.column"]
)
def test_a_module_is_pysparks_own(name):
    module = importlib.import_module(f"bergy.spark.{name}")
    assert module is importlib.import_module(f"pyspark.{name}")
    assert module.__spec__.name == f"pyspark.{name}"


def test_each_way_to_import():
    script = """
from bergy.spark.sql import *
from bergy.spark.sql import functions as F, types
import bergy.spark.sql.functions, bergy.spark as ours, pyspark
from bergy.spark.sql.session import SparkSession as Same
assert ours.SparkSession is SparkSession is Same is not pyspark.sql.SparkSession
assert (ours.Row, ours.DataFrame, Window) == (Row, DataFrame, pyspark.sql.Window)
assert F is bergy.spark.sql.functions and types.Row is Row
try:
    import bergy.spark.sql.nothing
except ModuleNotFoundError as error:
    print(error.name, F.col("a"))
"""
    assert in_python(script) == "bergy.spark.sql.nothing Column<'a'>\n"


@pytest.mark.parametrize("lacking", ["pyspark", "grpc"])
def test_without_the_client_the_error_names_the_extra(lacking):
    script = f"""
import sys
sys.modules["{lacking}"] = None
try:
    import bergy.spark.sql
except ImportError as error:
    print(error)
"""
    assert "pip install 'bergy[spark]'" in in_python(script)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_builder_as_scripts_write_it(monkeypatch):
    monkeypatch.setenv("SPARK_REMOTE", "not an address")
    conf = SparkConf().setMaster("local[2]").set("spark.sql.warehouse.dir", "lake")
    conf.set("spark.driver.extraJavaOptions", "-Xmx1g -Duser.timezone=Asia/Tokyo")
    builder = SparkSession.builder.master("local[*]").appName("job").config(conf=conf)
    builder.config(map={"spark.jars.packages": "a:b:1", "spark.ui.enabled": False})
    with builder.enableHiveSupport().getOrCreate() as spark:
        spark.sparkContext.setLogLevel("WARN")
        assert builder.config("spark.wap.id", 7).getOrCreate() is spark
        assert SparkSession.getActiveSession() is spark
        keys = ["spark.app.name", "spark.sql.warehouse.dir", "spark.wap.id"]
        assert [spark.conf.get(key) for key in keys] == ["job", "lake", "7"]
        assert spark.sql("SELECT string(timestamp_seconds(0))").first()[0] == "1970-01-01 09:00:00"
    assert SparkSession.getActiveSession() is None


def test_each_session_has_its_own_warehouse_and_server():
    for count, folder in enumerate(["first", "-a b=c,d", "~/third"]):
        with in_warehouse(folder) as spark:
            spark.range(count).writeTo("t").create()
        assert spark._server.returncode == 0
        assert bergy.connect(folder).sql("SELECT count(*) FROM t").rows() == [(count,)]


def test_collecting_an_old_session_waits_for_nothing_of_a_new_one():
    old = in_warehouse("first")
    old.stop()
    with in_warehouse("second") as spark:
        spark.range(1).count()
        threads = Replies._release_thread_pool_instance
        del old
        gc.collect()
        assert Replies._release_thread_pool_instance is threads is not None


def test_another_warehouse_for_a_running_session_is_warned_of():
    with in_warehouse("first"), pytest.warns(UserWarning, match="has no effect"):
        in_warehouse("second")


@pytest.mark.parametrize("name", ["local", "spark_catalog", "demo"])
def test_a_catalog_from_the_builder_with_a_relative_path(name):
    key = f"spark.sql.catalog.{name}"
    settings = {
        "spark.sql.warehouse.dir": "unused",
        "spark.sql.defaultCatalog": name,
        key: "org.apache.iceberg.spark.SparkCatalog",
        f"{key}.type": "hadoop",
        f"{key}.warehouse": "lake",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        spark.range(3).writeTo("db.t").create()
        assert SparkSession.builder.config(map=settings).getOrCreate().table("db.t").count() == 3
        assert spark.read.format("iceberg").load("lake/db/t").count() == 3


def test_a_refused_setting_leaves_no_session():
    with pytest.raises(PySparkException, match="not supported"):
        SparkSession.builder.config("spark.sql.ansi.enabled", False).getOrCreate()
    assert SparkSession.getActiveSession() is None
    with SparkSession.builder.getOrCreate() as spark:
        assert spark.conf.get("spark.sql.ansi.enabled") == "true"


def test_the_options_of_reading(spark):
    spark.range(1).writeTo("t").tableProperty("format-version", "2").create()
    spark.sql("ALTER TABLE t CREATE TAG old")
    spark.sql("ALTER TABLE t CREATE BRANCH side")
    first, at = spark.sql("SELECT snapshot_id, unix_millis(committed_at) FROM t.snapshots").first()
    time.sleep(0.002)
    spark.range(2).writeTo("t").append()
    moment = dt.datetime.fromtimestamp(at / 1000, dt.UTC).isoformat(" ", "milliseconds")
    for options in [
        *({"snapshot-id": first}, {"versionAsOf": first}, {"tag": "old"}, {"branch": "side"}),
        *({"as-of-timestamp": at}, {"timestampAsOf": moment}),
    ]:
        assert spark.read.options(**options).table("t").count() == 1, options
    assert spark.read.format("iceberg").option("start-snapshot-id", first).load("t").count() == 2
    with pytest.raises(PySparkException, match="snapshotid"):
        spark.read.option("snapshotid", first).table("t").count()
    assert spark.read.parquet(spark.table("t.files").first().file_path).columns == ["id"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("{")])
def test_a_damaged_table_does_not_pass_for_a_missing_one(damage):
    bergy.connect().create_table("t", {"id": [1]})
    for file in Path().rglob("*.metadata.json"):
        damage(file)
    with SparkSession.builder.getOrCreate() as spark:
        with pytest.raises(AnalysisException):
            spark.table("nothing").count()
        with pytest.raises(PySparkException) as caught:
            spark.table("t").count()
        assert not isinstance(caught.value, AnalysisException)


def test_a_dead_server_is_an_error_and_not_a_wait(spark):
    spark._server.kill()
    spark._server.wait()
    with pytest.raises(PySparkException):
        spark.range(1).count()


def test_the_server_has_this_python_and_no_proxy(monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", "another")
    monkeypatch.setenv("grpc_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_grpc_proxy", "")
    with SparkSession.builder.getOrCreate() as spark:
        assert spark.range(2).count() == 2
        variables = Path(f"/proc/{spark._server.pid}/environ").read_bytes().split(b"\0")
        assert os.fsencode(f"PYSPARK_PYTHON={sys.executable}") in variables


def test_the_server_outlives_ctrl_c_but_not_its_program():
    script = """
import time
try:
    os.killpg(0, signal.SIGINT)
    time.sleep(60)
except KeyboardInterrupt:
    print(spark.range(3).count(), spark._server.pid, flush=True)
os._exit(0)
"""
    count, server = in_python("import os; os.setsid()" + START + script).split()
    assert count == "3"
    wait_for_the_end_of(server)


def test_a_forked_process_has_a_session_of_its_own():
    script = """
import warnings
warnings.simplefilter("ignore")
spark.range(2).writeTo("t").create()
spark.range(5).createTempView("mine")
if os.fork() == 0:
    signal.alarm(60)
    print(spark.table("mine").count())
    spark.stop()
    own = SparkSession.builder.getOrCreate()
    print(own.table("t").count(), own.sql("SHOW VIEWS").count())
    sys.exit()
print(os.wait()[1], spark.table("mine").count())
"""
    assert in_python(START + script) == "5\n2 0\n0 5\n"
