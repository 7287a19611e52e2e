"""dbt, Ibis and the JDBC driver do the same on `bergy spark` as on Spark's own Connect server."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyspark
import pytest
from engines import PEERS, spark_settings
from minio import free_port, running
from pyspark.sql.connect.session import SparkSession
from spark_server import SparkServer

CLIENTS = PEERS.parent / "clients/bin"
SOURCES = Path(__file__).parent / "clients"
MANUAL = Path(__file__).parents[2] / "docs/spark-clients.md"
JARS = Path(pyspark.__file__).parent / "jars"
JAVA = [PEERS / "java/bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
QUIET_DBT = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
}

LATER_SEEDS = {
    "customers": """id,name,city,changed
1,Ada,Paris,2026-03-01 09:00:00
2,Bo,Malmö,2026-01-02 09:00:00
4,Di,Oslo,2026-03-02 09:00:00
""",
    "orders": """id,customer_id,day,amount,is_paid
2,1,2026-02-02,5.75,true
3,2,2026-02-02,99,false
4,4,2026-02-03,7,true
""",
}
MODELS = ["named_orders", "totals", "merged", "appended", "daily", "widened"]
DBT_QUERIES = {
    **{name: f"SELECT * FROM shop.{name}" for name in [*LATER_SEEDS, *MODELS, "customers_by_time"]},
    # Its times are those of the run.
    "orders_by_check": "SELECT id, amount, dbt_valid_to IS NULL FROM shop.orders_by_check",
    "large_orders": "SELECT * FROM shop_dbt_test__audit.large_orders",
}


@pytest.fixture(scope="module")
def real_spark(tmp_path_factory):
    folder, port, token = tmp_path_factory.mktemp("connect"), free_port(), secrets.token_hex()
    settings = {
        **spark_settings(folder, folder),
        "spark.sql.catalog.local.jdbc.schema-version": "V1",  # which has views
        "spark.sql.catalog.local.default-namespace": "default",
        "spark.sql.defaultCatalog": "local",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.connect.authenticate.token": token,
    }
    command = [JARS.parent / "bin/spark-submit", "--master", "local[1]"]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    address = f"sc://localhost:{port}/;token={token}"
    with running(command, folder / "log", lambda: socket.create_connection(("127.0.0.1", port))):
        session = SparkSession.builder.remote(address).create()
        session.sql("CREATE NAMESPACE default")
        session.stop()
        yield address


@pytest.fixture
def on_both(real_spark, tmp_path):
    """Gives what `work` makes of Bergy and of Spark, each with its address and a folder."""

    def run_both(work):
        folders = [tmp_path / "bergy", tmp_path / "spark"]
        for folder in folders:
            folder.mkdir()
        with SparkServer(tmp_path) as server, ThreadPoolExecutor() as threads:
            return list(threads.map(work, [server.address, real_spark], folders))

    return run_both


def run(command, folder, **variables):
    environment = {**os.environ, **variables}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def dbt_results(address, folder):
    shutil.copytree(SOURCES / "dbt", folder, dirs_exist_ok=True)
    (folder / "profiles.yml").write_text(
        re.search("```yaml\n(.*?)```", MANUAL.read_text(), re.S)[1]
    )

    def dbt(*arguments):
        run([CLIENTS / "dbt", *arguments], folder, SPARK_REMOTE=address, **QUIET_DBT)

    dbt("build")
    for name, rows in LATER_SEEDS.items():
        (folder / f"seeds/{name}.csv").write_text(rows, encoding="utf-8")
    dbt("build")
    steps = json.loads((folder / "target/run_results.json").read_text())["results"]
    found = {"steps": {step["unique_id"]: step["status"] for step in steps}}
    session = SparkSession.builder.remote(address).create()
    for name, query in DBT_QUERIES.items():
        frame = session.sql(query)
        fields = [
            (field.name, field.dataType, field.metadata.get("comment")) for field in frame.schema
        ]
        found[name] = fields, sorted(map(tuple, frame.collect()), key=str)
    session.stop()
    # Spark leaves an Iceberg catalog's views out of the documentation.
    if folder.name == "bergy":
        dbt("docs", "generate", "--no-compile")
    return found


def test_a_dbt_project_builds_twice(on_both, tmp_path):
    ours, sparks = on_both(dbt_results)
    assert ours == sparks
    counts = {name: len(ours[name][1]) for name in ("merged", "daily", "orders_by_check")}
    assert counts == {"merged": 4, "daily": 3, "orders_by_check": 5}
    nodes = json.loads((tmp_path / "bergy/target/catalog.json").read_text())["nodes"]
    for name in MODELS:
        node = nodes[f"model.shop.{name}"]
        assert node["metadata"]["type"] == ("view" if name == "named_orders" else "table")
        assert list(node["columns"]) == [field[0] for field in ours[name][0]]


def test_ibis(on_both):
    script = [CLIENTS / "python", SOURCES / "ibis_script.py"]
    ours, sparks = on_both(lambda address, folder: run(script, folder, SPARK_REMOTE=address))
    assert ours.startswith("zoo ['zoo'] ['pets', 'spare']\n")
    assert ours == sparks


def test_the_jdbc_driver(on_both):
    program = [
        *JAVA,
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
        "-Dfile.encoding=UTF-8",
        "-cp",
        f"{JARS}/connect-repl/*:{JARS}/*",
        SOURCES / "JdbcClient.java",
    ]
    ours, sparks = on_both(lambda address, folder: run(program, folder, JDBC_URL=f"jdbc:{address}"))
    assert "value price DECIMAL(7,2) 1 2.50\n" in ours
    assert ours == sparks.replace("catalog [local]\n", "")
