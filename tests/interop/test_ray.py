"""bergy.ray, on a cluster of two nodes on loopback, over MinIO."""

import os
import re
import shutil
import signal
import tempfile
import threading
from pathlib import Path

import bergy
import pytest

ROWS = 40_000


@pytest.fixture(scope="module")
def cluster():
    # Its sockets' paths must be short.
    home = Path(tempfile.mkdtemp(prefix="ray"))
    # Without this file, Ray asks each cloud's metadata service where it is.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_TMPDIR", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps it on loopback
        patch.setenv("RAY_DATA_DISABLE_PROGRESS_BARS", "1")
        import ray
        from ray._private import ray_constants
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "ray was imported before it was set up"
        node = {
            "node_ip_address": "127.0.0.1",
            "num_cpus": 1,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # or it may ask Google's
            "object_store_memory": 400 << 20,
        }
        nodes = Cluster()
        try:
            nodes.add_node(**node, include_dashboard=False, no_monitor=True)
            nodes.add_node(**node)
            ray.init(nodes.address, _node_ip_address="127.0.0.1", log_to_driver=False)
            assert [each["NodeManagerAddress"] for each in ray.nodes()] == ["127.0.0.1"] * 2
            yield ray
        finally:
            ray.shutdown()
            nodes.shutdown()
            shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def on_ray(cluster):
    import bergy.ray

    return bergy.ray


@pytest.fixture
def db(minio, proxy, tmp_path):
    catalog = {"uri": f"sqlite:///{tmp_path}/lake.db", "warehouse": minio.new_bucket()}
    storage = minio.properties | {"s3.endpoint": proxy.endpoint}
    with bergy.connect(catalog | storage, catalog="lake") as connection:
        connection.sql("CREATE NAMESPACE db; USE db")
        yield connection


def make(db, version=2):
    db.sql(
        "CREATE TABLE t (id BIGINT, part INT, name STRING) PARTITIONED BY (part) TBLPROPERTIES"
        f" ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read');"
        "ALTER TABLE t WRITE ORDERED BY id DESC"
    )
    return db.table("t")


def fill(db, commits):
    for number in range(commits):
        db.sql(f"INSERT INTO t SELECT id, id % 8, 'n' FROM range({number}, {ROWS}, {commits})")


def dataset(ray):
    def columns(batch):
        return {"part": batch["id"] % 8, "id": batch["id"]}

    return ray.data.range(ROWS, override_num_blocks=4).map_batches(columns)


def ids(table):
    return sorted(table.scan(["id"]).to_arrow()["id"].to_pylist())


def is_data(request, method):
    return request.method == method and request.path.endswith(".parquet")


def client_of(port):
    """The process, of those that this one started, whose connection comes from that port."""
    import psutil  # Ray brings it

    for process in psutil.Process().children(recursive=True):
        try:
            if any(link.laddr.port == port for link in process.net_connections("tcp")):
                return process.pid
        except psutil.NoSuchProcess:
            continue
    raise AssertionError(f"no worker has port {port}")


def at_upload(proxy, number, act):
    """Calls `act` with the request for that data file, while the request waits."""
    seen, lock = [], threading.Lock()

    def meddle(request):
        if is_data(request, "PUT"):
            with lock:
                seen.append(request)
                is_due = len(seen) == number
            if is_due:
                act(request)

    proxy.meddle = meddle


def kill_at_upload(proxy, number):
    killed = []

    def kill(request):
        killed.append(client_of(request.client_port))
        os.kill(killed[0], signal.SIGKILL)

    at_upload(proxy, number, kill)
    return killed


def stray_files(db, minio):
    live = {path for (path,) in db.sql("SELECT file_path FROM t.all_files").rows()}
    bucket = "/".join(min(live).split("/")[:3])
    return {path for path in minio.list(bucket) if path.endswith(".parquet")} - live


@pytest.mark.parametrize("version", [2, 3], ids="v{}".format)
def test_a_read_prunes_and_applies_deletes(db, on_ray, proxy, version):
    table = make(db, version)
    fill(db, 2)
    table.delete("id % 3 = 0")
    db.sql("ALTER TABLE t RENAME COLUMN id TO key")
    rows = on_ray.read(table, ["key"], "part IN (1, 2) AND key < ?", [30_000])
    table.delete("true")
    proxy.take()
    found = rows.take_all()
    wanted = [n for n in range(30_000) if n % 8 in (1, 2) and n % 3]
    assert sorted(found, key=lambda row: row["key"]) == [{"key": n} for n in wanted]
    read = {request.path for request in proxy.take() if is_data(request, "GET")}
    assert {re.search(r"part(?:=|%3D)(\d)", path)[1] for path in read} == {"1", "2"}
    nothing = on_ray.read(table)
    assert (nothing.count(), nothing.schema().names) == (0, ["key", "part", "name"])


