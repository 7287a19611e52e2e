"""A warehouse folder that was copied or moved is a warehouse of its own."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import bergy
import pytest
import running
from running import BERGY, PATIENCE, run
from serving import files
from serving import start as start

pytestmark = pytest.mark.usefixtures("isolated")

MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read'"
SETTINGS = {
    "v1": "'format-version' = '1', 'write.metadata.compression-codec' = 'gzip'",
    "v2": f"{MERGE_ON_READ}, 'write.delete.granularity' = 'partition'",
    "v3": f"{MERGE_ON_READ}, 'format-version' = '3'",
    "orc": f"{MERGE_ON_READ}, 'write.format.default' = 'orc'",
    "avro": f"{MERGE_ON_READ}, 'write.format.default' = 'avro'",
    "apart": MERGE_ON_READ + ", 'write.data.path' = '{0}/data', 'write.metadata.path' = '{0}/meta'",
}
EXPIRE = "CALL system.expire_snapshots('{}', TIMESTAMP '2999-01-01')"
SIMPLE = "CREATE TABLE s.t AS SELECT id FROM range(5)"
SUM = "SELECT sum(id) FROM s.t"


def rows(warehouse, *statements):
    return running.rows(";".join(statements), "--warehouse", warehouse)


def error(warehouse, sql):
    return running.error(sql, "--warehouse", warehouse)


def stored(warehouse, sql):
    with closing(sqlite3.connect(f"{warehouse}/catalog.db")) as database, database:
        return database.execute(sql).fetchall()


def forget_place(warehouse):
    """Leaves the catalog file as other engines, and Bergy's first release, make it."""
    stored(warehouse, "DROP TABLE bergy_places")
    stored(warehouse, "DROP TABLE bergy_inherited")


def age(folder):
    for path in Path(folder).rglob("*"):
        os.utime(path, (1e9, 1e9))


def assert_stands_alone(warehouse):
    for (location,) in stored(warehouse, "SELECT metadata_location FROM iceberg_tables"):
        assert location.startswith(f"file://{Path(warehouse).resolve()}/")


def fill(warehouse):
    statements = [f"CREATE NAMESPACE placed LOCATION '{warehouse}/placed'"]
    for name, settings in SETTINGS.items():
        statements += [
            f"CREATE TABLE s.{name} PARTITIONED BY (p)"
            f" TBLPROPERTIES ({settings.format(Path(warehouse).resolve())})"
            " AS SELECT id, id % 2 p FROM range(10)",
            f"ALTER TABLE s.{name} CREATE TAG first",
            f"DELETE FROM s.{name} WHERE id % 5 = 1",
            f"ALTER TABLE s.{name} CREATE BRANCH side",
            f"DELETE FROM s.{name}.branch_side WHERE id = 7",
            f"CALL system.compute_partition_stats('s.{name}')",
        ]
    view = "CREATE VIEW s.view AS SELECT sum(id) total FROM s.v2"
    rows(warehouse, *statements, view, "CREATE TABLE shop.db.t AS SELECT 8 id")


def sums(warehouse):
    versions = [
        f"SELECT '{ref}', sum(id), count(_pos) FROM s.{name} VERSION AS OF '{ref}'"
        for name in SETTINGS
        for ref in ("first", "main", "side")
    ]
    others = ["SELECT 'view', total, 0 FROM s.view", "SELECT 'shop', id, 0 FROM shop.db.t"]
    return sorted(rows(warehouse, " UNION ALL ".join(versions + others)))


SUMS = sorted(["first,45,10", "main,38,8", "side,31,7"] * len(SETTINGS) + ["view,38,0", "shop,8,0"])


