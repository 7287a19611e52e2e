-- A date becomes a count of nanoseconds, if it is within their range.
-- matrix: format-version = 3
-- matrix: file-format = parquet orc avro
CREATE TABLE d (at DATE) PARTITIONED BY (years(at)) TBLPROPERTIES (${properties});
INSERT INTO d VALUES ('1969-12-31'), ('2300-01-01');
ALTER TABLE d ALTER COLUMN at TYPE TIMESTAMP_NS;
SELECT * FROM d;
--> error: a stored date does not fit in type timestamp_ns
CREATE OR REPLACE TABLE d (at DATE) PARTITIONED BY (years(at)) TBLPROPERTIES (${properties});
INSERT INTO d VALUES ('1969-12-31'), ('2024-01-01');
ALTER TABLE d ALTER COLUMN at TYPE TIMESTAMP_NS;
INSERT INTO d VALUES ('2024-01-01 00:00:00.000000001');
SELECT * FROM d WHERE at >= '1969-12-31' AND at <> '2024-01-01' ORDER BY 1;
--> 1969-12-31 00:00:00
--> 2024-01-01 00:00:00.000000001
