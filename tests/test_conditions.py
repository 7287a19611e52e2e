"""Spark's error conditions, as the source names them."""

import re
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"


def test_every_condition_has_a_sqlstate():
    table = (SOURCE / "base/error.cc").read_text("utf-8")
    states = set(re.findall(r'\{"(\w+)", "\w{5}"\}', table))
    texts = [path.read_text("utf-8") for path in SOURCE.rglob("*") if path.suffix in (".h", ".cc")]
    calls = [call for text in texts for call in re.findall(r"\.As\((.*?)\)\s*[;.]", text, re.S)]
    named = {name for call in calls for name in re.findall(r'"([A-Z]+_[A-Z_]+)[".]', call)}
    assert "DIVIDE_BY_ZERO" in named
    assert named - states == set()
