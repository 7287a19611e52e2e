CREATE TABLE t (k INT, p STRING, ts TIMESTAMP) PARTITIONED BY (bucket(8, k), p) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 'a', '2024-01-01 10:00:00');
ALTER TABLE t DROP COLUMN k;
--> error: partition field k_bucket uses it
--> hint: DROP PARTITION FIELD bucket(8, k)

-- Each file is pruned by the spec that it was written under.
ALTER TABLE t DROP PARTITION FIELD p;
INSERT INTO t VALUES (2, 'a', '2024-01-01 11:00:00');
ALTER TABLE t ADD PARTITION FIELD days(ts) AS d;
INSERT INTO t VALUES (3, 'a', '2024-01-01 12:00:00');
ALTER TABLE t REPLACE PARTITION FIELD d WITH hours(ts);
INSERT INTO t VALUES (4, 'b', '2024-01-01 13:00:00');
SELECT k, _spec_id, _partition.p, _partition.d, _partition.ts_hour FROM t ORDER BY k;
--> 1,0,a,,
--> 2,1,,,
--> 3,2,,2024-01-01,
--> 4,3,,,473365
SELECT count(*) FROM t WHERE p = 'a' AND ts < '2024-01-01 12:30:00';
--> 3

-- The source of a dropped partition field can go, and its old files still serve.
ALTER TABLE t DROP PARTITION FIELD bucket(8, k);
ALTER TABLE t DROP COLUMN k;
INSERT INTO t VALUES ('c', NULL);
SELECT p FROM t WHERE p >= 'b' ORDER BY p;
--> b
--> c
SELECT (SELECT sum(record_count) FROM t.partitions), (SELECT count(*) FROM t.files), count(*) FROM t.manifests;
--> 5,5,5
INSERT OVERWRITE t VALUES ('z', NULL);
SELECT p FROM t;
--> z
ALTER TABLE t ADD PARTITION FIELD hours(ts);
--> error: already partitioned by hours(ts)
ALTER TABLE t DROP PARTITION FIELD years(ts);
--> error: years(ts)
ALTER TABLE t ADD PARTITION FIELD nope;
--> error: nope

CREATE TABLE s (a INT, b STRING) TBLPROPERTIES (${properties});
ALTER TABLE s WRITE ORDERED BY b DESC NULLS FIRST, a;
SHOW TBLPROPERTIES s ('sort-order');
--> sort-order,"b DESC NULLS FIRST, a ASC NULLS FIRST"
SHOW TBLPROPERTIES s ('write.distribution-mode');
--> write.distribution-mode,range
INSERT INTO s VALUES (2, 'x'), (1, 'y'), (3, NULL), (NULL, 'x');
SELECT _pos, * FROM s ORDER BY _pos;
--> 0,3,
--> 1,1,y
--> 2,,x
--> 3,2,x
SELECT sort_order_id FROM s.files;
--> 1
ALTER TABLE s DROP COLUMN b;
--> error: sort order
ALTER TABLE s WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY truncate(10, a) DESC, b;
SHOW TBLPROPERTIES s ('write.distribution-mode');
--> write.distribution-mode,hash
INSERT OVERWRITE s VALUES (1, 'a'), (12, 'z'), (11, 'b'), (NULL, 'n');
SELECT a FROM s ORDER BY _pos;
--> 11
--> 12
--> 1
--> 
ALTER TABLE s WRITE LOCALLY ORDERED BY (a);
SHOW TBLPROPERTIES s ('write.distribution-mode');
--> write.distribution-mode,hash
ALTER TABLE s WRITE UNORDERED;
SHOW TBLPROPERTIES s ('write.distribution-mode');
--> write.distribution-mode,none
ALTER TABLE s DROP COLUMN b;
INSERT OVERWRITE s VALUES (2), (1);
SELECT a, (SELECT sort_order_id FROM s.files) FROM s ORDER BY _pos;
--> 2,0
--> 1,0
ALTER TABLE s WRITE ORDERED BY nope;
--> error: nope

-- With no sort order, the rows of a partition stay in the order that they came in.
SET threads = 1;
CREATE TABLE arrivals (id BIGINT) PARTITIONED BY (bucket(3, id)) TBLPROPERTIES (${properties});
INSERT INTO arrivals SELECT id FROM range(20000);
SELECT count_if(id < before) FROM (SELECT id, lag(id) OVER (PARTITION BY _file ORDER BY _pos) AS before FROM arrivals);
--> 0
