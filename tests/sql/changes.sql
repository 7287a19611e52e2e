CREATE TABLE t (id INT, v STRING) TBLPROPERTIES (${properties});
SELECT * FROM t.changes;
--> columns: id,v,_change_type,_change_ordinal,_commit_snapshot_id
--> (no rows)
SELECT * FROM t WITH ('start-timestamp' = 0);
--> (no rows)

INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL), (3, NULL);
SELECT snapshot_id FROM t.refs;
--> $first
INSERT INTO t VALUES (4, 'd'), (5, 'e');
SELECT snapshot_id FROM t.refs;
--> $second
UPDATE t SET v = 'B' WHERE id = 2;
SELECT snapshot_id FROM t.refs;
--> $updated
DELETE FROM t WHERE id IN (1, 4);
CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'));
INSERT INTO t VALUES (1, 'a');
SELECT snapshot_id FROM t.refs;
--> $last

-- Appends
SELECT * FROM t WITH ('start-snapshot-id' = '${first}') ORDER BY id;
--> 1,a
--> 4,d
--> 5,e
SELECT x.id, _pos FROM t WITH (`START-snapshot-id` = ${first}, 'end-snapshot-id' = ${updated}) x WHERE id > 4;
--> 5,1
SELECT count(*), max(id) FROM t WITH ('end-snapshot-id' = ${first});
--> 4,3
SELECT count(*) FROM t WITH ('start-snapshot-id' = ${last});
--> 0
SELECT unix_millis(committed_at) FROM t.snapshots WHERE snapshot_id = ${second};
--> $time
SELECT id FROM t WITH ('start-timestamp' = ${time});
--> 1
SELECT count(*) FROM t WITH ('end-timestamp' = ${time});
--> 6
SELECT count(*) FROM t WITH ('end-timestamp' = 5);
--> 0

-- The changelog
SELECT id, _change_type, _change_ordinal, _commit_snapshot_id
  FROM t.changes WITH ('start-snapshot-id' = ${first}, 'end-snapshot-id' = ${second}) ORDER BY id;
--> 4,INSERT,0,${second}
--> 5,INSERT,0,${second}
CALL system.create_changelog_view('t', options => map('start-snapshot-id', '${second}'));
--> `t_changes`
SELECT id, v, _change_type, _change_ordinal FROM t_changes ORDER BY 4, 3, 1;
--> 2,b,DELETE,0
--> 2,B,INSERT,0
--> 1,a,DELETE,1
--> 4,d,DELETE,1
--> 1,a,INSERT,2
CALL system.create_changelog_view('t', 'net', map('start-snapshot-id', '${first}'), net_changes => true);
--> net
SELECT id, v, _change_type FROM net ORDER BY 1, 3;
--> 2,b,DELETE
--> 2,B,INSERT
--> 5,e,INSERT
CALL system.create_changelog_view('t', 'net', net_changes => true);
SELECT id, v, _change_type FROM net ORDER BY 1;
--> 1,a,INSERT
--> 2,B,INSERT
--> 3,,INSERT
--> 3,,INSERT
--> 5,e,INSERT
SELECT _change_ordinal, _commit_snapshot_id FROM net WHERE id = 1;
--> 4,${last}
CALL system.create_changelog_view('t', 'images', identifier_columns => array('ID'));
SELECT id, v, _change_type FROM images WHERE _commit_snapshot_id = ${updated} ORDER BY 3;
--> 2,B,UPDATE_AFTER
--> 2,b,UPDATE_BEFORE
UPDATE t SET v = 'c' WHERE id = 3;
SELECT * FROM images;
--> error: several rows have the same `id`

