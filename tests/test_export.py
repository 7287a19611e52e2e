"""Results as files: `bergy sql --output` and INSERT OVERWRITE DIRECTORY."""

import gzip
import json
import signal
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from running import PATIENCE, error, files, rows, run, start

pytestmark = pytest.mark.usefixtures("isolated")

FAILS_LATE = "SELECT id, assert_true(id < 300000) IS NULL AS ok FROM range(400000)"
VALUES = r"""SELECT true AS b, -128Y AS y, -9223372036854775808 AS l, 0.1F AS f, 1e-5 AS d,
    -0.05 AS n, 12345678901234567890.12 AS w, ' é,"\\\n' AS s, '' AS e, X'00FF' AS x,
    DATE '0001-02-03' AS day, TIMESTAMP '1969-12-31 23:59:59.000001Z' AS ts,
    TIMESTAMP_NTZ '2026-01-02 03:04:05' AS ntz, array(1, NULL) AS a, map(1, 'v') AS m,
    named_struct('A b', 1.5D, 'z', int(NULL)) AS r, NULL AS nothing"""


def output(file, sql, *options, status=0):
    return run("sql", "--output", file, *options, "-c", sql, status=status)[1]


def overwrite(folder, query="SELECT 1 AS id", using="csv"):
    return f"INSERT OVERWRITE DIRECTORY '{folder}' USING {using} {query}"


def part(folder="out"):
    marker, file = sorted(Path(folder).iterdir())
    assert marker.name == "_SUCCESS"
    return file


def text(query, using):
    rows(overwrite("out", query, using))
    return part().read_bytes().decode()


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_parquet_has_every_value():
    assert output("a.parquet", VALUES) == "Wrote 1 row to a.parquet\n"
    assert list(pq.read_table("a.parquet").to_pylist()[0].values()) == [
        *(True, -128, -(2**63), pa.scalar(0.1, pa.float32()).as_py(), 1e-5, Decimal("-0.05")),
        *(Decimal("12345678901234567890.12"), ' é,"\\\n', "", b"\0\xff", date(1, 2, 3)),
        *(datetime(1969, 12, 31, 23, 59, 59, 1, UTC), datetime(2026, 1, 2, 3, 4, 5)),
        *([1, None], [(1, "v")], {"A b": 1.5, "z": None}, None),
    ]


def test_text_has_every_value():
    output("a.csv", VALUES)
    assert Path("a.csv").read_text() == (
        "b,y,l,f,d,n,w,s,e,x,day,ts,ntz,a,m,r,nothing\n"
        'true,-128,-9223372036854775808,0.1,1.0E-5,-0.05,12345678901234567890.12," é,""\\\n","",'
        "00FF,0001-02-03,1969-12-31T23:59:59.000001Z,2026-01-02T03:04:05.000,"
        '"[1,null]","{""1"":""v""}","{""A b"":1.5,""z"":null}",\n'
    )
    output("a.jsonl", VALUES)
    assert list(json.loads(Path("a.jsonl").read_text(), parse_float=Decimal).values()) == [
        *(True, -128, -(2**63), *map(Decimal, ("0.1", "1e-5", "-0.05", "12345678901234567890.12"))),
        *(' é,"\\\n', "", "AP8=", "0001-02-03", "1969-12-31T23:59:59.000001Z"),
        *("2026-01-02T03:04:05.000", [1, None], {"1": "v"}, {"A b": 1.5, "z": None}, None),
    ]


def test_the_rarer_types():
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    query = f"""SELECT CAST('{uuid}' AS UUID) AS u, TIME '01:02:03.5' AS t, double('NaN') AS d,
        TIMESTAMP_NS '2026-01-02 03:04:05.000000001' AS ns"""
    output("a.parquet", query)
    assert rows("SELECT * FROM 'a.parquet'") == rows(query)
    query += ", parse_json('[1]') AS v"
    output("a.parquet", query)
    assert "(Variant(1))" in str(pq.read_metadata("a.parquet").schema)
    assert text(f"{query}, INTERVAL 2 YEAR AS i, array(INTERVAL 1 DAY) AS a", "json") == (
        f'{{"u":"{uuid}","t":"01:02:03.5","d":"NaN","ns":"2026-01-02T03:04:05.000000001","v":[1],'
        """"i":"INTERVAL '2' YEAR","a":["INTERVAL '1' DAY"]}\n"""
    )
    assert "cast it" in output("b.parquet", "SELECT INTERVAL 1 DAY AS i", status=1)


