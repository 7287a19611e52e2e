"""bergy.spark beside PySpark."""

import difflib
from pathlib import Path

import pytest
from bergy.spark import SparkSession

SCRIPT = (Path(__file__).parent / "pyspark_script.py").read_text()


@pytest.mark.usefixtures("spark", "isolated")
@pytest.mark.filterwarnings("ignore:::pyspark")
def test_a_script_prints_the_same_with_only_its_imports_changed(tmp_path, monkeypatch, capsys):
    printed = []
    for package in ("pyspark", "bergy.spark"):
        monkeypatch.setenv("DEMO_WAREHOUSE", str(tmp_path / package))
        exec(SCRIPT.replace("from pyspark", f"from {package}"), {})
        printed.append(capsys.readouterr().out)
    SparkSession.getActiveSession().stop()
    assert "no such table" in printed[0]
    lines = [text.splitlines(keepends=True) for text in printed]
    assert printed[1] == printed[0], "".join(difflib.unified_diff(*lines))
