"""Parquet files that Bergy did not write become tables."""

import re
import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import partial
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from importing import command, contents, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

SOURCE = "'`parquet`.`source`'"
ADD = f"CALL system.add_files('t', {SOURCE})"
MIGRATE = f"CALL system.migrate({SOURCE})"
SNAPSHOT = f"CALL system.snapshot({SOURCE}, 't')"


def refusal(statement):
    """The error of a statement, which must leave every file as it was, and no other."""
    before = contents()
    message = run(statement, status=1).stderr
    assert contents() == before
    return message


def write(name, columns, schema=None, **options):
    path = Path("source", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns, schema), path, **options)
    return path


def metrics(column):
    names = ("null_value_count", "nan_value_count", "lower_bound", "upper_bound")
    columns = ", ".join(f"readable_metrics.`{column}`.{name}" for name in names)
    return rows(f"SELECT {columns} FROM t.files ORDER BY file_path")


def schema():
    return [line for line in rows("DESCRIBE t") if not line.startswith(("#", '""'))]


def with_id(name, kind, number):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})


MOMENT = datetime(1969, 12, 31, 23, 59, 59, 123000)
TYPES = {
    "BOOLEAN": (pa.bool_(), False, True, "false,true"),
    "INT": (pa.uint16(), 1, 65535, "1,65535"),
    "BIGINT": (pa.int32(), -1, 7, "-1,7"),
    "DECIMAL(20, 2)": (pa.decimal128(5, 2), Decimal("-5.00"), Decimal("1.28"), "-5.00,1.28"),
    "DATE": (pa.date32(), date(1969, 12, 31), date(2026, 1, 1), "1969-12-31,2026-01-01"),
    "TIME": (pa.time64("us"), time(0, 0, 1), time(23, 0), "00:00:01,23:00:00"),
    "TIMESTAMP_NTZ": (
        pa.timestamp("us"),
        MOMENT,
        datetime(2026, 1, 1),
        "1969-12-31 23:59:59.123,2026-01-01 00:00:00",
    ),
    "TIMESTAMP": (
        pa.timestamp("us", "UTC"),
        MOMENT.replace(tzinfo=UTC),
        datetime(2026, 1, 1, tzinfo=UTC),
        "1969-12-31 23:59:59.123,2026-01-01 00:00:00",
    ),
    "STRING": (pa.string(), "z" * 20, "é" * 20, f"{'z' * 16},{'é' * 15}ê"),
    "BINARY": (pa.binary(), b"\x01", b"\xff", "01,FF"),
    "FIXED(2)": (pa.binary(2), b"\x7f\x00", b"\x80\x00", "7F00,8000"),
    "UUID": (pa.uuid(), bytes(16), b"\xff" * 16, f"{UUID(int=0)},{UUID(int=2**128 - 1)}"),
}


@pytest.mark.parametrize("kind", TYPES)
def test_bounds_are_in_the_tables_type_and_span_the_row_groups(kind):
    stored, least, greatest, bounds = TYPES[kind]
    columns = {"id": [1, 2, 3], "x": pa.array([greatest, least, None], stored)}
    write("a.parquet", columns, row_group_size=1, store_decimal_as_integer=True)
    write("b.parquet", {"id": [4, 5], "x": pa.array([least, greatest], stored)})
    run(f"CREATE TABLE t (id BIGINT, x {kind})", ADD)
    assert metrics("x") == [f"1,,{bounds}", f"0,,{bounds}"]
    assert rows("SELECT size(split_offsets) FROM t.files ORDER BY file_path") == ["3", "1"]
    for end, ids in (("min", ["2", "4"]), ("max", ["1", "5"])):
        assert rows(f"SELECT id FROM t WHERE x = (SELECT {end}(x) FROM t) ORDER BY id") == ids


def test_nan_is_neither_skipped_nor_deleted_with_its_file():
    write("a.parquet", {"d": [3.0, float("nan")]})
    write("b.parquet", {"d": pa.array([-0.0], pa.float32())})
    run(SNAPSHOT)
    assert metrics("d") == ["0,,,", "0,,,"]
    assert rows("SELECT d FROM t WHERE d > 5") == ["NaN"]
    assert rows("SELECT d FROM t WHERE d = 0") == ["-0.0"]
    run("DELETE FROM t WHERE d < 4")
    assert rows("SELECT d FROM t") == ["NaN"]


