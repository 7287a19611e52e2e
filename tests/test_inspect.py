"""`bergy inspect` in a terminal, and as JSON and CSV. tests/interop has the tests of its page."""

import csv
import io
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest
from paper_table import (
    EQUALITY_DELETES,
    POSITION_DELETES,
    SNAPSHOT,
    File,
    write_hostile_table,
    write_table,
)
from running import BERGY, PATIENCE, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
CONTROLS = "\x1b]0;title\x07\x1b[2J\r\n\x9b31m\u202e\x7f"


def text(*arguments):
    return run("inspect", *arguments)[0]


def facts(*arguments):
    return json.loads(text(*arguments, "--format", "json"))


def failure(*arguments, status=1):
    output, errors = run("inspect", *arguments, status=status)
    assert output == ""
    return errors


def files_of(table):
    return [file for manifest in table["manifests"] for file in manifest["files"]]


def lookups(table):
    return {each["name"]: each.get("lookup_files") for each in table["columns"]}


def on_terminal(*arguments, columns=200, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, columns))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    with subprocess.Popen([BERGY, "inspect", *arguments], stdout=theirs, env=environment) as child:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 1 << 16):
                shown += more
    os.close(ours)
    assert child.returncode == 0
    return shown.decode().replace("\r\n", "\n")


def four_batches(definition=""):
    """Each batch has a range of ids of its own, and every value of `mixed`."""
    insert = "INSERT INTO t SELECT id, id % 100 FROM range({}, {});"
    batches = "".join(insert.format(100 * i, 100 * i + 100) for i in range(4))
    rows(f"CREATE TABLE t (id BIGINT, mixed INT) {definition}; {batches}")


def test_the_manual_shows_what_is_printed():
    page = (ROOT / "docs/inspecting.md").read_text()
    rows("".join(re.findall(r"^```sql\n(.*?)^```", page, re.M | re.S)))
    examples = re.findall(r"^```\n\$ bergy ([^\n]*)\n(.*?)^```", page, re.M | re.S)
    assert examples

    def steady(output):
        """Without paths, ids, times and sizes."""
        output = re.sub(r"file:\S+|\S+\.(json|avro|parquet|puffin)", "PATH", output)
        return re.sub(r"\b\d{12,} *|\S+ \S+ UTC|[\d.]+ K?B", "_", output)

    for command, shown in examples:
        assert steady(run(*shlex.split(command))[0]) == steady(shown)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_it_agrees_with_the_metadata_tables(version):
    mode = "copy-on-write" if version == 1 else "merge-on-read"
    rows(f"""
        CREATE TABLE db.t (id BIGINT, p INT) PARTITIONED BY (p)
          TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}');
        INSERT INTO db.t SELECT id, id % 3 FROM range(300);
        INSERT INTO db.t SELECT id, 0 FROM range(300, 400);
        DELETE FROM db.t WHERE id < 30; DELETE FROM db.t WHERE id = 33""")
    table = facts("db.t")
    listed = [f"{file['path']},{file['rows']}" for file in files_of(table)]
    assert sorted(listed) == sorted(rows("SELECT file_path, record_count FROM db.t.files"))
    assert [each["path"] for each in table["manifests"]] == rows("SELECT path FROM db.t.manifests")
    assert [each["id"] for each in table["snapshots"]][::-1] == rows(
        "SELECT snapshot_id FROM db.t.history"
    )
    left = {each["name"]: each["rows"] - each["deleted_rows"] for each in table["partitions"]}
    assert left == {"p=0": 189, "p=1": 90, "p=2": 90}
    totals = table["totals"]
    assert totals["deleted_rows"] == (0 if version == 1 else 31)
    assert totals["deleted_rows_are_exact"]
    assert [str(totals["data_bytes"])] == rows(
        "SELECT sum(file_size_in_bytes) FROM db.t.data_files"
    )
    records = list(csv.DictReader(io.StringIO(text("db.t", "--format", "csv"))))
    assert [f"{each['path']},{each['rows']}" for each in records] == listed


def test_sorted_and_unsorted_columns_look_different():
    four_batches()
    assert lookups(facts("t")) == {"id": 1, "mixed": 4}
    plots = {
        name: re.findall(r"^  │(.*)│$", text("t", "--column", name), re.M)
        for name in ("id", "MIXED")
    }
    assert [line.index("█") for line in plots["id"]] == [0, 18, 36, 54]
    assert [line.count("█") for line in plots["id"]] == [18] * 4
    assert plots["MIXED"] == ["█" * 72] * 4
    bounds = [(file["lower"], file["upper"]) for file in files_of(facts("t", "--column", "id"))]
    assert sorted(bounds) == [("0", "99"), ("100", "199"), ("200", "299"), ("300", "399")]


