-- What a name means in each clause, where a column and a result could both be meant.
CREATE TABLE t (k INT, v INT, s STRUCT<a: INT>);
INSERT INTO t VALUES (1, 30, struct(7)), (2, 20, struct(8)), (2, 10, struct(9));

-- ORDER BY takes a result first, and a column if no one result fits.
SELECT -v AS v FROM t ORDER BY v;
--> -30
--> -20
--> -10
SELECT k AS v, -k AS v FROM t ORDER BY v LIMIT 1;
--> 2,-2
SELECT named_struct('b', v) AS s FROM t ORDER BY s.a DESC LIMIT 1;
--> "{""b"":10}"

-- HAVING takes a key first, GROUP BY a column, and both know a result by its expression's name.
SELECT -k AS k FROM t GROUP BY k HAVING k > 1;
--> -2
SELECT named_struct('n', count(*)) AS k FROM t GROUP BY k HAVING k.n > 1;
--> "{""n"":2}"
SELECT k + 1, count(*) FROM t GROUP BY `(k + 1)` HAVING `count(1)` > 1;
--> 3,2
SELECT k FROM t GROUP BY k HAVING count(*) - 1;
--> 2

-- An item may use the aliases and the fields before it.
SELECT v + 1 AS w, w, w * 2, s.a, a + 1 FROM t WHERE k = 1;
--> 31,31,62,7,8

-- GROUP BY may repeat a subquery of the select list.
SELECT k IN (SELECT 2), count(*) FROM t GROUP BY k IN (SELECT 2) ORDER BY 1;
--> false,1
--> true,2
SELECT k IN (SELECT 1) FROM t GROUP BY k IN (SELECT 2);
--> condition: MISSING_AGGREGATION

-- In a join's condition, IN can give NULL.
SELECT b.id FROM range(1) a LEFT JOIN range(5, 6) b ON (a.id IN (SELECT CAST(NULL AS INT))) IS NULL;
--> 5
SELECT a.id, b.id FROM range(2) a LEFT JOIN range(5, 6) b ON a.id IN (SELECT k FROM t) ORDER BY 1;
--> 0,
--> 1,5
SELECT a.id, b.id FROM range(2) a FULL JOIN range(5, 7) b ON a.id = 0 AND b.id > (SELECT 5) ORDER BY 1, 2;
--> ,5
--> 0,6
--> 1,

-- An aggregate may be tested against a subquery, alone or in a row.
SELECT k FROM t GROUP BY k HAVING (count(*), k) NOT IN (SELECT 1, 1);
--> 2
SELECT nanvl(v, v / 0) FROM t WHERE k = 1;
--> 30.0

SELECT * FROM (SELECT k, v > 15 AS big, v FROM t) PIVOT (sum(v) FOR big IN (true AS yes, false AS no)) ORDER BY k;
--> columns: k,yes,no
--> 1,30,
--> 2,20,10
SELECT * FROM (SELECT 1 AS id, 5 AS a, NULL AS b, 7L AS c) UNPIVOT (n FOR name IN (a, b, c AS last)) ORDER BY n;
--> columns: id,name,n
--> 1,a,5
--> 1,last,7
SELECT IDENTIFIER('s' || '.a') FROM IDENTIFIER('default.t') WHERE k = 1;
--> 7
SELECT (SELECT count(*) FROM t TABLESAMPLE (100 PERCENT)), (SELECT count(*) FROM t TABLESAMPLE (2 ROWS));
--> 3,2

-- A recursion that does not end is stopped.
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 10) SELECT sum(n) FROM r;
--> 55
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r;
--> condition: RECURSION_LEVEL_LIMIT_EXCEEDED
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM (SELECT n FROM r LIMIT 20);
--> 20
SELECT max(n) FROM (SELECT row_number() OVER () AS n FROM t);
--> 3

-- One column under two names is two columns.
SELECT * FROM (SELECT k, k FROM t WHERE k = 1) s(x, y) JOIN (SELECT 1 AS x) USING (x);
--> columns: x,y
--> 1,1
SELECT * EXCEPT (s.x) FROM (SELECT k, k FROM t WHERE k = 1) s(x, y);
--> columns: y
--> 1
SELECT * FROM (SELECT k, k FROM t WHERE k = 1) s(x, y) UNPIVOT (n FOR name IN (x));
--> 1,x,1
CREATE TEMPORARY VIEW twice (x, y) AS SELECT k, k FROM t WHERE k = 1;
SELECT x, y FROM twice GROUP BY ROLLUP (x, y) ORDER BY 1, 2;
--> ,
--> 1,
--> 1,1

-- A constant key is NULL in the sets that leave it out, like any other.
SELECT upper('x'), 'y', DATE '2020-01-01', count(*) FROM t GROUP BY ROLLUP (upper('x'), 'y', DATE '2020-01-01') ORDER BY 1, 2, 3;
--> ,,,3
--> X,,,3
--> X,y,,3
--> X,y,2020-01-01,3
SELECT 1L, lag(count(*), 1) OVER (ORDER BY grouping_id()) FROM t GROUP BY ROLLUP (1L) ORDER BY 1;
--> ,3
--> 1,
SELECT 1 AS one, 1 FROM t GROUP BY ROLLUP (one) ORDER BY 1;
--> ,1
--> 1,1

-- A step may read the one before it through WITH, and more than once.
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL (WITH c AS (SELECT n FROM r) SELECT a.n + b.n FROM c a, c b WHERE a.n < 8)) SELECT sum(n) FROM r;
--> 15
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT (SELECT n + 1 FROM r) FROM r WHERE n < 4) SELECT sum(n) FROM r;
--> 10

-- An aggregate within a lambda sums up rows, which have no parameters.
SELECT transform(array(1), x -> x + sum(v)) FROM t;
--> [61]
SELECT transform(array(1), x -> sum(x));
--> error: cannot use the parameter of a lambda
SELECT transform(array(1), x -> rank() OVER (ORDER BY x));
--> error: cannot use the parameter of a lambda

-- A result that has no items gives way to a column, and GROUP BY takes the first alias of a name.
SELECT 'a' AS c FROM VALUES (array(1)), (array(0)) t(c) GROUP BY c HAVING c[0] > 0 ORDER BY c[0];
--> a
SELECT k AS a, count(*) AS a FROM t GROUP BY a ORDER BY 1;
--> 1,1
--> 2,2
SELECT k FROM t, LATERAL (SELECT *) WHERE k = 1 AND EXISTS (SELECT *);
--> 1
