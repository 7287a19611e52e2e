CREATE TABLE t (id INT NOT NULL, p STRING, d DECIMAL(4,2)) PARTITIONED BY (p) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2.5), (3, NULL, NULL);
--> status: Appended 3 rows in 3 files to local.default.t
INSERT INTO TABLE t (p, id) VALUES ('a', 4);
INSERT INTO t BY NAME SELECT 'b' P, 5 id;
INSERT INTO t PARTITION (p = 'c') SELECT 6, 0.1D;
WITH c AS (SELECT max(id) + 1 id FROM t) INSERT INTO t (SELECT id, 'c', '7' FROM c);
SELECT * FROM t ORDER BY id;
--> 1,a,1.00
--> 2,b,2.50
--> 3,,
--> 4,a,
--> 5,b,
--> 6,c,0.10
--> 7,c,7.00

-- A value that does not fit fails the whole statement.
INSERT INTO t VALUES (8, 'a', 1), (NULL, 'z', 1);
--> error: column id
INSERT INTO t (p) VALUES ('a');
--> error: column id is NOT NULL
INSERT INTO t VALUES (2147483648, 'a', 1);
--> error: column id
INSERT INTO t VALUES (8, 'a', 99.995);
--> error: column d
INSERT INTO t VALUES (8, 'a', double('NaN'));
--> error: column d
INSERT INTO t VALUES ('1.5', 'a', 1);
--> error: column id
INSERT INTO t VALUES (true, 'a', 1);
--> error: column id
INSERT INTO t VALUES (DATE '2024-01-01', 'a', 1);
--> error: column id
INSERT INTO t VALUES (8, array('a'), 1);
--> error: column p
INSERT OVERWRITE t SELECT id, string(id % 5), if(id = 299999, 100, 1) FROM range(300000);
--> error: column d
INSERT INTO t VALUES (8, 'a');
--> error: 2 values to 3 columns
--> hint: id, p, d
INSERT INTO t VALUES (8, 'a', 1), (9, 'a');
--> error: this row has 2 values
--> at: 9,
INSERT INTO t (id, idd) VALUES (8, 8);
--> error: idd
--> at: idd
INSERT INTO t (id, ID) VALUES (8, 8);
--> error: more than one value
INSERT INTO t BY NAME SELECT 8 id, 1 extra;
--> error: extra
INSERT INTO t PARTITION (d = 1) VALUES (8, 'a');
--> error: not an identity partition column
INSERT INTO t.files VALUES (1);
--> error: does not exist
SELECT (SELECT count(*) FROM t), count(*) FROM t.snapshots;
--> 7,5

-- A static overwrite replaces what PARTITION names, or everything.
INSERT OVERWRITE t PARTITION (p = 'a') VALUES (10, 1);
INSERT OVERWRITE t PARTITION (p = NULL) VALUES (11, 1);
INSERT OVERWRITE t PARTITION (p = 'c') SELECT 1, 1 WHERE false;
SELECT id, p FROM t ORDER BY id;
--> 2,b
--> 5,b
--> 10,a
--> 11,
INSERT OVERWRITE TABLE t SELECT id + 1, p, d FROM t WHERE id > 2;
SELECT id, p FROM t ORDER BY id;
--> 6,b
--> 11,a
--> 12,

-- A dynamic one replaces the partitions that it writes to.
SET spark.sql.sources.partitionOverwriteMode = dynamic;
INSERT OVERWRITE t VALUES (20, 'a', 1), (21, NULL, 1), (22, 'new', 1);
INSERT OVERWRITE t SELECT * FROM t WHERE false;
SELECT id, p FROM t ORDER BY id;
--> 6,b
--> 20,a
--> 21,
--> 22,new
WITH RECURSIVE chain AS (
  SELECT 1 n, snapshot_id FROM t.snapshots WHERE parent_id IS NULL
  UNION ALL SELECT n + 1, s.snapshot_id FROM chain JOIN t.snapshots s ON s.parent_id = chain.snapshot_id)
SELECT operation, summary['replace-partitions'], summary['deleted-records'], summary['total-records']
  FROM chain JOIN t.snapshots USING (snapshot_id) WHERE n > 5 ORDER BY n;
--> overwrite,,2,6
--> overwrite,,1,6
--> delete,,2,4
--> overwrite,,4,3
--> overwrite,true,2,4

-- With no partition field left, a dynamic overwrite replaces every row.
ALTER TABLE t DROP PARTITION FIELD p;
INSERT OVERWRITE t VALUES (30, 'a', 1);
SELECT id FROM t;
--> 30

-- A number is stored as it would be cast.
CREATE TABLE mixed (l BIGINT, s STRING, f DOUBLE) TBLPROPERTIES (${properties});
INSERT INTO mixed VALUES (2.9, 1.50, 0.1), (-2.9, 2.25, 1e300), (NULL, NULL, NULL);
SELECT * FROM mixed ORDER BY l;
--> ,,
--> -2,2.25,1.0E300
--> 2,1.50,0.1

CREATE TABLE structs (s STRUCT<a: INT, b: INT>) TBLPROPERTIES (${properties});
INSERT INTO structs VALUES (named_struct('b', 1, 'a', 2));
INSERT INTO structs (s) VALUES (named_struct('b', 3, 'a', 4));
INSERT INTO structs SELECT (5, 6);
SELECT s.a, s.b FROM structs ORDER BY 1;
--> 1,2
--> 3,4
--> 5,6
INSERT INTO structs VALUES (struct(1));
--> error: column s

-- The hint deals rows into so many files, unless the table asks for them to be brought together.
CREATE TABLE dealt TBLPROPERTIES (${properties}) AS SELECT /*+ REPARTITION(3) */ id FROM range(5000);
SELECT min(id), count(_pos) FROM dealt GROUP BY _file ORDER BY 1;
--> 0,1667
--> 1,1667
--> 2,1666
INSERT OVERWRITE dealt SELECT /*+ COALESCE(1), repartition( 9 ) */ * FROM range(2);
SELECT count(*) FROM dealt.files;
--> 2
ALTER TABLE dealt WRITE ORDERED BY id DESC;
INSERT OVERWRITE dealt SELECT /*+ REPARTITION(2) */ * FROM range(4);
SELECT count(*) FROM dealt.files;
--> 1
ALTER TABLE dealt SET TBLPROPERTIES ('write.distribution-mode' = 'none');
INSERT OVERWRITE dealt SELECT /*+ REPARTITION(2) */ * FROM range(4);
SELECT id, _pos FROM dealt ORDER BY id;
--> 0,1
--> 1,1
--> 2,0
--> 3,0
