-- Filters on functions of a column, where the function's order breaks or it fails.
-- matrix: format-version = 3
CREATE TABLE t (id INT, d DATE, big BIGINT) PARTITIONED BY (id) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, DATE '2024-02-29', 5), (2, DATE '+10000-01-01', 6000000000), (3, DATE '-0001-12-31', -7),
  (4, NULL, NULL), (5, DATE '0000-01-01', 0), (6, DATE '9999-12-31', 6), (7, DATE '+20000-02-01', 7);

SELECT sort_array(collect_list(id)) FROM t WHERE date_format(d, 'yyyy') < '2024';
--> "[2,3,5,7]"
SELECT sort_array(collect_list(id)) FROM t WHERE CAST(d AS STRING) >= '2024';
--> "[1,6]"
SELECT sort_array(collect_list(id)) FROM t WHERE date_format(d, 'yyyy-MM') IN ('+10000-01', '-0001-12');
--> "[2,3]"
SELECT sort_array(collect_list(id)) FROM t WHERE year(d) = 20000 AND month(d) = 2;
--> [7]
SELECT sort_array(collect_list(id)) FROM t WHERE year(d) > 2024;
--> "[2,6,7]"

-- NULL is neither in a range nor outside it.
SELECT count(id) FROM t WHERE NOT (year(d) = 2024 AND month(d) = 13);
--> 6
SELECT count(id) FROM t WHERE NOT year(d) <=> 2024;
--> 6
SELECT count(id) FROM t WHERE year(d) NOT IN (2024, NULL);
--> 0
SELECT count(id) FROM t WHERE (year(d) = 2024) IS NULL;
--> 1
SELECT count(id) FROM t WHERE trunc(d, 'nothing') < '2030-01-01';
--> 0
SELECT count(*) FROM t LEFT JOIN LATERAL (SELECT year(d) y WHERE id = 0) WHERE y = 2024;
--> 0

-- A value that a cast cannot take is not skipped, and is not taken to match.
SELECT id FROM t WHERE CAST(big AS INT) = 5;
--> condition: CAST_OVERFLOW
DELETE FROM t WHERE CAST(big AS INT) > 5;
--> condition: CAST_OVERFLOW
SELECT id FROM t WHERE date_add(d, 2147000000) < '2024-01-01';
--> error: overflow
SELECT id FROM t WHERE try_cast(d AS TIMESTAMP_NS) > '2000-01-01';
--> 1
DELETE FROM t WHERE try_cast(big AS INT) > 5;
SELECT sort_array(collect_list(id)) FROM t;
--> "[1,2,3,4,5]"

-- Local times that the clocks skip come after some that follow them.
SET TIME ZONE 'America/Sao_Paulo';
CREATE TABLE u (at TIMESTAMP_NTZ) PARTITIONED BY (at);
INSERT INTO u VALUES ('2017-10-14 23:59:00'), ('2017-10-15 00:10:00'), ('2017-10-15 00:40:00'), ('2017-10-15 01:10:00'), ('2017-10-15 01:40:00');
SELECT at FROM u WHERE at > TIMESTAMP '2017-10-15 01:30:00' ORDER BY at;
--> 2017-10-15 00:40:00
--> 2017-10-15 01:40:00
