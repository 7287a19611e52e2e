"""The acceptance scripts, which lie beside the source tree if they are there."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ACCEPTANCE = Path(__file__).resolve().parents[2] / "shared" / "acceptance"
pytestmark = pytest.mark.skipif(not ACCEPTANCE.is_dir(), reason=f"there is no {ACCEPTANCE}")


SCRIPTS = [
    *ACCEPTANCE.glob("*.sql"),
    *ACCEPTANCE.parent.glob("cases/wrong-answers/*"),
    *ACCEPTANCE.parent.glob("cases/lost-data/*"),
]


@pytest.mark.parametrize("script", sorted(SCRIPTS), ids=lambda path: path.name)
def test_acceptance(script):
    command = [sys.executable, ACCEPTANCE / "run", os.environ["BERGY"], script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_sparks_answers(tmp_path):
    wrong = []
    for case in json.loads((ACCEPTANCE / "spark-answers.json").read_text()):
        done = subprocess.run(
            [os.environ["BERGY"], "sql", "--warehouse", tmp_path, "--format=json"],
            input=case["sql"],
            capture_output=True,
            text=True,
            env={**os.environ, "TZ": "UTC"},
        )
        found = json.loads(done.stdout) if done.returncode == 0 else done.returncode
        if found != (1 if "error" in case else [{"v": case["answer"]}]):
            wrong.append((case, found, done.stderr))
    assert not wrong
