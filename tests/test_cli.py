"""The bergy command, as a user runs it."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import BERGY, PATIENCE, error, files, rows, run, start

pytestmark = pytest.mark.usefixtures("isolated")


def test_csv():
    sql = r"""SELECT NULL n, '' e, 'a,"b"' `x,y`, 'one\ntwo' l; SELECT 1 a WHERE false"""
    assert run("sql", "--format", "csv", "-c", sql) == (
        'n,e,"x,y",l\n,"","a,""b""","one\ntwo"\na\n',
        "",
    )


def test_json():
    sql = r"""SELECT NULL n, 1.50 d, double('NaN') f, true b, '"\n\u0001é' s, X'AB' x,
        DATE '2024-01-02' t, named_struct('l', array(1, NULL), 'm', map(1, 'a')) v, 2 n
        FROM range(2)"""
    row = {"n": None, "d": 1.5, "f": "NaN", "b": True, "s": '"\n\x01é', "x": "AB"}
    row |= {"t": "2024-01-02", "v": {"l": [1, None], "m": {"1": "a"}}, "n_1": 2}
    assert json.loads(run("sql", "--format", "json", "-c", sql)[0]) == [row, row]
    assert json.loads(run("sql", "--format", "json", "-c", "SELECT 1 WHERE false")[0]) == []


def test_table():
    sql = r"SELECT * FROM VALUES (1, '名前'), (NULL, 'a\n\u001B') t(number, s)"
    assert run("sql", "-c", sql)[0].splitlines() == [
        "+--------+---------+",
        "| number | s       |",
        "+--------+---------+",
        "|      1 | 名前    |",
        r"|   NULL | a\n\x1B |",
        "+--------+---------+",
        "2 rows",
    ]
    assert run("sql", "-c", "SELECT * FROM range(25000)")[0].endswith("\n25000 rows\n")


def test_status_goes_to_standard_error():
    out, err = run("sql", "--echo", "-c", "CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
    assert out == ""
    assert "INSERT INTO t VALUES (1)\nAppended 1 row" in err


def test_a_result_that_cannot_be_written_fails():
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([BERGY, "sql", "-c", "SELECT 1"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"error: cannot write the result\n")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["nope"],
        ["sql", "--nope"],
        ["sql", "--format", "xml"],
        ["sql", "--conf", "threads"],
        ["sql", "--warehouse", ""],
        ["sql", "-c"],
        ["sql", "-c", "SELECT 1", "-f", "a.sql"],
        ["sql", "SELECT 1"],
    ],
)
def test_wrong_usage(arguments):
    out, err = run(*arguments, status=2)
    assert out == ""
    assert "--help" in err


def test_help_and_version():
    assert "--warehouse" in run("sql", "--help")[0]
    assert run("--version")[0].startswith("bergy ")


def test_sources_of_a_script():
    script = "\ufeff-- a; comment\r\nSELECT ';' a;;\r\n/* b; /* c */ */ SELECT 2 `;`\r\n-- end"
    Path("a.sql").write_bytes(script.encode())
    for source in (["-f", "a.sql"], ["-f", "-"], []):
        assert run("sql", "--format", "csv", *source, stdin=script)[0] == "a\n;\n;\n2\n"
    assert run("sql", "-c", "-- nothing", stdin="SELECT 1") == ("", "")
    assert "absent.sql: No such file" in run("sql", "-f", "absent.sql", status=1)[1]
    assert "directory" in run("sql", "-f", ".", status=1)[1]
    assert "UTF-16" in error("SELECT 1".encode("utf-16"))
    assert "not valid UTF-8\n  at line 1, column 8" in error("SELECT 'café'".encode("latin-1"))


def test_the_first_error_stops_a_script_and_shows_its_place():
    script = "CREATE TABLE t (name INT);\n\tSELECT 'é', nmae FROM t;\nDROP TABLE t;"
    assert error(script).splitlines()[1:] == [
        "error: column nmae does not exist",
        "  at line 2, column 14:",
        "   SELECT 'é', nmae FROM t;",
        "               ^",
        "hint: did you mean name?",
        "condition: UNRESOLVED_COLUMN.WITH_SUGGESTION (SQLSTATE 42703)",
    ]
    assert rows("SHOW TABLES") == ["default,t,false"]


@pytest.mark.parametrize(
    "sql", ["SELECT array(1, true)", "SELECT abs(1, 2)", "SELECT 1 + array(1)", "SELECT 128Y"]
)
def test_errors_do_not_show_the_rewritten_query(sql):
    message = error(sql)
    assert f"\n  {sql}\n" in message
    assert not any(leak in message for leak in ("/*@", "LINE ", "bergy_"))


