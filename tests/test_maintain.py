"""bergy maintain."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest
from running import BERGY, PATIENCE, files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

FOLDER = Path("warehouse/local/db/t")


def stream(table="db.t", properties="'a' = 'b'", commits=8):
    inserts = "".join(
        f"INSERT INTO {table} SELECT id, id % 2 FROM range({i * 10}, {i * 10 + 10});"
        for i in range(commits)
    )
    layout = f"(id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ({properties})"
    rows(f"CREATE TABLE IF NOT EXISTS {table} {layout}; {inserts}")


def maintain(*arguments, status=0):
    reports = json.loads(run("maintain", "--format", "json", *arguments, status=status)[0])
    return {report.pop("table"): report for report in reports}


def stray(days):
    path = FOLDER / "data" / f"{uuid4()}-00001.parquet"
    path.touch()
    os.utime(path, (time.time() - days * 86_400,) * 2)
    return path


def snapshots(table="db.t"):
    return int(rows(f"SELECT count(*) FROM {table}.snapshots")[0])


@pytest.mark.parametrize(
    ("version", "mode"), [(1, "copy-on-write"), (2, "merge-on-read"), (3, "merge-on-read")]
)
def test_it_repairs_a_streamed_table_and_then_does_nothing(version, mode):
    stream(properties=f"'format-version' = '{version}', 'write.delete.mode' = '{mode}'")
    rows("DELETE FROM db.t WHERE id = 7")
    old, new = stray(4), stray(2)
    state = "TABLE db.t ORDER BY id; SHOW CREATE TABLE db.t"
    before = [line for line in rows(state) if "current-snapshot-id" not in line]

    report = maintain("--keep-snapshots-for", "0s")["local.db.t"]
    verbs = [step.split()[0] for step in report["steps"]]
    assert [verb for verb in verbs if verb != "merge"] == ["compact", "expire", "remove"]
    assert (report["data_files_before"], report["data_files_after"]) == (16, 2)
    assert (report["delete_files_after"], report["snapshots_after"]) == (0, 1)
    assert [line for line in rows(state) if "current-snapshot-id" not in line] == before
    assert (old.exists(), new.exists(), len(files(FOLDER / "data"))) == (False, True, 3)

    stored = files()
    assert run("maintain", "--keep-snapshots-for", "0s")[0] == "local.db.t: nothing is due\n"
    assert files() == stored


def test_it_prints_before_and_after():
    stream()
    lines = [line.split() for line in run("maintain", "db.t")[0].splitlines()]
    assert lines[:2] == [["local.db.t:"], ["-", "compact", "16", "data", "files"]]
    assert ["before", "after"] in lines
    assert ["data", "files", "16", "2"] in lines


def test_a_dry_run_changes_nothing():
    stream()
    stray(4)
    before = files()
    report = maintain("--dry-run", "--keep-snapshots-for", "0s")["local.db.t"]
    assert report["steps"] == [
        "compact 16 data files",
        "merge 8 manifests",
        "expire 7 snapshots",
        "remove 1 orphan file",
    ]
    assert report["data_files_after"] is None
    assert files() == before


def test_manifests_alone():
    rows("CREATE TABLE t (p INT) PARTITIONED BY (p)")
    rows("".join(f"INSERT INTO t VALUES ({i});" for i in range(6)))
    report = maintain()["local.default.t"]
    assert (report["steps"], report["manifests_after"]) == (["merge 6 manifests"], 1)


def test_position_deletes_become_vectors_only_in_version_3():
    properties = "'write.delete.mode' = 'merge-on-read'"
    rows(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT * FROM range(100)")
    rows("DELETE FROM t WHERE id = 3")
    assert maintain()["local.default.t"]["steps"] == []
    rows("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')")
    assert maintain()["local.default.t"]["steps"] == ["rewrite 1 position delete file"]
    assert rows("SELECT file_format, record_count FROM t.delete_files") == ["PUFFIN,1"]


def test_files_stay_in_their_spec():
    stream()
    rows("ALTER TABLE db.t REPLACE PARTITION FIELD p WITH id")
    maintain()
    assert rows("SELECT spec_id, count(*) FROM db.t.files GROUP BY 1") == ["0,2"]
    assert maintain()["local.db.t"]["steps"] == []


def test_a_branch_can_still_be_published():
    stream()
    rows("ALTER TABLE db.t CREATE BRANCH audit; INSERT INTO db.t.branch_audit VALUES (100, 0)")
    assert "so that branch audit can still be published" in run("maintain")[1]
    rows("CALL system.fast_forward('db.t', 'main', 'audit')")
    assert maintain()["local.db.t"]["data_files_after"] == 2


def test_a_busy_partition_holds_back_no_other():
    stream()
    # Partition 0 takes longer to compact than the writer takes to replace one of its files.
    rows("INSERT INTO db.t SELECT -2 - id, 0 FROM range(5000000); INSERT INTO db.t VALUES (-1, 0)")
    with ThreadPoolExecutor() as pool:
        maintenance = pool.submit(maintain)
        while not maintenance.done():
            rows("UPDATE db.t SET id = -1 WHERE id = -1 AND p = 0")
        maintenance.result()
    assert rows("SELECT count(*) FROM db.t.files WHERE partition.p = 1") == ["1"]
    assert rows("SELECT count(_pos) FROM db.t WHERE id >= 0") == ["80"]
    assert rows("SELECT count(_pos) FROM db.t WHERE id < 0") == ["5000001"]


def test_it_keeps_within_retention():
    stream("db.usual", commits=3)
    stream("db.long", "'history.expire.max-snapshot-age-ms' = '86400000'", 3)
    stream("db.counted", "'history.expire.min-snapshots-to-keep' = '2'", 3)
    stream("db.shared", "'gc.enabled' = 'false'", 3)
    stream("db.tagged", commits=1)
    rows("ALTER TABLE db.tagged CREATE TAG first")
    stream("db.tagged", commits=2)
    names = ["db.usual", "db.long", "db.counted", "db.shared", "db.tagged"]
    maintain()
    maintain("--keep-snapshots-for", "30d")
    assert [snapshots(name) for name in names] == [3, 3, 3, 3, 3]
    warnings = run("maintain", "--keep-snapshots-for", "0s")[1]
    assert [snapshots(name) for name in names] == [1, 3, 2, 3, 2]
    assert "db.long keeps its snapshots for longer" in warnings
    assert "db.shared has gc.enabled = false" in warnings
    assert rows("SELECT count(_pos) FROM db.tagged VERSION AS OF 'first'") == ["10"]


def test_a_longer_retention_than_the_tables_is_kept():
    stream(properties="'history.expire.max-snapshot-age-ms' = '1'", commits=3)
    maintain("--keep-snapshots-for", "1h")
    assert snapshots() == 3


SHORT_LOG = "'write.metadata.previous-versions-max' = '2'"


def versions(folder=FOLDER):
    return sorted(path.name for path in folder.rglob("*.metadata.json"))


def test_metadata_files_that_have_left_the_log_go_at_once():
    stream(properties=SHORT_LOG)
    # No version follows this one, so nothing shows that it was ever committed.
    half = FOLDER / f"metadata/00003-{uuid4()}.metadata.json"
    half.write_text("{")
    definition = rows("SHOW TBLPROPERTIES db.t")
    before = versions()
    assert maintain("--dry-run")["local.db.t"]["steps"][-1] == "remove 6 old metadata files"
    assert versions() == before

    assert maintain()["local.db.t"]["steps"][-1].endswith("old metadata files")
    logged = [Path(file).name for file in rows("SELECT file FROM db.t.metadata_log_entries")]
    assert versions() == sorted([*logged, half.name])
    assert len(logged) == 3
    assert sum(line not in definition for line in rows("SHOW TBLPROPERTIES db.t")) == 1  # its head
    assert maintain()["local.db.t"]["steps"] == []
    first = rows("SELECT min_by(snapshot_id, committed_at) FROM db.t.snapshots")[0]
    assert rows(f"SELECT count(_pos) FROM db.t VERSION AS OF {first}") == ["10"]


def test_an_old_metadata_file_stays_while_another_name_has_it():
    stream(properties=SHORT_LOG, commits=1)
    kept = versions()
    rows(f"CALL system.register_table('db.then', '{FOLDER / 'metadata' / kept[-1]}')")
    stream(commits=4)
    assert maintain("db.t")["local.db.t"]["steps"][-1].endswith("old metadata files")
    assert versions()[:-3] == kept
    assert rows("SELECT count(_pos) FROM db.then") == ["10"]


@pytest.mark.parametrize("off", ["write.metadata.delete-after-commit.enabled", "gc.enabled"])
def test_old_metadata_files_stay_if_the_table_says_so(off):
    stream(properties=f"{SHORT_LOG}, '{off}' = 'false'")
    before = set(versions())
    maintain()
    assert before <= set(versions())


def test_a_hadoop_table_keeps_the_numbers_that_a_slow_writer_could_take():
    hadoop = ["--conf=catalog.h.type=hadoop", f"--conf=catalog.h.warehouse={Path('h').resolve()}"]
    rows(f"CREATE TABLE h.db.t (n INT) TBLPROPERTIES ({SHORT_LOG})", *hadoop)
    rows("INSERT INTO h.db.t VALUES (1);" * 4, *hadoop)
    assert maintain("h", *hadoop)["h.db.t"]["steps"] == []
    assert len(versions(Path("h"))) == 5


def test_what_it_takes_as_its_target():
    for table in ("db.t", "db.inner.t", "other.t"):
        rows(f"CREATE TABLE {table} (a INT)")
    rows("CREATE VIEW db.v AS TABLE db.t; CREATE TABLE far.db.t (a INT)")
    assert list(maintain("db.t")) == ["local.db.t"]
    assert list(maintain("db")) == ["local.db.t", "local.db.inner.t"]
    assert list(maintain()) == ["local.db.t", "local.db.inner.t", "local.other.t"]
    assert list(maintain("far")) == ["far.db.t"]
    assert "does not exist" in run("maintain", "db.absent", status=1)[1]
    assert "read-only" in run("maintain", str(FOLDER), status=1)[1]


@pytest.mark.parametrize("lost", ["*.parquet", "*-m0.avro", "*.metadata.json"])
def test_it_goes_on_past_a_failing_table(lost):
    for table in ("db.s", "db.t", "db.u"):
        stream(table)
    broken = max(FOLDER.rglob(lost))
    broken.unlink()
    before = files(FOLDER)
    reports = maintain("db", "--keep-snapshots-for", "0s", status=1)
    assert [report["data_files_after"] for report in reports.values()] == [2, None, 2]
    assert broken.name in reports["local.db.t"]["error"]
    assert files(FOLDER) == before


def test_every():
    stream()
    command = [BERGY, "maintain", "--every", "1s"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "local.db.t: nothing is due\n" in process.stdout
            rows("BEGIN;" + "INSERT INTO db.t VALUES (1, 0);" * 5 + "COMMIT")
            assert "  - compact 6 data files\n" in process.stdout
            process.send_signal(signal.SIGINT)
            process.wait(PATIENCE)
        finally:
            process.kill()
    assert rows("SELECT count(_pos) FROM db.t") == ["85"]


@pytest.mark.parametrize("option", ["--every", "--keep-snapshots-for"])
@pytest.mark.parametrize("value", ["30", "d", "-1d", "1.5h", "3y", "9999999999999w"])
def test_a_bad_duration(option, value):
    assert "is not a duration" in run("maintain", f"{option}={value}", status=2)[1]
