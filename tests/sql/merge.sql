CREATE TABLE t (id BIGINT NOT NULL, dep STRING, n INT, at TIMESTAMP) TBLPROPERTIES (${properties});
INSERT INTO t (id, dep, n) VALUES (1, 'hr', 0), (2, 'it', 0), (3, 'it', 0), (4, 'it', 0);

-- ON may choose files, but the other rows in them stay.
MERGE INTO t USING (VALUES (1), (2)) AS s(id) ON t.id = s.id AND t.dep = 'hr' WHEN MATCHED THEN UPDATE SET n = 1;
--> status: 0 rows inserted, 1 updated, 0 deleted
SELECT id, n FROM t ORDER BY id;
--> 1,1
--> 2,0
--> 3,0
--> 4,0

-- Stars go by name, and extra source columns are ignored. An untyped NULL fits any column.
MERGE INTO t USING (SELECT 'x' AS extra, NULL AS at, 9 AS N, 'ops' AS dep, id FROM range(4, 6)) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
--> status: 1 row inserted, 1 updated, 0 deleted

-- The first clause that applies wins. Where only one side has a row, names need no alias.
CREATE TEMPORARY VIEW changes AS SELECT * FROM VALUES (1, 0), (2, 7), (3, 2), (6, 1), (7, 2), (8, 3) AS v(id, n);
MERGE INTO t USING changes ON t.id = changes.id
WHEN MATCHED AND changes.n = 0 THEN DELETE
WHEN MATCHED AND changes.n > 5 THEN UPDATE SET n = changes.n, dep = upper(dep)
WHEN MATCHED AND changes.n > 1 THEN UPDATE SET t.n = t.n - changes.n
WHEN NOT MATCHED AND n = 1 THEN INSERT (id, dep) VALUES (id, 'one')
WHEN NOT MATCHED BY TARGET AND n < 3 THEN INSERT (n, id) VALUES (n, id * 10)
WHEN NOT MATCHED BY SOURCE AND id = 4 THEN UPDATE SET n = n + 1
WHEN NOT MATCHED BY SOURCE THEN DELETE;
--> status: 2 rows inserted, 3 updated, 2 deleted
SELECT id, dep, n FROM t ORDER BY id;
--> 2,IT,7
--> 3,it,-2
--> 4,ops,10
--> 6,one,
--> 70,,2
SELECT count(*) FROM t.snapshots;
--> 4

-- Two source rows for one target row, even if only one passes the condition.
CREATE TEMPORARY VIEW twice AS SELECT * FROM VALUES (3, 1), (3, 2), (9, 1), (9, 2) AS v(id, n);
MERGE INTO t USING twice s ON t.id = s.id WHEN MATCHED AND s.n = 1 THEN UPDATE SET n = s.n;
--> error: more than one source row matches the target row with id = 3
MERGE INTO t USING twice s ON t.id = s.id WHEN MATCHED AND s.n = 1 THEN DELETE;
--> error: id = 3
MERGE INTO t USING twice s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, s.n);
--> status: 2 rows inserted
MERGE INTO t USING twice s ON t.id = s.id WHEN MATCHED THEN DELETE;
--> status: 3 deleted

-- NULL keys match only under <=>, and a join need not be on equality.
MERGE INTO t USING (SELECT CAST(NULL AS STRING) AS dep) s ON t.dep = s.dep WHEN MATCHED THEN DELETE;
--> status: 0 deleted
MERGE INTO t USING (SELECT CAST(NULL AS STRING) AS dep) s ON t.dep <=> s.dep WHEN MATCHED THEN DELETE;
--> status: 1 deleted
MERGE INTO t USING (SELECT 2.5 AS low) s ON t.id > s.low AND t.id IN (SELECT id FROM changes)
WHEN MATCHED AND EXISTS (SELECT 1 FROM twice) THEN UPDATE SET n = (SELECT max(n) FROM twice);
--> status: 1 updated
MERGE INTO t USING (VALUES (2.0), (4.4)) AS s(k) ON t.id = s.k WHEN MATCHED THEN UPDATE SET n = 0;
--> status: 1 updated

