CREATE TABLE t (id INT NOT NULL, p STRING, a INT, b INT, s STRUCT<x: INT, inner: STRUCT<y: STRING, z: INT>>, l ARRAY<INT>)
PARTITIONED BY (p) TBLPROPERTIES (${properties});
INSERT INTO t VALUES
  (1, 'a', 1, 2, struct(1, struct('y', 5)), array(1)), (2, 'a', 3, 4, NULL, NULL), (3, 'b', 5, 6, NULL, array());

-- Every value comes from the old row.
UPDATE t SET a = b, b = a WHERE id = 1;
--> status: 0 rows inserted, 1 updated, 0 deleted
UPDATE t AS u SET u.s.inner.z = a * 10, l = array(7, 8) WHERE u.p = 'a';
--> status: 2 updated
SELECT id, a, b, CAST(s AS STRING), CAST(l AS STRING) FROM t ORDER BY id;
--> 1,2,1,"{1, {y, 20}}","[7, 8]"
--> 2,3,4,"{null, {null, 30}}","[7, 8]"
--> 3,5,6,,[]

-- A whole struct is matched by name.
UPDATE t SET s.inner = named_struct('z', 1, 'y', 'new'), b = DEFAULT WHERE id = 3;
SELECT s.inner.y, s.inner.z, b FROM t WHERE id = 3;
--> new,1,

-- A row moves to its new partition.
UPDATE t SET p = 'c' WHERE id = 2;
SELECT id, _partition.p FROM t WHERE p = 'c';
--> 2,c

UPDATE t SET a = (SELECT max(a) FROM t) + (SELECT count(*) FROM t AS o WHERE o.id < t.id) WHERE id IN (SELECT id FROM t WHERE a < 5);
SELECT a FROM t ORDER BY id;
--> 5
--> 6
--> 5
UPDATE t SET a = 2.9;
--> status: 3 updated
SELECT DISTINCT a FROM t;
--> 2

-- An old row gets the table's present partitioning and order, and shows once.
CREATE TABLE seen (id INT, ts TIMESTAMP) PARTITIONED BY (days(ts)) TBLPROPERTIES (${properties});
INSERT INTO seen SELECT id, TIMESTAMP '2026-03-01 10:00:00' FROM range(4);
ALTER TABLE seen REPLACE PARTITION FIELD days(ts) WITH hours(ts);
ALTER TABLE seen WRITE ORDERED BY id DESC;
UPDATE seen SET id = id + 10 WHERE id IN (1, 2);
SELECT id, _spec_id, _pos FROM seen WHERE id > 9 ORDER BY id;
--> 11,1,1
--> 12,1,0
SELECT count(*) FROM seen;
--> 4
SELECT count(*) FROM seen.delete_files WHERE spec_id <> 0 OR partition.ts_day <> DATE '2026-03-01';
--> 0

UPDATE t SET id = NULL WHERE id = 3;
--> error: column id
UPDATE t SET a = 3000000000;
--> error: column a
UPDATE t SET a = 1, A = 2;
--> error: more than one value
UPDATE t SET s.x = 1, s = NULL;
--> error: more than one value
UPDATE t SET l.element = 1;
--> error: inside an array
UPDATE t SET nosuch = 1;
--> error: nosuch
--> at: nosuch
UPDATE t SET a = nosuch WHERE false;
--> error: nosuch
UPDATE t SET a = explode(l);
--> error: explode cannot be a part of an expression
SELECT count(*), sum(a) FROM t;
--> 3,6
