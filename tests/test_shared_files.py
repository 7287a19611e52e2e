"""Expiry, orphan removal and purges never delete what another table, or a person, needs."""

import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import error, files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

HOME = Path("warehouse/local/default/t")
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
CREATE = "CREATE TABLE t AS SELECT 1 AS n; INSERT INTO t VALUES (2)"
BORROW = f"CREATE TABLE u (n INT); CALL system.add_files('u', 'parquet.`{HOME}/data`')"
MAINTAIN = ("maintain", "--keep-snapshots-for", "0s")


def age():
    for path in files():
        os.utime(path, (1e9, 1e9))


def total(table, *options):
    return rows(f"SELECT sum(n), count(_pos) FROM {table}", *options)[0].split(",")[0]


def newest():
    return max(HOME.glob("metadata/*.json"))


def call(procedure, table, more=""):
    catalog = table.split(".")[0] if "." in table else "local"
    return f"CALL {catalog}.system.{procedure}('{table}'{more})"


def expire(table):
    return call("expire_snapshots", table, ", TIMESTAMP '2200-01-01'")


def clean(table, way):
    """Has a table give up all its files."""
    if way == "purge":
        rows(f"DROP TABLE {table} PURGE")
        return
    rows(f"INSERT OVERWRITE {table} VALUES (10)")
    age()
    if way == "maintain":
        assert "warning" not in run(*MAINTAIN, table)[1]
    else:
        rows(f"{expire(table)}; {call('remove_orphan_files', table)}")
    assert total(table) == "10"
    assert rows(f"SELECT count(*) FROM {table}.snapshots") == ["1"]


def share(how):
    """Makes a second table from the files of t, and gives its name."""
    other = "far.db.u" if how.endswith("far") else "u"
    if how.endswith("far"):
        rows("CREATE TABLE far.db.first (n INT)")
    if how.startswith("register"):
        rows(call("register_table", other, f", '{newest()}'"))
    elif how == "snapshot":
        rows(f"CALL system.snapshot('parquet.`{HOME}/data`', 'u')")
        rows("ALTER TABLE u SET TBLPROPERTIES ('gc.enabled' = 'true')")
    elif how == "migrate":
        rows(f"CALL system.migrate('parquet.`{HOME}/data`'); ALTER TABLE data RENAME TO u")
    else:
        location = f"LOCATION '{HOME}'" if how == "one folder" else ""
        source = f", 'parquet.`{HOME}/data`'"
        rows(f"CREATE TABLE {other} (n INT) {location}; {call('add_files', other, source)}")
    return other


@pytest.mark.parametrize("way", ["purge", "expire", "maintain"])
@pytest.mark.parametrize("owner_goes", [True, False])
@pytest.mark.parametrize(
    "how", ["add", "add far", "register", "register far", "snapshot", "migrate", "one folder"]
)
def test_neither_table_breaks_the_other(how, owner_goes, way):
    rows(CREATE)
    other = share(how)
    goes, stays = ("t", other) if owner_goes else (other, "t")
    clean(goes, way)
    assert total(stays) == "3"
    assert "no faults" in run("check", stays)[0]
    rows(call("remove_orphan_files", stays))


@pytest.mark.parametrize("way", ["purge", "expire", "maintain"])
def test_what_is_not_shared_still_goes(way):
    rows(f"{CREATE}; {BORROW}")
    shared = files(HOME / "data")
    rows("INSERT INTO t VALUES (4)")
    (own,) = files(HOME / "data") - shared
    clean("t", way)
    assert not own.exists()
    assert shared <= files()


def test_the_last_name_of_a_table_takes_its_files():
    rows(CREATE)
    share("register")
    assert "but for 8 that it imported or shares" in run("sql", "-c", "DROP TABLE t PURGE")[1]
    rows("DROP TABLE u PURGE")
    assert files(HOME) == set()


