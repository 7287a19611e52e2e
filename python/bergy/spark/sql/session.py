"""A session of the real client, which owns the server that it talks to."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.client.reattach import ExecutePlanResponseReattachableIterator as Replies
from pyspark.sql.connect.session import SparkSession as ClientSession
from pyspark.sql.session import classproperty

from bergy._sql import warehouse_path
from bergy.errors import InvalidError

_PROGRAM = Path(__file__).parents[2] / "bin/bergy"
_WAREHOUSE = "spark.sql.warehouse.dir"
_running: list["SparkSession"] = []


def _start_server(settings: Mapping[str, str]) -> "subprocess.Popen[str]":
    command = [str(_PROGRAM), "spark", "--port=0", "--attached"]
    if (warehouse := settings.get(_WAREHOUSE)) is not None:
        command.append(f"--conf={_WAREHOUSE}={warehouse}")
        # In Spark the folder is for the session's own catalog, and has no say over a named one.
        if not any(f"{key}.".startswith("spark.sql.catalog.local.") for key in settings):
            command.append(f"--warehouse={warehouse_path(warehouse)}")
    # UDFs import what this program does.
    path = os.pathsep.join(map(str, sys.path))
    variables = os.environ | {"PYSPARK_PYTHON": sys.executable, "PYTHONPATH": path}
    variables.pop("GRPC_ENABLE_FORK_SUPPORT", None)
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=variables,
        start_new_session=True,  # out of the reach of Ctrl-C
    )


class SparkSession(ClientSession):  # type: ignore[misc]
    class Builder(ClientSession.Builder):  # type: ignore[misc]
        def config(
            self, key: str | None = None, value: object = None, conf: Any = None, *, map: Any = None
        ) -> Self:
            super().config(key, value, map=map if conf is None else dict(conf.getAll()))
            return self

        def enableHiveSupport(self) -> Self:
            return self

        def create(self) -> Any:
            if "spark.remote" in self._options or self._channel_builder:
                return super().create()
            session = SparkSession(self._options)
            try:
                self._apply_options(session)
            except BaseException:
                session.stop()
                raise
            ClientSession._set_default_and_active_session(session)
            return session

        def getOrCreate(self) -> Any:
            if "spark.remote" in self._options or self._channel_builder:
                return super().getOrCreate()
            with ClientSession._lock:
                if not _running:
                    return self.create()
                self._apply_options(_running[0])
                return _running[0]

        def _apply_options(self, session: Any) -> None:
            """The server warns of any warehouse that a client gives, even the one that it has."""
            others = ClientSession.builder.config(map=self._options)
            if self._options.get(_WAREHOUSE, "") == getattr(session, "_warehouse", None):
                del others._options[_WAREHOUSE]
            others._apply_options(session)

    builder = classproperty(lambda cls: cls.Builder())
    # Spark Connect has none, but so many scripts start with this call.
    sparkContext = SimpleNamespace(setLogLevel=lambda logLevel: None)

    def __init__(self, settings: Mapping[str, str]) -> None:
        self._warehouse = settings.get(_WAREHOUSE)
        self._server = server = _start_server(settings)
        assert server.stdin and server.stdout
        self._end_server = server.stdin.close
        try:
            with server.stdout:
                address = server.stdout.readline().strip()
            if not address:
                raise InvalidError("bergy spark did not start", "its error is on standard error")
            super().__init__(DefaultChannelBuilder(address, [("grpc.enable_http_proxy", 0)]))
        except BaseException:
            self._end_server()
            server.wait()
            raise
        # If the server is gone, it does not come back.
        self.client.set_retry_policies([])
        # A forked process would make this call on its parent's connection.
        atexit.unregister(self.client._cleanup_ml_cache)
        _running.append(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __del__(self) -> None:
        """Only `stop` closes it. PySpark's finalizer deadlocks if it runs within another's call."""

    def stop(self) -> None:
        with ClientSession._lock:
            if self not in _running:
                return
            _running.remove(self)
            super().stop()
        self._end_server()
        self._server.wait()


def _leave_parents_sessions() -> None:
    while _running:
        _running.pop()._end_server()
    ClientSession._default_session = None
    ClientSession._active_session = threading.local()
    for owner in (ClientSession, ClientSession.Builder, Replies):
        owner._lock = threading.RLock()


# gRPC survives a fork only if no thread is in a call, and the client releases replies on threads.
os.register_at_fork(before=Replies.shutdown, after_in_child=_leave_parents_sessions)
