CREATE TABLE t (id INT) TBLPROPERTIES (${properties});
INSERT INTO t VALUES (1);
SELECT snapshot_id FROM t.refs;
--> $first
ALTER TABLE t ADD COLUMN s STRING;
INSERT INTO t VALUES (2, 'b');
SELECT snapshot_id FROM t.refs;
--> $second
SELECT committed_at FROM t.snapshots WHERE snapshot_id = ${first};
--> $first_time
SELECT committed_at FROM t.snapshots WHERE snapshot_id = ${second};
--> $second_time

-- A snapshot has the columns of its time, and a branch has those of now.
SELECT * FROM t VERSION AS OF ${first};
--> columns: id
--> 1
SELECT * FROM t FOR SYSTEM_VERSION AS OF '${first}' old;
--> 1
SELECT * FROM t.snapshot_id_${first};
--> 1
SELECT * FROM t TIMESTAMP AS OF '${first_time}';
--> 1
SELECT count(*) FROM t FOR SYSTEM_TIME AS OF current_timestamp() + INTERVAL 1 DAY;
--> 2
SELECT n.id, o.id FROM t n LEFT JOIN t VERSION AS OF ${first} AS o ON n.id = o.id ORDER BY 1;
--> 1,1
--> 2,
SELECT * FROM t VERSION AS OF 123;
--> error: 123
SELECT * FROM t VERSION AS OF 'audit';
--> error: audit
SELECT * FROM t TIMESTAMP AS OF '2001-01-01';
--> error: 2001-01-01
SELECT * FROM t TIMESTAMP AS OF 'noon';
--> error: noon
SELECT * FROM t TIMESTAMP AS OF NULL;
--> error: NULL

CALL local.system.rollback_to_snapshot('default.t', ${first});
--> columns: previous_snapshot_id,current_snapshot_id
--> ${second},${first}
SELECT * FROM t VERSION AS OF 'main';
--> 1,
SELECT snapshot_id, is_current_ancestor FROM t.history ORDER BY made_current_at;
--> ${first},true
--> ${second},false
--> ${first},true
-- A time reads what was current then, and not the newest snapshot that is older.
SELECT count(*) FROM t TIMESTAMP AS OF '${second_time}';
--> 2
SELECT count(*) FROM t TIMESTAMP AS OF '2999-01-01';
--> 1
CALL system.rollback_to_snapshot('t', ${second});
--> error: not an ancestor
CALL system.set_current_snapshot(snapshot_id => ${second}, table => 'local.default.t');
--> ${first},${second}
CALL system.set_current_snapshot(table => 't', ref => 'main');
--> ${second},${second}
-- The snapshot must be strictly older than the time.
CALL system.rollback_to_timestamp('t', TIMESTAMP '${second_time}');
--> ${second},${first}
CALL system.rollback_to_timestamp('t', TIMESTAMP '${first_time}');
--> error: older than
INSERT INTO t VALUES (3, 'c');
SELECT id FROM t ORDER BY id;
--> 1
--> 3

CALL system.rollback_to_snapshot('t', 123);
--> error: 123
CALL system.rollback_to_snapshot('nope', 123);
--> error: nope does not exist
CALL system.rollback_to_snapshot('t');
--> error: needs a value for snapshot_id
CALL system.rollback_to_snapshot('t', 1, 2);
--> error: too many arguments
CALL system.rollback_to_snapshot(table => 't', snapshotid => 1);
--> error: snapshotid
--> hint: snapshot_id
CALL system.set_current_snapshot('t');
--> error: either snapshot_id or ref
CALL system.roll_back('t');
--> error: roll_back
--> hint: rollback_to_snapshot
CALL other.system.rollback_to_snapshot('t', 1);
--> error: catalog other does not exist
