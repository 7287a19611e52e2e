"""The cache and Parquet's page index: what they save, and that no answer changes."""

import re
import shutil
import time
from pathlib import Path

import bergy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.usefixtures("isolated")

# More than a slice, so that threads share the row group.
ROWS = 300_000
COLUMNS = """id, int(id % 7) AS small, IF(id % 5 = 0, NULL, id * 1000003 % 65537) AS gaps,
    IF(id % 2 = 0, -9223372036854775808 + id, 9223372036854775807 - id) AS extreme,
    CASE id % 1000 WHEN 0 THEN double('NaN') WHEN 1 THEN double('-0.0') ELSE id / 8 END AS real,
    CAST(id - 9 AS DECIMAL(38, 10)) AS wide, id % 3 = 0 AS flag, int(NULL) AS nothing,
    IF(id % 11 = 0, NULL, 'a rather long name ' || id % 300) AS coded,
    IF(id % 13 = 0, NULL, 'key of some length ' || lpad(id, 6, '0')) AS plain, array(id) AS list,
    IF(id % 4 = 0, NULL, named_struct('m', map(id % 3, array('thirteen bytes', NULL)))) AS deep"""


@pytest.fixture
def db():
    with bergy.connect("warehouse") as connection:
        connection.sql("SET cache_limit = 0; SET cache_limit = 1GB")
        yield connection


def settle():
    """A file has no version until the clock has ticked after its last change."""
    time.sleep(0.02)


def plan_of(db, query):
    return db.sql(f"EXPLAIN ANALYZE {query}").rows()[0][0]


def cached(db, query):
    """Runs the query, and gives the percentage of values that each scan took from the cache."""
    return [int(share) for share in re.findall(r"from the cache: (\d+)%", plan_of(db, query))]


def skipped(db, query):
    return re.search(r"skipped: [^;]*", plan_of(db, query))[0]


def data_file(table):
    [file] = Path("warehouse").rglob(f"{table}/data/*.parquet")
    return file


def with_bits(rows):
    """So that NaN equals NaN, and -0.0 does not equal 0.0."""
    return rows.drop_columns("real").append_column(
        "bits", rows["real"].combine_chunks().view("int64")
    )


def numbers(db, table, count, values="xxhash64(id)"):
    db.sql(f"CREATE TABLE {table} AS SELECT {values} AS n FROM range({count})")
    settle()
    return f"SELECT bit_xor(n) FROM {table}"


def test_cached_rows_are_the_files_rows_less_the_deleted(db):
    db.sql(
        "CREATE TABLE t TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'merge-on-read')"
        f" AS SELECT {COLUMNS} FROM range({ROWS})"
    )
    settle()
    stored = pq.read_table(data_file("t"))
    for _ in range(3):
        assert with_bits(db.sql("SELECT * FROM t").to_arrow()).equals(with_bits(stored))
    db.sql("DELETE FROM t WHERE id % 17 = 3 OR id BETWEEN 239000 AND 243000")
    tests = [
        "id BETWEEN 19990 AND 250001 AND small = 3",
        "gaps < 300 OR gaps IS NULL",
        "gaps >= 65000 AND flag",
        "extreme > 0 AND extreme < 9223372036854775000",
        "extreme <= -9223372036854775800",
        "real > 37000",
        "real = 0",
        "wide < 0",
        "coded LIKE '%name 29_' AND id > 100001",
        "coded IS NULL AND nothing IS NULL",
        "plain >= 'key of some length 239990' AND plain < 'key of some length 260007'",
        "id IN (SELECT id * 9973 FROM range(20))",
    ]
    digest = "count(*), bit_xor(xxhash64(id, gaps, extreme, real, wide, flag, coded, plain, _pos))"
    digest += ", bit_xor(xxhash64(list, string(deep)))"
    queries = [f"SELECT {digest} FROM t WHERE {test}" for test in tests]
    assert [cached(db, query) for query in queries] == [[100]] * len(queries)
    answers = [db.sql(query).rows() for query in queries]
    for setting in ("cache_limit = 0", "optimizer = false"):
        db.sql(f"SET {setting}")
        assert [db.sql(query).rows() for query in queries] == answers
    assert all(answer[0][0] > 0 for answer in answers)


