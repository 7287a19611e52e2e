-- The types of format version 3 are kept whole by each file format, and by every way of rewriting rows.
-- matrix: format-version = 3
-- matrix: file-format = parquet orc avro
CREATE TABLE t (id INT, n TIMESTAMP_NS, u VOID, z TIMESTAMPTZ_NS, s STRUCT<u: VOID, l: ARRAY<TIMESTAMPTZ_NS>>, g GEOMETRY, v VARIANT)
  PARTITIONED BY (bucket(4, n), z) TBLPROPERTIES (${properties});
INSERT INTO t (id, n, z, s) VALUES
  (1, '1677-09-22 00:00:00.000000001', '2262-04-10 23:59:59.999999999', struct(NULL, array('1969-12-31 23:59:58.999999999'))),
  (2, '2017-11-16 22:31:08.000001001', '1970-01-01 00:00:00.000000001', NULL),
  (3, NULL, NULL, NULL);
UPDATE t SET id = id + 10;
DELETE FROM t WHERE z IS NULL;
CALL system.rewrite_data_files(table => 't', options => map('rewrite-all', 'true'));
SELECT id, n, u, z, s.l[0], g, v FROM t ORDER BY id;
--> 11,1677-09-22 00:00:00.000000001,,2262-04-10 23:59:59.999999999,1969-12-31 23:59:58.999999999,,
--> 12,2017-11-16 22:31:08.000001001,,1970-01-01 00:00:00.000000001,,,
SELECT id FROM t WHERE n = '2017-11-16 22:31:08.000001001';
--> 12
SELECT id FROM t WHERE n = '2017-11-16 22:31:08.000001';
--> (no rows)
SELECT id FROM t WHERE z > CAST('1970-01-01 00:00:00.000000001' AS TIMESTAMPTZ_NS);
--> 11

-- Nanoseconds hash as microseconds do: this one's hash is -1207196810.
SELECT partition.n_bucket, partition.z, readable_metrics.n.upper_bound, readable_metrics.g.null_value_count
FROM t.data_files ORDER BY 2 LIMIT 1;
--> 2,1970-01-01 00:00:00.000000001,2017-11-16 22:31:08.000001001,1
SELECT max(_partition.z) FROM t;
--> 2262-04-10 23:59:59.999999999

-- An unknown column becomes anything.
ALTER TABLE t ALTER COLUMN u TYPE ARRAY<INT>;
ALTER TABLE t ALTER COLUMN s.u TYPE STRING;
INSERT INTO t (id, u, s) VALUES (4, array(1), struct('a', NULL));
SELECT id, u[0], s.u FROM t ORDER BY id;
--> 4,1,a
--> 11,,
--> 12,,
ALTER TABLE t ADD COLUMN nothing ARRAY<VOID>;
INSERT INTO t (id) VALUES (5);
--> error: files cannot hold type list<unknown>
CREATE TABLE bad (id INT, u VOID NOT NULL) TBLPROPERTIES (${properties});
--> error: column u

-- Defaults keep their nanoseconds, and do not take the place of a stored NULL.
CREATE TABLE f (id INT) TBLPROPERTIES (${properties});
INSERT INTO f VALUES (1);
ALTER TABLE f ADD COLUMN at TIMESTAMP_NS DEFAULT '2024-01-01 00:00:00.000000001';
INSERT INTO f VALUES (2, NULL);
INSERT INTO f (id) VALUES (3);
SELECT * FROM f ORDER BY id;
--> 1,2024-01-01 00:00:00.000000001
--> 2,
--> 3,2024-01-01 00:00:00.000000001

-- A literal that would drop nanoseconds neither stores another value nor matches other rows.
CREATE TABLE fine (n TIMESTAMP_NS) TBLPROPERTIES (${properties});
INSERT INTO fine VALUES (TIMESTAMP_NTZ '2026-01-02 03:04:05.123456000'), (TIMESTAMP_NS '2026-01-02 03:04:05.123456789');
INSERT INTO fine VALUES (TIMESTAMP_NTZ '2026-01-02 03:04:05.123456789');
--> error: keeps only microseconds, but column n has nanoseconds
DELETE FROM fine WHERE n = TIMESTAMP '2026-01-02 03:04:05.1234567';
--> error: keeps only microseconds
SELECT * FROM fine ORDER BY n;
--> 2026-01-02 03:04:05.123456
--> 2026-01-02 03:04:05.123456789
SELECT TIMESTAMP_NTZ '2026-01-02 03:04:05.123456789';
--> 2026-01-02 03:04:05.123456
