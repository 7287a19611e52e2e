"""Functions that give one result for each row of their input."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pyarrow as pa

from bergy_worker.columns import form_of
from bergy_worker.task import Task
from bergy_worker.values import from_any_values, from_values, to_values


def wrong_count(given: int, wanted: int) -> ValueError:
    return ValueError(f"the function gave {given} results for {wanted} rows")


def row_by_row(task: Task) -> None:
    job = task.job
    function = job.with_labels(job.function)
    convert = from_any_values if job.eval_type == 100 else from_values
    for batch in task.batches():
        columns = [to_values(column, job) for column in batch.columns]
        results = list(
            map(function, *columns) if columns else (function() for _ in range(len(batch)))
        )
        # A StopIteration in the function would end the map.
        if len(results) != len(batch):
            raise RuntimeError("the function raised StopIteration")
        task.give(convert(results, job.result, job))


def batch_by_batch(task: Task) -> None:
    job, form = task.job, form_of(task.job)
    function = job.with_labels(job.function)
    for batch in task.batches():
        for piece in job.pieces(batch):
            results = form.from_column(function(*map(form.column, piece.columns)), job.result)
            if len(results) != len(piece):
                raise wrong_count(len(results), len(piece))
            task.give(results)


def iterate(task: Task) -> None:
    for first in task.batches():
        iterate_from(task, first)


def iterate_from(task: Task, first: pa.RecordBatch) -> None:
    """A batch comes only once the last is answered, so the iterator ends if it is read ahead."""
    job, form = task.job, form_of(task.job)
    taken = given = 0

    def inputs() -> Iterator[Any]:
        nonlocal taken
        batch = first
        while batch is not None:
            for piece in job.pieces(batch):
                taken += len(piece)
                columns = tuple(map(form.column, piece.columns))
                yield columns[0] if len(columns) == 1 else columns
            batch = task.next() if given == taken else None

    source = inputs()
    for result in job.function(source):
        results = form.from_column(result, job.result)
        if given + len(results) > taken:
            raise wrong_count(given + len(results), taken)
        task.give(results)
        given += len(results)
    if next(source, None) is not None:
        raise ValueError("the function did not read all of its input")
    if given != taken:
        raise wrong_count(given, taken)


def aggregate(task: Task) -> None:
    job, form = task.job, form_of(task.job)
    function = job.with_labels(job.function)
    for batch in task.batches():
        groups = batch.column(0)
        columns = groups.values.flatten()
        results = [
            function(*(form.series(column[start:end]) for column in columns))
            if start < end
            else None
            for start, end in pairwise(groups.offsets.to_pylist())
        ]
        task.give(form.from_scalars(results, job.result))


RUNNERS = {
    100: row_by_row,
    101: row_by_row,
    200: batch_by_batch,
    250: batch_by_batch,
    204: iterate,
    251: iterate,
    202: aggregate,
    252: aggregate,
}
