"""Each finding: a table that earns it, the advice, its SQL, and the finding gone.

Tables too large to write, and equality deletes, are in engine/advice_test.cc.
"""

import json
import re
from pathlib import Path

import pytest
from running import files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read'"
HOURS = (
    "SELECT id, TIMESTAMP '2026-03-01 00:00:00' + INTERVAL 10 MINUTES * id AS at FROM range(432)"
)
# Several files of about the target size, whose keys are all over the place.
SMALL_TARGET = "'write.target-file-size-bytes' = '65536'"
SCATTERED = "SELECT id, hash(id) AS k, md5(string(id)) AS note FROM range({}, {})"


def advice(*options, table="t"):
    found = json.loads(run("advise", table, "--format", "json", *options)[0])
    return {finding["finding"]: finding for finding in found}


def mended(kind, *options, table="t"):
    """Runs one finding's SQL, which must keep the rows and leave that finding gone."""
    finding = advice(*options, table=table)[kind]
    before = sorted(rows(f"TABLE {table}"))
    rows(finding["sql"])
    assert kind not in advice(*options, table=table)
    assert sorted(rows(f"TABLE {table}")) == before
    return finding


def streamed(commits, properties="'a' = 'b'", table="t"):
    inserts = "".join(f"INSERT INTO {table} VALUES ({i});" for i in range(commits))
    rows(f"CREATE TABLE {table} (id INT) TBLPROPERTIES ({properties}); {inserts}")


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE t (id INT)",
        "CREATE TABLE t AS SELECT * FROM range(1000); INSERT INTO t VALUES (1); DELETE FROM t",
        f"CREATE TABLE t PARTITIONED BY (days(at)) AS {HOURS}; INSERT INTO t {HOURS}",
        f"CREATE TABLE t PARTITIONED BY (bucket(4, id)) AS {HOURS}; ALTER TABLE t DROP COLUMN at",
        f"CREATE TABLE t PARTITIONED BY (n) AS SELECT *, id % 3 AS n FROM ({HOURS})",
        f"CREATE TABLE t TBLPROPERTIES ({MERGE_ON_READ}, 'format-version' = '3') AS {HOURS};"
        "DELETE FROM t WHERE id = 7",
        "CREATE TABLE t PARTITIONED BY (day) AS"
        " SELECT id, string(DATE '2026-01-01' + int(id)) AS day FROM range(60)",
        # Each of these rewrites the table's only file.
        f"CREATE TABLE t AS {HOURS};" + "UPDATE t SET id = id + 1 WHERE id = 5 OR id > 99;" * 4,
        f"CREATE TABLE t (id LONG, k INT, note STRING) TBLPROPERTIES ({SMALL_TARGET});"
        f"ALTER TABLE t WRITE ORDERED BY k; INSERT INTO t {SCATTERED.format(0, 50_000)}",
    ],
)
def test_a_healthy_table_gets_no_findings(script):
    rows(script)
    assert run("advise", "t") == ("", "No findings\n")


def test_small_files():
    streamed(12)
    assert "12 of 12 data files" in mended("small-files")["evidence"]
    assert rows("SELECT count(*) FROM t.files") == ["1"]


def test_many_manifests():
    streamed(12)
    assert "12 manifests list 12 files" in mended("many-manifests")["evidence"]


def test_snapshots_past_their_retention():
    streamed(30, "'history.expire.max-snapshot-age-ms' = '1'")
    assert "of 30 snapshots are past" in mended("unexpired-snapshots")["evidence"]


def test_snapshots_that_were_never_expired():
    streamed(101)
    assert "None of 101 snapshots" in mended("unexpired-snapshots")["evidence"]
    assert rows("SELECT count(*) FROM t.snapshots") == ["50"]


def test_metadata_files_that_are_never_deleted():
    streamed(4, "'write.metadata.previous-versions-max' = '3'")
    assert "It has dropped 1 file" in mended("unexpired-metadata-files")["evidence"]
    before = len(list(Path().rglob("*.metadata.json")))
    assert before == 4
    rows("INSERT INTO t VALUES (1)")
    assert len(list(Path().rglob("*.metadata.json"))) == before