def test_numbers_and_times_are_printed_as_cast_gives_them():
    values = """n / 1000, n / 7, n * 1e-9, float(n / 8), n, CAST(n * 0.0001 AS DECIMAL(18, 7)),
        CAST(n AS DECIMAL(38, 20)), date_from_unix_date(int(n % 4000000)),
        timestamp_micros(n * 10000), TIMESTAMP_NTZ '2000' + make_dt_interval(0, 0, 0, n / 8)"""
    source = f"""SELECT {values} FROM (SELECT xxhash64(id) % bigint(pow(10, id % 13)) AS n
        FROM range(5000))"""
    names = "abcdefghij"
    casts = ", ".join(f"string({name})" for name in names)
    zone = "SET TIME ZONE 'America/New_York';"
    assert rows(zone + source) == rows(
        f"{zone} SELECT {casts} FROM ({source}) t({','.join(names)})"
    )


def test_an_instant_has_its_offset():
    query = "SELECT TIMESTAMP '2026-07-01 12:00:00Z' AS a, TIMESTAMP '1800-01-01 00:00:00Z' AS b"
    assert text(query, "csv OPTIONS (timeZone 'America/New_York')") == (
        "2026-07-01T08:00:00.000-04:00,1800-01-01T00:00:00.000Z\n"
    )


@pytest.mark.parametrize("name", ["a.parquet", "a.TSV.gz", "a.jsonl.zst"])
def test_many_rows_keep_their_order(name):
    query = "SELECT id, string(id * 7919 % 300007) AS s FROM range(300000) ORDER BY s DESC"
    output(name, query, "--conf=threads=4")
    if name == "a.parquet":
        found = pq.read_table(name)["id"].to_pylist()
    else:
        lines = pa.input_stream(name).read().decode().splitlines()[-300000:]
        found = [int(line.removeprefix('{"id":').replace(",", " ").split()[0]) for line in lines]
    assert found == sorted(range(300000), key=lambda id: str(id * 7919 % 300007), reverse=True)
    assert rows(f"SELECT count(*) FROM '{name}'") == ["300000"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 7 AS a FROM range(5000)",
        "SELECT id FROM range(9000) ORDER BY -id LIMIT 3000 OFFSET 5",
        "SELECT DISTINCT id % 7 AS a FROM range(5000) UNION ALL SELECT 3 ORDER BY a DESC",
        "SELECT id, explode(array(id, 1)) AS a FROM range(5000) WHERE id % 3 = 0 LIMIT 2500",
    ],
)
def test_lines_are_made_of_the_final_rows(query):
    assert text(query, "csv").splitlines() == rows(query)


def test_no_rows_still_make_a_file():
    for name in ("a.parquet", "a.csv", "a.json", "a.json.gz"):
        output(name, "SELECT 1 AS id WHERE false")
    assert pq.read_table("a.parquet") == pa.table({"id": pa.array([], pa.int32())})
    assert Path("a.csv").read_text() == "id\n"
    assert Path("a.json").read_bytes() == gzip.decompress(Path("a.json.gz").read_bytes()) == b""


def test_no_row_is_a_line_that_readers_skip():
    output("a.csv", "SELECT * FROM VALUES (NULL), (' '), ('#1'), ('\ufeff') AS t(s)")
    assert Path("a.csv").read_text() == 's\n""\n" "\n"#1"\n"\ufeff"\n'
    assert len(pyarrow.csv.read_csv("a.csv")) == 4


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.json"])
def test_names_are_kept_or_refused(name):
    output(name, 'SELECT 1 AS `a.b`, 2 AS `x,"y" é`, 3 + 4')
    header = run("sql", "--format=csv", "-c", f"SELECT * FROM '{name}'")[0].splitlines()[0]
    assert header == 'a.b,"x,""y"" é",(3 + 4)'
    for query in ("SELECT 1 AS a, 2 AS A", "SELECT array(named_struct('a', 1, 'a', 2))"):
        assert "COLUMN_ALREADY_EXISTS" in output(name, query, status=1)


