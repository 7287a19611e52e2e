"""Arrow's types on their way in and out."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import bergy
import pyarrow as pa
import pytest
from bergy._library import native
from running import files, rows

pytestmark = pytest.mark.usefixtures("isolated")

INSTANT = pa.timestamp("us", "UTC")
WORDS = ["", "short", "long enough to lie outside a view: é"]
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
POINTS = [{"x": 1, "tags": ["a", None]}, {"x": None, "tags": None}, {"x": 3, "tags": []}]
CODES = pa.dictionary(pa.int8(), pa.string())

# A type, some values of it, and the type that they come back as.
TYPES = [
    (pa.bool_(), [True, False], pa.bool_()),
    (pa.int8(), [-128, 127], pa.int32()),
    (pa.uint8(), [255], pa.int32()),
    (pa.int16(), [-32768], pa.int32()),
    (pa.uint16(), [65535], pa.int32()),
    (pa.uint32(), [2**32 - 1], pa.int64()),
    (pa.int64(), [-(2**63), 2**63 - 1], pa.int64()),
    (pa.uint64(), [2**64 - 1, 0], pa.decimal128(20, 0)),
    (pa.float16(), [1.5, -2.0], pa.float32()),
    (pa.float64(), [0.1, float("-inf")], pa.float64()),
    (pa.decimal32(4, 2), [Decimal("-99.99")], pa.decimal128(4, 2)),
    (pa.decimal64(18, 0), [Decimal(1 - 10**18)], pa.decimal128(18, 0)),
    (pa.decimal128(9, 2), [Decimal("-0.01")], pa.decimal128(9, 2)),
    (pa.decimal128(38, 0), [Decimal(1 - 10**38), Decimal(2**64)], pa.decimal128(38, 0)),
    (pa.date64(), [dt.date(1969, 12, 31)], pa.date32()),
    (pa.time32("s"), [dt.time(23, 59, 59)], pa.time64("us")),
    (pa.time64("ns"), [dt.time(0, 0, 0, 1)], pa.time64("us")),
    (pa.timestamp("s"), [-1, 10**10], pa.timestamp("us")),
    (pa.timestamp("ms", "Asia/Tokyo"), [-1], INSTANT),
    (pa.timestamp("ns"), [-1, 1], pa.timestamp("ns")),
    (pa.timestamp("ns", "+01:00"), [-1, 1], pa.timestamp("ns", "UTC")),
    (pa.string(), WORDS, pa.string()),
    (pa.large_string(), WORDS, pa.string()),
    (pa.string_view(), WORDS, pa.string()),
    (pa.binary_view(), [b"\xff" * 20, b""], pa.binary()),
    (pa.binary(2), [b"\x00\xff"], pa.binary()),
    (pa.uuid(), [uuid.UUID(int=2**127 + 1).bytes, bytes(16)], pa.uuid()),
    (CODES, WORDS, pa.string()),
    (pa.list_(CODES), [WORDS, [None], []], pa.list_(pa.string())),
    (pa.large_list(POINT), [POINTS, [None], []], pa.list_(POINT)),
    (pa.list_(pa.float32(), 2), [[1.0, None], [3.0, 4.0]], pa.list_(pa.float32())),
    (POINT, POINTS, POINT),
    (pa.map_(pa.string(), POINT), [[("a", POINTS[0]), ("b", None)], []], None),
]


@pytest.fixture
def db():
    return bergy.connect()


@pytest.mark.parametrize(("kind", "values", "result"), TYPES, ids=[str(row[0]) for row in TYPES])
def test_values_are_stored_exactly(db, kind, values, result):
    """In batches that are slices, and that span the engine's own."""
    chosen = random.Random(1).choices([*values, None], k=7000)
    whole = pa.array(chosen, kind)
    data = pa.table({"v": pa.chunked_array([whole[3:5000], whole[:0], whole[5001:]])})
    found = db.create_table("t", data, properties={"format-version": 3}).scan().to_arrow()["v"]
    found.validate(full=True)
    assert found.type == (result or kind)
    kept = chosen[3:5000] + chosen[5001:]
    is_plain = pa.types.is_timestamp(kind)
    assert found.combine_chunks() == (
        pa.array(kept, kind).cast(found.type) if is_plain else pa.array(kept, found.type)
    )


