"""`bergy check` on files that are damaged on purpose. Doctored metadata is in check_test.cc."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from running import files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")


def create(version=3, using="parquet"):
    """Table t, with two appends and then a merge-on-read delete."""
    rows(f"""
        CREATE TABLE t (id BIGINT, p INT) USING {using} PARTITIONED BY (p)
          TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO t VALUES (1, 1), (2, 1);
        INSERT INTO t VALUES (3, 2), (4, 2);
        DELETE FROM t WHERE id = 3""")


def snapshots():
    return [int(each) for each in rows("SELECT snapshot_id FROM t.history")]


def location(query):
    [found] = rows(query)
    return found


def data_file(partition):
    return location(f"SELECT file_path FROM t.data_files WHERE partition.p = {partition}")


def local(recorded):
    return Path(recorded.removeprefix("file://"))


def check(*arguments, status=1):
    return json.loads(run("check", "--format", "json", *arguments, status=status)[0])


def faults(report):
    return {(fault["severity"], fault["kind"], fault["file"]) for fault in report["faults"]}


@pytest.mark.parametrize(("version", "using"), [(2, "parquet"), (2, "orc"), (3, "avro")])
def test_a_sound_table_passes_and_is_left_as_it_was(version, using):
    create(version, using)
    before = {path: path.read_bytes() for path in files()}
    assert check("t", "--deep", status=0) == {
        "table": "local.default.t",
        "deep": True,
        "snapshots": 3,
        "manifests": 3,
        "files": 3,
        "rows_read": 5 if version == 2 else 4,
        "current_snapshot": snapshots()[2],
        "newest_whole_snapshot": snapshots()[2],
        "way_back": [],
        "not_checked": [],
        "faults": [],
    }
    assert {path: path.read_bytes() for path in files()} == before


@pytest.mark.parametrize("using", ["parquet", "orc", "avro"])
def test_awkward_values_raise_no_false_alarm(using):
    rows(f"""
        CREATE TABLE t (i INT, f FLOAT, d DECIMAL(30, 2), s STRING, b BINARY, at TIMESTAMP,
            ns TIMESTAMP_NS, ok BOOLEAN, v VARIANT, m MAP<STRING, INT>, n STRUCT<x: DOUBLE>)
          USING {using} PARTITIONED BY (bucket(3, d), truncate(2, s), hours(at), f)
          TBLPROPERTIES ('format-version' = '3');
        INSERT INTO t VALUES
          (-1, float('-0.0'), -0.01, repeat('é', 40), X'FFFF', TIMESTAMP '1969-12-31 23:59:58.9',
           CAST('2020-01-01 00:00:00.000000001' AS TIMESTAMP_NS), true, parse_json('[1]'),
           map('a', 1), named_struct('x', double('NaN'))),
          (2, float('NaN'), 1.28, '', X'', NULL, NULL, false, NULL, map(), NULL);
        ALTER TABLE t ALTER COLUMN i TYPE BIGINT;
        ALTER TABLE t ALTER COLUMN f TYPE DOUBLE;
        ALTER TABLE t DROP PARTITION FIELD truncate(2, s);
        ALTER TABLE t DROP COLUMN s;
        INSERT INTO t (i) VALUES (5000000000)""")
    assert check("t", "--deep", status=0)["rows_read"] == 3
    rows(f"REPLACE TABLE t USING {using} AS SELECT 'text' AS i")
    assert check("t", "--deep", status=0)["rows_read"] == 4


def test_a_table_with_no_snapshots():
    rows("CREATE TABLE t (id INT)")
    summary = "local.default.t: no faults in 0 snapshots, 0 manifests and 0 files.\n"
    assert run("check", "t") == (summary, "")


# The format version, the query that finds the file, and the first snapshot that has it.
VICTIMS = {
    "list": (3, "SELECT manifest_list FROM t.snapshots WHERE operation = 'delete'", 2),
    "manifest": (3, "SELECT path FROM t.manifests WHERE content = 1", 2),
    "data": (3, "SELECT file_path FROM t.data_files WHERE partition.p = 2", 1),
    "deletes": (2, "SELECT file_path FROM t.delete_files", 2),
    "vector": (3, "SELECT file_path FROM t.delete_files", 2),
}
HARMS = {
    "lost": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "grown": lambda path: path.write_bytes(path.read_bytes() + b"\xff" * 9),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("victim", VICTIMS)
def test_harm_to_any_file_is_named_and_the_way_back_works(victim, harm):
    version, query, first = VICTIMS[victim]
    create(version)
    history, file = snapshots(), location(query)
    HARMS[harm](local(file))

    for deep in (False, True):
        kinds = set()
        if harm not in ("lost", "zeroed") and victim != "list":
            kinds.add("size")
        if harm == "lost":
            kinds.add("missing")
        elif deep or victim not in ("data", "deletes"):
            kinds.add("unreadable")
        report = check("t", *["--deep"] * deep, status=1 if kinds else 0)
        assert faults(report) == {("damage", kind, file) for kind in kinds}

    for fault in report["faults"]:
        assert (fault["snapshots"], fault["newest_snapshot"]) == (3 - first, history[2])
        assert fault["refs"] == ["main"]
    assert report["newest_whole_snapshot"] == history[first - 1]
    [statement] = report["way_back"]
    rows(statement)
    assert rows("SELECT sum(id) FROM t") == ["3" if first == 1 else "10"]


def test_one_flipped_bit_in_a_deletion_vector():
    create()
    file, end = location(
        "SELECT file_path, content_offset + content_size_in_bytes FROM t.delete_files"
    ).split(",")
    content = bytearray(local(file).read_bytes())
    content[int(end) - 6] ^= 1  # the position, which the checksum follows
    local(file).write_bytes(content)
    [fault] = check("t")["faults"]
    assert (fault["kind"], fault["file"]) == ("unreadable", file)
    assert "checksum" in fault["problem"]


@pytest.mark.parametrize("using", ["parquet", "orc", "avro"])
def test_only_a_deep_check_sees_a_file_with_another_one_s_rows(using):
    create(using=using)
    ours, theirs = data_file(2), data_file(1)
    same_size = local(ours).stat().st_size == local(theirs).stat().st_size
    shutil.copy(local(theirs), local(ours))
    shallow = faults(check("t", status=0 if same_size else 1))
    report = check("t", "--deep")
    assert faults(report) - shallow == {("damage", "partition", ours), ("damage", "bounds", ours)}
    assert report["newest_whole_snapshot"] == snapshots()[0]


@pytest.mark.parametrize("using", ["parquet", "orc", "avro"])
def test_a_deep_check_decodes_the_values_in_lists(using):
    rows(f"CREATE TABLE t USING {using} AS SELECT array(md5(string(id))) AS a FROM range(5000)")
    file = location("SELECT file_path FROM t.files")
    content = bytearray(local(file).read_bytes())
    start, end = len(content) // 8, len(content) * 7 // 8
    content[start:end] = b"\xff" * (end - start)
    local(file).write_bytes(content)
    assert faults(check("t", "--deep")) == {("damage", "unreadable", file)}


def test_every_fault_is_named_and_no_snapshot_may_be_whole():
    create()
    lost = [data_file(1), data_file(2)]
    for file in lost:
        local(file).unlink()
    report = check("t", "--deep")
    assert faults(report) == {("damage", "missing", file) for file in lost}
    assert (report["newest_whole_snapshot"], report["way_back"]) == (None, [])
    assert "No snapshot is whole." in run("check", "t", status=1)[0]


def test_damage_in_the_past_is_a_fault_until_it_expires():
    create()
    file = data_file(1)
    rows("DELETE FROM t WHERE p = 1")
    local(file).unlink()
    report = check("t")
    [fault] = report["faults"]
    assert (fault["snapshots"], fault["newest_snapshot"], fault["refs"]) == (3, snapshots()[2], [])
    assert (report["newest_whole_snapshot"], report["way_back"]) == (snapshots()[3], [])
    rows("CALL system.expire_snapshots('t', TIMESTAMP '2100-01-01')")
    check("t", "--deep", status=0)


def test_a_damaged_branch_has_its_own_way_back():
    create()
    rows("ALTER TABLE t CREATE BRANCH `a b`; INSERT INTO t.`branch_a b` VALUES (5, 3)")
    [file] = Path("warehouse").glob("**/p=3/*")
    file.unlink()
    report = check("t")
    assert [fault["refs"] for fault in report["faults"]] == [["a b"]]
    assert report["newest_whole_snapshot"] == report["current_snapshot"]
    [statement] = report["way_back"]
    assert rows(f"{statement}; SELECT sum(id) FROM t VERSION AS OF 'a b'") == ["7"]


def test_the_whole_snapshot_may_be_no_ancestor():
    create()
    file, history = data_file(1), snapshots()
    rows(f"INSERT OVERWRITE t VALUES (9, 9); CALL system.rollback_to_snapshot('t', {history[2]})")
    local(file).unlink()
    [statement] = check("t")["way_back"]
    rows(statement)
    assert rows("SELECT id FROM t") == ["9"]


def test_lost_statistics_are_a_minor_fault():
    create()
    file = location("CALL system.compute_partition_stats('t')")
    check("t", status=0)
    local(file).unlink()
    report = check("t")
    assert faults(report) == {("minor", "missing", file)}
    assert report["newest_whole_snapshot"] == report["current_snapshot"]


def test_a_copy_is_checked_where_it_lies():
    create()
    shutil.copytree("warehouse/local/default/t", "copy")
    check("./copy", "--deep", status=0)
    [file] = Path("copy").glob("data/p=2/*.parquet")
    file.unlink()
    [query] = check("./copy")["way_back"]
    assert sorted(rows(query)) == ["1,1", "2,1"]
    check("t", status=0)


def test_csv_has_a_row_for_each_fault():
    create()
    file, current = data_file(2), snapshots()[2]
    local(file).unlink()
    output, messages = run("check", "t", "--format", "csv", status=1)
    assert list(csv.reader(output.splitlines())) == [
        ["severity", "kind", "file", "problem", "snapshots", "newest_snapshot", "refs"],
        ["damage", "missing", file, "the data file does not exist", "2", str(current), "main"],
    ]
    assert f"The newest whole snapshot is {snapshots()[0]}." in messages


def test_text_from_the_table_cannot_command_the_terminal():
    create()
    rows("ALTER TABLE t CREATE TAG `\x1b[2J`")
    local(data_file(2)).unlink()
    assert r"(\x1B[2J, main)" in run("check", "t", status=1)[0]
    assert check("t")["faults"][0]["refs"] == ["\x1b[2J", "main"]


def test_a_table_that_cannot_be_loaded_is_an_error():
    create()
    assert "absent does not exist" in run("check", "absent", status=1)[1]
    assert "required" in run("check", status=2)[1]
    newest = max(Path("warehouse").rglob("*.metadata.json"))
    HARMS["cut"](newest)
    output, errors = run("check", "t", status=1)
    assert output == ""
    assert newest.name in errors


def test_table_statistics_are_a_sound_puffin_file():
    create()
    file = local(location("CALL system.compute_table_stats('t')")).read_bytes()
    size = int.from_bytes(file[-12:-8], "little")
    blobs = json.loads(file[-12 - size : -12])["blobs"]
    assert [(blob["fields"], blob["properties"]["ndv"]) for blob in blobs] == [
        ([1], "3"),
        ([2], "2"),
    ]
    sketch = file[blobs[0]["offset"] :][: blobs[0]["length"]]
    assert rows(f"SELECT theta_sketch_estimate(X'{sketch.hex()}')") == ["3"]
    assert faults(check("t", status=0)) == set()
