"""The DB-API 2.0 of PEP 249. Its connection is `bergy.Connection`, with autocommit off."""

import datetime
import os
from collections.abc import Mapping

import bergy
from bergy import Connection, Cursor
from bergy.errors import BergyWarning as Warning
from bergy.errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
)

__all__ = [
    "BINARY",
    "Binary",
    "Connection",
    "Cursor",
    "DATETIME",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NUMBER",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "ROWID",
    "STRING",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]

apilevel = "2.0"
threadsafety = 2  # threads may share a connection, but not a cursor
paramstyle = "qmark"  # and :name, with a dict


def connect(
    target: str | os.PathLike[str] | Mapping[str, object] | None = None,
    *,
    catalog: str | None = None,
    conf: Mapping[str, object] | None = None,
    autocommit: bool = False,
) -> Connection:
    """As `bergy.connect`, but changes of rows wait for `commit`, unless `autocommit` is given."""
    connection = bergy.connect(target, catalog=catalog, conf=conf)
    connection.autocommit = autocommit
    return connection


class _TypeObject:
    """It equals each of its type codes."""

    def __init__(self, *codes: str) -> None:
        self._codes = codes

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other in self._codes)

    __hash__ = object.__hash__


STRING = _TypeObject("STRING")
BINARY = _TypeObject("BINARY")
NUMBER = _TypeObject("INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL")
DATETIME = _TypeObject("DATE", "TIME", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "INTERVAL")
ROWID = _TypeObject()

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes
DateFromTicks = Date.fromtimestamp
TimestampFromTicks = Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()
