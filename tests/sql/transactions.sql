CREATE TABLE a (id INT, n INT) TBLPROPERTIES (${properties});
CREATE TABLE b (id INT, n INT) TBLPROPERTIES (${properties});
INSERT INTO a VALUES (1, 0), (2, 0);

-- Statements see the transaction's own writes.
BEGIN;
INSERT INTO a VALUES (3, 0), (4, 0);
UPDATE a SET n = n + 1 WHERE id IN (1, 3);
DELETE FROM a WHERE id = 4;
MERGE INTO b USING a ON a.id = b.id WHEN NOT MATCHED AND a.n > 0 THEN INSERT *;
SELECT id FROM b ORDER BY id;
--> 1
--> 3

-- A statement that fails leaves the others standing.
UPDATE a SET n = 1 / (id - 2);
--> error: division by zero
ALTER TABLE a ADD COLUMN c INT;
--> error: ALTER TABLE is not supported inside a transaction
BEGIN;
--> error: inside a transaction
COMMIT;
SELECT id, n FROM a ORDER BY id;
--> 1,1
--> 2,0
--> 3,1
SELECT count(*) FROM a.snapshots;
--> 4

-- No reader could see the states within it, so only the last is in the history.
SELECT count(*) FROM a.history;
--> 2

SELECT ${file-count};
--> $files
START TRANSACTION;
TRUNCATE TABLE a;
INSERT INTO b VALUES (9, 9);
SELECT count(*) FROM a;
--> 0
ROLLBACK;
SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), ${file-count};
--> 3,2,${files}

COMMIT;
--> error: no transaction is open
CREATE TABLE other.db.c (id INT);
BEGIN;
INSERT INTO a VALUES (5, 5);
INSERT INTO other.db.c VALUES (1);
--> error: both catalog local and catalog other
ROLLBACK;
