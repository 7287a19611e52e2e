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