@pytest.mark.parametrize(
    ("layout", "change", "partitions"),
    [
        ("hours(at)", "REPLACE PARTITION FIELD hours(at) WITH days(at)", 3),
        ("at", "REPLACE PARTITION FIELD at WITH days(at)", 3),
        ("days(at), bucket(64, id)", "DROP PARTITION FIELD bucket(64, id)", 3),
        ("id", "DROP PARTITION FIELD id", 1),
    ],
)
def test_partitions_too_fine(layout, change, partitions):
    rows(f"CREATE TABLE t PARTITIONED BY ({layout}) AS {HOURS}")
    assert change in mended("partitions-too-fine")["sql"]
    assert rows("SELECT count(*) FROM t.files") == [str(partitions)]


@pytest.mark.parametrize(
    ("columns", "layout"),
    [
        ("date(at) AS d", "d"),
        ("date(at) AS at_day", "at_day"),
        ("date_format(at, 'yyyy-MM-dd') AS d", "d"),
        ("int(date_format(at, 'yyyyMMdd')) AS d", "d"),
        ("date(from_utc_timestamp(at, 'America/New_York')) AS d", "d"),
        ("year(at) AS y, month(at) AS m, day(at) AS d", "y, m, d"),
    ],
)
def test_a_hand_made_partition_column(columns, layout):
    rows(f"CREATE TABLE t PARTITIONED BY ({layout}) AS SELECT *, {columns} FROM ({HOURS})")
    assert f"{layout} only repeats at" in mended("hand-made-partition")["evidence"]
    assert "PARTITIONED BY (days(at)" in "".join(rows("SHOW CREATE TABLE t"))


def test_a_hand_made_copy_of_a_nested_time():
    source = f"SELECT struct(at) AS e, date(at) AS d FROM ({HOURS})"
    rows(f"CREATE TABLE t PARTITIONED BY (d) AS {source}")
    assert "WITH days(e.at)" in mended("hand-made-partition")["sql"]


def test_buckets_of_a_time_do_not_replace_its_days():
    rows(f"CREATE TABLE t PARTITIONED BY (d, bucket(2, at)) AS SELECT *, date(at) d FROM ({HOURS})")
    assert "WITH days(at)" in mended("hand-made-partition")["sql"]


def test_partitions_that_a_job_overwrites_are_not_widened():
    rows(f"CREATE TABLE t PARTITIONED BY (hours(at)) AS {HOURS}")
    assert "a job that overwrites partitions" in advice()["partitions-too-fine"]["evidence"]
    rows(f"SET spark.sql.sources.partitionOverwriteMode = dynamic; INSERT OVERWRITE t {HOURS}")
    assert advice() == {}


def test_a_date_of_its_own_is_not_hand_made():
    rows(f"CREATE TABLE t PARTITIONED BY (d) AS SELECT *, date(at) + 3 AS d FROM ({HOURS})")
    assert advice() == {}


def files_read(query):
    return int(re.search(r"(\d+) of \d+ data files", "".join(rows(f"EXPLAIN ANALYZE {query}")))[1])


def test_overlapping_ranges():
    rows(f"CREATE TABLE t (id LONG, k INT, note STRING) TBLPROPERTIES ({SMALL_TARGET})")
    rows("ALTER TABLE t WRITE ORDERED BY k")
    rows("".join(f"INSERT INTO t {SCATTERED.format(i, i + 2000)};" for i in range(0, 16000, 2000)))
    assert files_read("SELECT note FROM t WHERE k = 5") == 8
    assert "reads 100% of the files (8 of 8)" in mended("overlapping-ranges")["evidence"]
    assert files_read("SELECT note FROM t WHERE k = 5") <= 1


def queries(script):
    Path("queries.sql").write_text(script)
    return "--queries", "queries.sql"


