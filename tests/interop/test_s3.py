"""Tables on a real MinIO: sharing them, configuration, secrets, faults and orphans."""

import gzip
import itertools
import re

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

ROWS = [{"id": 1, "p": "x/y z"}, {"id": 2, "p": "a#b"}, {"id": 3, "p": None}]
FILL = "INSERT INTO lake.db.t VALUES (1, 'x/y z'), (2, 'a#b'), (3, NULL)"
LARGE = "SELECT id, repeat(md5(string(id)), 8) AS p FROM range(120000)"
UNCOMPRESSED = {"write.parquet.compression-codec": "uncompressed"}


def test_pyiceberg_and_bergy_read_what_the_other_wrote(lake, minio):
    lake.create("lake.db.t", "id INT, p STRING", "p")
    lake.run(FILL)
    with SqlCatalog("lake", uri=lake.uri, warehouse=lake.warehouse, **minio.properties) as catalog:
        ours = catalog.load_table("db.t")
        assert ours.scan().to_arrow().sort_by("id").to_pylist() == ROWS
        ours.delete("id = 2")
        theirs = catalog.create_table("db.u", ours.schema(), partition_spec=ours.spec())
        theirs.append(pa.Table.from_pylist(ROWS, ours.schema().as_arrow()))
        assert lake.read("lake.db.t") == [ROWS[0], ROWS[2]]
        assert lake.read("lake.db.u") == ROWS
        lake.run("UPDATE lake.db.u SET id = 7 WHERE p = 'a#b'")
        assert theirs.refresh().scan("id = 7").to_arrow().to_pylist() == [{"id": 7, "p": "a#b"}]


@pytest.mark.parametrize("scheme", ["s3", "s3a", "s3n"])
def test_the_embedded_catalog_keeps_a_table_at_a_location(lake, minio, scheme):
    location = lake.warehouse.replace("s3", scheme, 1) + "/elsewhere"
    lake.run(f"CREATE TABLE t LOCATION '{location}' AS SELECT 7 AS id", settings=minio.properties)
    assert lake.column("SELECT id FROM t", minio.properties) == [7]
    assert lake.column(f"SELECT id FROM iceberg.`{location}`", minio.properties) == [7]
    assert len(minio.list(f"{lake.warehouse}/elsewhere/data")) == 1


def test_every_spelling_of_the_settings_works(lake, minio, monkeypatch):
    lake.run("CREATE TABLE lake.db.t AS SELECT 7 AS id")
    by_path = f"SELECT id FROM iceberg.`{lake.warehouse}/db/t`"
    hadoop = {
        "spark.hadoop.fs.s3a.endpoint": minio.endpoint,
        "spark.hadoop.fs.s3a.path.style.access": "true",
        "spark.hadoop.fs.s3a.access.key": minio.access_key,
        "spark.hadoop.fs.s3a.secret.key": minio.secret_key,
    }
    client = {
        "client.access-key-id": minio.access_key,
        "client.secret-access-key": minio.secret_key,
    }
    temporary = minio.temporary_credentials(f"{lake.warehouse}/db/t")
    for settings in (hadoop, minio.address | client, minio.address | temporary):
        assert lake.column(by_path, settings) == [7]
    # A catalog with no storage properties of its own has the session's.
    assert lake.column("SELECT id FROM lake.db.t", hadoop | {"catalog.lake.uri": lake.uri}) == [7]
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio.secret_key)
    assert lake.column(by_path, {}) == [7]


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"s3.access-key-id": "nobody", "s3.secret-access-key": "not-the-secret"}, "hint: check"),
        ({"s3.session-token": "not-the-secret"}, "hint: check"),
        ({"s3.secret-access-key": ""}, "must be set together"),
        ({"s3.endpoint": "http://me:not-the-secret@127.0.0.1"}, "s3.endpoint must be"),
        ({"s3.path-style-access": "maybe"}, "must be true or false"),
        ({"s3.sse.type": "kms"}, "s3.sse.type is not supported for writes"),
    ],
)
def test_a_write_that_cannot_work_says_why_and_tells_no_secret(lake, minio, properties, message):
    error = lake.but(properties).error("CREATE TABLE lake.db.t AS SELECT 1 AS id")
    assert message in error
    assert lake.warehouse in error
    assert "not-the-secret" not in error
    assert minio.secret_key not in error
    assert minio.list(lake.warehouse) == []
    assert lake.query("SHOW TABLES IN lake.db") == []


def test_a_missing_bucket_is_named(lake, minio):
    error = lake.error("CREATE TABLE lake.db.t (id INT) LOCATION 's3://absent/t'")
    assert "cannot write s3://absent/t/" in error
    assert "NO_SUCH_BUCKET" in error


