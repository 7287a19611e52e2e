"""Reads, writes and compacts tables on a Ray cluster.

The driver plans and commits. Workers need this package, and must reach the same catalog and storage
with the connection's own settings, which are sent to them. `conf` adds settings for each worker,
such as memory_limit. Ray schedules the tasks, and runs again any whose worker dies.
"""

import datetime
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow
import ray
from ray.data import Dataset, Datasink, Datasource, ReadTask
from ray.data.block import BlockAccessor, BlockMetadata

from bergy._connection import Connection
from bergy._library import native
from bergy._result import Result
from bergy._sql import Params, as_text, pointing_into, quoted
from bergy._table import Table, only_row, selection
from bergy.errors import InvalidError, StorageError

__all__ = ["read", "rewrite_data_files", "write"]

_MODES = native.InsertMode.__members__
_TIME_ZONE = "spark.sql.session.timeZone"
_GROUP_SIZE = "max-file-group-size-bytes"


@dataclass(frozen=True, repr=False)
class _Access:
    """What a worker needs to connect as the driver did. It may hold secrets."""

    warehouse: str | None
    settings: tuple[tuple[str, str], ...]


def _access(table: Table, conf: Mapping[str, object] | None) -> _Access:
    connection = table._connection
    settings = {key: value for key, value in connection._settings.items() if key != "memory_limit"}
    settings |= {"threads": "1", _TIME_ZONE: connection._setting(_TIME_ZONE)}
    settings |= {key: as_text(value) for key, value in (conf or {}).items()}
    with connection._client() as client:
        return _Access(client.warehouse(), tuple(settings.items()))


@functools.lru_cache(maxsize=4)
def _worker(access: _Access) -> Connection:
    return Connection(access.warehouse, dict(access.settings))


def _read_share(access: _Access, table: str, task: bytes) -> Iterator[pyarrow.Table]:
    with _worker(access)._client() as client:
        result = Result([], native.read_share(client, table, task))
    # A share whose rows are all filtered out still tells Ray the columns.
    batches = result.batches()
    first = next(batches, None)
    yield pyarrow.Table.from_batches([] if first is None else [first], result.schema)
    for batch in batches:
        yield pyarrow.Table.from_batches([batch])


class _Source(Datasource):  # type: ignore[misc]
    def __init__(
        self, access: _Access, table: str, schema: pyarrow.Schema, tasks: list[tuple[bytes, int]]
    ) -> None:
        super().__init__()
        self._access, self._table, self._arrow_schema, self._tasks = access, table, schema, tasks

    def get_name(self) -> str:
        return "Bergy"

    def estimate_inmemory_data_size(self) -> int:
        return sum(size for _, size in self._tasks)

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ReadTask]:
        # The count of rows is left unknown, since filters and deletes take some away.
        return [
            ReadTask(
                functools.partial(_read_share, self._access, self._table, task),
                BlockMetadata(num_rows=None, size_bytes=size, input_files=None, exec_stats=None),
                schema=self._arrow_schema,
            )
            for task, size in self._tasks
        ]


def read(
    table: Table,
    columns: Sequence[str] | None = None,
    where: str | None = None,
    params: Params = None,
    *,
    version: int | str | None = None,
    as_of: datetime.datetime | None = None,
    tasks: int = 1000,
    conf: Mapping[str, object] | None = None,
) -> Dataset:
    """What `table.scan` gives, as a Dataset of the snapshot that is current now.

    Only the files that `where` may match are read, in about `tasks` tasks of whole files.
    """
    wanted = selection(columns, where, params, version, as_of)
    with table._connection._client() as client, pointing_into(where or ""):
        name, rows, shares = native.plan_read(client, table._target, wanted, tasks)
    schema = Result([], rows).schema
    if not shares:
        return ray.data.from_arrow(schema.empty_table())
    source = _Source(_access(table, conf), name, schema, shares)
    return ray.data.read_datasource(source, override_num_blocks=len(shares))


class _Sink(Datasink):  # type: ignore[misc]
    def __init__(self, access: _Access, table: str, min_rows: int | None) -> None:
        self._access, self._table, self._min_rows = access, table, min_rows
        self.shares: list[bytes] | None = None

    def get_name(self) -> str:
        return "Bergy"

    @property
    def min_rows_per_write(self) -> int | None:
        return self._min_rows

    def write(self, blocks: Iterable[Any], ctx: object) -> list[bytes]:
        connection = _worker(self._access)
        parts = (BlockAccessor.for_block(block).to_arrow() for block in blocks)
        shares = []
        # Ray infers each block's types by itself.
        for schema, run in itertools.groupby(filter(len, parts), lambda part: part.schema):
            batches = [batch for part in run for batch in part.to_batches()]
            with (
                connection._lending(pyarrow.Table.from_batches(batches, schema)) as view,
                connection._client() as client,
            ):
                shares.append(native.write_share(client, self._table, view))
        return shares

    def on_write_complete(self, write_result: Any) -> None:
        """Ray gives one return for each task, from its attempt that succeeded."""
        self.shares = [share for shares in write_result.write_returns for share in shares]


def write(
    dataset: Dataset,
    table: Table,
    mode: Literal["append", "overwrite", "overwrite_partitions"] = "append",
    *,
    min_rows_per_task: int | None = None,
    conf: Mapping[str, object] | None = None,
) -> Result:
    """Writes the rows, by their names, as one commit. Each task partitions and sorts its own."""
    if mode not in _MODES:
        raise InvalidError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    connection, target = table._connection, quoted(*table._target)
    with connection._client() as client:
        start = native.start_write(client, target)
    sink = _Sink(_access(table, conf), start[0], min_rows_per_task)
    dataset.write_datasink(sink)
    if sink.shares is None:
        raise StorageError("Ray did not report what its tasks wrote, so nothing was committed")
    with connection._client() as client:
        reply = native.commit_shares(client, target, start, _MODES[mode], sink.shares)
    return connection._result(reply)


def _rewrite_share(access: _Access, table: str, group: bytes) -> bytes:
    with _worker(access)._client() as client:
        return native.rewrite_share(client, table, group)


class _Scheduler:
    def __init__(self, access: _Access) -> None:
        self._access = access
        self.pending: dict[int, Any] = {}

    def start(self, table: str, groups: list[bytes]) -> None:
        task = ray.remote(_rewrite_share)
        self.pending = {i: task.remote(self._access, table, each) for i, each in enumerate(groups)}

    def wait(self, group: int) -> bytes | None:
        done, _ = ray.wait([self.pending[group]], timeout=0.1)
        return bytes(ray.get(self.pending.pop(group))) if done else None


def rewrite_data_files(
    table: Table, *, conf: Mapping[str, object] | None = None, **arguments: Any
) -> dict[str, Any]:
    """`table.rewrite_data_files`, with each group of files as a task.

    Unless it sorts, or the options say otherwise, a group is at most 8 GB.
    """
    if arguments.get("strategy") in (None, "binpack") and arguments.get("sort_order") is None:
        arguments["options"] = {_GROUP_SIZE: 8 << 30, **(arguments.get("options") or {})}
    call = table._call("rewrite_data_files", table._on_branch(arguments))
    scheduler = _Scheduler(_access(table, conf))
    # Ray sets signal handlers as it starts, which it can do only on this thread.
    if not ray.is_initialized():
        ray.init()
    try:
        with table._connection._client() as client:
            reply = native.rewrite_on(client, scheduler, call, [])
    finally:
        for task in scheduler.pending.values():
            ray.cancel(task)
    return only_row(table._connection._result(reply))
