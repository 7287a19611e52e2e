CREATE TABLE t (id INT, a INT, b INT) PARTITIONED BY (a, b) TBLPROPERTIES (${properties});
CALL system.rewrite_manifests('t');
--> columns: rewritten_manifests_count,added_manifests_count
--> 0,0
INSERT INTO t VALUES (1, 1, 2), (2, 2, 1);
CALL system.rewrite_manifests('t');
--> 0,0
INSERT INTO t VALUES (3, 1, 1), (4, 2, 2), (5, 2, 2);
INSERT INTO t VALUES (6, 1, 2);
CALL system.rewrite_manifests('t', false);
--> status: use_caching tunes Spark
--> 3,1
SELECT added_data_files_count, existing_data_files_count FROM t.manifests;
--> 0,5
SELECT operation, summary['total-records'], summary['manifests-replaced'] FROM t.snapshots ORDER BY committed_at DESC LIMIT 1;
--> replace,6,3
DELETE FROM t WHERE id = 4;

-- One entry to a manifest shows their order.
ALTER TABLE t SET TBLPROPERTIES ('commit.manifest.target-size-bytes' = '1');
CALL system.rewrite_manifests('t', sort_by => array('b'));
SELECT partition.b, partition.a FROM t.data_files;
--> 2,2
--> 2,1
--> 2,1
--> 1,2
--> 1,1
SELECT count(*), sum(id) FROM t;
--> 5,17

-- Only one spec's manifests are rewritten.
ALTER TABLE t UNSET TBLPROPERTIES ('commit.manifest.target-size-bytes');
ALTER TABLE t DROP PARTITION FIELD b;
CALL system.rewrite_manifests('t');
--> 0,0
CALL system.rewrite_manifests('t', spec_id => 0);
SELECT count(*) FROM t.manifests WHERE content = 0;
--> 1
SELECT count(*), sum(id) FROM t;
--> 5,17
CALL system.rewrite_manifests('t', spec_id => 9);
--> error: no partition spec with id 9
CALL system.rewrite_manifests('t', sort_by => array('id'));
--> error: has no field id
