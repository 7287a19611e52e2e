"""Generated statements give the same answers with the optimiser on and off."""

from generator import on_bergy
from generator.scans.session import SCANS
from generator.search import Search, seeds
from generator.shrink import shrunk
from generator.statements import statement
from generator.tables import database

# By seed, each with its cause.
KNOWN = {}


def unoptimized(_tables, warehouse, texts):
    return on_bergy.answers(warehouse, texts, "optimizer=false", "threads=1")


def test_the_optimizer_changes_no_answer():
    chosen = seeds(400)
    counts = Search(unoptimized).check(chosen, KNOWN)
    assert counts["same"] >= len(chosen) // 2, "too few statements give rows"


def test_pruning_and_the_cache_change_no_answer():
    def whole_scans(_tables, warehouse, texts):
        return SCANS.answers(warehouse, texts, "optimizer=false", "threads=1", runs=1)

    chosen = seeds(120, one_in=20)
    counts = Search(whole_scans, SCANS).check(chosen, {})
    assert counts["both fail"] == 0
    assert counts["same"] >= len(chosen) * 0.9, "too few statements give rows"


def test_a_fault_is_shrunk_to_what_shows_it():
    def first_faulty(tables, trees):
        has_row = any(table.rows for table in tables)
        return next((tree for tree in trees if has_row and "FULL JOIN" in str(tree)), None)

    seed = next(s for s in range(999) if len(t := str(statement(s))) > 1000 and "FULL JOIN" in t)
    tables, tree = shrunk(database(seed), statement(seed), first_faulty)
    assert "FULL JOIN" in str(tree)
    assert len(str(tree)) < 200
    assert sum(len(table.rows) for table in tables) == 1