@pytest.mark.parametrize("has_record", [True, False])
def test_a_copy_has_all_the_history_and_never_touches_the_original(has_record):
    fill("original")
    if not has_record:
        forget_place("original")
    age("original")
    shutil.copytree("original", "copy")
    before, copied = files(Path("original")), files(Path("copy"))
    Path("original").rename("away")
    assert sums("copy") == SUMS
    assert files(Path("copy")) == copied
    Path("away").rename("original")

    rows("copy", "CREATE TABLE placed.t AS SELECT 1 id")
    assert_stands_alone("copy")
    assert list(Path("copy/placed/t/data").iterdir())
    Path("original").rename("away")
    assert sums("copy") == SUMS
    for name in SETTINGS:
        run("check", "--deep", "--warehouse", "copy", f"s.{name}")
    Path("away").rename("original")

    rows("copy", *(f"DELETE FROM s.{name} WHERE id = 2" for name in SETTINGS))
    rows("copy", "ALTER VIEW s.view AS SELECT 1 total")
    run("maintain", "--warehouse", "copy")
    replaced = [path for path in copied if path.match("v2/metadata/*.[aj]*")]
    assert replaced and not any(path.exists() for path in replaced)
    for name in SETTINGS:
        table = f"s.{name}"
        rows("copy", f"CALL system.rewrite_data_files('{table}')", EXPIRE.format(table))
        assert rows("copy", f"SELECT sum(id) FROM {table}") == ["36"]
        rows("copy", f"DROP TABLE {table} PURGE")
    assert files(Path("original")) == before


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO s.t.branch_main VALUES (9)",
        "WITH old AS (SELECT max(id) + 5 FROM s.t) INSERT INTO s.t SELECT * FROM old",
        "BEGIN; SELECT * FROM s.t; UPDATE s.t SET id = 9 WHERE id = 0; COMMIT",
        "MERGE INTO s.t USING (SELECT min(id) m FROM s.t) ON id = m"
        " WHEN MATCHED THEN UPDATE SET id = 9",
        "CREATE OR REPLACE TABLE s.t AS SELECT 19 id",
        "ALTER TABLE s.t ADD COLUMN x INT; INSERT INTO s.t VALUES (9, 0)",
        "ALTER TABLE s.t RENAME TO s.u; INSERT INTO s.u VALUES (9); ALTER TABLE s.u RENAME TO s.t",
        "CALL system.rewrite_manifests('s.t'); INSERT INTO s.t VALUES (9)",
        "DROP TABLE s.t PURGE; CREATE TABLE s.t AS SELECT 19 id",
    ],
)
def test_any_change_may_come_first(change):
    rows("original", SIMPLE)
    shutil.copytree("original", "copy")
    before = files(Path("original"))
    rows("copy", change)
    assert rows("copy", SUM) == ["19"]
    assert files(Path("original")) == before


def test_loading_python_and_a_configured_catalog_keep_to_the_copy():
    rows("original", SIMPLE)
    before = files(Path("original"))
    for name in ("loaded", "python", "configured"):
        shutil.copytree("original", name)
    Path("rows.csv").write_text("id\n9\n")
    run("load", "--warehouse", "loaded", "s.t", "rows.csv")
    bergy.connect("python").sql("INSERT INTO s.t VALUES (9)")
    catalog = {"uri": "sqlite:///configured/catalog.db", "warehouse": "configured/local"}
    bergy.connect(catalog, catalog="local").sql("INSERT INTO s.t VALUES (9)")
    assert [rows(name, SUM) for name in ("loaded", "python", "configured")] == [["19"]] * 3
    assert files(Path("original")) == before


def test_a_served_copy_sends_its_clients_to_its_own_files(start):
    rows("original", SIMPLE)
    shutil.copytree("original", "copy")
    before = files(Path("original"))
    server = start(warehouse=Path("copy").resolve())
    assert "/original/" not in json.dumps(server.ok("GET", "namespaces/s/tables/t"))
    remote = f"--conf=catalog.local.uri={server.url}"
    assert running.rows(f"INSERT INTO s.t VALUES (9); {SUM}", remote) == ["19"]
    running.rows("DROP TABLE s.t PURGE", remote)
    assert files(Path("original")) == before


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("place", ["copy", "home/original/backup", "home"])
def test_the_original_may_change_and_either_may_lie_within_the_other(place, has_record):
    rows("home/original", SIMPLE)
    if not has_record:
        forget_place("home/original")
    shutil.copytree("home/original", "staged")
    shutil.copytree("staged", place, dirs_exist_ok=True)
    rows("home/original", "UPDATE s.t SET id = 100", EXPIRE.format("s.t"))
    assert rows(place, SUM) == ["10"]
    assert rows(place, "INSERT INTO s.t VALUES (9)", SUM) == ["19"]
    rows(place, "DROP TABLE s.t PURGE")
    assert rows("home/original", "SELECT sum(id + _pos) FROM s.t") == ["510"]


