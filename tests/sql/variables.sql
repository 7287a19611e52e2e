CREATE TABLE t (id INT, name STRING) PARTITIONED BY (name);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'it''s');

DECLARE n INT DEFAULT 2;
DECLARE VARIABLE a, b STRING;
DECLARE price = 1.50;
SELECT n, session.n, system.session.N, a, typeof(price), price;
--> 2,2,2,,"decimal(3,2)",1.50
DECLARE n INT;
--> condition: VARIABLE_ALREADY_EXISTS
DECLARE m;
--> condition: INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED
DECLARE m INT DEFAULT (SELECT 1);
--> condition: INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION
DECLARE other.m INT;
--> condition: UNRESOLVED_VARIABLE

-- A column, a result and an outer column all come before a variable.
DECLARE id = 100;
SELECT id, session.id, (SELECT id) FROM t WHERE id = n;
--> 2,100,2
SELECT name FROM t ORDER BY id DESC;
--> it's
--> b
--> a
SELECT id % 2 AS n, n + 1, count(*) FROM t GROUP BY id % 2 HAVING n = 1;
--> 1,2,2
SELECT id % 2 AS n, count(*) FROM t GROUP BY n ORDER BY n;
--> 0,1
--> 1,2
SELECT id FROM t ORDER BY id LIMIT n;
--> 1
--> 2
DROP TEMPORARY VARIABLE id;
DROP TEMPORARY VARIABLE id;
--> condition: VARIABLE_NOT_FOUND
DROP TEMPORARY VARIABLE IF EXISTS id;

-- All values are computed before any is assigned, and a failure assigns none.
SET VAR a = 'x', b = 'y';
SET VAR a = b, b = a;
SET VAR a = 'z', n = 'many';
--> condition: CAST_INVALID_INPUT
SELECT a, b, n;
--> y,x,2
SET VAR n = (SELECT max(id) FROM t), a = DEFAULT;
SELECT n, a;
--> 3,
SET VAR n = DEFAULT;
SET VAR (n, a) = (SELECT id * 10, name FROM t WHERE id = n);
SELECT n, a;
--> 20,b
SET VAR (n, a) = (SELECT * FROM t);
--> condition: ROW_SUBQUERY_TOO_MANY_ROWS
SET VAR (n, a) = (SELECT 1);
--> condition: ASSIGNMENT_ARITY_MISMATCH
SET VAR (n, a) = (SELECT * FROM t WHERE false);
SELECT n, a;
--> ,
SET VAR n = 1, N = 2;
--> condition: DUPLICATE_ASSIGNMENTS
SET n = 1;
--> error: is a variable
--> hint: SET VAR

DECLARE nested STRUCT<tags: ARRAY<STRING>, at: TIMESTAMP, m: MAP<STRING, INT>, v: VARIANT, gap: INTERVAL DAY>;
SET VAR (nested) = (SELECT (array('p', 'q'), TIMESTAMP '2026-03-01 09:00:00', map('k', 4), parse_json('[7]'), INTERVAL 2 DAYS));
SELECT nested.tags[1], hour(nested.at + nested.gap), session.nested.m.k, nested.v:[0]::INT;
--> q,9,4,7
DECLARE drawn = rand();
SELECT count(DISTINCT drawn) FROM range(100);
--> 1

-- A temporary view reads the variable each time. Nothing that is stored can.
SET VAR n = 1, a = 't';
CREATE TEMPORARY VIEW chosen AS SELECT name FROM IDENTIFIER(a) WHERE id = n;
SET VAR n = 2;
SELECT * FROM chosen;
--> b
CREATE VIEW kept AS SELECT n;
--> condition: INVALID_TEMP_OBJ_REFERENCE
CREATE VIEW kept AS SELECT * FROM IDENTIFIER(a);
--> condition: INVALID_TEMP_OBJ_REFERENCE
CREATE TABLE d (x INT DEFAULT n) TBLPROPERTIES ('format-version' = '3');
--> condition: INVALID_DEFAULT_VALUE.NOT_CONSTANT
CREATE VIEW kept AS SELECT IDENTIFIER('i' || 'd') FROM IDENTIFIER('t');
SELECT sum(id) FROM kept;
--> 6
UPDATE t SET id = id + n WHERE id = n;
SELECT sum(id) FROM t;
--> 8

EXECUTE IMMEDIATE 'SELECT id FROM t WHERE name = ? OR id = ? ORDER BY 1' USING 'it''s', n - 1;
--> 1
--> 3
EXECUTE IMMEDIATE 'SELECT max(id) + :n, :s FROM IDENTIFIER(:a)' INTO n, b USING n, a, 'x\'; --' AS s;
SELECT n, b;
--> 6,x'; --
EXECUTE IMMEDIATE 'SELECT typeof(?), typeof(?), 1-?, ?[1], DATE ?' USING 1L, CAST(NULL AS DATE), -2, array(4, 5), '2026-03-01';
--> bigint,date,3,5,2026-03-01
-- Subqueries that are written alike may be given different values.
EXECUTE IMMEDIATE 'SELECT max((SELECT ?)), max((SELECT ?)), max((SELECT ?[0])), max((SELECT ?[0])) FROM t' USING 1, 2, array(3), array(4);
--> 1,2,3,4
EXECUTE IMMEDIATE 'CREATE VIEW fixed COMMENT ? AS SELECT ? AS d, ? AS s, hour(?) AS h' USING 'note', -1.5, 'a\'b', nested.at;
SELECT * FROM fixed;
--> -1.5,a'b,9
EXECUTE IMMEDIATE 'CREATE VIEW wide AS SELECT ?' USING array(1);
--> error: not supported in text that is stored
EXECUTE IMMEDIATE 'INSERT INTO t VALUES (?, ?)' USING (9, 'z');
EXECUTE IMMEDIATE 'DELETE FROM t' INTO n;
--> condition: INVALID_STATEMENT_FOR_EXECUTE_INTO
SELECT count(*) FROM t;
--> 4
EXECUTE IMMEDIATE 'SELECT ?, :a' USING 1, 2 AS a;
--> condition: INVALID_QUERY_MIXED_QUERY_PARAMETERS
EXECUTE IMMEDIATE 'SELECT ?, ?' USING 1;
--> condition: UNBOUND_SQL_PARAMETER
SELECT :a;
--> condition: UNBOUND_SQL_PARAMETER
EXECUTE IMMEDIATE 'SELECT 1 / (id - 1) FROM t';
--> error: division by zero
--> at: 'SELECT 1 /
EXECUTE IMMEDIATE 'SELECT 1; SELECT 2';
--> error: more after the semicolon
EXECUTE IMMEDIATE n;
--> condition: INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE
SET VAR a = 'EXECUTE IMMEDIATE a';
EXECUTE IMMEDIATE a;
--> error: nests deeper than 32
BEGIN;
EXECUTE IMMEDIATE 'DROP TABLE t';
--> error: not supported inside a transaction
ROLLBACK;
