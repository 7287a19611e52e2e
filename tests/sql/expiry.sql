-- Pitfall 42.
CREATE TABLE t (id INT) TBLPROPERTIES (${properties});
CALL system.expire_snapshots('t');
--> columns: deleted_data_files_count,deleted_position_delete_files_count,deleted_equality_delete_files_count,deleted_manifest_files_count,deleted_manifest_lists_count,deleted_statistics_files_count
--> 0,0,0,0,0,0
INSERT INTO t VALUES (1);
ALTER TABLE t CREATE TAG one;
INSERT OVERWRITE t VALUES (2);
SELECT snapshot_id FROM t.refs WHERE name = 'main';
--> $second
INSERT OVERWRITE t VALUES (3);
ALTER TABLE t CREATE BRANCH side WITH SNAPSHOT RETENTION 2 SNAPSHOTS;
INSERT OVERWRITE t VALUES (4);
SELECT snapshot_id FROM t.refs WHERE name = 'main';
--> $fourth
INSERT OVERWRITE t VALUES (5);

-- All are younger than five days.
CALL system.expire_snapshots('t');
--> 0,0,0,0,0,0
CALL system.expire_snapshots('t', TIMESTAMP '2100-01-01 00:00:00', 2);
--> 0,0,0,0,0,0
CALL system.expire_snapshots('t', TIMESTAMP '2100-01-01 00:00:00', dry_run => true);
--> 1,0,0,2,1,0
SELECT id FROM t VERSION AS OF ${fourth};
--> 4
CALL system.expire_snapshots(table => 't', older_than => TIMESTAMP '2100-01-01 00:00:00', retain_last => 1);
--> 1,0,0,2,1,0
SELECT (SELECT id FROM t.tag_one), (SELECT id FROM t VERSION AS OF ${second}), (SELECT id FROM t.branch_side), (SELECT id FROM t);
--> 1,2,3,5
SELECT id FROM t VERSION AS OF ${fourth};
--> error: has no snapshot
-- The log starts after the gap, so no time finds the wrong snapshot.
SELECT count(*) FROM t.history;
--> 1

CALL system.expire_snapshots('t', snapshot_ids => array(${second}));
--> 1,0,0,2,1,0
SELECT snapshot_id FROM t.refs WHERE name = 'one';
--> $first
CALL system.expire_snapshots('t', snapshot_ids => array(${first}));
--> error: one points at it
CALL system.expire_snapshots('t', snapshot_ids => array(7));
--> error: no snapshot with id 7
CALL system.expire_snapshots('t', retain_last => 0);
--> error: 1 or more

-- The table's properties are the defaults, and refs have a life too.
ALTER TABLE t REPLACE TAG one AS OF VERSION ${first} RETAIN 1 DAYS;
ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0', 'history.expire.min-snapshots-to-keep' = '2', 'history.expire.max-ref-age-ms' = '0');
INSERT INTO t VALUES (6);
INSERT INTO t VALUES (7);
CALL system.expire_snapshots('t');
SELECT name FROM t.refs ORDER BY 1;
--> main
--> one
SELECT count(*) FROM t.snapshots;
--> 3
SELECT sum(id) FROM t;
--> 18

-- Pitfall 45.
ALTER TABLE t SET TBLPROPERTIES ('gc.enabled' = 'false');
CALL system.expire_snapshots('t');
--> error: gc.enabled=false
CALL system.remove_orphan_files('t');
--> error: gc.enabled=false

-- Pitfall 43: a delete that was rolled back, and a staged snapshot that was picked.
CREATE TABLE u (id INT) TBLPROPERTIES (${properties}, 'write.wap.enabled' = 'true');
INSERT INTO u VALUES (1);
SELECT snapshot_id FROM u.snapshots;
--> $base
DELETE FROM u;
CALL system.rollback_to_snapshot('u', ${base});
SET spark.wap.id = later;
INSERT INTO u VALUES (2);
RESET spark.wap.id;
INSERT INTO u VALUES (3);
CALL system.publish_changes('u', 'later');
CALL system.expire_snapshots('u', TIMESTAMP '2100-01-01 00:00:00');
--> 0,0,0,2,4,0
SELECT sum(id) FROM u;
--> 6

-- Old schemas and specs go on request, but not while files need them.
CREATE TABLE v (id INT, k INT) PARTITIONED BY (k) TBLPROPERTIES (${properties});
INSERT INTO v VALUES (1, 1);
ALTER TABLE v DROP PARTITION FIELD k;
ALTER TABLE v DROP COLUMN k;
INSERT INTO v VALUES (2);
CALL system.expire_snapshots('v', TIMESTAMP '2100-01-01 00:00:00', clean_expired_metadata => true);
DELETE FROM v WHERE id = 1;
INSERT INTO v VALUES (3);
CALL system.rewrite_manifests('v', spec_id => 0);
--> 0,0
CALL system.expire_snapshots('v', TIMESTAMP '2100-01-01 00:00:00', clean_expired_metadata => true);
CALL system.rewrite_manifests('v', spec_id => 0);
--> error: no partition spec with id 0
SELECT sum(id) FROM v;
--> 5

CALL system.remove_orphan_files('v');
--> columns: orphan_file_location
--> (no rows)
CALL system.remove_orphan_files('v', current_timestamp() - INTERVAL 23 HOURS);
--> error: 24 hours
CALL system.remove_orphan_files('v', prefix_mismatch_mode => 'maybe');
--> error: ERROR, IGNORE or DELETE
