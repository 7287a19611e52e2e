-- Every term of a procedure's where must be one that can pick files.
CREATE TABLE t (id INT, s STRING, at TIMESTAMP, l ARRAY<INT>) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
INSERT INTO t SELECT id, 'east', TIMESTAMP '2026-03-08 12:00:00Z', NULL FROM range(10);
INSERT INTO t SELECT id, 'west', TIMESTAMP '2026-06-01 12:00:00Z', NULL FROM range(10, 20);
DELETE FROM t WHERE id IN (1, 11);

CALL system.rewrite_data_files('t', where => 's = "east" AND id % 2 = 0', options => map('rewrite-all', 'true'));
--> error: where cannot pick files
CALL system.rewrite_data_files('t', where => 'id < 0 OR (s = "east" AND length(s) = 9)');
--> error: where cannot pick files
CALL system.rewrite_data_files('t', where => 'NOT (s = "east" OR size(l) > 1)');
--> error: where cannot pick files
CALL system.rewrite_data_files('t', where => 'id < 5 AND s LIKE "%x"');
--> error: where cannot pick files
CALL system.rewrite_data_files('t', where => 'id < 5 AND s LIKE "e%x"');
--> error: where cannot pick files
CALL system.rewrite_data_files('t', where => 'id < 5 AND id IN (SELECT 7)');
--> error: where cannot pick files
CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'), 's = "east" AND rand() < 0');
--> error: where cannot pick files
SELECT count(*) FROM t.snapshots;
--> 3

-- A column that is no partition picks the delete files of the data files that may match.
CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'), 's = "north"');
--> 0,0,0,0
CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'), 's LIKE "ea%" AND id BETWEEN 0 AND 99');
SELECT summary['removed-delete-files'] FROM t.snapshots WHERE operation = 'replace';
--> 1

-- A day on which the clocks change is a range too.
SET TIME ZONE 'America/New_York';
CALL system.rewrite_data_files('t', where => 'CAST(at AS DATE) = DATE "2026-03-08" AND s IS NOT NULL', options => map('rewrite-all', 'true'));
SELECT record_count FROM t.data_files ORDER BY 1;
--> 9
--> 10

-- A term may use the transforms that the table is partitioned by.
CREATE TABLE b (id INT, day DATE) PARTITIONED BY (bucket(4, id), months(day));
INSERT INTO b SELECT id, add_months(DATE '1970-01-01', int(id % 2)) FROM range(40);
CALL system.rewrite_data_files('b', where => 'system.bucket(4, id) IN (1, 2) AND system.months(day) > 0 AND id >= 0', options => map('rewrite-all', 'true'));
SELECT data_file.partition.id_bucket, data_file.partition.day_month FROM b.entries WHERE sequence_number <> file_sequence_number AND status <> 2 ORDER BY 1;
--> 1,1
--> 2,1
CALL system.rewrite_data_files('b', where => 'system.bucket(8, id) = 1');
--> error: where cannot pick files