@pytest.mark.parametrize("fault", [500, 503, "reset", "lose reply", "cut reply"])
def test_failed_requests_are_tried_again(lake, proxy, fault):
    numbers = itertools.count()
    failed = set()

    def spoil_every_other(request):
        name = (request.method, request.path, request.query)
        if name not in failed and next(numbers) % 2 == 0:
            failed.add(name)
            return fault
        return None

    proxy.meddle = spoil_every_other
    shaky = lake.but({"s3.endpoint": proxy.endpoint, "s3.retry.min-wait-ms": "1"})
    shaky.create("lake.db.t", "id INT, p STRING", "p")
    shaky.run(FILL)
    shaky.run("UPDATE lake.db.t SET id = id")
    assert shaky.read("lake.db.t") == lake.read("lake.db.t") == ROWS
    assert {method for method, _, _ in failed} >= {"GET", "PUT"}


def test_an_upload_that_fails_leaves_no_file_and_no_commit(lake, minio, proxy):
    lake.create("lake.db.t", "id BIGINT, p STRING", properties=UNCOMPRESSED)
    before = minio.list(lake.warehouse)
    proxy.meddle = lambda request: 500 if "partNumber=2" in request.query else None
    shaky = lake.but({"s3.endpoint": proxy.endpoint, "s3.retry.num-retries": "1"})
    assert "cannot write s3://" in shaky.error(f"INSERT INTO lake.db.t {LARGE}")
    uploads = [request.method for request in proxy.take() if "upload" in request.query]
    assert uploads.count("POST") == 1  # begun, and never completed
    assert uploads[-1] == "DELETE"
    assert minio.list(lake.warehouse) == before
    assert lake.read("lake.db.t") == []


def test_a_missing_or_cut_data_file_is_an_error(lake, minio):
    lake.run("CREATE TABLE lake.db.t AS SELECT id FROM range(1000)")
    [file] = minio.list(f"{lake.warehouse}/db/t/data")
    whole = minio.read(file)
    for length in (len(whole) - 1, len(whole) // 2, 0):
        minio.write(file, whole[:length])
        assert f"cannot read {file}" in lake.error("SELECT * FROM lake.db.t")
    minio.files.delete_file(file.removeprefix("s3://"))
    assert f"cannot open {file}: there is no such file" in lake.error("SELECT * FROM lake.db.t")


def backdated(listing):
    return re.sub(rb"<LastModified>\d{4}", b"<LastModified>2000", listing)


def test_orphan_removal_on_real_listings(lake, minio, proxy):
    """The metadata says s3a://, and the listing is asked for as s3://."""
    folder = f"{lake.warehouse}/t"
    lake.run(
        f"CREATE TABLE lake.db.t (id INT, p STRING) PARTITIONED BY (p) LOCATION 's3a{folder[2:]}'",
        FILL,
    )
    minio.write(f"{folder}2/data/neighbour.parquet", b"")
    minio.files.create_dir(f"{folder}/empty".removeprefix("s3://"))
    kept = minio.list(lake.warehouse)
    strays = [f"{folder}/data/p=a%23b/stray+1 .parquet", f"{folder}/metadata/stray.avro"]
    for stray in strays:
        minio.write(stray, b"stray")
    remove = f"CALL lake.system.remove_orphan_files('db.t', location => '{folder}')"
    assert lake.column(remove) == []  # they are too young

    proxy.edit = backdated
    assert sorted(lake.but({"s3.endpoint": proxy.endpoint}).column(remove)) == strays
    assert minio.list(lake.warehouse) == kept
    assert lake.read("lake.db.t") == ROWS


def test_the_same_path_in_another_bucket_stops_orphan_removal(lake, minio, proxy):
    lake.run("CREATE TABLE lake.db.t AS SELECT 1 AS id")
    other = minio.new_bucket()
    [file] = minio.list(f"{lake.warehouse}/db/t/data")
    twin = file.replace(lake.warehouse, other)
    minio.write(twin, minio.read(file))
    proxy.edit = backdated
    error = lake.but({"s3.endpoint": proxy.endpoint}).error(
        f"CALL lake.system.remove_orphan_files('db.t', location => '{other}/db/t')"
    )
    assert "prefix_mismatch_mode" in error
    assert minio.list(other) == [twin]


def test_plain_files_are_read_and_imported(lake, minio):
    root = lake.warehouse
    minio.write(f"{root}/in/a.csv", b"id,p\n1,x\n")
    minio.write(f"{root}/in/more/b.csv.gz", gzip.compress(b"id,p\n2,y\n"))
    minio.write(f"{root}/in/c.json", b'{"id": 3}')
    settings = minio.properties | {"catalog.lake.uri": lake.uri, "catalog.lake.warehouse": root}
    lake.run(
        f"CREATE TABLE lake.db.t AS SELECT * FROM read_csv('{root}/in/**/*.csv*')",
        f"INSERT INTO lake.db.t SELECT id, 'z' FROM read_json('{root}/in/c.json')",
        settings=settings,
    )
    folder = f"parquet.`{root}/db/t/data`"
    assert lake.column(f"SELECT id FROM {folder} ORDER BY id", settings) == [1, 2, 3]
    lake.run(f"CALL lake.system.snapshot('{folder}', 'db.u')")
    assert lake.read("lake.db.u") == lake.read("lake.db.t")
    assert "no data files" in lake.error(f"SELECT * FROM read_csv('{root}/absent.csv')", settings)
