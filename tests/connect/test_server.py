"""The command, and who may use it."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import grpc
import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto
from pyspark.sql.connect.session import SparkSession
from running import BERGY, PATIENCE, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

CONNECT = "from pyspark.sql import SparkSession; spark = SparkSession.builder.getOrCreate()"


def port_of(server):
    return re.search(r":(\d+)/", server.address)[1]


def test_the_first_line_is_the_whole_address_with_a_new_token(server, start_server):
    assert re.fullmatch(r"sc://localhost:\d+/;token=[0-9a-f]{64}", server.address)
    assert start_server().address.partition(";")[2] != server.address.partition(";")[2]


@pytest.mark.parametrize("ending", ["", "/;token=wrong", "/;token={token}x"])
def test_a_client_without_the_token_is_refused(server, ending):
    token = server.address.partition("token=")[2]
    spark = SparkSession(f"sc://localhost:{port_of(server)}{ending.format(token=token)}")
    with pytest.raises(PySparkException, match="token is missing or wrong"):
        spark.sql("CREATE NAMESPACE intruder")
    spark.client.close()


def test_every_method_needs_the_token(server):
    with grpc.insecure_channel(f"localhost:{port_of(server)}") as channel:
        for method in proto.DESCRIPTOR.pool.FindServiceByName(
            "spark.connect.SparkConnectService"
        ).methods:
            with pytest.raises(grpc.RpcError) as caught:
                channel.unary_unary(f"/spark.connect.SparkConnectService/{method.name}")(b"")
            assert caught.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_it_listens_only_on_loopback(server):
    port = f"{int(port_of(server)):04X}"
    lines = [
        line.split()
        for name in ("tcp", "tcp6")
        if (table := Path("/proc/net", name)).exists()
        for line in table.read_text().splitlines()[1:]
    ]
    hosts = {words[1][:-5] for words in lines if words[1].endswith(port) and words[3] == "0A"}
    assert hosts
    assert hosts <= {"0100007F", "0000000000000000FFFF00000100007F", "0" * 24 + "01000000"}


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["--host", "0.0.0.0"], 1, "needs TLS"),
        (["--tls-cert", "a.pem"], 2, "--tls-key"),
        (["--tls-cert", "a.pem", "--tls-key", "b.pem"], 1, "a.pem"),
        (["--port", "70000"], 2, "--port"),
        (["--conf", "spark.sql.ansi.enabled=false"], 1, "not supported"),
    ],
)
def test_it_does_not_start(arguments, status, text):
    assert text in run("spark", *arguments, status=status)[1]


def test_a_port_is_not_shared(server):
    assert "cannot listen" in run("spark", "--port", port_of(server), status=1)[1]


def test_a_token_can_be_given_if_it_is_long(start_server, monkeypatch):
    assert start_server(BERGY_SPARK_TOKEN="x" * 16).address.endswith("token=" + "x" * 16)
    monkeypatch.setenv("BERGY_SPARK_TOKEN", "short")
    assert "16 or more" in run("spark", status=1)[1]


def test_tls(start_server, tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    server = start_server("--tls-cert", "cert.pem", "--tls-key", "key.pem")
    assert ";use_ssl=true;token=" in server.address
    script = f"{CONNECT}; print(spark.range(3).count())"
    variables = {"SPARK_REMOTE": server.address}
    variables["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = str(tmp_path / "cert.pem")
    printed = subprocess.check_output(["python", "-c", script], env=os.environ | variables)
    assert printed == b"3\n"


def test_the_servers_secrets_stay_its_own(start_server):
    server = start_server("--conf", "catalog.lake.token=hunter2", "--conf", "spark.team=data")
    assert b"hunter2" not in Path(f"/proc/{server.process.pid}/cmdline").read_bytes()
    spark = server.session()
    assert spark.conf.get("spark.team") == "data"
    assert "hunter2" not in str(spark.conf.getAll)
    assert spark.conf.get("catalog.lake.token", None) is None
    spark.stop()


def test_a_signal_stops_a_write_and_leaves_no_files(start_server, tmp_path):
    server = start_server()
    spark = server.session()
    spark.sql("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('write.target-file-size-bytes' = 100000)")
    script = f"{CONNECT}; spark.range(10**12).writeTo('t').append()"
    client = subprocess.Popen(
        ["python", "-c", script], env=os.environ | {"SPARK_REMOTE": server.address}
    )
    while not list(tmp_path.glob("warehouse/**/*.parquet")):
        assert client.poll() is None
    spark.stop()
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(PATIENCE) == 0
    client.kill()
    client.wait()
    assert list(tmp_path.glob("warehouse/**/*.parquet")) == []
    assert rows("SELECT count(*) FROM t.snapshots", "--warehouse", tmp_path / "warehouse") == ["0"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("localhost", int(port_of(server))))


def test_other_commands_load_none_of_it():
    libraries = subprocess.check_output(["ldd", BERGY], text=True)
    assert "duckdb" in libraries
    assert not re.search("grpc|protobuf", libraries)
