CREATE TABLE staff (id INT, name STRING, dept INT, pay DECIMAL(6,2)) PARTITIONED BY (dept);
INSERT INTO staff VALUES (1, 'ann', 10, 100), (2, 'bob', 10, 200), (3, 'cy', 20, 200), (4, 'di', NULL, NULL);
CREATE TABLE depts AS SELECT * FROM VALUES (10, 'ops'), (20, 'law'), (30, 'art') AS v(dept, title);

-- Joins
SELECT name, title FROM staff JOIN depts USING (dept) WHERE title = 'law';
--> cy,law
SELECT dept, count(name) FROM staff FULL OUTER JOIN depts USING (dept) GROUP BY dept ORDER BY dept;
--> ,1
--> 10,2
--> 20,1
--> 30,0
SELECT title FROM staff s RIGHT JOIN depts d ON s.dept = d.dept WHERE s.id IS NULL;
--> art
SELECT * FROM depts d LEFT SEMI JOIN staff s ON s.dept = d.dept ORDER BY 1;
--> 10,ops
--> 20,law
SELECT name FROM staff ANTI JOIN depts USING (dept);
--> di
SELECT count(*) FROM staff NATURAL JOIN depts CROSS JOIN range(2), (depts a JOIN depts b ON a.dept < b.dept);
--> 18
SELECT /*+ BROADCAST(b) */ count(*) FROM staff a JOIN staff b ON a.dept <=> b.dept;
--> 6
SELECT title, top FROM depts d, LATERAL (SELECT max(pay) top FROM staff WHERE dept = d.dept) ORDER BY 1;
--> art,
--> law,200.00
--> ops,200.00
SELECT id, x FROM staff LATERAL VIEW OUTER explode(if(id = 1, array(7, 8), array())) e AS x WHERE id < 3 ORDER BY 1, 2;
--> 1,7
--> 1,8
--> 2,

-- Subqueries and common tables
SELECT name FROM staff s WHERE pay = (SELECT max(pay) FROM staff WHERE dept = s.dept) ORDER BY 1;
--> bob
--> cy
SELECT title FROM depts d WHERE NOT EXISTS (SELECT * FROM staff WHERE dept = d.dept);
--> art
SELECT title FROM depts WHERE dept NOT IN (SELECT dept FROM staff);
--> (no rows)
SELECT name FROM staff WHERE (dept, pay) IN (SELECT 10, 200);
--> bob
SELECT name FROM staff WHERE (id, dept) IN ((1, 10), (3, 10));
--> ann
SELECT ((SELECT 1) + 2), ((SELECT 1) UNION (SELECT 1));
--> 3,1
WITH staff (n) AS (SELECT count(*) FROM staff), b AS (WITH c AS (SELECT n + 1 n FROM staff) TABLE c)
SELECT * FROM staff, b;
--> 4,5
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 4) SELECT sum(n) FROM r;
--> 10

-- Grouping
SELECT dept d, count(*), count(DISTINCT pay), sum(pay) FILTER (WHERE id > 1) FROM staff GROUP BY d HAVING count(*) > 1;
--> 10,2,2,200.00
SELECT dept, grouping(dept), count(*) FROM staff GROUP BY ROLLUP (dept) ORDER BY 2, 1;
--> ,0,1
--> 10,0,2
--> 20,0,1
--> ,1,4
SELECT a, b, sum(v), avg(v), sum(v) FILTER (WHERE b = 2) FROM VALUES
  (1, 1, 99999999999999999999.25), (1, 2, -0.5), (1, 2, 2.0), (2, 1, NULL) AS wide(a, b, v)
