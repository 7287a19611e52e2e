from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from bergy import _display
from bergy._library import native
from bergy._sql import pointing_into
from bergy.errors import InvalidError

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


_ROWS_AT_ONCE = 4096  # as Python's objects, which are many times the size of Arrow's values


def rows_of(batches: Iterable["pyarrow.RecordBatch"]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            columns = batch.slice(start, _ROWS_AT_ONCE).columns
            yield from zip(*(column.to_pylist() for column in columns), strict=True)


class Result:
    """What a statement gave.

    A query runs each time that its rows are read, always on the snapshots that were current when it
    was given. It streams, so the rows need not fit in memory unless they are all asked for at once.
    """

    def __init__(
        self,
        messages: Sequence[str],
        rows: native.Rows | None,
        script: str = "",
        changed_rows: int = -1,
    ) -> None:
        self.messages = list(messages)
        self._maybe_rows = rows
        self._script = script
        self._changed_rows = changed_rows

    @property
    def has_rows(self) -> bool:
        """Whether the statement has a result, even an empty one. An INSERT has none."""
        return self._maybe_rows is not None

    @property
    def _rows(self) -> native.Rows:
        if self._maybe_rows is None:
            raise InvalidError("the statement has no result", "what it did is in `messages`")
        return self._maybe_rows

    @property
    def columns(self) -> list[str]:
        return self._rows.names()

    @property
    def schema(self) -> "pyarrow.Schema":
        import pyarrow

        return pyarrow.schema(self._rows)

    def batches(self) -> Iterator["pyarrow.RecordBatch"]:
        import pyarrow

        cursor = self._rows.open()
        try:
            with pointing_into(self._script):
                while (batch := cursor.next()) is not None:
                    yield pyarrow.record_batch(batch)
        finally:
            cursor.close()

    def _collect(self, layout: native.TextLayout) -> native.Collected:
        with pointing_into(self._script):
            return self._rows.collect(layout)

    def _table(self, layout: native.TextLayout) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self._collect(layout)).read_all()

    def to_arrow(self) -> "pyarrow.Table":
        return self._table(native.TextLayout.usual)

    def to_pandas(self, **options: Any) -> "pandas.DataFrame":
        """Takes pyarrow's options. By default, integers with NULLs among them stay integers."""
        import pandas
        import pyarrow

        # pandas keeps strings with large offsets, but a mapper expects the types in `schema`.
        layouts = native.TextLayout
        table = self._table(layouts.usual if "types_mapper" in options else layouts.large_offsets)
        nullable = {pyarrow.int32(): pandas.Int32Dtype(), pyarrow.int64(): pandas.Int64Dtype()}
        with_nulls = {column.type for column in table.columns if column.null_count}
        options.setdefault("types_mapper", {t: nullable.get(t) for t in with_nulls}.get)
        options.setdefault("integer_object_nulls", True)
        return table.to_pandas(**options)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self._collect(native.TextLayout.views))

    def rows(self) -> list[tuple[Any, ...]]:
        return list(rows_of(self.batches()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The interface lets a producer keep to its own schema, and this one does."""
        return self._rows.stream()

    def _first_rows(self) -> _display.Rows:
        with pointing_into(self._script):
            return self._rows.preview(_display.MOST_ROWS + 1)

    def __repr__(self) -> str:
        if not self.has_rows:
            return "\n".join(self.messages) or "Done"
        return _display.as_text(self.columns, self._first_rows())

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        if not self.has_rows:
            return {"text/plain": repr(self), "text/html": f"<pre>{escape(repr(self))}</pre>"}
        rows = self._first_rows()
        return {
            "text/plain": _display.as_text(self.columns, rows),
            "text/html": _display.as_html(self.columns, rows),
        }