@pytest.mark.parametrize("between", [SUM, "CREATE NAMESPACE other", "COMMENT ON TABLE s.t IS 'b'"])
def test_a_copy_of_a_copy_and_one_that_goes_back(between):
    rows("a", SIMPLE)
    shutil.copytree("a", "b")
    rows("b", between)
    shutil.copytree("b", "c")
    before = files(Path("a")) | files(Path("b"))
    assert rows("c", "INSERT INTO s.t VALUES (9)", SUM) == ["19"]
    assert files(Path("a")) | files(Path("b")) == before
    shutil.rmtree("a")
    Path("b").rename("a")
    assert rows("a", "INSERT INTO s.t VALUES (1)", SUM) == ["11"]
    assert_stands_alone("a")
    assert not Path("b").exists()


@pytest.mark.parametrize("has_record", [True, False])
def test_a_link_to_the_folder_is_no_copy_until_it_leads_elsewhere(has_record):
    Path("one").mkdir()
    Path("link").symlink_to("one")
    rows("link", SIMPLE, "CREATE TABLE s.far LOCATION 'far' AS SELECT 1 id")
    if not has_record:
        forget_place("one")
    for spelling in ("link/../one/", f"file://{Path.cwd()}/one", "link"):
        rows(spelling, "INSERT INTO s.t VALUES (1)", "INSERT INTO s.far VALUES (1)")
    assert rows("one", "SELECT count(*) FROM s.t.metadata_log_entries") == ["4"]

    shutil.copytree("one", "two")
    Path("link").unlink()
    Path("link").symlink_to("two")
    before = files(Path("two"))
    assert rows("one", "INSERT INTO s.far VALUES (1); INSERT INTO s.t VALUES (1)", SUM) == ["14"]
    assert files(Path("two")) == before
    assert "still the original's" in error("link", "INSERT INTO s.far VALUES (1)")


def with_outside_files(warehouse):
    rows(
        warehouse,
        SIMPLE,
        "CREATE NAMESPACE away LOCATION 'outside/space'",
        "CREATE TABLE s.far LOCATION 'outside/far' AS SELECT 1 id",
        f"CREATE TABLE s.data TBLPROPERTIES ('write.data.path' = 'outside/data', {MERGE_ON_READ})"
        " AS SELECT id FROM range(3)",
        "DELETE FROM s.data WHERE id = 1",
        "CREATE TABLE s.meta TBLPROPERTIES ('write.metadata.path' = 'outside/m') AS SELECT 1 id",
        "CREATE VIEW s.v TBLPROPERTIES ('location' = 'outside/view') AS SELECT 1 id",
    )


@pytest.mark.parametrize("has_record", [True, False])
def test_what_lies_outside_the_folder_stays_the_originals(has_record):
    with_outside_files("original")
    if not has_record:
        forget_place("original")
    age("outside")
    shutil.copytree("original", "first")
    rows("first", "CREATE NAMESPACE other")
    shutil.copytree("first", "copy")
    before = files(Path("original")) | files(Path("outside"))
    for change in (
        "INSERT INTO s.far VALUES (2)",
        "DROP TABLE s.far PURGE",
        "ALTER TABLE s.far ADD COLUMN x INT",
        "CREATE OR REPLACE TABLE s.far AS SELECT 2 id",
    ):
        assert "still the original's" in error("copy", change)
    assert rows("copy", "FROM s.far") == ["1"]
    assert rows("copy", "UPDATE s.data SET id = id + 5", "SELECT sum(id) FROM s.data") == ["12"]
    for change in ("DROP TABLE s.data PURGE", EXPIRE.format("s.data")):
        assert "gc.enabled" in error("copy", change)
    rows("copy", "CREATE TABLE away.t AS SELECT 1 id", "ALTER VIEW s.v AS SELECT 2 id")
    run("maintain", "--warehouse", "copy")
    rows("copy", "INSERT INTO s.meta VALUES (2)", "DROP TABLE s.meta PURGE")
    rows("copy", "CREATE TABLE s.new LOCATION 'new' AS SELECT 1 id", "INSERT INTO s.new VALUES (2)")
    assert files(Path("original")) | files(Path("outside")) == before

    file = error("copy", "INSERT INTO s.far VALUES (2)").split()[-1]
    register = f"CALL system.register_table('s.far', '{file}')"
    rows("copy", "DROP TABLE s.far", register, "INSERT INTO s.far VALUES (2)")
    assert rows("copy", "SELECT sum(id) FROM s.far") == ["3"]


