-- The estimates and the bytes that are spelled out here are those that Spark gives.
SET threads = 4;
CREATE TABLE t AS SELECT id FROM range(50000);
INSERT INTO t SELECT id FROM range(50000, 100000);

SELECT approx_count_distinct(id), approx_count_distinct(id % 100), approx_count_distinct(id % 1000), approx_count_distinct(string(id), 0.01) FROM t;
--> 95546,103,1026,99374
SELECT approx_count_distinct(id % 2000) BETWEEN 1900 AND 2000, approx_count_distinct(array(id % 3)), approx_count_distinct(NULL) FROM t;
--> true,3,0
SELECT approx_count_distinct(v) FROM VALUES (0D), (-0D), (double('NaN')), (-double('NaN')) AS t(v);
--> 2
SELECT approx_count_distinct(1, 0.5);
--> condition: DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE

-- HLL.
SELECT hll_sketch_estimate(hll_sketch_agg(id)) FROM range(100000);
--> 101148
SELECT hll_sketch_agg(v) FROM VALUES ('1'), (''), (NULL), ('2') AS t(v);
--> 0201070C03000208AAA60F068F2CD90E000000000000000000000000000000000000000000000000
CREATE TABLE parts AS SELECT id % 4 AS lot, hll_sketch_agg(id) AS hll, theta_sketch_agg(id) AS theta,
  kll_sketch_agg_bigint(id) AS kll, approx_top_k_accumulate(if(id % 10 < 6, -(id % 2) - 1, id), 50) AS top FROM t GROUP BY 1;
SELECT abs(hll_sketch_estimate(hll_union_agg(hll)) - 100000) < 4000 FROM parts;
--> true
SELECT hll_sketch_estimate(hll_union(hll_sketch_agg(1, 5), hll_sketch_agg(2, 6), true));
--> 2
SELECT round(hll_sketch_estimate(hll_union(a, b, true)), -4), round(hll_sketch_estimate(hll_union(b, a, true)), -4)
FROM (SELECT hll_sketch_agg(id, 12) AS a, hll_sketch_agg(-id, 10) AS b FROM range(20000));
--> 40000,40000
SELECT round(hll_sketch_estimate(hll_union_agg(s, true)), -4) FROM (SELECT explode(array(hll_sketch_agg(id, 12),
  hll_sketch_agg(-id, 10), hll_sketch_agg(id + 50000, 11), hll_sketch_agg(id + 90000, 9))) AS s FROM range(20000));
--> 80000
SELECT round(hll_sketch_estimate(hll_union_agg(s, true)), -4) FROM (SELECT explode(array(hll_sketch_agg(1, 10),
  hll_sketch_agg(id, 12), hll_sketch_agg(-id, 12))) AS s FROM range(20000));
--> 40000
SELECT hll_union(hll_sketch_agg(1, 5), hll_sketch_agg(2, 6));
--> condition: HLL_UNION_DIFFERENT_LG_K
SELECT hll_sketch_agg(1, 22);
--> condition: HLL_INVALID_LG_K
SELECT hll_sketch_estimate(X'');
--> condition: HLL_INVALID_INPUT_SKETCH_BUFFER

-- Theta.
SELECT theta_sketch_estimate(theta_sketch_agg(id)) FROM t;
--> 98046
SELECT theta_sketch_estimate(theta_union_agg(theta)), theta_sketch_estimate(theta_intersection_agg(theta)) FROM parts;
--> 98046,0
SELECT theta_sketch_agg(array(v)), theta_sketch_agg(float(v)) FROM VALUES (1), (2) AS t(v);
--> 0104033F011ACC930249F3C104455538BB696B964F6AF4B4A8,0104033F011ACC93023A534A659DDF948F7DE8CA605B7C20F8
SELECT theta_sketch_estimate(theta_union(a, b)), theta_sketch_estimate(theta_intersection(a, b)), theta_sketch_estimate(theta_difference(a, b))
FROM (SELECT theta_sketch_agg(id) AS a, theta_sketch_agg(id + 70) AS b FROM range(100));
--> 170,30,70
-- Eight gaps of 33 bits, each of which is 2^33 - 1, are read as they are.
SELECT theta_union(s, s) = s FROM VALUES (concat(X'01040321011ACC9308', unhex(repeat('FF', 33)))) AS t(s);
--> true
SELECT theta_sketch_agg(1, 3);
--> condition: THETA_INVALID_LG_NOM_ENTRIES
SELECT theta_union_agg(X'616263');
--> condition: THETA_INVALID_INPUT_SKETCH_BUFFER

