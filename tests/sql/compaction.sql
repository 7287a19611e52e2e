CREATE TABLE t (id INT, p STRING, v STRING) PARTITIONED BY (p) TBLPROPERTIES (${properties});
CALL system.rewrite_data_files('t');
--> columns: rewritten_data_files_count,added_data_files_count,rewritten_bytes_count,failed_data_files_count,removed_delete_files_count
--> 0,0,0,0,0
INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'x'), (3, NULL, 'x');
INSERT INTO t VALUES (4, 'a', 'x'), (5, 'b', 'x'), (6, NULL, 'x');
INSERT INTO t VALUES (7, 'a', 'x'), (8, 'b', 'x');
INSERT INTO t VALUES (9, 'a', 'x');

-- No partition has five files.
CALL system.rewrite_data_files('t');
--> 0,0,0,0,0
SELECT count(*) FROM t.snapshots;
--> 4
INSERT INTO t VALUES (10, 'a', 'x');
SELECT sum(file_size_in_bytes) FROM t.files WHERE partition.p = 'a';
--> $bytes
CALL system.rewrite_data_files(table => 'default.t');
--> 5,1,${bytes},0,0
SELECT operation, summary['added-records'], summary['deleted-records'], summary['total-records'] FROM t.snapshots ORDER BY committed_at DESC LIMIT 1;
--> replace,5,5,10
SELECT id FROM t WHERE p = 'a';
--> 1
--> 4
--> 7
--> 9
--> 10

-- `where` picks files, and all their rows are kept.
CALL system.rewrite_data_files('t', options => map('min-input-files', '2'), where => 'p IS NULL OR t.p = "z"');
SELECT partition.p, count(*) FROM t.files GROUP BY ALL ORDER BY 1;
--> ,1
--> a,1
--> b,3
CALL system.rewrite_data_files('t', options => map('min-input-files', 2), where => 'id >= 5 AND p = \'b\'');
SELECT record_count FROM t.files WHERE partition.p = 'b' ORDER BY 1;
--> 1
--> 2

-- Deletes are applied, and their files go.
DELETE FROM t WHERE id = 4;
UPDATE t SET v = 'y' WHERE id = 5;
CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'));
SELECT content, count(*), sum(record_count) FROM t.files GROUP BY ALL;
--> 0,3,9
SELECT count(*), sum(id), max(v) FROM t;
--> 9,51,y

-- Files of earlier specs and schemas come out in the current ones.
ALTER TABLE t ALTER COLUMN id TYPE BIGINT;
ALTER TABLE t RENAME COLUMN v TO w;
ALTER TABLE t ADD COLUMN s STRUCT<a: INT, b: ARRAY<STRING>>;
ALTER TABLE t DROP PARTITION FIELD p;
ALTER TABLE t ADD PARTITION FIELD truncate(5, id);
INSERT INTO t VALUES (11, 'c', 'z', named_struct('a', 1, 'b', array('q')));
CALL system.rewrite_data_files('t', options => map('min-input-files', '2'));
SELECT spec_id, partition.id_trunc_5, record_count FROM t.files ORDER BY 2, 3;
--> 2,0,3
--> 2,5,5
--> 2,10,1
--> 2,10,1
SELECT id, p, w, s.b[0] FROM t WHERE id IN (3, 5, 11) ORDER BY id;
--> 3,,x,
--> 5,b,y,
--> 11,c,z,q
CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true', 'output-spec-id', '0'));
SELECT spec_id, partition.p, record_count FROM t.files ORDER BY 2;
--> 0,,2
--> 0,a,4
--> 0,b,3
--> 0,c,1

-- Partial progress commits as it goes, and limits cut the work short.
SELECT count(*) FROM t.snapshots;
--> $before
CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true', 'output-spec-id', '0', 'partial-progress.enabled', 'true', 'partial-progress.max-commits', '2'));
SELECT count(*) - ${before} FROM t.snapshots;
--> 2
CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true', 'max-file-group-input-files', '1', 'max-files-to-rewrite', '3', 'rewrite-job-order', 'bytes-desc'));
SELECT count(*) FROM t.files WHERE spec_id = 0;
--> 1
SELECT count(*), sum(id) FROM t;
--> 10,62

-- A file that is too large is split.
CREATE TABLE big TBLPROPERTIES (${properties}) AS SELECT id, md5(CAST(id AS STRING)) AS text FROM range(20000);
CALL system.rewrite_data_files('big', options => map('target-file-size-bytes', '100000'));
SELECT count(*) > 2, max(file_size_in_bytes) < 125000, sum(record_count) FROM big.files;
--> true,true,20000
CALL system.rewrite_data_files('big', options => map('target-file-size-bytes', '100000'));
--> 0,0,0,0,0

-- Pitfall 54: the old files' partition column has been dropped.
CREATE TABLE d (id INT, k INT) PARTITIONED BY (bucket(8, k)) TBLPROPERTIES (${properties});
INSERT INTO d SELECT id, id % 2 FROM range(6);
ALTER TABLE d DROP PARTITION FIELD bucket(8, k);
ALTER TABLE d DROP COLUMN k;
DELETE FROM d WHERE id = 2;
CALL system.rewrite_manifests('d', spec_id => 0);
CALL system.rewrite_data_files('d', options => map('rewrite-all', 'true', 'output-spec-id', '0'));
--> error: not in the schema
CALL system.rewrite_data_files('d', options => map('rewrite-all', 'true'));
SELECT spec_id, record_count FROM d.files;
--> 1,5
SELECT sum(id) FROM d;
--> 13
