-- Every type keeps its least and greatest values, and NULL, and a filter finds each.
-- matrix: file-format = parquet avro
CREATE TABLE numbers (n INT, b BOOLEAN, i INT, l BIGINT, f FLOAT, d DOUBLE) TBLPROPERTIES (${properties});
INSERT INTO numbers VALUES (1, false, -2147483648, -9223372036854775808, -3.4028235E38F, -1.7976931348623157E308);
INSERT INTO numbers VALUES (2, true, 2147483647, 9223372036854775807, 1.1754944E-38F, 2.2250738585072014E-308);
INSERT INTO numbers VALUES (3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO numbers VALUES (4, NULL, 0, 0, float('NaN'), double('-Infinity')), (5, NULL, 0, 0, -0.0F, -0.0D);
SELECT * FROM numbers ORDER BY n;
--> 1,false,-2147483648,-9223372036854775808,-3.4028235E38,-1.7976931348623157E308
--> 2,true,2147483647,9223372036854775807,1.1754944E-38,2.2250738585072014E-308
--> 3,,,,,
--> 4,,0,0,NaN,-Infinity
--> 5,,0,0,-0.0,-0.0
SELECT n FROM numbers WHERE NOT b AND i = -2147483648 AND l <= -9223372036854775808 AND f < 0;
--> 1
SELECT n FROM numbers WHERE b AND i > 2147483646 AND l = 9223372036854775807 AND d > 0;
--> 2
SELECT count(*) FROM numbers WHERE i < 9999999999 AND i > -9999999999 AND i <> 0.5;
--> 4

CREATE TABLE decimals (a DECIMAL(1,1), b DECIMAL(9,2), c DECIMAL(18,0), d DECIMAL(20,2), e DECIMAL(38,0), f DECIMAL(38,38))
  TBLPROPERTIES (${properties});
INSERT INTO decimals VALUES (-0.9, -9999999.99, -999999999999999999, -0.01, -99999999999999999999999999999999999999, -0.99999999999999999999999999999999999999);
INSERT INTO decimals VALUES (0.9, 1.005, 999999999999999999, 999999999999999999.99, 99999999999999999999999999999999999999, 0), (NULL, NULL, NULL, NULL, NULL, NULL);
SELECT * FROM decimals ORDER BY a;
--> ,,,,,
--> -0.9,-9999999.99,-999999999999999999,-0.01,-99999999999999999999999999999999999999,-0.99999999999999999999999999999999999999
--> 0.9,1.01,999999999999999999,999999999999999999.99,99999999999999999999999999999999999999,0.00000000000000000000000000000000000000
SELECT a FROM decimals WHERE b < 0 AND c < 0 AND d = -0.01 AND e < 0;
--> -0.9
SELECT a FROM decimals WHERE f < 0;
--> -0.9

CREATE TABLE times (d DATE, t TIME, n TIMESTAMP_NTZ, z TIMESTAMP) TBLPROPERTIES (${properties});
INSERT INTO times VALUES (DATE '0001-01-01', TIME '00:00:00', TIMESTAMP_NTZ '0001-01-01 00:00:00', TIMESTAMP '0001-01-01 00:00:00');
INSERT INTO times VALUES (DATE '1582-10-10', TIME '12:00:00.5', TIMESTAMP_NTZ '1969-12-31 23:59:59.999999', TIMESTAMP '1582-10-10 01:02:03');
INSERT INTO times VALUES ('9999-12-31', '23:59:59.999999', '9999-12-31 23:59:59.999999', '9999-12-31T23:59:59.999999Z'), (NULL, NULL, NULL, NULL);
SELECT * FROM times ORDER BY d;
--> ,,,
--> 0001-01-01,00:00:00,0001-01-01 00:00:00,0001-01-01 00:00:00
--> 1582-10-10,12:00:00.5,1969-12-31 23:59:59.999999,1582-10-10 01:02:03
--> 9999-12-31,23:59:59.999999,9999-12-31 23:59:59.999999,9999-12-31 23:59:59.999999
SELECT d FROM times WHERE t > '12:00:00' AND n < '1970-01-01' AND z = '1582-10-10 01:02:03';
--> 1582-10-10
INSERT INTO times (d) VALUES ('infinity');
--> error: column d
INSERT INTO times (t) VALUES ('24:00:00');
--> error: column t

CREATE TABLE bytes (n INT, s STRING, b BINARY, f FIXED(2), u UUID) TBLPROPERTIES (${properties});
INSERT INTO bytes VALUES (1, '', X'', X'0000', '00000000-0000-0000-0000-000000000000'),
  (2, 'é💰,"\'', X'00FF', X'FFFF', 'ffffffff-ffff-ffff-ffff-ffffffffffff'), (3, NULL, NULL, NULL, NULL);
SELECT * FROM bytes ORDER BY n;
--> 1,"","",0000,00000000-0000-0000-0000-000000000000
--> 2,"é💰,""'",00FF,FFFF,ffffffff-ffff-ffff-ffff-ffffffffffff
--> 3,,,,
SELECT n FROM bytes WHERE u = 'ffffffff-ffff-ffff-ffff-ffffffffffff' AND f = X'FFFF' AND b > X'00' AND s LIKE 'é%';
--> 2
INSERT INTO bytes (n, s) VALUES (4, 'a\0b'), (5, repeat('x', 3000000));
SELECT length(s), hex(left(s, 3)) FROM bytes WHERE n > 3 ORDER BY n;
--> 3,610062
--> 3000000,787878
INSERT INTO bytes (f) VALUES (X'01');
--> error: column f
INSERT INTO bytes (u) VALUES ('nope');
--> error: column u

-- NULL and empty are told apart at every depth.
CREATE TABLE nested (n INT, s STRUCT<a: INT, b: STRUCT<c: ARRAY<DECIMAL(5,1)>>>, l ARRAY<ARRAY<STRUCT<x: DATE>>>,
  m MAP<INT, MAP<STRING, ARRAY<BINARY>>>) TBLPROPERTIES (${properties});
INSERT INTO nested VALUES (1, NULL, NULL, NULL), (2, struct(NULL, NULL), array(), map()),
  (3, struct(1, struct(array(1.5, NULL))), array(NULL, array(), array(NULL, struct(DATE '2024-02-29'))),
   map(1, NULL, 2, map('k', array(X'AB', NULL))));
SELECT n, string(s), string(l) FROM nested ORDER BY n;
--> 1,,
--> 2,"{null, null}",[]
--> 3,"{1, {[1.5, null]}}","[null, [], [null, {2024-02-29}]]"
SELECT m FROM nested ORDER BY n;
--> 
--> {}
--> "{""1"":null,""2"":{""k"":[""AB"",null]}}"
SELECT s.b.c[0], l[2][1].x, m[2]['k'][0], m[7], size(l) FROM nested WHERE s.a = 1;
--> 1.5,2024-02-29,AB,,3
SELECT s.* FROM nested WHERE n = 2;
--> columns: a,b
--> ,
CREATE TABLE keyed (m MAP<STRUCT<a: INT>, STRUCT<u: UUID, t: TIME, z: TIMESTAMP>>) TBLPROPERTIES (${properties});
INSERT INTO keyed SELECT map(struct(1), struct('f79c3e09-677c-4bbd-a479-3f349cb785e7', '01:02:03', '2024-01-01'));
SELECT string(m) FROM keyed;
--> "{{1} -> {f79c3e09-677c-4bbd-a479-3f349cb785e7, 01:02:03, 2024-01-01 00:00:00}}"

-- Nested values that span many batches, and come out of a filter and a sort.
CREATE TABLE many TBLPROPERTIES (${properties}) AS
  SELECT id, if(id % 3 = 0, NULL, named_struct('l', array(id, NULL), 'm', map(string(id), array(id)))) s
  FROM range(20000) WHERE id % 2 = 0 ORDER BY id DESC;
SELECT count(*), count(s), count_if(s.l[0] = id AND s.l[1] IS NULL AND s.m[string(id)][0] = id) FROM many;
--> 10000,6666,6666

-- A required field of a NULL struct reads as NULL.
CREATE TABLE required (n INT, s STRUCT<v: DOUBLE NOT NULL>) TBLPROPERTIES (${properties});
INSERT INTO required VALUES (1, NULL), (2, struct(1));
SELECT n FROM required WHERE s.v IS NULL;
--> 1
SELECT readable_metrics.`s.v`.value_count, readable_metrics.`s.v`.null_value_count FROM required.files;
--> 2,1
INSERT INTO required VALUES (3, struct(NULL));
--> error: s.v
