"""Distinct counts: what ANALYZE TABLE records, and that they order joins but change no answer."""

import json
import os
import re
from pathlib import Path

import pytest
from running import files, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

# Each of `facts` matches one row of `keyed`, and half of the rows of `coarse`.
TABLES = """
    CREATE TABLE facts AS SELECT 'k' || id AS k, 'c' || id % 2 AS c FROM range(2000);
    CREATE TABLE keyed AS SELECT 'k' || id * 2 AS k FROM range(1000);
    CREATE TABLE coarse AS SELECT 'c' || id % 2 AS c FROM range(100)"""
JOIN = "SELECT count(*) FROM facts JOIN coarse USING (c) JOIN keyed USING (k)"


def metadata_file(table):
    return max(Path(f"warehouse/local/default/{table}/metadata").glob("*.metadata.json"))


def counts(table):
    """Of the newest statistics, by field id."""
    blobs = json.loads(metadata_file(table).read_text())["statistics"][-1]["blob-metadata"]
    return {blob["fields"][0]: int(blob["properties"]["ndv"]) for blob in blobs}


def forge(table, column, ndv):
    file = metadata_file(table)
    metadata = json.loads(file.read_text())
    for blob in metadata["statistics"][-1]["blob-metadata"]:
        if blob["fields"] == [column]:
            blob["properties"] = {"ndv": ndv}
    file.write_text(json.dumps(metadata))


def joined_first():
    """The key of the join that is lowest in the plan."""
    plan = run("sql", "-c", f"EXPLAIN {JOIN}")[0]
    return re.findall(r"\b([ck]) = [ck]\b", plan)[-1]


def test_every_type_is_counted():
    columns = """int(id % 3), id, id % 2 = 0, float(id % 5), id % 6 / 2, decimal(id % 7 - 3),
        CAST(id % 8 AS DECIMAL(38, 2)), date_from_unix_date(int(id % 9)),
        timestamp_seconds(id % 10), repeat('long ', int(id % 11) + 1), binary(string(id % 12)),
        nullif(id % 2, 1), string(NULL)"""
    rows(f"CREATE TABLE t AS SELECT {columns} FROM range(100); ANALYZE TABLE t COMPUTE STATISTICS")
    assert list(counts("t").values()) == [3, 100, 2, 5, 6, 7, 8, 9, 10, 11, 12, 1, 0]


def test_analyze_keeps_the_other_columns_and_the_procedure_does_not():
    rows("""CREATE TABLE t AS SELECT id, id % 2 AS a, id % 3 AS b FROM range(9);
        ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS a;
        ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS b""")
    assert counts("t") == {2: 2, 3: 3}
    rows("CALL system.compute_table_stats('t', columns => array('id'))")
    assert counts("t") == {1: 9}


def test_the_order_of_joins_follows_the_counts():
    rows(TABLES)
    assert joined_first() == "c"
    rows("ANALYZE TABLES COMPUTE STATISTICS")
    assert joined_first() == "k"
    # A snapshot with no counts has those of its ancestors.
    rows("INSERT INTO facts VALUES ('', ''); INSERT INTO coarse VALUES ('x')")
    assert joined_first() == "k"
    forge("facts", 2, "2000")
    assert joined_first() == "c"


def test_a_wrong_count_changes_no_answer():
    rows(f"{TABLES}; ANALYZE TABLES COMPUTE STATISTICS")
    for ndv in ("0", "1", "-5", "9" * 18, "9" * 30, "many", 7, None):
        forge("facts", 1, ndv)
        found = rows(f"{JOIN}; SELECT count(DISTINCT k), count_if(k = 'k7') FROM facts")
        assert found[::2] == ["50000", "2000,1"]


def test_upkeep_deletes_only_the_files_that_the_table_no_longer_has():
    def stored():
        return {file for file in files() if file.suffix == ".stats"}

    analyze = "ANALYZE TABLE t COMPUTE STATISTICS"
    rows(f"CREATE TABLE t AS SELECT 1 AS id; {analyze}")
    replaced = stored()
    rows(analyze)
    current = stored() - replaced
    for file in files():
        os.utime(file, (0, 0))
    rows("CALL system.remove_orphan_files('t')")
    assert stored() == current
    rows(f"INSERT INTO t VALUES (2); {analyze}")
    newest = stored() - current
    rows("CALL system.expire_snapshots('t', older_than => now())")
    assert stored() == newest != set()


@pytest.mark.parametrize("total", ["count(*)", "sum(price)", "avg(price)"])
def test_a_filter_of_groups_is_expected_to_drop_some(total):
    rows("CREATE TABLE t AS SELECT id % 500 AS k, id * 0.5 AS price FROM range(2000)")
    plan = run("sql", "-c", f"EXPLAIN SELECT k FROM t GROUP BY k HAVING {total} > 3")[0]
    kept, groups = map(int, re.findall(r"rows: about (\d+)", plan)[:2])
    assert kept < groups / 2