def test_variables_are_refused():
    assert "variables such as ${day} are not supported" in error("SELECT 'on ${day}'")
    assert rows(r"SELECT '$\{day}', '${ }' -- ${day}") == ["${day},${ }"]


def test_where_the_warehouse_is(monkeypatch):
    create = "CREATE TABLE shop.db.t AS SELECT 1 a"
    rows(create)
    monkeypatch.setenv("BERGY_WAREHOUSE", "from variable")
    rows(create)
    rows(create, "--warehouse", "from/option/")
    for folder in (Path("warehouse"), Path("from variable"), Path("from/option")):
        with closing(sqlite3.connect(folder / "catalog.db")) as catalog:
            [row] = catalog.execute("SELECT * FROM iceberg_tables")
        assert row[:3] == ("shop", "db", "t")
        assert row[3].startswith(f"file://{folder.resolve()}/shop/db/t/metadata/")


def test_reading_creates_nothing(tmp_path):
    rows("SELECT 1; SHOW CATALOGS; SHOW NAMESPACES; SHOW TABLES; DROP TABLE IF EXISTS t")
    assert "does not exist" in error("SELECT * FROM a.b.c")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["here", "home", "tmp"]


@pytest.mark.parametrize(
    "source",
    ["catalog", "spark.sql.catalog", "variables", ".bergy.yaml", "../home/.pyiceberg.yaml"],
)
def test_configured_catalog(source, monkeypatch):
    properties = {"uri": f"sqlite:///{Path.cwd()}/lake.db", "warehouse": f"file://{Path.cwd()}/w"}
    options = []
    if source.endswith("catalog"):
        options = [f"--conf={source}.lake.{key}={value}" for key, value in properties.items()]
    elif source == "variables":
        for key, value in properties.items():
            monkeypatch.setenv(f"PYICEBERG_CATALOG__LAKE__{key.upper()}", value)
    else:
        lines = [f"    {key}: {value}\n" for key, value in properties.items()]
        Path(source).write_text("catalog:\n  lake:\n" + "".join(lines))
    rows("CREATE NAMESPACE lake.db; CREATE TABLE lake.db.t AS SELECT 1 a", *options)
    assert rows("USE lake.db; SELECT * FROM t", *options) == ["1"]
    assert Path("w/db/t/metadata").is_dir()
    # With a catalog configured, an unknown one is more likely a slip than a wish for another.
    assert "lake, local" in error("CREATE TABLE laek.db.t (a INT)", *options)
    assert not Path("warehouse").exists()
    made = run("sql", *options, "--warehouse", "e", "-c", "CREATE TABLE laek.db.t (a INT)")
    assert "Made catalog laek" in made[1]


def test_which_source_of_a_property_has_the_last_word(monkeypatch):
    def defaults(keys, value):
        return "".join(f"    table-default.k-{key}: {value}\n" for key in keys)

    head = "catalog:\n  My_lake:\n    type: hadoop\n    warehouse: w\n"
    Path("../home/.pyiceberg.yaml").write_text(head + defaults("abcde", "pyiceberg"))
    Path(".bergy.yaml").write_text(head + defaults("bcde", "bergy"))
    for key in "CDE":
        monkeypatch.setenv(f"PYICEBERG_CATALOG__MY_LAKE__TABLE_DEFAULT__K_{key}", "variable")
    prefix = "--conf=spark.sql.catalog.My_lake"
    shown = rows(
        "CREATE TABLE My_lake.db.t (a INT) TBLPROPERTIES ('k-e' = 'own', 'k-f' = 'own');"
        "SHOW TBLPROPERTIES My_lake.db.t",
        f"{prefix}=org.apache.iceberg.spark.SparkCatalog",
        f"{prefix}.table-default.k-d=option",
        f"{prefix}.table-override.k-f=forced",
    )
    values = [row.split(",")[1] for row in shown if row.startswith("k-")]
    assert values == ["pyiceberg", "bergy", "variable", "option", "own", "forced"]


def test_bad_configuration():
    assert "SparkCatalog" in error("SELECT 1", "--conf", "spark.sql.catalog.x=io.delta.Catalog")
    assert "did you mean threads?" in error("SELECT 1", "--conf", "thread=1")
    assert "catalog.x.uri" in error("SHOW TABLES IN x.db", "--conf", "catalog.x.warehouse=w")
    Path(".bergy.yaml").write_text("catalog:\n  a: [\n")
    assert ".bergy.yaml: line 3" in error("SELECT 1")


