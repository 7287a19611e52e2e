"""Many rows for one INSERT, in few statements. Each statement writes files of its own."""

import datetime
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from bergy._sql import Params, checked
from bergy.errors import InvalidError

_MOST_VALUES = 200_000  # that wait in memory
_NAME = r"(?:\w+|(?:`[^`]*`)+)"
_VALUE = r"\?|:\w+|'[^'\\]*'|-?[\w.]+(?:\(\))?"
_INSERT = (
    rf"(?is)\s*(INSERT\s+INTO\s+(?:TABLE\s+)?{_NAME}(?:\.{_NAME})*"
    rf"(?:\s*\(\s*{_NAME}(?:\s*,\s*{_NAME})*\s*\)\s*|\s+)VALUES)"
    rf"\s*(\(\s*(?:{_VALUE})(?:\s*,\s*(?:{_VALUE}))*\s*\))\s*(?:;\s*)?"
)


def statements_for(sql: str, many: Iterable[Params]) -> Iterator[tuple[str, Params]]:
    """What to run for each set of parameters. Only plain rows of an INSERT are put together."""
    if not (found := re.fullmatch(_INSERT, sql)):
        yield from ((sql, each) for each in many)
        return
    items = re.findall(_VALUE, found[2])
    markers = [item for item in items if item[0] in "?:"]
    row = f"({', '.join('?' if item[0] in '?:' else item for item in items)})"
    for rows in _alike(_values_of(markers, each) for each in many):
        statement = f"{found[1]} {', '.join([row] * len(rows))}"
        yield statement, [value for values in rows for value in values]


def _values_of(markers: list[str], params: Params) -> list[object]:
    given = checked(params)
    if isinstance(given, Mapping):
        if lacking := [each for each in markers if each == "?" or each[1:] not in given]:
            raise InvalidError(f"a dict of parameters has no value for {lacking[0]}")
        return [given[marker[1:]] for marker in markers]
    if set(markers) - {"?"}:
        raise InvalidError("markers with names need a dict of parameters")
    if len(given) != len(markers):
        raise InvalidError(f"the SQL has {len(markers)} markers, and a row {len(given)} parameters")
    return list(given)


def _alike(rows: Iterable[list[object]]) -> Iterator[list[list[object]]]:
    """Groups with one kind of value in each column.

    VALUES gives a column a common type, so beside 0.5 a large integer would lose digits.
    """
    groups: list[tuple[list[object], list[list[object]]]] = []
    waiting = 0
    for row in rows:
        kinds = [_kind(value) for value in row]
        for known, members in groups:
            if known == kinds or all(
                a is None or b is None or a == b for a, b in zip(known, kinds, strict=True)
            ):
                known[:] = [a or b for a, b in zip(known, kinds, strict=True)]
                members.append(row)
                break
        else:
            groups.append((kinds, [row]))
        if (waiting := waiting + max(len(row), 1)) >= _MOST_VALUES:
            yield from (members for _, members in groups)
            groups, waiting = [], 0
    yield from (members for _, members in groups)


def _kind(value: object) -> object:
    match value:
        case None:
            return None
        case Decimal():
            return Decimal, value.as_tuple().exponent
        case datetime.datetime():
            return datetime.datetime, value.tzinfo is None, bool(getattr(value, "nanosecond", 0))
        case list() | tuple():
            return list, frozenset(map(_kind, value))
        case Mapping():
            return dict, _kind(list(value)), _kind(list(value.values()))
    return type(value), getattr(value, "dtype", None)
