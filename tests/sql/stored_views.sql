CREATE NAMESPACE shop;
CREATE NAMESPACE other;
CREATE TABLE shop.t (id INT, name STRING) PARTITIONED BY (id);
CREATE TABLE other.t AS SELECT 100 id;
USE shop;
CREATE VIEW v (n COMMENT 'twice', who) COMMENT 'all of it' TBLPROPERTIES ('k' = 'a') AS SELECT id * 2, name FROM t;
--> status: Created view local.shop.v
CREATE VIEW other.w AS SELECT sum(n) total FROM v;

-- A view reads its tables as they are now, by the names that they had where it was made.
INSERT INTO t VALUES (1, 'a'), (2, 'b');
USE other;
SELECT * FROM shop.v ORDER BY n;
--> columns: n,who
--> 2,a
--> 4,b
CREATE TEMP VIEW v AS SELECT 1000 n;
WITH t AS (SELECT 5 id) SELECT w.total FROM w;
--> 6
SHOW VIEWS;
--> other,w,false
--> "",v,true
CREATE VIEW x AS SELECT * FROM v;
--> error: cannot read temporary view v
CREATE VIEW x AS SELECT * FROM read_csv('${folder}/a.csv');
--> error: cannot read files
DROP VIEW v;
USE shop;

SHOW VIEWS IN other LIKE 'x*';
--> (no rows)
SHOW TABLES;
--> shop,t,false
DESCRIBE v;
--> n,int,twice
--> who,string,""
SHOW COLUMNS IN v;
--> n
--> who
SHOW TBLPROPERTIES v;
--> format-version,1
--> k,a
--> location,${tables}/shop/v
--> provider,iceberg
SHOW CREATE TABLE v;
--> "CREATE VIEW local.shop.v (
-->   n COMMENT 'twice',
-->   who)
--> COMMENT 'all of it'
--> TBLPROPERTIES (
-->   'format-version' = '1',
-->   'k' = 'a',
-->   'location' = '${tables}/shop/v',
-->   'provider' = 'iceberg')
--> AS
--> SELECT id * 2, name FROM t
--> "

-- Properties, which a replacement keeps.
ALTER VIEW v SET TBLPROPERTIES ('k' = 'b', 'gone' = 'x');
ALTER VIEW v UNSET TBLPROPERTIES ('gone');
ALTER VIEW v UNSET TBLPROPERTIES ('gone');
--> error: no property gone
ALTER VIEW v UNSET TBLPROPERTIES IF EXISTS ('gone');
ALTER VIEW v SET TBLPROPERTIES ('location' = '/x');
--> error: reserved
ALTER VIEW v SET TBLPROPERTIES ('version.history.num-entries' = '0');
--> error: version.history.num-entries
CREATE OR REPLACE VIEW v AS SELECT id n FROM t;
--> status: Replaced view
SHOW TBLPROPERTIES v ('k');
--> k,b
ALTER VIEW v AS SELECT id + 10 n FROM t;
SELECT * FROM other.w;
--> 23
CREATE OR REPLACE VIEW v AS SELECT id n FROM t;
SELECT * FROM other.w;
--> 3

-- Cycles are refused, and so is reading one that renaming made.
CREATE OR REPLACE VIEW v AS SELECT (SELECT total FROM other.w) n;
--> error: local.shop.v -> local.other.w -> local.shop.v
ALTER VIEW v AS SELECT * FROM v;
--> error: refer to itself
CREATE VIEW outer_v AS SELECT * FROM v;
ALTER VIEW v RENAME TO other.kept;
ALTER VIEW outer_v RENAME TO v;
SELECT * FROM v;
--> error: refer to itself
DROP VIEW v;
SELECT * FROM other.w;
--> error: in view local.other.w: table local.shop.v does not exist
ALTER VIEW other.kept RENAME TO shop.v;

-- Tables and views share their names, and nothing else.
CREATE VIEW v AS SELECT 1 a;
--> error: a view is already named
CREATE VIEW IF NOT EXISTS v AS SELECT 1 a;
--> status: already exists
CREATE OR REPLACE VIEW t AS SELECT 1 a;
--> error: table local.shop.t already exists
ALTER VIEW v RENAME TO t;
--> error: already exists
ALTER TABLE t RENAME TO v;
--> error: a view is already named
INSERT INTO v VALUES (1);
--> error: is a view, not a table
DROP TABLE v;
--> error: is a view, not a table
DROP VIEW t;
--> error: is a table, not a view
ALTER VIEW nope SET TBLPROPERTIES ('a' = 'b');
--> error: view local.shop.nope does not exist
DROP VIEW IF EXISTS nope;
SELECT * FROM v VERSION AS OF 1;
--> error: no earlier versions
CREATE VIEW history AS SELECT count(*) n FROM shop.t.snapshots;
SELECT * FROM shop.history;
--> 1
CREATE VIEW x (a, b) AS SELECT 1;
--> error: names 2 columns
CREATE VIEW x AS SELECT 1 a, 2 A;
--> error: more than once
CREATE VIEW x AS SELECT nope FROM t;
--> error: nope
BEGIN;
DROP VIEW v;
--> error: inside a transaction
ROLLBACK;

-- The stored names and types stay, and the query's columns are taken by position.
CREATE TABLE changing (a INT, b BIGINT, c INT);
INSERT INTO changing VALUES (1, 2, 3);
CREATE VIEW star AS SELECT * FROM changing;
ALTER TABLE changing RENAME COLUMN a TO first;
ALTER TABLE changing ADD COLUMN d INT;
ALTER TABLE changing DROP COLUMN b;
SELECT *, typeof(b) kind FROM star;
--> columns: a,b,c,kind
--> 1,3,,bigint
ALTER TABLE changing ALTER COLUMN first TYPE BIGINT;
SELECT * FROM star;
--> error: its column a is int, but its query now gives bigint
--> hint: CREATE OR REPLACE VIEW
ALTER TABLE changing DROP COLUMN d;
SELECT * FROM star;
--> error: it has 3 columns, but its query now has 2
DESCRIBE star;
--> a,int,""
--> b,bigint,""
--> c,int,""

CREATE TABLE money (d DECIMAL(3, 1));
CREATE VIEW cents AS SELECT d FROM money;
ALTER TABLE money ALTER COLUMN d TYPE DECIMAL(9, 1);
INSERT INTO money VALUES (12.5);
SELECT * FROM cents;
--> 12.5
INSERT INTO money VALUES (100);
SELECT * FROM cents;
--> error: 100

-- A view is a source like any other.
MERGE INTO other.t USING v ON t.id = v.n WHEN NOT MATCHED THEN INSERT (id) VALUES (v.n);
SELECT sum(id) FROM other.t;
--> 103

DROP TABLE other.t;
DROP NAMESPACE other;
--> error: not empty
DROP NAMESPACE other CASCADE;
SELECT * FROM other.w;
--> error: does not exist

-- A view keeps the types that Spark has no name for.
CREATE NAMESPACE kinds;
CREATE TABLE kinds.t (f FIXED(2), u UUID, m TIME, a ARRAY<FIXED(1)>);
INSERT INTO kinds.t VALUES (X'00FF', '00000000-0000-0000-0000-000000000001', '01:02:03'::TIME, array(X'07'));
CREATE VIEW kinds.v AS TABLE kinds.t;
SELECT hex(f), u, m, hex(a[0]) FROM kinds.v;
--> 00FF,00000000-0000-0000-0000-000000000001,01:02:03,07
