import itertools
import os
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Self

from bergy._frames import stream_of
from bergy._library import native
from bergy._result import Result
from bergy._sql import Params, as_text, bound, creation_clauses, listed, pointing_into, quoted
from bergy._table import Table
from bergy.errors import BergyWarning, InvalidError

_view_numbers = itertools.count()


def hidden_name() -> str:
    """A name for a temporary view, which SHOW VIEWS leaves out."""
    return f"bergy {next(_view_numbers)}"


def connect(
    target: str | os.PathLike[str] | Mapping[str, object] | None = None,
    *,
    catalog: str | None = None,
    conf: Mapping[str, object] | None = None,
) -> "Connection":
    """Opens a session.

    `target` is the folder of an embedded warehouse, or one catalog's properties by PyIceberg's
    names. `catalog` is the catalog to start in, and the name of the one that `target` describes:
    "default" unless it is given. `conf` is what the command takes as --conf.
    """
    settings = {key: as_text(value) for key, value in (conf or {}).items()}
    warehouse = None
    if isinstance(target, Mapping):
        for key, value in target.items():
            if not key.startswith(("catalog.", "spark.")):
                catalog = catalog or "default"
                key = f"catalog.{catalog}.{key}"
            settings[key] = as_text(value)
    elif target is not None:
        warehouse = os.fspath(target)
        if not warehouse:
            raise InvalidError("the warehouse's path cannot be empty")
        if warehouse.startswith("~"):
            warehouse = str(Path(warehouse).expanduser())
    connection = Connection(warehouse, settings)
    connection.sql("" if catalog is None else f"USE CATALOG {quoted(catalog)}")
    return connection


class Connection:
    """A session, as `connect` makes it. Threads may share it, and their statements take turns."""

    def __init__(self, warehouse: str | None, settings: dict[str, str]) -> None:
        self._open: native.Client | None = native.Client.open(warehouse, settings)
        self._settings = settings
        self._lock = threading.RLock()
        self._process = os.getpid()

    def sql(self, script: str, params: Params = None) -> Result:
        """Runs Spark's SQL, and gives the last statement's result.

        `params` is a list for ? markers, or a dict for :name markers.
        """
        with self._client() as client, pointing_into(script):
            return self._result(client.sql(script, bound(params)), script)

    def table(self, name: str) -> Table:
        """A table that exists, by its name as in SQL, or by its path."""
        with self._client() as client:
            return Table(self, client.resolve(name))

    def create_table(
        self,
        name: str,
        data: object,
        *,
        partition_by: str | Sequence[str] = (),
        properties: Mapping[str, object] | None = None,
    ) -> Table:
        """Makes a table with the columns and rows of `data`. `partition_by` is as in SQL."""
        with self._lending(data) as view:
            clauses = creation_clauses(listed(partition_by), properties or {})
            self.sql(f"CREATE TABLE {name} {clauses} AS SELECT * FROM {quoted(view)}")
            return self.table(name)

    def register(self, name: str, data: object) -> None:
        """Makes a data frame or an Arrow stream a temporary view. A stream can be read once."""
        stream, in_memory = stream_of(data)
        with self._client() as client:
            client.register(name, stream, in_memory)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits the block's changes together, or none of them. Other threads wait."""
        with self._client() as client:
            self.sql("BEGIN")
            try:
                yield
                self.sql("COMMIT")
            finally:
                if os.getpid() == self._process and client.in_transaction():
                    client.sql("ROLLBACK", [])

    def interrupt(self) -> None:
        """Cancels the statement that is running, and the results that are being read."""
        if (client := self._open) is not None:
            client.interrupt()

    def close(self) -> None:
        """Rolls back any open transaction. Results from outside it can still be read."""
        # In a forked process, a thread that is not there may hold the lock.
        with self._lock if os.getpid() == self._process else nullcontext():
            self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _client(self) -> Iterator[native.Client]:
        if os.getpid() != self._process:
            raise InvalidError("a connection does not survive a fork", "connect in each process")
        if (client := self._open) is not None and client.is_fed_here():
            raise InvalidError(
                "a stream cannot use the connection that is reading it",
                "use another connection, or get the result before the stream is read",
            )
        with self._lock:
            if self._open is None:
                raise InvalidError("the connection is closed")
            yield self._open

    @contextmanager
    def _lending(self, data: object) -> Iterator[str]:
        name = hidden_name()
        with self._client() as client:
            self.register(name, data)
            try:
                yield name
            finally:
                client.forget(name)

    def _setting(self, key: str) -> str:
        return str(self.sql(f"SET {key}").rows()[0][1])

    @staticmethod
    def _result(reply: "native.Reply", script: str = "") -> Result:
        messages, cautions, rows, _ = reply
        for caution in cautions:
            warnings.warn(caution, BergyWarning, stacklevel=3)
        return Result(messages, rows, script)
