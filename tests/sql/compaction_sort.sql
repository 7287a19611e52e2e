CREATE TABLE t (x INT, y INT, name STRING);
INSERT INTO t VALUES (3, 1, 'c'), (NULL, 2, 'n'), (1, 3, 'a');
INSERT INTO t VALUES (2, 4, 'b'), (4, 5, 'd');
CALL system.rewrite_data_files('t', 'sort');
--> error: has no sort order
CALL system.rewrite_data_files('t', 'sort', 'x DESC NULLS FIRST, name', map('min-input-files', '2'));
SELECT x FROM t;
--> 
--> 4
--> 3
--> 2
--> 1
-- The order is not the table's.
SELECT sort_order_id FROM t.files;
--> 0
ALTER TABLE t WRITE ORDERED BY y DESC;
CALL system.rewrite_data_files('t', strategy => 'SORT', options => map('rewrite-all', 'true'));
SELECT sort_order_id FROM t.files;
--> 1
SELECT y FROM t LIMIT 2;
--> 5
--> 4

-- Z-order prunes by either column, though their ranges and types are far apart.
CREATE TABLE grid AS SELECT id % 200 AS x, 'the same long prefix ' || lpad(CAST(id DIV 200 AS STRING), 3, '0') AS y, md5(CAST(id AS STRING)) AS filler FROM range(40000) ORDER BY filler;
ALTER TABLE grid SET TBLPROPERTIES ('write.metadata.metrics.default' = 'full');
CALL system.rewrite_data_files('grid', sort_order => 'zorder(x, y)', options => map('target-file-size-bytes', '25000'));
SELECT count(*) > 24, count_if(100 BETWEEN readable_metrics.x.lower_bound AND readable_metrics.x.upper_bound) < count(*) / 2, count_if('the same long prefix 030' BETWEEN readable_metrics.y.lower_bound AND readable_metrics.y.upper_bound) < count(*) / 2 FROM grid.files;
--> true,true,true
SELECT count(*), count(DISTINCT filler), sum(x) FROM grid;
--> 40000,40000,3980000

CREATE TABLE kinds (b BOOLEAN, i INT, f FLOAT, n DECIMAL(30, 2), d DATE, t TIMESTAMP, u UUID, y BINARY, s STRUCT<v: STRING>, l ARRAY<INT>);
INSERT INTO kinds (i) VALUES (NULL);
INSERT INTO kinds VALUES (true, 1, CAST('NaN' AS FLOAT), 1.5, DATE '2026-01-01', now(), 'f79c3e09-677c-4bbd-a479-3f349cb785e7', X'00FF', named_struct('v', 'é'), array(1));
CALL system.rewrite_data_files('kinds', sort_order => 'zorder(b, i, f, n, d, t, u, y, s.v)', options => map('rewrite-all', 'true'));
SELECT i, s.v, l[0] FROM kinds;
--> ,,
--> 1,é,1
CALL system.rewrite_data_files('kinds', sort_order => 'zorder(i, l)');
--> error: not one primitive value

-- An incremental sort rewrites only what overlaps, so a second one has nothing to do.
CREATE TABLE log (at INT, note STRING);
ALTER TABLE log WRITE ORDERED BY at;
INSERT INTO log VALUES (1, ''), (5, '');
INSERT INTO log VALUES (5, ''), (9, '');
INSERT INTO log VALUES (10, ''), (30, '');
INSERT INTO log VALUES (20, ''), (40, '');
INSERT INTO log VALUES (50, ''), (60, '');
INSERT INTO log VALUES (55, '');
CALL system.rewrite_data_files('log', 'sort', options => map('incremental', 'true'));
SELECT readable_metrics.at.lower_bound, readable_metrics.at.upper_bound FROM log.files ORDER BY 1;
--> 1,5
--> 5,9
--> 10,40
--> 50,60
SELECT summary['deleted-data-files'] FROM log.snapshots WHERE operation = 'replace';
--> 4
CALL system.rewrite_data_files('log', 'sort', options => map('incremental', 'true'));
--> 0,0,0,0,0
CALL system.rewrite_data_files('log', options => map('incremental', 'true'));
--> error: needs strategy 'sort'
CALL system.rewrite_data_files('log', 'sort', 'bucket(4, at)', map('incremental', 'true'));
--> error: files record no range
CALL system.rewrite_data_files('log', 'sort', options => map('incremental', 'true', 'rewrite-all', 'true'));
--> error: cannot be combined with rewrite-all

-- Mistakes.
CALL system.rewrite_data_file('t');
--> error: does not exist
--> hint: rewrite_data_files
CALL system.rewrite_data_files('t', stratgy => 'sort');
--> error: has no argument stratgy
--> hint: strategy
CALL system.rewrite_data_files('t', options => map('min-inptu-files', '2'));
--> error: no option min-inptu-files
--> hint: min-input-files
CALL system.rewrite_data_files('t', options => map('min-input-files', 'two'));
--> error: must be a positive integer
CALL system.rewrite_data_files('t', options => map('rewrite-all', NULL));
--> error: cannot hold a NULL
CALL system.rewrite_data_files('t', options => map('delete-ratio-threshold', '1.5'));
--> error: at most 1
CALL system.rewrite_data_files('t', options => map('target-file-size-bytes', '10', 'min-file-size-bytes', '10'));
--> error: must be less than
CALL system.rewrite_data_files('t', options => map('output-spec-id', '7'));
--> error: no partition spec with id 7
CALL system.rewrite_data_files('t', 'zorder');
--> error: binpack or sort
--> hint: zorder(a, b)
CALL system.rewrite_data_files('t', 'binpack', 'x');
--> error: takes no sort_order
CALL system.rewrite_data_files('t', 'sort', 'zorder(x), y');
--> error: cannot be mixed
CALL system.rewrite_data_files('t', 'sort', 'nmae');
--> error: nmae
CALL system.rewrite_data_files('t', where => 'z = 1');
--> error: in where: column z does not exist
CALL system.rewrite_data_files('t', where => 'x = 1; y = 2');
--> error: after the semicolon
CALL system.rewrite_data_files('t', where => 'x + y = 1');
--> error: cannot pick files
CALL system.rewrite_data_files('t', branch => 'none');
--> error: has no branch none
CALL system.rewrite_data_files('t', options => map(), where => 'true');
--> 0,0,0,0,0
CALL system.rewrite_data_files('t', options => map('max-concurrent-file-group-rewrites', '4'));
--> status: has no effect here
