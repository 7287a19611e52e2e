"""mapInPandas, applyInPandas and their like. A batch has the keys, and then each side's rows."""

import inspect
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from bergy_worker.columns import form_of, require
from bergy_worker.task import Task


def give_all(task: Task, results: Any, allows_more: bool) -> None:
    require(results, Iterable, "an iterator")
    form = form_of(task.job)
    for result in results:
        task.give(form.from_table(result, task.job.result, allows_more))


def converted(task: Task, batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    form = form_of(task.job)
    return (form.batch(piece.column(1)) for batch in batches for piece in task.job.pieces(batch))


def map_all(task: Task) -> None:
    give_all(task, task.job.function(converted(task, task.batches())), allows_more=True)


def apply_to_groups(task: Task) -> None:
    job, form = task.job, form_of(task.job)
    sides = len(job.input) - 2
    takes_key = len(inspect.getfullargspec(job.function).args) == sides + 1
    for group in task.groups():
        first = next(group)
        keys = first.column(0)
        key = [form.key(keys) if pa.types.is_struct(keys.type) else ()] if takes_key else []
        if job.eval_type in (215, 216):
            results = job.function(*key, converted(task, chain([first], group)))
        else:
            batches = [first, *group]
            tables = [
                form.table([own_rows(batch.column(1 + side)) for batch in batches])
                for side in range(sides)
            ]
            results = [job.function(*key, *tables)]
        give_all(task, results, allows_more=False)


def own_rows(side: pa.Array) -> pa.Array:
    return side.drop_null() if side.null_count else side


RUNNERS = dict.fromkeys((205, 207), map_all) | dict.fromkeys(
    (201, 206, 209, 210, 215, 216), apply_to_groups
)
