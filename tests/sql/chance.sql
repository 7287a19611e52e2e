-- A value that is drawn by chance is drawn once for each row, however often the query looks at it.
CREATE TABLE t AS SELECT id, id % 7 AS lot FROM range(3000);

SELECT heads FROM (SELECT rand() < 0.5 AS heads, count(*) FROM t GROUP BY 1) WHERE heads;
--> true
SELECT count(*) FROM (SELECT rand() AS r FROM t) WHERE r < 0.5 AND r >= 0.5;
--> 0
SELECT count(*) FROM (SELECT count(*) AS n, max(seen) AS seen FROM
  (SELECT lot, count(*) OVER (PARTITION BY lot) AS seen FROM t WHERE rand() < 0.5) GROUP BY lot) WHERE n <> seen;
--> 0
SELECT count(DISTINCT (SELECT concat(lot, uuid()))) FROM t;
--> 3000
WITH drawn AS (SELECT uuid() AS u FROM t) SELECT count(*) FROM drawn a JOIN drawn b USING (u);
--> 3000

SELECT count_if(CASE rand() < 0.5 WHEN true THEN false WHEN false THEN false ELSE true END) FROM t;
--> 0
SELECT count_if(decode(int(rand() * 2), 0, false, 1, false, true)) FROM t;
--> 0
SELECT count_if(nullif(substr(uuid(), 1, 1), 'a') = 'a'), count_if(nullifzero(int(rand() * 2)) = 0) FROM t;
--> 0,0
SELECT count_if(string(int(rand() * 2)) LIKE ANY ('0', '1')), count_if(int(rand() * 2) IN (0, 1)) FROM t;
--> 3000,3000

-- So it is within an aggregate.
SELECT avg(if(rand() < 0.5, 7, NULL)), avg(if(rand() < 0.5, 7.5, NULL)), avg(if(rand() < 0.5, INTERVAL 1 DAY, NULL)) FROM t;
--> 7.0,7.50000,INTERVAL '1 00:00:00' DAY TO SECOND
SELECT array_contains(collect_list(if(rand() < 0.5, 1, NULL)), 2), size(collect_set(if(rand() < 0.5, 1, NULL))) FROM t;
--> false,1
SELECT count(f), count(l) FROM (SELECT first(if(rand() < 0.5, 1, NULL), true) AS f, last(if(rand() < 0.5, 1, NULL), true) AS l FROM t GROUP BY id % 30);
--> 30,30
SELECT count(DISTINCT 1, if(rand() < 0.5, 1, NULL)), max(array(int(rand() * 20))), min(struct(int(rand() * 20) AS a)).a FROM t;
--> 1,[19],0

-- A seed gives what Spark gives the rows of one partition.
SELECT rand(7), shuffle(array(1, 2, 3, 4, 5), 7), uuid(7), round(randn(7), 12) FROM range(3);
--> 0.28188121484885875,"[1,2,5,3,4]",cee40aac-b68a-440d-b75a-41718652cb36,-1.77375555611
--> 0.45998819035056326,"[1,5,4,2,3]",50fe06d6-e030-43ea-9ff6-ff3a773b207a,-0.32537852999
--> 0.7690971666031955,"[5,2,1,3,4]",9bf20e3c-97d1-45bc-8959-2e07ee8cb0f7,1.163757132592
SELECT random(NULL), randstr(10, 0), randstr(NULL, 0), uniform(10, 20, 0), uniform(1.5, 3L, 0), typeof(uniform(1L, 3F, 0));
--> 0.7604953758285915,ceV0PXaR2I,"",17,2.6,float
SELECT collect_list(id) FROM (SELECT * FROM range(30)) TABLESAMPLE (30 PERCENT) REPEATABLE (5);
--> "[0,1,5,6,8,9,11,15,16,20,23,25,28,29]"
SELECT rand(id) FROM t;
--> condition: SEED_EXPRESSION_IS_UNFOLDABLE
SELECT rand(1.0);
--> condition: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
SELECT uniform(id, 9) FROM t;
--> condition: DATATYPE_MISMATCH.NON_FOLDABLE_INPUT
SELECT randstr(-1);
--> condition: INVALID_PARAMETER_VALUE.LENGTH

