CREATE TABLE t (id BIGINT NOT NULL COMMENT 'the id', s STRING) USING iceberg COMMENT "it's"
  TBLPROPERTIES (${properties}, 'k'='v', n.m = 2, flag true);
--> status: Created table local.default.t
DESCRIBE t;
--> columns: col_name,data_type,comment
--> id,bigint,the id
--> s,string,
DESCRIBE TABLE t id;
--> col_name,id
--> data_type,bigint
--> comment,the id
SHOW COLUMNS IN t;
--> id
--> s
SHOW TBLPROPERTIES t;
--> current-snapshot-id,none
--> flag,true
--> format,iceberg/parquet
--> format-version,${format-version}
--> k,v
--> n.m,2
--> write.parquet.compression-codec,zstd
SHOW TBLPROPERTIES t ('zz');
--> zz,Table local.default.t does not have property: zz
SHOW CREATE TABLE t;
--> "CREATE TABLE local.default.t (
-->   id BIGINT NOT NULL COMMENT 'the id',
-->   s STRING)
--> USING iceberg
--> COMMENT 'it\'s'
--> LOCATION '${tables}/default/t'
--> TBLPROPERTIES (
-->   'current-snapshot-id' = 'none',
-->   'flag' = 'true',
-->   'format' = 'iceberg/parquet',
-->   'format-version' = '${format-version}',
-->   'k' = 'v',
-->   'n.m' = '2',
-->   'write.parquet.compression-codec' = 'zstd')
--> "

-- An existing table is left alone, and the query is not run.
INSERT INTO t VALUES (1, 'a');
CREATE TABLE t (x INT);
--> error: table local.default.t already exists
CREATE TABLE t AS SELECT 1 x;
--> error: already exists
CREATE TABLE IF NOT EXISTS t (x INT);
--> status: already exists
CREATE TABLE IF NOT EXISTS t AS SELECT 1 / 0 x;
SELECT * FROM t;
--> 1,a

-- Spark's names for types.
CREATE TABLE names (a TINYINT, b SHORT, c INTEGER, d LONG, e REAL, f DEC, g NUMERIC(5), h VARCHAR(2),
  i CHAR(3), j TIMESTAMP_LTZ, k TIMESTAMP_NTZ, l ARRAY<ARRAY<BYTE>>, m STRUCT<x: INT, y STRING>);
DESCRIBE names;
--> a,int,
--> b,int,
--> c,int,
--> d,bigint,
--> e,float,
--> f,"decimal(10,0)",
--> g,"decimal(5,0)",
--> h,string,
--> i,string,
--> j,timestamp,
--> k,timestamp_ntz,
--> l,array<array<int>>,
--> m,"struct<x:int,y:string>",

CREATE TABLE p (id INT, ts TIMESTAMP, d DATE, s STRING) PARTITIONED BY (day(ts), months(d), bucket(4, id), truncate(s, 2));
DESCRIBE EXTENDED p s;
--> col_name,s
--> data_type,string
--> comment,NULL
DESCRIBE p;
--> id,int,
--> ts,timestamp,
--> d,date,
--> s,string,
--> "","",""
--> # Partitioning,"",""
--> Part 0,days(ts),""
--> Part 1,months(d),""
--> Part 2,"bucket(4, id)",""
--> Part 3,"truncate(2, s)",""
CREATE TABLE hive (id INT) PARTITIONED BY (p STRING COMMENT 'pc');
DESCRIBE hive;
--> id,int,
--> p,string,pc
--> # Partition Information,"",""
--> # col_name,data_type,comment
--> p,string,pc

CREATE TABLE placed LOCATION '${folder}/else where/' TBLPROPERTIES (${properties}) AS SELECT 1 id;
SELECT startswith(_file, 'file://${folder}/else where/data/') FROM placed;
--> true
SELECT * FROM iceberg.`${folder}/else where`;
--> 1
INSERT INTO iceberg.`${folder}/else where` VALUES (2);
--> error: path

-- A table made from a query has its columns, all optional, and one snapshot.
CREATE TABLE copy PARTITIONED BY (s) TBLPROPERTIES (${properties})
  AS WITH c AS (SELECT * FROM t) SELECT id, s, 1.50 price, sum(id) OVER () total, array(id) ids FROM c;
DESCRIBE QUERY SELECT * FROM copy;
--> id,bigint,
--> s,string,
--> price,"decimal(3,2)",
--> total,bigint,
--> ids,array<bigint>,
INSERT INTO copy (s) VALUES ('b');
SELECT * FROM copy ORDER BY s;
--> 1,a,1.50,1,[1]
--> ,b,,,
CREATE TABLE nothing TBLPROPERTIES (${properties}) AS SELECT * FROM t WHERE false;
SELECT operation, summary['total-records'] FROM nothing.snapshots;
--> append,0
CREATE TABLE twice AS SELECT 1 a, 2 A;
--> error: a
CREATE TABLE failed AS SELECT 1 / (id - 5000) x FROM range(9000);
--> error: division by zero
SELECT * FROM failed;
--> error: table local.default.failed does not exist
CREATE TABLE spans AS SELECT INTERVAL 1 DAY i;
--> error: column i

