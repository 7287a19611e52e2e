-- Another table's data folder serves as the Parquet files. Foreign ones are in test_imports.py.
CREATE TABLE source (id INT, s STRING, p INT) PARTITIONED BY (p) LOCATION '${folder}/source';
INSERT INTO source VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 2), (4, NULL, 3);

CREATE TABLE t (id BIGINT, s STRING, p INT) PARTITIONED BY (p) TBLPROPERTIES (${properties});
CALL system.add_files('t', '`parquet`.`${folder}/source/data`', map('p', '1'));
--> columns: added_files_count,changed_partition_count
--> 1,1
SELECT * FROM t ORDER BY id;
--> 1,a,1
--> 2,b,1
SELECT record_count, readable_metrics.id.upper_bound, readable_metrics.s.lower_bound FROM t.files;
--> 2,2,a

-- The name mapping came in the same commit.
SELECT count(*) FROM t.metadata_log_entries;
--> 2
SHOW TBLPROPERTIES t ('schema.name-mapping.default');
--> schema.name-mapping.default,"[{""field-id"":1,""names"":[""id""]},{""field-id"":2,""names"":[""s""]},{""field-id"":3,""names"":[""p""]}]"

CALL system.add_files('t', 'parquet.`file:${folder}/source/./data/`');
--> error: the table already has 1 file of these
--> hint: partition_filter
CALL system.add_files(table => 't', source_table => 'parquet.`${folder}/source/data`', check_duplicate_files => false);
--> error: the table already has 1 file of these
SELECT count(_pos) FROM t;
--> 2

CALL system.add_files('t', 'parquet.`${folder}/source/data`', map('p', '9'));
--> error: no partition matches partition_filter
CALL system.add_files('t', 'parquet.`${folder}/source/data`', map('s', 'a'));
--> error: partition_filter names s, which is not a partition column
CALL system.add_files('t', 'parquet.`${folder}/source/data`', map('p', 'one'));
--> error: partition_filter has 'one' for p, whose type is int
CALL system.add_files('t', 'parquet.`${folder}/source/data/p=1`');
--> error: the files are not partitioned, but the table is partitioned by (p)
CALL system.add_files('t', 'parquet.`${folder}/source`');
--> error: it holds an Iceberg table
--> hint: register_table
CALL system.add_files('t', 'parquet.`${folder}/nothing`');
--> error: there are no data files in
CALL system.add_files('t', 'orc.`${folder}/source/data`');
--> error: only Parquet files are supported
CALL system.add_files('t', 'default.source');
--> error: only Parquet files are supported
--> hint: `parquet`.`PATH`
CALL system.add_files('t', 'parquet.`${folder}/source/data`', parallelism => 0);
--> error: parallelism must be at least 1

-- The files' ids say 1 is id, and here it is s.
CREATE TABLE swapped (s STRING, id INT, p INT) PARTITIONED BY (p);
CALL system.add_files('swapped', 'parquet.`${folder}/source/data`');
--> error: column id has field id 1, which in the table is that of s
CREATE TABLE bucketed (id INT, s STRING, p INT) PARTITIONED BY (bucket(4, p));
CALL system.add_files('bucketed', 'parquet.`${folder}/source/data`');
--> error: the files are partitioned by (p), but the table is partitioned by (bucket(4, p))

-- Files go under an earlier spec, if that is the one that fits.
CREATE TABLE evolved (id INT, s STRING, p INT) PARTITIONED BY (p) TBLPROPERTIES (${properties});
ALTER TABLE evolved ADD PARTITION FIELD bucket(4, id);
CALL system.add_files('evolved', 'parquet.`${folder}/source/data`');
--> 3,3
SELECT DISTINCT spec_id FROM evolved.files;
--> 0

