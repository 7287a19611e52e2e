"""Apache Iceberg with Spark's SQL, in one native library. Start with `connect`."""

from bergy._connection import Connection, connect
from bergy._cursor import Cursor
from bergy._library import native as _native
from bergy._result import Result
from bergy._table import Fault, Finding, Table
from bergy.errors import (
    AlreadyExistsError,
    BergyWarning,
    CancelledError,
    CommitUnknownError,
    ConflictError,
    CorruptError,
    Error,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    StorageError,
    UnsupportedError,
)

__version__: str = _native.version

__all__ = [
    "AlreadyExistsError",
    "BergyWarning",
    "CancelledError",
    "CommitUnknownError",
    "ConflictError",
    "Connection",
    "CorruptError",
    "Cursor",
    "Error",
    "Fault",
    "Finding",
    "ForbiddenError",
    "InvalidError",
    "NotFoundError",
    "Result",
    "StorageError",
    "Table",
    "UnsupportedError",
    "connect",
]
