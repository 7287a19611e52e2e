"""The same work on S3, Azure and GCS, each on a server of its own."""

import io

import bergy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs
from stores import Lake, azurite, gcs_emulator

NOISE = "concat(md5(string(id)), md5(string(-id - 1)), md5(string(id + 0.5)))"


@pytest.fixture(scope="module", params=["s3", "azure", "gcs"])
def store(request, tmp_path_factory):
    if request.param == "s3":
        minio = request.getfixturevalue("minio")
        yield minio.new_bucket(), minio.properties
    else:
        start = azurite if request.param == "azure" else gcs_emulator
        with start(tmp_path_factory.mktemp(request.param)) as started:
            yield started


@pytest.fixture
def lake(store, tmp_path, monkeypatch):
    root, properties = store
    if root.startswith("gs:"):
        # Google's client ignores no_proxy. Its own endpoints are HTTPS, and so are still fenced.
        monkeypatch.delenv("http_proxy")
    lake = Lake(tmp_path, f"{root}/{tmp_path.name}", properties)
    lake.run("CREATE NAMESPACE lake.db")
    return lake


def test_a_table_is_changed_maintained_and_purged(lake):
    odd = ["x/y z", "a#b?c", "100%", "é+"]
    lake.create(
        "lake.db.t", "id INT, `p#` STRING", "`p#`", 3, {"write.delete.mode": "merge-on-read"}
    )
    for first in (0, 4, 8):
        lake.append("lake.db.t", [{"id": first + i, "p#": p} for i, p in enumerate(odd)] * 2)
    lake.run("DELETE FROM lake.db.t WHERE _pos = 0", "UPDATE lake.db.t SET id = -1 WHERE id = 0")
    rows = [{"id": i or -1, "p#": odd[i % 4]} for i in range(12)]
    assert lake.read("lake.db.t") == rows
    old = lake.column("SELECT file_path FROM lake.db.t.data_files")

    lake.run(
        "CALL lake.system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))",
        "CALL lake.system.expire_snapshots('db.t', TIMESTAMP '2200-01-01 00:00:00')",
    )
    assert lake.read("lake.db.t") == rows
    assert lake.query("CALL lake.system.remove_orphan_files('db.t')") == []
    by_path = f"SELECT * FROM iceberg.`{lake.warehouse}/db/t` ORDER BY id"
    assert lake.query(by_path, lake.properties) == rows
    gone = lake.error(f"SELECT * FROM iceberg.`{old[0]}.json`", lake.properties)
    assert "there is no such file" in gone

    lake.run("DROP TABLE lake.db.t PURGE")
    assert "there is no table metadata" in lake.error(by_path, lake.properties)


def test_a_large_file_goes_up_in_parts_and_comes_back_in_ranges(lake):
    source = f"(SELECT id, {NOISE} AS noise FROM range(300000))"
    lake.run(
        "CREATE TABLE lake.db.t TBLPROPERTIES ('write.parquet.compression-codec' = 'uncompressed',"
        f" 'write.parquet.row-group-size-bytes' = 6000000) AS SELECT * FROM {source}"
    )
    [size] = lake.column("SELECT file_size_in_bytes FROM lake.db.t.files")
    assert size > 25 << 20
    check = f"SELECT count(DISTINCT id) FROM lake.db.t WHERE noise = {NOISE}"
    assert lake.column(check) == [300000]


def overwrite(lake, name, content):
    """Puts a file in the warehouse, through a client of pyarrow's."""
    settings, (scheme, _, path) = lake.properties, lake.warehouse.partition("://")
    if scheme == "s3":
        files = fs.S3FileSystem(
            access_key=settings["s3.access-key-id"],
            secret_key=settings["s3.secret-access-key"],
            region=settings["s3.region"],
            endpoint_override=settings["s3.endpoint"],
        )
    elif scheme == "gs":
        host = settings["gcs.service.host"].removeprefix("http://")
        files = fs.GcsFileSystem(anonymous=True, scheme="http", endpoint_override=host)
    else:
        parts = dict(p.split("=", 1) for p in settings["adls.connection-string"].split(";") if p)
        host = parts["BlobEndpoint"].split("/")[2]
        address = {f"{api}_storage_authority": host for api in ("blob", "dfs")}
        address |= {f"{api}_storage_scheme": "http" for api in ("blob", "dfs")}
        files = fs.AzureFileSystem(parts["AccountName"], account_key=parts["AccountKey"], **address)
        path = "lake/" + path.partition("/")[2]
    with files.open_output_stream(f"{path}/{name}") as file:
        file.write(content)


@pytest.mark.parametrize("rows", [50_000, 300_000], ids=["small", "large"])
def test_a_file_that_was_replaced_is_not_served_from_a_cache(lake, rows):
    """The files differ only in their first value, so their sizes and footers are the same."""

    def write(first):
        content = io.BytesIO()
        table = pa.table({"id": [first, *range(1, rows)]})
        pq.write_table(table, content, compression="none", use_dictionary=False)
        overwrite(lake, "in/0b8e5c1a-52f1-4a57-9d6c-3f1f6f0c7a11.parquet", content.getvalue())

    write(1)
    lake.run(f"CALL lake.system.snapshot('parquet.`{lake.warehouse}/in`', 'db.t')")
    catalog = {"uri": lake.uri, "warehouse": lake.warehouse, **lake.properties}
    with bergy.connect(conf={f"catalog.lake.{key}": v for key, v in catalog.items()}) as db:
        for first in (1, 2, 3):
            write(first)
            for _ in range(3):
                assert db.sql("SELECT sum(id) FROM lake.db.t").rows() == [
                    (first + sum(range(rows)),)
                ]
