"""Runs the statements of many seeds, and reports each where Bergy and a reference differ.

$BERGY_SEED is the first seed, and $BERGY_SEED_COUNT is how many there are.
"""

import itertools
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from outcomes import Failure

from generator import on_bergy
from generator.shrink import shrunk
from generator.statements import comparable, statement
from generator.tables import SEEDS_PER_DATABASE, database

AGREEMENTS = ("same", "same, no rows", "both fail", "no reference")
MOST_SHRUNK = 5
SHRINKING_BATCH = 8


def seeds(usual_count):
    first = int(os.environ.get("BERGY_SEED", 0))
    return range(first, first + int(os.environ.get("BERGY_SEED_COUNT", usual_count)))


def verdict(theirs, ours):
    if any(isinstance(each, Failure) and each.is_crash for each in (theirs, ours)):
        return "crash"
    if isinstance(theirs, Failure):
        if theirs.is_invalid:
            return "no reference"
        return "both fail" if isinstance(ours, Failure) else "only the reference fails"
    if isinstance(ours, Failure):
        return "refused"
    return "different" if theirs != ours else "same" if ours else "same, no rows"


class Search:
    """`reference(tables, warehouse, texts)` gives the right answers."""

    def __init__(self, reference):
        self.reference = reference

    def outcomes(self, tables, warehouse, threads, trees):
        """Theirs and ours, for each tree."""
        texts = list(map(str, trees))
        theirs = self.reference(tables, warehouse, texts)
        ours = on_bergy.answers(warehouse, texts, f"threads={threads}")
        return list(zip(map(comparable, texts, theirs), map(comparable, texts, ours), strict=True))

    def verdicts(self, neighbours):
        tables = database(neighbours[0])
        with on_bergy.warehouse_of(tables) as warehouse:
            trees = map(statement, neighbours)
            pairs = self.outcomes(tables, warehouse, threads_of(neighbours[0]), trees)
        return {seed: verdict(*pair) for seed, pair in zip(neighbours, pairs, strict=True)}

    def differences(self, seeds):
        """The verdict of each seed that has one. It prints them, and the counts, as it goes."""
        groups = itertools.groupby(seeds, lambda seed: seed // SEEDS_PER_DATABASE)
        found, counts = {}, Counter()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for verdicts in pool.map(self.verdicts, [list(group) for _, group in groups]):
                counts.update(verdicts.values())
                new = {seed: each for seed, each in verdicts.items() if each not in AGREEMENTS}
                found |= new
                if new or counts.total() % 1000 == 0 or counts.total() == len(seeds):
                    print(f"to seed {max(verdicts)}: {dict(counts)}", new or "", flush=True)
        return found, counts

    def first_faulty(self, fault, threads, tables, trees):
        with on_bergy.warehouse_of(tables) as warehouse:
            for batch in itertools.batched(trees, SHRINKING_BATCH):
                pairs = self.outcomes(tables, warehouse, threads, batch)
                for tree, pair in zip(batch, pairs, strict=True):
                    if symptom(*pair) == fault:
                        return tree
        return None

    def report(self, seed):
        """A small script that shows the fault of that seed."""
        threads = threads_of(seed)

        def outcome(tables, tree):
            with on_bergy.warehouse_of(tables) as warehouse:
                return self.outcomes(tables, warehouse, threads, [tree])[0]

        tables, tree = database(seed), statement(seed)
        fault = symptom(*outcome(tables, tree))
        if fault[0] not in AGREEMENTS:
            tables, tree = shrunk(tables, tree, partial(self.first_faulty, fault, threads))
        theirs, ours = outcome(tables, tree)
        steps = [f"SET threads = {threads}", *(s for t in tables for s in t.creation()), tree]
        script = "".join(f"{step};\n" for step in steps)
        return f"-- Seed {seed}\n{script}-- The reference: {theirs}\n-- Bergy: {ours}\n"

    def check(self, seeds, known):
        """Fails unless the seeds that differ are just those that `known` lists."""
        found, counts = self.differences(seeds)
        new = {seed: each for seed, each in found.items() if seed not in known}
        reports = "\n".join(map(self.report, list(new)[:MOST_SHRUNK]))
        assert not new, f"{new}\n\n{reports}"
        assert [seed for seed in known if seed in seeds and seed not in found] == []
        return counts


def threads_of(seed):
    return 1 + seed // SEEDS_PER_DATABASE % 2


def symptom(theirs, ours):
    """What shrinking must keep, so that one error does not turn into another."""
    errors = [each.message[:25] for each in (theirs, ours) if isinstance(each, Failure)]
    return verdict(theirs, ours), errors