def test_a_large_batch_keeps_its_order(db):
    ids = pa.array(range(300_000))
    data = pa.table({"id": ids, "code": ids.cast("string").dictionary_encode()})
    found = db.create_table("t", data).scan().to_arrow()
    assert found["id"].combine_chunks() == ids
    assert found["code"].combine_chunks() == ids.cast("string")


@pytest.mark.parametrize("text", [pa.string(), pa.large_string()])
def test_rows_in_the_tables_own_types_are_written_from_any_offset(db, text):
    numbers = [None if n % 3 == 0 else n for n in range(150_000)]
    columns = {
        "s": pa.array([n and f"é{n}" for n in numbers], text),
        "flag": pa.array([n and n % 2 == 0 for n in numbers]),
        "day": pa.array(numbers, pa.date32()),
        "id": pa.array(range(150_000)),
    }
    rows = pa.table(columns).slice(13)
    db.sql("CREATE TABLE t (id BIGINT NOT NULL, s STRING, flag BOOLEAN, day DATE)")
    db.table("t").append(rows)
    assert db.table("t").scan(list(columns)).to_arrow().to_pydict() == rows.to_pydict()
    with pytest.raises(bergy.InvalidError, match="column id: it cannot hold NULL"):
        db.table("t").append(rows.set_column(3, "id", pa.array(numbers[13:])))
    with pytest.raises(bergy.InvalidError, match="column day"):
        db.table("t").append(rows[:1].set_column(2, "day", pa.array([2**31 - 1], pa.date32())))


def test_a_stream_may_fill_one_buffer_again_and_again(db):
    memory, schema = bytearray(4000), pa.schema({"n": pa.int32()})

    def batches():
        for value in range(3):
            memory[::4] = [value] * 1000
            numbers = pa.Array.from_buffers(pa.int32(), 1000, [None, pa.py_buffer(memory)])
            yield pa.record_batch([numbers], schema=schema)

    db.sql("CREATE TABLE t (n INT)")
    db.table("t").append(pa.RecordBatchReader.from_batches(schema, batches()))
    assert db.table("t").scan().rows() == [(value,) for value in range(3) for _ in range(1000)]


def test_types_that_no_table_has(db):
    db.register("v", pa.table({"d": pa.array([-90, None], pa.duration("s")), "n": pa.nulls(2)}))
    result = db.sql("SELECT d, CAST(d AS STRING), n, array(), INTERVAL 14 MONTHS, 1Y FROM v")
    assert result.rows()[0] == (
        dt.timedelta(seconds=-90),
        "INTERVAL '-0 00:01:30' DAY TO SECOND",
        *(None, [], (14, 0, 0), 1),
    )
    assert result.rows()[1][0] is None


def test_the_types_of_version_3_go_from_table_to_table(db):
    definition = "(v VARIANT, s STRUCT<v: VARIANT>, u UNKNOWN, g GEOMETRY, f FIXED(1))"
    for name in "ab":
        db.sql(f"CREATE TABLE {name} {definition} TBLPROPERTIES ('format-version' = '3')")
    point = "X'0101000000000000000000F03F0000000000000040'"
    db.sql(
        f"INSERT INTO a VALUES (parse_json('{{\"k\": 1}}'), struct(parse_json('[2]')), NULL,"
        f" {point}, X'01'), (NULL, NULL, NULL, NULL, NULL)"
    )
    db.table("b").append(db.table("a").scan().to_arrow())
    assert rows("SELECT * FROM b") == rows("SELECT * FROM a")
    assert rows("SELECT v:k::INT, s.v FROM b") == ["1,[2]", ","]