-- The sequence goes on across files and the branches of a UNION, however many threads there are,
-- and a WHERE does not change which value a row gets.
INSERT INTO t SELECT id, id % 7 FROM range(3000, 6000);
INSERT INTO t SELECT id, id % 7 FROM range(6000, 9000);
SET threads = 4;
SELECT sum(id * id) FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (1);
--> $sample
SELECT sum(if(lot = 3, id, 0)) FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (1);
--> $part
SELECT sum(id) FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (1) WHERE lot = 3;
--> ${part}
SELECT sum(id) FROM (SELECT *, rand(1) AS r FROM t) WHERE lot = 3 AND r < 0.1;
--> ${part}
SET threads = 3;
CREATE TABLE sample AS SELECT * FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (1);
SELECT sum(id * id) FROM sample;
--> ${sample}
SELECT count(DISTINCT rand(1)), count(DISTINCT monotonically_increasing_id()), max(monotonically_increasing_id())
FROM (SELECT id FROM t UNION ALL SELECT id FROM t);
--> 18000,18000,17999

-- Without a seed, each row has its own value.
SELECT count(DISTINCT randstr(20)), count(DISTINCT shuffle(array(1, 2, 3))), min(uniform(1, 4)), max(uniform(1, 4)) FROM t;
--> 9000,6,1,3

SELECT count(DISTINCT input_file_name()), every(input_file_name() = _file), max(spark_partition_id()) FROM t;
--> 3,true,0
SELECT input_file_name(), input_file_block_start(), input_file_block_length();
--> "",-1,-1
SELECT input_file_name() FROM t a JOIN t b USING (id);
--> error: only where FROM names one Iceberg table
SELECT input_file_block_start() FROM t;
--> error: not supported for the rows of a table

-- A filter is drawn for the rows that reach it, and not for those of a step before.
SELECT count(*) FROM (SELECT * FROM range(1000) EXCEPT SELECT * FROM range(1000)) WHERE rand() < 0.5;
--> 0
SELECT count(*) FROM (SELECT * FROM range(1000) EXCEPT SELECT * FROM range(1000)) TABLESAMPLE (50 PERCENT);
--> 0
SELECT count(*) BETWEEN 300 AND 700 FROM (SELECT explode(sequence(1, 1000)) AS n) WHERE n > 0 AND rand() < 0.5;
--> true
SELECT count(DISTINCT a.id), count(DISTINCT b.id), count(*) < 9000 FROM range(100) a, range(100) b WHERE rand() < 0.5;
--> 100,100,true
SELECT count(DISTINCT a.id), count(DISTINCT b.id), count(*) < 9000 FROM range(100) a JOIN range(100) b ON a.id * 0 + rand() < 0.5;
--> 100,100,true
SELECT * FROM range(2) a LEFT JOIN range(2) b ON a.id = b.id AND rand() < 0.5;
--> condition: INVALID_NON_DETERMINISTIC_EXPRESSIONS

-- The same holds for a subquery that draws, and for a draw beside a subquery.
CREATE OR REPLACE TABLE t AS SELECT id, id % 7 AS lot FROM range(3000);
SELECT count_if(CASE (SELECT rand() + id * 0 < 0.5) WHEN true THEN false WHEN false THEN false ELSE true END) FROM t;
--> 0
SELECT count_if(rand() BETWEEN (SELECT 0.6) AND (SELECT 0.4)), count_if(rand() BETWEEN (SELECT lot - 7) AND 1) FROM t;
--> 0,3000
SELECT count(n) BETWEEN 1000 AND 2000, min(n) FROM (SELECT nullif(int(rand() * 2), (SELECT 0)) AS n FROM t);
--> true,1
SELECT count(*) FROM t WHERE (int(rand() * 2), 0) NOT IN (SELECT id, 0 FROM range(2));
--> 0
SELECT count(*) BETWEEN 1000 AND 2000 FROM t WHERE (int(rand() * 4), 0) NOT IN (SELECT id, 0 FROM range(2));
--> true
SELECT count(*) FROM t WHERE (int(rand() * 2), 0) IN (SELECT r.id, 0 FROM range(2) r WHERE lot > 0);
--> 2571
SELECT count(*) FROM t WHERE (int(rand() * 2), 0) NOT IN (SELECT id, 0 FROM range(0));
--> 3000
SELECT count_if(aggregate(if(rand() < 0.5, array(1), NULL), 0, (a, b) -> a + b, a -> coalesce(a, -1)) = -1) FROM t;
--> 0
SELECT aggregate(array(1), 0, (a, b) -> NULL, a -> coalesce(a, -1));
--> -1

-- MERGE picks no files by a draw of its own.
CREATE TABLE lots PARTITIONED BY (lot) AS SELECT id AS lot, 0 AS hits FROM range(20);
MERGE INTO lots USING (SELECT 1) ON lot = (SELECT int(rand() * 20)) WHEN MATCHED THEN UPDATE SET hits = 1;
SELECT count(*), sum(hits) FROM lots;
--> 20,1
