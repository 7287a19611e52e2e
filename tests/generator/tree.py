"""SQL text as a tree, which knows the parts that can go or be replaced."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Presence(Enum):
    REQUIRED = auto()
    OPTIONAL = auto()
    TIED = auto()  # It makes an order total, so it goes only when what it names is gone.


@dataclass(frozen=True)
class Node:
    parts: tuple  # of text and nodes
    kind: str = ""  # Any node of the same kind can take its place.
    separator: str = ""
    presence: Presence = Presence.REQUIRED
    defines: str = ""  # the name that it gives to a column or a relation

    def __str__(self):
        return self.separator.join(map(str, self.parts))

    def walk(self):
        """This node and all below it, parents first."""
        yield self
        for part in self.parts:
            if isinstance(part, Node):
                yield from part.walk()

    def edited(self, edit):
        """`edit` maps a part to itself, a replacement or None. None if too little is then left."""
        parts = []
        for part in self.parts:
            new = edit(part)
            if new is part and isinstance(part, Node):
                new = part.edited(edit)
            if new is not None:
                parts.append(new)
            elif isinstance(part, str) or part.presence is Presence.REQUIRED:
                return None
        return replace(self, parts=tuple(parts)) if parts else None


def sql(*parts, kind=""):
    return Node(parts, kind)


def optional(*parts, defines=""):
    return Node(parts, presence=Presence.OPTIONAL, defines=defines)


def tied(*parts):
    return Node(parts, presence=Presence.TIED)


def listed(items, separator=", "):
    return Node(tuple(items), separator=separator)


def any_of(items, separator=", "):
    """A list that holds good with any one of its items."""
    return listed(map(optional, items), separator)
