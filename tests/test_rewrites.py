"""Copy-on-write and compaction copy the column chunks that they do not change."""

import hashlib
from pathlib import Path

import bergy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import files, run

pytestmark = pytest.mark.usefixtures("isolated")

GROUP = 100_000
BINPACK = "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))"
# Every kind of bound, and some that a footer cannot give.
MIXED = """SELECT id, int(id % 7) AS n, IF(id % 5 = 0, NULL, string(id % 1000)) AS s,
    CAST(id / 100 AS DECIMAL(9, 2)) AS small, CAST(-id AS DECIMAL(30, 2)) AS wide,
    id % 3 = 0 AS flag, date_add(DATE '2020-01-01', int(id % 400)) AS day, double(id % 9) AS zero,
    IF(id = 3, -0.0D, double(id % 9)) AS minus_zero, IF(id = 5, double('NaN'), id + 1D) AS nan,
    IF(id % 9000 = 0, repeat('é', 600) || id, 'x') AS long, CAST(NULL AS INT) AS empty,
    IF(id % 4 = 0, NULL, named_struct('a', id, 'l', array(id % 3, NULL))) AS nested,
    map(int(id % 2), 'v') AS pairs FROM range({}, {})"""


@pytest.fixture
def db():
    return bergy.connect()


def paths(db):
    found = db.sql("SELECT file_path FROM t.data_files").rows()
    return [Path(path.removeprefix("file://")) for (path,) in found]


def groups(path):
    footer = pq.read_metadata(path)
    return [footer.row_group(i) for i in range(footer.num_row_groups)]


def chunks(db):
    """The digest of each chunk's bytes, with its column."""
    found = {}
    for path in paths(db):
        data = path.read_bytes()
        for group in groups(path):
            for chunk in map(group.column, range(group.num_columns)):
                start = chunk.dictionary_page_offset or chunk.data_page_offset
                digest = hashlib.md5(data[start : start + chunk.total_compressed_size]).digest()
                found[digest] = chunk.path_in_schema
    return found


def copied(db, sql):
    """The columns of the chunks that outlast a statement."""
    before, old = chunks(db), paths(db)
    db.sql(sql)
    assert not set(old) & set(paths(db))
    run("check", "--deep", "t")
    return sorted(column for digest, column in chunks(db).items() if digest in before)


def import_file(db, sizes=(GROUP,) * 3, version=2, **options):
    """A file from another writer, whose bytes Bergy's encoder would not give."""
    db.sql(
        "CREATE TABLE IF NOT EXISTS t (id BIGINT, n INT, s STRING)"
        f" TBLPROPERTIES ('format-version' = '{version}')"
    )
    [(first,)] = db.sql("SELECT count(*) FROM t").rows()
    folder = Path(f"from-{first}").absolute()
    folder.mkdir()
    fields = [("id", pa.int64()), ("n", pa.int32()), ("s", pa.string())]
    schema = pa.schema(
        pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})
        for number, (name, kind) in enumerate(fields, 1)
    )
    usual = {"compression": "zstd", "write_page_index": True, "write_page_checksum": True}
    with pq.ParquetWriter(folder / "f.parquet", schema, **usual | options) as writer:
        for size in sizes:
            ids = range(first, first := first + size)
            columns = [ids, [i % 997 for i in ids], [f"s{i % 991}" for i in ids]]
            writer.write_table(pa.table(columns, schema=schema))
    db.sql(f"CALL system.add_files('t', '`parquet`.`{folder}`')")


def column(db, name):
    return db.sql(f"SELECT {name} FROM t").to_arrow()[0].to_pylist()


def test_an_update_encodes_only_the_columns_that_it_sets_in_the_groups_that_it_hits(db):
    import_file(db)
    sql = "UPDATE t SET n = -n WHERE id % 100 = 7 AND id > 150000"
    assert copied(db, sql) == ["id"] * 3 + ["n"] + ["s"] * 3
    assert column(db, "id") == list(range(3 * GROUP))
    signs = [-1 if i % 100 == 7 and i > 150_000 else 1 for i in range(3 * GROUP)]
    assert column(db, "n") == [sign * (i % 997) for i, sign in enumerate(signs)]


