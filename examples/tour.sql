-- A table of taxi trips, partitioned by day without a column for it.
CREATE TABLE city.trips (
  id BIGINT NOT NULL, started TIMESTAMP, zone STRING, fare DECIMAL(7, 2))
USING iceberg PARTITIONED BY (days(started));

-- A million trips over ten days. Any query can be the source, such as read_csv('trips.csv').
INSERT INTO city.trips
SELECT id,
       TIMESTAMP '2026-03-01 00:00:00+00:00' + INTERVAL 864 MILLISECONDS * id,
       array('Harbour', 'Airport', 'Old Town', 'University')[id * 7 % 4],
       5 + id * 7919 % 4000 / 100
FROM range(1000000);

SELECT zone, count(*) AS trips, sum(fare) AS takings FROM city.trips GROUP BY zone ORDER BY zone;

-- The table describes itself.
SELECT partition.started_day, record_count, file_count FROM city.trips.partitions ORDER BY 1 LIMIT 3;

-- A filter on the timestamp skips the other days' files. The last line says how many were read.
EXPLAIN ANALYZE
SELECT sum(fare) FROM city.trips WHERE started >= TIMESTAMP '2026-03-10 00:00:00+00:00';

-- Columns, partitioning, order and even the format version change without rewriting any data.
ALTER TABLE city.trips ADD COLUMN tip DECIMAL(7, 2);

ALTER TABLE city.trips WRITE ORDERED BY id;

ALTER TABLE city.trips SET TBLPROPERTIES (
  'format-version' = '3', 'write.merge.mode' = 'merge-on-read');

-- An upsert. The old row is marked in a deletion vector, and its file stays as it is.
MERGE INTO city.trips t
USING (VALUES (42, 2.50), (1000000, 1.00)) AS s(id, tip) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET tip = s.tip
WHEN NOT MATCHED THEN INSERT (id, started, zone, fare, tip)
  VALUES (s.id, TIMESTAMP '2026-03-11 08:00:00+00:00', 'Harbour', 12.00, s.tip);

SELECT id, zone, fare, tip FROM city.trips WHERE tip IS NOT NULL ORDER BY id;

SELECT file_format, record_count FROM city.trips.delete_files;

-- A mistake: this drops whole files, without reading them.
DELETE FROM city.trips WHERE started < TIMESTAMP '2026-03-09 00:00:00+00:00';

-- Every change is a snapshot, and earlier ones can still be read.
SELECT operation, summary['total-records'] AS records FROM city.trips.snapshots ORDER BY committed_at;

SELECT count(*) AS before_the_mistake FROM city.trips
TIMESTAMP AS OF (SELECT committed_at FROM city.trips.snapshots WHERE operation = 'overwrite');

-- So it can be undone.
CALL system.rollback_to_timestamp('city.trips', (SELECT max(committed_at) FROM city.trips.snapshots));

SELECT count(*) AS trips FROM city.trips;
