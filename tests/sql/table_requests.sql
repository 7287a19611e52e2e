CREATE NAMESPACE db;
CREATE TABLE db.t (id INT NOT NULL COMMENT 'key', site STRING DEFAULT 'none', at TIMESTAMP_NTZ, m MAP<STRING, ARRAY<BIGINT>>)
PARTITIONED BY (site, days(at)) TBLPROPERTIES ('format-version' = '3', 'team' = 'ops');
ALTER TABLE db.t WRITE ORDERED BY id DESC;
INSERT INTO db.t (id, site, at) VALUES (1, 'a/b', '2026-03-01 09:00:00'::TIMESTAMP_NTZ), (2, 'c', '2026-03-02'::TIMESTAMP_NTZ), (3, NULL, NULL);

SHOW PARTITIONS db.t;
--> site=a%2Fb/at_day=2026-03-01
--> site=c/at_day=2026-03-02
--> site=null/at_day=null
SHOW PARTITIONS db.t PARTITION (site = 'c');
--> site=c/at_day=2026-03-02
SHOW PARTITIONS db.t PARTITION (at_day = DATE '2026-03-01');
--> site=a%2Fb/at_day=2026-03-01
SHOW PARTITIONS db.t PARTITION (id = 1);
--> condition: NON_PARTITION_COLUMN

CREATE TABLE db.u LIKE db.t;
INSERT INTO db.u (id) VALUES (7);
SELECT id, site FROM db.u;
--> 7,none
SHOW PARTITIONS db.u;
--> site=none/at_day=null
SHOW TBLPROPERTIES db.u ('sort-order');
--> sort-order,id DESC NULLS LAST
SHOW TBLPROPERTIES db.u ('team');
--> team,Table local.db.u does not have property: team
INSERT INTO db.u (id) VALUES (NULL);
--> error: null
CREATE TEMPORARY VIEW v AS SELECT id, 1.5 AS x FROM db.t;
CREATE TABLE IF NOT EXISTS db.w LIKE v;
DESCRIBE db.w;
--> id,int,
--> x,"decimal(2,1)",
SHOW PARTITIONS db.w;
--> error: is not partitioned
CREATE TABLE db.x LIKE db.absent;
--> condition: TABLE_OR_VIEW_NOT_FOUND
SHOW TABLE EXTENDED IN db LIKE 'x*';
--> (no rows)

CACHE TABLE db.t;
--> status: has no effect
CACHE LAZY TABLE few OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT id FROM db.t WHERE id < 3;
UNCACHE TABLE few;
REFRESH TABLE few;
CLEAR CACHE;
SELECT count(*) FROM few;
--> 2
DROP TABLE few;
SELECT count(*) FROM few;
--> condition: TABLE_OR_VIEW_NOT_FOUND
UNCACHE TABLE absent;
--> condition: TABLE_OR_VIEW_NOT_FOUND
UNCACHE TABLE IF EXISTS absent;

SELECT count(*) FROM range(10) TABLESAMPLE (3 ROWS) AS r;
--> 3

CREATE GLOBAL TEMPORARY VIEW v AS SELECT 5 AS id;
SELECT v.id, global_temp.v.id FROM GLOBAL_TEMP.v;
--> 5,5
SHOW VIEWS IN global_temp LIKE 'v';
--> "",v,true
--> global_temp,v,true
DROP VIEW global_temp.v;
SELECT * FROM global_temp.v;
--> condition: TABLE_OR_VIEW_NOT_FOUND
SELECT count(*) FROM v;
--> 3
CREATE NAMESPACE global_temp;
CREATE TABLE global_temp.kept (id INT);
SHOW TABLES IN global_temp LIKE 'k*';
--> global_temp,kept,false

CREATE TABLE base (a INT, b INT);
CREATE VIEW bound WITH SCHEMA BINDING AS SELECT * FROM base;
CREATE VIEW casted WITH SCHEMA COMPENSATION AS SELECT * FROM base;
CREATE VIEW typed (x, y) WITH SCHEMA EVOLUTION AS SELECT * FROM base;
CREATE VIEW free WITH SCHEMA EVOLUTION AS SELECT * FROM base;
CREATE OR REPLACE TABLE base AS SELECT true AS c, 2 AS b, '01' AS a;
SELECT * FROM bound;
--> condition: CANNOT_UP_CAST_DATATYPE
SELECT * FROM casted;
--> 1,2
SELECT x, y FROM typed;
--> 01,2
DESCRIBE free;
--> c,boolean,
--> b,int,
--> a,string,
ALTER VIEW bound WITH SCHEMA TYPE EVOLUTION;
SELECT * FROM bound;
--> 01,2
ALTER TABLE base DROP COLUMN a;
SELECT * FROM casted;
--> condition: INCOMPATIBLE_VIEW_SCHEMA_CHANGE
CREATE OR REPLACE VIEW free AS SELECT * FROM base;
ALTER TABLE base ADD COLUMN d INT;
SELECT * FROM free;
--> true,2