-- A replaced table keeps its history, and the ids of the columns whose names it keeps.
CREATE OR REPLACE TABLE r (id INT, data STRING) TBLPROPERTIES (${properties}, 'old'='1');
INSERT INTO r VALUES (1, 'a');
SELECT snapshot_id FROM r.snapshots;
--> $first
CREATE OR REPLACE TABLE r AS SELECT data, id + 1 x FROM r;
--> status: Replaced table
SELECT * FROM r;
--> a,2
SELECT sort_array(map_keys(value_counts)) FROM r.files;
--> "[2,3]"
SELECT * FROM r VERSION AS OF ${first};
--> 1,a
SELECT operation, parent_id FROM r.snapshots WHERE snapshot_id <> ${first};
--> overwrite,
SHOW TBLPROPERTIES r ('old');
--> old,1
SHOW TBLPROPERTIES r ('format-version');
--> format-version,${format-version}
REPLACE TABLE r (z DATE);
SELECT * FROM r;
--> columns: z
--> (no rows)
REPLACE TABLE absent (z DATE);
--> error: local.default.absent does not exist

ALTER TABLE t RENAME TO u;
SELECT * FROM u;
--> 1,a
SELECT * FROM t;
--> error: does not exist
ALTER TABLE u RENAME TO r;
--> error: already exists
-- A new table under the old name shares the folder, and purging it spares the other's files.
CREATE TABLE t AS SELECT 9 id;
DROP TABLE t PURGE;
SELECT * FROM u;
--> 1,a
DROP TABLE u;
DROP TABLE u;
--> error: local.default.u does not exist
DROP TABLE IF EXISTS u;
DROP TABLE IF EXISTS no.such PURGE;
DROP TABLE placed PURGE;
SELECT count(*) FROM glob('${folder}/else where/**');
--> 0

CREATE TABLE bad (a INT, A STRING);
--> error: a
CREATE TABLE bad (a STRUCT<x: INT, x: INT>);
--> error: x
CREATE TABLE bad;
--> error: column
CREATE TABLE bad (a STRNG);
--> error: expected a type
--> hint: STRING
--> at: STRNG
CREATE TABLE bad (a DECIMAL(39, 0));
--> error: 39
CREATE TABLE bad (a DECIMAL(2, 3));
--> error: decimal
CREATE TABLE bad (a FIXED(0));
--> error: fixed
CREATE TABLE bad (a INT) PARTITIONED BY (b);
--> error: column b
CREATE TABLE bad (a INT) PARTITIONED BY (days(a));
--> error: int
CREATE TABLE bad (a DATE) PARTITIONED BY (hours(a));
--> error: date
CREATE TABLE bad (a DOUBLE) PARTITIONED BY (bucket(2, a));
--> error: double
CREATE TABLE bad (a ARRAY<INT>) PARTITIONED BY (a);
--> error: a
CREATE TABLE bad (a INT) PARTITIONED BY (bucket(0, a));
--> error: positive
CREATE TABLE bad (a TIMESTAMP) PARTITIONED BY (days(a), hours(a));
--> error: two units of time of a
CREATE TABLE bad (a INT) PARTITIONED BY (weeks(a));
--> error: weeks is not a transform
CREATE TABLE bad (a INT) USING delta;
--> error: delta
CREATE TABLE bad (a INT) TBLPROPERTIES ('format-version'='9');
--> error: 9
CREATE TABLE bad (a INT) TBLPROPERTIES ('write.parquet.compression-codec'='rar');
--> error: rar
CREATE TABLE bad (a INT) TBLPROPERTIES ('write.target-file-size-bytes'='big');
--> error: big
CREATE TABLE bad (a INT) TBLPROPERTIES ('write.metadata.metrics.column.b'='full');
--> error: column.b
CREATE TABLE bad (a INT) TBLPROPERTIES ('k'='1', 'k'='2');
--> error: k is given twice
CREATE TABLE bad (a INT) AS SELECT 1;
--> error: cannot be listed
SHOW TABLES LIKE 'bad|p*';
--> default,p,false

CREATE TABLE shown (d DECIMAL(3, 1) COMMENT 'c' DEFAULT 2 NOT NULL, day DATE DEFAULT '2024-02-29') TBLPROPERTIES ('format-version' = '3');
SHOW CREATE TABLE shown;
--> "CREATE TABLE local.default.shown (
-->   d DECIMAL(3,1) NOT NULL DEFAULT 2.0 COMMENT 'c',
-->   day DATE DEFAULT DATE '2024-02-29')
--> USING iceberg
--> LOCATION '${tables}/default/shown'
--> TBLPROPERTIES (
-->   'current-snapshot-id' = 'none',
-->   'format' = 'iceberg/parquet',
-->   'format-version' = '3',
-->   'write.parquet.compression-codec' = 'zstd')
--> "
