CREATE TABLE o (id INT, s STRING) USING orc;
CREATE TABLE a (id INT, s STRING) USING avro;
SHOW TBLPROPERTIES a ('write.format.default');
--> write.format.default,avro

-- Each codec is read back, and all but the first make a smaller file.
ALTER TABLE o SET TBLPROPERTIES ('write.orc.compression-codec' = 'none');
INSERT INTO o SELECT 0, repeat('x', 100) || string(id) FROM range(1000);
ALTER TABLE o SET TBLPROPERTIES ('write.orc.compression-codec' = 'zlib');
INSERT INTO o SELECT 1, s FROM o WHERE id = 0;
ALTER TABLE o SET TBLPROPERTIES ('write.orc.compression-codec' = 'zstd', 'write.orc.compression-strategy' = 'compression');
INSERT INTO o SELECT 2, s FROM o WHERE id = 0;
ALTER TABLE o SET TBLPROPERTIES ('write.orc.compression-codec' = 'snappy');
INSERT INTO o SELECT 3, s FROM o WHERE id = 0;
ALTER TABLE o SET TBLPROPERTIES ('write.orc.compression-codec' = 'lz4');
INSERT INTO o SELECT 4, s FROM o WHERE id = 0;
SELECT count(s), count(DISTINCT s), (SELECT count(*) FROM o.files WHERE file_size_in_bytes < 50000) FROM o;
--> 5000,1000,4
ALTER TABLE a SET TBLPROPERTIES ('write.avro.compression-codec' = 'uncompressed');
INSERT INTO a SELECT * FROM o WHERE id = 0;
ALTER TABLE a SET TBLPROPERTIES ('write.avro.compression-codec' = 'snappy');
INSERT INTO a SELECT * FROM o WHERE id = 1;
ALTER TABLE a SET TBLPROPERTIES ('write.avro.compression-codec' = 'gzip', 'write.avro.compression-level' = '1');
INSERT INTO a SELECT * FROM o WHERE id = 2;
ALTER TABLE a SET TBLPROPERTIES ('write.avro.compression-codec' = 'zstd', 'write.avro.compression-level' = '12');
INSERT INTO a SELECT * FROM o WHERE id = 3;
SELECT count(s), count(DISTINCT s), (SELECT count(*) FROM a.files WHERE file_size_in_bytes < 50000) FROM a;
--> 4000,1000,3
ALTER TABLE a SET TBLPROPERTIES ('write.avro.compression-level' = '99');
INSERT INTO a VALUES (1, 'a');
--> error: the levels of zstd are 1 to 22
ALTER TABLE a SET TBLPROPERTIES ('write.avro.compression-codec' = 'zip');
--> error: write.avro.compression-codec

-- Delete files have their own format and codec, if the table says so.
ALTER TABLE a SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.delete.avro.compression-codec' = 'gzip');
DELETE FROM a WHERE id = 0 AND s LIKE '%0';
ALTER TABLE a SET TBLPROPERTIES ('write.delete.format.default' = 'orc');
DELETE FROM a WHERE id = 1 AND s LIKE '%0';
SELECT file_format, record_count FROM a.delete_files ORDER BY 1;
--> AVRO,100
--> ORC,100
ALTER TABLE a SET TBLPROPERTIES ('write.delete.format.default' = 'parquet');
CALL system.rewrite_position_delete_files(table => 'a', options => map('rewrite-all', 'true'));
SELECT file_format, sum(record_count), (SELECT count(s) FROM a) FROM a.delete_files GROUP BY 1;
--> PARQUET,200,3800
ALTER TABLE a SET TBLPROPERTIES ('write.delete.format.default' = 'csv');
--> error: write.delete.format.default

-- ORC would read these back a second late.
CREATE TABLE times (at TIMESTAMP_NTZ, d DATE) USING orc;
INSERT INTO times (at) VALUES ('1969-12-31 23:59:59.5');
--> error: the last second of 1969
INSERT INTO times VALUES ('1969-12-31 23:59:59.000999', '1582-10-10'), ('1969-12-31 23:59:58.999999', NULL),
  ('0001-01-01 00:00:00.5', '0001-01-01'), ('9999-12-31 23:59:59.999999', '9999-12-31');
SELECT * FROM times ORDER BY at;
--> 0001-01-01 00:00:00.5,0001-01-01
--> 1969-12-31 23:59:58.999999,
--> 1969-12-31 23:59:59.000999,1582-10-10
--> 9999-12-31 23:59:59.999999,9999-12-31
