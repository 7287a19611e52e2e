-- The two zeros are equal, but a value keeps its sign unless it is the key of a group.
CREATE TABLE t (id INT, d DOUBLE, f FLOAT);
INSERT INTO t VALUES (1, -0.0D, -0.0F), (2, 1, 1);

SELECT d, f FROM t ORDER BY d, f;
--> -0.0,-0.0
--> 1.0,1.0
SELECT d FROM t ORDER BY d LIMIT 1;
--> -0.0
SELECT array(d) AS a FROM t ORDER BY a LIMIT 1;
--> [-0.0]
SELECT d, rank() OVER (PARTITION BY d ORDER BY f) FROM t ORDER BY id;
--> -0.0,1
--> 1.0,1
SELECT min(d), min_by(d, id), max_by(d, -id) FROM t;
--> -0.0,-0.0,-0.0
SELECT t.d, z FROM t JOIN (SELECT 0D AS z) ON d = z;
--> -0.0,0.0
SELECT d FROM t WHERE id = 1 GROUP BY d;
--> 0.0
