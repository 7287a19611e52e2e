"""Statements on Bergy, many to a process."""

import json
import tempfile
from contextlib import contextmanager

from outcomes import Failure, run_script
from running import BERGY, run

from generator.statements import target
from generator.tables import contents


@contextmanager
def warehouse_of(tables):
    with tempfile.TemporaryDirectory() as folder:
        script = ";\n".join(step for table in tables for step in table.creation())
        run("sql", "--warehouse", folder, stdin=script)
        yield folder


def command(warehouse, settings):
    options = [f"--conf={setting}" for setting in settings]
    return [BERGY, "sql", "--warehouse", warehouse, "--format=json", *options]


def answers(warehouse, texts, *settings):
    """For a change, the rows that it leaves. It is then undone."""
    scripts = [
        f"BEGIN; {text}; {contents(name)}; ROLLBACK" if (name := target(text)) else text
        for text in texts
    ]
    return [
        rows if isinstance(rows, Failure) else as_texts(rows)
        for rows in run_script(command(warehouse, settings), "UTC", scripts)
    ]


def as_texts(rows):
    return [[each if isinstance(each, str) else json.dumps(each) for each in row] for row in rows]