def test_one_statement_keeps_nothing(db):
    query = numbers(db, "t", 1000)
    assert cached(db, f"{query} UNION ALL {query} UNION ALL {query}") == [0, 0, 0]
    assert cached(db, query) == [100]


def test_a_statement_of_several_queries_keeps_nothing(db):
    numbers(db, "t", 1000, "id")
    db.sql("UPDATE t SET n = n + 1 WHERE n % 2 = 0")
    first = db.sql("SELECT min_by(snapshot_id, committed_at) FROM t.snapshots").rows()[0][0]
    query = f"SELECT bit_xor(n) FROM t VERSION AS OF {first}"
    # With no room, it can only find what is there.
    with bergy.connect("warehouse", conf={"cache_limit": "100B"}) as other:
        assert cached(other, query) == [0]


def test_a_replaced_file_is_read_again(db):
    ours = numbers(db, "t", 1000, "id * 3")
    theirs = numbers(db, "other", 1000, "id * 5")
    assert [cached(db, ours) for _ in range(2)] == [[0], [100]]
    shutil.copyfile(data_file("other"), data_file("t"))
    for _ in range(3):
        assert db.sql(ours).rows() == db.sql(theirs).rows()
        settle()


def test_large_scans_leave_what_is_in_use(db):
    db.sql("SET cache_limit = 3MB")
    hot = numbers(db, "hot", 100_000)
    large = numbers(db, "large", 720_000)
    assert [cached(db, hot) for _ in range(2)] == [[0], [100]]
    with bergy.connect("warehouse") as probe:
        assert cached(db, large) == [0]
        for _ in range(2):
            assert cached(db, hot) == [100]
            assert cached(db, large) == [33]
        assert cached(probe, hot) == [100]


def test_a_query_takes_the_memory_that_it_needs(db):
    db.sql("SET memory_limit = 100MB; SET threads = 1")
    query = numbers(db, "t", 1_000_000)
    assert [cached(db, query) for _ in range(2)] == [[0], [100]]
    db.sql("SELECT count(DISTINCT md5(string(id))) FROM range(1000000)").rows()
    assert cached(db, query)[0] < 100


def test_values_that_are_larger_than_they_look_are_kept_only_if_they_fit(db):
    db.sql("CREATE TABLE t AS SELECT struct(repeat(id % 2, 1000) AS a) AS s FROM range(20000)")
    settle()
    query = "SELECT max(s.a) FROM t"
    db.sql("SET cache_limit = 10MB")
    assert [cached(db, query) for _ in range(4)] == [[0]] * 4
    db.sql("SET cache_limit = 100MB")
    assert cached(db, query) == [100]


def test_the_limit_must_be_a_size(db):
    with pytest.raises(bergy.InvalidError, match="cache_limit must be a size"):
        db.sql("SET cache_limit = lots")


def test_bergy_indexes_pages(db):
    db.sql(
        "CREATE TABLE t AS SELECT id, lpad(id, 6, '0') AS sorted, md5(string(id)) AS random,"
        " IF(id = 7, double('NaN'), id) AS nan FROM range(100000)"
    )
    group = pq.read_metadata(data_file("t")).row_group(0)
    chunks = [group.column(i) for i in range(4)]
    assert [chunk.has_column_index for chunk in chunks] == [True, True, True, False]
    assert all(chunk.has_offset_index for chunk in chunks)
    for test in ("id = 50000", "sorted = '050000'"):
        query = f"SELECT id, random = md5('50000') FROM t WHERE {test}"
        assert skipped(db, query) == "skipped: 0 of 1 files, 0 of 1 row groups, 4 of 5 pages"
        assert db.sql(query).rows() == [(50000, True)]
    assert db.sql("SELECT id FROM t WHERE nan > 99998").rows() == [(7,), (99999,)]


