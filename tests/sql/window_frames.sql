CREATE TABLE sales (id INT, shop STRING, day INT, units INT);
INSERT INTO sales VALUES (1, 'a', 1, 1), (2, 'a', 3, 2), (3, 'a', 3, 4), (4, 'b', 3, 8), (5, 'b', 4, 16);

-- An offset of zero takes in the rows that tie, on either side and in either direction.
SELECT id, sum(units) OVER (ORDER BY day RANGE BETWEEN 2 PRECEDING AND 0 PRECEDING),
  sum(units) OVER (ORDER BY day DESC RANGE BETWEEN 0 FOLLOWING AND 1 FOLLOWING) FROM sales ORDER BY id;
--> 1,1,1
--> 2,15,14
--> 3,15,14
--> 4,15,14
--> 5,30,30

-- A ROWS frame counts rows though the window has no order.
SELECT shop, count(*) OVER (PARTITION BY shop ROWS UNBOUNDED PRECEDING) AS n FROM sales ORDER BY 1, 2;
--> a,1
--> a,2
--> a,3
--> b,1
--> b,2
SELECT count_if(id <> same) FROM
  (SELECT id, first_value(id) OVER (ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING) AS same FROM sales);
--> 0

-- Windows whose keys repeat, or that are used twice.
SELECT id, sum(units) OVER (PARTITION BY day, shop), sum(units) OVER (PARTITION BY shop, shop) FROM sales
WHERE id IN (1, 2, 5) ORDER BY id;
--> 1,1,3
--> 2,2,3
--> 5,16,16
SELECT shop, day, sum(sum(units)) OVER (PARTITION BY shop), sum(units) / sum(sum(units)) OVER (PARTITION BY shop) > 0.5
FROM sales GROUP BY shop, day ORDER BY shop, day;
--> a,1,7,false
--> a,3,7,true
--> b,3,24,false
--> b,4,24,true

SELECT count(*) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING) FROM sales;
--> error: frame starts after it ends
--> at: 1 PRECEDING
SELECT sum(units) OVER w FROM sales WINDOW w AS (ORDER BY day RANGE BETWEEN 3 FOLLOWING AND 1 FOLLOWING);
--> error: frame starts after it ends
SELECT count(*) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM sales ORDER BY id LIMIT 3;
--> 0
--> 1
--> 2
