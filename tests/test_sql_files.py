"""Files in a FROM clause: every value is exact, or there is an error that says where."""

import gzip
import os
import struct
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import bergy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loading import save, table
from running import error, files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")


def parquet(name, columns, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), name, **options)


def read(source):
    """The header too."""
    return run("sql", "--format", "csv", "-c", f"SELECT * FROM {source}")[0].splitlines()


def test_types_come_from_every_row():
    save("a.csv", "id,kg,zip\n" + "1,3,5\n" * 300_000 + "12345678901234567890,4.6,007\n")
    save("a.json", '{"kg": 3}\n' * 300_000 + '{"kg": 4.6, "late": 0.12345678901234567891}')
    assert table("* FROM read_csv('a.csv', header = true, sample_size = 10) WHERE id > 1") == [
        (12345678901234567890, Decimal("4.6"), "007")
    ]
    assert table("* FROM 'a.json' WHERE a.kg > 3") == [
        (Decimal("4.6"), Decimal("0.12345678901234567891"))
    ]


@pytest.mark.parametrize("source", ["read_json('a.json')", "read_csv('a.csv')"])
def test_an_instant_does_not_move_with_the_zone(source):
    save("a.json", '{"ts": "2026-03-01T10:00:00Z"} {"ts": "2026-03-01T12:00:00+02:00"}')
    save("a.csv", "ts\n2026-03-01T10:00:00Z\n2026-03-01 12:00:00+02:00\n")
    script = f"""SET TIME ZONE 'America/New_York'; CREATE TABLE t (ts TIMESTAMP);
        INSERT INTO t SELECT * FROM {source}; SELECT unix_timestamp(ts) FROM t"""
    assert rows(script) == ["1772359200"] * 2


def test_the_order_of_day_and_month_is_never_guessed():
    save("a.csv", "id,day\n1,03/04/2026\n")
    for source in ("read_csv('a.csv')", "read_csv('a*.csv', header = true)", "'a.csv'"):
        message = error(f"SELECT * FROM {source}")
        assert "a.csv, line 2, column day: '03/04/2026' may be 2026-04-03 or 2026-03-04" in message
        assert "dateformat = '%d/%m/%Y' or '%m/%d/%Y'" in message
    assert rows("SELECT id FROM 'a.csv'") == ["1"]
    for option, day in [
        ("dateformat = '%m/%d/%Y'", "2026-03-04"),
        ("dateformat = '%d/%m/%Y', timestampformat = '%Y-%m-%dT%H:%M:%S.%f'", "2026-04-03"),
        ("all_varchar = true", "03/04/2026"),
    ]:
        assert rows(f"SELECT day FROM read_csv('a.csv', {option})") == [day]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1,x\n", "header = false", ["column0,column1", "1,x"]),
        ('1,"a|b"\n', "header = false", ["column0,column1", "1,a|b"]),
        ("1,a|b,c\n", "header = false, names = array('x', 'y', 'z')", ["x,y,z", "1,a|b,c"]),
        ("a,n\nx,nil\ny,3\nz,4\n", "nullstr = 'nil'", ["a,n", "x,", "y,3", "z,4"]),
        ("a,n\nx,NA\ny,3\nz,4\n", "filename = false", ["a,n", "x,NA", "y,3", "z,4"]),
        ("1,2\n3,4\n", "header => true", ["1,2", "3,4"]),
        ("a,b\n,\n\na,b\nTotal,x\n", "header = true", ["a,b", ",", "a,b", "Total,x"]),
        ("a\n1\n\n2\n", "header = true", ["a", "1", "", "2"]),
        ("a,b\n1,2\n", "header = true, names = array('x', 'y')", ["x,y", "1,2"]),
        ("a,b\n07,2\n", "columns = named_struct('a', 'INT', 'b', 'DOUBLE')", ["a,b", "7,2.0"]),
        ("1,2\n", "columns = 'x INT, y DECIMAL(3, 1)'", ["x,y", "1,2.0"]),
        ("a,b\n1,2\n", "types = map('b', 'DOUBLE')", ["a,b", "1,2.0"]),
        ("a:b\n1,5:2\n", "sep = ':', decimal_separator = ','", ["a,b", "1.5,2"]),
        ("a\tb\nNA\t-\n", "delim = '\\t', nullstr = array('NA', '-')", ["a,b", ","]),
        ("x\na,b\n1,2\nend\n", "skip = 1, skip_footer = 1", ["a,b", "1,2"]),
        ("a\n1\n", "filename = true, union_by_name = true", ["a,filename", "1,f"]),
        ("a\n23.11.55\n", "first_year = 1930", ["a", "1955-11-23"]),
        ("a,b\n1,2\n3\n4,5\n", "header = true, ignore_errors = true", ["a,b", "1,2", "4,5"]),
    ],
)
def test_options_of_csv(content, options, expected):
    assert read(f"read_csv('{save('f', content)}', {options})") == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1,x\n", "", "say which it is with header = true or header = false"),
        ("p,q\nx,y\n", ", names = array('a', 'b')", "f, line 1: this may be a header or a row"),
        ("a,n\nx,1\nTotal,1\n", "", "skip_footer = 1 leaves it out"),
        ("a\n1\n2.5\n", ", types = 'a INT'", "f, line 3, column a: '2.5' does not fit exactly"),
        ("a\n1\nNA\n", ", types = 'a INT'", "say so with nullstr = 'NA'"),
        ("a\n1\n", ", types = 'b INT'", "types names column b, which no file has"),
        ("a,b\n1,2\n3\n", ", header = true", "f, line 3, column b: the row has 1 field"),
        ("a\n23.11.55\n", "", "may be in 1955 or 2055"),
        ("1,a|b\n2,c|d\n", ", header = false", "say which with delim"),
        ("name,,\nbob,x,y\nann,z,w\n", "", "the header may be line 1 or line 2"),
        ("name,,\nbob,NA,y\nann,3,w\n", "", "the header may be line 1 or line 2"),
        ("a\n1\n", ", null_padding = true", "option null_padding is not supported"),
        ("a\n1\n", ", dateformat = '%Y%j'", "option dateformat: '%Y%j' is not supported"),
        ("a\n1\n", ", header = NULL", "option header: it cannot be NULL"),
    ],
)
def test_what_is_refused_is_named(content, options, message):
    assert message in error(f"SELECT * FROM read_csv('{save('f', content)}'{options})")


def test_a_name_may_settle_the_delimiter():
    for name, content in [("a.csv", "1,a|b\n"), ("a.tsv", "1\ta|b\n")]:
        assert table(f"* FROM read_csv('{save(name, content)}', header = false)") == [(1, "a|b")]
    save("b.csv", "1,5;2,5\n")
    assert "may be ';' or ','" in error("SELECT * FROM read_csv('b.csv', header = false)")


@pytest.mark.parametrize(("form", "content"), [("csv", "n\n1\n"), ("json", '{"n": 1}')])
def test_empty_files_that_a_glob_or_a_folder_finds_are_left_out(form, content):
    for number, part in enumerate(["", "\n", "\ufeff", gzip.compress(b""), content]):
        save(f"in/part-{number}", part)
    for path in ("'in'", "'in/*'", "array('in/*0', 'in/part-4')"):
        assert read(f"read_{form}({path})") == ["n", "1"]
    for path in ("'in/part-[01]'", "array('in/part-0', 'in/part-4')"):
        assert "is empty" in error(f"SELECT * FROM read_{form}({path})")


def test_a_malformed_object_costs_no_other_row():
    save("a.json", '{"a": 1}\n{"a": \n{"a": 3}\n7\n{"a": 5, "b": 6}\n')
    assert "a.json, line" in error("SELECT * FROM read_json('a.json')")
    query = "SELECT * FROM read_json('a.json', ignore_errors = true, columns = 'a INT')"
    output, said = run("sql", "--format", "csv", "-c", query)
    assert output.split() == ["a", "1", "3", "5"]
    assert "warning: left out 2 malformed rows, the first at a.json, line 2" in said


