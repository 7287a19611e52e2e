"""PySpark programs, through the same client, on `bergy spark`, Sail and Spark's own server."""

import contextlib
import functools
import math
import os
import socket
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from bench import tpc
from bench.engines import BERGY, CORES, TOOLS, Rows, peak_of
from bench.from_python import shaped
from bench.lab import Lab
from bench.measure import Comparison, Contender, Sample

SAIL = """
import sys
from pysail.spark import SparkConnectServer
SparkConnectServer("127.0.0.1", int(sys.argv[1])).start(background=False)
"""

# The client takes longer over each call if it has a token to send.
WITH_TOKEN = "Sail, with a token"

type Work = Callable[["Server"], Rows]


@dataclass
class Server:
    """It starts when it is first needed. Sail reads the tables' bare files."""

    name: str
    lab: Lab
    running: contextlib.ExitStack
    process_id: int = 0

    def command(self, port: int) -> list[str]:
        if self.name == "Bergy":
            return [str(BERGY), "spark", f"--port={port}", f"--warehouse={self.lab.warehouse}"]
        if self.name.startswith("Sail"):
            return [sys.executable, "-c", SAIL, str(port)]
        settings = self.lab.spark.settings | {
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
        }
        return [
            str(Path(sys.prefix, "bin/spark-submit")),
            f"--master=local[{CORES}]",
            *(f"--conf={key}={value}" for key, value in settings.items()),
            "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
            "spark-internal",
        ]

    @functools.cached_property
    def spark(self) -> Any:
        from pyspark.sql.connect.session import SparkSession

        warnings.simplefilter("ignore")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        token = os.urandom(16).hex()
        variables = {"BERGY_SPARK_TOKEN": token, "PYTHONPATH": str(TOOLS), "RUST_LOG": "error"}
        variables["PATH"] = f"{sys.prefix}/bin:{os.environ['PATH']}"
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            self.command(port), env=os.environ | variables, stdout=quiet, stderr=quiet
        )
        self.running.enter_context(process)
        self.running.callback(process.terminate)
        self.process_id = process.pid
        while socket.socket().connect_ex(("127.0.0.1", port)) != 0:
            if process.poll() is not None:
                raise RuntimeError(f"{self.name} did not start")
            time.sleep(0.01)
        secret = f"/;token={token}" if self.name in ("Bergy", WITH_TOKEN) else ""
        session = SparkSession(f"sc://localhost:{port}{secret}")
        self.running.callback(session.stop)
        return session

    def table(self, name: str) -> Any:
        if self.name.startswith("Sail"):
            return self.spark.read.parquet(f"{self.lab.home(name)}/data")
        return self.spark.table(f"local.db.{name}")

    def sample(self, works: list[Work]) -> Sample:
        _ = self.spark
        whole = Sample(0, 0, [])
        for work in works:
            start = time.perf_counter()
            whole.result.append(work(self))
            whole.seconds += time.perf_counter() - start
        whole.peak_bytes = peak_of(self.process_id)
        return whole


@contextlib.contextmanager
def servers(lab: Lab) -> Iterator[list[Server]]:
    remote = mock.patch.dict(os.environ, SPARK_CONNECT_MODE_ENABLED="1")
    with remote, contextlib.ExitStack() as running:
        yield [Server(name, lab, running) for name in ("Bergy", "Sail, bare Parquet", "Spark")]


def rows(frame: Any) -> Rows:
    return [list(row) for row in frame.collect()]


def connect_tpch(lab: Lab) -> Iterator[Comparison]:
    suite = tpc.tpch_at(lab, lab.scale)

    def queries(shift: int) -> list[Work]:
        texts = [tpc.in_sparks_sql(tpc.in_other_years(each, shift)) for each in suite.queries]
        return [lambda server, text=text: rows(server.spark.sql(text)) for text in texts]  # type: ignore[misc]

    def name_tables(server: Server) -> None:
        for view, table in suite.tables.items():
            server.table(table).createOrReplaceTempView(view)

    def warm(server: Server) -> Sample:
        if not server.process_id:
            name_tables(server)
            server.sample(queries(1))
        return server.sample(queries(0))

    def cold(place: int) -> Sample:
        with servers(lab) as fresh:
            name_tables(fresh[place])
            return fresh[place].sample(queries(0))

    title = f"{suite.title}, Spark Connect"
    with servers(lab) as engines:
        pairs = zip(engines, (None, 3, 25), strict=True)
        yield Comparison(
            f"{title}, warm", [Contender(s.name, partial(warm, s), t) for s, t in pairs]
        )
    first = [Contender(each.name, partial(cold, place)) for place, each in enumerate(engines[:2])]
    yield Comparison(f"{title}, a new server", first)


def frame_jobs(large: str, small: str, count: int) -> dict[str, list[Work]]:
    from pyspark.sql import functions as sf
    from pyspark.sql.types import LongType

    def trip(server: Server, n: int) -> Rows:
        return rows(server.spark.range(10).filter(sf.col("id") == n % 10))

    def group(server: Server) -> Rows:
        groups = server.table(large).groupBy("category")
        return rows(groups.agg(sf.count("*"), sf.sum("amount"), sf.max("user_id")).sort("category"))

    def join(server: Server) -> Rows:
        other = server.table(small).select(
            sf.col("id").alias("user_id"), sf.col("category").alias("k")
        )
        pairs = server.table(large).join(other, "user_id")
        return rows(pairs.groupBy("k").agg(sf.count("*"), sf.sum("quantity")).sort("k"))

    def to_pandas(server: Server) -> Rows:
        frame = server.table(large).select("id", "user_id", "quantity", "category").toPandas()
        return [[len(frame), int(frame["user_id"].sum())]]

    def pandas_udf(server: Server) -> Rows:
        scaled = sf.pandas_udf(lambda values: values * 3 + 1, LongType())
        return rows(server.table(large).select(sf.sum(scaled("user_id"))))

    return {
        "100 small queries": [partial(trip, n=n) for n in range(100)],
        f"Group, {count:,} rows": [group],
        f"Join, {count:,} rows": [join],
        f"toPandas, {count:,} rows": [to_pandas],
        f"Pandas UDF, {count:,} rows": [pandas_udf],
    }


def connect_frames(lab: Lab) -> Iterator[Comparison]:
    count, fewer = lab.scaled(5_000_000), lab.scaled(1_000_000)
    for size in (count, fewer):
        shaped(lab, f"simple_{size}", "*", size)
    times: dict[str, dict[str, list[float]]] = {}

    def sample(server: Server, title: str, works: list[Work]) -> Sample:
        taken = server.sample(works)
        times.setdefault(server.name, {}).setdefault(title, []).append(taken.seconds)
        return taken

    def mean(name: str) -> Sample:
        logarithms = [math.log(statistics.median(each[1:])) for each in times[name].values()]
        return Sample(math.exp(statistics.mean(logarithms)), 0, None)

    with servers(lab) as engines:
        for title, works in frame_jobs(f"simple_{count}", f"simple_{fewer}", count).items():
            contenders = [
                Contender(each.name, partial(sample, each, title, works), None if n == 0 else 1)
                for n, each in enumerate(engines)
            ]
            if len(works) > 1:
                guarded = Server(WITH_TOKEN, lab, engines[0].running)
                contenders.append(Contender(WITH_TOKEN, partial(guarded.sample, works)))
            yield Comparison(f"Spark Connect: {title}, warm", contenders)
    means = [Contender(name, partial(mean, name), 2 if "Sail" in name else None) for name in times]
    yield Comparison("Spark Connect: their geometric mean", means)