-- Bad ranges and arguments
SELECT * FROM t.changes WITH ('start-snapshot-id' = ${second}, 'end-snapshot-id' = ${first});
--> error: not an ancestor
SELECT * FROM t WITH ('start-snapshot-id' = ${last}, 'end-timestamp' = ${time});
--> error: starts after its end
SELECT * FROM t WITH ('start-snapshot-id' = ${first}, 'start-timestamp' = 1);
--> error: either start-snapshot-id or start-timestamp
SELECT * FROM t WITH ('start-timestamp' = 2, 'end-timestamp' = 1);
--> error: must be before
SELECT * FROM t WITH ('start-timestamp' = '2026-01-01');
--> error: milliseconds since 1970
SELECT * FROM t WITH ('stream-from-timestamp' = 1);
--> error: read option stream-from-timestamp is not supported
SELECT * FROM t VERSION AS OF ${first} WITH ('start-timestamp' = 1);
--> error: cannot be combined
SELECT * FROM t.files WITH ('start-timestamp' = 1);
--> error: takes no read options
SELECT * FROM net WITH ('start-timestamp' = 1);
--> error: is a view
SELECT * FROM t.changes VERSION AS OF ${first};
--> error: no earlier versions
CALL system.create_changelog_view('t', compute_updates => true);
--> error: no identifier fields
CALL system.create_changelog_view('t', identifier_columns => array('nope'));
--> error: nope
CALL system.create_changelog_view('t', identifier_columns => array('id'), net_changes => true);
--> error: cannot be combined
CALL system.create_changelog_view('t', options => map('end-snapshot-id', '7'));
--> error: no snapshot

-- A range may start at a snapshot that has expired, but not before it.
CALL system.expire_snapshots('t', snapshot_ids => array(${first}));
SELECT id FROM t.changes WITH ('start-snapshot-id' = ${first}, 'end-snapshot-id' = ${second});
--> 4
--> 5
CALL system.expire_snapshots('t', snapshot_ids => array(${second}));
SELECT * FROM t.changes WITH ('start-snapshot-id' = ${first});
--> error: has expired
SELECT * FROM t WITH ('start-timestamp' = 0);
--> error: earlier ones have expired

INSERT OVERWRITE t VALUES (9, 'z');
CALL system.expire_snapshots('t', TIMESTAMP '2200-01-01');
SELECT * FROM t.changes;
--> error: have expired, with its parent
--> hint: start after it

-- Rows are the same only if all their values are.
CREATE TABLE `odd one` (id INT NOT NULL, `a.b` DOUBLE, m MAP<STRING, INT>) TBLPROPERTIES (${properties});
ALTER TABLE `odd one` SET IDENTIFIER FIELDS id;
INSERT INTO `odd one` VALUES (1, 0, map('k', 1)), (2, double('NaN'), NULL), (3, 1, map('k', 1));
UPDATE `odd one` SET `a.b` = double('-0.0') WHERE id = 1;
ALTER TABLE `odd one` RENAME COLUMN m TO tags;
CALL system.create_changelog_view('`odd one`', compute_updates => true);
SELECT id, `a.b`, tags['k'], _change_type FROM `odd one_changes` WHERE _change_ordinal = 1 ORDER BY 4;
--> 1,-0.0,1,UPDATE_AFTER
--> 1,0.0,1,UPDATE_BEFORE

-- Each deleted row cancels just one inserted row that is the same.
CREATE TABLE twins (n INT, s STRUCT<a: STRING>) TBLPROPERTIES (${properties});
INSERT INTO twins VALUES (1, NULL), (1, NULL), (1, NULL), (2, named_struct('a', NULL));
INSERT OVERWRITE twins VALUES (1, NULL), (2, NULL), (2, named_struct('a', NULL)), (2, named_struct('a', NULL));
CALL system.create_changelog_view('twins');
SELECT n, s IS NULL, _change_type FROM twins_changes WHERE _change_ordinal = 1 ORDER BY 1, 2;
--> 1,true,DELETE
--> 1,true,DELETE
--> 2,false,INSERT
--> 2,true,INSERT
SELECT count(*) FROM twins_changes WHERE _change_type = 'DELETE';
--> 2