def broken_text():
    buffers = pa.array([b"\xff"]).buffers()
    return pa.Array.from_buffers(pa.string(), 1, buffers)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ({"id": [1.5, float("nan")]}, "column id"),
        ({"id": [2**40]}, "column id"),
        ({"id": [None]}, "cannot hold NULL"),
        ({"name": ["a"]}, "id is NOT NULL"),
        ({"id": [1], "nmae": ["a"]}, "nmae"),
        ({"id": [1], "ID": [2]}, "two columns called ID"),
        ({"id": [1], "name": broken_text()}, "UTF8"),
        ({"id": [1], "at": pa.array([1], pa.timestamp("ns", "UTC"))}, "column at"),
        ({"id": [1], "name": pa.array([1], pa.time64("ns"))}, "column name: 1 nanoseconds"),
        ({"id": pa.array([Decimal(1)], pa.decimal256(50))}, "id: Arrow's type decimal256"),
        ({"id": [1, "a"]}, "cannot make columns"),
        ([], "at least one"),
        ({}, "no columns"),
    ],
)
def test_what_cannot_be_stored_is_refused(db, data, text):
    db.sql("CREATE TABLE t (id INT NOT NULL, name STRING, at TIMESTAMP)")
    before = files()
    with pytest.raises(bergy.Error, match=text):
        db.table("t").append(data)
    assert files() == before


def test_rows_as_dicts_keep_every_key(db):
    table = db.create_table("t", [{"a": 1}, {"b": "x"}])
    assert table.scan().rows() == [(1, None), (None, "x")]
    with pytest.raises(TypeError, match="cannot read rows from a str"):
        table.append("rows.csv")


def test_a_stream_is_read_once_and_a_table_often(db):
    data = pa.table({"id": [1, 2]})
    db.register("held", data)
    assert db.sql("SELECT count(*) FROM held a, held b").rows() == [(4,)]
    db.register("stream", data.to_reader())
    result = db.sql("SELECT * FROM stream")
    assert result.rows() == [(1,), (2,)]
    with pytest.raises(bergy.InvalidError, match="stream, and has been read already"):
        result.rows()
    db.register("stream", data.to_reader())
    with pytest.raises(bergy.InvalidError, match="read already"):
        db.sql("SELECT a.id, b.id FROM stream a, stream b").rows()


def test_a_frame_is_a_temporary_view(db):
    db.register("Frame", {"id": [1]})
    assert db.sql("SHOW VIEWS").rows() == [("", "frame", True)]
    with pytest.raises(bergy.InvalidError, match="would refer to itself"):
        db.sql("CREATE OR REPLACE TEMPORARY VIEW frame AS SELECT * FROM frame")
    with pytest.raises(bergy.InvalidError, match="stored view cannot read"):
        db.sql("CREATE VIEW stored AS SELECT * FROM frame")
    db.sql("DROP VIEW frame")
    with pytest.raises(bergy.NotFoundError):
        db.sql("SELECT * FROM frame")