def test_a_write_is_one_commit_though_a_worker_dies(db, cluster, on_ray, proxy, minio):
    table = make(db)
    killed = kill_at_upload(proxy, 12)
    on_ray.write(dataset(cluster), table)
    assert killed
    assert stray_files(db, minio)
    assert ids(table) == list(range(ROWS))
    assert len(table.history().rows()) == 1
    assert table.check(deep=True) == []
    assert db.sql(
        "SELECT count(DISTINCT partition), min(sort_order_id), max(readable_metrics.id.upper_bound)"
        " FROM t.files"
    ).rows() == [(8, 1, ROWS - 1)]
    out_of_order = "id > lag(id) OVER (PARTITION BY _file ORDER BY _pos)"
    assert db.sql(f"SELECT id FROM t QUALIFY {out_of_order}").rows() == []


def test_overwrites(db, cluster, on_ray, proxy, minio):
    table = make(db)
    table.append({"id": [-1, -2], "part": [1, 9]})
    on_ray.write(cluster.data.from_items([{"id": 5, "part": 1}]), table, "overwrite_partitions")
    assert ids(table) == [-2, 5]

    at_upload(proxy, 1, lambda _: table.append({"id": [6], "part": [1]}))
    with pytest.raises(bergy.ConflictError):
        on_ray.write(cluster.data.from_items([{"id": 7}]), table, "overwrite")
    assert ids(table) == [-2, 5, 6]
    assert stray_files(db, minio) == set()

    on_ray.write(on_ray.read(table, where="id > 0"), table, "overwrite")
    assert ids(table) == [5, 6]
    with pytest.raises(bergy.NotFoundError, match="other"):
        on_ray.write(cluster.data.from_items([{"other": 1}]), table, "overwrite")
    assert ids(table) == [5, 6]


def test_a_write_of_no_rows(db, cluster, on_ray):
    table = make(db)
    fill(db, 1)
    on_ray.write(on_ray.read(table, where="id < 0"), table)
    on_ray.write(cluster.data.from_items([]), table)
    assert len(ids(table)) == ROWS
    on_ray.write(on_ray.read(table, where="id % 2 = 2"), table, "overwrite")
    assert ids(table) == []


def test_a_write_to_a_table_that_is_replaced_meanwhile_fails(db, cluster, on_ray, proxy):
    table = make(db)
    at_upload(proxy, 1, lambda _: db.sql("CREATE OR REPLACE TABLE t (id TIMESTAMP)"))
    with pytest.raises(bergy.ConflictError, match="changed column id"):
        on_ray.write(cluster.data.from_items([{"id": 7}]), table)
    assert table.scan().rows() == []


def test_a_compaction_loses_nothing_though_a_worker_dies(db, on_ray, proxy):
    table = make(db, 3)
    fill(db, 5)
    table.delete("id % 7 = 0")
    before = db.sql("SELECT id, _row_id FROM t ORDER BY id").rows()
    killed = kill_at_upload(proxy, 3)
    counts = on_ray.rewrite_data_files(table)
    assert killed
    assert (counts["rewritten_data_files_count"], counts["added_data_files_count"]) == (40, 8)
    assert db.sql("SELECT id, _row_id FROM t ORDER BY id").rows() == before
    assert ids(table) == [n for n in range(ROWS) if n % 7]
    assert table.check(deep=True) == []


def test_rows_that_are_deleted_during_a_compaction_stay_deleted(db, on_ray, proxy):
    table = make(db)
    fill(db, 5)
    other = bergy.connect(db._settings, catalog="lake").table("db.t")
    at_upload(proxy, 2, lambda _: other.delete("id % 5 = 0 AND id % 3 = 0"))
    assert on_ray.rewrite_data_files(table)["added_data_files_count"] == 8
    assert ids(table) == [n for n in range(ROWS) if n % 15]


def test_a_compaction_that_fails_changes_nothing(db, on_ray, proxy):
    table = make(db)
    fill(db, 5)
    proxy.meddle = lambda request: 403 if is_data(request, "PUT") else None
    with pytest.raises(bergy.StorageError, match="a task failed"):
        on_ray.rewrite_data_files(table)
    assert len(table.history().rows()) == 5


@pytest.mark.usefixtures("isolated", "cluster")
def test_the_examples_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/scaling.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert "assert" in blocks[0]
    exec("".join(blocks), {})