def test_a_lookup_skips_other_buckets_as_a_query_does():
    four_batches("PARTITIONED BY (bucket(4, mixed))")
    assert lookups(facts("t")) == {"id": 4, "mixed": 4}
    for test in ("id = 250", "mixed = 50"):
        assert "4 of 16 data files" in "".join(
            rows(f"EXPLAIN ANALYZE SELECT * FROM t WHERE {test}")
        )


def test_every_kind_of_value_has_a_range():
    values = {
        "BOOLEAN": ("false", "true"),
        "BIGINT": ("-9223372036854775808", "9223372036854775807"),
        "DOUBLE": ("-Infinity", "1.5"),
        "DECIMAL(38, 2)": ("-0.01", "9" * 36 + ".99"),
        "DATE": ("1969-12-31", "2026-01-01"),
        "STRING": ("", "é"),
    }
    for number, (kind, ends) in enumerate(values.items()):
        inserts = "".join(f"INSERT INTO t{number} VALUES (CAST('{v}' AS {kind}));" for v in ends)
        rows(f"CREATE TABLE t{number} (c {kind}); {inserts} INSERT INTO t{number} VALUES (NULL)")
        table = facts(f"t{number}")
        assert [file.get("lower") for file in files_of(table)] == [None, *ends[::-1]]
        assert lookups(table) == {"c": 1}


def test_a_file_with_no_bounds_is_always_read_unless_its_partition_tells(tmp_path):
    files = [File("a", "east", bounds={"id": (1, 5)}), File("b", "west"), File("c", "north")]
    folder = write_table(tmp_path / "t", [files])
    assert lookups(facts(folder)) == {"id": 3, "note": 3, "region": 1}
    assert "and 2 files with no bounds" in text(folder, "--column", "id")
    assert re.search(r"note +string +no bounds", text(folder))


def test_deletes_that_metadata_cannot_count_are_not_passed_off_as_exact(tmp_path):
    manifests = [
        [File("old"), File("elsewhere", "south")],
        [File("p", rows=30, content=POSITION_DELETES), File("e", rows=7, content=EQUALITY_DELETES)],
        [File("new")],
    ]
    folder = write_table(tmp_path / "t", manifests)
    assert "at most 30 rows (10.0%)" in text(folder)
    assert "7 keys, against 1 data file" in text(folder)
    hit = [file["path"] for file in files_of(facts(folder)) if file.get("has_equality_deletes")]
    assert hit == [f"{folder}/data/old"]


def test_branches_tags_and_older_snapshots():
    rows("""CREATE TABLE db.t AS SELECT 1 AS id; ALTER TABLE db.t CREATE TAG first;
        ALTER TABLE db.t CREATE BRANCH audit; ALTER TABLE db.t ADD COLUMN later INT;
        INSERT INTO db.t.branch_audit VALUES (2, 2), (3, 3); INSERT INTO db.t VALUES (4, 4)""")
    refs = {ref["name"]: ref["snapshot_id"] for ref in facts("db.t")["refs"]}
    for name, count, columns in (("main", 2, 2), ("audit", 3, 2), ("first", 1, 1)):
        table = facts("db.t", "--snapshot", name)
        assert (table["snapshot_id"], table["totals"]["rows"]) == (refs[name], count)
        assert len(table["columns"]) == columns
        assert re.search(rf"^  {refs[name]} .* (branch|tag) {name}$", text("db.t"), re.M)
    assert facts("db.t", "--snapshot", refs["audit"])["totals"]["rows"] == 3


def test_files_of_an_older_spec_whose_column_was_dropped():
    rows("""CREATE TABLE t (id INT, k INT) PARTITIONED BY (truncate(10, k));
        INSERT INTO t VALUES (1, 15); ALTER TABLE t DROP PARTITION FIELD truncate(10, k);
        ALTER TABLE t DROP COLUMN k; INSERT INTO t VALUES (2);
        ALTER TABLE t WRITE ORDERED BY id DESC NULLS FIRST""")
    assert re.findall(r"^  (\w+ by) +(.*)", text("t"), re.M) == [
        ("partitioned by", "nothing"),
        ("earlier by", "truncate(10, k) (1 file)"),
        ("sorted by", "id DESC NULLS FIRST"),
    ]


def test_an_empty_table():
    rows("CREATE TABLE t (id INT)")
    assert text("t", "--column", "id").endswith("└─ no snapshot yet\n")
    table = facts("t")
    assert (table["snapshot_id"], table["manifests"], table["totals"]["rows"]) == (None, [], 0)


def test_long_lists_are_cut_unless_all_is_asked_for(tmp_path):
    folder = write_table(tmp_path / "t", [[File(f"{m}-{f}") for f in range(9)] for m in range(9)])
    assert text(folder).count(" data/") == 18
    assert "… 3 more manifests; --all shows them" in text(folder)
    assert text(folder, "--all").count(" data/") == 81
    assert facts(folder)["snapshot_id"] == str(SNAPSHOT)


