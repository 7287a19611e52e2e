"""What goes to $TMPDIR: who can read it, what stays, and what a bad folder is reported as."""

import contextlib
import gzip
import os
import resource
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from running import BERGY, PATIENCE, files, rows

pytestmark = pytest.mark.usefixtures("isolated")

LINES = b"id\n" + b"1234567\n" * 300_000
PIPE = "SELECT count(*) FROM read_csv('/dev/stdin')"
TIGHT = "SET memory_limit = '100MB'; SET threads = 2;"
ENDLESS = f"{TIGHT} SELECT id FROM range(1000000000000) ORDER BY -id"
USES = {
    "sort": [BERGY, "sql", "-c", ENDLESS],
    "python": [sys.executable, "-c", f"import bergy; bergy.connect().sql({ENDLESS!r}).rows()"],
    "load": [BERGY, "load", "t", "-"],
    "pipe": [BERGY, "sql", "-c", PIPE],
}


def wait_for(find, process):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    return found


def open_temporary_files(process):
    found = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if str(link.readlink()).startswith(os.environ["TMPDIR"]) and link.stat().st_size:
                found.append(link.stat())
    return found


def limited(kind, most):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(kind, (most, most))

    return apply


def failure(command, **options):
    done = subprocess.run(command, input=LINES, capture_output=True, timeout=PATIENCE, **options)
    assert done.returncode == 1
    return done.stderr.decode()


@pytest.mark.parametrize("use", USES)
def test_nobody_else_can_read_it_and_nothing_stays(use):
    with subprocess.Popen(USES[use], stdin=subprocess.PIPE, bufsize=0, umask=0) as process:
        try:
            if use in ("load", "pipe"):
                process.stdin.write(LINES)
            (file,) = wait_for(lambda: open_temporary_files(process), process)
        finally:
            process.kill()
    assert stat.S_IMODE(file.st_mode) == 0o600
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


@pytest.mark.parametrize("use", USES)
def test_a_full_folder_is_named(use):
    message = failure(USES[use], preexec_fn=limited(resource.RLIMIT_FSIZE, 1 << 20))
    assert f"cannot write a temporary file in {os.environ['TMPDIR']}: File too large" in message
    assert "set TMPDIR to a folder with more room" in message


@pytest.mark.parametrize("folder", ["/no/such/folder", "/proc"])
@pytest.mark.parametrize("use", USES)
def test_a_folder_that_cannot_be_written_is_named(use, folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", folder)
    message = failure(USES[use])
    assert f"cannot make a temporary file in {folder}: " in message
    assert "set TMPDIR to a folder that you can write to" in message
    assert not files()


def test_work_that_fits_in_memory_needs_no_folder(monkeypatch):
    monkeypatch.setenv("TMPDIR", "/no/such/folder")
    assert rows("CREATE TABLE t AS SELECT * FROM range(9); SELECT sum(id) FROM t") == ["36"]


def test_what_was_spilled_comes_back():
    # The long strings get blocks of their own.
    text = "repeat(string(id), if(id % 20000 = 0, 60000, 50))"
    ordered = f"SELECT id, s FROM (SELECT id, {text} AS s FROM range(300000)) ORDER BY -id OFFSET 1"
    query = f"{TIGHT} SET threads = 1; SELECT count_if(s = {text}) FROM ({ordered})"
    assert rows(query) == ["299999"]
    small = limited(resource.RLIMIT_FSIZE, 1 << 20)
    assert "temporary file" in failure([BERGY, "sql", "-c", query], preexec_fn=small)


def test_many_copies_take_one_descriptor():
    for number in range(200):
        Path(f"{number}.csv.gz").write_bytes(gzip.compress(f"id\n{number}\n".encode()))
    command = [BERGY, "load", "t", "*.csv.gz"]
    subprocess.run(command, preexec_fn=limited(resource.RLIMIT_NOFILE, 100), check=True)
    assert rows("SELECT count(DISTINCT id), sum(id) FROM t") == ["200,19900"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_a_write_that_is_told_to_end_deletes_its_files(number):
    rows("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('write.target-file-size-bytes' = '100000')")
    before = files()
    endless = [BERGY, "sql", "-c", "INSERT INTO t SELECT * FROM range(1000000000000)"]
    default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(endless, preexec_fn=default) as process:
        try:
            wait_for(lambda: files() - before, process)
            process.send_signal(number)
            assert process.wait(PATIENCE) == -number
        finally:
            process.kill()
    assert files() == before


def test_a_signal_ends_work_that_cannot_be_cancelled():
    endless = [BERGY, "sql", "--format", "csv", "-c", "SELECT * FROM range(1000000000000)"]
    with subprocess.Popen(endless, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.read(1)
            time.sleep(0.3)  # for the pipe to fill
            process.terminate()
            assert process.wait(PATIENCE) == -signal.SIGTERM
        finally:
            process.kill()