def test_int96_has_no_bounds_and_reaches_beyond_nanoseconds():
    moments = pa.array([datetime(3000, 1, 1), MOMENT], pa.timestamp("us"))
    write("a.parquet", {"at": moments}, use_deprecated_int96_timestamps=True)
    run(SNAPSHOT)
    assert schema() == ["at,timestamp,"]
    assert metrics("at")[0].endswith(",,")
    assert rows("SELECT year(at) FROM t WHERE at > TIMESTAMP '2500-01-01'") == ["3000"]


def test_statistics_that_are_missing_in_any_row_group_are_unknown():
    write("a.parquet", {"x": ["a", None]}, write_statistics=False)
    write("b.parquet", {"x": ["b", "z" * 5000]}, row_group_size=1)
    write("c.parquet", {"x": pa.array([None], pa.string())})
    write("d.parquet", {"x": pa.array([], pa.string())})
    run(SNAPSHOT)
    assert metrics("x") == [",,,", "0,,,", "1,,,", "0,,,"]
    assert rows("SELECT count(*) FROM t WHERE x > 'y'") == ["1"]
    run("DELETE FROM t WHERE x >= 'a'")
    assert rows("SELECT count(*), count(x) FROM t") == ["2,0"]


def test_an_early_arrow_writers_statistics_are_not_trusted():
    path = write("a.parquet", {"x": [1, None]})
    early = re.sub(rb"(parquet-cpp-arrow version )\d\d", rb"\g<1>05", path.read_bytes())
    path.write_bytes(early)
    run(SNAPSHOT)
    assert metrics("x") == [",,,"]


def test_metrics_follow_the_tables_modes():
    write("a.parquet", {"a": ["abc"], "b": ["abc"], "c": ["abc"]})
    modes = {"default": "none", "column.b": "counts", "column.c": "truncate(2)"}
    pairs = ", ".join(f"'write.metadata.metrics.{key}', '{mode}'" for key, mode in modes.items())
    run(f"CALL system.snapshot({SOURCE}, 't', properties => map({pairs}))")
    assert [metrics(column) for column in "abc"] == [[",,,"], ["0,,,"], ["0,,ab,ac"]]


def test_schemas_merge_at_every_depth():
    lists = pa.array([[1, 2], None], pa.list_(pa.int32()))
    old_lists = {"use_compliant_nested_type": False}
    write("a.parquet", {"id": [1, 2], "s": [{"v": 1}, None], "l": lists}, **old_lists)
    maps = pa.array([[("k", {"z": 1})]], pa.map_(pa.string(), pa.struct({"z": pa.int64()})))
    write("b.parquet", {"m": maps, "ID": [3], "s": [{"w": "x", "V": 5}], "l": [[2**40]]})
    run(SNAPSHOT)
    assert rows("SELECT id, s.v, s.w, l[0], m['k'].z FROM t ORDER BY id") == [
        "1,1,,1,",
        "2,,,,",
        f"3,5,x,{2**40},1",
    ]
    assert metrics("s.v") == ["1,,1,1", "0,,5,5"]
    assert rows("SELECT id FROM t WHERE s.v IS NULL") == ["2"]


def test_the_mapping_follows_renames_and_extra_columns_are_named():
    write("a.parquet", {"id": [1], "a": ["x"]})
    run("CREATE TABLE t (id BIGINT, a STRING)", ADD, "ALTER TABLE t RENAME COLUMN a TO b")
    write("b.parquet", {"id": [2], "a": ["y"], "extra": [0]})
    warning = run("CALL system.add_files('t', 'parquet.`source/b.parquet`')").stderr
    assert "will not read them: extra" in warning
    assert rows("SELECT id, b FROM t WHERE b >= 'x' ORDER BY id") == ["1,x", "2,y"]


