-- Spark's answers, where the engine beneath has others.

-- Numbers
SELECT CAST(2.7 AS INT), CAST(-2.7D AS INT), 5 ^ 3, round(log(100), 3), CAST(1.5 AS DECIMAL), 1.0 / 3.0;
--> 2,-2,6,4.605,2,0.333333
SELECT 7 / 2, 7 DIV 2, -7 % 3, pmod(-7, 3), 1 + 2 * 3, -2 * -3, 1 << 2 + 1, 1e3, 2 - -1;
--> 3.5,3,-1,2,7,6,8,1000.0,3
SELECT CAST(0.1 AS FLOAT) = 0.1, CAST(0.5 AS FLOAT) = 0.5, CAST(16777216 AS FLOAT) = 16777217;
--> false,true,false
SELECT 0.1 = f, f IN (0.1, 2), f BETWEEN 0 AND 0.1, f = 0.1F, f > 0.1 FROM VALUES (0.1F) t(f);
--> false,false,false,true,true
SELECT 1 = '1.4';
--> error: is not a valid bigint
SELECT 1.01 = '1.005', 1.01 > '1.005', s = '1.5', s IN ('0.1', '16777217'), 2 = '2' FROM VALUES ('1.50') t(s);
--> false,true,false,false,true
SELECT median(y), max_by(x, y), min_by(x, y), chr(321) FROM VALUES (1, 1.0), (NULL, 2.5) t(x, y);
--> 1.75,,1,A
SELECT 1 / 0;
--> error: division by zero
SELECT 1 % 0;
--> error: division by zero
SELECT 1 DIV 0;
--> error: division by zero
SELECT 2147483647 + 1;
--> error: overflow
SELECT CAST('1.5' AS INT);
--> error: 1.5
SELECT CAST(128 AS TINYINT);
--> error: 128
SELECT try_divide(1, 0), TRY_CAST('x' AS INT), TRY_CAST(1e10 AS INT), CAST(' 1 ' AS INT), NULL / 0, 1 / NULL;
--> ,,,1,,
SELECT id, if(id = 0, NULL, 1 / id) FROM range(2) ORDER BY 1;
--> 0,
--> 1,1.0
SELECT avg(x), typeof(avg(x)), sum(x) FROM VALUES (1.00), (2.00), (2.00) t(x);
--> 1.666667,"decimal(7,6)",5.00
SELECT avg(DISTINCT x), avg(x) FILTER (WHERE x > 5), typeof(avg(x)) FROM VALUES (1), (2), (2) t(x);
--> 1.5,,double
SELECT round(2.5), round(-2.5D), ceil(1.2), floor(-1.2);
--> 3,-3.0,2,-2
SELECT sqrt(-1), ln(0), log(-1), log10(0), log2(-1);
--> NaN,,,,
SELECT typeof(1), typeof(2147483648), typeof(1.50), typeof(1L), typeof(1 / 1), typeof('a'), typeof(-2147483648);
--> int,bigint,"decimal(3,2)",bigint,double,string,int

-- Strings
SELECT concat('a', NULL), regexp_replace('aaa', 'a', 'b'), substring('hello', 0, 2), length('a\nb'), 'a_b' LIKE 'a\_b', "a", length(X'AB');
--> ,bbb,he,3,true,a,1
SELECT 'a' 'b', r'a\n', '\u00e9', 'a' || 1, concat(1), substr('hello', -3, 2), substr('hello', -7, 3);
--> ab,a\n,é,a1,1,ll,h
SELECT 'axb' LIKE 'a\_b', 'a%' LIKE 'a!%' ESCAPE '!', 'A' ILIKE 'a', 'abc' RLIKE 'b', 'a' NOT LIKE ANY ('a', 'b');
--> false,true,true,true,true
SELECT trim(BOTH 'x' FROM 'xax'), position('b' IN 'abc'), lpad(7, 3, '0'), regexp_replace('ab', '(a)(b)', '$2$1'), concat_ws('-', 'a', NULL, 'b');
--> a,2,007,ba,a-b
SELECT upper('straße é'), lower('É'), concat_ws('-', 1e7, TIMESTAMP '2024-01-01'), 'x' || 1e7, concat(array(1), array(2))[1], X'01' || X'02';
--> STRASSE É,é,1.0E7-2024-01-01 00:00:00,x1.0E7,2,0102
SELECT concat_ws('-', array('a', 'b'));
--> a-b
SELECT string(1e7), string(0.001D), string(true), string(array(1, NULL)), string(X'41');
--> 1.0E7,0.001,true,"[1, null]",A

