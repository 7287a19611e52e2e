CREATE TABLE t (id INT, price DECIMAL(5,2), s STRING, f FLOAT, x INT) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1, 1.50, '1.6', 16777216, 0), (2, 2.50, '2', 2, NULL);

-- A string is never rounded to make it equal to a number.
MERGE INTO t USING (SELECT '1.5' AS k) u ON t.id = u.k WHEN MATCHED THEN DELETE;
--> error: '1.5' is not a valid bigint
DELETE FROM t WHERE s = 2;
--> error: '1.6' is not a valid bigint
DELETE FROM t WHERE s IN (2, 3);
--> error: '1.6' is not a valid bigint
DELETE FROM t WHERE s BETWEEN 2 AND 3;
--> error: '1.6' is not a valid bigint
DELETE FROM t WHERE s IS NOT DISTINCT FROM id + 1;
--> error: '1.6' is not a valid bigint
UPDATE t SET x = CASE s WHEN 2 THEN 1 END;
--> error: '1.6' is not a valid bigint
UPDATE t SET x = nullif(2, s);
--> error: '1.6' is not a valid bigint
MERGE INTO t USING (SELECT '1.504' AS k) u ON t.price = u.k WHEN MATCHED THEN DELETE;
--> status: 0 deleted
MERGE INTO t USING (SELECT '3000000000' AS k) u ON t.id = u.k WHEN MATCHED THEN DELETE;
--> status: 0 deleted
DELETE FROM t WHERE id IN (SELECT '1.5');
--> error: '1.5' is not a valid bigint
SELECT id FROM t WHERE s = 1.6 AND price = '1.5' AND s IN (1.6, 7);
--> 1

-- Nor is an integer rounded to a float.
MERGE INTO t USING (SELECT 16777217 AS k) u ON t.f = u.k WHEN MATCHED THEN DELETE;
--> status: 0 deleted
DELETE FROM t WHERE f IN (SELECT 16777217) OR f IN (16777216 + 1, 5) OR f > id + 16777217;
--> status: 0 deleted
SELECT id FROM t WHERE f = 16777216;
--> 1

-- A number is no condition, so half of one deletes nothing.
DELETE FROM t WHERE id;
--> error: a condition must be boolean, not int
UPDATE t SET x = 1 WHERE id = 1 OR 2;
--> error: must be boolean
MERGE INTO t USING (SELECT 1 AS id) u ON t.id WHEN MATCHED THEN DELETE;
--> error: must be boolean
MERGE INTO t USING (SELECT 1 AS id) u ON t.id = u.id WHEN MATCHED AND t.s THEN DELETE;
--> error: must be boolean, not string
SELECT id FROM t WHERE NOT x;
--> error: must be boolean
SELECT CASE WHEN id THEN 1 END FROM t;
--> error: must be boolean
SELECT if(id, 1, 2) FROM t;
--> error: must be boolean
DELETE FROM t WHERE NULL;
--> status: 0 deleted
SELECT count(*) FROM t;
--> 2

-- A row with a NULL is still unlike one that differs elsewhere.
SELECT id FROM t WHERE (id, x) NOT IN (SELECT 9, 9) ORDER BY id;
--> 1
--> 2
SELECT id, (id, x) NOT IN (SELECT 1, CAST(NULL AS INT)), NOT ((id, x) IN (SELECT 1, 0)) FROM t ORDER BY id;
--> 1,false,false
--> 2,true,true
DELETE FROM t WHERE (id, x) NOT IN (SELECT u.id, 0 FROM range(1, 2) u WHERE u.id <= t.id);
--> status: 1 deleted
SELECT id FROM t;
--> 1

SELECT CAST('00000000-0000-0000-0000-000000000001' AS UUID) = 'x';
--> error: 'x' is not a valid uuid

-- A date is midnight in the session's zone, also at the bounds that statistics give.
CREATE TABLE dates (d DATE) TBLPROPERTIES (${properties});
INSERT INTO dates VALUES (DATE '2020-01-03');
SET TIME ZONE 'America/Los_Angeles';
SELECT d FROM dates WHERE d = TIMESTAMP '2020-01-03 00:00:00';
--> 2020-01-03
SELECT count(*) FROM dates WHERE coalesce(d, now()) < TIMESTAMP '2020-01-03 00:00:00';
--> 0
SELECT CAST(d AS TIMESTAMP) FROM (SELECT d FROM dates UNION ALL SELECT DATE '2020-01-03') GROUP BY 1;
--> 2020-01-03 00:00:00
SET TIME ZONE 'Asia/Kolkata';
SELECT d FROM dates JOIN (SELECT TIMESTAMP '2020-01-03 00:00:00' AS t) ON d = t;
--> 2020-01-03
SELECT count(*) FROM (SELECT d FROM dates UNION ALL SELECT TIMESTAMP '2020-01-03 00:00:00')
WHERE d > TIMESTAMP '2020-01-03 00:00:00';
--> 0

-- NaN is above every number, and stays so when it is negated.
CREATE TABLE reals (d DOUBLE, f FLOAT);
INSERT INTO reals VALUES (2, 2), (double('NaN'), float('NaN')), (double('-inf'), float('-inf')), (0, 0);
SELECT -d, -f, -d <= double('NaN'), -f < float('NaN'), double('NaN') <= -d FROM reals ORDER BY d;
--> Infinity,Infinity,true,true,false
--> -0.0,-0.0,true,true,false
--> -2.0,-2.0,true,true,false
--> NaN,NaN,true,false,true
SELECT count(*) FROM reals WHERE -d <= double('NaN') AND -f < float('NaN');
--> 3