def test_a_sort_order_for_the_queries():
    rows(f"CREATE TABLE t TBLPROPERTIES ({SMALL_TARGET}) AS {SCATTERED.format(0, 30_000)}")
    assert advice() == {}
    assert "sort-order" not in advice(*queries("SELECT * FROM t WHERE id = 7"))
    options = queries(
        """SELECT note FROM t WHERE k = 5; SELECT * FROM other WHERE id = 1;
        SELECT x.note FROM local.default.t x JOIN other o ON o.id = x.id WHERE 3 < x.k;
        SELECT max(note) FROM t WHERE k IN (?, ?) AND id BETWEEN :low AND :high"""
    )
    finding = mended("sort-order", *options)
    assert "3 of 3 queries filter on k" in finding["evidence"]
    assert "WRITE ORDERED BY k, id" in finding["sql"]
    assert files_read("SELECT note FROM t WHERE k = 5") <= 1


@pytest.mark.parametrize(
    ("condition", "sorts"),
    [
        ("date(at) = '2026-03-01'", True),
        ("at::DATE = '2026-03-01'", True),
        ("CAST(at AS DATE) = '2026-03-01'", True),
        ("id IN (SELECT id FROM t WHERE at > now())", True),
        ("EXISTS (WITH u AS (TABLE t) SELECT id FROM u v WHERE v.at > now())", True),
        ("EXISTS (WITH t AS (TABLE other) SELECT id FROM t WHERE at > now())", False),
        ("NOT at = now()", False),
        ("at <> now()", False),
        ("at IS NOT NULL", False),
        ("at LIKE '%3%'", False),
        ("coalesce((at), now()) < now()", False),
        ("EXISTS (SELECT 1 FROM other WHERE at > now())", False),
    ],
)
def test_only_a_narrow_filter_earns_a_sort_but_any_keeps_its_bounds(condition, sorts):
    rows(f"CREATE TABLE t PARTITIONED BY (years(at)) AS SELECT *, 1 a, 2 b FROM ({HOURS})")
    rows("INSERT INTO t TABLE t; ALTER TABLE t DROP PARTITION FIELD years(at)")
    found = advice(*queries(f"SELECT 1 FROM t WHERE {condition}"))
    assert ("sort-order" in found) == sorts
    assert "column.at'" not in found["metrics"]["sql"]


def test_a_statement_in_another_syntax_keeps_the_bounds_of_its_columns():
    rows("CREATE TABLE t AS SELECT 1 a, 2 b, 3 c, 4 d")
    options = queries("SELECT 1 FROM t WHERE a = 1;\nSELECT TOP 5 1 FROM t WHERE t.b = 2")
    out, err = run("advise", "t", *options)
    assert "No query compares c, d," in out
    assert "warning: the filters of 1 statement are not counted" in err
    assert "line 2: syntax error" in err


def test_every_kind_of_statement_keeps_the_bounds_that_it_uses():
    rows("CREATE TABLE t AS SELECT 1 a, 2 b, 3 c, 4 d, 5 e, 6 f")
    options = queries(
        "INSERT INTO t REPLACE WHERE a = 1 TABLE u;"
        "SET VAR v = (SELECT max(b) FROM t);"
        "CREATE FUNCTION g(x INT) RETURNS TABLE RETURN SELECT 1 FROM t WHERE c = x"
    )
    assert "No query compares d, e, f," in run("advise", "t", *options)[0]


def test_an_order_counts_within_a_partition():
    rows(f"CREATE TABLE t PARTITIONED BY (p, years(at)) AS SELECT *, 1 p FROM ({HOURS})")
    rows("INSERT INTO t TABLE t")
    assert "sort-order" in advice(*queries("TABLE t; SELECT 1 FROM t WHERE at = now()"))
    rows("ALTER TABLE t WRITE ORDERED BY p, id")
    assert "sort-order" not in advice(*queries("SELECT 1 FROM t WHERE id = 1"))