NULLABLE_ID = {"id": [1, None]}
STALE = """TBLPROPERTIES ('schema.name-mapping.default' = '[{"field-id": 2, "names": ["id"]}]')"""
MISFITS = [
    ("(id INT)", {"id": [1]}, "id is int in the table, but bigint in the file"),
    ("(id STRING)", {"id": [b"\xff"]}, "string in the table, but binary in the file"),
    ("(id DECIMAL(9, 3))", {"id": [Decimal("1.25")]}, "but decimal(3,2) in the file"),
    ("(id TIMESTAMP)", {"id": [MOMENT]}, "timestamp in the table, but timestamp_ntz in the file"),
    ("(id TIMESTAMP_NTZ)", {"id": pa.array([1], pa.timestamp("ns"))}, "in nanoseconds"),
    ("(id TIMESTAMP_NTZ)", {"id": pa.array([1], pa.timestamp("ms"))}, "in milliseconds"),
    ("(id BIGINT)", {"id": pa.array([2**32 - 1], pa.uint32())}, "unsigned 32-bit integer"),
    ("(id STRING)", {"id": [None]}, "Parquet type Null"),
    ("(id BIGINT)", {"id": [[1]]}, "bigint in the table, but array in the file"),
    ("(id ARRAY<INT>)", {"id": [["a"]]}, "id.element is int in the table, but string"),
    ("(id BIGINT NOT NULL)", NULLABLE_ID, "id is NOT NULL in the table, but may have a NULL"),
    ("(id BIGINT, n INT NOT NULL)", NULLABLE_ID, "it lacks column n, which is NOT NULL"),
    ("(other BIGINT)", NULLABLE_ID, "it has none of the table's columns"),
    ("(id BIGINT)", {"id": [1], "ID": [2]}, "its columns id and ID are both the table's id"),
    (f"(id BIGINT, n BIGINT) {STALE}", NULLABLE_ID, "name mapping does not give the name id"),
]


@pytest.mark.parametrize(("table", "columns", "message"), MISFITS, ids=[m[2] for m in MISFITS])
def test_a_file_that_would_be_misread_is_refused(table, columns, message):
    path = write("a.parquet", columns)
    run(f"CREATE TABLE t {table}")
    error = refusal(ADD)
    assert f"cannot import {path.resolve().as_uri()}" in error
    assert message in error


def test_an_optional_column_with_no_nulls_may_be_required():
    write("a.parquet", {"id": [1], "s": [{"v": 2}]})
    run("CREATE TABLE t (id BIGINT NOT NULL, s STRUCT<v: BIGINT NOT NULL> NOT NULL)", ADD)
    assert rows("SELECT id, s.v FROM t") == ["1,2"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (with_id("b", pa.int64(), 7), "column b has field id 7, which in the table is no column's"),
        (with_id("x", pa.int64(), 2), "column x has field id 2, which in the table is that of b"),
        (with_id("later", pa.int64(), 9), "column later has field id 9"),
        (pa.field("b", pa.int64()), "column b has no field id, though others have"),
        (with_id("l", pa.list_(with_id("element", pa.int64(), 2)), 3), "field id of l.element"),
    ],
)
def test_field_ids_must_be_the_tables(second, message):
    fields = pa.schema([with_id("a", pa.int64(), 1), second])
    write("a.parquet", {"a": [1], second.name: [None]}, fields)
    run("CREATE TABLE t (a BIGINT, b BIGINT, l ARRAY<BIGINT>)")
    assert message in refusal(ADD)


def test_folder_names_give_the_partitions():
    names = ["a%2Fb%3Dc", "a+b c", "100%", "%C3%A9", "null", "__HIVE_DEFAULT_PARTITION__"]
    for number, name in enumerate(names):
        write(f"_k%3A={name}/day=2026-01-0{number + 1}/n={number}/zip=0{number}/0_0", {"id": [1]})
    for junk in ("_SUCCESS", ".a.crc", "_temporary/0/a.parquet", ".staging=1/a", "a._COPYING_"):
        write(junk, {"id": [0]})
    Path("source/day_$folder$").touch()
    assert rows(SNAPSHOT) == ["6"]
    assert schema()[:5] == ["id,bigint,", "_k:,string,", "day,date,", "n,int,", "zip,string,"]
    assert rows("SELECT `_k:` FROM t ORDER BY n") == ["a/b=c", "a+b c", "100%", "é", "null", ""]
    assert rows("SELECT day, zip FROM t WHERE `_k:` IS NULL") == ["2026-01-06,05"]


