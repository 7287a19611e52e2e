-- matrix: format-version = 3
CREATE TABLE t (id INT NOT NULL DEFAULT -1, s STRING DEFAULT 'it\'s' COMMENT 'a note', d DECIMAL(5, 2) DEFAULT 1.5 NOT NULL, n INT DEFAULT NULL) TBLPROPERTIES (${properties});

-- A write that leaves a column out, or says DEFAULT, gets its default. NULL stays NULL.
INSERT INTO t (id) VALUES (1);
INSERT INTO t BY NAME SELECT NULL s, 2 id;
INSERT INTO t VALUES (3, DEFAULT, 2.25, DEFAULT), (DEFAULT, 'x', DEFAULT, 4);
INSERT INTO t (d, id) VALUES (DEFAULT, 2 + 2);
SELECT * FROM t ORDER BY id;
--> -1,x,1.50,4
--> 1,it's,1.50,
--> 2,,1.50,
--> 3,it's,2.25,
--> 4,it's,1.50,
INSERT INTO t VALUES (DEFAULT, 'x');
--> condition: INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS
INSERT INTO t (id) VALUES (DEFAULT, 1);
--> condition: INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS

-- An added column's default fills the old rows for good. A later one is only for later writes.
ALTER TABLE t ADD COLUMNS (c STRING NOT NULL DEFAULT 'US' AFTER id, e INT);
ALTER TABLE t ALTER COLUMN c SET DEFAULT 'DE';
ALTER TABLE t ALTER COLUMN e SET DEFAULT 7;
INSERT INTO t (id) VALUES (5);
SELECT c, e, count(_pos) FROM t GROUP BY ALL ORDER BY c;
--> DE,7,1
--> US,,5
UPDATE t SET c = DEFAULT, d = DEFAULT WHERE id = 3;
MERGE INTO t USING (VALUES (2), (6), (7)) AS s(id) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET s = DEFAULT
WHEN NOT MATCHED AND s.id = 6 THEN INSERT (id) VALUES (s.id)
WHEN NOT MATCHED THEN INSERT (id, c, e) VALUES (s.id, DEFAULT, NULL);
SELECT id, c, s, d, e FROM t WHERE id IN (2, 3, 6, 7) ORDER BY id;
--> 2,US,it's,1.50,
--> 3,DE,it's,1.50,
--> 6,DE,it's,1.50,7
--> 7,DE,it's,1.50,
ALTER TABLE t ALTER COLUMN c DROP DEFAULT;
INSERT INTO t (id) VALUES (8);
--> error: column c is NOT NULL
INSERT INTO t (id, c) VALUES (8, DEFAULT);
--> error: column c is NOT NULL
--> at: DEFAULT
SELECT count(*) FROM t WHERE c = 'US';
--> 4

-- A field of a struct has its default wherever the struct is not NULL.
CREATE TABLE nested (id INT, p STRUCT<x: INT>) TBLPROPERTIES (${properties});
INSERT INTO nested VALUES (1, named_struct('x', 1)), (2, NULL);
ALTER TABLE nested ADD COLUMN p.y INT DEFAULT 9;
SELECT id, p.y FROM nested ORDER BY id;
--> 1,9
--> 2,

-- A default is cast as a stored value is, once and for all.
SET TIME ZONE 'Europe/Paris';
CREATE TABLE kinds (
  id INT, b BOOLEAN DEFAULT true, l BIGINT DEFAULT -9223372036854775808, f FLOAT DEFAULT 0.1,
  r DOUBLE DEFAULT 1e100, day DATE DEFAULT '1969-12-31', at TIMESTAMP DEFAULT '2024-01-01 01:00:00.000001',
  wall TIMESTAMP_NTZ DEFAULT DATE '2024-02-29', u UUID DEFAULT 'F79C3E09-677C-4BBD-A479-3F349CB785E7',
  x FIXED(2) DEFAULT X'00ff', z DECIMAL(3, 1) DEFAULT CAST(1.26 AS DECIMAL(2, 1))) TBLPROPERTIES (${properties});