-- Arrays and order
SELECT array(10, 20)[1], element_at(array(10, 20), -1), get(array(10), 5), map('a', 1)['b'], size(array());
--> 20,20,,,0
SELECT array(10, 20)[2];
--> error: index 2
SELECT array_agg(x), size(collect_set(x)) FROM VALUES (1), (NULL) t(x);
--> [1],1
SELECT transform(array(1, 2), x -> x + 1)[0], filter(array(1, 2), x -> x > 1), array_contains(array(1, NULL), 2);
--> 2,[2],
SELECT x FROM VALUES (1), (NULL) t(x) ORDER BY x;
--> 
--> 1
SELECT x FROM VALUES (NULL), (1) t(x) ORDER BY x DESC;
--> 1
--> 
SELECT greatest(1, NULL), NULL <=> NULL, NOT 1 = 2, true OR false AND false, CASE 1 WHEN 2 THEN 'a' END;
--> 1,true,true,true,

-- Times
SELECT dayofweek(DATE '2024-01-07'), TIMESTAMP '2024-01-01 00:00:00+02:00', extract(YEAR FROM DATE '2024-01-07');
--> 1,2023-12-31 22:00:00,2024
SELECT DATE '2024-01-31' + INTERVAL 1 MONTH, INTERVAL '2' DAY + DATE '2024-01-31', DATE '2024-01-31' - INTERVAL 1 YEAR, DATE '2024-01-31' + 1;
--> 2024-02-29,2024-02-02,2023-01-31,2024-02-01
SELECT DATE '2024-01-31' + INTERVAL 1 HOUR, typeof(DATE '2024-01-31' + INTERVAL 24 HOURS), TIMESTAMP '2024-01-31 01:00:00' + INTERVAL 1 MONTH;
--> 2024-01-31 01:00:00,timestamp,2024-02-29 01:00:00
SELECT DATE '2024-01-31' - DATE '2024-01-01';
--> INTERVAL '30' DAY
SELECT datediff('2024-03-01', '2024-02-01'), date_add('2024-02-28', 2), add_months('2024-01-31', 1), date_trunc('MONTH', '2024-02-03 04:05:06');
--> 29,2024-03-01,2024-02-29,2024-02-01 00:00:00
SELECT CAST(TIMESTAMP '1969-12-31 23:59:59.5' AS BIGINT), CAST(1.5 AS TIMESTAMP), unix_timestamp('1970-01-02 00:00:00');
--> -1,1970-01-01 00:00:01.5,86400

SELECT unix_timestamp('1970-01-02');
--> error: 1970-01-02
SELECT date_format(DATE '2024-01-01', 'yyyy'), to_char(DATE '2024-03-05', 'd MMM');
--> 2024,5 Mar

-- Iceberg's transforms, with the spec's values
SELECT system.bucket(2147483647, 34), system.bucket(16, DATE '2017-11-16'), system.bucket(32, '💰'), system.truncate(10, -1);
--> 2017239379,10,12,-10
SELECT system.bucket(2147483647, CAST('2017-11-16 22:31:08.000001001' AS TIMESTAMP_NS)) = (-1207196810 & 2147483647);
--> true
SELECT system.years(DATE '1969-12-31'), system.months(DATE '1970-02-01'), system.hours(TIMESTAMP '1970-01-02 00:00:00');
--> -1,1,24

-- Variants
SELECT v:a[1]::DOUBLE, variant_get(v, '$.b', 'string'), try_variant_get(v, '$.b', 'int'), to_json(v:c)
FROM (SELECT parse_json('{"b": "x", "a": [1, 2.5]}') AS v);
--> 2.5,x,,
SELECT parse_json('{"a": ');
--> error: is not valid JSON

