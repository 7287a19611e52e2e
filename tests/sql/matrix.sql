-- Each cell of the matrix makes the table that it says it does.
CREATE TABLE t (id INT, s STRING) TBLPROPERTIES (${properties});
SHOW TBLPROPERTIES t ('format-version');
--> format-version,${format-version}
SELECT * FROM t;
--> columns: id,s
--> (no rows)
INSERT INTO t VALUES (1, NULL), (2, '');
SELECT * FROM t ORDER BY id;
--> 1,
--> 2,""