def test_the_last_result_is_written_if_the_script_succeeds():
    output("new/a.csv", "SELECT 1 AS a; BEGIN; SELECT 2 AS b; COMMIT")
    before = everything()
    assert before == {Path("new"): False, Path("new/a.csv"): b"b\n2\n"}
    for script in (FAILS_LATE, "SELECT 3; SELECT 1 / 0", "BEGIN; SELECT 3", "USE default"):
        output("new/a.csv", script, status=1)
        output("other/a.parquet", script, status=1)
        assert everything() == before


def test_a_file_is_replaced_through_its_link_and_stays_private():
    output("a.csv", "SELECT 1 AS a")
    Path("a.csv").chmod(0o600)
    Path("link.csv").symlink_to("a.csv")
    output("link.csv", "SELECT a + 1 AS a FROM 'a.csv'")
    assert (Path("a.csv").read_text(), Path("a.csv").stat().st_mode & 0o777) == ("a\n2\n", 0o600)


def test_a_bad_name_stops_the_script_before_it_runs():
    Path("folder.csv").mkdir()
    script = "CREATE TABLE t (id INT); SELECT 1"
    assert "does not tell the file's format" in output("a.xlsx", script, status=1)
    assert "not a regular file" in output("folder.csv", script, status=1)
    assert "exclude each other" in output("a.csv", script, "--format=spreadsheet", status=2)
    assert files() == set()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_nothing(stop):
    output("a.csv", "SELECT 1")
    rows(overwrite("out"))
    before = everything()
    endless = "SELECT id FROM range(1000000000000) WHERE id < 5000000 OR hash(id) = id + 0.5"
    for arguments in (["--output=a.csv", "-c", endless], ["-c", overwrite("out", endless)]):
        process = start(*arguments)
        try:
            deadline = time.time() + PATIENCE
            while not any(file.stat().st_size for file in files() - set(before)):
                assert process.poll() is None and time.time() < deadline
                time.sleep(0.01)
            process.send_signal(stop)
            assert process.wait(PATIENCE) != 0
        finally:
            process.kill()
            process.communicate()
        assert everything() == before


@pytest.mark.parametrize(
    ("using", "expected"),
    [
        ("csv", '1.5,"a\\"b;",,"",2026-01-02\n'),
        ("csv OPTIONS (header true, SEP ';', escape '\"')",
         'n;s;z;e;d\n1.5;"a""b;";;"";2026-01-02\n'),
        ("csv OPTIONS (delimiter '.', quote '\\'')", "'1.5'.a\"b;..''.2026-01-02\n"),
        ("csv OPTIONS (nullValue '1.5', emptyValue '-')", '"1.5","a\\"b;",1.5,-,2026-01-02\n'),
        ("csv OPTIONS (quoteAll true, lineSep '\\r\\n')", '"1.5","a\\"b;",,"","2026-01-02"\r\n'),
        ("csv OPTIONS (dateFormat 'd, M')", '1.5,"a\\"b;",,"","2, 1"\n'),
        ("json", '{"n":1.5,"s":"a\\"b;","e":"","d":"2026-01-02"}\n'),
        ("JSON OPTIONS (ignoreNullFields false, dateFormat 'y')",
         '{"n":1.5,"s":"a\\"b;","z":null,"e":"","d":"2026"}\n'),
    ],
)  # fmt: skip
def test_options(using, expected):
    query = "SELECT 1.5 AS n, 'a\"b;' AS s, int(NULL) AS z, '' AS e, DATE '2026-01-02' AS d"
    assert text(query, using) == expected


def test_compression():
    rows(overwrite("out", using="parquet OPTIONS (compression 'ZSTD')"))
    assert part().name.endswith(".zstd.parquet")
    assert pq.read_metadata(part()).row_group(0).column(0).compression == "ZSTD"
    rows("""WITH c AS (SELECT 7 AS id) INSERT OVERWRITE LOCAL DIRECTORY USING csv
        OPTIONS (path 'out', compression 'gzip') SELECT * FROM c""")
    assert gzip.decompress(part().read_bytes()) == b"7\n"
    assert rows("SELECT * FROM csv.`out`") == ["7"]