-- Joins by name put their keys first, which matters where rows are stored by position.
CREATE TEMPORARY VIEW a AS SELECT 10 AS x, 1 AS k;
CREATE TEMPORARY VIEW b AS SELECT 'p' AS y, 1 AS k;
SELECT * FROM a JOIN b USING (k);
--> columns: k,x,y
--> 1,10,p
SELECT b.* FROM a NATURAL JOIN b;
--> columns: k,y
--> 1,p
SELECT v FROM a, LATERAL (SELECT x + 16777207 AS v UNION ALL SELECT 0.5F) ORDER BY v;
--> 0.5
--> 1.6777217E7

SELECT hash(1), flatten(array(array(1), NULL));
--> -559580957,
SHOW FUNCTIONS LIKE 'try_a*|XXHASH64';
--> try_add
--> try_aes_decrypt
--> try_avg
--> xxhash64

-- A star, a lateral query and a chain of set operations have the columns and types of Spark's.
SELECT hash(*) = hash(k, x, y) FROM a JOIN b USING (k);
--> true
SELECT * FROM range(1) CROSS JOIN (a JOIN b USING (k));
--> 0,1,10,p
SELECT * FROM a, LATERAL (SELECT x UNION SELECT 0.5F) ORDER BY 3;
--> 10,1,0.5
--> 10,1,10.0
SELECT items.x FROM (SELECT array(named_struct('x', 1)) AS items);
--> [1]
SELECT x, explode(array(1, 2)), row_number() OVER (ORDER BY x) FROM a;
--> 10,1,1
--> 10,2,2
SELECT '01' UNION SELECT '1' UNION ALL SELECT 1;
--> 1
--> 1
--> 1

-- What is not done Spark's way is refused.
SELECT TRY_CAST(map('x', 1) AS MAP<INT, INT>);
--> error: TRY_CAST is not supported for the keys of a map
SELECT from_utc_timestamp(CAST('2024-01-01 00:00:00.123456789' AS TIMESTAMPTZ_NS), 'UTC');
--> error: from_utc_timestamp is not supported for nanoseconds
SELECT date_format(CAST('2024-01-01 00:00:00.123456789' AS TIMESTAMP_NS), 'SSSSSSSSS');
--> error: date_format is not supported for nanoseconds

-- WHERE does not see the select list's aliases, and an alias is not taken for a table.
CREATE TABLE targets AS SELECT * FROM range(1, 4);
DELETE FROM targets WHERE EXISTS (SELECT k AS id FROM a WHERE k = id);
--> status: 1 deleted
SELECT x + 1 AS a, string(a) FROM a;
--> 11,11

-- A NULL has no type, even under WITH.
CREATE TABLE kept (d DATE, s STRUCT<p: INT, q: INT>);
INSERT INTO kept WITH w AS (SELECT 1) SELECT NULL, NULL FROM w;
WITH w AS (SELECT 1) INSERT INTO kept SELECT NULL, NULL FROM w;
WITH w AS (SELECT '007' AS zip) SELECT zip FROM w UNION ALL SELECT NULL ORDER BY 1 DESC LIMIT 1;
--> 007
CREATE TABLE later TBLPROPERTIES ('format-version' = '3') AS SELECT 1 AS id, NULL AS nothing;
DESCRIBE later;
--> id,int,
--> nothing,void,

-- Under a list of columns, a struct's fields go by position.
INSERT INTO kept (s) SELECT named_struct('q', 1, 'p', 2);
SELECT s.p, s.q FROM kept WHERE s IS NOT NULL;
--> 1,2

-- A temporary view keeps its columns.
CREATE TEMPORARY VIEW all_targets AS SELECT * FROM targets;
ALTER TABLE targets ADD COLUMN z INT FIRST;
SELECT * FROM all_targets ORDER BY id;
--> 2
--> 3

SELECT format_string('%,.2f|%+010f|%f|%+f', double('inf'), double('inf'), double('-inf'), double('nan'));
--> Infinity| +Infinity|-Infinity|NaN

-- JSON has an instant's offset, whatever its precision.
SET TIME ZONE 'Asia/Tokyo';
SELECT to_json(array(CAST('2026-03-01 00:00:00.123456789Z' AS TIMESTAMPTZ_NS))) = '["2026-03-01T09:00:00.123+09:00"]';
--> true