def test_the_columns_of_json_may_be_given():
    source = "read_json('a.json', columns = named_struct('z', 'INT', 'a', 'DOUBLE'))"
    for content, expected in [('{"a": 1, "b": 2} {}', ["z,a", ",1.0", ","]), ("[]", ["z,a"])]:
        save("a.json", content)
        assert read(source) == expected


def test_sparks_names_for_files_have_its_defaults():
    save("in/a.csv", "id,n\n1,02\n")
    save("in/_SUCCESS", "")
    save("a.json", '{"z": 1, "a": {"y": "2026-03-04T00:00:00Z", "x": 2}}')
    assert read("csv.`in`") == ["_c0,_c1", "id,n", "1,02"]
    assert table("a.*, z FROM json.`a.json`") == [(2, "2026-03-04T00:00:00Z", 1)]


@pytest.mark.parametrize("compress", [gzip.compress, lambda data: pa.compress(data, "zstd", True)])
def test_a_compressed_file_that_is_cut_is_refused(compress):
    whole = compress(b"a,b\n" + b"".join(b"%d,c%d\n" % (n, n * 7919) for n in range(100_000)))
    rows(f"CREATE TABLE t AS SELECT * FROM '{save('a.csv.z', whole)}'")
    for length in (len(whole) // 2, len(whole) - 1):
        save("a.csv.z", whole[:length])
        assert "a.csv.z is cut short" in error("INSERT OVERWRITE t SELECT * FROM 'a.csv.z'")
    assert rows("SELECT count(b) FROM t") == ["100000"]
    assert files("../tmp") == set()


def test_a_name_that_exists_is_no_glob():
    for number, name in enumerate(["a[1].csv", "a1.csv", "d[1]/b.csv", "d1/b.csv", "d1/e/f/b.csv"]):
        save(name, f"n\n{number}\n")
    for pattern, expected in [
        ("'a[1].csv'", "0"),
        ("'a[0-9].csv'", "1"),
        ("'d[1]/*.csv'", "2"),
        ("'d1/**'", "34"),
        ("'**/b.csv'", "342"),
        (f"'file://{Path.cwd()}/d?/*'", "3"),
        ("array('a1.csv', concat('d1/', 'b.csv'))", "13"),
    ]:
        assert "".join(rows(f"SELECT * FROM read_csv({pattern})")) == expected, pattern
    assert "no file matches *.tsv" in error("SELECT * FROM '*.tsv'")


def test_parquet_files_that_differ_meet_in_a_type_that_holds_them():
    parquet("in/a.parquet", {"id": [1], "price": [4], "sum": [Decimal("1.5")]})
    parquet("in/b.parquet", {"price": [7.6], "ID": [2], "sum": [Decimal("0.25")], "more": ["m"]})
    assert read("parquet.`in`") == ["id,price,sum,more", "1,4.0,1.50,", "2,7.6,0.25,m"]
    parquet("in/c.parquet", {"price": [1, 2**53 + 1]})
    message = error("SELECT * FROM read_parquet('in/*')")
    assert "in/c.parquet, row 2, column price: '9007199254740993' does not fit exactly" in message
    parquet("at/a.parquet", {"v": pa.array([0], pa.timestamp("us"))})
    parquet("at/b.parquet", {"v": pa.array([0], pa.timestamp("us", "UTC"))})
    assert "at/b.parquet: column v has type timestamp, but" in error("SELECT * FROM parquet.`at`")


def test_nan_is_above_all_numbers_though_the_bounds_leave_it_out():
    parquet("a.parquet", {"id": [1, 2, 3], "v": [1.5, float("nan"), 3.0]})
    assert rows("SELECT v > 5 FROM 'a.parquet' ORDER BY id") == ["false", "true", "false"]
    assert rows("SELECT id FROM 'a.parquet' WHERE v > 5") == ["2"]
    assert rows("SELECT id FROM 'a.parquet' WHERE v < 5") == ["1", "3"]


def test_nanoseconds_are_kept():
    parquet("a.parquet", {"v": pa.array([1], pa.timestamp("ns", "UTC"))})
    assert rows("SELECT * FROM 'a.parquet'") == ["1970-01-01 00:00:00.000000001"]
    assert "nanoseconds, which would be lost" in error(
        "CREATE TABLE t AS SELECT * FROM 'a.parquet'"
    )


INT96 = {"use_deprecated_int96_timestamps": True}


def test_int96_is_exact_or_refused():
    nanos = pa.array([-1, None], pa.timestamp("ns"))
    parquet("a.parquet", {"v": nanos, "l": pa.ListArray.from_arrays([0, 2, 2], nanos)}, **INT96)
    for column in ("v", "l"):
        message = error(f"SELECT {column} FROM 'a.parquet'")
        assert "a.parquet" in message
        assert "a time on 1969-12-31 would lose its nanoseconds" in message
    source = "read_parquet('a.parquet', types = 'v TIMESTAMPTZ_NS, l ARRAY<TIMESTAMP_NS>')"
    exact = "1969-12-31 23:59:59.999999999"
    assert table(f"* FROM {source}") == [(exact, [exact, None]), (None, [])]
    assert "would lose its nanoseconds" in run("load", "t", "a.parquet", status=1)[1]


def test_int96_has_the_whole_range_that_spark_writes():
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    parquet("a.parquet", {"v": [datetime(9999, 12, 31), datetime(1970, 1, 1)]}, **INT96, **plain)
    # Spark adds the Julian epoch in 64 bits, and divides towards zero.
    latest, epoch, day = 9089380393200000000, 2440588, 86400 * 10**6
    days, micros = divmod(2**64 - latest - epoch * day, day)
    stored = struct.pack("<qi", -micros * 1000, -days)
    save("a.parquet", Path("a.parquet").read_bytes().replace(struct.pack("<qi", 0, epoch), stored))
    assert table("unix_micros(v) FROM 'a.parquet'") == [(253402214400000000,), (latest,)]
    assert rows("SELECT count(*) FROM 'a.parquet' WHERE v > '2000-01-01'") == ["2"]
    message = error("SELECT * FROM read_parquet('a.parquet', types = 'v TIMESTAMP_NS')")
    assert "does not fit in type timestamp_ns" in message


@pytest.mark.parametrize(
    ("note", "early", "late", "options"),
    [
        (("version", "2.4.8"), date(1, 1, 1), date(1582, 10, 15), {}),
        (("legacyDateTime", ""), *(datetime(y, 1, 1, tzinfo=UTC) for y in (1899, 1900)), {}),
        (("version", "3.0.1"), datetime(1899, 1, 1), datetime(1900, 1, 1), INT96),
    ],
)
def test_an_early_day_in_the_calendar_of_spark_2_is_refused(note, early, late, options):
    def write(value, notes):
        data = pa.table({"id": [7], "v": [value]}, metadata=notes)
        pq.write_table(data, "a.parquet", **options)

    legacy = {f"org.apache.spark.{note[0]}": note[1]}
    for shape in (lambda v: v, lambda v: [{"id": 1, "at": [None, v]}]):
        write(shape(early), legacy)
        assert "in Spark 2's calendar" in error("FROM 'a.parquet'")
        assert rows("SELECT id FROM 'a.parquet'") == ["7"]
        assert "in Spark 2's calendar" in run("load", "t", "a.parquet", status=1)[1]
        for value, notes in ((late, legacy), (early, {"org.apache.spark.version": "3.5.1"})):
            write(shape(value), notes)
            assert f"{value.year:04}-" in rows("FROM 'a.parquet'")[0]


def test_a_column_of_a_type_that_bergy_lacks_stops_only_a_query_that_uses_it():
    parquet("a.parquet", {"id": [1], "v": pa.array([1], pa.decimal256(50, 0))})
    assert rows("SELECT id FROM 'a.parquet' WHERE id = 1") == ["1"]
    assert "a.parquet: column v has a type that cannot" in error("SELECT * FROM 'a.parquet'")


def test_folders_give_columns_and_a_filter_on_them_skips_files():
    for number, folder in enumerate(
        ["day=2026-03-04/s=a%2Fb", "day=__HIVE_DEFAULT_PARTITION__/s=c"]
    ):
        parquet(f"p/{folder}/part-0", {"id": [number], "at": [datetime(2026, 1, 1)]})
        save(f"c/{folder}/a.csv", f"id\n{number}\n")
    for source in ("parquet.`p`", "read_csv('c/*/*/*.csv')"):
        assert rows(f"SELECT id, day + 1, s FROM {source}") == ["0,2026-03-05,a/b", "1,,c"]
    assert read("read_csv('c', hive_partitioning = false)") == ["id", "0", "1"]
    plan = "".join(rows("EXPLAIN ANALYZE SELECT id FROM parquet.`p` WHERE s = 'c'"))
    assert "1 of 2 data files" in plan


def test_a_data_file_gives_the_row_ids_that_it_stores():
    rows("CREATE TABLE t TBLPROPERTIES ('format-version' = '3') AS SELECT * FROM range(2)")
    (path,) = rows("UPDATE t SET id = id + 5; SELECT DISTINCT _file FROM t")
    assert rows(f"SELECT id, _row_id FROM parquet.`{path}` ORDER BY id") == ["5,0", "6,1"]


def test_the_folder_of_a_table_is_not_read_as_plain_files():
    rows("CREATE TABLE t AS SELECT 1 a")
    assert "holds an Iceberg table" in error("SELECT * FROM parquet.`warehouse/local/default/t`")


@pytest.mark.parametrize("source", ["read_csv('/dev/stdin')", "'a.csv'", "parquet.`a.parquet`"])
def test_a_query_may_read_a_file_many_times(source):
    text = "id,name,next\n1,ash,2\n2,birch,3\n3,cedar,1\n"
    save("a.csv", text)
    parquet("a.parquet", {"id": [1, 2, 3], "name": ["ash", "birch", "cedar"], "next": [2, 3, 1]})
    joined = f"FROM {source} x JOIN {source} y ON y.id = x.next WHERE x.name < y.name"
    query = f"SELECT x.id || y.name {joined} UNION ALL SELECT x.name || y.name {joined} ORDER BY 1"
    assert rows(query, stdin=text) == ["1birch", "2cedar", "ashbirch", "birchcedar"]


def test_a_view_reads_its_files_afresh():
    save("a.csv", "id\n1\n")
    with bergy.connect("warehouse") as db:
        db.sql("CREATE TEMP VIEW v AS SELECT * FROM 'a.csv'")
        save("a.csv", "id\n1\n2.5\n")
        assert pa.table(db.sql("SELECT sum(id) n FROM v"))["n"].to_pylist() == [3.5]


def test_a_result_outlives_its_statement_but_not_its_file():
    save("a.csv.gz", gzip.compress(b"id\n1\n"))
    save("b.csv", "id\n2\n")
    with bergy.connect("warehouse") as db:
        result = db.sql("SELECT * FROM 'a.csv.gz' UNION ALL SELECT * FROM 'b.csv' ORDER BY 1")
        db.sql("SELECT 1")
        for _ in range(2):
            assert pa.table(result)["id"].to_pylist() == [1, 2]
        os.utime(save("b.csv", "id\n3\n"), (0, 0))
        with pytest.raises(Exception, match=r"b\.csv changed while it was being read"):
            pa.table(result)


@pytest.mark.parametrize(
    "function", ["read_text", "read_json_objects", "sniff_csv", "query", "query_table"]
)
def test_the_engines_own_readers_are_out_of_reach(function):
    save("a.csv", "id\n1\n")
    assert f"function {function} does not exist" in error(f"SELECT * FROM {function}('a.csv')")
