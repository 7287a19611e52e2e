"""Columns, constants and partition transforms. For all other functions there is `expr`."""

import datetime
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from bergy._sql import constant, quoted
from bergy.errors import InvalidError
from bergy.spark._unsupported import Partial, refuse, refuse_import

__all__ = ["Column", "bucket", "col", "days", "expr", "hours", "lit", "months", "years"]


def _operator(symbol: str) -> Callable[["Column", object], "Column"]:
    return lambda left, right: Column(f"({left._sql} {symbol} {lit(right)._sql})")


def _refused(symbol: str) -> Callable[..., NoReturn]:
    return lambda *_: refuse(f"operator {symbol} on a Column")


class Column(Partial):
    """An expression in SQL."""

    def __init__(self, sql: str) -> None:
        self._sql = sql

    __eq__ = _operator("=")  # type: ignore[assignment]
    __ne__ = _operator("!=")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __and__, __or__ = map(_operator, ("AND", "OR"))
    __add__, __sub__, __mul__, __truediv__, __mod__ = map(_operator, "+-*/%")
    __radd__, __rsub__, __rmul__, __rtruediv__, __neg__ = map(_refused, "+-*/-")
    __getitem__ = _refused("[]")

    def __invert__(self) -> "Column":
        return Column(f"(NOT {self._sql})")

    def __bool__(self) -> NoReturn:
        raise InvalidError("a Column is not true or false", "use &, | and ~, with parentheses")

    def alias(self, name: str) -> "Column":
        return Column(f"{self._sql} AS {quoted(name)}")

    def asc(self) -> "Column":
        return Column(f"{self._sql} ASC")

    def desc(self) -> "Column":
        return Column(f"{self._sql} DESC")


def col(name: str) -> Column:
    if name == "*" or "`" in name:
        return Column(name)
    return Column(quoted(*name.split(".")))


def lit(value: object) -> Column:
    return value if isinstance(value, Column) else Column(constant(_zoned(value)))


def _zoned(value: Any) -> Any:
    """To PySpark, a time with no zone is the system's."""
    if isinstance(value, list | tuple):
        return list(map(_zoned, value))
    if isinstance(value, Mapping):
        return {key: _zoned(item) for key, item in value.items()}
    if isinstance(value, datetime.datetime):
        return value if value.tzinfo else value.replace(tzinfo=_system_zone(value))
    return value


def _system_zone(at: datetime.datetime) -> datetime.tzinfo | None:
    """It makes a plain datetime, since that of pandas would refuse."""
    return datetime.datetime.combine(at.date(), at.time()).astimezone().tzinfo


def expr(sql: str) -> Column:
    if named := re.fullmatch(r"(.*)\s+AS\s+(\w+|`[^`]+`)\s*", sql, re.IGNORECASE | re.DOTALL):
        return Column(f"({named[1]}\n) AS {named[2]}")
    return Column(f"({sql}\n)")


def _sql_of(column: Column | str) -> str:
    return (col(column) if isinstance(column, str) else column)._sql


def years(column: Column | str) -> Column:
    return Column(f"years({_sql_of(column)})")


def months(column: Column | str) -> Column:
    return Column(f"months({_sql_of(column)})")


def days(column: Column | str) -> Column:
    return Column(f"days({_sql_of(column)})")


def hours(column: Column | str) -> Column:
    return Column(f"hours({_sql_of(column)})")


def bucket(count: int | Column, column: Column | str) -> Column:
    return Column(f"bucket({lit(count)._sql}, {_sql_of(column)})")


def __getattr__(name: str) -> NoReturn:
    refuse_import("functions", name)
