"""Real processes race, and are killed, on one table."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest


class Warehouse:
    def __init__(self, path):
        self.path = path
        self.command = [os.environ["BERGY"], "sql", "--warehouse", path, "--format", "csv"]

    def start(self, sql):
        return subprocess.Popen(
            [*self.command, "-c", sql], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def rows(self, sql, stdin=None):
        done = subprocess.run(
            [*self.command, "-c", sql], input=stdin, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[1:]

    def race(self, scripts):
        with ThreadPoolExecutor(len(scripts)) as pool:
            list(pool.map(self.rows, scripts))

    def files(self):
        return {path for path in (self.path / "local").rglob("*") if path.is_file()}


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path)


def test_racing_appends_all_land(warehouse):
    warehouse.rows("CREATE TABLE t (writer INT, n INT)")
    warehouse.race(
        [
            ";".join(f"INSERT INTO t VALUES ({writer}, {n})" for n in range(50))
            for writer in range(8)
        ]
    )
    assert warehouse.rows("SELECT count(*), count(DISTINCT writer * 50 + n) FROM t") == ["400,400"]
    assert warehouse.rows("SELECT count(*) FROM t.snapshots") == ["400"]


@pytest.mark.parametrize(
    "properties",
    ["", "TBLPROPERTIES ('format-version'='3', 'write.merge.mode'='merge-on-read')"],
    ids=["defaults", "vectors"],
)
def test_racing_merges_lose_no_update(warehouse, properties):
    warehouse.rows(f"CREATE TABLE t {properties} AS SELECT id, 0 AS n FROM range(3)")
    merge = (
        "MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET n = n + 1;"
    )
    warehouse.race([merge * 25] * 4)
    assert warehouse.rows("SELECT id, n FROM t ORDER BY id") == ["0,0", "1,100", "2,0"]


def test_racing_merges_each_read_their_pipe_once(warehouse):
    warehouse.rows("CREATE TABLE t (id BIGINT, n BIGINT)")
    merge = (
        "MERGE INTO t USING read_csv('/dev/stdin') s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET n = t.n + s.n WHEN NOT MATCHED THEN INSERT *"
    )
    source = "id,n\n" + "".join(f"{key},1\n" for key in range(30_000))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: warehouse.rows(merge, source), range(4)))
    assert warehouse.rows("SELECT count(_pos), min(n), max(n) FROM t") == ["30000,4,4"]


def test_a_killed_writer_leaves_the_old_state_or_the_new(warehouse):
    """Every step adds 1 to n in all rows, and logs itself if it is a transaction.

    Row groups are so small that updates and compactions copy chunks.
    """
    warehouse.rows(
        "CREATE TABLE t PARTITIONED BY (bucket(2, id))"
        " TBLPROPERTIES ('format-version'='3', 'write.merge.mode'='merge-on-read',"
        " 'write.parquet.row-group-size-bytes'='100')"
        " AS SELECT id, 0 AS n, 0 AS logged FROM range(20);"
        "CREATE TABLE log (n INT)"
    )
    steps = [
        "MERGE INTO t USING range(20) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1",
        "UPDATE t SET n = n + 1",
        "BEGIN; UPDATE t SET n = n + 1 WHERE id < 9; UPDATE t SET id = id + 0, n = n + 1"
        " WHERE id >= 9; COMMIT",
        "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'));"
        "UPDATE t SET n = n + 1",
        "BEGIN; UPDATE t SET n = n + 1, logged = logged + 1; INSERT INTO log VALUES (1); COMMIT",
    ]
    state = (
        "SELECT count(*), count(DISTINCT id), min(n), max(n),"
        " max(logged) - (SELECT count(*) FROM log) FROM t"
    )
    # Each result acknowledges a commit. The kill waits for the first, which has libraries to load.
    acknowledge = "SELECT 1 AS done LIMIT 0;"
    chance = random.Random(1)
    commits = 0
    kills = int(os.environ.get("BERGY_KILLS", 200))
    for _ in range(kills):
        script = "".join(f"{chance.choice(steps)};{acknowledge}" for _ in range(200))
        writer = warehouse.start(script)
        assert "done\n" in iter(writer.stdout.readline, "")
        time.sleep(chance.uniform(0, 0.06))
        writer.kill()
        acknowledged = commits + 1 + writer.stdout.read().count("done")
        writer.communicate()
        assert writer.returncode == -signal.SIGKILL
        rows, ids, least, most, unlogged = map(int, warehouse.rows(state)[0].split(","))
        assert (rows, ids, least, unlogged) == (20, 20, most, 0)
        assert most in (acknowledged, acknowledged + 1)
        commits = most
    assert commits >= kills
    check = [os.environ["BERGY"], "check", "--deep", "t", "--warehouse", warehouse.path]
    assert subprocess.run(check, capture_output=True).returncode == 0


def test_interrupting_a_merge_deletes_what_it_wrote(warehouse):
    warehouse.rows(
        "CREATE TABLE t TBLPROPERTIES ('write.target-file-size-bytes'='100000')"
        " AS SELECT id, 'old' AS s FROM range(10)"
    )
    before = warehouse.files()
    writer = warehouse.start(
        "MERGE INTO t USING range(3000000) r ON t.id = r.id"
        " WHEN NOT MATCHED THEN INSERT VALUES (r.id, md5(repeat(string(r.id), 200)))"
    )
    while warehouse.files() == before:
        assert writer.poll() is None
        time.sleep(0.005)
    writer.send_signal(signal.SIGINT)
    assert (writer.communicate()[1], writer.returncode) == ("error: interrupted\n", 1)
    assert warehouse.files() == before
    assert warehouse.rows("SELECT count(_pos) FROM t") == ["10"]


def test_a_script_that_leaves_a_transaction_open_fails_and_stores_nothing(warehouse):
    warehouse.rows("CREATE TABLE t (id INT)")
    before = warehouse.files()
    writer = warehouse.start("BEGIN; INSERT INTO t VALUES (1)")
    assert "rolled back" in writer.communicate()[1]
    assert writer.returncode == 1
    assert warehouse.files() == before


SORT = "CALL system.rewrite_data_files('t', 'sort', 'text', map('rewrite-all', 'true'))"


def fill(warehouse, rows, properties=""):
    warehouse.rows(
        "CREATE TABLE t (id BIGINT, text STRING)"
        f" TBLPROPERTIES ('write.target-file-size-bytes'='8000000' {properties});"
        f"INSERT INTO t SELECT id, md5(string(id)) FROM range({rows})"
    )


@pytest.mark.parametrize("version", [2, 3])
def test_a_compaction_commits_while_another_process_deletes_from_its_inputs(warehouse, version):
    rows = 2_000_000
    fill(warehouse, rows, f", 'format-version'='{version}', 'write.delete.mode'='merge-on-read'")
    compaction = warehouse.start(SORT)
    ids = iter(random.Random(version).sample(range(rows), 100_000))
    deleted = []
    while compaction.poll() is None:
        deleted += [next(ids) for _ in range(4)]
        warehouse.rows(";".join(f"DELETE FROM t WHERE id = {key}" for key in deleted[-4:]))
    assert (compaction.communicate()[1], compaction.returncode) == ("", 0)
    left = f"{rows - len(deleted)},{sum(range(rows)) - sum(deleted)}"
    assert warehouse.rows("SELECT count(*), sum(id) FROM t") == [left]
    carried = (
        "SELECT summary['added-position-deletes'] > 0 FROM t.snapshots WHERE operation = 'replace'"
    )
    assert warehouse.rows(carried) == ["true"]
    assert not [path for path in warehouse.files() if path.suffix == ".rowmap"]


def test_a_sort_shows_progress_on_a_terminal_and_can_be_interrupted(warehouse):
    fill(warehouse, 3_000_000)
    before = warehouse.files()
    screen, terminal = os.openpty()
    command = [*warehouse.command, "-c", f"SET threads = 1; SET memory_limit = '100MB'; {SORT}"]
    compaction = subprocess.Popen(command, stderr=terminal, env=os.environ | {"NO_COLOR": "1"})
    os.close(terminal)
    shown = b""
    while b"Rewriting data files [" not in shown:
        shown += os.read(screen, 1000)
    compaction.send_signal(signal.SIGINT)
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 1000)
    os.close(screen)
    assert compaction.wait() == 1
    assert shown.endswith(b" s\r\x1b[Kerror: interrupted\r\n")
    assert warehouse.files() == before


def test_a_sort_of_more_than_the_memory_limit_finishes(warehouse):
    fill(warehouse, 3_000_000)
    warehouse.rows(f"SET threads = 2; SET memory_limit = '100MB'; {SORT}")
    assert warehouse.rows(
        "SELECT count(*), count_if(text < before)"
        " FROM (SELECT text, lag(text) OVER () AS before FROM t)"
    ) == ["3000000,0"]


def test_a_merge_that_updates_and_inserts_many_rows_finishes(warehouse):
    """Both are branches of one query, with a join each, and more rows than its buffer holds."""
    source = "SELECT id, id AS a, id AS b, id AS c FROM range"
    assert warehouse.rows(
        f"""SET threads = 1; CREATE TABLE t AS {source}(500000);
        MERGE INTO t USING ({source}(1000000)) s ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
        SELECT count(DISTINCT id), count(_pos) FROM t"""
    ) == ["1000000,1000000"]
