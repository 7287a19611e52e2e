"""Stored views with SQL that the first release took, and that Spark refuses."""

import pytest
from serving import column, members, run, schema
from serving import server as server
from serving import start as start

TABLE = """CREATE TABLE db.t AS SELECT k, v, map(k, 'a') AS m, DATE '2020-01-01' + k AS d
    FROM VALUES (1, 30), (2, 20), (2, 10), (3, 5) t(k, v)"""
LAST = "ORDER BY v LIMIT 1"

# Each query has one column. Its rows follow, with spaces between them.
KEPT = {
    "aliases": {
        "SELECT a + v FROM t u(a) ORDER BY 1": "8 12 22 31",
        "WITH c(a) AS (SELECT 1, 2 AS b) SELECT a + b FROM c": "3",
        "WITH c(a, b) AS (SELECT 1) SELECT a FROM c": "1",
        "SELECT sum(k) FROM (SELECT * FROM t JOIN t u ON t.k < u.k)": "7",
        "SELECT u.a FROM (SELECT 1 a, 2 a) u": "1",
        "SELECT col2 FROM VALUES (1, 2, 3) u(a)": "3",
        "SELECT col2 FROM (VALUES (1, 2, 3)) u(a)": "2",
        f"SELECT p + col FROM t, posexplode(array(v)) e(p) {LAST}": "5",
    },
    "recursion": {
        "WITH RECURSIVE r(n) AS (SELECT k FROM t UNION SELECT n % 4 + 1 FROM r)"
        " SELECT n FROM r ORDER BY n": "1 2 3 4",
        "WITH RECURSIVE r(n, s) AS (SELECT 1, 0 UNION SELECT 1, (s + 1) % 3 FROM r)"
        " SELECT count(*) FROM r": "3",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 150)"
        " SELECT max(n) FROM r": "150",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1L FROM r WHERE n < 3)"
        " SELECT sum(n) FROM r": "6",
        "WITH RECURSIVE r(n, s) AS (SELECT 1, 'a' UNION ALL SELECT n + 1, n FROM r WHERE n < 3)"
        " SELECT s FROM r ORDER BY n": "a 1 2",
        "WITH RECURSIVE r(n) AS (SELECT 1.0 UNION ALL SELECT n * 1.25 FROM r WHERE n < 2)"
        " SELECT n FROM r ORDER BY n": "1.0 1.3 1.6 2.0",
    },
    "order": {
        "SELECT DISTINCT k FROM t ORDER BY v": "3 2 1",
        "SELECT DISTINCT k FROM t ORDER BY d DESC, k + v LIMIT 2": "3 2",
        "SELECT DISTINCT count(*) FROM t GROUP BY k ORDER BY sum(k * (2 - abs(k - 2))) DESC": "2 1",
        "SELECT k FROM t GROUP BY k HAVING count(*) > 0 ORDER BY min(v)": "3 2 1",
        "SELECT v FROM t ORDER BY v LIMIT (SELECT max(k) FROM t) OFFSET (SELECT 2)": "20 30",
        "WITH c AS (SELECT 1 AS n) SELECT v FROM t, c ORDER BY v LIMIT (SELECT n FROM c)": "5",
        "SELECT v FROM t ORDER BY v LIMIT (SELECT 10 / count(*) FROM t)": "5 10",
        "SELECT k FROM t ORDER BY k LIMIT NULL OFFSET NULL": "1 2 2 3",
        "SELECT k FROM t ORDER BY k LIMIT (SELECT k FROM t WHERE false)": "1 2 2 3",
    },
    "maps": {
        "SELECT map_keys(max(m))[0] FROM t": "3",
        "SELECT min_by(v, m) FROM t": "30",
        "SELECT size(collect_set(m)) FROM t": "3",
        "SELECT count(*) FROM (SELECT DISTINCT m FROM t)": "3",
        "SELECT count(*) FROM (SELECT m FROM t UNION SELECT map(4, 'a'))": "4",
        "SELECT count(*) FROM (SELECT m FROM t EXCEPT SELECT map(2, 'a'))": "2",
        "SELECT k FROM t ORDER BY m DESC": "3 2 2 1",
        "SELECT v FROM t WHERE m = map(1, 'a')": "30",
        "SELECT v FROM t WHERE m IN (SELECT map(3, 'a'))": "5",
        "SELECT map(1, 1, 2, 2) = map(2, 2, 1, 1)": "false",
        "SELECT count(*) FROM (SELECT DISTINCT CAST(k AS VARIANT) FROM t)": "3",
        "SELECT count(*) FROM t GROUP BY CAST(k AS VARIANT) ORDER BY 1": "1 1 2",
    },
    "unnest": {
        "SELECT unnest(array(k, v)) AS x FROM t WHERE k = 1 ORDER BY x DESC": "30 1",
        "SELECT unnest(collect_set(k)) FROM t ORDER BY 1": "1 2 3",
        "SELECT count(*) FROM (SELECT k, unnest(if(k = 2, NULL, array(1, 2))) FROM t)": "4",
    },
    "lateral": {
        "SELECT sum(n) FROM t, generate_series(1, t.k) g(n)": "13",
        "SELECT count(*) FROM t LEFT JOIN range(k - 1) ON id > 0": "4",
        "SELECT sum(n) FROM t, (SELECT k + 1 AS n)": "12",
        "SELECT sum(n) FROM t, unnest(array(k, v)) u(n)": "73",
    },
    "aggregates": {
        "SELECT count(u.*) FROM t LEFT JOIN t u ON false": "4",
        "SELECT grouping(k) FROM t GROUP BY k": "0 0 0",
        "SELECT grouping_id(v, k) FROM t WHERE k = 1 GROUP BY ROLLUP(k, v) ORDER BY 1": "0 2 3",
        "SELECT percentile_approx(v, 0.5, 100.0) FROM t": "10",
        "SELECT percentile_cont(v, 0.5) FROM t": "15.0",
        "SELECT percentile_disc(v, 0.5) FROM t": "10.0",
        "SELECT median(v) OVER (ORDER BY v) FROM t ORDER BY v": "5.0 7.5 10.0 15.0",
        "SELECT percentile_disc(1) WITHIN GROUP (ORDER BY k) OVER (ORDER BY v ROWS 1 PRECEDING)"
        " FROM t ORDER BY v": "3.0 3.0 2.0 2.0",
        "SELECT listagg(k, '-') WITHIN GROUP (ORDER BY k) OVER (ORDER BY v) FROM t"
        " ORDER BY v": "3 2-3 2-2-3 1-2-2-3",
    },
    "windows": {
        "SELECT sum(v) OVER (ORDER BY v ROWS 1L PRECEDING) FROM t ORDER BY v": "5 15 30 50",
        "SELECT count(*) OVER (ORDER BY d RANGE INTERVAL 36 HOURS PRECEDING) FROM t"
        " ORDER BY d": "1 3 3 3",
        "SELECT count(*) OVER (ORDER BY d RANGE INTERVAL 12 HOURS PRECEDING) FROM t"
        " ORDER BY d": "1 2 2 1",
        "SELECT lag(v, k, 0) OVER (ORDER BY v) FROM t ORDER BY v": "0 0 5 20",
        "SELECT ntile(k) OVER (ORDER BY v) FROM t ORDER BY v": "1 1 2 1",
    },
    "functions": {
        "SELECT '1' + '2'": "3.0",
        "SELECT array_contains(array(1, 2), '02')": "true",
        "SELECT element_at(m, '1') FROM t WHERE map_contains_key(m, '1')": "a",
        "SELECT mask(12)": "nn",
        f"SELECT mask('A', string(k)) FROM t {LAST}": "3",
        "SELECT json_array_length(1) IS NULL": "true",
        "SELECT bit_count('7')": "3",
        "SELECT sort_array(array(1, 2), 'false')[0]": "2",
        "SELECT to_json(1.5)": "1.5",
        "SELECT to_json(to_variant_object(1))": "1",
        f"SELECT string(to_binary('41', if(k = 3, 'hex', 'utf-8'))) FROM t {LAST}": "A",
        "SELECT floor(1.26, 1L)": "1.2",
    },
}

