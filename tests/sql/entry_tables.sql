-- matrix: format-version = 2 3
CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES (${properties});
ALTER TABLE t SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
SELECT * FROM t.entries;
--> columns: status,snapshot_id,sequence_number,file_sequence_number,data_file,readable_metrics
--> (no rows)
SELECT count(*) FROM t.position_deletes;
--> 0
INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a'), (4, 'b');
SELECT snapshot_id FROM t.refs;
--> $first
DELETE FROM t WHERE id IN (1, 3);
DELETE FROM t WHERE p = 'b';

SELECT status, sequence_number, data_file.content, data_file.partition.p FROM t.entries ORDER BY 1;
--> 0,1,0,a
--> 1,2,1,a
--> 2,1,0,b
SELECT status, readable_metrics.id.upper_bound FROM t.entries VERSION AS OF ${first} ORDER BY 2;
--> 1,3
--> 1,4
SELECT count(*), count_if(status = 2) FROM t.all_entries;
--> 5,1
SELECT partition.p, count(*) FROM t.all_data_files GROUP BY 1 ORDER BY 1;
--> a,2
--> b,1
SELECT (SELECT count(*) FROM t.all_files), (SELECT record_count FROM t.all_delete_files);
--> 4,2
SELECT count(*), count(DISTINCT path), count(DISTINCT reference_snapshot_id) FROM t.all_manifests;
--> 5,3,3
SELECT * FROM t.all_files VERSION AS OF ${first};
--> error: no earlier versions

SELECT pos, row IS NULL, partition.p, spec_id, file_path IN (SELECT _file FROM t),
    delete_file_path IN (SELECT file_path FROM t.delete_files)
  FROM t.position_deletes ORDER BY pos;
--> 0,true,a,0,true,true
--> 2,true,a,0,true,true
SELECT pos FROM t.position_deletes WHERE pos > 0 AND file_path > 'a';
--> 2
SELECT count(*) FROM t.position_deletes VERSION AS OF ${first};
--> 0