-- KLL.
SELECT kll_sketch_get_n_bigint(s), abs(kll_sketch_get_quantile_bigint(s, 0.25) - 25000) < 3000, abs(kll_sketch_get_rank_bigint(s, 90000) - 0.9) < 0.03
FROM (SELECT kll_merge_agg_bigint(kll) AS s FROM parts);
--> 100000,true,true
SELECT kll_sketch_get_quantile_bigint(kll_merge_agg_bigint(kll), array(0, 1)) FROM parts;
--> "[0,99999]"
SELECT kll_sketch_get_quantile_float(s, array(0, 0.5, 1)), kll_sketch_get_rank_float(s, array(1, 2)), kll_sketch_get_n_float(kll_sketch_merge_float(s, s))
FROM (SELECT kll_sketch_agg_float(float(id)) AS s FROM range(4));
--> "[0.0,1.0,3.0]","[0.5,0.75]",8
SELECT kll_sketch_to_string_double(kll_sketch_agg_double(2.5D, 8)) RLIKE '(?s)K +: 8.*Max Item +: 2.5';
--> true
SELECT kll_sketch_get_quantile_bigint(kll_sketch_agg_bigint(1), 2);
--> condition: KLL_SKETCH_INVALID_QUANTILE_RANGE
SELECT kll_sketch_get_rank_bigint(kll_sketch_agg_bigint(id), 1) FROM range(0);
--> error: has no values
SELECT kll_sketch_get_n_float(kll) FROM parts;
--> condition: KLL_INVALID_INPUT_SKETCH_BUFFER

-- The most frequent items.
SELECT to_json(approx_top_k(v, 2)) FROM VALUES ('a'), ('b'), ('b'), (NULL), (NULL), (NULL) AS t(v);
--> "[{""count"":3},{""item"":""b"",""count"":2}]"
SELECT sort_array(best.item), forall(best.count, n -> n BETWEEN 30000 AND 32000)
FROM (SELECT approx_top_k_estimate(approx_top_k_combine(top), 2) AS best FROM parts);
--> "[-2,-1]",true
SELECT approx_top_k_accumulate(v).sketch FROM VALUES (1), (1), (2), (NULL) AS t(v);
--> 04010A0E0300000002000000000000000300000000000000000000000000000002000000000000000100000000000000090100000009020000000000000000000001
SELECT approx_top_k_estimate(approx_top_k_accumulate(v > 1)).item, approx_top_k_estimate(approx_top_k_accumulate(CAST(-v AS DECIMAL(30, 1)))).item
FROM VALUES (1), (2), (2) AS t(v);
--> "[true,false]","[-2.0,-1.0]"
SELECT approx_top_k(1, 5, 4);
--> condition: APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K
SELECT approx_top_k_combine(s) FROM (SELECT approx_top_k_accumulate(1, 5) AS s UNION ALL SELECT approx_top_k_accumulate(1, 6));
--> condition: APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH

SELECT md5(count_min_sketch(v, 0.5D, 0.8D, 1)), md5(count_min_sketch(string(v), 0.5D, 0.8D, 1)) FROM VALUES (1), (2), (1) AS t(v);
--> aa9f4645b763d11198a4d5d7768f7357,e4ffdd9095b4e5861e210d4d29be320c

-- With DISTINCT, FILTER, subtotals and frames.
SELECT kll_sketch_get_n_bigint(kll_sketch_agg_bigint(DISTINCT id % 9) FILTER (WHERE id % 9 > 1)) FROM t;
--> 7
SELECT approx_count_distinct(id) FROM range(6) GROUP BY ROLLUP (id < 2) ORDER BY 1;
--> 2
--> 4
--> 6
SELECT count_if(theta_sketch_estimate(theta) = least(id, 40)), count_if(hll_sketch_estimate(hll) = least(id, 40)),
  count_if(kll_sketch_get_n_bigint(kll) = least(id, 40)), count_if(size(top) = least(id, 40))
FROM (SELECT id, theta_sketch_agg(id) OVER w AS theta, hll_sketch_agg(id) OVER w AS hll, kll_sketch_agg_bigint(id) OVER w AS kll, approx_top_k(id, 99) OVER w AS top
  FROM range(300) WINDOW w AS (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 1 PRECEDING));
--> 300,300,300,300
