"""Runs the C++ suites on a catalog that a test has set up, given by its properties."""

import os
import re
import subprocess
from pathlib import Path

# Of the matrix, this leaves v2 with copy-on-write and v3 with merge-on-read.
OTHER_CELLS = ["*_1", "*_1_*", "*_2_merge_on_read", "*_3_copy_on_write"]


def run_suite(program, wanted, properties):
    lines = "\n".join(f"{key}={value}" for key, value in properties.items())
    done = subprocess.run(
        [Path(os.environ["BERGY"]).with_name(program), f"--gtest_filter={wanted}", "--gtest_brief"],
        env={**os.environ, "BERGY_TEST_CATALOG": lines},
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"PASSED  \] [1-9]", done.stdout), done.stdout


def run_contract(properties):
    run_suite("core_tests", "Outside/*", properties)


def run_scripts(properties, but=()):
    """The catalog must be empty. `but` names the scripts to leave out."""
    unwanted = ":".join([*OTHER_CELLS, *(f"Script.{name}*" for name in but)])
    run_suite("engine_tests", f"Script.*-{unwanted}", properties)
