"""Through a faulty proxy, no commit is lost or made twice, and no live file is deleted."""

import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from java_rest import LOST_REPLIES, LOST_REQUESTS, RESET, failure

SETUP = """
    CREATE TABLE t (id INT, v STRING)
      TBLPROPERTIES ('write.merge.mode' = 'merge-on-read', 'write.wap.enabled' = 'true');
    INSERT INTO t VALUES (1, 'a'), (2, 'b');
    INSERT INTO t VALUES (3, 'c');
    CREATE TABLE u (id INT)
"""
ROWS = "SELECT string_agg(id || v, ' ' ORDER BY id) FROM t"
HISTORY = "SELECT string_agg(operation, ' ' ORDER BY committed_at) FROM t.snapshots"
EXPIRE = "CALL system.expire_snapshots('t', TIMESTAMP '2999-01-01')"

# A statement, and queries with what they give if it was carried out exactly once.
CASES = {
    "append": ("INSERT INTO t VALUES (4, 'd')", {ROWS: "1a 2b 3c 4d"}),
    "staged append": (
        "SET spark.wap.id = w; INSERT INTO t VALUES (4, 'd')",
        {
            HISTORY: "append append append",
            f"CALL system.publish_changes('t', 'w'); {ROWS}": "1a 2b 3c 4d",
        },
    ),
    "merge": (
        """MERGE INTO t USING (VALUES (2), (4)) AS s(id) ON t.id = s.id
           WHEN MATCHED THEN UPDATE SET v = v || '!'
           WHEN NOT MATCHED THEN INSERT VALUES (id, 'd')""",
        {ROWS: "1a 2b! 3c 4d", HISTORY: "append append overwrite"},
    ),
    "transaction": (
        "BEGIN; INSERT INTO u SELECT id FROM t; DELETE FROM t WHERE id = 1; COMMIT",
        {ROWS: "2b 3c", "SELECT sum(id) FROM u": "6"},
    ),
    "create": ("CREATE TABLE new (id INT)", {"SELECT count(*) FROM new": "0"}),
    "create as": ("CREATE TABLE new AS SELECT * FROM t", {"SELECT sum(id) FROM new": "6"}),
    "add column": ("ALTER TABLE u ADD COLUMN w INT", {"SHOW COLUMNS IN u": "w"}),
    "partition": (
        "ALTER TABLE u ADD PARTITION FIELD bucket(4, id)",
        {"INSERT INTO u VALUES (1); SELECT spec_id FROM u.files": "1"},
    ),
    "tag": ("ALTER TABLE t CREATE TAG x", {"SELECT sum(id) FROM t VERSION AS OF 'x'": "6"}),
    "rename": ("ALTER TABLE t RENAME TO new", {"SELECT sum(id) FROM new": "6"}),
    "compaction": (
        "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))",
        {ROWS: "1a 2b 3c", HISTORY: "append append replace"},
    ),
    "expiry": (EXPIRE, {ROWS: "1a 2b 3c", HISTORY: "append"}),
}


def assert_done_once(lakehouse, checks):
    for query, result in checks.items():
        assert lakehouse.run(query)[-1] == result, query


# The other faults look the same as a reset to all but the client's lowest layer.
@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (case, fault)
        for case in CASES
        for fault in LOST_REPLIES
        if case == "append" or fault in ("reset after", "resent")
    ],
)
def test_a_commit_whose_reply_is_lost_is_found(lakehouse, case, fault):
    statement, checks = CASES[case]
    lakehouse.run(SETUP)
    lakehouse.on_next_change(LOST_REPLIES[fault])
    lakehouse.run(statement)
    assert_done_once(lakehouse, checks)


@pytest.mark.parametrize("case", CASES)
def test_a_commit_that_arrives_after_bergy_gave_up_has_its_files(lakehouse, case):
    statement, checks = CASES[case]
    lakehouse.run(SETUP)
    before = lakehouse.files()
    held = []
    lakehouse.on_next_change(lambda forward: held.append(forward) or RESET)
    said = lakehouse.error(statement)
    assert "cannot tell whether" in said or "may have been carried out" in said
    assert before <= lakehouse.files()
    assert held[0]().status in (200, 204)
    assert_done_once(lakehouse, checks)


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("append", "resent"),
        ("staged append", "resent"),
        ("compaction", "500 after"),
        ("expiry", "500 after"),
    ],
)
def test_nothing_is_deleted_if_the_server_then_goes_away(lakehouse, case, fault):
    statement, checks = CASES[case]
    lakehouse.run(SETUP)
    before = lakehouse.files()

    def last_words(forward):
        lakehouse.choose_fault = lambda _: lambda _: failure(502)
        return LOST_REPLIES[fault](forward)

    lakehouse.on_next_change(last_words)
    lakehouse.properties["rest.client.max-retries"] = 0
    assert "cannot tell whether" in lakehouse.error(statement)
    assert before <= lakehouse.files()
    lakehouse.choose_fault = lambda _: None
    assert_done_once(lakehouse, checks)