# What the release did with these is not what the nearest SQL of Spark's does.
REFUSED = {
    "SELECT a FROM (SELECT unnest(array(1, 2)) a, unnest(array(3, 4)) b)": "unnest is supported",
    "SELECT n FROM (SELECT unnest(array(1, 2)), count(*) OVER () n)": "unnest is supported",
    "SELECT unnest(array(1, 2)) QUALIFY count(*) OVER () = 1": "unnest is supported",
    "SELECT DISTINCT k FROM t ORDER BY sum(v) OVER ()": "after SELECT DISTINCT",
    "SELECT (SELECT 1 LIMIT t.k) FROM t": "LIMIT must be a constant",
    "SELECT 1 FROM t, range(nothing)": "nothing",
    "SELECT k FROM t, t u": "ambiguous",
}


def store(server, queries):
    """As the release stored them. Returns their names."""
    server.sql(TABLE)
    for number, query in enumerate(queries):
        texts = [members(type="sql", dialect="spark", sql=query)]
        version = members(version_id=1, schema_id=-1, timestamp_ms=1, summary={})
        version |= members(default_namespace=["db"], representations=texts)
        columns = schema(column(0, "x", "string"))
        view = members(name=f"v{number}", schema=columns, view_version=version, properties={})
        server.ok("POST", "namespaces/db/views", view)
    return [f"db.v{number}" for number in range(len(queries))]


def refusal(server, sql):
    done = run("sql", "--warehouse", server.warehouse, "-c", f"USE db; {sql}")
    assert done.returncode == 1, sql
    return done.stderr


@pytest.mark.parametrize("topic", KEPT)
def test_a_stored_view_keeps_its_rows_but_no_new_one_may_have_its_query(server, topic):
    for name, (query, rows) in zip(store(server, KEPT[topic]), KEPT[topic].items(), strict=True):
        assert server.sql(f"FROM {name}") == rows.split(), query
        # The limit on levels is met only by running.
        statement = query if "150" in query else f"CREATE VIEW w (x) AS {query}"
        assert "syntax" not in refusal(server, statement)


def test_a_stored_view_is_refused_rather_than_given_another_meaning(server):
    for name, message in zip(store(server, REFUSED), REFUSED.values(), strict=True):
        assert message in refusal(server, f"FROM {name}")


def test_only_the_text_of_a_stored_view_is_excused(server):
    query = "SELECT count(t.*) FROM t"
    (old,) = store(server, [query])
    assert server.sql(f"CREATE VIEW db.above AS FROM {old}; FROM db.above") == ["4"]
    for statement in (
        f"FROM {old} UNION ALL {query}",
        f"ALTER VIEW {old} AS {query}",
        f"CREATE TEMP VIEW w AS {query}",
        f"EXECUTE IMMEDIATE 'CREATE VIEW w AS {query}'",
        f"CREATE TEMP FUNCTION f() RETURNS BIGINT RETURN ({query})",
    ):
        assert "count(t.*) is not allowed" in refusal(server, statement)
