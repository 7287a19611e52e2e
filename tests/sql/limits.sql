-- On one thread, the first term of each union fills the LIMIT before the second is read.
SET threads = 1;
CREATE TABLE early (k INT, j INT) TBLPROPERTIES (${properties});
CREATE TABLE late (k INT, j INT) TBLPROPERTIES (${properties});
INSERT INTO early VALUES (1, 1), (1, 1), (1, 1);
INSERT INTO late VALUES (5, 1), (6, 2), (7, 3), (8, 4), (9, 5), (9, 6);

-- Rows that come too late for the LIMIT still match in an outer join.
SELECT k FROM early UNION ALL SELECT late.k FROM early LEFT JOIN late USING (j) ORDER BY k LIMIT 2;
--> 1
--> 1
SELECT k FROM early UNION ALL SELECT late.k FROM early FULL JOIN late USING (j) ORDER BY k LIMIT 2;
--> 1
--> 1

-- And they still count in a total.
SELECT k, 0 AS n FROM early UNION ALL SELECT k, count(*) FROM late GROUP BY ROLLUP (k) ORDER BY k LIMIT 2;
--> ,6
--> 1,0