def test_metrics_for_the_queries():
    properties = "'write.metadata.metrics.column.a' = 'none'"
    rows(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT 1 a, 2 b, 3 c, 4 d, 5 e")
    options = queries("SELECT b, max(d) FROM t JOIN u ON t.e = u.e WHERE a > 0 GROUP BY b")
    evidence = mended("metrics", *options)["evidence"]
    assert "filter on a, of which files record no range" in evidence
    assert "No query compares b, c," in evidence
    rows("INSERT OVERWRITE t TABLE t")
    bounds = ", ".join(f"readable_metrics.{column}.lower_bound" for column in "abcde")
    assert rows(f"SELECT {bounds} FROM t.files") == ["1,,,4,5"]


@pytest.mark.parametrize("version", [2, 3])
def test_heavy_deletes(version):
    properties = f"{MERGE_ON_READ}, 'format-version' = '{version}'"
    rows(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS {HOURS}; DELETE FROM t WHERE id % 4 = 0")
    assert "108 deletes, against 432 rows" in mended("heavy-deletes")["evidence"]
    assert rows("SELECT count(*) FROM t.delete_files") == ["0"]


def test_position_deletes_that_vectors_would_replace():
    rows(f"CREATE TABLE t TBLPROPERTIES ({MERGE_ON_READ}) AS {HOURS}; DELETE FROM t WHERE id = 7")
    mended("position-deletes")
    assert rows("SELECT file_format FROM t.delete_files") == ["PUFFIN"]


@pytest.mark.parametrize("overwrite", ["INSERT OVERWRITE t", "CREATE OR REPLACE TABLE t AS"])
def test_repeated_overwrites(overwrite):
    source = "SELECT id, id * {} AS v FROM range({}, 100)"
    rows(f"CREATE TABLE t AS {source.format(1, 0)};" + f"{overwrite} {source.format(1, 0)};" * 3)
    evidence = mended("repeated-overwrites")["evidence"]
    assert "The last 3 writes" in evidence
    # A job that goes on overwriting is told again, and the MERGE does what the overwrite would.
    rows(f"INSERT OVERWRITE t {source.format(1, 0)}")
    merge = advice()["repeated-overwrites"]["sql"]
    assert merge.rstrip(";") in evidence
    assert f"-- {merge}" in run("advise", "t")[0].splitlines()
    new_rows = source.format("if(id = 50, 2, 1)", 1) + " UNION ALL SELECT 500, 5"
    status = run("sql", "-c", f"CREATE TEMPORARY VIEW new_rows AS {new_rows}; {merge}")[1]
    assert "1 row inserted, 1 updated, 1 deleted" in status
    assert sorted(rows("TABLE t")) == sorted(rows(new_rows))
    assert "repeated-overwrites" not in advice()


def test_what_it_prints_is_a_script_that_mends_everything():
    table = "`my lake`.`it's`.`a-b`"
    streamed(12, MERGE_ON_READ, table)
    rows(f"INSERT INTO {table} VALUES (20), (21); DELETE FROM {table} WHERE id = 20")
    script, status = run("advise", table)
    assert status == "3 findings\n"
    run("sql", stdin=script)
    assert advice(table=table) == {}
    assert rows(f"SELECT count(_pos) FROM {table}") == ["13"]


def test_it_reads_no_data_and_changes_nothing():
    streamed(12)
    for path in Path().rglob("*.parquet"):
        path.unlink()
    before = files()
    assert list(advice()) == list(advice(table="warehouse/local/default/t"))
    assert list(advice()) == ["small-files", "many-manifests"]
    assert files() == before


def test_bad_input():
    assert "does not exist" in run("advise", "t", status=1)[1]
    streamed(1)
    assert "absent.sql" in run("advise", "t", "--queries", "absent.sql", status=1)[1]
    assert "none of the queries reads" in run("advise", "t", *queries("TABLE u"), status=1)[1]
    assert "bergy advise shop.orders" in run("advise", "--help")[0]
    run("advise", status=2)
