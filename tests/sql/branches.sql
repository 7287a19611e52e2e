CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES (${properties});
ALTER TABLE t CREATE TAG early;
--> error: which has no snapshot
ALTER TABLE t CREATE BRANCH empty RETAIN 2 HOURS;
SELECT name, max_reference_age_in_ms FROM t.refs;
--> empty,7200000
INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b');
SELECT count(*) FROM t.branch_empty;
--> 0
SELECT snapshot_id FROM t.refs WHERE name = 'main';
--> $first

-- Every statement that writes can write to a branch, and leaves main alone.
ALTER TABLE t CREATE BRANCH work;
INSERT INTO t.branch_work VALUES (4, 'b');
--> status: t.branch_work
UPDATE t.branch_work SET id = 20 WHERE id = 2;
DELETE FROM default.t.branch_work WHERE id = 1;
MERGE INTO t.branch_work w USING (SELECT id + 1 AS id, p FROM t WHERE id > 1) s ON w.id = s.id WHEN MATCHED AND s.p = 'a' THEN UPDATE SET id = 30 WHEN NOT MATCHED THEN INSERT *;
INSERT OVERWRITE t.branch_work PARTITION (p = 'c') VALUES (5);
SELECT id FROM t.branch_work ORDER BY id;
--> 4
--> 5
--> 20
--> 30
CALL system.rewrite_data_files('t', branch => 'work', options => map('rewrite-all', 'true'));
SELECT count(DISTINCT _file), sum(id) FROM t VERSION AS OF 'work';
--> 3,59
SELECT sum(id), (SELECT count(*) FROM t.history) FROM t;
--> 6,1
BEGIN;
INSERT INTO t.branch_empty VALUES (8, 'x'), (9, 'x');
DELETE FROM t.branch_empty WHERE id = 8;
COMMIT;
SELECT id FROM t.branch_empty;
--> 9
TRUNCATE TABLE t.branch_empty;
SELECT count(*) FROM t.branch_empty;
--> 0

-- Pitfall 55: a column that is added later shows on branches, but not on tags or snapshots.
ALTER TABLE t CREATE TAG `v1.0` AS OF VERSION ${first} RETAIN 7 DAYS;
ALTER TABLE t ADD COLUMN more INT;
SELECT * FROM t VERSION AS OF 'v1.0' LIMIT 0;
--> columns: id,p
SELECT * FROM t VERSION AS OF ${first} LIMIT 0;
--> columns: id,p
SELECT * FROM t.branch_work LIMIT 0;
--> columns: id,p,more
SELECT sum(id) FROM t TIMESTAMP AS OF '2100-01-01 00:00:00';
--> 6

SELECT snapshot_id FROM t.refs WHERE name = 'work';
--> $work
CALL system.fast_forward('t', 'work', 'main');
--> error: work is not an ancestor of main
CALL system.fast_forward('t', 'main', 'work');
--> columns: branch_updated,previous_ref,updated_ref
--> main,${first},${work}
SELECT sum(id) FROM t;
--> 59
CALL system.fast_forward('t', branch => 'fresh', to => 'v1.0');
--> fresh,,${first}
CALL system.fast_forward('t', 'v1.0', 'main');
--> error: is a tag
CALL system.fast_forward('t', 'main', 'nowhere');
--> error: no branch or tag nowhere
SELECT unix_millis(committed_at) FROM t.snapshots WHERE snapshot_id = ${first};
--> $time
CALL system.ancestors_of('t', ${first});
--> columns: snapshot_id,timestamp
--> ${first},${time}

-- Replacing keeps the retention that is not given again.
ALTER TABLE t CREATE OR REPLACE BRANCH kept AS OF VERSION ${first} RETAIN 30 DAYS WITH SNAPSHOT RETENTION 3 SNAPSHOTS 2 DAYS;
ALTER TABLE t REPLACE BRANCH kept WITH SNAPSHOT RETENTION 5 MINUTES;
INSERT INTO t.branch_kept VALUES (1, 'z', 1);
ALTER TABLE t CREATE BRANCH IF NOT EXISTS kept RETAIN 1 DAYS;
SELECT type, max_reference_age_in_ms, min_snapshots_to_keep, max_snapshot_age_in_ms FROM t.refs WHERE name = 'kept';
--> BRANCH,2592000000,3,300000
SELECT sum(id) FROM t.branch_kept;
--> 60

ALTER TABLE t CREATE BRANCH kept;
--> error: branch kept already exists
ALTER TABLE t REPLACE TAG kept;
--> error: kept is a branch, not a tag
ALTER TABLE t REPLACE BRANCH kpet;
--> error: branch kpet does not exist
--> hint: kept
ALTER TABLE t CREATE TAG other AS OF VERSION 7;
--> error: no snapshot with id 7
ALTER TABLE t CREATE TAG other RETAIN 0 DAYS;
--> error: from 1
ALTER TABLE t CREATE TAG other RETAIN 3 WEEKS;
--> error: DAYS, HOURS or MINUTES
INSERT INTO t.branch_none VALUES (1, 'a', 1);
--> error: has no branch none
--> hint: CREATE BRANCH none
INSERT INTO t.`branch_v1.0` VALUES (1, 'a', 1);
--> error: it is a tag
DELETE FROM t.`tag_v1.0`;
--> error: not a branch
ALTER TABLE t DROP BRANCH main;
--> error: main cannot be dropped
ALTER TABLE t DROP BRANCH `v1.0`;
--> error: is a tag
ALTER TABLE t DROP TAG `v1.0`;
ALTER TABLE t DROP TAG `v1.0`;
--> error: does not exist
ALTER TABLE t DROP TAG IF EXISTS `v1.0`;
ALTER TABLE t DROP BRANCH kept;
SELECT name FROM t.refs ORDER BY 1;
--> empty
--> fresh
--> main
--> work

-- A snapshot is not picked twice, though the one that published it has expired.
CREATE TABLE picked AS SELECT 0 AS id;
ALTER TABLE picked CREATE BRANCH side;
INSERT INTO picked.branch_side VALUES (1);
INSERT INTO picked VALUES (2);
SELECT snapshot_id FROM picked.refs WHERE name = 'side';
--> $side
CALL system.cherrypick_snapshot('picked', ${side});
INSERT INTO picked VALUES (3);
CALL system.expire_snapshots('picked', TIMESTAMP '2200-01-01 00:00:00');
CALL system.cherrypick_snapshot('picked', ${side});
--> error: already published

-- Compaction takes a branch from the table's name.
CALL system.rewrite_data_files('default.picked.branch_side', options => map('rewrite-all', 'true'));
SELECT count(DISTINCT _file), count(*) FROM picked.branch_side;
--> 1,2
SELECT count(DISTINCT _file), count(*) FROM picked;
--> 4,4
CALL system.rewrite_data_files('default.picked.branch_side', branch => 'main');
--> error: picks branch side
