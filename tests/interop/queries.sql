-- Queries on which Bergy must agree with Spark, one a line: the same rows in any order, or an error
-- from both. They may read the tables of answers.py.

-- Joins
SELECT * FROM a JOIN b USING (k)
SELECT * FROM a LEFT JOIN b USING (k)
SELECT * FROM a RIGHT JOIN b USING (k)
SELECT * FROM a FULL JOIN b USING (k)
SELECT * FROM a NATURAL JOIN b
SELECT * FROM a NATURAL FULL JOIN c
SELECT * FROM a LEFT SEMI JOIN b USING (k)
SELECT * FROM a LEFT ANTI JOIN b USING (k)
SELECT * FROM a ANTI JOIN b ON a.k = b.k
SELECT * FROM a JOIN c USING (x, k)
SELECT * FROM a JOIN b USING (k) JOIN (SELECT x FROM c) USING (x)
SELECT * EXCEPT (y) FROM a JOIN b USING (k)
SELECT * EXCEPT (k) FROM a JOIN b USING (k)
SELECT a.* FROM a JOIN b USING (k)
SELECT b.*, a.* FROM a FULL JOIN b USING (k)
SELECT count(*), max(k) FROM a FULL JOIN b USING (k)
SELECT * FROM (a JOIN b USING (k)) AS t
SELECT * FROM (a JOIN b USING (k)), range(1)
FROM a JOIN b USING (k) SELECT *
SELECT a.k, b.k, c.k FROM a, b RIGHT JOIN c ON b.k = c.k AND b.k = 1
SELECT a.k, c.k FROM a, b JOIN c ON a.k = c.k AND b.k = 1
SELECT * FROM a JOIN b ON a.k <=> b.k
SELECT * FROM a, LATERAL (SELECT x + 1 AS z)
SELECT k, (SELECT max(y) FROM b WHERE b.k = a.k) FROM a
SELECT (SELECT k FROM a)

-- IN and EXISTS
SELECT k, k IN (SELECT k FROM b), k NOT IN (SELECT k FROM b) FROM a
SELECT k, k NOT IN (SELECT k FROM b WHERE k IS NOT NULL), NOT (k IN (SELECT k FROM b) OR x > 15) FROM a
SELECT k, k IN (SELECT k FROM b WHERE false), k NOT IN (SELECT k FROM b WHERE false) FROM a
SELECT k FROM a WHERE k NOT IN (SELECT k FROM b)
SELECT k FROM a WHERE NOT (k IN (SELECT k FROM b) AND x < 25)
SELECT k FROM a WHERE (k IN (SELECT k FROM b)) IS NULL
SELECT k, (k, x) IN (SELECT k, x FROM c), (k, x) NOT IN (SELECT k, x FROM c) FROM a
SELECT k FROM a WHERE (k, x) NOT IN (SELECT k, x FROM c)
SELECT k FROM a WHERE NOT EXISTS (SELECT * FROM b WHERE b.k = a.k)
SELECT k, k IN (1, NULL), k NOT IN (1, NULL) FROM a

-- Set operations
SELECT 1 UNION ALL SELECT 2.5 UNION ALL SELECT NULL
SELECT 16777217 UNION ALL SELECT 1.5F
SELECT '1.5' UNION ALL SELECT 2.0
SELECT '1.5' UNION ALL SELECT 2
SELECT string(v) FROM (SELECT -0.0D AS v UNION SELECT 0.0D)
SELECT string(v) FROM (SELECT -0.0D * x AS v FROM a EXCEPT SELECT 1.0D)
SELECT string(v) FROM (SELECT -0.0D AS v UNION ALL SELECT 0.0D)
SELECT k FROM a EXCEPT ALL SELECT k FROM b
SELECT k FROM a UNION SELECT 9 INTERSECT SELECT k FROM b
SELECT named_struct('p', 1, 'q', 2) UNION ALL SELECT named_struct('q', 3, 'p', 4)
SELECT k, v FROM a, LATERAL (SELECT x + 16777207 AS v UNION ALL SELECT 0.5F UNION ALL SELECT NULL)
SELECT k FROM a WHERE EXISTS (SELECT y FROM b WHERE b.k = a.k UNION SELECT 'z' FROM c WHERE c.k = a.k)
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 4) SELECT * FROM r
SELECT * FROM VALUES (1, 'a'), (2.5, NULL), (3L, 'c')
SELECT * FROM VALUES (1), ('a')

SELECT '007' AS zip, 0.1F, DATE '2024-01-01', array('01') UNION ALL SELECT NULL, NULL, NULL, array(NULL)
SELECT * FROM (WITH w AS (SELECT 1) SELECT NULL AS z, array(NULL) FROM w) UNION ALL SELECT '007', array('01')
SELECT k FROM a UNION ALL SELECT k FROM b ORDER BY coalesce(k, 9) DESC LIMIT 2

