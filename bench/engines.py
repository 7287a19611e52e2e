"""The engines. Each runs statements, and says how long each took and how much memory it needed."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

CACHE = Path(os.environ["BERGY_CACHE"])
BERGY = Path(os.environ["BERGY"])
TOOLS = CACHE / "bench-tools"
CORES = len(os.sched_getaffinity(0))

type Rows = list[list[Any]]


@dataclass
class Run:
    seconds: list[float]  # of each statement
    results: list[Rows]
    peak_bytes: int


def peak_of(process_id: int) -> int:
    status = Path(f"/proc/{process_id}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


class Bergy:
    """A new process for each run. A statement lasts from its echo to that of the next."""

    BETWEEN = "SELECT 1 AS between_results"
    # Start-up is left out, so what Bergy would load on first use is loaded at once.
    ENVIRONMENT = os.environ | {"LD_PRELOAD": "libparquet.so", "TZ": "UTC"}
    ENVIRONMENT["AWS_EC2_METADATA_DISABLED"] = "true"

    def __init__(self, *options: str) -> None:
        self.command = [str(BERGY), "sql", *options]

    def run(self, *statements: str) -> Run:
        script = "".join(f"-- next\n{sql};\n-- next\n{self.BETWEEN};\n" for sql in statements)
        with tempfile.TemporaryDirectory() as name:
            source, results, gate = (Path(name, file) for file in ("sql", "results", "gate"))
            # The last statement waits at a pipe, so that the process is there to be measured.
            os.mkfifo(gate)
            source.write_text(f"{script}-- last\nSELECT * FROM read_csv('{gate}') LIMIT 0")
            command = [*self.command, "--echo", "--format=json", "-f", str(source)]
            with results.open("w") as output:
                process = subprocess.Popen(
                    command, stdout=output, stderr=subprocess.PIPE, text=True, env=self.ENVIRONMENT
                )
            times, peak, messages = [], 0, ""
            for line in process.stderr or ():
                messages += line
                if line == "-- next\n":
                    times.append(time.perf_counter())
                elif line == "-- last\n":
                    peak = peak_of(process.pid)
                    gate.write_text("gate\n")
            if process.wait() != 0:
                raise RuntimeError(f"Bergy failed: {messages[-2000:]}")
            texts = results.read_text().split('[{"between_results":1}]\n')[:-1]
        rows = [[list(row.values()) for row in json.loads(text or "[]")] for text in texts]
        seconds = [end - start for start, end in zip(times[::2], times[1::2], strict=True)]
        return Run(seconds, rows, peak)

    def rows(self, *statements: str) -> Rows:
        """Of the last."""
        return self.run(*statements).results[-1]


@contextlib.contextmanager
def serving(warehouse: Path) -> Iterator[str]:
    """Yields the URL of `bergy serve`."""
    command = [str(BERGY), "serve", "--warehouse", str(warehouse), "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield next(iter(server.stdout or ())).strip()
        finally:
            server.terminate()


class Peer:
    """A Python library, in a new process for each run. See peer.py."""

    def __init__(self, name: str, address: str = "") -> None:
        self.command = [sys.executable, "-m", "bench.peer", name, address]

    def run(self, *statements: str) -> Run:
        done = subprocess.run(
            self.command, input=json.dumps(statements), capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{self.command[3]} failed: {done.stderr[-2000:]}")
        return Run(**json.loads(done.stdout))

    def rows(self, *statements: str) -> Rows:
        return self.run(*statements).results[-1]


class Spark:
    """One session for all runs, which starts when it is first needed."""

    def __init__(self, warehouse: Path) -> None:
        self.warehouse = warehouse

    @property
    def settings(self) -> dict[str, str]:
        catalog = "spark.sql.catalog.local"
        extensions = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
        return {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "8g",
            "spark.driver.extraClassPath": f"{CACHE}/peers/jars/*",
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": str(4 * CORES),
            "spark.sql.warehouse.dir": str(self.warehouse.parent / "spark"),
            "spark.sql.extensions": extensions,
            "spark.sql.defaultCatalog": "local",
            catalog: "org.apache.iceberg.spark.SparkCatalog",
            f"{catalog}.type": "jdbc",
            f"{catalog}.uri": f"jdbc:sqlite:{self.warehouse}/catalog.db",
            f"{catalog}.warehouse": f"file://{self.warehouse}/local",
            f"{catalog}.cache-enabled": "false",
        }

    @cached_property
    def session(self) -> Any:
        from pyspark.sql import SparkSession

        builder = SparkSession.builder.master(f"local[{CORES}]")
        return builder.config(map=self.settings).getOrCreate()

    @property
    def jvm(self) -> Any:
        return self.session._jvm

    def measure(self, works: Sequence[Any]) -> Run:
        """Each work is a function that returns rows."""
        process_id = self.jvm.java.lang.ProcessHandle.current().pid()
        self.jvm.System.gc()
        Path(f"/proc/{process_id}/clear_refs").write_text("5")  # forgets the peak
        run = Run([], [], 0)
        for work in works:
            start = time.perf_counter()
            run.results.append(work())
            run.seconds.append(time.perf_counter() - start)
        run.peak_bytes = peak_of(process_id)
        return run

    def run(self, *statements: str) -> Run:
        def rows(sql: str) -> Rows:
            return [list(row) for row in self.session.sql(sql).collect()]

        return self.measure([lambda sql=sql: rows(sql) for sql in statements])


def make_many_files(*arguments: object) -> None:
    """Runs java/ManyFiles.java."""
    spark_jars = next(Path(sys.prefix).glob("lib/python*/site-packages/pyspark/jars"))
    command = [f"{CACHE}/peers/java/bin/java", "-cp", f"{CACHE}/peers/jars/*:{spark_jars}/*"]
    command += [str(Path(__file__).parent / "java/ManyFiles.java"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"Java failed: {done.stderr[-2000:]}")
