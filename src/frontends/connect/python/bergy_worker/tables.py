"""Table functions. A batch has the keys, the arguments, and where groups start."""

import inspect
import pickle
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql.types import StructType
from pyspark.sql.udtf import AnalyzeArgument, AnalyzeResult, SkipRestOfInputTableException

from bergy_worker.columns import ArrowForm, require, struct_of
from bergy_worker.task import Task
from bergy_worker.values import fields_of, from_any_values, from_values, spark_type, to_values

ROWS_AT_ONCE = 10_000


class ByRow:
    """Calls `eval` with each row, and takes rows from it."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._names = task.job.result.names
        self._rows: list[Any] = []
        self._parents: list[int] = []
        self._parent = 0

    def evaluate(self, function: Any, batch: pa.RecordBatch) -> None:
        columns = [to_values(column, self._task.job) for column in batch.columns[1:-1]]
        rows = zip(*columns, strict=True) if columns else [()] * len(batch)
        for self._parent, row in enumerate(rows):
            if not self.take(function(*row)) and self._task.job.is_outer:
                self.take([None])
        self.flush()

    def take(self, results: Any) -> bool:
        """Gives whether there were any."""
        has_any = False
        for row in all_of(results):
            has_any = True
            if row is None:
                row = [None] * len(self._names)
            self._rows.append(tuple(fields_of(row, self._names)))
            self._parents.append(self._parent)
            if len(self._rows) == ROWS_AT_ONCE:
                self.flush()
        return has_any

    def flush(self) -> None:
        job, rows, parents = self._task.job, self._rows, self._parents
        if not rows:
            return
        self._rows, self._parents = [], []
        convert = from_any_values if job.eval_type == 300 else from_values
        columns = zip(zip(*rows, strict=True), job.result, strict=True)
        arrays = [convert(values, field.type, job) for values, field in columns]
        # The rows of a table are not kept beside the results.
        self._task.give(
            struct_of(arrays, job.result, len(rows)), parents if job.table is None else None
        )


class ByBatch:
    """Calls `eval` with Arrow's arrays, and takes tables from it."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._form = ArrowForm(task.job)

    def evaluate(self, function: Any, batch: pa.RecordBatch) -> None:
        job, form = self._task.job, self._form
        for piece in job.pieces(batch):
            columns = enumerate(piece.columns[1:-1])
            self.take(
                function(*(form.batch(x) if i == job.table else form.column(x) for i, x in columns))
            )

    def take(self, results: Any) -> None:
        for table in all_of(results):
            self._task.give(self._form.from_table(table, self._task.job.result, allows_more=True))

    def flush(self) -> None:
        """It holds nothing back."""


def all_of(results: Any) -> Any:
    if results is not None:
        require(results, Iterable, "an iterator")
    return () if results is None else results


def run_table(task: Task) -> None:
    job = task.job
    caller = ByBatch(task) if job.eval_type == 302 else ByRow(task)
    takes_analysis = job.analysis and len(inspect.getfullargspec(job.function.__init__).args) > 1
    has_groups = job.input.field(0).type != pa.null()
    for group in task.groups() if has_groups else [task.batches()]:
        handler = job.function(pickle.loads(job.analysis)) if takes_analysis else job.function()
        try:
            with suppress(SkipRestOfInputTableException):
                for batch in group:
                    caller.evaluate(job.with_labels(handler.eval), batch)
            if hasattr(handler, "terminate"):
                caller.take(handler.terminate())
            caller.flush()
        finally:
            if hasattr(handler, "cleanup"):
                handler.cleanup()


def analyze(task: Task) -> None:
    """The other side is AskAnalyze, in spark/analyzer/python/tables.cc."""
    job = task.job
    for batch in task.batches():
        letters, *columns = batch.columns
        arguments = [
            AnalyzeArgument(spark_type(x.type), to_values(x, job)[0], letter == "t", letter == "c")
            for letter, x in zip(letters[0].as_py(), columns, strict=True)
        ]
        result = job.with_labels(job.function.analyze)(*arguments)
        require(result, AnalyzeResult, "an AnalyzeResult from analyze")
        require(result.schema, StructType, "a StructType as the schema")
        if job.table is None and (
            result.withSinglePartition or result.partitionBy or result.select
        ):
            raise ValueError(
                "analyze asks something of a table, but the call has no table argument"
            )
        answer = (
            result.schema.json(),
            cloudpickle.dumps(result),
            bool(result.withSinglePartition),
            [key.name for key in result.partitionBy],
            [sort_key(key) for key in result.orderBy],
            [
                item.name + (f" AS {quoted(item.alias)}" if item.alias else "")
                for item in result.select
            ],
        )
        task.give(pa.array([answer], job.result))


def sort_key(key: Any) -> str:
    nulls = {None: "", True: " NULLS FIRST", False: " NULLS LAST"}[key.overrideNullsFirst]
    return f"{key.name} {'ASC' if key.ascending else 'DESC'}{nulls}"


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


RUNNERS = dict.fromkeys((300, 301, 302), run_table)
