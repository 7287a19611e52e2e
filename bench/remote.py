"""Queries on an object store that is 30 ms away: MinIO, behind the interop tests' proxy."""

import contextlib
import importlib
import itertools
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.engines import Bergy, Run
from bench.from_python import rows_of
from bench.lab import COLUMNS, Lab, properties
from bench.measure import Comparison, Contender, Sample, last

LATENCY = 0.03


@contextlib.contextmanager
def distant_store() -> Iterator[tuple[Any, Any]]:
    """Yields the store and its proxy."""
    sys.path.append(str(Path(__file__).parent.parent / "tests/interop"))
    stores, proxies = map(importlib.import_module, ("minio", "storage_proxy"))
    with (
        tempfile.TemporaryDirectory() as folder,
        stores.started(Path(folder)) as minio,
        proxies.Proxy(minio.port) as proxy,
    ):
        proxy.meddle = lambda _: time.sleep(LATENCY)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield minio, proxy
        proxy.shutdown()


def bergy_with(lab: Lab, settings: dict[str, str]) -> Bergy:
    options = [f"--conf={key}={value}" for key, value in settings.items()]
    return Bergy(f"--warehouse={lab.warehouse}", *options)


def secret_for(minio: Any, proxy: Any) -> str:
    """DuckDB's SQL for reaching the store through the proxy."""
    return (
        f"CREATE SECRET (TYPE s3, KEY_ID '{minio.access_key}', SECRET '{minio.secret_key}',"
        f" REGION 'us-east-1', ENDPOINT '127.0.0.1:{proxy.server_port}', URL_STYLE 'path',"
        " USE_SSL false); SET httpfs_connection_caching = true"
    )


def make_table(lab: Lab, writer: Bergy, location: str, rows: int, files: int, delete: bool) -> str:
    """Five commits of rows in the order of their ids. Gives the metadata file."""
    name = "local.db.distant"
    settings = {
        "write.target-file-size-bytes": 23 * rows // files,
        "write.parquet.row-group-size-bytes": 8 << 20,
        "write.delete.mode": "merge-on-read",
    }
    commits = min(files, 5)
    steps = [f"CREATE TABLE {name} ({COLUMNS}) LOCATION '{location}' {properties({**settings})}"]
    for first, end in itertools.pairwise(rows * part // commits for part in range(commits + 1)):
        source = f"parquet.`{rows_of(lab, lab.rows // 4)}` WHERE id >= {first} AND id < {end}"
        steps.append(f"INSERT INTO {name} SELECT * FROM {source}")
    writer.run(*steps, *([f"DELETE FROM {name} WHERE user_id % 100 = 0"] if delete else []))
    file = lab.metadata_file("distant")
    lab.drop("distant")
    return file


def remote(lab: Lab) -> Iterator[Comparison]:
    """Each run is a new process, which is given the table's metadata file."""
    with distant_store() as (minio, proxy):
        bucket = minio.new_bucket()
        near = bergy_with(lab, minio.properties)
        far = bergy_with(lab, minio.properties | {"s3.endpoint": proxy.endpoint})
        secret = secret_for(minio, proxy)

        def counted(run: Callable[..., Run], *statements: str) -> Callable[[], Sample]:
            def sample() -> Sample:
                proxy.take()
                taken = last(run(*statements))
                requests = proxy.take()
                taken.figures = {
                    "requests": len(requests),
                    "connections": len({request.client_port for request in requests}),
                    "MB": sum(request.bytes_back for request in requests) / 1e6,
                }
                return taken

            return sample

        def compare(title: str, file: str, query: str) -> Comparison:
            ours = counted(far.run, query.format(f"iceberg.`{file}`"))
            theirs = counted(lab.duckdb.run, secret, query.format(f"iceberg_scan('{file}')"))
            contenders = [Contender("Bergy", ours), Contender("DuckDB", theirs, 2)]
            return Comparison(f"30 ms away: {title}", contenders)

        rows = lab.rows // 4
        large = make_table(lab, near, f"{bucket}/large", rows, 4, False)
        medium = make_table(lab, near, f"{bucket}/medium", rows, 40, False)
        small = make_table(lab, near, f"{bucket}/small", rows // 10, 200, False)
        deleted = make_table(lab, near, f"{bucket}/deleted", rows, 40, True)
        sums = "SELECT sum(user_id), max(category) FROM {}"
        yield compare("one row by key", large, f"SELECT note FROM {{}} WHERE id = {rows // 3}")
        yield compare("a selective filter", medium, "SELECT sum(id) FROM {} WHERE user_id < 100")
        yield compare("scan 200 small files", small, sums)
        yield compare("scan 40 files", medium, sums)
        yield compare("scan 4 large files", large, sums)
        yield compare("scan 40 files with deletes", deleted, sums)
