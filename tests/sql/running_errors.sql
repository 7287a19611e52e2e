-- An error while a query runs points at the text, and has Spark's condition.
CREATE NAMESPACE failing;
CREATE TABLE failing.t USING iceberg AS SELECT id, int(id) n, 'x' || id s FROM range(3);
SELECT 1, CAST(id || '!' AS INT) FROM range(3);
--> condition: CAST_INVALID_INPUT
--> at: CAST(id
SELECT 7, 1 / (id - id) FROM range(3);
--> condition: DIVIDE_BY_ZERO
--> at: 1 / (id
SELECT id FROM failing.t WHERE CAST(s AS INT) > n;
--> condition: CAST_INVALID_INPUT
--> at: CAST(s
UPDATE failing.t SET n = element_at(array(1), n + 2);
--> condition: INVALID_ARRAY_INDEX_IN_ELEMENT_AT
--> at: element_at
SELECT 1, 2147483647 + n FROM failing.t;
--> error: a result does not fit in int
--> condition: ARITHMETIC_OVERFLOW
--> at: 2147483647 + n
SELECT n FROM failing.t WHERE id * 9223372036854775807 > n;
--> error: a result does not fit in bigint
--> at: id * 9
SELECT 1, abs(-9223372036854775807 - id) FROM range(2);
--> error: a result does not fit in bigint
--> at: abs(
SELECT 1, sum(9223372036854775807 - id) FROM range(3);
--> condition: ARITHMETIC_OVERFLOW
--> at: sum(
SELECT sum(CAST(repeat('9', 38) AS DECIMAL(38, 0)) - id) FROM range(3);
--> error: overflow: a result is out of range for its type
--> condition: ARITHMETIC_OVERFLOW
SELECT CAST(DATE '2020-01-01' + n * 1000000000 AS TIMESTAMP_NTZ) FROM failing.t;
--> error: overflow: a result is out of range for its type
--> condition: ARITHMETIC_OVERFLOW

-- One of DuckDB's own functions says what is wrong with its argument.
SELECT from_base64(s) FROM failing.t;
--> error: as base64
DROP TABLE failing.t PURGE;
DROP NAMESPACE failing;
