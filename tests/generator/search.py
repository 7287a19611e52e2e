"""Runs the statements of many seeds, and reports each where Bergy and a reference differ.

$BERGY_SEED is the first seed, and $BERGY_SEED_COUNT is how many there are.
"""

import itertools
import math
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from outcomes import Failure

from generator import on_bergy
from generator.shrink import shrunk
from generator.statements import comparable, statement
from generator.tables import SEEDS_PER_DATABASE, database

AGREEMENTS = ("same", "same, no rows", "both fail", "no reference")
MOST_SHRUNK = 5
SHRINKING_BATCH = 8


def seeds(usual_count, one_in=1):
    """A family whose seeds are slow runs only `one_in` so many of those that are asked for."""
    first = int(os.environ.get("BERGY_SEED", 0))
    asked = os.environ.get("BERGY_SEED_COUNT")
    return range(first, first + (math.ceil(int(asked) / one_in) if asked else usual_count))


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


@dataclass(frozen=True)
class Family:
    """What a seed stands for, and how Bergy runs it."""

    database: Callable = database
    statement: Callable = statement
    settings: Callable = lambda seed: [f"threads={1 + seed // SEEDS_PER_DATABASE % 2}"]
    answers: Callable = on_bergy.answers
    seeds_per_database: int = SEEDS_PER_DATABASE


TINY = Family()


class Search:
    """`reference(tables, warehouse, texts)` gives the right answers."""

    def __init__(self, reference, family=TINY):
        self.reference = reference
        self.family = family

    def outcomes(self, tables, warehouse, settings, trees):
        """Theirs and ours, for each tree."""
        texts = list(map(str, trees))
        theirs = self.reference(tables, warehouse, texts)
        ours = self.family.answers(warehouse, texts, *settings)
        return list(zip(map(comparable, texts, theirs), map(comparable, texts, ours), strict=True))

    def verdicts(self, neighbours):
        tables = self.family.database(neighbours[0])
        with on_bergy.warehouse_of(tables) as warehouse:
            trees = map(self.family.statement, neighbours)
            pairs = self.outcomes(tables, warehouse, self.family.settings(neighbours[0]), trees)
        return {seed: verdict(*pair) for seed, pair in zip(neighbours, pairs, strict=True)}

    def differences(self, seeds):
        """The verdict of each seed that has one. It prints them, and the counts, as it goes."""
        groups = itertools.groupby(seeds, lambda seed: seed // self.family.seeds_per_database)
        found, counts = {}, Counter()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for verdicts in pool.map(self.verdicts, [list(group) for _, group in groups]):
                counts.update(verdicts.values())
                new = {seed: each for seed, each in verdicts.items() if each not in AGREEMENTS}
                found |= new
                if new or counts.total() % 1000 == 0 or counts.total() == len(seeds):
                    print(f"to seed {max(verdicts)}: {dict(counts)}", new or "", flush=True)
        return found, counts

    def first_faulty(self, fault, settings, tables, trees):
        with on_bergy.warehouse_of(tables) as warehouse:
            for batch in itertools.batched(trees, SHRINKING_BATCH):
                pairs = self.outcomes(tables, warehouse, settings, batch)
                for tree, pair in zip(batch, pairs, strict=True):
                    if symptom(*pair) == fault:
                        return tree
        return None

    def report(self, seed):
        """A small script that shows the fault of that seed."""
        settings = self.family.settings(seed)

        def outcome(tables, tree):
            with on_bergy.warehouse_of(tables) as warehouse:
                return self.outcomes(tables, warehouse, settings, [tree])[0]

        tables, tree = self.family.database(seed), self.family.statement(seed)
        fault = symptom(*outcome(tables, tree))
        if fault[0] not in AGREEMENTS:
            tables, tree = shrunk(tables, tree, partial(self.first_faulty, fault, settings))
        theirs, ours = outcome(tables, tree)
        steps = [
            *(f"SET {each}" for each in settings),
            *(s for t in tables for s in t.creation()),
            tree,
        ]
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


def symptom(theirs, ours):
    """What shrinking must keep, so that one error does not turn into another."""
    errors = [each.message[:25] for each in (theirs, ours) if isinstance(each, Failure)]
    return verdict(theirs, ours), errors