-- A snapshot table shares the files, and can delete none.
CALL system.snapshot('parquet.`${folder}/source/data`', 'trial', properties => map('format-version', '${format-version}'));
--> columns: imported_files_count
--> 3
SHOW TBLPROPERTIES trial ('gc.enabled');
--> gc.enabled,false
DELETE FROM trial WHERE id < 4;
INSERT INTO trial VALUES (5, 'e', 1);
SELECT * FROM trial ORDER BY id;
--> 4,,3
--> 5,e,1
CALL system.expire_snapshots('trial', now());
--> error: gc.enabled=false
DROP TABLE trial PURGE;
--> error: gc.enabled=false
SELECT count(*) FROM parquet.`${folder}/source/data`;
--> 4
CALL system.snapshot('parquet.`${folder}/source/data`', 'trial');
--> error: table local.default.trial already exists
CALL system.snapshot('parquet.`${folder}/source/data`', 'other', '${folder}/source/data/inner');
--> error: overlaps its source
CALL system.snapshot('parquet.`${folder}/source/data`', 'other', properties => map('gc.enabled', 'true'));
--> error: cannot have gc.enabled=true

-- A migrated table has the folder's name, and lies in it.
CREATE TABLE writer (id INT, s STRING) TBLPROPERTIES ('write.data.path' = '${folder}/events');
INSERT INTO writer VALUES (1, 'a'), (2, 'b');
DROP TABLE writer;
CALL system.migrate('parquet.`${folder}/events`', backup_table_name => 'old');
--> error: backup_table_name is not supported
CALL system.migrate('parquet.`${folder}/events`', map('owner', 'sales'));
--> columns: migrated_files_count
--> 1
SHOW TBLPROPERTIES events ('migrated');
--> migrated,true
SELECT * FROM iceberg.`${folder}/events` ORDER BY id;
--> 1,a
--> 2,b

SELECT max(file) FROM events.metadata_log_entries;
--> $file
SELECT snapshot_id FROM events.snapshots;
--> $snapshot
DROP TABLE events;
CALL system.register_table('again', '${file}');
--> columns: current_snapshot_id,total_records_count,total_data_files_count
--> ${snapshot},2,1
INSERT INTO again VALUES (3, 'c');
SELECT count(_pos) FROM again;
--> 3
CALL system.register_table('again', '${file}');
--> error: already exists
CALL system.register_table('other', '${folder}/none.metadata.json');
--> error: none.metadata.json
CALL system.register_table('other', '');
--> error: metadata_file cannot be empty
CREATE TABLE blank (id INT);
SELECT max(file) FROM blank.metadata_log_entries;
--> $blank
DROP TABLE blank;
CALL system.register_table(table => 'blank', metadata_file => '${blank}');
--> ,,

-- Moves are proven in test_imports.py, which can copy files.
CALL system.rewrite_table_path('source', '${folder}/source', 'file://${folder}/source/');
--> error: source_prefix and target_prefix are the same
CALL system.rewrite_table_path('source', '${folder}/sour', '${folder}/target');
--> error: is not under source_prefix
CALL system.rewrite_table_path('t', '${warehouse}', '${folder}/target');
--> error: is not under source_prefix
CALL system.rewrite_table_path('source', '${folder}/source', '${folder}/target', 'v9.metadata.json');
--> error: version 'v9.metadata.json' is not in the table's metadata log
SELECT min(file) FROM source.metadata_log_entries;
--> $first
SELECT max(file) FROM source.metadata_log_entries;
--> $last
CALL system.rewrite_table_path('source', '${folder}/source', '${folder}/target', '${last}', '${first}');
--> error: start_version comes after end_version
CALL system.rewrite_table_path('source', '${folder}/source', '${folder}/target', staging_location => '${folder}/source');
--> error: cannot create
--> hint: give an empty folder as staging_location
SELECT element_at(split('${last}', '/'), -1);
--> $name
CALL system.rewrite_table_path('source', '${folder}/source', '${folder}/target', create_file_list => false);
--> columns: latest_version,file_list_location,rewritten_manifest_file_paths_count,rewritten_delete_file_paths_count
--> ${name},N/A,1,0
