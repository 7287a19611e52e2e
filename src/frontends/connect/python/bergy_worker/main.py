"""Importing this serves the server's requests, until it goes. Any Python 3 can greet."""

import ctypes
import faulthandler
import importlib
import os
import sys
import traceback
from pathlib import Path

from bergy_worker import channel


def greet(version: str) -> None:
    own = "{}.{}".format(*sys.version_info)
    try:
        if own != version:
            raise ImportError(f"it is Python {own}")
        importlib.import_module("pyspark.sql.conversion")
        importlib.import_module("bergy_worker.jobs")
    except ImportError as error:
        channel.send(channel.RAISED, str(error).encode())
    else:
        channel.send(channel.READY)


def tune() -> None:
    # There is a worker for each core already.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Or else glibc gives each batch's memory back, and faulting it in takes most of the time.
    trim_threshold, mmap_threshold = -1, -3
    library = ctypes.CDLL(None)
    if hasattr(library, "mallopt"):
        library.mallopt(mmap_threshold, 32 << 20)
        library.mallopt(trim_threshold, 64 << 20)


def serve() -> None:
    channel.attach()
    tune()
    faulthandler.enable()
    sys.path[:] = [entry or str(Path.cwd()) for entry in sys.path]
    while True:
        kind, parts = channel.receive()
        if kind == channel.GREET:
            greet(parts[0].decode())
        elif kind != channel.DROP:
            try:
                importlib.import_module("bergy_worker.jobs").run(kind, parts)
            except BaseException as error:
                channel.send(channel.RAISED, describe(error).encode(errors="backslashreplace"))


def describe(error: BaseException) -> str:
    """Its traceback, without the worker's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if "/bergy_worker/" not in frame.filename]
    return "".join(report.format())


serve()
