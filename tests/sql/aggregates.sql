-- Sums that overflow.
CREATE TEMPORARY VIEW big AS SELECT * FROM VALUES
  (9223372036854775807L, 98765432109876543210987654321098765432BD, INTERVAL '2147483647' MONTH),
  (1L, 98765432109876543210987654321098765432BD, INTERVAL '1' MONTH) AS t(n, d, i);
SELECT sum(n) FROM big;
--> condition: ARITHMETIC_OVERFLOW
SELECT sum(n) OVER () FROM big;
--> error: a result does not fit in bigint
SELECT avg(i) FROM big;
--> condition: INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION
SELECT try_sum(n), try_sum(d), try_sum(i), try_avg(n) > 4e18, try_avg(d), try_avg(i) FROM big;
--> ,,,true,,
SELECT try_sum(d) FROM (SELECT d FROM big UNION ALL SELECT -d FROM big);
--> 0
SELECT try_sum(v), try_avg(v), try_sum(v * 1.5), try_avg(v * 1.5), try_sum(double(v)) FROM VALUES (1), (2), (NULL) AS t(v);
--> 3,1.5,4.5,2.25000,3.0
SELECT try_sum(1 / v) FROM VALUES (0) AS t(v);
--> condition: DIVIDE_BY_ZERO
SELECT avg(timestamp_seconds(v)), sum(timestamp_seconds(v)) FROM VALUES (1), (2) AS t(v);
--> 1.5,3.0

-- Regression takes the rows that have both values.
CREATE TEMPORARY VIEW points AS SELECT * FROM VALUES (1, 3), (2, 5), (3, 7), (4, NULL), (NULL, 1) AS t(x, y);
SELECT regr_slope(y, x), regr_intercept(y, x), regr_r2(y, x), corr(y, x), regr_avgx(y, x), regr_avgy(y, x), regr_sxx(y, x), regr_sxy(y, x), regr_syy(y, x) FROM points;
--> 2.0,1.0,1.0,1.0,2.0,5.0,2.0,4.0,8.0
SELECT regr_slope(y, 1), regr_r2(y, 1), regr_r2(1, x), regr_sxx(y, x) FILTER (WHERE x > 3), regr_avgx(1, 2.5) FROM points;
--> ,,1.0,,2.50000
SELECT corr(y, 1) FROM points;
--> condition: DIVIDE_BY_ZERO

-- Parts of a group that are summed apart, by threads or for the frames of a window, give the same.
SET threads = 4;
CREATE TABLE many AS SELECT id, id % 1000 AS lot, id * id % 101 AS v FROM range(10000);
INSERT INTO many SELECT id, id % 1000, id * id % 101 FROM range(10000, 20000);
SELECT round(regr_slope(3 * id + 1, id), 9), round(kurtosis(id), 6), abs(round(skewness(id), 9)) FROM many;
--> 3.0,-1.2,0.0
SELECT count(*), count_if(round(slope, 9) = 3) FROM (SELECT regr_slope(3 * id, id) AS slope FROM many GROUP BY lot);
--> 1000,1000
WITH few AS (SELECT * FROM many WHERE id < 200),
framed AS (SELECT id, skewness(v) OVER w AS s, kurtosis(v) OVER w AS k, regr_sxy(v, id) OVER w AS p FROM few
  WINDOW w AS (ORDER BY id ROWS BETWEEN 70 PRECEDING AND 9 FOLLOWING)),
joined AS (SELECT a.id, skewness(b.v) AS s, kurtosis(b.v) AS k, covar_pop(b.v, b.id) * count(*) AS p
  FROM few a JOIN few b ON b.id BETWEEN a.id - 70 AND a.id + 9 GROUP BY a.id)
SELECT count_if(abs(f.s - j.s) + abs(f.k - j.k) + abs(f.p - j.p) < 1e-6) FROM framed f JOIN joined j USING (id);
--> 200
SELECT round(skewness(v), 12), round(kurtosis(v), 12), skewness(1) FROM VALUES (-10), (-20), (100), (1000) AS t(v);
--> 1.113565746902,-0.701436804753,

-- The mode.
CREATE TEMPORARY VIEW votes AS SELECT * FROM VALUES (1), (2), (2), (3), (3), (4), (NULL), (NULL), (NULL) AS t(v);
SELECT mode(v, true), mode() WITHIN GROUP (ORDER BY v), mode() WITHIN GROUP (ORDER BY v DESC), mode(v, true) FILTER (WHERE v > 9) FROM votes;
--> 2,2,3,
SELECT mode() WITHIN GROUP (ORDER BY v DESC) OVER (ORDER BY v) FROM votes WHERE v > 0 ORDER BY v;
--> 1
--> 2
--> 2
--> 3
--> 3
--> 3
SELECT mode() FROM votes;
--> condition: INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING
SELECT mode(DISTINCT v) FROM votes;
--> condition: INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED

-- Percentiles.
SELECT percentile_cont(0.1) WITHIN GROUP (ORDER BY v DESC), percentile_disc(0.1) WITHIN GROUP (ORDER BY v DESC), percentile_cont(0.5) WITHIN GROUP (ORDER BY v - 2.5 DESC) FROM votes;
--> 3.5,4.0,0.0
SELECT median(make_ym_interval(v)), percentile(make_dt_interval(v), array(0.1))[0] FROM votes;
--> INTERVAL '2-6' YEAR TO MONTH,INTERVAL '1 12:00:00' DAY TO SECOND
SELECT percentile(v, 0.3, n), percentile(v, array(0, 1), n) FROM VALUES (1, 2), (5, 3), (9, 0) AS t(v, n);
--> 1.7999999999999998,"[1.0,5.0]"
SELECT percentile(1, 0.3, -2);
--> condition: NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION
SELECT median(v) OVER (ORDER BY v) FROM votes;
--> condition: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY v) OVER (ROWS 1 PRECEDING) FROM votes;
--> condition: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC
SELECT percentile_approx(v, 0.5, 0) FROM votes;
--> condition: DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE
SELECT to_json(histogram_numeric(id, 3)), histogram_numeric(id, 3) FILTER (WHERE id < 0) FROM range(20);
--> "[{""x"":4,""y"":10.0},{""x"":14,""y"":9.0},{""x"":19,""y"":1.0}]",

-- Lists.
SELECT listagg(DISTINCT v * 4, '-') WITHIN GROUP (ORDER BY v * 4 DESC), listagg(unhex(v), X'FF') WITHIN GROUP (ORDER BY v) FROM votes;
--> 16-12-8-4,01FF02FF02FF03FF03FF04
SELECT listagg(DISTINCT v) WITHIN GROUP (ORDER BY -v) FROM votes;
--> condition: INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT
SELECT listagg(X'01', ',');
--> condition: DATATYPE_MISMATCH.DATA_DIFF_TYPES
SELECT listagg(v) WITHIN GROUP (ORDER BY v) OVER (ORDER BY v) FROM votes;
--> condition: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC

-- Bitmaps and variants.
SELECT bitmap_count(bitmap_or_agg(b)), bitmap_count(bitmap_and_agg(b)), length(bitmap_or_agg(b))
FROM (SELECT bitmap_construct_agg(id % 2 * 5 + id div 2) AS b FROM range(20) GROUP BY id % 2);
--> 15,5,4096
SELECT bitmap_construct_agg(32768);
--> condition: INVALID_BITMAP_POSITION
SELECT schema_of_variant_agg(parse_json(j)) FROM VALUES ('{"b": 1}'), (NULL), ('{"a": [true], "b": "x"}') AS t(j);
--> "OBJECT<a: ARRAY<BOOLEAN>, b: VARIANT>"

-- An aggregate belongs to an outer query only if its FILTER and its order use no inner column.
SELECT x, (SELECT count(x) FILTER (WHERE v > 2) FROM votes) FROM points WHERE x < 3 ORDER BY x;
--> condition: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES
SELECT (SELECT listagg(x) WITHIN GROUP (ORDER BY v) FROM votes WHERE v = 2) FROM points WHERE x < 3 ORDER BY x;
--> condition: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES

-- A comparator. Items that it finds equal keep their order.
SELECT array_sort(a, (l, r) -> length(r) - length(l)) FROM VALUES (array('b', 'ccc', 'a', 'dd')), (array()), (NULL) AS t(a);
--> "[""ccc"",""dd"",""b"",""a""]"
--> []
-->
SELECT transform(array(1, -1), k -> array_sort(array(2, 3, 1), (l, r) -> aggregate(array(l, -r), 0, (s, e) -> s + e * k)));
--> "[[1,2,3],[3,2,1]]"
SELECT array_sort(array(1, NULL), (l, r) -> l - r);
--> condition: COMPARATOR_RETURNS_NULL
--> at: array_sort
SELECT array_sort(array('bb', 'a', 'cc', 'd'), (l, r) -> if(length(l) < length(r), -1, 1)), array_sort(array(1, 2, 3), (l, r) -> -1);
--> "[""a"",""d"",""bb"",""cc""]","[3,2,1]"
SELECT array_sort(a, (l, r) -> int(l % 10 - r % 10)) = transform(sequence(0L, 49999), i -> i % 5000 * 10 + i div 5000) FROM (SELECT sequence(0L, 49999) a);
--> true
SELECT count_if(array_sort(array(id, 1, 3), (l, r) -> int((l - r) * (id % 2 * 2 - 1))) = if(id % 2 = 1, array(1, 3, id), array(id, 3, 1))) FROM range(4, 5004);
--> 5000
WITH sorted AS (SELECT id, array_sort(array(id, 1, 3), (l, r) -> int((l - r) * (id - 2))) a FROM range(2, 5))
SELECT id, a, count(*) OVER (PARTITION BY a) FROM sorted UNION ALL (SELECT id, a, 0 FROM sorted WHERE id = 4 LIMIT 1) ORDER BY 1, 3;
--> 2,"[2,1,3]",1
--> 3,"[1,3,3]",1
--> 4,"[1,3,4]",0
--> 4,"[1,3,4]",1

-- Frames that Spark does not take.
SELECT count(*) OVER (ORDER BY v ROWS 2147483648 PRECEDING) FROM votes;
--> condition: DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE
SELECT count(*) OVER (ORDER BY date_from_unix_date(v) RANGE INTERVAL '1 2' DAY TO HOUR PRECEDING) FROM votes;
--> condition: DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE
