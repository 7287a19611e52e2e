"""One warehouse and one Spark session for the run. Use the Python of scripts/setup-peers.sh."""

import itertools
import os
import sqlite3  # noqa: F401 (before pyarrow, which loads a libstdc++ too old for conda's SQLite)
import sys
import time
from pathlib import Path

import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyspark.sql import SparkSession

pytest.register_assert_rewrite("engines", "stores")

from engines import PEERS, Bergy, PyIceberg, Spark, spark_settings  # noqa: E402
from java_rest import java_server, lakehouse  # noqa: E402, F401 (fixtures)
from minio import minio  # noqa: E402, F401 (a fixture)
from postgres import postgres  # noqa: E402, F401
from storage_proxy import proxy  # noqa: E402, F401
from stores import lake  # noqa: E402, F401

TABLE_NUMBERS = itertools.count()


def pytest_configure():
    os.environ.pop("SPARK_HOME", None)
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        JAVA_HOME=str(PEERS / "java"),
        PYSPARK_PYTHON=sys.executable,
        SPARK_LOCAL_IP="127.0.0.1",
        TZ="UTC",
    )
    time.tzset()


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="session", autouse=True)
def bergy(warehouse):
    """Runs first, so that the peers work on a catalog.db that Bergy laid out."""
    engine = Bergy(Path(os.environ.get("BERGY", "build/release/bergy")).resolve(), warehouse)
    engine.run("CREATE NAMESPACE local.db")
    return engine


@pytest.fixture(scope="session")
def spark(warehouse, tmp_path_factory):
    settings = spark_settings(warehouse, tmp_path_factory.mktemp("spark"))
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield Spark(session)
    session.stop()


@pytest.fixture(scope="session")
def pyiceberg(warehouse):
    uri = f"sqlite:///{warehouse}/catalog.db"
    with SqlCatalog("local", uri=uri, warehouse=f"file://{warehouse}/local") as catalog:
        yield PyIceberg(catalog)


@pytest.fixture(params=["spark", "pyiceberg"])
def peer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[1, 2, 3], ids="v{}".format)
def version(request):
    return request.param


@pytest.fixture
def table():
    """A table name that is not yet taken."""
    return f"local.db.t{next(TABLE_NUMBERS)}"
