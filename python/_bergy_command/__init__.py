"""Starts the bergy command. It is apart from the package, whose import would slow every start."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    if "spark" in sys.argv:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # pathlib takes longer to import than the command takes to start.
    program = __file__.rpartition("/")[0] + "/../bergy/bin/bergy"
    os.execv(program, ["bergy", *sys.argv[1:]])
