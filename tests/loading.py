"""Loading files into a table `t`, and looking at what it then holds."""

import json
from decimal import Decimal
from pathlib import Path

from running import files, rows, run


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def load(*arguments, stdin=""):
    """Returns what it said."""
    return run("load", "t", *arguments, stdin=stdin)[1]


def refusal(*arguments, stdin=""):
    """Returns what it said, having checked that it left nothing behind."""

    def stored():
        return {path for path in files("..") if not path.name.startswith("catalog.db")}

    before = stored()
    message = run("load", "t", *arguments, stdin=stdin, status=1)[1]
    assert stored() == before
    return message


def table(select="* FROM t ORDER BY 1"):
    """Fractions are exact."""
    output = run("sql", "--format", "json", "-c", f"SELECT {select}")[0]
    return [tuple(row.values()) for row in json.loads(output, parse_float=Decimal)]


def types():
    described = json.loads(run("sql", "--format", "json", "-c", "DESCRIBE t")[0])
    return {row["col_name"]: row["data_type"] for row in described}


def snapshots():
    return int(rows("SELECT count(*) FROM t.snapshots")[0])
