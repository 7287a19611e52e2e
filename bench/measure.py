"""A comparison: contenders that must agree, timed in turns, and the ratios that are wanted."""

import math
import statistics
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from bench.engines import Run


@dataclass
class Sample:
    seconds: float
    peak_bytes: int
    result: Any
    figures: dict[str, float] = field(default_factory=dict)


def last(run: Run, count: int = 1) -> Sample:
    """Of a run whose earlier statements only prepare."""
    return Sample(sum(run.seconds[-count:]), run.peak_bytes, run.results[-count:])


@dataclass
class Contender:
    name: str
    sample: Callable[[], Sample]
    target: float | None = None  # its time over Bergy's should be at least this
    same_result: bool = True


@dataclass
class Comparison:
    title: str
    contenders: list[Contender]  # Bergy first


@dataclass
class Result:
    title: str
    name: str
    seconds: float
    spread: tuple[float, float]
    peak_bytes: int
    target: float | None
    figures: dict[str, float]


def agree(ours: Any, theirs: Any) -> bool:
    """Engines differ in their types for numbers, and in how many places a quotient has."""
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if isinstance(ours, int) and isinstance(theirs, int):
        return ours == theirs
    if isinstance(ours, int | float | Decimal) and theirs is not None:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-9, abs_tol=1e-5)
    return str(ours) == str(theirs)


def measure(comparison: Comparison, runs: int, without: Iterable[str]) -> list[Result]:
    """The first run of each warms it up, and is checked before any is timed."""
    contenders = [
        each for each in comparison.contenders if not each.name.lower().startswith(tuple(without))
    ]
    first = {each.name: each.sample().result for each in contenders}
    expected = first[contenders[0].name]
    for each in contenders:
        if each.same_result and not agree(expected, first[each.name]):
            sys.exit(f"{comparison.title}: {each.name} gives\n{first[each.name]}\nnot\n{expected}")
    samples: dict[str, list[Sample]] = {each.name: [] for each in contenders}
    for _ in range(runs):
        for each in contenders:
            samples[each.name].append(sample := each.sample())
            if not agree(first[each.name], sample.result):
                sys.exit(f"{comparison.title}: {each.name} changed its result")

    def summary(contender: Contender) -> Result:
        taken = samples[contender.name]
        times = [sample.seconds for sample in taken]
        peak = max(sample.peak_bytes for sample in taken)
        middle, spread = statistics.median(times), (min(times), max(times))
        return Result(
            comparison.title,
            contender.name,
            middle,
            spread,
            peak,
            contender.target,
            taken[0].figures,
        )

    return [summary(each) for each in contenders]
