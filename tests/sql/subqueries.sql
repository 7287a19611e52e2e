CREATE TABLE parts (id INT, bin INT, grade STRING, size BIGINT) TBLPROPERTIES (${properties});
CREATE TABLE audits (bin INT, grade STRING, size BIGINT);
INSERT INTO parts VALUES (1, 1, 'a', 5000000000), (2, 2, NULL, 2), (3, 3, 'a', 3), (4, 4, 'a', 4), (5, 5, 'b', -5);
INSERT INTO audits VALUES (1, 'a', 9), (2, 'b', 9), (3, 'b', 9), (3, 'a', 1), (4, NULL, 9), (5, 'c', -9);

-- NULL is neither equal nor unequal to anything.
SELECT id, EXISTS (SELECT 1 FROM audits a WHERE a.bin = p.bin AND a.grade <> p.grade) FROM parts p ORDER BY id;
--> 1,false
--> 2,false
--> 3,true
--> 4,false
--> 5,true
SELECT id FROM parts p WHERE NOT EXISTS
  (SELECT 1 FROM audits a WHERE a.bin = p.bin AND a.grade <> p.grade AND a.size > p.size) ORDER BY id;
--> 1
--> 2
--> 4
--> 5

-- An aggregate of no rows is still a row.
SELECT id FROM parts p WHERE (SELECT true FROM audits a WHERE a.bin = p.bin + 3 HAVING count(*) = 0) ORDER BY id;
--> 3
--> 4
--> 5

-- A subquery can be the subject of BETWEEN.
SELECT id FROM parts p WHERE (SELECT max(size) FROM audits a WHERE a.bin = p.bin + 3) BETWEEN -9 AND 8.5;
--> 2
SELECT id FROM parts p WHERE (SELECT min(grade) FROM audits a WHERE a.bin = p.bin) NOT BETWEEN 'a' AND 'b';
--> 5
SELECT (SELECT count(*) FROM audits) BETWEEN 1 AND 6.5D;
--> true

-- EXISTS is the function only if what follows is no query.
SELECT EXISTS (((SELECT 1) EXCEPT (SELECT 1)) UNION ALL (SELECT 2)), EXISTS((SELECT array(1, 2)), x -> x > 2);
--> true,false

-- A row can be looked for in a correlated subquery.
SELECT id FROM parts p WHERE (bin, grade) IN (SELECT bin, grade FROM audits a WHERE a.size > p.size - 3) ORDER BY id;
--> 3
SELECT id FROM parts p WHERE (bin, grade) NOT IN (SELECT bin, grade FROM audits a WHERE a.size > p.size - 3) ORDER BY id;
--> 1
--> 5

-- In a correlated set operation, numbers of unlike widths are equal if their values are.
SELECT id, x FROM parts p, LATERAL (SELECT p.size AS x INTERSECT SELECT bin FROM audits) ORDER BY id;
--> 2,2
--> 3,3
--> 4,4
SELECT x FROM parts p, LATERAL (SELECT p.id * 1.5 AS x UNION SELECT 3.000 UNION SELECT 100.25) WHERE id = 2 ORDER BY x;
--> 3.000
--> 100.250

-- What is above a LIMIT or a generator sees just the rows that come out of it.
SELECT count(*) FROM (SELECT bin FROM parts ORDER BY id LIMIT 2) JOIN (SELECT bin FROM audits WHERE size < 5) USING (bin);
--> 0
SELECT count(*) FROM parts LEFT JOIN
  (SELECT bin, explode(array(1, 2, 3)) FROM (SELECT DISTINCT bin FROM audits WHERE bin < 4)) USING (bin);
--> 11

DELETE FROM parts WHERE try_cast(size AS INT) > 3;
DELETE FROM parts p WHERE id = 0 OR EXISTS (SELECT 1 FROM audits a WHERE a.bin = p.bin AND a.grade <> p.grade);
SELECT id FROM parts ORDER BY id;
--> 1
--> 2
