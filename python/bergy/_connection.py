import itertools
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Self

from bergy._cursor import Cursor
from bergy._frames import stream_of
from bergy._library import native
from bergy._result import Result
from bergy._sql import (
    Params,
    as_text,
    bound,
    creation_clauses,
    listed,
    pointing_into,
    quoted,
    warehouse_path,
)
from bergy._table import Table
from bergy.errors import BergyWarning, InvalidError

_view_numbers = itertools.count()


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
        warehouse = warehouse_path(os.fspath(target))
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
        self._is_in_block = False  # of `transaction`
        self._is_half_done = False  # the open transaction has a part of what `_together` ran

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
            self._is_in_block = True
            try:
                yield
                self._commit()
            finally:
                self._is_in_block = False
                self._roll_back(client)

    def cursor(self) -> Cursor:
        """A cursor of PEP 249."""
        with self._client():
            return Cursor(self)

    @property
    def autocommit(self) -> bool:
        """If it is off, a change of rows begins a transaction, which waits for `commit`."""
        with self._client() as client:
            return client.autocommit

    @autocommit.setter
    def autocommit(self, is_on: bool) -> None:
        with self._client() as client:
            if client.in_transaction() and bool(is_on) != client.autocommit:
                raise InvalidError("autocommit cannot change in a transaction", "commit first")
            client.autocommit = bool(is_on)

    def commit(self) -> None:
        """Commits any open transaction, but for that of a `transaction` block, which goes on."""
        with self._client() as client:
            if client.in_transaction() and not self._is_in_block:
                self._commit()

    def rollback(self) -> None:
        """Rolls back any open transaction. In a `transaction` block it fails, and that goes on."""
        with self._client() as client:
            if self._is_in_block:
                raise InvalidError(
                    "rollback() cannot end a transaction() block",
                    "an exception that leaves the block rolls it back",
                )
            self._roll_back(client)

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

    def __exit__(self, failure: object, *_: object) -> None:
        """With autocommit off, a block that raises nothing commits before it closes."""
        try:
            is_usable = self._open is not None and os.getpid() == self._process
            if failure is None and is_usable and not self.autocommit:
                self.commit()
        finally:
            self.close()

    def _commit(self) -> None:
        if self._is_half_done:
            self.sql("ROLLBACK")
            raise InvalidError("the transaction was rolled back, since an executemany failed in it")
        self.sql("COMMIT")

    def _roll_back(self, client: native.Client) -> None:
        if os.getpid() == self._process and client.in_transaction():
            client.sql("ROLLBACK", [])

    @contextmanager
    def _together(self) -> Iterator[Callable[[str, Params], Result]]:
        """Gives a way to run statements, of which all will be committed or none."""
        has_run = False

        def run(statement: str, params: Params) -> Result:
            nonlocal has_run
            result = self.sql(statement, params)
            has_run = True
            return result

        with self._client() as client:
            if is_own := not client.in_transaction():
                self.sql("BEGIN")
            try:
                yield run
            except BaseException:
                # There are no savepoints, so the earlier statements cannot be undone alone.
                self._is_half_done |= has_run
                if is_own:
                    self._roll_back(client)
                raise
            if is_own and client.autocommit:
                self._commit()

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
            self._is_half_done = self._is_half_done and self._open.in_transaction()
            yield self._open

    @contextmanager
    def _lending(self, data: object) -> Iterator[str]:
        name = f"bergy {next(_view_numbers)}"  # SHOW VIEWS leaves it out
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
        messages, cautions, rows, changed_rows = reply
        for caution in cautions:
            warnings.warn(caution, BergyWarning, stacklevel=3)
        return Result(messages, rows, script, changed_rows)
