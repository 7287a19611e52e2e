-- matrix: format-version = 2 3
-- A small file with many row groups, of which a filter or a delete leaves nothing of the first.
CREATE TABLE t TBLPROPERTIES (${properties}, 'write.parquet.row-group-size-bytes' = 4000)
AS SELECT id, (id * 7919) % 5000 AS scattered, concat('row ', id) AS text, array(id) AS list FROM range(5000);
SELECT size(split_offsets) > 5 FROM t.files;
--> true

SELECT id, text, list[0] FROM t WHERE scattered = (2500 * 7919) % 5000;
--> 2500,row 2500,2500
SELECT id, text, list[0] FROM t WHERE scattered = (1234 * 7919) % 5000;
--> 1234,row 1234,1234

UPDATE t SET scattered = -1 WHERE id = 3000;
SELECT id, text FROM t WHERE scattered < 0;
--> 3000,row 3000
DELETE FROM t WHERE id < 2000;
SELECT count(*), min(id), count_if(text = concat('row ', id) AND list[0] = id) FROM t;
--> 3000,2000,3000
