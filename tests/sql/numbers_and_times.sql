-- Numbers and times take a quick path where they are short or moderate, and it agrees with the other.

-- A double rounds as its shortest digits do, though it lies just below or above the tie.
SELECT round(x, 2), bround(x, 2), CAST(x AS DECIMAL(20, 2))
FROM VALUES (1.005D), (0.285D), (-2.675D), (1.0049999999999997D), (-0.004D), (999999999999.995D), (1234567890123.125D) AS t(x);
--> 1.01,1.0,1.01
--> 0.29,0.28,0.29
--> -2.68,-2.68,-2.68
--> 1.0,1.0,1.00
--> 0.0,0.0,0.00
--> 1.0E12,1.0E12,1000000000000.00
--> 1.23456789012313E12,1.23456789012312E12,1234567890123.13
SELECT count_if(CAST(x AS DECIMAL(18, 2)) <> CAST(string(x) AS DECIMAL(18, 2))), count_if(cbrt(id * id * id) <> id)
FROM (SELECT id, xxhash64(id) % 10000000 / power(10, id % 6) AS x FROM range(20000));
--> 0,0
SELECT CAST(x AS DECIMAL(3, 1)), floor(x), ceil(x) FROM VALUES (double('nan')), (double('-inf')), (-99.94D), (NULL) AS t(x);
--> ,0,0
--> ,-9223372036854775808,-9223372036854775808
--> -99.9,-100,-99
--> ,,
SELECT CAST(x AS DECIMAL(3, 1)) FROM VALUES (1D), (NULL), (99.95D) AS t(x);
--> condition: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
SELECT CAST(s AS TINYINT) FROM VALUES (' 127 '), (NULL), ('128') AS t(s);
--> error: '128' is not a valid tinyint

-- Decimals on either side of 64 bits.
SELECT a + b, a - b, a * CAST(2 AS DECIMAL(1, 0)), a / b
FROM VALUES (9223372036854775807BD, 0.5BD), (9223372036854775808BD, -0.5BD), (-9223372036854775808BD, 0.5BD) AS t(a, b);
--> 9223372036854775807.5,9223372036854775806.5,18446744073709551614,18446744073709551614.000000
--> 9223372036854775807.5,9223372036854775808.5,18446744073709551616,-18446744073709551616.000000
--> -9223372036854775807.5,-9223372036854775808.5,-18446744073709551616,-18446744073709551616.000000
SELECT try_divide(a, b), try_mod(a, b), pmod(a, nullif(b, 0)) FROM VALUES (-7, 0), (-7, 3), (-2147483648, -1) AS t(a, b);
--> ,,
--> -2.3333333333333335,-1,2
--> 2.147483648E9,0,0

-- Sums of wide decimals, and accumulators, over rows that come grouped, filtered or framed.
CREATE TEMPORARY VIEW wide AS
SELECT id, id % 3 AS g, CAST(if(id % 3 = 2, NULL, id) AS DECIMAL(25, 0)) * 1000000000000000000 AS v FROM range(6000);
SELECT g, sum(v), sum(v) FILTER (WHERE id < 5), count(v), round(regr_slope(2 * id, id), 6) FROM wide GROUP BY g ORDER BY g;
--> 0,5997000000000000000000000,3000000000000000000,2000,2.0
--> 1,5999000000000000000000000,5000000000000000000,2000,2.0
--> 2,,,0,2.0
SELECT sum(v), sum(DISTINCT v % 2), round(corr(id, -id), 6) FROM wide WHERE id % 1000 = 1;
--> 10004000000000000000000,0,-1.0
SELECT sum(v) OVER (ORDER BY id ROWS 1 PRECEDING) FROM wide WHERE id BETWEEN 2 AND 4 ORDER BY id;
--> 
--> 3000000000000000000
--> 7000000000000000000
SELECT sum(v) FROM VALUES (99999999999999999999999999999999999999BD), (1BD) AS t(v);
--> condition: ARITHMETIC_OVERFLOW

SELECT greatest(a, b), least(a, b), greatest(a, b, a, b), least(array(a), array(b))
FROM VALUES (double('nan'), 1D), (NULL, -0D), (NULL, NULL) AS t(a, b);
--> NaN,1.0,NaN,[1.0]
--> -0.0,-0.0,-0.0,[null]
--> ,,,[null]
SELECT max_by(id, x), min_by(id, x) FROM VALUES (1, 1D), (2, double('nan')), (3, NULL), (4, double('-inf')) AS t(id, x);
--> 2,4

-- Days far apart, in order, and back from their text.
SELECT count_if(date(string(d)) <> d OR make_date(year(d), month(d), day(d)) <> d OR day(last_day(d) + 1) <> 1
  OR dayofyear(trunc(d, 'YEAR')) <> 1), string(min(d)), string(max(d))
FROM (SELECT date_from_unix_date(int(id * 397)) AS d FROM range(-10000, 10000));
--> 0,-8900-07-06,+12838-05-28

-- A zone that is asked often gives from its list what it gives when it is asked once.
SET spark.sql.session.timeZone = Europe/Berlin;
SELECT h, count(*) FROM (
  SELECT hour(timestamp_seconds(unix_date(make_date(1997 + int(id), m, 15)) * 86400L)) AS h FROM range(200), VALUES (1), (7) AS t(m))
GROUP BY h ORDER BY h;
--> 1,200
--> 2,200
SELECT string(date(t)) FROM VALUES (TIMESTAMP '2024-03-30 23:00:00Z'), (timestamp_micros(9223372036854775806)) AS v(t);
--> 2024-03-31
--> +294247-01-10

-- A pattern of fixed width is read in one pass. An optional part keeps it with the general reader.
SELECT string(try_to_timestamp(s, "dd/MM/yyyy'T'HHmm")), try_to_timestamp(s, "dd/MM/yyyy'T'HHmm") <=> try_to_timestamp(s, "dd/MM/yyyy'T'HHmm[x]")
FROM VALUES ('31/03/2024T0230'), ('29/02/2024t2359'), ('29/02/2023T0000'), ('01/01/0000T2400'), ('01/01/-001T0000'), ('1/01/20245T0000') AS t(s);
--> 2024-03-31 03:30:00,true
--> 2024-02-29 23:59:00,true
--> ,true
--> ,true
--> ,true
--> ,true
SELECT date_format(t, repeat('yyyy-D ', 8) || 'MMM SSS') FROM VALUES (TIMESTAMP '+12000-12-31 00:00:00.0459') AS v(t);
--> +12000-366 +12000-366 +12000-366 +12000-366 +12000-366 +12000-366 +12000-366 +12000-366 Dec 045

-- An interval of months and days goes through functions whole, for rows as for constants.
SELECT make_interval(k, 1, 0, -k, 0, 0, -1.5), array(make_interval(0, k) + make_interval(0, 0, 1))[0],
  TIMESTAMP_NTZ '2024-01-31' + make_interval(0, k, 0, 1, -1) FROM VALUES (1), (NULL) t(k) ORDER BY k;
--> ,,
--> 1 years 1 months -1 days -1.5 seconds,1 months 7 days,2024-02-29 23:00:00
SELECT k, try_make_interval(k) FROM VALUES (2), (2000000000) t(k) ORDER BY k;
--> 2,2 years
--> 2000000000,
