"""What each of many queries gives on Bergy: its rows, or a failure."""

import json
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass

PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Failure:
    message: str
    is_invalid: bool = False  # Spark would not even start it
    is_crash: bool = False  # or a hang


def results_in(output):
    """Those that are whole, each as rows that are lists."""
    decoder = json.JSONDecoder(object_pairs_hook=lambda row: [value for _, value in row])
    results = []
    with suppress(json.JSONDecodeError):
        while output := output.lstrip():
            rows, end = decoder.raw_decode(output)
            results.append(rows)
            output = output[end:]
    return results


def run_script(command, zone, queries):
    """For queries that give one result each."""
    outcomes = run_scripts(command, zone, [(query, 1) for query in queries])
    return [each if isinstance(each, Failure) else each[0] for each in outcomes]


def run_scripts(command, zone, scripts):
    """Each script comes with the number of its results. `command` prints JSON. The first error ends
    a process, so another starts after it."""
    outcomes = []
    while len(outcomes) < len(scripts):
        script = ";\n".join(text for text, _ in scripts[len(outcomes) :]).encode()
        environment = {**os.environ, "TZ": zone}
        try:
            done = subprocess.run(
                command, input=script, capture_output=True, env=environment, timeout=PATIENCE
            )
        except subprocess.TimeoutExpired as late:
            done = subprocess.CompletedProcess(command, "none in time", late.stdout or b"", b"")
        results = results_in(done.stdout.decode(errors="replace"))
        for _, count in scripts[len(outcomes) :]:
            if len(results) < count:
                break
            outcomes.append(results[:count])
            del results[:count]
        assert done.returncode != 0 or not results, results[0]
        if done.returncode != 0:
            lines = done.stderr.decode(errors="replace").splitlines()
            errors = [line for line in lines if line.startswith("error")]
            is_crash = done.returncode != 1
            message = f"exit status: {done.returncode}" if is_crash else errors[0]
            outcomes.append(Failure(message, is_crash=is_crash))
    assert len(outcomes) == len(scripts), outcomes[-1]
    return outcomes