INSERT INTO kinds (id) VALUES (1);
SET TIME ZONE 'UTC';
INSERT INTO kinds (id) VALUES (1);
SELECT DISTINCT b, l, f, r, day, at, wall, u, hex(x), z FROM kinds;
--> true,-9223372036854775808,0.1,1.0E100,1969-12-31,2024-01-01 00:00:00.000001,2024-02-29 00:00:00,f79c3e09-677c-4bbd-a479-3f349cb785e7,00FF,1.3

-- Only constants, and only those that the type holds exactly.
ALTER TABLE kinds ADD COLUMN a DATE DEFAULT current_date;
--> error: must be a constant
ALTER TABLE kinds ADD COLUMN a DOUBLE DEFAULT rand();
--> error: must be a constant
ALTER TABLE kinds ADD COLUMN a INT DEFAULT id + 1;
--> error: must be a constant
ALTER TABLE kinds ADD COLUMN a INT DEFAULT (SELECT 1);
--> error: must be a constant
ALTER TABLE kinds ADD COLUMN a INT DEFAULT 1.5;
--> error: exactly
ALTER TABLE kinds ADD COLUMN a DECIMAL(5, 2) DEFAULT 1.005;
--> error: exactly
ALTER TABLE kinds ADD COLUMN a FLOAT DEFAULT 16777217;
--> error: exactly
ALTER TABLE kinds ADD COLUMN a DOUBLE DEFAULT 9007199254740993;
--> error: exactly
ALTER TABLE kinds ADD COLUMN a DATE DEFAULT TIMESTAMP '2024-01-01 10:00:00';
--> error: exactly
ALTER TABLE kinds ADD COLUMN a TIMESTAMP DEFAULT '2024-01-01 10:00:00.0000001';
--> error: exactly
ALTER TABLE kinds ADD COLUMN a INT DEFAULT 3000000000;
--> error: column a
ALTER TABLE kinds ADD COLUMN a INT DEFAULT 'x';
--> error: column a
ALTER TABLE kinds ADD COLUMN a DOUBLE DEFAULT 'NaN';
--> error: no such number
ALTER TABLE kinds ADD COLUMN a FIXED(2) DEFAULT X'00';
--> error: must have 2 bytes
ALTER TABLE kinds ADD COLUMN a INT NOT NULL DEFAULT NULL;
--> error: cannot be NULL
ALTER TABLE kinds ADD COLUMN a ARRAY<INT> DEFAULT '[1]';
--> error: can only be NULL
ALTER TABLE kinds ADD COLUMN a STRUCT<b: INT DEFAULT 1>;
--> error: not supported here
ALTER TABLE kinds ADD COLUMN a INT DEFAULT;
--> error: expected a constant
ALTER TABLE kinds ALTER COLUMN z SET DEFAULT 0.25;
--> error: exactly
--> at: 0.25

CREATE TABLE old (id INT DEFAULT 1);
--> error: needs format version 3
CREATE TABLE old (id INT DEFAULT NULL);
ALTER TABLE old ADD COLUMN a INT DEFAULT 1;
--> error: needs format version 3
ALTER TABLE old ALTER COLUMN id SET DEFAULT 1;
--> error: needs format version 3
INSERT INTO old VALUES (DEFAULT);
SELECT id IS NULL FROM old;
--> true

-- The time at which a default is set must not decide it.
CREATE TABLE timed (at TIMESTAMP DEFAULT TIMESTAMP 'now') TBLPROPERTIES ('format-version' = '3');
--> condition: INVALID_DEFAULT_VALUE.NOT_CONSTANT
CREATE TABLE timed (day DATE DEFAULT DATE 'epoch', word STRING DEFAULT 'today') TBLPROPERTIES ('format-version' = '3');
ALTER TABLE timed ALTER COLUMN day SET DEFAULT CAST('to' || 'day' AS DATE) + 1;
--> error: cannot depend on the current time
INSERT INTO timed VALUES (DEFAULT, DEFAULT);
SELECT * FROM timed;
--> 1970-01-01,today
