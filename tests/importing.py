"""Statements on the warehouse in the current folder."""

import subprocess
from pathlib import Path

from running import BERGY


def command(*statements):
    return [BERGY, "sql", "--warehouse", "warehouse", "--format", "csv", "-c", ";".join(statements)]


def run(*statements, status=0):
    done = subprocess.run(command(*statements), capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def rows(query):
    return run(query).stdout.splitlines()[1:]


def contents():
    files = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".db")
    return {path: path.read_bytes() for path in files}
