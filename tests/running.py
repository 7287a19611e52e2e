"""Running the bergy command as a user does. $BERGY is the program."""

import os
import subprocess
import sys
from pathlib import Path

BERGY = Path(os.environ["BERGY"]).resolve()
PATIENCE = 120  # seconds, so that a hang fails a test


def run(*arguments, stdin="", status=0):
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run([BERGY, *arguments], input=data, capture_output=True, timeout=PATIENCE)
    assert done.returncode == status, done.stderr
    return done.stdout.decode(), done.stderr.decode(errors="replace")


def in_python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout.decode()


def rows(sql, *options, stdin=""):
    return run("sql", "--format", "csv", *options, "-c", sql, stdin=stdin)[0].splitlines()[1:]


def error(sql, *options):
    return run("sql", *options, stdin=sql, status=1)[1]


def files(folder="."):
    return {path for path in Path(folder).rglob("*") if path.is_file()}


def start(*arguments, stdin=subprocess.DEVNULL):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([BERGY, "sql", *arguments], stdin=stdin, text=True, **pipes)
