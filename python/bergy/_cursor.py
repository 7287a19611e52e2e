"""The cursor of PEP 249."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from bergy._inserts import statements_for
from bergy._result import rows_of
from bergy._sql import Params
from bergy.errors import DataError, IntegrityError, InterfaceError, InvalidError

if TYPE_CHECKING:
    from bergy._connection import Connection

Row = tuple[Any, ...]

# By the start of the name of Arrow's type. Polars takes STRUCT for text, and TIMESTAMP for no zone.
_TYPE_CODES = {
    "bool": "BOOLEAN",
    "int32": "INT",
    "int64": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "decimal": "DECIMAL",
    "string": "STRING",
    "binary": "BINARY",
    "fixed_size_binary": "BINARY",
    "date": "DATE",
    "timestamp": "TIMESTAMP_NTZ",
    "time": "TIME",
    "duration": "INTERVAL",
    "month": "INTERVAL",
    "list": "ARRAY",
    "map": "MAP",
    "struct": "ROW",
    "null": "VOID",
    "extension<arrow.uuid": "UUID",
    "extension<arrow.parquet.variant": "VARIANT",
}


class Column(NamedTuple):
    name: str
    type_code: str
    display_size: None
    internal_size: int | None
    precision: int | None
    scale: int | None
    null_ok: bool


def _described(field: Any) -> Column:
    kind = field.type
    code = next((code for name, code in _TYPE_CODES.items() if str(kind).startswith(name)), "OTHER")
    if getattr(kind, "tz", None):
        code = "TIMESTAMP_LTZ"
    size = kind.byte_width if code in ("INT", "BIGINT", "FLOAT", "DOUBLE") else None
    precision, scale = (kind.precision, kind.scale) if code == "DECIMAL" else (None, None)
    return Column(field.name, code, None, size, precision, scale, field.nullable)


@contextmanager
def _telling_bad_values() -> Iterator[None]:
    """The PEP has classes for wrong values, which an InvalidError tells only by its codes."""
    try:
        yield
    except InvalidError as error:
        if error.condition == "NOT_NULL_ASSERT_VIOLATION":
            raise IntegrityError(*error.args) from error
        if (error.sqlstate or "").startswith("22"):
            raise DataError(*error.args) from error
        raise


class Cursor:
    """It is for one thread. A query's rows are computed as they are fetched."""

    description: tuple[Column, ...] | None
    rowcount: int  # of a query, it is -1 until the last row is fetched
    rownumber: int | None
    _rows: Iterator[Row] | None

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.arraysize = 1
        self.lastrowid = None
        self._is_closed = False
        self._reset()

    def execute(self, operation: str, parameters: Params = None) -> Self:
        self._require_open()
        self._reset()
        with _telling_bad_values():
            result = self.connection.sql(operation, parameters)
            if result.has_rows:
                rows = rows_of(result.batches())
                # Most faults of a query then show here, and not at a fetch that may never come.
                self._rows = itertools.chain(list(itertools.islice(rows, 1)), rows)
                self.description = tuple(map(_described, result.schema))
                self.rownumber = 0
        self.rowcount = result._changed_rows
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Params]) -> Self:
        """Makes all the changes or none."""
        self._require_open()
        self._reset()
        counts = []
        with _telling_bad_values(), self.connection._together() as run:
            for statement, parameters in statements_for(operation, seq_of_parameters):
                result = run(statement, parameters)
                if result.has_rows:
                    raise InvalidError("executemany cannot run a query", "use execute for each")
                counts.append(result._changed_rows)
        self.rowcount = -1 if -1 in counts else sum(counts)
        return self

    def fetchone(self) -> Row | None:
        rows = self._fetch(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        size = self.arraysize if size is None else size
        if size < 0:
            raise InvalidError(f"cannot fetch {size} rows")
        return self._fetch(size)

    def fetchall(self) -> list[Row]:
        return self._fetch(None)

    def setinputsizes(self, sizes: object) -> None:
        """It has no effect, as the PEP allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """It has no effect, as the PEP allows."""

    def close(self) -> None:
        """Stops the query."""
        self._is_closed = True
        self._rows = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reset(self) -> None:
        self._rows = self.description = self.rownumber = None
        self.rowcount = -1

    def _require_open(self) -> None:
        if self._is_closed:
            raise InterfaceError("the cursor is closed")
        if self.connection._open is None:
            raise InterfaceError("the connection is closed")

    def _fetch(self, count: int | None) -> list[Row]:
        self._require_open()
        if self._rows is None or self.rownumber is None:
            raise InvalidError("there are no rows to fetch: no query has run, or it has failed")
        try:
            rows = list(itertools.islice(self._rows, count))
        except BaseException:
            # The next fetch must not pass for the end of the rows.
            self._rows = None
            with _telling_bad_values():
                raise
        self.rownumber += len(rows)
        if count is None or len(rows) < count:
            self.rowcount = self.rownumber
        return rows