def test_time_zone(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    epoch = "SELECT timestamp_seconds(0)"
    assert rows(epoch) == ["1970-01-01 09:00:00"]
    assert rows(epoch, "--conf", "spark.sql.session.timeZone=+01:00") == ["1970-01-01 01:00:00"]
    back = f"SET TIME ZONE 'UTC'; SET TIME ZONE LOCAL; {epoch}"
    assert rows(back) == ["1970-01-01 09:00:00"]


def test_insert_from_files_and_a_pipe(tmp_path):
    text = 'id,price,day\n1,"1.10",2024-01-02\n2,,\n'
    Path("a.csv").write_text(text)
    columns = {"id": [1, 2], "price": [Decimal("1.10"), None], "day": [date(2024, 1, 2), None]}
    pq.write_table(pa.table(columns), "a.parquet")
    rows("CREATE TABLE t (id INT, price DECIMAL(5,2), day DATE) PARTITIONED BY (month(day))")
    sources = ["read_csv('a.csv')", "'a.csv'", "read_csv('/dev/stdin', header => true)"]
    for source in [*sources, "read_parquet('*.parquet')", "parquet.`a.parquet`"]:
        sql = f"INSERT OVERWRITE t SELECT * FROM {source}; SELECT * FROM t ORDER BY id"
        assert rows(sql, stdin=text) == ["1,1.10,2024-01-02", "2,,"], source
    assert not list((tmp_path / "tmp").iterdir())


def test_a_failed_statement_leaves_nothing():
    rows("CREATE TABLE t (id INT) TBLPROPERTIES ('write.target-file-size-bytes'='65536')")
    Path("a.csv").write_text("id\n" + "".join(f"{i}\n" for i in range(500_000)) + "oops\n")
    before = files()
    assert "oops" in error("INSERT INTO t SELECT * FROM read_csv('a.csv')")
    assert "oops" in error("CREATE TABLE u AS SELECT * FROM read_csv('a.csv', types = 'id INT')")
    assert files() == before
    assert rows("SELECT count(*) FROM t.snapshots") == ["0"]


def test_drop_keeps_files_and_purge_deletes_only_its_own():
    for name in ("kept", "purged"):
        rows(f"CREATE TABLE {name} AS SELECT 1 a; INSERT OVERWRITE {name} VALUES (2)")
    folder = Path("warehouse/local/default")
    (folder / "purged/notes.txt").touch()
    rows("DROP TABLE kept; DROP TABLE purged PURGE")
    assert files(folder / "purged") == {folder / "purged/notes.txt"}
    assert rows(f"SELECT * FROM iceberg.`{folder}/kept`") == ["2"]


def test_a_moved_table_is_read_where_it_lies():
    rows("CREATE TABLE t PARTITIONED BY (a) AS SELECT 'x y' a; INSERT INTO t VALUES ('z')")
    shutil.move("warehouse/local/default/t", "new place")
    first = min(Path("new place/metadata").glob("*.metadata.json"))
    assert rows("SELECT * FROM iceberg.`new place` ORDER BY a") == ["x y", "z"]
    assert rows(f"SELECT * FROM iceberg.`{first.resolve()}`") == ["x y"]
    assert rows("SELECT count(*) FROM iceberg.`./new place/`.snapshots") == ["2"]
    assert ".metadata.json" in error("SELECT * FROM t")
    assert rows("DROP TABLE t; SHOW TABLES") == []


@pytest.mark.parametrize("pattern", ["*.metadata.json", "snap-*.avro", "*-m0.avro", "*.parquet"])
def test_a_truncated_file_is_named(pattern):
    rows("CREATE TABLE t AS SELECT * FROM range(100)")
    [path] = Path("warehouse").rglob(pattern)
    path.write_bytes(path.read_bytes()[:-20])
    assert path.name in error("SELECT sum(id) FROM t")


@pytest.mark.parametrize(
    "name",
    ["`..`", "`../../../out`", "`/a/b`.t", "`../c`.db.t", "`{tmp}/out`", "`%2E%2E`"],
)
def test_names_stay_inside_the_warehouse(tmp_path, name):
    name = name.format(tmp=tmp_path)
    assert rows(f"CREATE TABLE {name} AS SELECT 1 a; SELECT * FROM {name}") == ["1"]
    warehouse = Path("warehouse").resolve()
    # The catalog, the namespace, the table, data or metadata, and the file.
    depths = {len(path.relative_to(warehouse).parts) for path in files(tmp_path)}
    assert depths == {1, 5}


def test_a_namespace_cannot_climb(tmp_path):
    assert "cannot name a namespace" in error("CREATE TABLE `a/../../../..`.t AS SELECT 1 a")
    assert files(tmp_path) <= {Path("warehouse/catalog.db").resolve()}


def test_interrupt_cleans_up():
    rows("CREATE TABLE t (a DOUBLE) TBLPROPERTIES ('write.target-file-size-bytes'='65536')")
    before = files()
    with start("-c", "INSERT INTO t SELECT rand() FROM range(1000000000000)") as writer:
        while writer.poll() is None and not any(Path().rglob("*.parquet")):
            pass
        writer.send_signal(signal.SIGINT)
        try:
            err = writer.communicate(timeout=PATIENCE)[1]
        finally:
            writer.kill()
    assert (writer.returncode, err) == (1, "error: interrupted\n")
    assert files() == before


def test_interrupt_stops_a_script_between_queries():
    # The messages fill their pipe, so the script cannot end before the signal comes.
    Path("a.sql").write_text("DROP TABLE IF EXISTS t;" * 20_000 + "CREATE TABLE t (a INT)")
    with start("-f", "a.sql") as script:
        script.stderr.readline()
        script.send_signal(signal.SIGINT)
        err = script.stderr.read()
    assert script.returncode == 1
    assert err.endswith("error: interrupted\n")
    assert rows("SHOW TABLES") == []


@pytest.mark.parametrize(
    ("opening", "closing_text", "count", "message"),
    [
        ("(", ")", 50_000, "nests deeper"),
        ("NOT ", "", 50_000, "nests deeper"),
        ("- ", "", 50_000, "nests deeper"),
        ("(SELECT ", ")", 5000, "nests deeper"),
        ("array(", ")", 50_000, "nests deeper"),
        ("1 + ", "", 50_000, "operators in a row"),
        ("", "::INT", 50_000, "operators in a row"),
        ("a.", "", 50_000, "parts"),
        ("1 EXCEPT SELECT 1 UNION SELECT ", "", 2000, "unlike set operations in a row"),
    ],
)
def test_a_very_deep_statement_is_refused(opening, closing_text, count, message):
    assert message in error(f"SELECT {opening * count}1{closing_text * count}")


def test_a_deep_type_is_read_or_refused():
    def nested(lists):
        return "ARRAY<STRUCT<a: STRUCT<b: " * lists + "INT" + ">>>" * lists

    assert rows(f"CREATE TABLE t (x {nested(20)}); INSERT INTO t VALUES (array()); TABLE t") == [
        "[]"
    ]
    assert "column y has arrays or maps more than 20 deep" in error(
        f"CREATE TABLE u AS SELECT CAST(NULL AS {nested(21)}) y"
    )


def test_a_long_condition_keeps_its_meaning():
    terms = [f"(a = {number} AND b > {number % 7})" for number in range(0, 4000, 2)]
    rows("CREATE TABLE t AS SELECT id a, if(id = 4, NULL, id % 5) b FROM range(1000)")
    wanted = sum(a != 4 and a % 5 > a % 7 for a in range(0, 1000, 2))
    assert rows(f"SELECT count(*) FROM t WHERE {' OR '.join(terms)}") == [str(wanted)]
    assert rows(f"SELECT count(*) FROM t WHERE NOT {' AND NOT '.join(terms)}") == [
        str(999 - wanted)
    ]


def test_a_long_condition_skips_files():
    rows("CREATE TABLE t PARTITIONED BY (a) AS SELECT id a, id b FROM range(5)")
    terms = " OR ".join(f"(a = {number} AND b >= 0)" for number in range(3, 1000))
    for file in rows("SELECT _file FROM t WHERE a < 3"):
        Path(file.removeprefix("file:")).unlink()
    assert rows(f"SELECT sum(b) FROM t WHERE {terms}") == ["7"]


def test_an_error_names_sparks_condition():
    assert "condition: DIVIDE_BY_ZERO (SQLSTATE 22012)" in error("SELECT 1 / 0")


def test_an_operand_that_is_used_twice_may_nest():
    assert rows(f"SELECT {'nullif(' * 100}id{', 2)' * 100} FROM range(1, 3)") == ["1", ""]


def test_long_statements_run():
    numbers = [str(number) for number in range(3000)]
    script = f"""CREATE TABLE t AS SELECT * FROM VALUES ({"), (".join(numbers)}) v(a);
        SELECT count(*) n, {" + ".join(["max(a)"] * 100)} s FROM t WHERE a IN ({", ".join(numbers)})
        AND ({" OR ".join(f"a = {number}" for number in numbers[:300])})"""
    assert run("sql", "--format", "csv", stdin=script)[0] == "n,s\n300,29900\n"


def test_a_local_query_opens_no_socket_and_starts_no_sdk():
    """An SDK would read its settings, and AWS's would start threads."""
    os.mkfifo("settings")  # whoever opens it waits for ever
    settings = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), "settings")
    os.mkfifo("rows.csv")
    script = (
        "CREATE TABLE t AS SELECT 1 a; SELECT * FROM t, read_csv('rows.csv', header = false,"
        " auto_detect = false, columns = named_struct('b', 'INT'))"
    )
    command = [BERGY, "sql", "--format=csv", "--conf=s3.region=us-east-1", "-c", script]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | settings, text=True, **pipes) as process:
        with Path("rows.csv").open("w") as pipe:
            held = [str(path.readlink()) for path in Path(f"/proc/{process.pid}/fd").iterdir()]
            threads = [
                path.read_text() for path in Path(f"/proc/{process.pid}").glob("task/*/comm")
            ]
            pipe.write("2\n")
        assert process.communicate(timeout=PATIENCE)[0] == "a,b\n1,2\n"
    assert not [name for name in held if name.startswith("socket:")]
    assert not [name for name in threads if "aws" in name.lower()]


