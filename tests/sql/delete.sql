CREATE TABLE t (id INT, p STRING, x INT) PARTITIONED BY (p) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 'a', 10), (2, 'a', NULL), (3, 'a', 30), (4, 'b', 40), (5, 'b', 50), (6, NULL, 60);
DELETE FROM t WHERE id = 1;
--> status: 0 rows inserted, 0 updated, 1 deleted
DELETE FROM t AS old WHERE old.x > 45 AND p = 'b';
--> status: 1 deleted
DELETE FROM t WHERE id = 99;
--> status: 0 deleted
SELECT id FROM t ORDER BY id;
--> 2
--> 3
--> 4
--> 6
SELECT count(*) FROM t.snapshots;
--> 4

-- Subqueries, correlated and not, and on the table itself.
CREATE TEMPORARY VIEW gone AS SELECT * FROM VALUES (3), (NULL) AS v(id);
DELETE FROM t WHERE id NOT IN (SELECT id FROM gone);
--> status: 0 deleted
DELETE FROM t WHERE EXISTS (SELECT 1 FROM gone WHERE gone.id = t.id);
--> status: 1 deleted
WITH top AS (SELECT max(x) AS x FROM t) DELETE FROM t WHERE x = (SELECT x FROM top);
--> status: 1 deleted
SELECT id FROM t ORDER BY id;
--> 2
--> 4
TRUNCATE TABLE t;
--> status: 2 deleted
SELECT count(*) FROM t.files;
--> 0
DELETE FROM t;
--> status: 0 deleted

-- A row goes only if the condition is true of it, also when the column partitions the table.
CREATE TABLE plain (x INT) TBLPROPERTIES (${properties});
CREATE TABLE parted (x INT) PARTITIONED BY (x) TBLPROPERTIES (${properties});
INSERT INTO plain VALUES (NULL), (7);
INSERT INTO parted VALUES (NULL), (7);
DELETE FROM plain WHERE x NOT IN (5, NULL);
--> status: 0 deleted
DELETE FROM parted WHERE x NOT IN (5, NULL);
--> status: 0 deleted
DELETE FROM plain WHERE NULL;
--> status: 0 deleted
DELETE FROM plain WHERE x <> 5;
DELETE FROM parted WHERE x <> 5;
INSERT INTO plain VALUES (NULL), (7);
INSERT INTO parted VALUES (7);
DELETE FROM plain WHERE NOT (x = 5);
DELETE FROM parted WHERE NOT (x = 5);
INSERT INTO plain VALUES (NULL), (7);
INSERT INTO parted VALUES (7);
DELETE FROM plain WHERE x NOT IN (5, 6);
DELETE FROM parted WHERE x NOT IN (5, 6);
SELECT count(*), count(x) FROM plain;
--> 3,0
SELECT count(*), count(x) FROM parted;
--> 1,0

-- A whole file goes only on proof.
INSERT OVERWRITE plain VALUES (NULL), (5);
DELETE FROM plain WHERE x <> 5;
--> status: 0 deleted
CREATE TABLE reals (d DOUBLE) TBLPROPERTIES (${properties});
INSERT INTO reals VALUES (3.0D), (CAST('NaN' AS DOUBLE));
DELETE FROM reals WHERE d < 4;
SELECT d FROM reals;
--> NaN
CREATE TABLE unmeasured (x INT) TBLPROPERTIES (${properties}, 'write.metadata.metrics.default' = 'none');
INSERT INTO unmeasured VALUES (1), (2), (NULL);
DELETE FROM unmeasured WHERE x > 0;
SELECT count(*), count(x) FROM unmeasured;
--> 1,0
CREATE TABLE prices (d DECIMAL(5, 2), s STRING) TBLPROPERTIES (${properties});
INSERT INTO prices VALUES (5.12, 'aaaaaaaaaaaaaaaab'), (6.00, 'aaaaaaaaaaaaaaaaz');
DELETE FROM prices WHERE d > 5.123;
--> status: 1 deleted
DELETE FROM prices WHERE s = 'aaaaaaaaaaaaaaaa' OR s > 'aaaaaaaaaaaaaaaab';
--> status: 0 deleted

-- Aggregates see deletes, whatever the files' bounds say.
INSERT OVERWRITE plain VALUES (1), (2), (3);
DELETE FROM plain WHERE x = 3;
SELECT count(*), max(x) FROM plain;
--> 2,2

-- Files of an old spec can be changed after the column that it used is dropped.
CREATE TABLE keyed (id INT, k INT) PARTITIONED BY (bucket(8, k)) TBLPROPERTIES (${properties});
INSERT INTO keyed VALUES (1, 34), (2, 34), (3, 34), (4, 1);
ALTER TABLE keyed DROP PARTITION FIELD bucket(8, k);
ALTER TABLE keyed DROP COLUMN k;
DELETE FROM keyed WHERE id IN (1, 4);
UPDATE keyed SET id = 20 WHERE id = 2;
SELECT * FROM keyed ORDER BY id;
--> 3
--> 20

DELETE FROM t WHERE nosuch = 1;
--> error: nosuch
--> at: nosuch
DELETE FROM t WHERE sum(x) > 1;
--> error: aggregate
DELETE t;
--> error: expected FROM
TRUNCATE TABLE t u;
--> error: expected the end
DELETE FROM gone;
--> error: view
DELETE FROM plain WHERE 1 / (x - 2) > 0;
--> error: division by zero