def test_bad_statements_write_nothing():
    for sql, message in [
        (overwrite("out", using="avro"), "writing avro files is not supported"),
        (overwrite("out", using="csv OPTIONS (heder true)"), "did you mean header"),
        (overwrite("out", using="csv OPTIONS (header 'yes')"), "true or false"),
        (overwrite("out", using="csv OPTIONS (sep '')"), "cannot be empty"),
        (overwrite("out", using="csv OPTIONS (sep '\"')"), "cannot hold the quote"),
        (overwrite("out", using="csv OPTIONS (nullValue 'a,b')"), "cannot hold the separator"),
        (overwrite("out", using="csv OPTIONS (quote '')"), "one ASCII character"),
        (overwrite("out", using="json OPTIONS (encoding 'UTF-16')"), "only with the value UTF-8"),
        (overwrite("out", using="json OPTIONS (compression 'bzip2')"), "use none, gzip, zstd"),
        (overwrite("out", using="parquet OPTIONS (path 'b')"), "give the path once"),
        (overwrite(""), "cannot be empty"),
        ("INSERT OVERWRITE DIRECTORY 'out' STORED AS orc SELECT 1", "USING parquet"),
        ("INSERT OVERWRITE LOCAL DIRECTORY 'ftp://a/b' USING csv SELECT 1", "not a LOCAL"),
        (f"BEGIN; {overwrite('out')}", "DIRECTORY is not supported inside a transaction"),
        (overwrite("a/b", FAILS_LATE, "parquet"), "is not true"),
    ]:
        assert message in error(sql)
        assert everything() == {}


def test_old_files_go_only_when_the_new_one_is_whole():
    for name in ("out/day=1/deep/old.csv", "out/.hidden", "elsewhere/kept.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("old")
    Path("out/link.csv").symlink_to("../elsewhere/kept.csv")
    before = everything()
    error(overwrite("out", FAILS_LATE))
    assert everything() == before
    assert text("SELECT 2", "csv") == "2\n"
    assert Path("elsewhere/kept.csv").read_text() == "old"


def test_a_table_may_be_named_directory():
    script = "CREATE TABLE directory (id INT); INSERT OVERWRITE directory SELECT 1; TABLE directory"
    assert rows(script) == ["1"]


def test_what_is_in_use_is_not_overwritten():
    here = Path.cwd()
    rows(f"""{overwrite("imported", using="parquet")}; {overwrite("source")};
        CREATE TABLE t (id INT); CALL system.add_files('t', '`parquet`.`{here}/imported`');
        CREATE TABLE placed LOCATION '{here}/lake/placed' AS SELECT 1 AS id;
        CREATE TABLE apart (id INT) TBLPROPERTIES ('write.data.path' = '{here}/data')""")
    Path("data").mkdir()
    Path("data/note").touch()
    Path("link").symlink_to("lake/placed/data")
    Path("loop").symlink_to("loop")
    Path("links/deep").mkdir(parents=True)
    Path("links/deep/old").symlink_to("../../source")
    before = everything()
    by_path = "SELECT (SELECT max(id) FROM iceberg.`warehouse/local/default/t`)"
    for sql, message, *options in [
        (overwrite("warehouse"), "holds the warehouse"),
        (overwrite("source/.."), "holds the warehouse"),
        (overwrite("warehouse/local/new"), "folder of catalog local"),
        (overwrite("lake"), "a file of an Iceberg table"),
        (overwrite("lake/placed/new"), "part of the Iceberg table"),
        (overwrite("link"), "part of the Iceberg table"),
        (overwrite("links"), "a link to a folder"),
        (overwrite("data"), "table local.default.apart keeps files there"),
        (overwrite("imported"), "table local.default.t keeps files there"),
        (overwrite("source", "SELECT * FROM csv.`source`"), "the query reads"),
        (overwrite("data/note"), "not a directory"),
        (overwrite("loop"), "symbolic links"),
        (overwrite("a" * 300), "too long"),
        (overwrite("../home"), "holds the home directory"),
        (overwrite("."), "holds the working directory", "--warehouse=../other"),
        (overwrite("warehouse"), "cannot overwrite warehouse: it holds", "--warehouse=../other"),
        (overwrite("imported", by_path), "keeps files there", "--warehouse=../other"),
    ]:
        assert message in error(sql, *options)
    assert "keeps files there" in output(part("imported"), "SELECT 2", status=1)
    assert "part of the" in output(next(Path("link").iterdir()), "SELECT 2", status=1)
    metadata = next(Path("lake/placed/metadata").glob("*.metadata.json"))
    assert "part of the" in output(metadata, "SELECT 2", status=1)
    assert everything() == before