def test_a_filter_compares_values_and_reads_no_other_partition():
    write("p=01/q=a/a.parquet", {"id": [1]})
    write("p=1/q=__HIVE_DEFAULT_PARTITION__/a.parquet", {"id": [2]})
    write("p=oops/q=a/a.parquet", {"id": [3]}).write_text("not Parquet")
    run("CREATE TABLE t (id BIGINT, p INT, q STRING) PARTITIONED BY (p, q)")
    add = f"CALL system.add_files('t', {SOURCE}, map('p', '1', 'q', '%s'))"
    assert rows(add % "a") == rows(add % "__HIVE_DEFAULT_PARTITION__") == ["1,1"]
    assert rows("SELECT * FROM t ORDER BY id") == ["1,1,a", "2,1,"]


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("p=x/a", {}, "its folder has 'x' for p, whose type is int"),
        (f"p={2**31}/a", {}, "whose type is int"),
        ("p=__HIVE_DEFAULT_PARTITION__/a", {}, "NULL for p, which is NOT NULL"),
        ("p=2/a", {"p": pa.array([3], pa.int32())}, "p has other values than its folder's name"),
        ("q=2/a", {}, "is partitioned by (p), but"),
        ("a", {}, "by ()"),
        ("_delta_log/0.json", {}, "it holds a Delta Lake table"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(name, columns, message):
    write("p=1/a", {"id": [1]})
    write(name, {"id": [2], **columns})
    run("CREATE TABLE t (id BIGINT, p INT NOT NULL) PARTITIONED BY (p)")
    assert message in refusal(ADD)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-20], "it is not a Parquet file, or is cut short"),
        (lambda data: data[:4] + data[-40:], "its footer is damaged"),
        (lambda data: data[:4] + bytes(len(data) - 12) + data[-8:], "its footer is damaged"),
    ],
)
def test_a_failed_migration_leaves_the_folder_as_it_was(damage, message):
    write("a.parquet", {"id": [1]})
    path = write("b.parquet", {"id": [2]})
    path.write_bytes(damage(path.read_bytes()))
    run("CREATE TABLE other (id INT)")
    assert f"b.parquet: {message}" in refusal(MIGRATE)
    assert rows("SHOW TABLES") == ["default,other,false"]


def damage_a_page(column):
    path = write("b.parquet", {"id": [2], "s": ["x"], "l": [[1]]}, use_dictionary=False)
    start = pq.read_metadata(path).row_group(0).column(column).data_page_offset
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xff" * 16 + data[start + 16 :])


def write_bad_text():
    write("b.parquet", {"id": [2], "s": pa.array([b"\xff"]).view(pa.string())})


@pytest.mark.parametrize("statement", [ADD.replace("'t'", "'old'"), SNAPSHOT, MIGRATE])
@pytest.mark.parametrize("spoil", [*(partial(damage_a_page, i) for i in range(3)), write_bad_text])
def test_a_file_whose_rows_cannot_be_read_is_refused(spoil, statement):
    write("a.parquet", {"id": [1]})
    spoil()
    run("CREATE TABLE old (id BIGINT, s STRING, l ARRAY<BIGINT>)")
    assert re.search("nothing was imported: .*b.parquet", refusal(statement))
    assert rows(statement[:-1] + ", check_rows => false)")[0].startswith("2")


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize(("true", "false"), [(5, 6), (9, 8)], ids=["lower", "upper"])
def test_a_file_whose_statistics_leave_out_a_row_is_refused(files, true, false):
    for name in "ab"[:files]:
        path = write(f"{name}.parquet", {"id": [5, 9]})
    data = path.read_bytes()
    footer = -8 - pq.read_metadata(path).serialized_size
    spoilt = data[footer:].replace(true.to_bytes(8, "little"), false.to_bytes(8, "little"))
    path.write_bytes(data[:footer] + spoilt)
    run("CREATE TABLE t (id BIGINT)")
    assert f"{path}: its footer's statistics leave out values of column id" in refusal(ADD)


