SELECT zone, count(*) AS trips, sum(fare) AS takings FROM city.trips GROUP BY zone ORDER BY trips DESC;

-- Columns, and even the format version, change without rewriting any data.
ALTER TABLE city.trips ADD COLUMN tip DECIMAL(7, 2);

ALTER TABLE city.trips SET TBLPROPERTIES ('format-version' = '3', 'write.merge.mode' = 'merge-on-read');

-- An upsert. The old row is marked in a deletion vector, and its file stays as it is.
MERGE INTO city.trips t
USING (VALUES (42, 2.50), (700000, 1.00)) AS s(id, tip) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET tip = s.tip
WHEN NOT MATCHED THEN INSERT (id, started, cab, zone, km, fare, tip)
  VALUES (s.id, TIMESTAMP '2026-03-07 23:59:59Z', '0007', 'Harbour', 4.7, 12.00, s.tip);

SELECT id, cab, zone, fare, tip FROM city.trips WHERE tip IS NOT NULL ORDER BY id;

SELECT file_format, record_count FROM city.trips.delete_files;

-- A mistake: this drops whole files, without reading them.
DELETE FROM city.trips WHERE started < TIMESTAMP '2026-03-06 00:00:00Z';

-- Every change is a snapshot, and earlier ones can still be read.
SELECT operation, summary['total-records'] AS records FROM city.trips.snapshots ORDER BY committed_at;

SELECT count(*) AS before_the_mistake FROM city.trips
TIMESTAMP AS OF (SELECT committed_at FROM city.trips.snapshots WHERE operation = 'overwrite');

-- So it can be undone.
CALL system.rollback_to_timestamp('city.trips', (SELECT max(committed_at) FROM city.trips.snapshots));

SELECT count(*) AS trips FROM city.trips;