@pytest.mark.parametrize("meanwhile", ["", EXPIRE])
def test_a_commit_is_found_under_later_ones(lakehouse, meanwhile):
    def overtaken(forward):
        forward()
        lakehouse.run(f"INSERT INTO t VALUES (5, 'e'); {meanwhile}")
        return forward()

    lakehouse.run(SETUP)
    lakehouse.on_next_change(overtaken)
    lakehouse.run("INSERT INTO t VALUES (4, 'd')")
    assert lakehouse.run(ROWS) == ["1a 2b 3c 4d 5e"]


def test_anothers_table_is_not_taken_for_ours(lakehouse):
    def beaten(forward):
        lakehouse.run("CREATE TABLE t (id INT)")
        return forward()

    lakehouse.on_next_change(beaten)
    assert "already exists" in lakehouse.error("CREATE TABLE t (id INT)")


def test_expiry_spares_a_snapshot_that_main_has_just_gone_back_to(lakehouse):
    lakehouse.run(SETUP)
    first = lakehouse.metadata("t")["snapshots"][0]["snapshot-id"]

    def rolled_back(forward):
        lakehouse.run(f"CALL system.rollback_to_snapshot('t', {first})")
        return forward()

    lakehouse.on_next_change(rolled_back)
    lakehouse.run(EXPIRE)
    assert lakehouse.run(ROWS) == ["1a 2b"]


def test_namespaces_and_drops_are_settled_too(lakehouse):
    inner = f"java.{lakehouse.space}.inner"
    lakehouse.run(SETUP)
    for statement in [
        f"CREATE NAMESPACE {inner}",
        f"ALTER NAMESPACE {inner} SET PROPERTIES ('k' = 'v')",
        f"DROP NAMESPACE {inner}",
        "DROP TABLE t PURGE",
    ]:
        lakehouse.on_next_change(LOST_REQUESTS["500 before"])
        assert "may have been carried out" in lakehouse.error(statement)
        lakehouse.on_next_change(LOST_REPLIES["reset after"])
        lakehouse.run(statement)
    assert {path.parent.parent.name for path in lakehouse.files()} == {"u"}


def test_racing_writers_and_maintenance_under_random_faults(lakehouse):
    lakehouse.run("CREATE TABLE t AS SELECT -1 AS id, 0 AS n")
    seed = random.randrange(2**32)
    print("seed", seed)
    dice, lock = random.Random(seed), threading.Lock()

    def choose(request):
        faults = LOST_REQUESTS if request.method == "GET" else LOST_REQUESTS | LOST_REPLIES
        with lock:
            strikes = dice.random() < (0.03 if request.method == "GET" else 0.4)
            return dice.choice(list(faults.values())) if strikes else None

    def outcome(sql):
        """How often it may have happened."""
        done = lakehouse.attempt(sql)
        # The proxy may put its refusal in the place of the server's, for a commit that lost a race.
        if re.search("cannot commit to .* answered (403|429)", done.stderr):
            return {0}
        assert done.returncode == 0 or "cannot tell whether" in done.stderr, done.stderr
        return {1} if done.returncode == 0 else {0, 1}

    appends = [f"INSERT INTO t VALUES ({number}, 0)" for number in range(24)]
    merge = """MERGE INTO t USING (SELECT -1 AS id) s ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET n = n + 1"""
    compact = "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))"
    lakehouse.choose_fault = choose
    with ThreadPoolExecutor(4) as pool:
        merges = pool.submit(lambda: [outcome(merge) for _ in range(6)])
        # A compaction may lose to a MERGE, and only its effect on the rows matters here.
        compactions = pool.submit(lambda: [lakehouse.attempt(compact) for _ in range(4)])
        allowed = list(pool.map(outcome, appends))
    lakehouse.choose_fault = lambda _: None
    assert len(compactions.result()) == 4

    lakehouse.run(EXPIRE)
    rows = [tuple(map(int, row.split(","))) for row in lakehouse.run("SELECT * FROM t ORDER BY id")]
    for number, counts in enumerate(allowed):
        assert rows.count((number, 0)) in counts
    assert rows[0][0] == -1 != rows[1][0]
    assert sum(map(min, merges.result())) <= rows[0][1] <= sum(map(max, merges.result()))
