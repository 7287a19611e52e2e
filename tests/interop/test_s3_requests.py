"""How many requests work takes on S3, and how many of them overlap. docs/storage.md has these."""

import io
import itertools
from collections import Counter

import pyarrow.parquet as pq
import pytest
from storage_proxy import Gate

SUM = "SELECT sum(id) FROM lake.db.t"


@pytest.fixture
def watched(lake, proxy):
    return lake.but({"s3.endpoint": proxy.endpoint})


def methods(requests):
    return dict(Counter(request.method for request in requests))


def is_parquet(request):
    return request.path.endswith(".parquet")


def fill(lake, files):
    lake.run(f"CREATE TABLE lake.db.t PARTITIONED BY (id) AS SELECT id FROM range({files})")


@pytest.mark.parametrize("files", [2, 500])
def test_requests_do_not_grow_with_the_table(lake, watched, proxy, files):
    fill(lake, files)
    point, append = "SELECT id FROM lake.db.t WHERE id = 1", "INSERT INTO lake.db.t VALUES (-1)"

    assert watched.column(point) == [1]
    assert methods(proxy.take()) == {"GET": 4}
    watched.run(point, point)
    assert methods(proxy.take()) == {"GET": 4 + 1}

    watched.run(append)
    assert methods(proxy.take()) == {"GET": 2, "PUT": 4}
    watched.run(append, append)
    assert methods(proxy.take()) == {"GET": 2, "PUT": 4 + 4}

    # A whole scan takes one request a file, and under a tenth as many rounds.
    proxy.meddle = gate = Gate(is_parquet, width=16, total=files + 3)
    assert watched.column(SUM) == [sum(range(files)) - 3]
    assert methods(filter(is_parquet, proxy.take())) == {"GET": files + 3}
    assert gate.rounds <= 8 + files // 16 + 1


def test_a_limit_does_not_fetch_the_whole_table(lake, watched, proxy):
    fill(lake, 150)
    assert len(watched.query("SELECT * FROM lake.db.t LIMIT 1")) == 1
    assert len(proxy.take()) < 75


@pytest.mark.parametrize("version", [2, 3])
def test_manifests_and_delete_files_are_fetched_together(lake, watched, proxy, version):
    lake.create("lake.db.t", "id INT", "", version, {"write.delete.mode": "merge-on-read"})
    lake.run(*(f"INSERT INTO lake.db.t VALUES ({i}), (-1)" for i in range(12)))
    lake.run("DELETE FROM lake.db.t WHERE id < 0")
    for folder, ending, relation in (("metadata", ".avro", "manifests"), ("data", "", "files")):
        column = "path" if relation == "manifests" else "file_path"
        [count] = lake.column(f"SELECT count(DISTINCT {column}) FROM lake.db.t.{relation}")

        def selects(request, folder=folder, ending=ending):
            path = request.path
            return f"/{folder}/" in path and path.endswith(ending) and "/snap-" not in path

        proxy.meddle = gate = Gate(selects, width=12, total=count)
        assert watched.column(SUM) == [sum(range(12))]
        assert gate.left == 0
        assert gate.waves <= 2


def test_only_the_wanted_columns_and_row_groups_are_fetched(lake, minio, watched, proxy):
    lake.run(
        "CREATE TABLE lake.db.t TBLPROPERTIES ('write.parquet.compression-codec' = 'uncompressed',"
        " 'write.parquet.row-group-size-bytes' = 4000000) AS SELECT id, -id AS minus,"
        " repeat(md5(string(id)), 4) AS text FROM range(200000)"
    )
    [file] = minio.list(f"{lake.warehouse}/db/t/data")
    content = minio.read(file)
    groups = pq.read_metadata(io.BytesIO(content)).num_row_groups
    assert groups > 4

    def fetched(sql, expected):
        assert watched.column(sql) == [expected]
        return [request.bytes_back for request in proxy.take() if is_parquet(request)]

    neighbours = fetched("SELECT max(id + minus) FROM lake.db.t", 0)
    assert len(neighbours) == 1 + groups
    assert sum(neighbours) < len(content) / 6
    point = fetched("SELECT length(text) + minus FROM lake.db.t WHERE id = 100000", 128 - 100000)
    assert len(point) <= 3
    assert sum(point) < 2 * len(content) / groups
    assert len(fetched("SELECT count(*) FROM lake.db.t WHERE _pos >= 0", 200000)) == 1


