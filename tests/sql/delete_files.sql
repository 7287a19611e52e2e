-- Copy-on-write rewrites only the files that hold a changed row.
CREATE TABLE copied (id INT, p INT) PARTITIONED BY (p);
INSERT INTO copied SELECT id, id % 3 FROM range(9);
UPDATE copied SET id = -1 WHERE id * 2 = 8;
SELECT operation, summary['deleted-data-files'], summary['added-data-files'], summary['total-records'] FROM copied.snapshots WHERE parent_id IS NOT NULL;
--> overwrite,1,1,9

-- Positions count a file's rows, whichever row groups are skipped.
CREATE TABLE grouped (id BIGINT) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.parquet.row-group-size-bytes' = '4000');
INSERT INTO grouped SELECT id FROM range(20000);
SELECT size(split_offsets) > 2 FROM grouped.files;
--> true
DELETE FROM grouped WHERE id = 15000;
SELECT file_path FROM grouped.delete_files;
--> $deletes
SELECT pos FROM parquet.`${deletes}`;
--> 15000
SELECT id, _pos FROM grouped WHERE id BETWEEN 14999 AND 15001;
--> 14999,14999
--> 15001,15001

-- By default each data file has one position delete file, and a later one takes the earlier over.
CREATE TABLE t (id INT) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
INSERT INTO t VALUES (10), (11), (12), (13);
INSERT INTO t VALUES (20), (21), (22), (23);
DELETE FROM t WHERE id IN (10, 20);
DELETE FROM t WHERE id = 11;
SELECT file_format, record_count FROM t.delete_files ORDER BY 2;
--> PARQUET,1
--> PARQUET,2

-- One for the partition. After an upgrade, a vector takes its positions for one data file, and it
-- stays for the other.
CREATE TABLE u (id INT) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition');
INSERT INTO u VALUES (10), (11), (12), (13);
INSERT INTO u VALUES (20), (21), (22), (23);
DELETE FROM u WHERE id IN (10, 20);
ALTER TABLE u SET TBLPROPERTIES ('format-version' = '3');
DELETE FROM u WHERE id = 11;
SELECT file_format, record_count, referenced_data_file IS NULL FROM u.delete_files ORDER BY 1;
--> PARQUET,2,true
--> PUFFIN,2,false
SELECT sum(id), count(*) FROM u;
--> 91,5

-- Vectors share a Puffin file, and replacing one keeps the other.
CREATE TABLE v (id INT) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'format-version' = '3');
INSERT INTO v VALUES (10), (11), (12), (13);
INSERT INTO v VALUES (20), (21), (22), (23);
DELETE FROM v WHERE id IN (10, 21);
SELECT count(*), count(DISTINCT file_path), min(content_offset) FROM v.delete_files;
--> 2,1,4
DELETE FROM v WHERE id = 11;
DELETE FROM v WHERE id = 12;
SELECT record_count FROM v.delete_files ORDER BY 1;
--> 1
--> 3
SELECT id FROM v ORDER BY id;
--> 13
--> 20
--> 22
--> 23
SELECT operation, summary['added-dvs'], summary['removed-dvs'], summary['total-position-deletes'] FROM v.snapshots ORDER BY committed_at DESC LIMIT 1;
--> delete,1,1,4

-- A vector goes with its data file.
DELETE FROM v WHERE id < 20;
--> status: 1 deleted
SELECT content, record_count FROM v.files ORDER BY 1;
--> 0,4
--> 1,1

-- Zero is a real sequence number: a delete on a file from version 1 outlives later commits.
CREATE TABLE old (id INT, p STRING) PARTITIONED BY (p)
TBLPROPERTIES ('format-version' = '1', 'write.delete.mode' = 'merge-on-read', 'commit.manifest.min-count-to-merge' = '2');
INSERT INTO old VALUES (1, 'A'), (2, 'A'), (3, 'A'), (4, 'B');
DELETE FROM old WHERE id = 3;
--> status: format version 1 has no delete files
ALTER TABLE old SET TBLPROPERTIES ('format-version' = '2');
DELETE FROM old WHERE id = 1;
DELETE FROM old WHERE p = 'B';
INSERT INTO old VALUES (5, 'A');
INSERT INTO old VALUES (6, 'A');
SELECT id FROM old ORDER BY id;
--> 2
--> 5
--> 6
