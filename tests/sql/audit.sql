CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES (${properties}, 'write.wap.enabled' = 'true');
CREATE TABLE plain (id INT);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'b');

-- With a branch, the session reads its own writes.
SET spark.wap.branch = audit;
SELECT sum(id) FROM t;
--> 6
DELETE FROM t WHERE id = 3;
BEGIN;
INSERT INTO t VALUES (4, 'a');
UPDATE t SET id = 3 WHERE id = 4;
COMMIT;
INSERT INTO t VALUES (10, 'a');
INSERT INTO plain VALUES (1);
SELECT (SELECT sum(id) FROM t), (SELECT sum(id) FROM t.branch_main), (SELECT count(*) FROM plain.branch_main);
--> 16,6,1
SET spark.wap.id = both;
INSERT INTO t VALUES (0, 'a');
--> error: cannot both be set
RESET spark.wap.id;
RESET spark.wap.branch;
SELECT sum(id) FROM t;
--> 6
CALL system.fast_forward('t', 'main', 'audit');
SELECT sum(id) FROM t;
--> 16

-- With an id, each write is a snapshot that no branch has.
SET spark.wap.id = one;
INSERT INTO t VALUES (100, 'a');
--> status: staged as 'one'
SET spark.wap.id = two;
INSERT INTO t VALUES (200, 'c');
SET spark.wap.id = removal;
DELETE FROM t WHERE id = 1;
SET spark.sql.sources.partitionOverwriteMode = dynamic;
SET spark.wap.id = new_b;
INSERT OVERWRITE t VALUES (1000, 'b');
SET spark.wap.id = new_a;
INSERT OVERWRITE t VALUES (2000, 'a');
SET spark.wap.id = twice;
INSERT INTO t VALUES (0, 'a');
INSERT INTO t VALUES (0, 'a');
BEGIN;
INSERT INTO t VALUES (0, 'a');
--> error: cannot be staged
ROLLBACK;
RESET spark.wap.id;
SELECT sum(id) FROM t;
--> 16

SELECT snapshot_id FROM t.snapshots WHERE summary['wap.id'] = 'one';
--> $one
CALL system.publish_changes('t', 'one');
--> columns: source_snapshot_id,current_snapshot_id
--> ${one},${one}
SELECT snapshot_id FROM t.snapshots WHERE summary['wap.id'] = 'two';
--> $two
CALL system.cherrypick_snapshot('t', ${two});
SELECT operation, summary['source-snapshot-id'], summary['published-wap-id'] FROM t.snapshots ORDER BY committed_at DESC LIMIT 1;
--> append,${two},two
SELECT name FROM t.refs ORDER BY 1;
--> audit
--> main
CALL system.publish_changes('t', 'new_b');
SELECT sum(id) FROM t;
--> 1314

CALL system.publish_changes('t', 'one');
--> error: already published
CALL system.cherrypick_snapshot('t', ${two});
--> error: already published
CALL system.publish_changes('t', 'removal');
--> error: only an append or a dynamic overwrite
CALL system.publish_changes('t', 'new_a');
--> error: came first
CALL system.publish_changes('t', 'twice');
--> error: more than one snapshot
CALL system.publish_changes('t', 'none');
--> error: no snapshot was staged
SELECT sum(id) FROM t;
--> 1314

-- What can only change main is refused.
CREATE TABLE guarded TBLPROPERTIES ('write.wap.enabled' = 'true') AS SELECT 1 AS id;
RESET spark.wap.id;
SET spark.wap.branch = audit;
CREATE OR REPLACE TABLE guarded AS SELECT 2 AS id;
--> error: cannot hold it back
RESET spark.wap.branch;
