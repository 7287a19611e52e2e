CREATE TABLE t (id INT, site STRING) PARTITIONED BY (site) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, NULL);

-- REPLACE WHERE is one snapshot, and its query sees the rows that it replaces.
INSERT INTO t REPLACE WHERE site = 'a' SELECT id + 10, site FROM t WHERE site = 'a';
--> status: 2 rows inserted, 0 updated, 2 deleted
INSERT INTO t REPLACE WHERE id = 11 OR site > 'a' VALUES (5, 'c');
SELECT * FROM t ORDER BY id;
--> 4,
--> 5,c
--> 12,a
SELECT count(*) FROM t.snapshots;
--> 3
INSERT INTO t REPLACE WHERE true SELECT 1 / (id - 4), site FROM t;
--> condition: DIVIDE_BY_ZERO
INSERT INTO t REPLACE WHERE id = 5 SELECT * FROM t WHERE false;
SELECT sum(id) FROM t;
--> 16

-- Options hold for one write.
INSERT INTO t WITH ('write-format' = 'avro', 'compression-codec' = 'snappy', 'snapshot-property.Job' = 'nightly') VALUES (6, 'd');
INSERT INTO t VALUES (7, 'e');
SELECT partition.site, file_format FROM t.data_files WHERE partition.site > 'c' ORDER BY 1;
--> d,AVRO
--> e,PARQUET
UPDATE t WITH ('write-format' = 'orc', 'snapshot-property.Job' = 'repair') SET id = 8 WHERE id = 7;
SELECT count(*) FROM t.data_files WHERE file_format = 'ORC';
--> 1
SELECT summary['Job'] FROM t.snapshots WHERE summary['Job'] IS NOT NULL ORDER BY 1;
--> nightly
--> repair
INSERT OVERWRITE t WITH ('overwrite-mode' = 'dynamic') VALUES (9, 'd');
SELECT id FROM t ORDER BY id;
--> 4
--> 8
--> 9
--> 12
INSERT INTO t WITH ('write-format' = 'csv') VALUES (1, 'a');
--> error: write option write-format must be
INSERT INTO t WITH ('write-formt' = 'orc') VALUES (1, 'a');
--> error: is not supported
--> hint: write-format
INSERT INTO t WITH ('snapshot-property.total-records' = '0') VALUES (1, 'a');
--> error: Iceberg's own entry
INSERT INTO t WITH ('snapshot-property.source-snapshot-id' = 'x') VALUES (1, 'a');
--> error: Iceberg's own entry
INSERT INTO t WITH ('overwrite-mode' = 'dynamc') VALUES (1, 'a');
--> error: write option overwrite-mode must be
INSERT OVERWRITE t WITH ('overwrite-mode' = 'dynamic', 'OVERWRITE-MODE' = 'static') VALUES (1, 'a');
--> error: is given twice
INSERT INTO t WITH ('write-format' = 'orc', 'compression-level' = '3') VALUES (1, NULL);
--> status: compression-level has no effect on orc files

-- A row whose condition is NULL stays.
INSERT INTO t REPLACE WHERE site <> 'a' VALUES (2, 'a');
SELECT id FROM t ORDER BY id;
--> 1
--> 2
--> 4
--> 12

CREATE TABLE m (id INT, n INT, note STRING, s STRUCT<a: INT>) TBLPROPERTIES (${properties});
INSERT INTO m VALUES (1, 1, 'one', named_struct('a', 1)), (2, 2, 'two', NULL);
CREATE TEMPORARY VIEW news AS SELECT * FROM VALUES
  (1, 5000000000, named_struct('a', 5, 'b', 'x'), 'red', 1.5), (3, 3, NULL, 'blue', 2.5) AS v(id, n, s, colour, size);

-- A statement that fails changes no column.
MERGE WITH SCHEMA EVOLUTION INTO m USING news ON m.id = news.id WHEN MATCHED AND 1 / (m.n - 1) > 0 THEN UPDATE SET *;
--> condition: DIVIDE_BY_ZERO
SELECT * FROM m WHERE false;
--> columns: id,n,note,s
-- Only a column that is copied under its own name is added.
MERGE WITH SCHEMA EVOLUTION INTO m USING news ON m.id = news.id WHEN MATCHED THEN UPDATE SET size = news.size + 1;
--> error: size
MERGE WITH SCHEMA EVOLUTION INTO m USING news ON m.id = news.id WHEN MATCHED THEN UPDATE SET m.colour = news.colour;
SELECT * FROM m WHERE false;
--> columns: id,n,note,s,colour
MERGE WITH SCHEMA EVOLUTION INTO m USING news ON m.id = news.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT id, n, note, s.a, s.b, colour, size FROM m ORDER BY id;
--> 1,5000000000,one,5,x,red,1.5
--> 2,2,two,,,,
--> 3,3,,,,blue,2.5
SELECT count(*) FROM m.snapshots;
--> 3

-- A field that the source lacks stays as it is.
MERGE WITH SCHEMA EVOLUTION INTO m USING (SELECT id, named_struct('c', id) AS s FROM VALUES (1), (4) AS v(id)) AS x ON m.id = x.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT id, s.a, s.b, s.c FROM m WHERE id IN (1, 4) ORDER BY id;
--> 1,5,x,1
--> 4,,,4

BEGIN;
MERGE WITH SCHEMA EVOLUTION INTO m USING (SELECT 2 AS id, true AS seen) x ON m.id = x.id WHEN MATCHED THEN UPDATE SET *;
SELECT id FROM m WHERE seen;
--> 2
ROLLBACK;
SELECT seen FROM m;
--> error: does not exist

-- A column that the table gains does not make the source's ambiguous.
MERGE WITH SCHEMA EVOLUTION INTO m USING (SELECT 2 AS k, 'U' AS op) x ON id = k
WHEN MATCHED AND op = 'U' AND m.op IS NULL THEN UPDATE SET op = op;
SELECT id, op FROM m WHERE op IS NOT NULL;
--> 2,U

-- A field that no table can hold is not dropped in silence.
MERGE WITH SCHEMA EVOLUTION INTO m USING (SELECT 1 AS id, named_struct('a', 1, 'i', INTERVAL 1 DAY) AS s) x ON m.id = x.id
WHEN MATCHED THEN UPDATE SET *;
--> error: does not convert

-- A map's values widen, and its keys are cast.
CREATE TABLE counts (id INT, m MAP<INT, INT>) TBLPROPERTIES (${properties});
MERGE WITH SCHEMA EVOLUTION INTO counts USING (SELECT 1 AS id, map(1L, 5000000000) AS m) x ON counts.id = x.id
WHEN NOT MATCHED THEN INSERT *;
SELECT typeof(m), m[1] FROM counts;
--> "map<int,bigint>",5000000000

-- No change is made that would keep Spark from reading the table.
CREATE TABLE days (id INT, day DATE) TBLPROPERTIES ('format-version' = '3');
MERGE WITH SCHEMA EVOLUTION INTO days USING (SELECT 1 AS id, localtimestamp() AS day) x ON days.id = x.id
WHEN NOT MATCHED THEN INSERT *;
--> error: cannot widen day to a timestamp
MERGE WITH SCHEMA EVOLUTION INTO days USING (SELECT id, _file FROM counts) x ON days.id = x.id
WHEN NOT MATCHED THEN INSERT *;
--> error: cannot add column _file