def test_a_delete_encodes_only_the_groups_that_it_hits(db):
    import_file(db)
    assert copied(db, "DELETE FROM t WHERE id = 199999") == sorted(["id", "n", "s"] * 2)
    assert column(db, "id") == [i for i in range(3 * GROUP) if i != 199_999]


def test_an_upsert_keeps_its_key_and_puts_new_rows_last(db):
    import_file(db)
    sql = """MERGE INTO t USING (SELECT 300009 - id AS id, 0 AS n, 'new' AS s FROM range(20)) s
        ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    assert copied(db, sql) == ["id"] * 3 + ["n"] * 2 + ["s"] * 2
    assert len(paths(db)) == 1
    assert column(db, "s")[-21:] == [f"s{299_989 % 991}"] + ["new"] * 20


def test_each_clause_of_a_merge_changes_its_own_rows(db):
    import_file(db)
    db.sql("""MERGE INTO t USING (SELECT 250000 - id * 1000 AS k FROM range(200)) ON id = k
        WHEN MATCHED AND k = 249000 THEN DELETE WHEN MATCHED AND k % 2000 = 0 THEN UPDATE SET n = -1
        WHEN MATCHED THEN UPDATE SET s = s || '!'
        WHEN NOT MATCHED BY SOURCE AND id = 4 THEN UPDATE SET s = NULL""")
    expected = {i: (i % 997, f"s{i % 991}") for i in range(3 * GROUP)} | {4: (4, None)}
    for key in range(51_000, 250_001, 1000):
        n, s = expected[key]
        expected[key] = (-1, s) if key % 2000 == 0 else (n, s + "!")
    del expected[249_000]
    assert db.sql("FROM t").rows() == [(key, *values) for key, values in expected.items()]


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE t SET s = s WHERE id = 3",
        "MERGE INTO t USING range(5) r ON t.id = r.id WHEN MATCHED THEN UPDATE SET id = r.id",
    ],
)
def test_an_update_that_changes_no_column_copies_them_all(db, sql):
    import_file(db, [GROUP])
    assert copied(db, sql) == ["id", "n", "s"]


@pytest.mark.parametrize("version", [2, 3])
def test_a_group_whose_new_values_are_too_large_is_split(db, version):
    import_file(db, version=version)
    db.sql("ALTER TABLE t SET TBLPROPERTIES ('write.target-file-size-bytes' = '4000000')")
    db.sql("ALTER TABLE t ADD COLUMN digest STRING")
    value = "IF(id < 100000 OR id % 9 = 0, NULL, sha2(string(id), 512))"
    assert {"id", "n", "s"} <= set(copied(db, f"UPDATE t SET digest = {value} WHERE id % 9 > 0"))
    assert all(path.stat().st_size < 5_000_000 for path in paths(db))
    same = f"n = id % 997 AND s = 's' || id % 991 AND digest <=> {value}"
    assert db.sql(f"SELECT count(DISTINCT id) FROM t WHERE {same}").rows() == [(3 * GROUP,)]


def test_every_column_of_a_group_is_in_its_page_index(db):
    db.sql("CREATE TABLE t AS SELECT id, sha2(string(id), 512) AS s, 1 AS n FROM range(15000)")
    db.sql("UPDATE t SET n = 2 WHERE id = 5")
    [group] = groups(*paths(db))
    assert [group.column(i).has_offset_index for i in range(3)] == [True] * 3


def test_compaction_copies_large_groups_and_merges_small_ones(db):
    import_file(db, [GROUP, 50])
    import_file(db, [70, 80, GROUP])
    assert copied(db, BINPACK) == sorted(["id", "n", "s"] * 2)
    assert [group.num_rows for group in groups(*paths(db))] == [GROUP, 200, GROUP]
    assert sorted(column(db, "id")) == list(range(2 * GROUP + 200))


@pytest.mark.parametrize(
    ("options", "change", "kept"),
    [
        ({"compression": {"id": "zstd", "n": "snappy", "s": "zstd"}}, "", ["id", "s"]),
        ({"write_statistics": ["id"]}, "", ["id"]),
        ({"write_page_checksum": False}, "", []),
        ({"write_page_index": False}, "", []),
        (
            {"use_dictionary": False, "column_encoding": {"id": "DELTA_BINARY_PACKED"}},
            "",
            ["n", "s"],
        ),
        ({}, "ALTER COLUMN n TYPE BIGINT", ["id", "s"]),
        ({}, "RENAME COLUMN n TO m", ["id", "m", "s"]),
        ({}, "ALTER COLUMN s FIRST", ["id", "n", "s"]),
        ({}, "DROP COLUMN n; ALTER TABLE t ADD COLUMN n INT", ["id", "s"]),
        ({}, "SET TBLPROPERTIES ('write.parquet.compression-level' = '9')", []),
        (
            {},
            "SET TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.s' = 'true')",
            ["id", "n"],
        ),
        ({}, "ADD PARTITION FIELD bucket(2, id)", []),
    ],
)
def test_what_a_new_file_would_store_otherwise_is_encoded(db, options, change, kept):
    import_file(db, [GROUP], **options)
    if change:
        db.sql(f"ALTER TABLE t {change}")
    before = db.sql("FROM t ORDER BY id").to_arrow()
    assert copied(db, BINPACK) == kept
    assert db.sql("FROM t ORDER BY id").to_arrow() == before


def test_groups_with_deleted_rows_are_encoded(db):
    import_file(db)
    db.sql("ALTER TABLE t SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    db.sql("DELETE FROM t WHERE id = 100000")
    assert copied(db, BINPACK) == sorted(["id", "n", "s"] * 2)
    assert column(db, "id") == [i for i in range(3 * GROUP) if i != GROUP]


@pytest.mark.parametrize("mode", ["truncate(16)", "full", "counts"])
def test_a_copy_has_all_that_a_new_file_has(db, mode):
    properties = f"""TBLPROPERTIES ('write.metadata.metrics.default' = '{mode}',
        'write.parquet.bloom-filter-enabled.column.s' = 'true')"""
    db.sql(f"CREATE TABLE t {properties} AS {MIXED.format(0, GROUP)}")
    db.sql(f"INSERT INTO t {MIXED.format(GROUP, 2 * GROUP)}")
    db.sql(f"CREATE TABLE fresh {properties} AS {MIXED.format(0, 2 * GROUP)}")
    db.sql(BINPACK)
    metrics = """SELECT record_count, value_counts, null_value_counts, nan_value_counts,
        lower_bounds, upper_bounds FROM {}.files"""
    assert db.sql(metrics.format("t")).rows() == db.sql(metrics.format("fresh")).rows()
    [path] = paths(db)
    starts = []
    for group in groups(path):
        leaves = {
            (chunk := group.column(i)).path_in_schema: chunk for i in range(group.num_columns)
        }
        starts.append(leaves["id"].data_page_offset)
        assert all(chunk.has_offset_index for chunk in leaves.values())
        assert leaves["id"].has_column_index
        assert leaves["s"].bloom_filter_length > 0
    assert db.sql("SELECT split_offsets FROM t.files").rows() == [(starts,)]
    assert len(starts) == 2
    read = pq.read_table(path, page_checksum_verification=True).drop_columns("nan")
    assert (
        read.to_pylist()[::997]
        == db.sql("FROM fresh").to_arrow().drop_columns("nan").to_pylist()[::997]
    )
    assert db.sql("SELECT s FROM t WHERE id = 123456").rows() == [("456",)]
    assert db.sql("SELECT count(id) FROM t WHERE s = '999'").rows() == [(200,)]
    run("check", "--deep", "t")


@pytest.mark.parametrize("sql", [BINPACK, "UPDATE t SET n = 0 WHERE id = 1"])
@pytest.mark.parametrize("is_sealed", [False, True])
def test_a_damaged_page_is_not_copied(db, sql, is_sealed):
    import_file(db)
    if is_sealed:
        db.sql(BINPACK)
    [path] = paths(db)
    chunk = groups(path)[1].column(2)
    data = bytearray(path.read_bytes())
    data[chunk.dictionary_page_offset + chunk.total_compressed_size - 9] ^= 1
    path.write_bytes(data)
    before = files()
    with pytest.raises(bergy.Error, match=f"{path.name}.*checksum"):
        db.sql(sql)
    assert (paths(db), files()) == ([path], before)


def test_rows_keep_their_lineage(db):
    import_file(db, version=3)
    lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM t"
    expected = {key: (row_id, 1) for key, row_id, _ in db.sql(lineage).rows()}
    for sequence, key in [(2, 5), (3, 250_000), (4, 6)]:
        assert {"id", "s"} < set(copied(db, f"UPDATE t SET n = -1 - n WHERE id = {key}"))
        expected[key] = (expected[key][0], sequence)
    db.sql("INSERT INTO t VALUES (-1, 0, '')")
    expected[-1] = db.sql(f"{lineage} WHERE id = -1").rows()[0][1:]
    assert "_row_id" in copied(db, BINPACK)
    assert {key: (row_id, sequence) for key, row_id, sequence in db.sql(lineage).rows()} == expected


def test_a_transaction_stores_no_row_id_that_may_yet_change(db):
    db.sql("CREATE TABLE t (id BIGINT, n INT) TBLPROPERTIES ('format-version' = '3')")
    db.sql(f"BEGIN; INSERT INTO t SELECT id, 0 FROM range({GROUP})")
    db.sql("UPDATE t SET n = 1 WHERE id = 3")
    assert pq.read_table(*paths(db))["_row_id"].null_count == GROUP
    db.sql("COMMIT")
    assert db.sql("SELECT count(DISTINCT _row_id), sum(n) FROM t").rows() == [(GROUP, 1)]


def test_a_sorted_table_stays_sorted(db):
    db.sql("CREATE TABLE t (id BIGINT, n BIGINT); ALTER TABLE t WRITE ORDERED BY id DESC")
    for first in (0, 2 * GROUP, GROUP):
        db.sql(f"INSERT INTO t SELECT id, id FROM range({first}, {first + GROUP})")
    db.sql("UPDATE t SET n = 0 WHERE id % 1000 = 0")
    assert len(paths(db)) == 3
    db.sql(BINPACK)
    assert [group.num_rows for group in groups(*paths(db))] == [GROUP] * 3
    assert column(db, "id") == list(range(3 * GROUP))[::-1]

    db.sql("UPDATE t SET id = id * 2 WHERE id IN (5, 299999)")
    db.sql("DELETE FROM t WHERE id = 8")
    for path in paths(db):
        ids = pq.read_table(path)["id"].to_pylist()
        assert ids == sorted(ids, reverse=True)
    db.sql(BINPACK)
    ids = sorted({*range(3 * GROUP)} - {5, 8, 299_999}) + [10, 599_998]
    assert column(db, "id") == sorted(ids, reverse=True)
    assert db.sql("SELECT DISTINCT sort_order_id FROM t.files").rows() == [(1,)]


def test_a_geometry_with_a_coordinate_system_is_carried_over(db):
    db.sql("""CREATE TABLE t (p INT, n INT, g GEOMETRY('srid:3857')) PARTITIONED BY (p)
        TBLPROPERTIES ('format-version' = '3')""")
    db.sql("INSERT INTO t SELECT id % 3, id, NULL FROM range(9)")
    db.sql(f"UPDATE t SET n = 10 WHERE n = 0; DELETE FROM t WHERE n = 1; {BINPACK}")
    assert db.sql("SELECT count(*), sum(n), count(g) FROM t").rows() == [(8, 45, 0)]


def test_a_change_of_partition_moves_the_row(db):
    db.sql(f"CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range({2 * GROUP})")
    db.sql("UPDATE t SET p = id % 3 WHERE id < 6")
    counts = db.sql("SELECT partition.p, record_count FROM t.files ORDER BY 1").rows()
    assert counts == [(0, GROUP - 1), (1, GROUP - 1), (2, 2)]
    run("check", "--deep", "t")
