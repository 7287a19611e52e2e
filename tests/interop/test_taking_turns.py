"""Spark and Bergy take turns changing one table."""

import pytest

# Each statement changes rows that the one before it left in other files, or deleted from.
TURNS = [
    "INSERT INTO {t} SELECT id, id % 3, 0, named_struct('a', 0, 'b', 'x') FROM range(600)",
    "DELETE FROM {t} WHERE id % 7 = 0",
    "DELETE FROM {t} WHERE id % 11 = 0",
    "UPDATE {t} SET n = n + 1, s.a = 5 WHERE id % 5 = 0",
    "UPDATE {t} SET n = n + 10, p = (p + 1) % 3 WHERE id % 10 < 2",
    "MERGE INTO {t} t USING (SELECT id FROM range(500, 700)) s ON t.id = s.id"
    " WHEN MATCHED AND t.n > 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 100"
    " WHEN NOT MATCHED THEN INSERT (id, p, n, s) VALUES (s.id, s.id % 3, -1, NULL)",
    "ALTER TABLE {t} ADD PARTITION FIELD bucket(2, id)",
    "MERGE INTO {t} t USING (SELECT id FROM range(50, 650)) s ON t.id = s.id"
    " WHEN MATCHED AND t.id % 4 = 0 THEN UPDATE SET n = t.n + 1000"
    " WHEN NOT MATCHED BY SOURCE AND t.id % 2 = 0 THEN DELETE",
    "DELETE FROM {t} WHERE p = 1",
    "UPDATE {t} SET n = -n WHERE id IN (SELECT id * 3 FROM range(100))",
]
COLUMNS = "id BIGINT, p BIGINT, n INT, s STRUCT<a: INT, b: STRING>"


def expected_rows():
    """The rows, as (p, n) by id, after each turn."""
    rows = {key: (key % 3, 0) for key in range(600)}
    steps = [
        lambda k, p, n: (p, n),
        lambda k, p, n: k % 7 and (p, n),
        lambda k, p, n: k % 11 and (p, n),
        lambda k, p, n: (p, n + (k % 5 == 0)),
        lambda k, p, n: ((p + 1) % 3, n + 10) if k % 10 < 2 else (p, n),
        lambda k, p, n: (p, n) if k < 500 else n <= 0 and (p, 100),
        lambda k, p, n: (p, n),
        lambda k, p, n: (p, n + 1000 * (k % 4 == 0)) if 50 <= k < 650 else k % 2 and (p, n),
        lambda k, p, n: p != 1 and (p, n),
        lambda k, p, n: (p, -n if k % 3 == 0 and k < 300 else n),
    ]
    for turn, step in enumerate(steps):
        added = {k: (k % 3, -1) for k in range(500, 700) if turn == 5 and k not in rows}
        rows = {k: row for k, old in rows.items() if (row := step(k, *old))} | added
        yield rows


@pytest.mark.parametrize("bergy_first", [True, False], ids=["bergy-first", "spark-first"])
@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("version", [2, 3], ids="v{}".format)
def test_engines_agree_after_each_turn(bergy, spark, table, version, mode, bergy_first):
    modes = {f"write.{statement}.mode": mode for statement in ("delete", "update", "merge")}
    engines = (bergy, spark) if bergy_first else (spark, bergy)
    engines[0].create(table, COLUMNS, "p", version, modes)
    lineage = ", _row_id, _last_updated_sequence_number" if version == 3 else ""
    query = f"SELECT *{lineage} FROM {table} ORDER BY id"
    before = {}
    for turn, (statement, expected) in enumerate(zip(TURNS, expected_rows(), strict=True)):
        engines[turn % 2].run(statement.format(t=table))
        rows = bergy.query(query)
        assert rows == spark.query(query), statement
        assert [(r["id"], (r["p"], r["n"])) for r in rows] == sorted(expected.items()), statement
        if version == 3:
            assert len({row["_row_id"] for row in rows} - {None}) == len(rows)
            kept = [(row, before[row["id"]]) for row in rows if row["id"] in before]
            assert all(row["_row_id"] == old["_row_id"] for row, old in kept), statement
        before = {row["id"]: row for row in rows}
    delete_files = spark.query(f"SELECT DISTINCT file_format FROM {table}.delete_files")
    formats = [{"file_format": "PUFFIN" if version == 3 else "PARQUET"}]
    assert delete_files == (formats if mode == "merge-on-read" else [])
