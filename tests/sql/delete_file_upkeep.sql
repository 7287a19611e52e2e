CREATE TABLE t (id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition');
CALL system.rewrite_position_delete_files('t');
--> columns: rewritten_delete_files_count,added_delete_files_count,rewritten_bytes_count,added_bytes_count
--> 0,0,0,0
INSERT INTO t SELECT id, id % 2 FROM range(100);
INSERT INTO t SELECT id, id % 2 FROM range(100, 200);
DELETE FROM t WHERE id IN (0, 1, 100, 101);
DELETE FROM t WHERE id IN (2, 3, 102, 103);
CALL system.rewrite_position_delete_files('t');
--> 0,0,0,0
CALL system.rewrite_position_delete_files('t', map('min-input-files', '2'), 'p = 0');
SELECT partition.p, record_count FROM t.delete_files ORDER BY 1;
--> 0,4
--> 1,2
--> 1,2
SELECT operation FROM t.snapshots ORDER BY committed_at DESC LIMIT 1;
--> replace

-- Rows for data files that are gone are dropped.
CALL system.rewrite_data_files('t', options => map('delete-file-threshold', '1'), where => 'id < 100 AND p = 0');
CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'), 'p = 0');
SELECT record_count FROM t.delete_files WHERE partition.p = 0;
--> 2

-- That one is for a single data file, and goes with it.
CALL system.rewrite_data_files('t', options => map('delete-file-threshold', '1'), where => 'id >= 100 AND p = 0');
SELECT count(*) FROM t.delete_files;
--> 2
SELECT count(*), sum(id) FROM t;
--> 192,19488

-- In version 3 they become vectors, and one that a vector has taken over from just goes.
ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3');
DELETE FROM t WHERE id = 5;
CALL system.rewrite_position_delete_files('t');
SELECT file_format, record_count FROM t.delete_files ORDER BY 2;
--> PUFFIN,2
--> PUFFIN,3
CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'));
--> 0,0,0,0
SELECT count(*), sum(id) FROM t;
--> 191,19483

-- Many deleted rows make a file worth rewriting.
CALL system.rewrite_data_files('t');
--> 0,0,0,0,0
DELETE FROM t WHERE id BETWEEN 10 AND 40 AND p = 1;
CALL system.rewrite_data_files('t', options => map('min-file-size-bytes', '0'));
SELECT record_count FROM t.delete_files;
--> 2
CALL system.rewrite_data_files('t', options => map('delete-ratio-threshold', '0.04'));
SELECT count(*) FROM t.delete_files;
--> 0
SELECT count(*) FROM t;
--> 176
CALL system.convert_equality_deletes('t');
--> 0,0,0,0
CALL system.rewrite_position_delete_files('t', map('output-spec-id', '0'));
--> error: no option output-spec-id

-- A file that is for no live data file dangles, though its sequence number does not show it.
CREATE TABLE d (id INT) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition');
INSERT INTO d VALUES (1), (2);
INSERT INTO d VALUES (3), (4);
DELETE FROM d WHERE id IN (1, 3);
CALL system.rewrite_data_files('d', options => map('remove-dangling-deletes', 'true'));
--> 0,0,0,0,0
CALL system.rewrite_data_files('d', options => map('rewrite-all', 'true'));
CALL system.rewrite_data_files('d', options => map('remove-dangling-deletes', 'true'));
--> 0,0,0,0,1
SELECT content, record_count FROM d.files;
--> 0,2
