"""On one table, Bergy's changelogs are Spark's."""

import json

COLUMNS = "id, v, _change_type, _change_ordinal, _commit_snapshot_id"


def test_changelogs(bergy, spark, table):
    bergy.run(
        f"CREATE TABLE {table} (id INT, v STRING)",
        f"INSERT INTO {table} VALUES (1, 'a'), (2, 'b'), (3, NULL), (3, NULL)",
    )
    [first] = bergy.query(f"SELECT snapshot_id FROM {table}.refs")
    spark.run(
        f"INSERT INTO {table} VALUES (4, 'd'), (5, 'e')",
        f"UPDATE {table} SET v = 'B' WHERE id = 2",
    )
    bergy.run(
        f"DELETE FROM {table} WHERE id IN (1, 4)",
        f"CALL local.system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))",
        f"INSERT INTO {table} VALUES (1, 'a'), (3, NULL)",
    )
    start = f"'start-snapshot-id', '{first['snapshot_id']}'"

    def compare(query, *setup):
        spark.run(*setup)
        theirs = spark.query(query)
        assert theirs
        assert json.loads(bergy.run(*setup, query).split("]\n", len(setup))[-1]) == theirs

    compare(f"SELECT {COLUMNS} FROM {table}.changes ORDER BY 4, 3, 1, 2")
    compare(f"SELECT * FROM {table} WITH ({start.replace(',', ' =')}) ORDER BY 1")
    for arguments in (
        f"options => map({start})",
        "net_changes => true",
        f"net_changes => true, options => map({start})",
        "identifier_columns => array('id')",
    ):
        compare(
            f"SELECT {COLUMNS} FROM log ORDER BY 4, 3, 1, 2",
            f"CALL local.system.create_changelog_view(table => '{table}',"
            f" changelog_view => 'log', {arguments})",
        )
