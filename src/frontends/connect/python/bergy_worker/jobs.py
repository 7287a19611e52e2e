"""Keeps the jobs of running queries, and runs their tasks."""

import importlib
import json
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from pyspark.taskcontext import TaskContext

from bergy_worker import scalars, tables, transforms
from bergy_worker.task import Job, Task

RUNNERS = scalars.RUNNERS | transforms.RUNNERS | tables.RUNNERS

_jobs: dict[int, tuple[Job, Callable[[Task], None]]] = {}


def run(kind: int, parts: list[bytes]) -> None:
    """Serves a task from its first request to its last."""
    rows, text, command, analysis, input_schema, output_schema, _ = parts
    about = json.loads(text)
    for ended in _jobs.keys() - set(about["live"]):
        del _jobs[ended]
    if command:
        settings = about["settings"]
        use_artifacts(settings.pop("artifacts"))
        loaded = pickle.loads(command)
        job = Job(
            function=loaded[0] if isinstance(loaded, tuple) else loaded,
            eval_type=about["eval_type"],
            labels=about["labels"],
            table=about["table"],
            is_outer=about["is_outer"],
            analysis=analysis,
            input=pa.ipc.read_schema(pa.py_buffer(input_schema)),
            output=pa.ipc.read_schema(pa.py_buffer(output_schema)),
            **settings,
        )
        _jobs[about["job"]] = job, tables.analyze if about["analyzes"] else RUNNERS[job.eval_type]
    job, runner = _jobs[about["job"]]
    describe_task(about["job"], about["task"])
    task = Task(job, kind, rows)
    try:
        runner(task)
        task.finish()
    except BaseException:
        if task.abandon():
            raise


def describe_task(job: int, task: int) -> None:
    context = TaskContext._getOrCreate()
    context._stageId, context._attemptNumber, context._cpus = job, 0, 1
    context._partitionId = context._taskAttemptId = task
    context._localProperties, context._resources = {}, {}


def use_artifacts(folder: str) -> None:
    if not folder:
        return
    code, files = Path(folder, "pyfiles"), Path(folder, "files")
    archives = [path for path in code.glob("*") if path.suffix in (".zip", ".egg", ".jar")]
    sys.path[:0] = [str(path) for path in [code, *archives] if str(path) not in sys.path]
    importlib.invalidate_caches()
    if files.is_dir():
        os.chdir(files)
        # The client's own package lacks it.
        with suppress(ImportError):
            spark_files = importlib.import_module("pyspark.core.files").SparkFiles
            spark_files._root_directory, spark_files._is_running_on_worker = str(files), True