def test_a_commit_deletes_no_metadata_file_that_is_current_under_another_name():
    trimmed = {"previous-versions-max": "1", "delete-after-commit.enabled": "true"}
    properties = ", ".join(f"'write.metadata.{key}' = '{value}'" for key, value in trimmed.items())
    rows(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT 3 AS n")
    share("register")
    rows("INSERT INTO t VALUES (1);" * 4)
    assert total("u") == "3"
    assert len(list(HOME.glob("metadata/*.json"))) == 3


@pytest.mark.parametrize("way", ["purge", "expire", "maintain"])
def test_files_that_were_imported_from_another_warehouse_stay(way):
    rows(CREATE, "--warehouse", "other")
    rows(
        "CREATE TABLE u (n INT); CALL system.add_files('u', 'parquet.`other/local/default/t/data`')"
    )
    clean("u", way)
    assert total("t", "--warehouse", "other") == "3"


@pytest.mark.parametrize("way", ["expiry", "orphans"])
def test_one_run_spares_what_a_table_imported_from_each_of_several(way):
    rows("CREATE TABLE u (n INT)")
    for name in "abcd":
        rows(f"CREATE TABLE {name} AS SELECT 1 AS n")
        if name in "bd":
            rows(call("add_files", "u", f", 'parquet.`{HOME.parent / name}/data`'"))
        rows(f"INSERT OVERWRITE {name} VALUES (10)")
        if way == "orphans":
            rows(expire(name))
            (HOME.parent / name / f"data/{UUID}-0000{ord(name)}.parquet").touch()
    age()
    assert "warning" not in run(*MAINTAIN)[1]
    assert [len(files(HOME.parent / name / "data")) for name in "abcd"] == [1, 2, 1, 2]
    assert total("u") == "2"


def test_only_the_metadata_file_of_an_unrelated_table_is_read():
    rows(f"{CREATE}; CREATE TABLE unrelated AS SELECT 1 AS n")
    for manifest in (HOME.parent / "unrelated").rglob("*.avro"):
        manifest.unlink()
    clean("t", "expire")
    clean("t", "purge")
    assert not list(HOME.rglob("*.parquet"))


@pytest.mark.parametrize("lost", ["*.metadata.json", "*-m0.avro"])
def test_nothing_goes_while_a_table_that_may_share_it_cannot_be_read(lost):
    rows(f"{CREATE}; {BORROW}; INSERT OVERWRITE t VALUES (10)")
    max((HOME.parent / "u").rglob(lost)).unlink()
    age()
    before = files()
    for statement in (expire("t"), "DROP TABLE t PURGE"):
        assert "table local.default.u" in error(statement)
    assert "nothing was deleted" in run(*MAINTAIN, "t")[1]
    assert files() == before
    rows("ALTER TABLE t SET TBLPROPERTIES ('gc.safety-checks.enabled' = 'false')")
    assert rows(expire("t"))[0].startswith("2,")


def test_a_hadoop_table_is_not_dropped_from_under_another():
    hadoop = ("--conf=catalog.h.type=hadoop", "--conf=catalog.h.warehouse=lake")
    borrow = BORROW.replace(str(HOME), "lake/db/t")
    rows(f"CREATE NAMESPACE h.db; USE h.db; {CREATE}; {borrow}", *hadoop)
    for drop in ("TABLE h.db.t", "TABLE h.db.t PURGE", "NAMESPACE h.db CASCADE"):
        assert "table h.db.u uses" in error(f"DROP {drop}", *hadoop)
    rows("DROP TABLE h.db.u PURGE", *hadoop)
    assert total("h.db.t", *hadoop) == "3"
    rows("DROP TABLE h.db.t", *hadoop)
    assert files("lake") == set()


def touch(*names):
    for name in names:
        (HOME / name).parent.mkdir(parents=True, exist_ok=True)
        (HOME / name).write_text("x")
    return {HOME / name for name in names}


def test_maintain_removes_only_what_an_iceberg_writer_made():
    rows(CREATE)
    touch(
        "thesis.docx",
        "data/survey.parquet",
        f"data/{UUID}.parquet",
        f"data/{UUID}-0.parquet",
        f"data/part-00000-{UUID}-c000.snappy.parquet",
        f"data/{UUID}-00001.parquet.bak",
        f"data/backup/{UUID}-00001.parquet",
        f"{UUID}-00001.parquet",
        "metadata/notes.avro",
        "metadata/mine.metadata.json",
        f"metadata/saved/{UUID}-m0.avro",
    )
    kept = files()
    touch(
        f"data/{UUID}-00001.parquet",
        f"data/{UUID}-00001-deletes.puffin",
        f"data/p=a/q=1/00000-12-{UUID}-0-00001.orc",
        f"data/00000-0-{UUID}.parquet",
        f"data/0101/1100/0011/01010101-{UUID}-00001.avro",
        f"metadata/{UUID}-m1.avro",
        f"metadata/snap-123-1-{UUID}.avro",
        f"metadata/00009-{UUID}.gz.metadata.json",
        f"metadata/partition-stats-123-{UUID}.parquet",
    )
    age()
    run("maintain")
    assert files() == kept


def test_maintain_keeps_the_files_of_a_migrated_folder():
    Path("events").mkdir()
    for n in range(6):
        pq.write_table(pa.table({"n": [n]}), f"events/part-{n}.parquet")
    rows("CALL system.migrate('parquet.`events`'); INSERT INTO events VALUES (100)")
    shutil.copy("events/part-0.parquet", "events/came-later.parquet")
    for _ in range(2):
        age()
        run(*MAINTAIN)
    assert len(list(Path("events").glob("*.parquet"))) == 7
    assert len(files("events/data")) == 1
    assert total("events") == "115"


def lose(commits, properties="'a' = 'b'"):
    """Restores the catalog to before some commits. Gives the last one's metadata file."""
    rows(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT 1 AS n; INSERT INTO t VALUES (2)")
    shutil.copy("warehouse/catalog.db", "backup.db")
    rows("INSERT INTO t VALUES (100);" * commits)
    shutil.move("backup.db", "warehouse/catalog.db")
    return newest()


@pytest.mark.parametrize(("lost", "later"), [(1, 0), (3, 0), (2, 1), (2, 8)])
def test_nothing_is_deleted_while_the_catalog_is_behind(lost, later):
    last = lose(lost, "'write.metadata.previous-versions-max' = '2'")
    rows("INSERT OVERWRITE t VALUES (10);" * later)
    age()
    before = files()
    assert last.name in run(*MAINTAIN, status=1)[1]
    for statement in (expire("t"), call("remove_orphan_files", "t"), "DROP TABLE t PURGE"):
        assert "nothing was deleted: the folder of local.default.t has newer" in error(statement)
    assert files() == before

    rows(f"CALL system.register_table('found', '{last}')")
    assert "warning" not in run(*MAINTAIN)[1]
    assert (total("found"), total("t")) == (str(3 + 100 * lost), "10" if later else "3")


@pytest.mark.parametrize("later", [1, 8])
def test_a_commit_that_may_have_failed_keeps_its_files_and_stops_nothing(later):
    last = lose(1, "'write.metadata.previous-versions-max' = '2'")
    rows("INSERT OVERWRITE t VALUES (10);" * later)
    for _ in range(2):
        age()
        assert last.name in run(*MAINTAIN)[1]
    assert rows("SELECT count(*) FROM t.snapshots") == ["1"]
    assert len(files(HOME / "data")) == 4
    assert total(f"iceberg.`{last}`") == "103"
    assert last.name in error("DROP TABLE t PURGE")


def test_a_lost_commit_is_known_after_the_metadata_log_has_moved_on():
    last = lose(1)
    trimmed = "'write.metadata.delete-after-commit.enabled' = 'true'"
    rows(f"ALTER TABLE t SET TBLPROPERTIES ({trimmed}, 'write.metadata.previous-versions-max' = 1)")
    rows("INSERT INTO t VALUES (10);" * 4)
    age()
    assert last.name in run("maintain")[1]
    assert total(f"iceberg.`{last}`") == "103"


def test_commits_in_a_copy_are_known_after_it_gets_the_originals_catalog_again():
    rows(CREATE, "--warehouse", "original")
    shutil.copytree("original", "warehouse")
    rows("INSERT INTO t VALUES (100)")
    last = newest()
    shutil.copy("original/catalog.db", "warehouse")
    age()
    assert last.name in run(*MAINTAIN, status=1)[1]
    assert total(f"iceberg.`{last}`") == "103"


def test_a_failed_try_at_a_commit_that_was_then_made_is_an_orphan():
    rows(CREATE)
    failed = shutil.copy(newest(), HOME / f"metadata/00001-{UUID}.metadata.json")
    age()
    assert "warning" not in run("maintain")[1]
    assert not failed.exists()


@pytest.mark.parametrize(("lost", "later"), [(1, 1), (3, 0), (3, 1)])
def test_other_versions_can_be_discarded(lost, later):
    lose(lost)
    rows("INSERT INTO t VALUES (10);" * later)
    age()
    discard = call("remove_orphan_files", "t", ", discard_other_versions => true")
    assert len(rows(discard)) == 4 * lost
    assert "warning" not in run(*MAINTAIN)[1]
    assert total("t") == str(3 + 10 * later)


def test_a_commit_that_may_be_under_way_is_not_discarded():
    lose(1)
    age()
    discard = call("remove_orphan_files", "t", ", discard_other_versions => true")
    assert "may be under way" in error(discard)


def relocate(how):
    """Moves or copies the warehouse, and gives the options that name the new one."""
    age()
    how("warehouse", "new")
    return ("--warehouse", "new")


def data_names(folder):
    return {path.name for path in Path(folder).rglob("*.parquet")}


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
@pytest.mark.parametrize(
    "properties", ["'format-version' = '1'", "'write.data.path' = 'warehouse/data'", "'a' = 'b'"]
)
def test_a_lost_commit_keeps_its_files_in_a_new_place(how, properties):
    last = lose(1, properties)
    rows("INSERT OVERWRITE t VALUES (10)")
    data = data_names("warehouse")
    new = relocate(how)
    for _ in range(2):
        assert last.name in run(*MAINTAIN, *new)[1]
        age()
    assert data_names("new") == data
    if "path" not in properties:
        assert total(f"iceberg.`new/local/default/t/metadata/{last.name}`", *new) == "103"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("lost", "later"), [(1, 0), (2, 0), (2, 1)])
def test_a_catalog_is_still_behind_in_a_new_place(version, lost, later):
    last = lose(lost, f"'format-version' = '{version}'")
    rows("INSERT OVERWRITE t VALUES (10);" * later)
    data = data_names("warehouse")
    new = relocate(shutil.move)
    assert last.name in run(*MAINTAIN, *new, status=1)[1]
    assert data_names("new") == data
    rows(f"CALL system.register_table('found', 'new/local/default/t/metadata/{last.name}')", *new)
    assert "warning" not in run(*MAINTAIN, *new)[1]
    assert total("found", *new) == str(3 + 100 * lost)


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_dropped_table_keeps_its_files_in_a_new_place(how):
    rows(CREATE)
    last = newest()
    rows("DROP TABLE t; CREATE TABLE t AS SELECT 10 AS n")
    new = relocate(how)
    run(*MAINTAIN, *new)
    assert total(f"iceberg.`new/local/default/t/metadata/{last.name}`", *new) == "3"


def register_first_version():
    rows(CREATE)
    rows(call("register_table", "u", f", '{min(HOME.glob('metadata/*.json'))}'"))


def test_two_names_at_different_versions_are_kept_up_in_a_copy():
    register_first_version()
    shutil.copytree("warehouse", "new")
    new = ("--warehouse", "new")
    for _ in range(3):
        assert "warning" not in run(*MAINTAIN, *new)[1]
        age()
    assert total("u", *new) == "1"
    rows("DROP TABLE u PURGE", *new)
    assert total("t", *new) == "3"


def test_a_dropped_second_name_is_given_as_a_cause():
    register_first_version()
    rows("INSERT INTO u VALUES (5); INSERT INTO u VALUES (6); DROP TABLE u")
    assert "a second name for the table was dropped" in error("DROP TABLE t PURGE")
