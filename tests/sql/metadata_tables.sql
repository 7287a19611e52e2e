CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) TBLPROPERTIES (${properties});
SELECT * FROM t.snapshots;
--> columns: committed_at,snapshot_id,parent_id,operation,manifest_list,summary
--> (no rows)
SELECT * FROM t.history;
--> columns: made_current_at,snapshot_id,parent_id,is_current_ancestor
--> (no rows)
SELECT * FROM t.refs;
--> columns: name,type,snapshot_id,max_reference_age_in_ms,min_snapshots_to_keep,max_snapshot_age_in_ms
--> (no rows)
SELECT * FROM t.manifests;
--> columns: content,path,length,partition_spec_id,added_snapshot_id,added_data_files_count,existing_data_files_count,deleted_data_files_count,added_delete_files_count,existing_delete_files_count,deleted_delete_files_count,partition_summaries
--> (no rows)
SELECT * FROM t.partitions;
--> columns: partition,spec_id,record_count,file_count,total_data_file_size_in_bytes,position_delete_record_count,position_delete_file_count,equality_delete_record_count,equality_delete_file_count,last_updated_at,last_updated_snapshot_id
--> (no rows)
SELECT * FROM t.files;
--> columns: content,file_path,file_format,spec_id,partition,record_count,file_size_in_bytes,column_sizes,value_counts,null_value_counts,nan_value_counts,lower_bounds,upper_bounds,key_metadata,split_offsets,equality_ids,sort_order_id,first_row_id,referenced_data_file,content_offset,content_size_in_bytes,readable_metrics
--> (no rows)

INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, NULL);
SELECT snapshot_id FROM t.refs;
--> $first
INSERT INTO t VALUES (4, 'a');
SELECT snapshot_id FROM t.history WHERE parent_id = ${first};
--> $second
SELECT * FROM local.default.t.refs;
--> main,BRANCH,${second},,,
SELECT summary['added-records'], summary['total-records'], summary['total-data-files'], summary['changed-partition-count']
  FROM default.t.SNAPSHOTS ORDER BY 2;
--> 3,3,2,2
--> 1,4,3,1
SELECT added_data_files_count, string(partition_summaries) FROM t.manifests WHERE added_snapshot_id = ${first};
--> 2,"[{true, false, a, a}]"
SELECT partition.p, record_count, file_count, last_updated_snapshot_id FROM t.partitions ORDER BY 1;
--> ,1,1,${first}
--> a,3,2,${second}
SELECT latest_snapshot_id, latest_schema_id FROM t.metadata_log_entries ORDER BY file LIMIT 1 OFFSET 2;
--> ${second},0
SELECT content, file_format, record_count, lower_bounds[1], readable_metrics.id.upper_bound, null_value_counts[2]
  FROM t.data_files ORDER BY 5;
--> 0,PARQUET,2,01000000,2,0
--> 0,PARQUET,1,03000000,3,1
--> 0,PARQUET,1,04000000,4,0
SELECT * FROM t.delete_files;
--> (no rows)
SELECT count(*) FROM t.files VERSION AS OF ${first};
--> 2
SELECT id, _pos, _spec_id, _partition.p, record_count FROM t JOIN t.files ON _file = file_path ORDER BY id;
--> 1,0,0,a,2
--> 2,1,0,a,2
--> 3,0,0,,1
--> 4,0,0,a,1
SELECT t.id FROM t WHERE t._pos = 1;
--> 2
SELECT files.record_count FROM t.files WHERE partition.p IS NULL;
--> 1
DESCRIBE t.history;
--> made_current_at,timestamp,
--> snapshot_id,bigint,
--> parent_id,bigint,
--> is_current_ancestor,boolean,
SELECT * FROM nope.files;
--> error: local.default.nope does not exist
SELECT * FROM t.snapshot;
--> error: does not exist
--> hint: snapshots