-- With NOT MATCHED BY SOURCE, ON prunes no file.
CREATE TABLE parts (id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES (${properties});
INSERT INTO parts VALUES (1, 1), (2, 1), (1, 2), (3, 3);
WITH s AS (SELECT 1 AS id) MERGE INTO parts USING s ON parts.id = s.id AND parts.p = 1 WHEN NOT MATCHED BY SOURCE THEN DELETE;
--> status: 3 deleted
SELECT * FROM parts;
--> 1,1

-- Into an empty table, and from the table itself.
TRUNCATE TABLE parts;
MERGE INTO parts USING range(3) r ON parts.id = r.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (r.id, 0);
MERGE INTO parts a USING parts b ON a.id = b.id + 1 WHEN MATCHED THEN UPDATE SET p = b.id + 100;
SELECT * FROM parts ORDER BY id;
--> 0,0
--> 1,100
--> 2,101

MERGE INTO t USING changes s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
--> error: column dep
MERGE INTO t USING changes s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (n) VALUES (1);
--> error: id is NOT NULL
MERGE INTO t USING changes s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (NULL);
--> error: column id
MERGE INTO t USING changes s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, n) VALUES (1);
--> error: a value for n
MERGE INTO t USING changes s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (t.id);
--> error: column t.id does not exist
MERGE INTO t USING changes s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET n = 1;
--> error: can never apply
MERGE INTO t USING changes s ON id = id WHEN MATCHED THEN DELETE;
--> error: ambiguous
MERGE INTO t USING changes s ON t.id = s.id;
--> error: expected WHEN
MERGE INTO t USING t ON t.id = t.id WHEN MATCHED THEN DELETE;
--> error: the source and the target are both called t
--> condition: AMBIGUOUS_REFERENCE

CREATE TABLE m (id INT, x INT, a TIMESTAMP, b TIMESTAMP) TBLPROPERTIES (${properties});
INSERT INTO m (id, x) VALUES (1, 0), (2, 5);

-- A condition is tried only on the rows that its clause is for.
MERGE INTO m USING (SELECT 1 AS id) s ON m.id = s.id WHEN NOT MATCHED BY SOURCE AND 10 / m.x > 1 THEN DELETE;
--> status: 1 deleted

-- A statement has one current time. One that only inserts is an append, which incremental reads see.
MERGE INTO m USING (SELECT 3 AS id, current_timestamp() AS a) s ON m.id = s.id
WHEN NOT MATCHED THEN INSERT (id, a, b) VALUES (s.id, s.a, current_timestamp);
SELECT a = b, a <= now(), CAST(a AS DATE) <= current_date FROM m WHERE id = 3;
--> true,true,true
SELECT operation FROM m.snapshots WHERE snapshot_id = (SELECT snapshot_id FROM m.refs);
--> append

MERGE INTO default.m USING (SELECT '3' AS id) s ON default.m.id = s.id WHEN MATCHED THEN UPDATE SET default.m.x = 7;
--> status: 1 updated
MERGE INTO m USING (SELECT 1 AS id, 2 AS x, 3 AS X) s ON m.id = s.id WHEN MATCHED THEN UPDATE SET x = s.x;
--> error: the source has two columns called X
MERGE INTO m USING (SELECT 9 AS id) s ON m.id = s.id WHEN NOT MATCHED AND explode(array(true, true)) THEN INSERT (id) VALUES (9);
--> error: explode cannot be a part of an expression
MERGE INTO m USING (SELECT 1 AS id) s ON m.id = s.id WHEN MATCHED AND row_number() OVER (ORDER BY s.id) = 1 THEN DELETE;
--> error: a condition of WHEN cannot contain window functions
MERGE INTO m USING (SELECT 1 AS id) s ON m.id = s.id WHEN NOT MATCHED BY SOURCE AND count(*) > 0 THEN DELETE;
--> error: cannot contain aggregates

-- The old rows are read again only if the new ones need more than their keys, however they name it.
CREATE TABLE few (id INT, user STRING) TBLPROPERTIES (${properties});
INSERT INTO few VALUES (1, 'a'), (1, 'b'), (2, 'c'), (3, 'd'), (4, 'e');
CREATE TEMPORARY VIEW keys AS SELECT CAST(id AS INT) AS key FROM range(1, 5);
MERGE INTO few USING keys ON few.id = key
WHEN MATCHED AND key = 1 THEN UPDATE SET id = key * 10, user = 'new'
WHEN MATCHED AND key = 3 THEN UPDATE SET id = (SELECT max(r.id) + 30 FROM range(9) r WHERE r.id < few.id), user = 'sub'
WHEN MATCHED AND key = 4 THEN UPDATE SET user = 'key kept';
MERGE INTO few USING keys ON few.id = key WHEN MATCHED AND key = 2 THEN UPDATE SET id = 20, user = user || '!';
SELECT * FROM few ORDER BY id;
--> 4,key kept
--> 10,new
--> 10,new
--> 20,c!
--> 32,sub
