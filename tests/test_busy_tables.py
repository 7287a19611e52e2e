"""Writers and upkeep on one table: neither fails or starves the other."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bergy
import pyarrow as pa
import pytest
from running import BERGY, PATIENCE, files, run

pytestmark = pytest.mark.usefixtures("isolated")

COPY, MERGE = "copy-on-write", "merge-on-read"
FORMS = [(1, COPY), (2, COPY), (2, MERGE), (3, COPY), (3, MERGE)]
every_form = pytest.mark.parametrize(("version", "mode"), FORMS)

FOLDER = Path("warehouse/local/default/t")
COMPACT = "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))"
REWRITES = {
    "binpack": COMPACT,
    "sort": COMPACT.replace("'t',", "'t', 'sort', 'id DESC',"),
    "twice": f"{COMPACT}; CALL system.rewrite_manifests('t'); {COMPACT}",
    "respec": f"ALTER TABLE t DROP PARTITION FIELD p; {COMPACT}",
    "deletes": "CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'))",
}
UPSERT = (
    "MERGE INTO t USING (VALUES (3, 1), (4, 0), (99, 1)) s(id, p) ON t.id = s.id"
    " WHEN MATCHED AND s.id = 3 THEN DELETE WHEN MATCHED THEN UPDATE SET note = uuid()"
    " WHEN NOT MATCHED THEN INSERT (id, p, note) VALUES (s.id, s.p, string(rand()))"
)
TRANSACTIONS = {
    "chance": "UPDATE t SET note = uuid() || current_timestamp() WHERE rand() < 0.5 OR id = 2",
    "steps": "INSERT INTO t VALUES (50, 0, 'new'); UPDATE t SET note = uuid() WHERE id IN (2, 50);"
    f" DELETE FROM t WHERE id IN (6, 13); {UPSERT}; UPDATE t SET id = -id WHERE id IN (2, 8)",
    "files": "DELETE FROM t WHERE id >= 20",
    "overwrite": "INSERT OVERWRITE t PARTITION (p = 1) VALUES (70, uuid())",
    "dynamic": "SET spark.sql.sources.partitionOverwriteMode = dynamic;"
    " INSERT OVERWRITE t VALUES (70, 1, uuid())",
}


def create(version, mode, more=""):
    """Two connections to a table of six files, of which one has a deleted row."""
    ours, theirs = bergy.connect("warehouse"), bergy.connect("warehouse")
    modes = "".join(f", 'write.{verb}.mode' = '{mode}'" for verb in ("delete", "update", "merge"))
    ours.sql(
        "CREATE TABLE t (id INT, p INT, note STRING) PARTITIONED BY (p)"
        f" TBLPROPERTIES ('format-version' = '{version}' {modes} {more})"
    )
    for first in (0, 10, 20):
        ours.sql(f"INSERT INTO t SELECT id, id % 2, 'old' FROM range({first}, {first + 10})")
    ours.sql("DELETE FROM t WHERE id = 0")
    return ours, theirs


def table(db, columns="*"):
    return db.sql(f"SELECT {columns} FROM t ORDER BY id, note").rows()


def assert_whole(db):
    """It passes every check, and has left no data or delete file behind."""
    assert db.table("t").check(deep=True) == []
    listed = {Path(path).name for (path,) in db.sql("SELECT file_path FROM t.all_files").rows()}
    assert {path.name for path in files(FOLDER / "data")} == listed


@every_form
@pytest.mark.parametrize("rewrite", REWRITES)
@pytest.mark.parametrize("transaction", TRANSACTIONS)
def test_a_transaction_commits_what_it_showed(version, mode, rewrite, transaction):
    ours, theirs = create(version, mode, ", 'commit.retry.num-retries' = '0'")
    if rewrite == "respec":
        # A commit that changes the spec is no rewrite, and so may use up a try.
        ours.sql("ALTER TABLE t UNSET TBLPROPERTIES ('commit.retry.num-retries')")
    ours.sql(f"BEGIN; {TRANSACTIONS[transaction]}")
    # Rows that are new get their ids at COMMIT.
    columns = "*, if(id < 30, _row_id, NULL)" if version == 3 else "*"
    shown = table(ours, columns)
    theirs.sql(REWRITES[rewrite])
    ours.sql("COMMIT")
    assert table(theirs, columns) == shown
    assert_whole(theirs)
    if mode == COPY:
        assert theirs.sql("TABLE t.all_delete_files").rows() == []


@every_form
def test_other_writers_keep_their_rows(version, mode):
    ours, theirs = create(version, mode)
    ours.sql("BEGIN; UPDATE t SET note = 'ours' WHERE id = 2 AND p = 0")
    theirs.sql(f"UPDATE t SET note = 'theirs' WHERE id = 1 AND p = 1; {COMPACT}")
    theirs.sql("INSERT INTO t VALUES (40, 0, 'theirs'); DELETE FROM t WHERE id = 3 AND p = 1")
    ours.sql("COMMIT")
    changed = [row for row in table(ours) if row[2] != "old"]
    assert changed == [(1, 1, "theirs"), (2, 0, "ours"), (40, 0, "theirs")]
    assert len(table(ours)) == 29


@every_form
@pytest.mark.parametrize("isolation", ["snapshot", "serializable"])
@pytest.mark.parametrize("order", ["{0}; {1}", "{1}; {0}", "{1}; {0}; {1}"])
@pytest.mark.parametrize("rival", ["UPDATE t SET note = 'theirs'", "DELETE FROM t"])
def test_a_real_conflict_is_still_one(version, mode, isolation, order, rival):
    ours, theirs = create(version, mode, f", 'write.update.isolation-level' = '{isolation}'")
    ours.sql("BEGIN; UPDATE t SET note = 'ours' WHERE id = 2")
    theirs.sql(order.format(f"{rival} WHERE id = 2", COMPACT))
    before = table(theirs)
    with pytest.raises(bergy.ConflictError, match=r"snapshot \d+.* came first"):
        ours.sql("COMMIT")
    assert table(ours) == before
    assert_whole(ours)


@pytest.mark.parametrize("version", [2, 3])
def test_of_rows_that_are_the_same_only_as_many_go(version):
    ours, theirs = create(version, MERGE)
    ours.sql("INSERT INTO t VALUES (40, 0, 'a'), (40, 0, 'a'), (40, 0, 'a')")
    remove = "DELETE FROM t WHERE id = 40 AND _pos = {}"
    ours.sql("BEGIN;" + remove.format(1))
    theirs.sql(COMPACT)
    ours.sql("COMMIT")
    assert len(table(ours)) == 29 + 2

    # Both remove the same one of two, so neither may take the other.
    [(position,)] = ours.sql("SELECT max(_pos) FROM t WHERE id = 40").rows()
    ours.sql("BEGIN;" + remove.format(position))
    theirs.sql(f"{remove.format(position)}; {COMPACT}")
    with pytest.raises(bergy.ConflictError):
        ours.sql("COMMIT")
    assert len(table(ours)) == 29 + 1


@pytest.mark.parametrize(("version", "mode"), [(2, COPY), (2, MERGE), (3, MERGE)])
def test_rows_are_told_apart_by_values_of_any_type(version, mode):
    ours, theirs = create(version, mode)
    values = [
        "0D, array(1, NULL), map('a', 'b'), named_struct('x', 'ab', 'y', ''), X'00'",
        "-0D, array(1, NULL), map('a', 'b'), named_struct('x', 'ab', 'y', ''), X'00'",
        "0D, array(NULL, 1), map('a', 'b'), named_struct('x', 'ab', 'y', ''), X'00'",
        "0D, array(1, NULL), map('b', 'a'), named_struct('x', 'ab', 'y', ''), X'00'",
        "0D, array(1, NULL), map('a', 'b'), named_struct('x', 'a', 'y', 'b'), X'00'",
        "0D, array(1, NULL), map('a', 'b'), named_struct('x', 'ab', 'y', ''), X''",
        "double('NaN'), array(), NULL, named_struct('x', NULL, 'y', NULL), NULL",
        "double('NaN'), array(), NULL, NULL, NULL",
    ]
    ours.sql(
        "ALTER TABLE t ADD COLUMNS (d DOUBLE, a ARRAY<INT>, m MAP<STRING, STRING>,"
        " s STRUCT<x: STRING, y: STRING>, b BINARY); TRUNCATE TABLE t"
    )
    everything = "SELECT string(struct(*)), isnull(s) FROM t ORDER BY 1, 2"
    for position in range(len(values)):
        ours.sql("INSERT OVERWRITE t VALUES " + ", ".join(f"(1, 1, '', {row})" for row in values))
        ours.sql(f"BEGIN; DELETE FROM t WHERE _pos = {position}")
        shown = ours.sql(everything).rows()
        theirs.sql(COMPACT)
        ours.sql("COMMIT")
        assert (len(shown), theirs.sql(everything).rows()) == (len(values) - 1, shown)


@pytest.mark.parametrize("mode", [COPY, MERGE])
def test_rows_that_had_no_ids_yet(mode):
    ours, theirs = create(2, mode)
    ours.sql("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')")
    ours.sql(f"BEGIN; {TRANSACTIONS['steps']}")
    shown = table(ours)
    theirs.sql(REWRITES["sort"])
    ours.sql("COMMIT")
    assert table(theirs) == shown
    assert theirs.sql("SELECT count(DISTINCT _row_id) FROM t").rows() == [(len(shown),)]


def test_files_that_have_expired_since_are_a_conflict():
    ours, theirs = create(2, COPY)
    ours.sql("BEGIN; DELETE FROM t WHERE id = 2")
    theirs.sql(f"{COMPACT}; CALL system.expire_snapshots('t', TIMESTAMP '2200-01-01')")
    with pytest.raises(bergy.ConflictError, match="has expired"):
        ours.sql("COMMIT")
    assert len(table(ours)) == 29


@pytest.mark.parametrize("mode", [COPY, MERGE])
def test_a_stream_is_read_once(mode):
    ours, _ = create(2, mode)

    def batches():
        run("sql", "-c", COMPACT)
        yield pa.record_batch({"id": [2]})

    ours.register(
        "once", pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
    )
    ours.sql("INSERT INTO t REPLACE WHERE id = 2 SELECT id, 0, 'new' FROM once")
    assert (len(table(ours)), table(ours)[1]) == (29, (2, 0, "new"))


WRITES = {
    "append": "INSERT INTO t VALUES (-1, 0, '')",
    "update": "UPDATE t SET note = note || 'x' WHERE id = {}",
    "merge": "MERGE INTO t USING (SELECT {} AS id) s ON t.id = s.id"
    " WHEN MATCHED THEN UPDATE SET note = note || 'x'",
    "delete": "DELETE FROM t WHERE id = {}",
}


@pytest.mark.parametrize(
    ("write", "version", "mode"),
    [
        ("append", 2, COPY),
        ("update", 1, COPY),
        ("update", 3, MERGE),
        ("merge", 3, COPY),
        ("merge", 2, MERGE),
        ("delete", 2, COPY),
        ("delete", 3, MERGE),
    ],
)
@pytest.mark.parametrize("command", ["call", "maintain"])
def test_compaction_gets_past_a_writer_that_never_pauses(write, version, mode, command):
    ours, _ = create(version, mode, ", 'commit.retry.num-retries' = '20'")
    count, each = 40, 2000
    ours.sql("TRUNCATE TABLE t")
    for first in range(0, count * each, each):
        ours.sql(f"INSERT INTO t SELECT id, 0, '' FROM range({first}, {first + each})")
    started, stop = threading.Event(), threading.Event()

    def keep_writing():
        done = 0
        while not stop.is_set():
            ours.sql(WRITES[write].format(done % count * each + done // count))
            done += 1
            started.set()
        return done

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(keep_writing)
        try:
            assert started.wait(PATIENCE)
            call = ("sql", "-c", "CALL system.rewrite_data_files('t')")
            assert "warning" not in run(*(call if command == "call" else ["maintain"]))[1]
        finally:
            stop.set()
        done = writer.result()
    merged = "SELECT max(int(summary['deleted-data-files'])) FROM t.snapshots WHERE operation = ?"
    assert ours.sql(merged, ["replace"]).rows()[0][0] >= count
    rows = count * each + {"append": done, "delete": -done}.get(write, 0)
    marks = done if write in ("update", "merge") else 0
    assert ours.sql("SELECT count(_pos), sum(length(note)) FROM t").rows() == [(rows, marks)]
    assert not files(FOLDER / "metadata/.turns")


def take_turn(seconds):
    marker = FOLDER / f"metadata/.turns/other.{round((time.time() + seconds) * 1000)}"
    marker.parent.mkdir()
    marker.touch()
    return marker


def test_a_writer_waits_for_a_turn_to_end():
    ours, _ = create(2, COPY)
    marker = take_turn(3600)
    before = files(FOLDER / "metadata")
    with subprocess.Popen([BERGY, "sql", "-c", "INSERT INTO t VALUES (40, 0, '')"]) as writer:
        while files(FOLDER / "metadata") == before:
            time.sleep(0.01)
        with pytest.raises(subprocess.TimeoutExpired):
            writer.wait(0.3)
        assert len(table(ours)) == 29
        marker.unlink()
        assert writer.wait(PATIENCE) == 0
    assert len(table(ours)) == 30


@pytest.mark.parametrize(("seconds", "timeout", "stays"), [(-1, 60_000, False), (3600, 0, True)])
def test_a_turn_holds_no_writer_for_ever(seconds, timeout, stays):
    ours, _ = create(2, COPY, f", 'commit.retry.total-timeout-ms' = '{timeout}'")
    marker = take_turn(seconds)
    ours.sql("INSERT INTO t VALUES (40, 0, '')")
    assert (len(table(ours)), marker.exists()) == (30, stays)