def test_mistakes_are_named():
    rows("""CREATE TABLE t (amount INT, tags ARRAY<INT>, s STRUCT<x: INT>);
        INSERT INTO t (amount) VALUES (1)""")
    assert "nothing" in failure("nothing")
    assert "no column amuont\nhint: did you mean amount?" in failure("t", "--column", "amuont")
    assert "array<int>\nhint: choose one of amount, s.x" in failure("t", "--column", "tags")
    assert "nowhere" in failure("t", "--snapshot", "nowhere")
    assert "cannot write no/page.html: No such file" in failure("t", "--html", "no/page.html")
    assert "both ask" in failure("t", "--html", "-", "--format", "json", status=2)
    assert "needs the name of a file" in failure("t", "--html", "", status=2)
    assert "Examples:\n  bergy inspect" in text("--help")
    (manifest,) = Path().rglob("*-m0.avro")
    manifest.unlink()
    assert manifest.name in failure("t", "--html", "page.html")
    assert not Path("page.html").exists()


def test_the_page_goes_to_a_file_or_to_standard_output():
    four_batches()
    assert run("inspect", "t", "--html", "t.html") == ("", "wrote t.html\n")
    assert text("t", "--html", "-") == Path("t.html").read_text()
    assert Path("t.html").read_text().startswith("<!DOCTYPE html>")


@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_control_characters_do_not_reach_the_terminal(tmp_path, form):
    folder = write_hostile_table(tmp_path / "t", CONTROLS)
    shown = on_terminal(folder, "--format", form, "--column", CONTROLS, NO_COLOR="1")
    assert "]0;title" in shown
    assert all(line.isprintable() for line in shown.split("\n"))


def test_json_keeps_control_characters_and_errors_spell_them_out(tmp_path):
    folder = write_hostile_table(tmp_path / "t", CONTROLS)
    assert facts(folder)["properties"] == {CONTROLS: CONTROLS}
    assert r"\x1B]0;title\x07\x1B[2J\x0D\n\x9B31m\u202E\x7F" in failure(folder, "--column", "other")


def test_bytes_that_are_not_utf8(tmp_path):
    folder = write_table(tmp_path / "t", [[File("a\udc9b\udcff\udce2")]])
    assert r"data/a\x9B\xFF\xE2" in text(folder)
    assert files_of(facts(folder))[0]["path"].endswith("a" + "\ufffd" * 3)


def test_secrets_are_masked(tmp_path):
    secrets = {"s3.secret-access-key": "hunter2", "source": "postgres://u:hunter2@db/x"}
    folder = write_table(tmp_path / "t", [[File("a")]], properties=secrets)
    for form in ("table", "json"):
        assert text(folder, "--format", form).count("(redacted)") == 2
        assert "hunter2" not in text(folder, "--format", form)


def test_a_terminal_gets_colour_and_paths_that_fit():
    four_batches()
    assert "\x1b[1mSchema\x1b[0m" in on_terminal("t")
    assert on_terminal("t", NO_COLOR="1") == text("t")
    tree = on_terminal("t", columns=60, NO_COLOR="1").partition("\nFiles\n")[2].splitlines()
    assert max(map(len, tree)) == 60
    assert re.search(r"data/[\w-]+…-00001.parquet  100 rows", tree[-1])
    assert on_terminal("t", "--all", columns=60, NO_COLOR="1") == text("t", "--all")


@pytest.mark.parametrize("option", ["--all", "--format=json", "--format=csv", "--html=-"])
def test_a_closed_pipe_ends_it_quietly(tmp_path, option):
    folder = write_table(tmp_path / "t", [[File("a")]])
    reader, writer = os.pipe()
    os.close(reader)
    command = [BERGY, "inspect", folder, option]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=PATIENCE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def corpus():
    index = CORPUS / "index.json"
    tables = json.loads(index.read_text("utf-8")) if index.exists() else []
    # That one's manifest list is missing.
    return [table for table in tables if table["name"] != "bigquery_export"]


@pytest.mark.parametrize("table", corpus(), ids=lambda table: table["name"])
def test_tables_of_other_engines(table):
    path = CORPUS / "tables" / table["name"] / table["metadata_file"]
    found = facts(path)
    totals = found["totals"]
    left = totals["rows"] - totals["deleted_rows"]
    if totals["deleted_rows_are_exact"] and not totals["equality_deletes"]:
        assert left == table["row_count"]
    elif not totals["equality_deletes"]:
        assert left <= table["row_count"] <= totals["rows"]
    else:
        assert table["row_count"] <= totals["rows"]
    assert {each["id"] for each in table["columns"]} <= {each["id"] for each in found["columns"]}
    assert f"└─ snapshot {found['snapshot_id']}" in text(path) or not found["snapshot_id"]
