"""CSV for a spreadsheet runs no formula, and CSV for a program is exact."""

import csv
import io
import subprocess
from pathlib import Path

import pytest
from running import BERGY, PATIENCE, rows, run

pytestmark = pytest.mark.usefixtures("isolated")

GUARDED = {
    '=HYPERLINK("http://x", A1)': '\'=HYPERLINK("http://x", A1)',
    "+1+1": "'+1+1",
    "-1-1": "'-1-1",
    "@SUM(A1)": "'@SUM(A1)",
    "  =1": "'  =1",
    "\t=1": "\t'=1",
    "\r=1": "\r'=1",
    "a;=1;-2": "a;'=1;-2",
    "a\n=1": "a\n'=1",
    "\uff1d1": "'\uff1d1",
    "-5": "-5",
    "a=b-c": "a=b-c",
    "": "",
}


def query(values):
    constants = ", ".join(f"(CAST(X'{value.encode().hex()}' AS STRING))" for value in values)
    return f"SELECT * FROM VALUES {constants} AS t(`=name`)"


def cells(text):
    return [cell for (cell,) in csv.reader(io.StringIO(text, newline=""))]


def test_no_value_or_header_can_run():
    text, _ = run("sql", "--format", "spreadsheet", "-c", query(GUARDED))
    assert cells(text) == ["\ufeff'=name", *GUARDED.values()]


def test_negative_numbers_stay_numbers():
    sql = "SELECT -1 AS a, -1.50 AS b, -1e-10 AS c, double('-inf') AS d, NULL AS e"
    text, _ = run("sql", "--format", "spreadsheet", "-c", sql)
    assert text == "\ufeffa,b,c,d,e\n-1,-1.50,-1.0E-10,'-Infinity,\n"


def test_a_negative_number_cannot_start_a_call_in_the_next_cell():
    text, _ = run("sql", "--format", "spreadsheet", "-c", "SELECT -5 AS a, '0+SUM(A1)' AS b")
    assert text == '\ufeffa,b\n-5,"0+SUM(A1)"\n'


def test_a_pipe_gets_the_exact_values():
    text, messages = run("sql", "--format", "csv", "-c", query(GUARDED))
    assert (cells(text), messages) == (["=name", *GUARDED], "")


def test_a_file_gets_the_exact_values_and_one_warning():
    def export(sql):
        with Path("out.csv").open("w") as file:
            command = [BERGY, "sql", "--format", "csv", "-c", sql]
            done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, timeout=PATIENCE)
        return done.stderr.decode()

    assert export("SELECT -1 AS a, 'x' AS b") == ""
    assert export("SELECT '=1+1' AS a, '@b' AS b").count("--format spreadsheet") == 1
    run("load", "t", "out.csv")
    assert rows("SELECT * FROM t") == ["=1+1,@b"]


@pytest.mark.parametrize("command", ["inspect", "check", "advise", "maintain"])
def test_every_command_has_the_format(command):
    run("sql", "-c", "CREATE TABLE t AS SELECT 1 AS id")
    guarded, exact = (run(command, "t", "--format", form)[0] for form in ("spreadsheet", "csv"))
    assert guarded[0] == "\ufeff"
    assert list(csv.reader(io.StringIO(guarded[1:]))) == list(csv.reader(io.StringIO(exact)))