@pytest.mark.parametrize("rows", [100, 100000], ids=["small", "large"])
def test_a_wrong_size_in_a_manifest_costs_at_most_a_request(lake, minio, watched, proxy, rows):
    lake.run(f"CREATE TABLE lake.db.t AS SELECT id, md5(string(id)) AS text FROM range({rows})")
    [file] = minio.list(f"{lake.warehouse}/db/t/data")
    content = minio.read(file)
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    stored = [content[:footer] + bytes(gap) + content[footer:] for gap in (1, 15, 17, 300000)]
    smaller = io.BytesIO()
    pq.write_table(pq.read_table(io.BytesIO(content), columns=["id"]), smaller, compression="zstd")
    assert len(smaller.getvalue()) < len(content)
    for version in [*stored, smaller.getvalue()]:
        minio.write(file, version)
        assert watched.column(SUM) == [sum(range(rows))]
        assert methods(filter(is_parquet, proxy.take())) in ({"GET": 1}, {"GET": 2})


def large_file(lake, minio):
    lake.run("CREATE TABLE lake.db.t AS SELECT id, md5(string(id)) AS text FROM range(100000)")
    [file] = minio.list(f"{lake.warehouse}/db/t/data")
    return file


def after_opening(proxy, fault):
    """Calls `fault` with the number of each request for a data file but the first."""
    numbers = itertools.count()
    proxy.meddle = lambda request: (
        fault(n) if is_parquet(request) and (n := next(numbers)) else None
    )


def test_a_file_that_is_replaced_while_it_is_read_is_an_error(lake, minio, watched, proxy):
    file = large_file(lake, minio)
    other = minio.read(file).replace(b"PAR1", b"PAR2", 1)
    after_opening(proxy, lambda _: minio.write(file, other))
    assert "was replaced while it was being read" in watched.error(SUM)


@pytest.mark.parametrize("fault", [503, "reset", "cut reply"])
def test_a_range_is_asked_for_again(lake, minio, watched, proxy, fault):
    file = large_file(lake, minio)
    shaky = watched.but({"s3.retry.min-wait-ms": "1", "s3.retry.num-retries": "2"})
    after_opening(proxy, lambda number: fault if number <= 2 else None)
    assert shaky.column(SUM) == [sum(range(100000))]
    after_opening(proxy, lambda _: fault)
    assert f"cannot read {file}" in shaky.error(SUM)


@pytest.mark.parametrize("rows", [100, 100000], ids=["small", "large"])
def test_a_store_that_refuses_plain_reads_is_read_by_the_sdk(lake, minio, watched, proxy, rows):
    lake.run(f"CREATE TABLE lake.db.t AS SELECT id, md5(string(id)) AS text FROM range({rows})")
    [file] = minio.list(f"{lake.warehouse}/db/t/data")
    proxy.meddle = lambda request: 400 if request.range.startswith("bytes=-") else None
    for heads in (0, 1):
        assert watched.column(SUM) == [sum(range(rows))]
        requests = proxy.take()
        assert sum(request.range.startswith("bytes=-") for request in requests) == 3
        assert methods(filter(is_parquet, requests)).get("HEAD", 0) >= heads
        content = minio.read(file)
        footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
        minio.write(file, content[:footer] + bytes(17) + content[footer:])


def test_the_columns_of_several_files_are_fetched_together(lake, watched, proxy):
    lake.run(
        "CREATE TABLE lake.db.t PARTITIONED BY (p) AS SELECT id % 4 AS p, id,"
        " md5(string(id)) AS text FROM range(320000)"
    )

    def is_columns(request):
        return is_parquet(request) and not request.range.startswith("bytes=-")

    proxy.meddle = gate = Gate(is_columns, width=4, total=4)
    assert watched.column(f"SET threads = 1; {SUM}") == [sum(range(320000))]
    assert (gate.left, gate.waves) == (0, 1)


def test_the_commits_of_a_changelog_are_fetched_together(lake, watched, proxy):
    lake.run("CREATE TABLE lake.db.t (id INT)", *["INSERT INTO lake.db.t VALUES (1)"] * 8)
    proxy.meddle = gate = Gate(lambda request: "/snap-" in request.path, width=8, total=8)
    assert watched.column(f"{SUM}.changes") == [8]
    assert gate.left <= 0
    assert gate.waves == 1 - gate.left


def test_reading_does_not_load_arrow(lake, monkeypatch):
    lake.run("CREATE TABLE lake.db.t AS SELECT id FROM range(3)")
    monkeypatch.setenv("LD_DEBUG", "files")
    loaded = lake.attempt(SUM).stderr
    assert "libcurl" in loaded
    assert "libarrow" not in loaded


def test_avro_rows_are_not_kept_as_manifests_are(lake, watched, proxy):
    lake.run(
        "CREATE TABLE lake.db.t TBLPROPERTIES ('write.format.default' = 'avro') AS SELECT 1 id"
    )
    watched.run(SUM, SUM)
    folders = Counter(request.path.split("/")[-2] for request in proxy.take())
    assert folders == {"metadata": 3, "data": 2}
