CREATE TABLE t (id INT, name STRING, tags ARRAY<INT>, s STRUCT<a: DATE>);
ANALYZE TABLE t COMPUTE STATISTICS;
--> status: has no rows yet
INSERT INTO t VALUES (1, 'a', NULL, NULL), (2, 'a', array(1), struct(DATE '2026-01-01'));
ANALYZE TABLE t COMPUTE STATISTICS NOSCAN;
--> status: always up to date
ANALYZE TABLE t COMPUTE STATISTICS;
--> status: Analyzed table local.default.t
ANALYZE TABLE t COMPUTE STATISTICS FOR ALL COLUMNS;
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS ID, s.a;
SELECT count(*) FROM t.snapshots;
--> 1

-- Names are those that the table has now.
ALTER TABLE t RENAME COLUMN name TO title;
ALTER TABLE t DROP COLUMN id;
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS title;
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS id;
--> error: id
ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS tags;
--> error: has no statistics
ANALYZE TABLE t PARTITION (id = 1) COMPUTE STATISTICS;
--> error: not supported
--> hint: compute_partition_stats
ANALYZE TABLE t COMPUTE STATISTICS NOSCAN FOR ALL COLUMNS;
--> error: syntax error
ANALYZE TABLE missing COMPUTE STATISTICS NOSCAN;
--> condition: TABLE_OR_VIEW_NOT_FOUND

CREATE NAMESPACE shop;
CREATE TABLE shop.a AS SELECT 1 AS id;
ANALYZE TABLES IN shop COMPUTE STATISTICS;
--> status: Analyzed table local.shop.a
ANALYZE TABLES COMPUTE STATISTICS;
--> status: Analyzed table local.default.t
ANALYZE TABLES IN missing COMPUTE STATISTICS;
--> condition: SCHEMA_NOT_FOUND

BEGIN;
ANALYZE TABLE t COMPUTE STATISTICS;
--> error: inside a transaction
ROLLBACK;
