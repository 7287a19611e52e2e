SHOW CURRENT NAMESPACE;
--> local,default
SHOW TABLES;
--> (no rows)

-- CREATE TABLE makes a missing namespace, and a missing catalog in the embedded warehouse.
CREATE TABLE db.t AS SELECT 'local.db' origin;
CREATE TABLE db.sub.t AS SELECT 'local.db.sub' origin;
CREATE TABLE shop.db.t AS SELECT 'shop.db' origin;
--> status: Made catalog shop
SHOW CATALOGS;
--> local
--> shop
SHOW NAMESPACES;
--> db
SHOW NAMESPACES IN db;
--> db.sub
SELECT startswith(_file, 'file://${warehouse}/shop/db/t/data/') FROM shop.db.t;
--> true
SELECT local.db.t.origin, db.t.origin, t.origin, db.t.* FROM db.t;
--> local.db,local.db,local.db,local.db
SELECT db.t.origin, shop.db.t.origin FROM db.t, shop.db.t;
--> condition: AMBIGUOUS_REFERENCE
SELECT count(*) FROM db.t WHERE EXISTS (SELECT 1 FROM shop.db.t WHERE origin = db.t.origin);
--> 1
SELECT db.t.origin, s.origin FROM db.t, shop.db.t s;
--> local.db,shop.db
USE db.sub;
SELECT * FROM t;
--> local.db.sub
USE shop;
SELECT * FROM db.t;
--> shop.db
USE local.db;
SELECT * FROM t;
--> local.db
USE nope;
--> error: namespace local.nope does not exist
SELECT * FROM nope.db.t;
--> error: does not exist
--> hint: local, shop
SELECT * FROM tt;
--> error: table local.db.tt does not exist
--> at: tt

CREATE NAMESPACE e COMMENT 'empty' WITH PROPERTIES ('a'='b', 'c'='d');
CREATE DATABASE e;
--> error: already exists
CREATE SCHEMA IF NOT EXISTS e;
ALTER NAMESPACE e UNSET PROPERTIES ('c');
ALTER NAMESPACE e SET LOCATION '${folder}/e';
DESCRIBE NAMESPACE EXTENDED e;
--> Catalog Name,local
--> Namespace Name,e
--> Comment,empty
--> Location,file://${folder}/e
--> Properties,"((a,b))"
ALTER TABLE t RENAME TO e.moved;
SHOW TABLES IN e;
--> e,moved,false
ALTER TABLE e.moved RENAME TO shop.db.moved;
--> error: another catalog
DROP NAMESPACE e;
--> error: not empty
DROP NAMESPACE e CASCADE;
DROP NAMESPACE e;
--> error: does not exist
DROP NAMESPACE IF EXISTS e;
SHOW TABLES IN e;
--> error: does not exist

-- Any text can be a name, and columns match in any letter case.
CREATE TABLE `my table` (`select` INT, `a b` INT, `a.b` INT, `q"'``` INT, `名前` STRING, 9c INT, date DATE, order INT,
  `/*@1*/` STRUCT<`x.y`: INT, `from`: INT>) PARTITIONED BY (`a.b`, 9c, `/*@1*/`.`x.y`);
INSERT INTO `my table` VALUES (1, 2, 3, 4, 'é', 5, '2024-01-01', 6, struct(7, 8));
SELECT `SELECT`, `a b`, `my table`.`a.b`, `q"'```, 名前, 9c, date, order, `/*@1*/`.`x.y`, `/*@1*/`.from FROM `my table` WHERE `a.b` = 3;
--> columns: SELECT,a b,a.b,"q""'`",名前,9c,date,order,x.y,from
--> 1,2,3,4,é,5,2024-01-01,6,7,8
CREATE TABLE files AS SELECT 1 files;
SELECT files.files, (SELECT count(*) FROM files.files) FROM files;
--> 1,1
CREATE TABLE own AS SELECT 'mine' _file, 7 file_row_number, 8 rowid, 9 filename;
SELECT _file, _pos, file_row_number, rowid, filename FROM own;
--> mine,0,7,8,9
