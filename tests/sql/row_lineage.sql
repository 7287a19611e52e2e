-- matrix: format-version = 3
-- matrix: file-format = parquet orc avro
CREATE TABLE t (id INT, v STRING) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
UPDATE t SET v = 'B' WHERE id = 2;
SELECT id, _row_id, _last_updated_sequence_number FROM t ORDER BY id;
--> 1,0,1
--> 2,1,2
--> 3,2,1

-- Rewritten again, rows keep what was stored for them.
DELETE FROM t WHERE id = 1;
MERGE INTO t USING (VALUES (3, 'C'), (4, 'D')) AS s(id, v) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT id, if(id < 4, _row_id, -1), _last_updated_sequence_number FROM t ORDER BY id;
--> 2,1,2
--> 3,2,4
--> 4,-1,4
SELECT _row_id > 2 FROM t WHERE id = 4;
--> true
UPDATE t SET v = 'by id' WHERE _row_id = 1;
SELECT id FROM t WHERE _last_updated_sequence_number = 5;
--> 2

-- The rows of an upgraded table get ids at its next commit, whatever that is.
CREATE TABLE old (id INT) TBLPROPERTIES ('write.update.mode' = '${mode}');
INSERT INTO old VALUES (1), (2), (3);
ALTER TABLE old SET TBLPROPERTIES ('format-version' = '3');
SELECT count(_row_id) FROM old;
--> 0
UPDATE old SET id = 20 WHERE id = 2;
SELECT count(*), count(DISTINCT _row_id) FROM old;
--> 3,3