def test_secrets_are_not_shown():
    script = """CREATE TABLE t (a INT) TBLPROPERTIES ('s3.secret-access-key' = 'hunter2');
        CREATE NAMESPACE n WITH PROPERTIES ('adls.sas-token' = 'hunter2');
        SHOW TBLPROPERTIES t; SHOW CREATE TABLE t; DESCRIBE TABLE EXTENDED t;
        DESCRIBE NAMESPACE EXTENDED n; SET; SET s3.secret-access-key = hunter2"""
    options = ["--conf=s3.session-token=hunter2", "--conf=catalog.c.credential=hunter2"]
    output, errors = run("sql", "--warehouse=w", "--echo", *options, "-c", script, status=1)
    assert output.count("(redacted)") == 4
    assert "is fixed when a session starts" in errors
    assert "hunter2" not in output + errors


@pytest.mark.parametrize(
    "sql",
    [
        "SET spark.sql.catalog.lake.uri=postgresql://me:hun/ter2@db/x",
        "CALL system.absent(map('s3.secret-access-key', 'hunter2'))",
        "CREATE TABLE t (a INT) TBLPROPERTIES ('db' = 'jdbc:postgresql://db/x?password=hunter2',"
        " 'uri' = 'postgresql://me:hun/ter2@db/x'); SHOW TBLPROPERTIES t; TABLE absent",
    ],
)
def test_secrets_within_values_are_not_shown(sql):
    shown = "".join(run("sql", "--echo", "-c", sql, status=1))
    assert "***" in shown
    assert "ter2" not in shown


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="elsewhere, no library is deferred")
def test_reading_a_local_table_loads_no_library_that_it_does_not_use(monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    loaded = run("sql", "-c", "CREATE TABLE t AS SELECT 'é' AS a")[1]
    assert "libparquet" in loaded
    if "libasan" in loaded:
        pytest.skip("under sanitizers, no library is deferred")
    output, loaded = run("sql", "--format", "csv", "-c", "SELECT * FROM t")
    assert output == "a\né\n"
    assert "libduckdb" in loaded
    assert [name for name in ("arrow", "curl", "crypto", "pq") if f"lib{name}.so" in loaded] == []


@pytest.mark.parametrize("sql", ["SELECT json_valid('[1]')", "SELECT id > 0 FROM json_each('[1]')"])
def test_the_first_use_of_duckdbs_json_loads_it(sql):
    assert rows(sql) == ["true"]


def test_shapes_are_shown_as_they_can_be_declared():
    columns = "a GEOMETRY('srid:3857'), b GEOGRAPHY('OGC:CRS84', karney), c GEOMETRY"
    rows(f"CREATE TABLE t ({columns}) TBLPROPERTIES ('format-version' = '3')")
    assert columns in " ".join(" ".join(rows("SHOW CREATE TABLE t")).split())


def test_an_unknown_command_is_named():
    assert "There is no command inspct" in run("inspct", "t", status=2)[1]


def test_a_folder_in_a_warehouse_reads_as_its_catalog_has_it():
    rows("CREATE TABLE t AS SELECT 1 AS id")
    catalog = Path("warehouse/catalog.db")
    before = catalog.read_bytes()
    rows("INSERT INTO t VALUES (2)")
    catalog.write_bytes(before)
    assert rows("FROM iceberg.`warehouse/local/default/t`") == ["1"]
