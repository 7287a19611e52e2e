-- Times before 1970 round down.
CREATE TABLE times (y TIMESTAMP, m TIMESTAMP, d TIMESTAMP, h TIMESTAMP)
  PARTITIONED BY (years(y), month(m), days(d), hour(h)) TBLPROPERTIES (${properties});
INSERT INTO times SELECT t, t, t, t
  FROM VALUES (TIMESTAMP '1969-12-31 23:59:59'), (TIMESTAMP '1969-12-31 00:00:00'), (TIMESTAMP '1970-01-01'), (NULL) v(t);
SELECT _partition.y_year, _partition.m_month, _partition.d_day, _partition.h_hour FROM times ORDER BY h;
--> ,,,
--> -1,-1,1969-12-31,-24
--> -1,-1,1969-12-31,-1
--> 0,0,1970-01-01,0
SELECT count(*) FROM times WHERE y < '1970-01-01' AND m < '1970-01-01' AND d >= '1969-12-31' AND h = '1969-12-31 23:59:59';
--> 1

-- Transforms ignore the session's zone.
SET TIME ZONE 'America/Los_Angeles';
CREATE TABLE zoned (z TIMESTAMP, n TIMESTAMP_NTZ) PARTITIONED BY (day(z), day(n)) TBLPROPERTIES (${properties});
INSERT INTO zoned VALUES (TIMESTAMP '2024-01-01 20:00:00', TIMESTAMP_NTZ '2024-01-01 20:00:00');
SELECT z, unix_micros(z), unix_date(_partition.z_day), unix_date(_partition.n_day) FROM zoned;
--> 2024-01-01 20:00:00,1704168000000000,19724,19723
SELECT count(*) FROM zoned WHERE z < '2024-01-02' AND date(z) = DATE '2024-01-01' AND z < DATE '2024-01-02' AND z = n;
--> 1
SET TIME ZONE 'UTC';
SELECT z, n FROM zoned;
--> 2024-01-02 04:00:00,2024-01-01 20:00:00

CREATE TABLE cut (i INT, l BIGINT, d DECIMAL(9,2), s STRING, b BINARY)
  PARTITIONED BY (truncate(10, i), truncate(10, l), truncate(50, d), truncate(2, s), truncate(1, b)) TBLPROPERTIES (${properties});
INSERT INTO cut VALUES (-1, -10, 10.65, 'é💰x', X'FF01'), (9, 10, -0.05, '', X'');
SELECT partition.* FROM cut.partitions ORDER BY 1;
--> -10,-10,10.50,é💰,FF
--> 0,10,-0.50,"",""
SELECT i FROM cut WHERE s LIKE 'é💰x%' AND d > 10.6 AND i > -2;
--> -1
INSERT INTO cut (l) VALUES (-9223372036854775808);
--> error: -9223372036854775808
CREATE TABLE tight (d DECIMAL(7,3)) PARTITIONED BY (truncate(10, d)) TBLPROPERTIES (${properties});
INSERT INTO tight VALUES (-9999.999);
--> error: -9999.999

-- With 2^31 - 1 buckets, a bucket is the spec's hash without its sign bit.
CREATE TABLE hashed (i INT, l BIGINT, c DECIMAL(9,2), d DATE, t TIME, z TIMESTAMP, s STRING, u UUID, f FIXED(4), b BINARY)
  PARTITIONED BY (bucket(2147483647, i), bucket(2147483647, l), bucket(2147483647, c), bucket(16, d), bucket(2147483647, t),
    bucket(2147483647, z), bucket(32, s), bucket(2147483647, u), bucket(2147483647, f), bucket(2147483647, b))
  TBLPROPERTIES (${properties});
INSERT INTO hashed VALUES (34, 34, 1.28, '2017-11-16', '22:31:08', '2017-11-16 22:31:08', '💰',
  'f79c3e09-677c-4bbd-a479-3f349cb785e7', X'00010203', X'00010203');
SELECT partition.* FROM hashed.files;
--> 2017239379,2017239379,1544076949,10,1484720659,99539207,12,1488055340,1958800441,1958800441
SELECT count(*) FROM hashed WHERE i = 34 AND l IN (34, 35) AND c = 1.28 AND d = '2017-11-16' AND t = '22:31:08'
  AND z = '2017-11-16 22:31:08' AND s = '💰' AND u = 'f79c3e09-677c-4bbd-a479-3f349cb785e7' AND f = X'00010203';
--> 1

CREATE TABLE same (b BOOLEAN, f FLOAT, c DECIMAL(10,2), t TIME, z TIMESTAMP, u UUID, x FIXED(1), s STRUCT<a: BINARY>)
  PARTITIONED BY (b, f, c, t, z, u, x, s.a) TBLPROPERTIES (${properties});
INSERT INTO same VALUES (true, 0.1, -0.01, '01:02:03', '1969-01-01 00:00:00.000001', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', X'FF', struct(X'00'));
INSERT INTO same (b) VALUES (NULL);
SELECT partition.* FROM same.partitions ORDER BY 1;
--> ,,,,,,,
--> true,0.1,-0.01,01:02:03,1969-01-01 00:00:00.000001,f79c3e09-677c-4bbd-a479-3f349cb785e7,FF,00
SELECT b, f, c, t, z, u, x, s.a FROM same WHERE s IS NOT NULL;
--> true,0.1,-0.01,01:02:03,1969-01-01 00:00:00.000001,f79c3e09-677c-4bbd-a479-3f349cb785e7,FF,00

-- Folder names are escaped, and values come from the manifest.
CREATE TABLE odd (`a#b` STRING) PARTITIONED BY (`a#b`) TBLPROPERTIES (${properties});
INSERT INTO odd VALUES ('x/y z'), (NULL), ('null'), ('..'), ('*?[');
SELECT `a#b`, regexp_extract(_file, '/data/(.*)/[^/]*$') FROM odd WHERE `a#b` IS DISTINCT FROM '*?[' ORDER BY 1;
--> ,a%23b=null
--> ..,a%23b=..
--> null,a%23b=null
--> x/y z,a%23b=x%2Fy+z
INSERT INTO odd VALUES (repeat('é', 400));
SELECT count(*), max(length(`a#b`)), (SELECT count(*) FROM odd.partitions) FROM odd;
--> 6,400,6
