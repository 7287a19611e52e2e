"""bergy load: where files come from, and what happens to the table."""

import gzip
import json
import subprocess
from decimal import Decimal

import pytest
from loading import load, refusal, save, snapshots, table, types
from running import BERGY, PATIENCE, files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")


def test_globs_gzip_and_standard_input_are_one_commit():
    save("in/a.csv", "id,name\n1,a\n")
    save("in/b.csv.gz", gzip.compress(b"NAME;ID\nb;2\n") + gzip.compress(b"c;3\n"))
    save("d [1].jsonl", '{"id": 4, "name": "d"}\n')
    piped = gzip.compress(b'[{"id": 5}]')
    output, said = run(
        "load", "t", "in/*", "d [1].jsonl", "-", "in/a.csv", "--format", "json", stdin=piped
    )
    result = {"table": "local.default.t", "created": True, "files": 4, "inserted": 5, "updated": 0}
    assert json.loads(output) == [result | {"new_columns": ["id", "name"]}]
    assert "in/a.csv is named twice" in said
    assert table("* FROM t") == [(1, "a"), (2, "b"), (3, "c"), (4, "d"), (5, None)]
    assert snapshots() == 1
    assert files("../tmp") == set()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "a is empty"),
        (b"\n\n", "a has no header"),
        (gzip.compress(b"id\n" + b"1\n" * 100, mtime=0)[:-9], "a is cut short"),
        (gzip.compress(b"id\n1\n", mtime=0) + b"2\n3\n", "a is damaged"),
        (b"PK\x03\x04rest", "a is a zip archive or an Excel workbook"),
        (b"PAR1\x15rest of it", "a: it is not a Parquet file, or is cut short"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(content, message):
    assert message in refusal(save("good.csv", "id\n1\n"), save("a", content))


def test_missing_files():
    assert "file a.csv does not exist" in refusal("a.csv")
    assert "no file matches *.csv" in refusal("*.csv")
    assert "there are no data files in ." in refusal(".")


def test_wrong_usage():
    assert "Examples:" in run("load", "--help")[0]
    for option in ("--date-order", "--decimal", "--skip", "--delimiter", "--input-format"):
        assert f"{option}: 'xx'" in run("load", "t", "a.csv", option, "xx", status=2)[1]


def test_a_new_table_is_laid_out_as_asked():
    save("a.csv", "id,seen\n1,2026-03-04 10:00\n3,2026-03-04 11:00\n2,2026-03-05 09:00\n")
    layout = ("--partition-by", "days(seen)", "--sort-by", "id DESC")
    assert "column nope does not exist" in refusal("a.csv", "--sort-by", "nope")
    load("a.csv", *layout)
    assert table("record_count FROM t.files ORDER BY 1") == [(1,), (2,)]
    assert table("id, _pos FROM t ORDER BY id") == [(1, 1), (2, 0), (3, 0)]
    load("a.csv", *layout)
    assert "--partition-by is not how" in refusal("a.csv", "--partition-by", "id")
    assert "--sort-by is not how" in refusal("a.csv", "--sort-by", "id")
    assert table("count(_pos) FROM t") == [(6,)]


def test_types_may_be_given():
    save("a.csv", "id,zip,price\n1,90210,1.5\n")
    assert "did you mean price" in refusal("a.csv", "--types", "prise INT")
    load("a.csv", "--types", "price DECIMAL(9, 2), zip STRING")
    assert list(types().items()) == [("id", "bigint"), ("zip", "string"), ("price", "decimal(9,2)")]
    assert table() == [(1, "90210", Decimal("1.50"))]
    assert "the table has it as bigint" in refusal("a.csv", "--types", "id STRING")


def test_columns_are_matched_by_name_and_the_rest_get_defaults():
    rows("""CREATE TABLE t (id INT NOT NULL, `größe` STRING, land STRING DEFAULT 'DE')
        TBLPROPERTIES ('format-version' = '3')""")
    assert "a.csv lacks land" in load(save("a.csv", "GRÖSSE,Id\nL,1\n"))
    load(save("b.jsonl", '{"id": 2}\n{"id": 3, "land": null}\n'))
    assert table() == [(1, "L", "DE"), (2, None, "DE"), (3, None, None)]
    assert "c.csv lacks column id, which is NOT NULL" in refusal(save("c.csv", "land\nFR\n"))
    assert "c.csv, line 2, column id: it is NOT NULL" in refusal(save("c.csv", "id,land\n,FR\n"))


def test_new_columns_need_evolve_schema_and_come_in_the_same_commit():
    rows("CREATE TABLE t (id INT, at STRUCT<city: STRING>, items ARRAY<STRUCT<n: INT>>)")
    save("a.json", '{"id": 1, "at": {"zip": "01"}, "items": [{"n": 1, "ok": true}], "more": 2}')
    assert "a.json has column at.zip, which local.default.t lacks" in refusal("a.json")
    save("bad.json", '{"id": "x"}')
    assert "'x' is not a number" in refusal("a.json", "bad.json", "--evolve-schema")
    load("a.json", "--evolve-schema")
    assert table() == [(1, {"city": None, "zip": "01"}, [{"n": 1, "ok": True}], 2)]
    assert table("count(*) FROM t.metadata_log_entries") == [(2,)]


def test_no_rows_make_no_commit():
    rows("CREATE TABLE t (id INT, name STRING)")
    for options in ([], ["--merge-on", "id"]):
        assert "Loaded 0 rows" in load(save("a.csv", "id,name\n"), *options)
        assert "Loaded 0 rows" in load(save("a.json", "[]"), *options)
    assert snapshots() == 0


def test_a_branch():
    load("-", stdin="id\n1\n")
    rows("ALTER TABLE t CREATE BRANCH audit")
    run("load", "t.branch_audit", "-", stdin="id\n2\n")
    run("load", "t.branch_audit", "-", "--merge-on", "id", stdin="id\n2\n3\n")
    assert (table(), table("* FROM t.branch_audit ORDER BY 1")) == ([(1,)], [(1,), (2,), (3,)])


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_a_merge_updates_only_the_columns_given(mode, version):
    rows(f"""CREATE TABLE t (a INT, b STRING, n INT, kept STRING)
        TBLPROPERTIES ('write.merge.mode' = '{mode}', 'format-version' = '{version}');
        INSERT INTO t VALUES (1, 'x', 10, 'k'), (1, 'y', 20, 'k')""")
    save("a.csv", "B,A,n,new one\nx,1,11,p\nx,2,30,q\n")
    assert "1 inserted, 1 updated" in load("a.csv", "--merge-on", "a, B", "--evolve-schema")
    expected = [(1, "x", 11, "k", "p"), (1, "y", 20, "k", None), (2, "x", 30, None, "q")]
    assert table("* FROM t ORDER BY a, b") == expected
    assert table("count(*) FROM t.metadata_log_entries") == [(3,)]


@pytest.mark.parametrize("exists", [False, True])
def test_a_merge_needs_one_row_for_each_key(exists):
    if exists:
        rows("CREATE TABLE t (id INT, n INT)")
    save("a.csv", "id,n\n1,1\n2,2\n")
    save("b.csv", "id,n\n3,3\n\n2,4\n")
    message = refusal("a.csv", "b.csv", "--merge-on", "id")
    assert "b.csv, line 4, column id: the key is the same as at a.csv, line 3" in message
    message = refusal(save("c.csv", "id,n\n,1\n"), "--merge-on", "id")
    assert "c.csv, line 2, column id: it is a key" in message
    assert "names column key, which no file has" in refusal("a.csv", "--merge-on", "key")
    load("a.csv", "--merge-on", "id")
    message = refusal("a.csv", save("d.csv", "id\n9\n"), "--merge-on", "id")
    assert "d.csv lacks column n, which other files have" in message
    assert table() == [(1, 1), (2, 2)]


def test_racing_loads_make_one_table_and_lose_nothing():
    rows("CREATE NAMESPACE other")
    options = ["--merge-on", "id", "--evolve-schema"]
    names = [save(f"{i}.csv", f"id,c{i}\n0,{i}\n{i},{i}\n") for i in (1, 2, 3)]
    for process in [subprocess.Popen([BERGY, "load", "t", name, *options]) for name in names]:
        assert process.wait(PATIENCE) == 0
    expected = [(0, 1, 2, 3), (1, 1, None, None), (2, None, 2, None), (3, None, None, 3)]
    assert table("id, c1, c2, c3 FROM t ORDER BY id") == expected


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_a_file_of_many_parts_keeps_its_order_and_is_judged_by_its_last_row(name):
    count = 120_000

    def content(last_id):
        values = [(i, "1") for i in range(count)] + [(last_id, "007")]
        if name == "a.csv":
            lines = (f'{i},"say ""{{\r\n{i},",5\'{i}",{code}\r\n' for i, code in values)
            return "id,text,size,code\r\n" + "".join(lines)
        objects = (
            {"id": i, "text": f'say "{{\r\n{i},', "size": f"5'{i}\"", "code": code}
            for i, code in values
        )
        return "[\n" + ",\n".join(map(json.dumps, objects)) + "]"

    load(save("a.gz", gzip.compress(content(count).encode(), 1)), "--conf", "threads=4")
    right = r"""id = _pos AND text = concat('say "{\r\n', id, ',')
        AND size = concat('5\'', id, '"')"""
    assert table(f"count_if({right}), count(*), min(code) FROM t") == [
        (count + 1, count + 1, "007")
    ]
    line = 2 * count + 2 if name == "a.csv" else count + 2
    assert f"{name}, line {line}, column id: 'x' is not" in refusal(save(name, content("x")))


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_an_upsert_keeps_what_an_object_lacks(mode):
    rows(f"""CREATE TABLE t (id INT, s STRUCT<a: INT, b: STRUCT<c: INT, d: INT>>, x INT,
        l ARRAY<STRUCT<e: INT, f: INT>>) TBLPROPERTIES ('write.merge.mode' = '{mode}')""")
    old = {"s": {"a": 1, "b": {"c": 2, "d": 3}}, "x": 4, "l": [{"e": 5, "f": 6}]}
    load("-", stdin=json.dumps([{"id": key} | old for key in range(4)] + [{"id": 4}]))
    changes = [
        {"id": 0, "s": {"b": {"d": 9}}},
        {"id": 1, "x": None, "s": {"a": None}},
        {"id": 2, "s": None, "l": [{"e": 9}]},
        {"id": 3},
        {"id": 4, "s": {"a": 9}},
        {"id": 5, "x": 9},
    ]
    load("-", "--merge-on", "id", stdin=json.dumps(changes))
    assert table() == [
        (0, {"a": 1, "b": {"c": 2, "d": 9}}, 4, old["l"]),
        (1, {"a": None, "b": {"c": 2, "d": 3}}, None, old["l"]),
        (2, None, 4, [{"e": 9, "f": None}]),
        (3, old["s"], 4, old["l"]),
        (4, {"a": 9, "b": None}, None, None),
        (5, None, 9, None),
    ]
