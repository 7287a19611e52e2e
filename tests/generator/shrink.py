"""Makes a statement and its tables smaller, for as long as a fault still shows."""

import re

from generator.scalars import LITERALS
from generator.tree import Node, Presence, sql

SIMPLEST = {kind: values[0] for kind, values in LITERALS.items()} | {"test": "true"}


def defined(tree):
    return {node.defines for node in tree.walk()} - {""}


def swapped(tree, old, new):
    """Equal nodes change together, as a key must in GROUP BY and in the select list. Whatever uses
    a name that is then no longer defined goes too."""
    names = defined(tree)
    tree = tree.edited(lambda part: new if part == old else part)
    lost = {old.defines} - {""} if new is None else set()
    while tree and (lost := lost | (names - defined(tree))):
        names, uses = defined(tree), re.compile(rf"\b({'|'.join(lost)})\b").search
        tree = tree.edited(lambda p, uses=uses: None if isinstance(p, str) and uses(p) else p)
        lost = set()
    return tree


def smaller_trees(tree):
    """The smallest first."""
    found = [node for node in tree.walk() if node.kind.startswith("query")]
    for node in dict.fromkeys(tree.walk()):
        if node.presence is Presence.OPTIONAL:
            found.append(swapped(tree, node, None))
        if node.kind:
            others = [inner for inner in node.walk() if inner.kind == node.kind][1:]
            others += [sql(SIMPLEST[node.kind], kind=node.kind)] if node.kind in SIMPLEST else []
            found += [swapped(tree, node, other) for other in others]
    size = len(str(tree))
    texts = {str(each): each for each in found if isinstance(each, Node)}
    return [texts[text] for text in sorted(texts, key=len) if len(text) < size]


def shrunk(tables, tree, first_faulty):
    """`first_faulty(tables, trees)` gives the first of the trees that shows the fault, or None."""
    while smaller := first_faulty(tables, smaller_trees(tree)):
        tree = smaller
    used = {table.name: table for table in tables if re.search(rf"\b{table.name} t", str(tree))}

    def shows(table):
        return first_faulty(tuple({**used, table.name: table}.values()), [tree])

    for name in used:
        while smaller := next(filter(shows, used[name].smaller()), None):
            used[name] = smaller
    return tuple(used.values()), tree
