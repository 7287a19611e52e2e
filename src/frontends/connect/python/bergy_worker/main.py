"""Importing this serves the server's requests, until it goes. Any Python 3 can greet."""

import faulthandler
import importlib
import os
import sys
import traceback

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


def serve() -> None:
    channel.attach()
    faulthandler.enable()
    sys.path[:] = [entry or os.getcwd() for entry in sys.path]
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
