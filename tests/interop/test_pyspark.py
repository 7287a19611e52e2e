"""bergy.spark beside PySpark on a JVM."""

import difflib
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = (Path(__file__).parent / "pyspark_script.py").read_text()


@pytest.mark.usefixtures("spark", "isolated")
@pytest.mark.filterwarnings("ignore:::pyspark")
def test_a_script_prints_the_same_with_only_its_imports_changed(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DEMO_WAREHOUSE", str(tmp_path / "spark"))
    exec(SCRIPT, {})
    expected = capsys.readouterr().out
    assert "no such table" in expected

    # This is the full PySpark, which would fail now if it started a JVM.
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "nothing"))
    monkeypatch.setenv("DEMO_WAREHOUSE", str(tmp_path / "bergy"))
    script = SCRIPT.replace("from pyspark", "from bergy.spark")
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    lines = [text.splitlines(keepends=True) for text in (expected, printed)]
    assert printed == expected, "".join(difflib.unified_diff(*lines))