def test_a_renamed_warehouse_keeps_what_lies_outside():
    with_outside_files("original")
    Path("original").rename("moved")
    for table in ("far", "data", "meta", "t"):
        rows("moved", f"INSERT INTO s.{table} VALUES (7)", EXPIRE.format(f"s.{table}"))
    assert rows("moved", "SELECT sum(id) FROM s.data WHERE _file LIKE '%/outside/%'") == ["9"]
    rows("moved", "CREATE TABLE away.t AS SELECT 1 id")
    assert Path("outside/space/t").exists()
    assert not Path("original").exists()


def test_links_in_a_copy_do_not_lead_changes_to_the_original():
    rows("original", SIMPLE, "CREATE TABLE disk.s.t AS SELECT 1 id")
    Path("original/disk").rename("disk")
    Path("original/disk").symlink_to(Path("disk").resolve())
    before = files(Path("original")) | files(Path("disk"))
    shutil.copytree("original", "copy", symlinks=True)
    assert "still the original's" in error("copy", "DROP TABLE disk.s.t PURGE")
    shutil.copytree("original", "linked", copy_function=os.link)
    assert rows("linked", SUM) == ["10"]
    assert "catalog.db is a link" in error("linked", "DROP TABLE s.t")
    assert files(Path("original")) | files(Path("disk")) == before
    assert rows("original", "INSERT INTO disk.s.t VALUES (2); INSERT INTO s.t VALUES (1)") == []


def test_a_copy_that_cannot_be_written_is_read():
    rows("original", SIMPLE)
    shutil.copytree("original", "copy")
    rows("original", "UPDATE s.t SET id = 100")
    before = files(Path("original"))
    subprocess.run(["chmod", "-R", "a-w", "copy"], check=True)
    humble = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)

    def attempt(sql):
        command = [*humble, BERGY, "sql", "--warehouse=copy", "--format=csv", "-c", sql]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    assert attempt(SUM).stdout.split()[1:] == ["10"]
    for change in ("INSERT INTO s.t VALUES (9)", "DROP TABLE s.t PURGE"):
        assert "readonly database" in attempt(change).stderr
    assert files(Path("original")) == before
    subprocess.run(["chmod", "-R", "u+w", "copy"], check=True)


def test_a_table_that_was_not_copied_whole_waits_for_its_files():
    rows("original", SIMPLE, "CREATE TABLE s.other AS SELECT 1 id")
    shutil.copytree("original", "copy")
    before = files(Path("original"))
    Path("copy/local/s/t/data").rename("late")
    rows("copy", "INSERT INTO s.other VALUES (2)")
    assert "the copy lacks" in error("copy", "DROP TABLE s.t PURGE")
    Path("late").rename("copy/local/s/t/data")
    assert rows("copy", "INSERT INTO s.t VALUES (9)", SUM) == ["19"]
    assert files(Path("original")) == before


