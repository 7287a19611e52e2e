CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
CALL system.compute_partition_stats('t');
--> columns: partition_statistics_file
--> (no rows)
INSERT INTO t VALUES (1, 'b'), (2, 'b'), (3, 'b'), (4, 'a'), (5, NULL);
SELECT snapshot_id FROM t.snapshots;
--> $first
DELETE FROM t WHERE id = 1;
ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3');
ALTER TABLE t ADD PARTITION FIELD truncate(10, id);
INSERT INTO t VALUES (11, 'b'), (12, 'b'), (13, 'b');
DELETE FROM t WHERE id IN (11, 12);

-- Rows are sorted by the partition of all specs, with NULL first.
CALL system.compute_partition_stats('t');
--> $file
SELECT `partition`.p, `partition`.id_trunc_10, spec_id, data_record_count, data_file_count, position_delete_record_count, position_delete_file_count, dv_count, last_updated_snapshot_id = ${first} FROM parquet.`${file}`;
--> ,,0,1,1,0,0,0,true
--> a,,0,1,1,0,0,0,true
--> b,,0,3,1,1,1,0,false
--> b,10,1,3,1,2,0,1,false
SELECT sum(total_data_file_size_in_bytes) = (SELECT sum(file_size_in_bytes) FROM t.data_files) FROM parquet.`${file}`;
--> true
CALL system.compute_partition_stats('t');
--> ${file}

CALL system.compute_partition_stats(table => 't', snapshot_id => ${first});
--> $earlier
SELECT count(*), sum(data_record_count), sum(position_delete_record_count) FROM parquet.`${earlier}`;
--> 3,5,0
CALL system.compute_partition_stats('t', 1);
--> error: snapshot

-- The file goes with its snapshot.
CALL system.expire_snapshots('t', TIMESTAMP '2999-01-01');
SELECT * FROM parquet.`${earlier}`;
--> error: does not exist
SELECT count(*) FROM parquet.`${file}`;
--> 4

CREATE TABLE plain AS SELECT 1 AS id;
CALL system.compute_partition_stats('plain');
--> error: table local.default.plain is not partitioned

CREATE TABLE sketched (id INT, tags ARRAY<INT>, s STRUCT<a: STRING>);
CALL system.compute_table_stats('sketched');
--> (no rows)
INSERT INTO sketched VALUES (1, NULL, NULL);
CALL system.compute_table_stats('sketched', columns => array('s.a'));
CALL system.compute_table_stats('sketched', columns => array('tags'));
--> error: has no statistics
CALL system.compute_table_stats('sketched', columns => array('tags.element'));
--> error: inside an array or a map

CREATE TABLE shapes (`a.b` INT, g GEOMETRY(4326)) TBLPROPERTIES ('format-version' = '3');
INSERT INTO shapes VALUES (1, NULL);
CALL system.compute_table_stats('shapes');
CALL system.compute_table_stats('shapes', columns => array('a.b'));
CALL system.compute_table_stats('shapes', columns => array('g'));
--> error: has no statistics