@pytest.mark.parametrize("early", [date(1, 1, 1), datetime(1899, 1, 1, tzinfo=UTC)])
def test_an_early_day_in_the_calendar_of_spark_2_is_refused(early):
    schema = pa.table({"v": [early]}, metadata={"org.apache.spark.version": "2.4.8"}).schema
    run("CREATE TABLE other (id INT)")
    write("a.parquet", {"v": [early]}, schema)
    assert "early days in Spark 2's calendar" in refusal(SNAPSHOT)
    write("a.parquet", {"v": [early.replace(year=1900)]}, schema)
    assert rows(SNAPSHOT) == ["1"]


def test_linked_folders_are_read_once():
    for number, folder in enumerate(["day=0", "../far", ".staged"]):
        write(f"{folder}/a.parquet", {"id": [number]})
    links = {"day=1": "../far", "day=2": ".staged", "latest": "day=0", "day=0/up": ".."}
    for link, target in links.items():
        Path("source", link).symlink_to(target)
    run(SNAPSHOT)
    for source in ("t", "parquet.`source`"):
        assert rows(f"SELECT id, day FROM {source} ORDER BY id") == ["0,0", "1,1", "2,2"]
    Path("source/all").symlink_to("..")
    assert "would give some twice" in run("FROM parquet.`source`", status=1).stderr


def test_racing_imports_add_a_file_once():
    write("a.parquet", {"id": [1]})
    run("CREATE TABLE t (id BIGINT)")
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    racers = [subprocess.Popen(command(ADD), text=True, **pipes) for _ in range(4)]
    errors = [racer.communicate(timeout=120)[1] for racer in racers]
    assert sum("already has 1 file" in error for error in errors) == 3, errors
    assert rows("SELECT id FROM t") == ["1"]
    assert Path("source/a.parquet").exists()


def test_the_examples_in_the_manual():
    page = (Path(__file__).parent.parent / "docs/importing.md").read_text()
    for day in ("2026-03-01", "2026-03-02"):
        write(f"../lake/events/day={day}/a.parquet", {"id": [1], "kind": ["click"]})
    examples = re.findall(r"^```\n((?:CALL|CREATE).*?)^```", page, re.MULTILINE | re.DOTALL)
    run("".join(examples))
    counts = [rows(f"SELECT count(_pos) FROM {table}") for table in ("trial", "clicks", "events")]
    assert counts == [["2"], ["1"], ["2"]]
    assert Path("staging/file-list").exists()


@pytest.mark.parametrize("change", ["RENAME COLUMN v TO w", "DROP COLUMN v"])
def test_a_new_column_does_not_take_an_imported_ones_values(change):
    write("a.parquet", {"id": [1], "v": ["old"]})
    run(SNAPSHOT, f"ALTER TABLE t {change}", "ALTER TABLE t ADD COLUMN v STRING")
    assert rows("SELECT * FROM t") == ["1,old," if "RENAME" in change else "1,"]


@pytest.mark.parametrize("linked", ["folder", "file"])
def test_a_file_is_known_through_a_link(linked):
    write("a.parquet", {"id": [1]})
    if linked == "folder":
        Path("link").symlink_to("source")
    else:
        Path("link").mkdir()
        Path("link/b.parquet").symlink_to("../source/a.parquet")
    again = ADD.replace("source", "link")
    run("CREATE TABLE t (id BIGINT)", ADD)
    assert "already has 1 file" in refusal(again)
    run("TRUNCATE TABLE t", again, "CALL system.expire_snapshots('t', TIMESTAMP '2200-01-01')")
    assert rows("SELECT * FROM t") == ["1"]


def test_an_import_cannot_slip_past_an_audit():
    write("a.parquet", {"id": [1]})
    run("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('write.wap.enabled' = 'true')")
    assert "cannot hold it back" in refusal(f"SET spark.wap.branch = audit; {ADD}")
