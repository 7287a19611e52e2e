"""Bergy alone, with a memory limit."""

from collections.abc import Iterator

from bench.changing_rows import merge_of
from bench.lab import Lab
from bench.maintenance import sorting
from bench.measure import Comparison
from bench.writing import load_of


def bounded(lab: Lab) -> Iterator[Comparison]:
    """It is for a larger scale than the others."""
    for engine in (lab.bergy, lab.served_bergy):
        engine.command.append("--conf=memory_limit=2GB")
    for whole in (
        load_of(lab, "sorted"),
        merge_of(lab, "scattered", "copy-on-write"),
        sorting(lab),
    ):
        yield Comparison(f"{whole.title}, in 2 GB", whole.contenders[:1])
    for engine in (lab.bergy, lab.served_bergy):
        engine.command.pop()
