CREATE TABLE t AS SELECT 1 id;
CREATE TEMPORARY VIEW v (n COMMENT 'twice') AS SELECT id * 2 FROM t;
CREATE TEMP VIEW w AS SELECT sum(n) total FROM V;

-- A view reads the table as it is now, by the name that it had where the view was made.
INSERT INTO t VALUES (2);
CREATE TABLE other.t AS SELECT 100 id;
USE other;
SELECT * FROM w;
--> 6
WITH t AS (SELECT 5 id), v AS (SELECT 7 n) SELECT * FROM w;
--> 6
USE default;
CREATE OR REPLACE TEMP VIEW v AS SELECT 10 n;
SELECT w.total FROM w;
--> 10
DESCRIBE v;
--> n,int,
SHOW VIEWS;
--> "",v,true
--> "",w,true

-- A view hides a table of its name, which it may read.
CREATE TEMP VIEW t AS SELECT -id id FROM t;
SELECT (SELECT min(id) FROM t), min(id) FROM default.t;
--> -2,1
INSERT INTO t VALUES (3);
--> error: temporary view
DROP VIEW t;

CREATE TEMP VIEW v AS SELECT 1;
--> error: already exists
CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM w;
--> error: refer to itself
CREATE TEMP VIEW x AS SELECT nope FROM t;
--> error: column nope
CREATE TEMP VIEW x (a, b) AS SELECT 1;
--> error: names 2 columns
SELECT * FROM v VERSION AS OF 1;
--> error: is a view
DROP VIEW v;
SELECT * FROM w;
--> error: in view w
DROP VIEW v;
--> error: does not exist
DROP VIEW IF EXISTS v;

-- A temporary view hides a stored one, whose name no table can take.
CREATE VIEW kept AS SELECT 1 a;
CREATE TABLE kept AS SELECT 2 a;
--> error: a view is already named
CREATE TEMP VIEW kept AS SELECT a + 1 a FROM kept;
SELECT * FROM kept;
--> 2
DROP VIEW kept;
SELECT * FROM kept;
--> 1
