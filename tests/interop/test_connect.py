"""The same DataFrame programs on `bergy spark` and on Spark's own Connect server."""

import json
import subprocess
import sys

import connect_cases
from spark_server import SparkServer

# Each with what Bergy does instead.
KNOWN_DIFFERENCES = {
    "a.join(few, a.id == few.n / 10).select(a.s, few.d)": "takes the side that is `a` itself",
    "few.join(a, a.id == few.n / 10).select(a.s, few.d)": "takes the side that is `a` itself",
    'a.select("s").distinct().filter("id > 1")': "refuses, where Spark tests any row of each",
    'a.select("id", "s").union(b).filter(a.id > 2)': "takes the union's column",
    'b.select("id", a.filter(a.id == b.id).agg(F.max("n")).scalar().alias("most"))': "runs it",
    "a.filter(F.row_number().over(w) == 1)": "names a condition",
    'a.select(F.lag("n").over(w))': "has the window's own frame in the column's name",
    """spark.sql("SELECT CAST(s AS DATE) FROM VALUES ('a') t(s)")""": "NumberFormatException",
}


def outcomes(address, settings):
    command = [sys.executable, connect_cases.__file__, address, json.dumps(settings)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_programs_give_sparks_rows_types_and_errors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with SparkServer(tmp_path) as server:
        ours = outcomes(server.address, {})
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
    }
    sparks = outcomes("local[1]", settings)
    different = {case: (ours[case], sparks[case]) for case in sparks if ours[case] != sparks[case]}
    assert {case: both for case, both in different.items() if case not in KNOWN_DIFFERENCES} == {}
    assert different.keys() == KNOWN_DIFFERENCES.keys()
