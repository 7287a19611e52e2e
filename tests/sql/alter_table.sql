CREATE TABLE t (id INT NOT NULL, v STRING, f FLOAT, d DECIMAL(5,2), s STRUCT<a: INT, b: STRING>,
  l ARRAY<STRUCT<x: INT>>, m MAP<STRING, STRUCT<y: INT>>) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (-1, 'old', 1.5, -5, struct(1, 'b'), array(struct(2)), map('k', struct(3)));

-- A column that is dropped and added again is a new column.
ALTER TABLE t DROP COLUMN v;
ALTER TABLE t ADD COLUMN v STRING COMMENT 'again' AFTER id;
ALTER TABLE t ADD COLUMNS (z INT FIRST, s.c DATE FIRST, l.element.w INT, m.value.u INT AFTER y);
ALTER TABLE t RENAME COLUMN s.a TO aa;
ALTER TABLE t RENAME COLUMN l.element.x TO xx;
ALTER TABLE t DROP COLUMNS (s.b);
ALTER TABLE t DROP COLUMN IF EXISTS nope;
ALTER TABLE t ALTER COLUMN id TYPE BIGINT;
ALTER TABLE t ALTER COLUMN f TYPE DOUBLE;
ALTER TABLE t ALTER COLUMN d TYPE DECIMAL(30,2);
ALTER TABLE t ALTER COLUMN m.value.y TYPE BIGINT;
ALTER TABLE t ALTER COLUMN z AFTER d;
ALTER TABLE t ALTER COLUMN s.aa FIRST;
ALTER TABLE t ALTER COLUMN f COMMENT 'wide';
DESCRIBE t;
--> id,bigint,
--> v,string,again
--> f,double,wide
--> d,"decimal(30,2)",
--> z,int,
--> s,"struct<aa:int,c:date>",
--> l,"array<struct<xx:int,w:int>>",
--> m,"map<string,struct<y:bigint,u:int>>",
SELECT id, v, f, d, z, string(s), string(l), string(m) FROM t WHERE id < 0 AND f = 1.5 AND d < 0 AND s.aa = 1 AND v IS NULL;
--> -1,,1.5,-5.00,,"{1, null}","[{2, null}]","{k -> {3, null}}"
SELECT count(*) FROM t.snapshots;
--> 1

-- Names that are swapped keep their values.
ALTER TABLE t RENAME COLUMN f TO tmp;
ALTER TABLE t RENAME COLUMN d TO f;
ALTER TABLE t RENAME COLUMN tmp TO d;
SELECT f, d FROM t WHERE f < 0;
--> -5.00,1.5

ALTER TABLE t ALTER COLUMN id TYPE INT;
--> error: id
ALTER TABLE t ALTER COLUMN z TYPE STRING;
--> error: z
ALTER TABLE t ALTER COLUMN f TYPE DECIMAL(31,3);
--> error: decimal
ALTER TABLE t ALTER COLUMN z SET NOT NULL;
--> error: z
ALTER TABLE t ADD COLUMN n INT NOT NULL;
--> error: n
ALTER TABLE t ADD COLUMN Z INT;
--> error: already
ALTER TABLE t ADD COLUMN z.q INT;
--> error: struct
ALTER TABLE t ADD COLUMNS (ok INT, n INT AFTER nope);
--> error: nope
ALTER TABLE t RENAME COLUMN z TO id;
--> error: already
ALTER TABLE t DROP COLUMN idd;
--> error: idd
--> hint: id
ALTER TABLE t DROP COLUMN m.key;
--> error: key
ALTER TABLE t DROP COLUMNS s.aa, s.c;
--> error: s
ALTER TABLE nope ADD COLUMN a INT;
--> error: local.default.nope does not exist

ALTER TABLE t SET IDENTIFIER FIELDS id;
SHOW TBLPROPERTIES t ('identifier-fields');
--> identifier-fields,[id]
ALTER TABLE t DROP COLUMN id;
--> error: identifier
ALTER TABLE t ALTER COLUMN id DROP NOT NULL;
--> error: identifier
ALTER TABLE t SET IDENTIFIER FIELDS z;
--> error: z
ALTER TABLE t DROP IDENTIFIER FIELDS id;
ALTER TABLE t ALTER COLUMN id DROP NOT NULL;
INSERT INTO t (z) VALUES (1);
SELECT id FROM t ORDER BY id;
--> 
--> -1

ALTER TABLE t SET TBLPROPERTIES ('a'='1', 'b'='');
ALTER TABLE t UNSET TBLPROPERTIES ('a', 'never set');
SHOW TBLPROPERTIES t ('a');
--> a,Table local.default.t does not have property: a
SHOW TBLPROPERTIES t ('b');
--> b,""
ALTER TABLE t SET TBLPROPERTIES ('write.metadata.metrics.default'='most');
--> error: most
ALTER TABLE t SET TBLPROPERTIES ('commit.retry.num-retries'='-x');
--> error: -x
ALTER TABLE t SET TBLPROPERTIES ('format-version'='3');
INSERT INTO t (z) VALUES (2);
SELECT count(*), count(DISTINCT _row_id) FROM t;
--> 3,3
ALTER TABLE t SET TBLPROPERTIES ('format-version'='2');
--> error: version
ALTER TABLE t UNSET TBLPROPERTIES ('format-version');
--> error: cannot be unset

-- REPLACE COLUMNS makes new columns, even under old names.
CREATE TABLE replaced AS SELECT 1 AS a, 'x' AS b;
ALTER TABLE replaced REPLACE COLUMNS (b STRING, z INT);
SELECT * FROM replaced;
--> columns: b,z
--> ,
ALTER TABLE replaced DROP COLUMNS (b, z);
--> error: cannot drop every column
