"""The manual's example, and PySpark's own docstring examples."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/spark.md").read_text()
DOCTESTS = ROOT.parent / "shared/suites/doctests.py"


def test_the_manuals_job(start_server):
    script = PAGE.split("```python")[1].split("```")[0]
    variables = os.environ | {"SPARK_REMOTE": start_server().address}
    subprocess.run([sys.executable, "-c", script], env=variables, check=True)


@pytest.mark.skipif(not DOCTESTS.exists(), reason="there is no ../shared")
def test_only_the_docstrings_that_the_manual_lists_fail(start_server):
    command = [sys.executable, "-B", DOCTESTS, start_server(TZ="UTC").address]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"TZ": "UTC"})
    table = PAGE.partition("| Example | Why it fails |")[2].partition("\n\n")[0]
    listed = re.findall(r"`(.+?)`", "".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE)))
    failed = re.findall(r"^fail pyspark\.sql\.(?:functions\.builtin|\w+)\.(.*)", printed, re.M)
    assert sorted(failed) == sorted(listed)
    passed, total = re.search(r"(\d+) of (\d+) pass", printed).groups()
    assert f"Of the {total} that pass on Spark 4.1, {passed} pass" in PAGE