-- Groups
SELECT 'total', sum(x) FROM a WHERE x > 99 GROUP BY ALL
SELECT 1 FROM a GROUP BY ALL
SELECT k, x, count(*), grouping(k), grouping_id(k, x) FROM a GROUP BY ROLLUP (k, x)
SELECT k, count(*) FROM a WHERE x > 99 GROUP BY ROLLUP (k)
SELECT k, sum(x) FROM a GROUP BY k WITH CUBE HAVING sum(x) > 15 OR k = 1
SELECT k, x, count(*) FROM a GROUP BY GROUPING SETS ((k), (x), ())
SELECT count(*), sum(x), avg(x), collect_list(x), max(x) FROM a WHERE x > 99
SELECT k % 2, sum(x) FROM a GROUP BY ALL
SELECT k % 2 AS odd, sum(x) AS total FROM a GROUP BY odd HAVING total > 10
SELECT sum(v) FROM VALUES (9223372036854775807L), (1L) t(v)
SELECT sum(CAST(v AS DECIMAL(38, 0))) FROM VALUES ('6e37'), ('6e37') t(v)
SELECT typeof(sum(v)), sum(v), typeof(avg(v)), avg(v) FROM VALUES (1.25), (2.50), (2.50) t(v)
SELECT sum(v), avg(v) FROM VALUES (INTERVAL 1 DAY), (INTERVAL 2 DAYS) t(v)
SELECT count(DISTINCT k, x), count(k, x), count_if(x > 10), bool_and(k > 1), bit_or(k) FROM a
SELECT median(x), percentile(x, 0.25), percentile(x, array(0.5, 1)), percentile_approx(x, 0.5) FROM a
SELECT max(v), min(v) FROM VALUES (array(1, NULL)), (array(1, 2)), (array(1)) t(v)
SELECT max(v), min(v), count(DISTINCT v) FROM VALUES (double('NaN')), (1.0D), (double('NaN')) t(v)
SELECT stddev(x), var_pop(x) FROM a WHERE k = 1

-- Windows and order
SELECT k, row_number() OVER (ORDER BY k), rank() OVER (ORDER BY k DESC), ntile(3) OVER (ORDER BY k NULLS LAST) FROM a
SELECT k, sum(x) OVER (ORDER BY x RANGE BETWEEN 10 PRECEDING AND CURRENT ROW), lag(k, 1, -1) OVER (ORDER BY x) FROM a
SELECT x, last(k, true) OVER (ORDER BY x), first(k) IGNORE NULLS OVER (ORDER BY x DESC), avg(x) OVER () FROM a
SELECT v FROM VALUES (array(1, NULL)), (array(1, 2)), (NULL) t(v) ORDER BY v DESC LIMIT 1
SELECT -x AS x FROM a ORDER BY x + 0 LIMIT 1 OFFSET 1

-- Generators
SELECT * FROM range(10, 0, -3)
SELECT k, explode(array(x, NULL)) FROM a
SELECT posexplode_outer(array())
SELECT explode(map('a', 1, 'b', NULL)) AS (p, q)
SELECT inline(array(struct(1, 'a'), NULL))
SELECT stack(2, 1, 'a', 2)
SELECT k, v FROM a LATERAL VIEW OUTER explode(sequence(1, k)) t AS v
SELECT p, v FROM a LATERAL VIEW posexplode(split('a,b', ',')) t AS p, v WHERE k = 1
SELECT json_tuple('{"a": 1, "b": [2]}', 'b', 'c')

SELECT explode(array(-x)) AS x FROM a ORDER BY x LIMIT 1
SELECT k, explode(array(x, 5)) AS v FROM a ORDER BY a.k DESC, v + 1 LIMIT 1
SELECT explode(array(-col)) FROM (SELECT x AS col FROM a) ORDER BY col LIMIT 1

-- Expressions
SELECT INTERVAL 1.5 SECONDS - INTERVAL 36 HOURS, coalesce(INTERVAL 1.5 SECONDS, INTERVAL 1 DAY), CAST(INTERVAL '1:01.5' MINUTE TO SECOND AS INTERVAL SECOND)
SELECT typeof(aggregate(CAST(NULL AS ARRAY<INT>), 0, (s, x) -> s + x)), typeof(aggregate(CAST(NULL AS ARRAY<INT>), 0, (s, x) -> s + x, s -> s * 2L))
SELECT pmod(-7, -2147483648), pmod(-7L, -9223372036854775808L), pmod(-100Y, -120Y), pmod(-7S, -32768S), pmod(-7, -3)
SELECT unix_timestamp(timestamp_millis(-500)), unix_timestamp(TIMESTAMP_NTZ '1969-12-31 23:59:58.5'), unix_seconds(timestamp_millis(-500))
SELECT count(*) FROM range(300) WHERE NOT int(rand() * 3) IN (0, 1, 2) OR nullif(floor(rand() * 2), 0) = 0
SELECT x + 1 AS x FROM a WHERE x = 10 ORDER BY NULL
SELECT coalesce(x, 1 / 0), if(x > 0, 1, CAST('z' AS INT)) FROM a
SELECT to_char(DATE '2024-03-05', 'yyyy/MM/dd'), to_varchar(TIMESTAMP_NTZ '2024-03-05 01:02:03', 'HH')
SELECT get_json_object('{"a": 1}', '$["a"]'), get_json_object('{"a": 1} x', '$.a')
SELECT from_json('{"a": "2024-01-01T00:00:00Z", "b": "2024-01-01T00:00:00.5"}', 'a TIMESTAMP_NTZ, b TIMESTAMP_NTZ')
SELECT to_json(try_parse_json('{"a": 1} x')), to_json(try_parse_json('{"a": 1, "a": 2}'))
SELECT parse_json('{"a": [1, 2.50, {"b": null}]}'):a[1]::DOUBLE, is_variant_null(parse_json('null'))
SELECT CAST(double('NaN') AS DECIMAL(5, 2)), CAST(double('NaN') AS STRING), CAST(1E23 AS FLOAT)
SELECT user = current_user(), current_user = session_user()
SELECT user, current_user FROM VALUES ('p', 'q') t(user, current_user)
SELECT '\u00e9\101\U0001F4B0\z\%', r'\n', 'a' "b", hex(X'1'), 1.e2, .5, 1E2BD
SELECT hash(*), struct(*) FROM a
SELECT x + 1 AS y, y * 2 FROM a
