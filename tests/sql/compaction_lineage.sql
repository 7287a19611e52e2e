-- matrix: format-version = 3
-- matrix: file-format = parquet orc avro
-- Pitfall 33.
CREATE TABLE t (id INT, v STRING) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
UPDATE t SET v = 'B' WHERE id = 2;
CALL system.rewrite_data_files('t', 'sort', 'id DESC', map('rewrite-all', 'true'));
SELECT id, v, _row_id, _last_updated_sequence_number FROM t;
--> 3,c,2,1
--> 2,B,1,2
--> 1,a,0,1
INSERT INTO t VALUES (4, 'd');
SELECT _row_id FROM t WHERE id = 4;
--> $fourth
CALL system.rewrite_manifests('t');
SELECT _row_id, _last_updated_sequence_number FROM t ORDER BY id;
--> 0,1
--> 1,2
--> 2,1
--> ${fourth},4
CALL system.rewrite_data_files('t', options => map('min-input-files', '2', 'use-starting-sequence-number', 'false'));
SELECT _row_id, _last_updated_sequence_number FROM t ORDER BY id;
--> 0,1
--> 1,2
--> 2,1
--> ${fourth},4

-- Rows from before the upgrade get their ids.
CREATE TABLE old AS SELECT id FROM range(3);
ALTER TABLE old SET TBLPROPERTIES ('format-version' = '3');
CALL system.rewrite_data_files('old', options => map('rewrite-all', 'true'));
SELECT count(DISTINCT _row_id) FROM old;
--> 3
