"""The acceptance scripts, which lie beside the source tree if they are there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ACCEPTANCE = Path(__file__).resolve().parents[2] / "shared" / "acceptance"


@pytest.mark.skipif(not ACCEPTANCE.is_dir(), reason=f"there is no {ACCEPTANCE}")
@pytest.mark.parametrize("script", ["tables.sql", "layout.sql", "rows.sql", "maintenance.sql"])
def test_acceptance(script):
    command = [sys.executable, ACCEPTANCE / "run", os.environ["BERGY"], ACCEPTANCE / script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