def test_only_pages_that_can_match_are_read(db):
    numbers(db, "t", 100_000, "id")
    file = data_file("t")
    chunk = pq.read_metadata(file).row_group(0).column(0)
    damaged = bytearray(file.read_bytes())
    damaged[chunk.data_page_offset + 1000] ^= 1
    file.write_bytes(damaged)
    assert db.sql("SELECT n FROM t WHERE n = 20000").rows() == [(20000,)]
    with pytest.raises(bergy.Error, match="damaged"):
        db.sql("SELECT n FROM t WHERE n = 19999").rows()
    damaged[chunk.data_page_offset + chunk.total_compressed_size + 20] ^= 1
    file.write_bytes(damaged)
    with pytest.raises(bergy.Error, match="damaged"):
        db.sql("SELECT n FROM t WHERE n = 20000").rows()


def test_only_the_fields_that_are_used_are_read(db):
    db.sql(
        "CREATE TABLE t AS SELECT IF(id = 1, NULL, named_struct('unused', id, 'a', id,"
        " 'sub', IF(id = 2, NULL, named_struct('b', id * 2, 'c', id * 3)))) AS s FROM range(3)"
    )
    file = data_file("t")
    damaged = bytearray(file.read_bytes())
    damaged[pq.read_metadata(file).row_group(0).column(0).data_page_offset + 1] ^= 1
    file.write_bytes(damaged)
    settle()
    for _ in range(3):
        assert db.sql("SELECT s.a FROM t WHERE s.sub.c = 0").rows() == [(0,)]
        assert db.sql("SELECT s.a, s.sub.b FROM t").rows() == [(0, 0), (None, None), (2, None)]
        assert db.sql("SELECT s.sub FROM t").rows() == [({"b": 0, "c": 0},), (None,), (None,)]
    with pytest.raises(bergy.Error, match="damaged"):
        db.sql("SELECT s FROM t").rows()


def test_the_page_index_of_another_writer(db):
    reals = [None if i < 200 else float("nan") if i == 555 else float(i) for i in range(1000)]
    rows = pa.table(
        {"id": range(1000), "real": reals, "list": [[i] * (i % 3) for i in range(1000)]}
    )
    pq.write_table(rows, "rows.parquet", write_page_index=True, max_rows_per_page=100)
    source = "SELECT id, list FROM parquet.`rows.parquet` WHERE"
    for test, ids, pages in [
        ("id IN (2, 998)", [2, 998], 8),
        ("real > 998", [555, 999], 0),
        ("real < 201", [200], 9),
        ("real IS NULL AND id > 198", [199], 9),
    ]:
        assert db.sql(f"{source} {test}").rows() == [(i, [i] * (i % 3)) for i in ids]
        assert f", {pages} of " in skipped(db, f"{source} {test}").split("groups")[1]


def test_a_filter_that_null_passes_skips_no_page_with_nulls(db):
    """Without an index, the bounds are in the pages' headers."""
    names = pa.table({"name": ["a", None] * 100 + ["b"] * 200})
    pq.write_table(names, "rows.parquet", use_dictionary=False, max_rows_per_page=100)
    for test in ("name IS NULL", "coalesce(name, 'c') = 'c'", "name IS NULL OR name = 'c'"):
        assert db.sql(f"SELECT count(*) FROM parquet.`rows.parquet` WHERE {test}").rows() == [
            (100,)
        ]


def test_a_plan_is_in_the_users_names(db):
    db.sql("CREATE TABLE t AS SELECT id, string(id) AS name, decimal(id) AS price FROM range(9)")
    query = """SELECT initcap(name), sum(price * price), histogram_numeric(id, 2) FROM t
        WHERE name <> 'a#1, bergy_run(0)' GROUP BY 1"""
    plan = plan_of(db, query)
    for part in (
        "groups: initcap",
        " sum((price * price))",
        "histogram_numeric(",
        "'a#1, bergy_run(0)'",
    ):
        assert part in plan
    assert re.search(r"Scan local\.default\.t \(rows: 9, time: [\d.]+ ms, \d+%\)", plan)
    assert not re.search("#|bergy_", plan.replace("'a#1, bergy_run(0)'", ""))