GROUP BY ROLLUP (a, b) ORDER BY a, b;
--> ,,100000000000000000000.75,33333333333333333333.583333,1.50
--> 1,,100000000000000000000.75,33333333333333333333.583333,1.50
--> 1,1,99999999999999999999.25,99999999999999999999.250000,
--> 1,2,1.50,0.750000,1.50
--> 2,,,,
--> 2,1,,,
SELECT sum(v) FROM VALUES (1, 6e37BD), (2, 6e37BD) AS wide(a, v) GROUP BY ROLLUP (a);
--> error: overflow
SELECT count(*) FROM (SELECT 1 FROM staff GROUP BY dept, pay WITH CUBE);
--> 11
SELECT dept, pay, count(*) FROM staff WHERE id < 3 GROUP BY GROUPING SETS ((dept), (dept, pay), ()) ORDER BY ALL;
--> ,,2
--> 10,,2
--> 10,100.00,1
--> 10,200.00,1
SELECT pay, max(name) FROM staff GROUP BY ALL ORDER BY pay DESC;
--> 200.00,cy
--> 100.00,ann
--> ,di
SELECT count(*), sum(id), collect_list(id) FROM staff WHERE false;
--> 0,,[]
SELECT dept, avg(pay) AS mean, avg(max(id)) OVER () FROM staff GROUP BY dept HAVING avg(id) - 1 < 3 ORDER BY mean + 1;
--> 10,150.000000,2.5
--> 20,200.000000,2.5
SELECT id + 1 - 1, name || '!' FROM staff GROUP BY id + 1, name HAVING id + 1 > 4.1;
--> 4,di!
SELECT first(pay) IGNORE NULLS FROM (SELECT pay FROM staff ORDER BY pay);
--> 100.00

-- Windows
SELECT id, rank() OVER (ORDER BY pay DESC), lag(id, 1, 0) OVER w, sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW),
  count(*) OVER (PARTITION BY dept), last_value(pay) IGNORE NULLS OVER w FROM staff WINDOW w AS (ORDER BY id) ORDER BY id;
--> 1,3,0,1,2,100.00
--> 2,1,1,3,2,200.00
--> 3,1,2,5,1,200.00
--> 4,4,3,7,1,200.00
SELECT id, row_number() OVER (ORDER BY pay, id), count(*) OVER (ORDER BY id RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
  FROM staff ORDER BY id DESC LIMIT 2;
--> 4,1,0
--> 3,4,1

-- Set operations: INTERSECT binds first, and ORDER BY is for the whole.
SELECT 1 x UNION SELECT 2 INTERSECT SELECT 3 UNION ALL SELECT 1 ORDER BY x;
--> 1
--> 1
SELECT dept FROM staff EXCEPT ALL SELECT dept FROM depts ORDER BY 1 NULLS LAST;
--> 10
--> 
SELECT dept FROM depts MINUS SELECT dept FROM staff;
--> 30
(SELECT id FROM staff ORDER BY id DESC LIMIT 1) UNION ALL (VALUES (0)) ORDER BY 1;
--> 0
--> 4
SELECT DISTINCT dept FROM staff ORDER BY dept LIMIT 1 OFFSET 1;
--> 10

-- The columns of a result have Spark's names.
SELECT id + 1, upper(name), s.id, CAST(pay AS INT), 'x', id AS `from` FROM staff s WHERE id = 1;
--> columns: (id + 1),upper(name),id,pay,x,from
SELECT count(*), sum(id) FROM staff;
--> columns: count(1),sum(id)
SELECT * EXCEPT (pay, dept) FROM staff WHERE id = 1;
--> 1,ann
SELECT 1 a, a + 1 b;
--> 1,2
VALUES (1, 'a');
--> columns: col1,col2
SELECT * FROM VALUES 1, 2 ORDER BY col1 DESC;
--> 2
--> 1
FROM staff SELECT name WHERE id = 2;
--> bob

-- In ORDER BY s.q, an alias s comes first if it has that field.
CREATE TEMPORARY VIEW pairs AS
  SELECT id, named_struct('q', id, 'r', id) AS s, named_struct('q', -id) AS other FROM range(3);
SELECT id, other AS s FROM pairs ORDER BY s.q;
--> 2,"{""q"":-2}"
--> 1,"{""q"":-1}"
--> 0,"{""q"":0}"
SELECT id, other AS s FROM pairs s ORDER BY s.q LIMIT 1;
--> 2,"{""q"":-2}"
SELECT -id AS s FROM pairs ORDER BY s.r DESC LIMIT 1;
--> -2
SELECT -id AS p FROM pairs p ORDER BY p.id DESC LIMIT 1;
--> -2
