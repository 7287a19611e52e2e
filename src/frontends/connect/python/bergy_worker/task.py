"""One run of a function: its input as it comes, and its results on their way back."""

import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from bergy_worker import channel

REPLY_BYTES = 8 << 20
REPLY_PARTS = 4096


@dataclass
class Job:
    """One call in one query. duck/python/host.h describes the columns."""

    function: Any
    eval_type: int
    labels: list[str]  # of the arguments; empty for one that goes by position
    table: int | None  # which of them is a table
    is_outer: bool  # a table function gives a row of NULLs where it would give none
    analysis: bytes
    input: pa.Schema
    output: pa.Schema
    zone: str
    most_rows: int
    safe: bool  # whether a cast that loses something fails
    as_bytes: bool

    @property
    def result(self) -> pa.DataType:
        return self.output.field(0).type

    def with_labels(self, function: Any) -> Any:
        """The function, taking all its arguments by position."""
        names = [label for label in self.labels if label]
        if not names:
            return function
        count = len(self.labels) - len(names)
        return lambda *all_: function(*all_[:count], **dict(zip(names, all_[count:], strict=True)))

    def pieces(self, batch: pa.RecordBatch) -> list[pa.RecordBatch]:
        return [batch.slice(i, self.most_rows) for i in range(0, len(batch), self.most_rows)]


class Dropped(BaseException):
    """The server wants no more results."""


class Task:
    """A function may read its input on one thread and give results on another."""

    def __init__(self, job: Job, kind: int, rows: bytes) -> None:
        self.job = job
        self._is_dropped = False
        self._kind = kind  # of the latest request that brought rows
        self._rows = rows  # until they are read
        self._results: list[pa.Array] = []
        self._parents: list[Any] = []
        self._bytes = 0
        self._lock = threading.Lock()

    def next(self) -> pa.RecordBatch | None:
        """Answers the last batch with what has been given, and waits for another."""
        with self._lock:
            if not self._rows and self._kind != channel.LAST_ROWS:
                self._kind, self._rows = self._exchange(channel.READY)
            rows, self._rows = self._rows, b""
        return pa.ipc.read_record_batch(pa.py_buffer(rows), self.job.input) if rows else None

    def batches(self) -> Iterator[pa.RecordBatch]:
        while (batch := self.next()) is not None:
            yield batch

    def groups(self) -> Iterator[Iterator[pa.RecordBatch]]:
        for group, slices in groupby(self._numbered_slices(), itemgetter(0)):
            if group is not None:
                yield map(itemgetter(1), slices)

    def _numbered_slices(self) -> Iterator[tuple[int | None, pa.RecordBatch]]:
        group = 0
        for batch in self.batches():
            starts = batch.column(-1).to_numpy(zero_copy_only=False)
            for start, end in pairwise([0, *(np.flatnonzero(starts[1:]) + 1), len(batch)]):
                group += bool(starts[start])
                yield group, batch.slice(start, end - start)
            # The group must end before the next batch is asked for, to keep the results in order.
            if self._kind != channel.OPEN_ROWS:
                yield None, batch

    def give(self, results: pa.Array, parents: Any = None) -> None:
        with self._lock:
            self._results.append(results)
            if len(self.job.output) == 1:
                return
            self._parents.append(np.zeros(len(results), "i4") if parents is None else parents)
            self._bytes += results.nbytes + 4 * len(results)
            if self._bytes >= REPLY_BYTES or len(self._results) >= REPLY_PARTS:
                self._exchange(channel.HAS_MORE)

    def finish(self) -> None:
        for _ in self.batches():
            pass
        with self._lock:
            self._reply(channel.READY)

    def abandon(self) -> bool:
        """Keeps the function's threads off the channel. Gives whether a reply is still awaited."""
        with self._lock:
            is_awaited, self._is_dropped = not self._is_dropped, True
        return is_awaited

    def _exchange(self, reply: int) -> tuple[int, bytes]:
        self._reply(reply)
        kind, parts = channel.receive()
        if kind == channel.DROP:
            self._is_dropped = True
            raise Dropped
        return kind, parts[0]

    def _reply(self, kind: int) -> None:
        if self._is_dropped:
            raise Dropped
        sys.stdout.flush()
        results, parents = self._results, self._parents
        self._results, self._parents, self._bytes = [], [], 0
        if not any(map(len, results)):
            return channel.send(kind)
        columns = [results[0] if len(results) == 1 else pa.concat_arrays(results)]
        if parents:
            columns.append(pa.array(np.concatenate(parents), pa.int32()))
        channel.send(kind, pa.RecordBatch.from_arrays(columns, schema=self.job.output).serialize())
