-- NaN ranks above every number, and is in no file's bounds.
CREATE TABLE reals (d DOUBLE) TBLPROPERTIES (${properties});
INSERT INTO reals VALUES (3.0), (double('NaN'));
SELECT m.lower_bound, m.upper_bound, m.nan_value_count FROM (SELECT readable_metrics.d m FROM reals.files);
--> 3.0,3.0,1
SELECT d FROM reals WHERE d > 5;
--> NaN
SELECT d FROM reals WHERE d <> 3;
--> NaN
SELECT d FROM reals WHERE d = double('NaN');
--> NaN
SELECT d FROM reals WHERE d < 4;
--> 3.0
SELECT min(d), max(d) FROM reals;
--> 3.0,NaN
SELECT d FROM reals ORDER BY d DESC LIMIT 1;
--> NaN

-- The two zeros are equal, yet are different bounds and different partitions.
INSERT OVERWRITE reals VALUES (0.0D), (-0.0D);
SELECT readable_metrics.d.lower_bound, readable_metrics.d.upper_bound FROM reals.files;
--> -0.0,0.0
CREATE TABLE zeros PARTITIONED BY (d) TBLPROPERTIES (${properties}) AS TABLE reals;
SELECT string(partition.d) FROM zeros.files ORDER BY 1;
--> -0.0
--> 0.0
SELECT (SELECT count(*) FROM zeros WHERE d = 0.0), (SELECT count(*) FROM zeros WHERE d >= 0.0), count(*) FROM zeros WHERE d < 0.0;
--> 2,2,0

-- Bounds that are cut short still enclose the values, and aggregates do not come from them.
CREATE TABLE cut (n INT, s STRING, b BINARY) PARTITIONED BY (n)
  TBLPROPERTIES (${properties}, 'write.metadata.metrics.default'='truncate(2)');
INSERT INTO cut VALUES (1, 'aéz', X'01FF07'), (2, 'aé', X'FFFF07'), (3, 'a\uD7FFz', NULL), (4, 'a\U0010FFFFz', NULL);
SELECT hex(m.s.lower_bound), hex(m.s.upper_bound), m.b.upper_bound FROM (SELECT partition.n n, readable_metrics m FROM cut.files) ORDER BY n;
--> 61C3A9,61C3AA,02
--> 61C3A9,61C3A9,
--> 61ED9FBF,61EE8080,
--> 61F48FBFBF,62,
SELECT max(s), max(b) FROM cut WHERE n < 3;
--> aéz,FFFF07
SELECT n FROM cut WHERE s = 'aéz' OR b > X'FFFF' ORDER BY n;
--> 1
--> 2

-- A negated test of the source says nothing of the rest of its partition.
CREATE TABLE t (id INT, ts TIMESTAMP) PARTITIONED BY (day(ts), bucket(2, id)) TBLPROPERTIES (${properties});
INSERT INTO t SELECT id, TIMESTAMP '2024-01-01 08:00:00' + id * INTERVAL 1 HOUR FROM range(8) UNION ALL SELECT NULL, NULL;
SELECT count(*) FROM t WHERE ts > '2024-01-01 10:00';
--> 5
SELECT count(*) FROM t WHERE NOT (ts = '2024-01-01 10:00');
--> 7
SELECT count(*) FROM t WHERE id < 5;
--> 5
SELECT count(*) FROM t WHERE id NOT IN (5, 6);
--> 6
SELECT count(*) FROM t WHERE id NOT IN (5, NULL);
--> 0
SELECT count(*) FROM t WHERE NOT (id <=> 5);
--> 8
SELECT count(*) FROM t WHERE id IS NULL OR id BETWEEN 1.5 AND '3';
--> 3
SELECT count(*) FROM t WHERE ts >= DATE '2024-01-01' AND ts < TIMESTAMP '2024-01-01 12:00:00+02:00';
--> 2
