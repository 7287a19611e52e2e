CREATE TABLE t AS SELECT 1 id, named_struct('a', 1) s;
SELEC 1;
--> error: syntax error
--> hint: SELECT
--> at: SELEC
CREATE TABEL u (a INT);
--> error: syntax error
--> at: TABEL
SELECT id, FROM t;
--> error: expected an expression
--> at: FROM
SELECT (1 + 2 FROM t;
--> error: expected ')'
--> at: FROM
SELECT * FROM t WHERE;
--> error: the statement ends
SELECT 'open;
--> error: never closed
--> at: 'open
SELECT 1 /* open;
--> error: never closed
SELECT 1 a b;
--> error: syntax error
--> at: b;
SELECT X'GG';
--> error: hex

-- Errors point into the user's text.
SELECT 'é💰💰💰💰💰💰💰💰💰💰', id / 2, idd, id FROM t;
--> error: column idd does not exist
--> hint: id
--> at: idd
SELECT t.nope FROM t;
--> error: nope
--> at: t.nope
SELECT s.b FROM t;
--> error: the struct has no field b
SELECT 2 * 3, id + s FROM t;
--> error: STRUCT
--> at: id + s
SELECT u.id FROM t;
--> error: u
--> at: u.id
SELECT id, uper('a') FROM t;
--> error: function uper does not exist
--> at: uper
SELECT id FROM t a, t b;
--> error: ambiguous
--> at: id
SELECT id, count(*) FROM t;
--> error: GROUP BY
--> at: id
INSERT INTO t SELECT idd, s FROM t;
--> error: idd
--> at: idd
SELECT DATE '2023-02-29';
--> error: 2023-02-29
SELECT (SELECT id FROM range(2));
--> error: more than one row
SELECT * FROM read_csv('${folder}/absent.csv');
--> error: absent.csv
SELECT * FROM iceberg.`${folder}/absent`;
--> error: absent
SELECT * FROM t PIVOT (id FOR id IN (1));
--> error: aggregate
SELECT id FROM t;
--> 1

SELECT named_struct('', 1);
--> error: a column or a field with an empty name

SELECT `a b`();
--> condition: UNRESOLVED_ROUTINE
SELECT `like any`('a', 'a');
--> condition: UNRESOLVED_ROUTINE
SELECT explode(DISTINCT array(1, 1));
--> condition: INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX
SELECT explode(array(1)) FILTER (WHERE false);
--> condition: INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX
SELECT explode(array(1)) OVER ();
--> condition: UNSUPPORTED_EXPR_FOR_WINDOW
SELECT CAST(id AS TINYINT) FROM range(127, 129);
--> condition: CAST_OVERFLOW
--> error: 128 is out of range for tinyint
SELECT CAST(id AS DECIMAL(2, 0)) FROM range(99, 101);
--> condition: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
SELECT n + 1 FROM VALUES (9223372036854775807) v(n);
--> condition: ARITHMETIC_OVERFLOW
--> error: a result does not fit in bigint
