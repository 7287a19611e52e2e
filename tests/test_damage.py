"""Damage within files, as a user meets it. checksums_test.cc flips bits all over Bergy's own."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import error, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

PLAIN = "'write.parquet.compression-codec' = 'uncompressed', 'write.orc.compression-codec' = 'none'"


def only_file(kind="data"):
    [location] = rows(f"SELECT file_path FROM t.{kind}_files")
    return Path(location.removeprefix("file://"))


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def deep_faults(status=1):
    report = json.loads(run("check", "--deep", "--format", "json", "t", status=status)[0])
    return [(fault["severity"], Path(fault["file"]).name) for fault in report["faults"]]


@pytest.mark.parametrize("using", ["parquet", "orc", "avro"])
def test_nothing_is_rewritten_from_a_damaged_file(using):
    rows(f"""CREATE TABLE t USING {using} TBLPROPERTIES ({PLAIN})
             AS SELECT id, md5(string(id)) AS s FROM range(5000)""")
    path = only_file()
    flip(path, path.stat().st_size // 2)
    for statement in (
        "CALL system.rewrite_data_files(table => 't', options => map('rewrite-all', 'true'))",
        "DELETE FROM t WHERE id = 7",
        "UPDATE t SET id = 0 WHERE id = 7",
        "MERGE INTO t USING (SELECT 7 AS id) u ON t.id = u.id WHEN MATCHED THEN DELETE",
        "INSERT OVERWRITE t SELECT * FROM t",
    ):
        message = error(statement)
        assert path.name in message and "checksum" in message
    assert rows("SELECT count(*) FROM t.snapshots") == ["1"]
    assert deep_faults() == [("damage", path.name)]


def test_damaged_position_deletes_are_neither_compacted_nor_moved(tmp_path):
    rows(f"""CREATE TABLE t TBLPROPERTIES ({PLAIN}, 'format-version' = '2',
               'write.delete.mode' = 'merge-on-read') AS SELECT id FROM range(100);
             DELETE FROM t WHERE id = 77""")
    path = only_file("delete")
    move = f"CALL system.rewrite_table_path('t', '{path.parents[1].as_uri()}', 'file:///moved', "
    rows(move + f"staging_location => '{tmp_path}/whole')")
    [moved] = (tmp_path / "whole").rglob("*.parquet")
    assert b"Bergy seal" in moved.read_bytes()
    assert pq.read_table(moved, page_checksum_verification=True)["pos"].to_pylist() == [77]

    flip(path, pq.read_metadata(path).row_group(0).column(1).data_page_offset + 3)
    for statement in (
        "CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'))",
        "DELETE FROM t WHERE id = 78",
        move + f"staging_location => '{tmp_path}/damaged')",
    ):
        assert path.name in error(statement)


def test_a_deep_check_reads_what_a_scan_does_not():
    rows("""CREATE TABLE t TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.id' = 'true')
            AS SELECT id FROM range(5000)""")
    path = only_file()
    chunk = pq.read_metadata(path).row_group(0).column(0)
    flip(path, 4 + chunk.total_compressed_size + 1000)
    assert rows("SELECT sum(id) FROM t") == ["12497500"]
    assert path.name in error("SELECT * FROM t WHERE id = 7")
    assert deep_faults() == [("damage", path.name)]


def test_a_deep_check_sees_any_flip_in_an_orc_postscript():
    rows("CREATE TABLE t USING orc AS SELECT 1 AS id")
    path = only_file()
    for offset in range(-1 - path.read_bytes()[-1], 0):
        flip(path, offset)
        assert [name for _, name in deep_faults()] == [path.name]
        flip(path, offset)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("width", [8, 400])  # the wider make headers that take a second read
def test_the_page_checksums_of_another_writer_are_verified(tmp_path, version, width):
    texts = [f"{i:05}".ljust(width, "x") for i in range(3000)]
    path = tmp_path / "theirs" / "a.parquet"
    path.parent.mkdir()
    pq.write_table(
        pa.table({"id": range(3000), "s": texts}),
        path,
        compression="none",
        data_page_version=version,
        row_group_size=2000,
        max_rows_per_page=300,
        dictionary_pagesize_limit=1000,
        write_batch_size=100,
        write_page_checksum=True,
    )
    rows(f"""CREATE TABLE t (id BIGINT, s STRING);
             CALL system.add_files('t', '`parquet`.`{path.parent}`')""")
    assert rows("SELECT s FROM t") == texts
    assert rows("SELECT s FROM t WHERE id = 1777") == [texts[1777]]
    for row in (7, 1777, 2998):
        offset = path.read_bytes().index(texts[row].encode()) + 7
        flip(path, offset)
        for query in ("SELECT * FROM t", f"SELECT s FROM t WHERE id = {row}"):
            message = error(query)
            assert path.name in message and "checksum" in message
        flip(path, offset)
    assert deep_faults(status=0) == []


def test_another_tool_s_copy_of_a_file_is_not_held_to_the_original_s_checksums(tmp_path):
    rows("CREATE TABLE t AS SELECT id FROM range(10)")
    pq.write_table(pq.read_table(only_file()), tmp_path / "copy.parquet", compression="gzip")
    run("load", "u", tmp_path / "copy.parquet")
    assert rows("SELECT sum(id) FROM u") == ["45"]


def test_a_very_wide_table_is_checked():
    columns = ", ".join(f"c{i} STRING" for i in range(7000))
    rows(f"""CREATE TABLE t ({columns}) TBLPROPERTIES ('write.metadata.metrics.default' = 'full');
             INSERT INTO t (c6999) VALUES ('a'); INSERT INTO t (c6999) VALUES ('b')""")
    first, second = (each.removeprefix("file://") for each in rows("SELECT file_path FROM t.files"))
    Path(second).write_bytes(Path(first).read_bytes())
    assert set(deep_faults()) == {("damage", Path(second).name)}


@pytest.mark.parametrize(
    "query", ["DISTINCT s FROM w", "s FROM w ORDER BY id", "min(id) FROM w GROUP BY s"]
)
def test_a_row_too_wide_for_the_engine_is_refused(query):
    wide = "id"
    for _ in range(2):  # each layer has 130 copies of the one before
        fields = ", ".join(f"s AS c{i}" for i in range(130))
        wide = f"id, struct({fields}) AS s FROM (SELECT {wide}"
    wide += ", string(id) AS s FROM range(3)))"
    assert "too many columns" in error(f"WITH w AS (SELECT {wide}) SELECT {query}")