def test_a_stream_that_fails_commits_nothing(db):
    batch = pa.record_batch({"id": range(100_000)})
    table = db.create_table("t", batch)

    def batches():
        yield from [batch] * 30
        raise OSError("the source went away")

    before = files()
    with pytest.raises(bergy.Error, match="the source went away"):
        table.overwrite(pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert files() == before


def test_a_reader_cannot_be_given_twice(db):
    reader = pa.table({"id": [1, 2]}).to_reader()
    table = db.create_table("t", reader)
    with pytest.raises(bergy.InvalidError, match="given already"):
        table.overwrite(reader)
    assert table.scan().rows() == [(1,), (2,)]


@pytest.mark.parametrize("keys", [[7, 7], [7.1, 7.2], ["7", "07"]])
def test_a_map_cannot_have_a_key_twice(db, keys):
    db.sql("CREATE TABLE t (m MAP<INT, INT>)")

    def maps(*keys):
        return {"m": pa.MapArray.from_arrays([0, 1, 3], [keys[0], *keys], [0, 1, 2])}

    with pytest.raises(bergy.InvalidError, match="a map has the key 7 twice"):
        db.table("t").append(maps(*keys))
    db.table("t").append(maps(7, 8))
    assert db.table("t").scan().rows() == [([(7, 0)],), ([(7, 1), (8, 2)],)]


def test_a_structs_fields_need_their_names(db):
    db.sql("CREATE TABLE t (place STRUCT<lat: INT, lon: INT>)")
    with pytest.raises(bergy.InvalidError, match="the struct has no field lat"):
        db.table("t").append({"place": [{"longitude": 1, "latitude": 2}]})


NOON = dt.datetime(2026, 3, 1, 12)


@pytest.mark.parametrize(
    ("values", "lost"),
    [
        ([NOON, NOON.replace(tzinfo=dt.UTC)], "zone"),
        ([NOON.replace(tzinfo=dt.UTC), NOON], "zone"),
        ([NOON.date(), NOON], "time of day"),
        ([dt.time(12, tzinfo=dt.UTC)], "zone"),
        ([[{"at": NOON.date()}], None, [{"at": NOON}]], "time of day"),
    ],
)
def test_times_of_mixed_kinds_are_refused(db, values, lost):
    for data in ({"v": values}, [{"v": value} for value in values]):
        with pytest.raises(bergy.InvalidError, match=f"in its {lost}"):
            db.create_table("t", data)


@pytest.mark.parametrize(("kind", "values", "result"), TYPES, ids=[str(row[0]) for row in TYPES])
def test_a_batch_is_filled_from_pieces_of_any_size(db, kind, values, result):
    """The filter leaves selections of odd sizes, and the first NULL comes late."""
    dice = random.Random(2)
    chosen = dice.choices(values, k=5000) + dice.choices([*values, None], k=3000) + values * 900
    db.register("v", pa.table({"id": range(len(chosen)), "v": pa.array(chosen, kind)}))
    found = db.sql("SELECT v FROM v WHERE id % 7 <> 3").to_arrow()["v"]
    found.validate(full=True)
    kept = [value for place, value in enumerate(chosen) if place % 7 != 3]
    is_plain = pa.types.is_timestamp(kind)
    assert found.type == (result or kind)
    assert found.combine_chunks() == (
        pa.array(kept, kind).cast(found.type) if is_plain else pa.array(kept, found.type)
    )


@pytest.mark.parametrize(
    ("layout", "text", "binary"),
    [
        ("usual", pa.string(), pa.binary()),
        ("large_offsets", pa.large_string(), pa.large_binary()),
        ("views", pa.string_view(), pa.binary_view()),
    ],
)
def test_strings_in_each_layout(db, layout, text, binary):
    """Of every size that is copied in its own way, from dictionaries, constants and plain pages."""
    words = [None, *("abcdefghij"[size % 10] * size + "z" for size in range(40)), ""]
    codes = words * 3500
    plain = [f"{word}{place}" for place, word in enumerate(codes)]
    db.create_table("t", {"code": codes, "plain": plain})
    query = "SELECT code, plain, binary(code), repeat('c', 20), 'short', string(NULL) FROM t"
    found = db.sql(query)._table(native.TextLayout[layout])
    found.validate(full=True)
    assert found.schema.types == [text, text, binary, text, text, text]
    assert [column.to_pylist() for column in found.columns] == [
        *(codes, plain, [None if code is None else code.encode() for code in codes]),
        *([value] * len(codes) for value in ("c" * 20, "short", None)),
    ]


def test_batches_are_bounded_in_bytes(db):
    sizes = "repeat('x', IF(id BETWEEN 100000 AND 130000, 1000, 1))"
    batches = list(db.sql(f"SELECT id, {sizes} AS v FROM range(300000)").batches())
    assert pa.concat_batches(batches)["id"] == pa.array(range(300_000))
    assert max(batch.nbytes for batch in batches) < 11e6
    assert len(batches) < 15
