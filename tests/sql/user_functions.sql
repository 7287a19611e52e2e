CREATE NAMESPACE shop;
CREATE TABLE shop.orders (id INT, cents INT);
INSERT INTO shop.orders VALUES (1, 100), (1, 250), (2, 40);

CREATE TEMPORARY FUNCTION taxed(cents INT, rate DECIMAL(3, 2) DEFAULT 0.20) RETURNS INT RETURN cents * (1 + rate);
SELECT taxed(100), taxed('100', 0.5), taxed(rate => 0, cents => 7), taxed(NULL), taxed(sum(cents)) FROM shop.orders;
--> 120,150,7,,468
SELECT taxed(id * 10), count(*) FROM shop.orders GROUP BY taxed(id * 10) ORDER BY 1;
--> 12,2
--> 24,1
SELECT taxed();
--> condition: WRONG_NUM_ARGS.WITHOUT_SUGGESTION
SELECT taxed(1, fee => 2);
--> condition: UNRECOGNIZED_PARAMETER_NAME
SELECT * FROM taxed(1);
--> condition: NOT_A_TABLE_FUNCTION
CREATE TEMPORARY FUNCTION taxed() RETURN 1;
--> condition: ROUTINE_ALREADY_EXISTS
CREATE TEMPORARY FUNCTION abs(x INT) RETURN x;
--> error: built-in
CREATE TEMPORARY FUNCTION broken(x INT) RETURN x + y;
--> error: column y does not exist
--> at: y
CREATE FUNCTION jar AS 'com.example.Upper';
--> error: Java class is not supported

-- A random argument is drawn once for each call, and a random body for each row.
CREATE TEMPORARY FUNCTION gap(x DOUBLE) RETURN x - x;
CREATE TEMPORARY FUNCTION same(x DOUBLE) RETURN x;
CREATE TEMPORARY FUNCTION die() RETURN rand();
SELECT max(abs(g)), count(DISTINCT s), count(DISTINCT d) FROM (SELECT gap(rand()) g, same(rand()) s, die() d FROM range(50));
--> 0.0,50,50
CREATE TEMPORARY FUNCTION twice(x DOUBLE) RETURNS TABLE RETURN SELECT x AS v UNION ALL SELECT x FROM range(9);
SELECT count(*), count(DISTINCT v) FROM twice(rand());
--> 10,1

-- The body sees neither the caller's columns nor its lambdas, and its own columns come first.
CREATE TEMPORARY FUNCTION shifted(items ARRAY<INT>, n INT) RETURN transform(items, x -> x + n);
SELECT array_join(flatten(transform(array(10, 20), x -> shifted(array(1, 2), x))), ' ');
--> 11 12 21 22
CREATE FUNCTION shop.total(id INT) RETURNS BIGINT COMMENT 'in cents'
  RETURN SELECT sum(cents) FROM shop.orders WHERE id = total.id;
SELECT id, shop.total(id), shop.total(id + 1), local.shop.TOTAL(1), shop.total(2) FROM shop.orders WHERE cents < 200 ORDER BY 1;
--> 1,350,40,350,40
--> 2,40,,350,40
SELECT max(shop.total(1)), max(shop.total(2)) FROM shop.orders;
--> 350,40

-- Names are looked up from where it was defined.
USE shop;
CREATE FUNCTION above(least INT) RETURNS TABLE (id BIGINT, total STRING)
  RETURN SELECT DISTINCT id, total(id) FROM orders WHERE cents > least;
USE default;
CREATE TEMPORARY VIEW orders AS SELECT 9 AS id, 999 AS cents;
CREATE TEMPORARY FUNCTION total(id INT) RETURN -1;
SELECT id, above.total, typeof(id) FROM shop.above(50);
--> 1,350,bigint
SELECT n, a.id FROM VALUES (0), (200), (300) AS t(n), LATERAL shop.above(n + 1) a ORDER BY 1, 2;
--> 0,1
--> 0,2
--> 200,1
SELECT shop.above(1);
--> condition: NOT_A_SCALAR_FUNCTION
CREATE FUNCTION shop.leak() RETURN taxed(1);
--> condition: INVALID_TEMP_OBJ_REFERENCE
CREATE FUNCTION shop.leak() RETURN SELECT max(id) FROM orders;
--> condition: INVALID_TEMP_OBJ_REFERENCE
CREATE VIEW shop.leak AS SELECT taxed(1);
--> condition: INVALID_TEMP_OBJ_REFERENCE
CREATE FUNCTION shop.pure() CONTAINS SQL RETURN shop.total(1);
--> condition: INVALID_SQL_FUNCTION_DATA_ACCESS

-- It cannot call itself, by way of another function or of a view.
CREATE OR REPLACE FUNCTION shop.total(id INT) RETURN SELECT count(*) FROM shop.above(id);
--> condition: CYCLIC_FUNCTION_REFERENCE
CREATE VIEW shop.first AS SELECT shop.total(1) AS n;
CREATE OR REPLACE FUNCTION shop.total(id INT) RETURN SELECT n FROM shop.first;
--> condition: CYCLIC_FUNCTION_REFERENCE
CREATE OR REPLACE TEMPORARY FUNCTION same(x DOUBLE) RETURN same(x);
--> condition: CYCLIC_FUNCTION_REFERENCE
CREATE FUNCTION IF NOT EXISTS shop.total() RETURN 0;
SELECT * FROM shop.first;
--> 350

CREATE TEMPORARY FUNCTION spoilt(x INT) RETURNS INT RETURN x || '!';
SELECT id, spoilt(id) FROM shop.orders;
--> condition: CAST_INVALID_INPUT

SHOW USER FUNCTIONS IN shop LIKE 't*';
--> local.shop.total
--> taxed
--> total
--> twice
DESCRIBE FUNCTION EXTENDED shop.total;
--> Function: local.shop.total
--> Type:     SCALAR
--> Input:    id INT
--> Returns:  BIGINT
--> Comment:  in cents
--> Body:     SELECT sum(cents) FROM shop.orders WHERE id = total.id
DROP FUNCTION taxed;
--> condition: ROUTINE_NOT_FOUND
--> hint: DROP TEMPORARY FUNCTION
DROP TEMPORARY FUNCTION taxed;
SELECT taxed(1);
--> condition: UNRESOLVED_ROUTINE
DROP FUNCTION shop.total;
DROP FUNCTION IF EXISTS shop.total;
SELECT * FROM shop.above(1);
--> error: in function local.shop.above: function total does not exist

-- A long text takes several properties.
CREATE NAMESPACE lib;
EXECUTE IMMEDIATE 'CREATE FUNCTION lib.text() RETURN ''' || repeat('é', 1988) || '''';
SELECT length(lib.text());
--> 1988
CREATE OR REPLACE FUNCTION lib.text() RETURN 'short';
SELECT lib.text();
--> short
DROP NAMESPACE lib;
--> error: is not empty
BEGIN;
DROP FUNCTION lib.text;
--> error: not supported inside a transaction
ROLLBACK;
DROP NAMESPACE lib CASCADE;
SELECT lib.text();
--> condition: UNRESOLVED_ROUTINE

CREATE FUNCTION shop.strftime() COMMENT 'from s3://me:hunter2@bucket/x' RETURN 1;
--> status: this hides DuckDB's strftime in local.shop
DESCRIBE FUNCTION EXTENDED shop.strftime;
--> Function: local.shop.strftime
--> Type:     SCALAR
--> Input:    ()
--> Returns:  INT
--> Comment:  from s3://me:*******@bucket/x
--> Body:     1
