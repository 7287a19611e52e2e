"""Tables move, by rewrite_table_path or as plain copies."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from importing import contents, rows, run

pytestmark = pytest.mark.usefixtures("isolated")


def stage(options=""):
    """Rewrites t for the folder `new,home`. Returns the version, the counts and the plan."""
    result = rows(f"CALL system.rewrite_table_path('t', 'old', 'new,home'{options})")
    version, listing, *counts = result[0].split(",")
    lines = Path(listing.removeprefix("file://")).read_text().splitlines()
    plan = {
        Path(b.removeprefix("file://")): a.removeprefix("file://") for a, b in csv.reader(lines)
    }
    return version, counts, plan


def copy(plan):
    for target, source in plan.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def register(version):
    Path("old").rename("gone")
    run(f"CALL system.register_table('moved', 'new,home/metadata/{version}')")


def history(table):
    """The rows of each snapshot, with their lineage if they have any."""
    is_v3 = rows(f"SHOW TBLPROPERTIES {table} ('format-version')") == ["format-version,3"]
    lineage = ", _row_id, _last_updated_sequence_number" * is_v3
    ids = rows(f"SELECT snapshot_id FROM {table}.snapshots ORDER BY committed_at")
    return run(
        *(f"SELECT *{lineage} FROM {table} VERSION AS OF {n} ORDER BY id" for n in ids)
    ).stdout


def assert_true_sizes():
    listed = (
        "SELECT path, length FROM moved.manifests UNION "
        "SELECT file_path, file_size_in_bytes FROM moved.files"
    )
    for location, size in csv.reader(rows(listed)):
        assert Path(location.removeprefix("file://")).stat().st_size == int(size), location


def create_movable(properties):
    run(
        "CREATE TABLE t (id BIGINT, p INT) PARTITIONED BY (p) LOCATION 'old' "
        f"TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', {properties})",
        "INSERT INTO t SELECT id, id % 2 FROM range(10)",
        "INSERT INTO t SELECT id, id % 2 FROM range(10, 20)",
        "DELETE FROM t WHERE id % 5 = 1",
    )


@pytest.mark.parametrize(
    "properties",
    [
        "'format-version' = '2', 'write.metadata.compression-codec' = 'gzip'",
        "'format-version' = '2', 'write.delete.granularity' = 'partition'",
        "'write.format.default' = 'orc'",
        "'write.delete.format.default' = 'avro'",
        "'format-version' = '3', 'write.data.path' = '{}/old/elsewhere'",
    ],
)
def test_a_moved_table_reads_the_same_and_stands_alone(properties):
    create_movable(properties.format(Path.cwd()))
    run(
        "ALTER TABLE t CREATE BRANCH side",
        "DELETE FROM t.branch_side WHERE id = 7",
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')",
        "DELETE FROM t WHERE id = 2",
        "CALL system.compute_partition_stats('t')",
    )
    expected, before = history("t"), contents()
    version, _, plan = stage(", staging_location => 'staging'")
    assert all(path.read_bytes() == data for path, data in before.items())
    assert len(plan) == sum(path.parts[0] == "old" for path in before)
    copy(plan)
    register(version)
    assert history("moved") == expected
    assert rows("SELECT count(_pos) FROM moved VERSION AS OF 'side'") == ["15"]
    assert_true_sizes()
    assert not any(b"/old/" in path.read_bytes() for path in plan)
    assert Path(rows("CALL system.compute_partition_stats('moved')")[0][8:-1]) in plan
    run("DELETE FROM moved WHERE id = 3", "CALL system.rewrite_data_files('moved')")
    assert rows("SELECT count(_pos) FROM moved") == ["14"]
    assert not Path("old").exists()


@pytest.mark.parametrize("target_is_visible", [True, False])
@pytest.mark.parametrize("format_version", [2, 3])
def test_a_second_move_lists_only_what_is_new(format_version, target_is_visible):
    create_movable(f"'format-version' = '{format_version}'")
    start = rows("SELECT max(file) FROM t.metadata_log_entries")[0]
    run(
        "ALTER TABLE t ADD COLUMN a_long_name_that_changes_headers STRING",
        "INSERT INTO t VALUES (20, 0, 'x')",
        "DELETE FROM t WHERE id = 2",
    )
    first_version, _, first = stage(f", end_version => '{start}'")
    assert first_version == Path(start).name
    if target_is_visible:
        copy(first)
    version, counts, second = stage(f", start_version => '{first_version}'")
    assert not first.keys() & second.keys()
    assert counts == [str(sum(bool(re.search(r"-m\d+\.avro$", p.name)) for p in second)), "1"]
    expected = history("t")
    copy(first | second)
    register(version)
    assert history("moved") == expected
    assert_true_sizes()


def test_files_are_listed_though_the_snapshots_that_added_them_expired():
    create_movable("'write.metadata.previous-versions-max' = '1'")
    run("CALL system.expire_snapshots('t', TIMESTAMP '2999-01-01')")
    expected = history("t")
    version, _, plan = stage()
    copy(plan)
    register(version)
    assert history("moved") == expected


def test_registering_a_plain_copy_gives_a_table_of_its_own():
    create_movable("'format-version' = '2'")
    shutil.copytree("old", "copy")
    newest = max(Path("copy/metadata").glob("*.json"))
    expected, before = history("t"), contents()
    run(f"CALL system.register_table('moved', '{newest}')")
    assert history("moved") == expected
    assert_true_sizes()
    run("DELETE FROM moved WHERE id = 3", "DROP TABLE moved PURGE")
    old = {path: data for path, data in contents().items() if path.parts[0] == "old"}
    assert old == {path: data for path, data in before.items() if path.parts[0] == "old"}


def test_registering_a_metadata_file_that_was_copied_alone_warns_that_nothing_moved():
    create_movable("'format-version' = '2'")
    run("DROP TABLE t")
    Path("copy/metadata").mkdir(parents=True)
    newest = Path(shutil.copy(max(Path("old/metadata").glob("*.json")), "copy/metadata"))
    warning = run(f"CALL system.register_table('copy', '{newest}')").stderr
    assert f"read from {json.loads(newest.read_text())['location']}" in warning
