-- Every way of changing rows works in each file format.
-- matrix: file-format = orc avro
CREATE TABLE t (id INT NOT NULL, part STRING, v DOUBLE) PARTITIONED BY (part) TBLPROPERTIES (${properties});
INSERT INTO t SELECT id, if(id < 5000, 'a', 'b'), id FROM range(10000);
SELECT DISTINCT lower(file_format) = '${file-format}', file_path LIKE '%.${file-format}' FROM t.files;
--> true,true
SELECT m.id.lower_bound, m.id.upper_bound, m.v.value_count, m.v.null_value_count, m.v.nan_value_count
FROM (SELECT readable_metrics AS m FROM t.files) ORDER BY 1;
--> 0,4999,5000,0,0
--> 5000,9999,5000,0,0
SELECT _pos FROM t WHERE id = 9000;
--> 4000
DELETE FROM t WHERE id % 10 = 0;
UPDATE t SET v = -1 WHERE id IN (2049, 9999);
MERGE INTO t USING (VALUES (1, 'a', 0.5), (10, 'c', 1.5)) AS s(id, part, v) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT count(_pos), sum(id) FROM t;
--> 9001,45000010
SELECT * FROM t WHERE v <> id ORDER BY id;
--> 1,a,0.5
--> 10,c,1.5
--> 2049,a,-1.0
--> 9999,b,-1.0
SELECT count(*) FROM t.files WHERE lower(file_format) NOT IN ('${file-format}', 'puffin');
--> 0
SELECT _change_type, count(*) FROM t.changes WHERE id = 20 GROUP BY 1 ORDER BY 1;
--> DELETE,1
--> INSERT,1

-- Formats mix in one table, and compaction leaves the current one.
ALTER TABLE t SET TBLPROPERTIES ('write.format.default' = 'parquet');
INSERT INTO t VALUES (20, 'a', 20);
DELETE FROM t WHERE id = 5001;
SELECT count(DISTINCT file_format) FROM t.data_files;
--> 2
ALTER TABLE t SET TBLPROPERTIES ('write.format.default' = '${file-format}');
CALL system.rewrite_data_files(table => 't', options => map('rewrite-all', 'true'));
SELECT lower(file_format) = '${file-format}', count(*) FROM t.data_files GROUP BY 1;
--> true,3
SELECT count(_pos), sum(id) FROM t;
--> 9001,44995029

-- Columns are found by id, at any depth, and widen.
CREATE TABLE e (a INT, `b c` FLOAT, d DECIMAL(4,1), s STRUCT<x: INT, y: STRING>, l ARRAY<STRUCT<z: INT>>)
  TBLPROPERTIES (${properties});
INSERT INTO e VALUES (1, 1.5, -0.5, struct(2, 'y'), array(struct(3), NULL));
ALTER TABLE e RENAME COLUMN a TO k;
ALTER TABLE e ADD COLUMN a INT FIRST;
ALTER TABLE e ALTER COLUMN k TYPE BIGINT;
ALTER TABLE e ALTER COLUMN `b c` TYPE DOUBLE;
ALTER TABLE e ALTER COLUMN d TYPE DECIMAL(30,1);
ALTER TABLE e DROP COLUMN s.x;
ALTER TABLE e ADD COLUMN s.x INT;
ALTER TABLE e ALTER COLUMN l.element.z TYPE BIGINT;
SELECT a, k, `b c`, d, string(s), string(l) FROM e;
--> ,1,1.5,-0.5,"{y, null}","[{3}, null]"

-- NULL and empty are told apart, over many batches and in long lists.
CREATE TABLE many TBLPROPERTIES (${properties}) AS
  SELECT id, if(id % 3 = 0, NULL, named_struct('b', id % 2 = 0, 'l', array(id, NULL, 0), 'e', if(id % 2 = 0, array(''), NULL),
    'm', map(id, map(string(id), array(id))))) s
  FROM range(30000);
SELECT count(*), count(s), count(s.e), count_if(s.b), count_if(s.e[0] = ''),
  count_if(s.l[0] = id AND s.l[1] IS NULL AND s.m[id][string(id)][0] = id) FROM many;
--> 30000,20000,10000,10000,10000,20000