def test_racing_and_killed_writers_adopt_a_copy_once():
    fill("original")
    shutil.copytree("original", "copy")
    before = files(Path("original"))
    insert = ("--warehouse", "copy", "-c", "INSERT INTO s.v1.branch_extra VALUES (1, 1)")
    for name in ("apart", "orc", "v2"):
        folder = Path("copy/data" if name == "apart" else f"copy/local/s/{name}")
        count = len(running.files(folder))
        with running.start(*insert) as victim:
            while victim.poll() is None and len(running.files(folder)) == count:
                pass
            victim.kill()
        assert sums("copy") == SUMS

    shutil.copytree("original", "raced")
    for warehouse in ("copy", "raced"):
        insert = ("--warehouse", warehouse, "-c", "INSERT INTO shop.db.t VALUES (1)")
        for racer in [running.start(*insert) for _ in range(4)]:
            errors = racer.communicate(timeout=PATIENCE)[1]
            assert racer.returncode == 0, errors
        assert rows(warehouse, "DELETE FROM shop.db.t WHERE id = 8; FROM shop.db.t") == ["1"] * 4
        assert set(sums(warehouse)) == set(SUMS) - {"shop,8,0"} | {"shop,1,0"}
        assert_stands_alone(warehouse)
    assert files(Path("original")) == before


@pytest.mark.parametrize("commits", [1, 3])
def test_a_copy_is_known_after_another_engine_committed_through_it(commits):
    short_log = "'write.metadata.previous-versions-max' = '1'"
    rows("original", f"CREATE TABLE s.t TBLPROPERTIES ({short_log}) AS SELECT id FROM range(5)")
    forget_place("original")
    shutil.copytree("original", "copy")
    # Such an engine writes among the original's files, and changes only the copy's catalog.
    shutil.copy("original/catalog.db", "before.db")
    rows("original", *["INSERT INTO s.t VALUES (1)"] * commits)
    forget_place("original")
    shutil.move("original/catalog.db", "copy/catalog.db")
    shutil.move("before.db", "original/catalog.db")
    before = files(Path("original"))
    assert rows("copy", SUM) == [str(10 + commits)]
    for change in ("DROP TABLE s.t PURGE", EXPIRE.format("s.t")):
        assert "the copy lacks" in error("copy", change)
    assert files(Path("original")) == before


def test_the_backup_of_an_outside_table_is_not_taken_for_a_copy():
    rows("w", "CREATE TABLE s.t LOCATION 'far/t' AS SELECT 1 id")
    forget_place("w")
    shutil.copytree("far/t", "w/t")
    backup = files(Path("w/t"))
    assert rows("w", "INSERT INTO s.t VALUES (2)", SUM) == ["3"]
    assert files(Path("w/t")) == backup


def test_a_copied_hadoop_catalog_is_its_own():
    def hadoop(folder, sql):
        options = ("--conf=catalog.local.type=hadoop", f"--conf=catalog.local.warehouse={folder}")
        return running.rows(sql, *options)

    create = f"CREATE TABLE s.t TBLPROPERTIES ({MERGE_ON_READ}) AS SELECT id FROM range(5)"
    hadoop("original", f"{create}; DELETE FROM s.t WHERE id = 1; CREATE TABLE s.empty (id INT)")
    shutil.copytree("original", "copy")
    before, copied = files(Path("original")), files(Path("copy"))
    assert hadoop("copy", SUM) == ["9"]
    assert files(Path("copy")) == copied
    hadoop("copy", "INSERT INTO s.empty VALUES (1); DELETE FROM s.t WHERE id = 2")
    hadoop("copy", EXPIRE.format("s.t"))
    assert files(Path("original")) == before
    shutil.rmtree("original")
    assert hadoop("copy", SUM) == ["7"]


def test_a_copied_table_is_read_by_path_wherever_it_keeps_its_metadata():
    place = "LOCATION 'old' TBLPROPERTIES ('write.metadata.path' = 'old/notes/meta')"
    rows("w", f"CREATE TABLE t {place} AS SELECT 1 id")
    Path("old").rename("new")
    [file] = Path("new").rglob("*.metadata.json")
    assert rows("w", f"SELECT id + _pos FROM iceberg.`{file}`") == ["1"]
    assert "read-only" in error("w", f"INSERT INTO iceberg.`{file}` VALUES (2)")
