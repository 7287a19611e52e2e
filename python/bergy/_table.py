import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bergy._gaps import with_gaps_marked
from bergy._library import native
from bergy._result import Result
from bergy._sql import Params, as_text, bound, constant, listed, parameter, pointing_into, quoted
from bergy.errors import InvalidError, UnsupportedError

if TYPE_CHECKING:
    import pyarrow

    from bergy._connection import Connection


@dataclass(frozen=True)
class Finding:
    """What `bergy advise` reports. SQL for a job belongs in the one that writes the table."""

    kind: str
    evidence: str
    sql: list[str]
    is_for_a_job: bool


@dataclass(frozen=True)
class Fault:
    """What `bergy check` reports."""

    severity: str
    kind: str
    file: str
    problem: str


class Table:
    """A table's name on a connection. Each call sees the table as it then is, and is one commit.

    `data` is a pandas or Polars frame, a dict of columns, a list of dicts, or anything with
    `__arrow_c_stream__`. Its columns are matched by name. `where` is a condition in SQL.
    """

    def __init__(self, connection: "Connection", parts: Sequence[str], branch: str = "") -> None:
        self._connection = connection
        self._parts = tuple(parts)
        self._branch = branch
        self._table = quoted(*parts)
        self._target = [*parts, f"branch_{branch}"] if branch else list(parts)

    @property
    def name(self) -> str:
        """In full, as SQL takes it."""
        plain = all(part.isidentifier() for part in self._parts)
        return ".".join(self._parts) if plain else self._table

    @property
    def schema(self) -> "pyarrow.Schema":
        return self.scan().schema

    @property
    def properties(self) -> dict[str, str]:
        return dict(self._connection.sql(f"SHOW TBLPROPERTIES {self._table}").rows())

    def branch(self, name: str) -> "Table":
        """The same table, whose rows are read, written and compacted on that branch."""
        if not name:
            raise InvalidError("a branch's name cannot be empty")
        return Table(self._connection, self._parts, name)

    def __repr__(self) -> str:
        return f"<bergy.Table {self.name}{f', branch {self._branch}' if self._branch else ''}>"

    def scan(
        self,
        columns: Sequence[str] | None = None,
        where: str | None = None,
        params: Params = None,
        *,
        version: int | str | None = None,
        as_of: datetime.datetime | None = None,
    ) -> Result:
        """`version` is a snapshot's id, a branch or a tag."""
        return self._run(
            native.scan, selection(columns, where, params, version, as_of), where=where
        )

    def append(self, data: object) -> Result:
        with self._new_rows(data) as rows:
            return self._run(native.insert, rows, native.InsertMode.append)

    def overwrite(self, data: object, where: str | None = None, params: Params = None) -> Result:
        """Puts `data` in the place of all the rows, or of those that match `where`."""
        if where is None and params:
            raise InvalidError("there are params, but no where")
        with self._new_rows(data) as rows:
            if where is None:
                return self._run(native.insert, rows, native.InsertMode.overwrite)
            return self._run(native.replace, rows, where, bound(params), where=where)

    def overwrite_partitions(self, data: object) -> Result:
        """Replaces the partitions that `data` has rows in."""
        with self._new_rows(data) as rows:
            return self._run(native.insert, rows, native.InsertMode.overwrite_partitions)

    def merge(
        self, data: object, on: str | Sequence[str], *, update: bool = True, insert: bool = True
    ) -> Result:
        """Upserts: sets the columns that `data` has in rows whose keys match, and adds the rest."""
        with self._new_rows(data) as rows:
            return self._run(native.merge, rows, listed(on), bool(update), bool(insert))

    def delete(self, where: str, params: Params = None) -> Result:
        return self._run(native.delete, where, bound(params), where=where)

    def history(self) -> Result:
        """The snapshots that have been current, oldest first, with what each did."""
        return self._connection.sql(
            f"SELECT h.*, s.operation, s.summary FROM {self._table}.history h "
            f"LEFT JOIN {self._table}.snapshots s USING (snapshot_id) ORDER BY h.made_current_at"
        )

    def rewrite_data_files(self, **arguments: object) -> dict[str, Any]:
        """This and the next three take the arguments of Spark's procedure, and give its counts."""
        return self._counts("rewrite_data_files", self._on_branch(arguments))

    def rewrite_position_delete_files(self, **arguments: object) -> dict[str, Any]:
        return self._counts("rewrite_position_delete_files", arguments)

    def rewrite_manifests(self, **arguments: object) -> dict[str, Any]:
        return self._counts("rewrite_manifests", arguments)

    def expire_snapshots(self, **arguments: object) -> dict[str, Any]:
        return self._counts("expire_snapshots", arguments)

    def remove_orphan_files(self, **arguments: object) -> list[str]:
        """Takes the arguments of Spark's procedure, and gives the files' locations."""
        result = self._connection.sql(self._call("remove_orphan_files", arguments))
        return [location for (location,) in result.rows()]

    def rollback_to_snapshot(self, snapshot_id: int) -> dict[str, Any]:
        return self._counts("rollback_to_snapshot", {"snapshot_id": snapshot_id})

    def maintain(
        self, *, dry_run: bool = False, keep_snapshots_for: datetime.timedelta | None = None
    ) -> list[str]:
        """Does the upkeep that is due, as `bergy maintain` does, and gives its steps."""
        self._require_main("maintain")
        keep = None
        if keep_snapshots_for is not None:
            keep = keep_snapshots_for // datetime.timedelta(milliseconds=1)
            if keep < 0:
                raise InvalidError("keep_snapshots_for cannot be negative")
        with self._connection._client() as client:
            return client.maintain(self._table, dry_run, keep)

    def advise(self, queries: str | None = None) -> list[Finding]:
        """`queries` is a script of the statements that are run on the table."""
        self._require_main("advise")
        with self._connection._client() as client:
            return [Finding(*fields) for fields in client.advise(self._table, queries)]

    def check(self, *, deep: bool = False) -> list[Fault]:
        with self._connection._client() as client:
            return [Fault(*fields) for fields in client.check(self._table, deep)]

    def _run(
        self, call: "Callable[..., native.Reply]", *arguments: object, where: str | None = None
    ) -> Result:
        with self._connection._client() as client, pointing_into(where or ""):
            return self._connection._result(call(client, self._target, *arguments), where or "")

    @contextmanager
    def _new_rows(self, data: object) -> Iterator[native.NewRows]:
        data, marks = with_gaps_marked(data)
        with self._connection._lending(data) as view:
            yield native.NewRows(view, marks)

    def _on_branch(self, arguments: Mapping[str, object]) -> Mapping[str, object]:
        return {"branch": self._branch, **arguments} if self._branch else arguments

    def _require_main(self, work: str) -> None:
        if self._branch:
            raise UnsupportedError(f"{work} is not supported on a branch")

    def _call(self, procedure: str, arguments: Mapping[str, object]) -> str:
        if "branch" not in arguments:
            self._require_main(procedure)
        if len(self._parts) < 3:
            raise UnsupportedError("a table that was opened by its path cannot be changed")
        values = [f"table => {constant(self._table)}"]
        for name, value in arguments.items():
            if isinstance(value, Mapping):
                value = {key: as_text(item) for key, item in value.items()}
            values.append(f"{quoted(name)} => {constant(value)}")
        return f"CALL {quoted(self._parts[0], 'system', procedure)}({', '.join(values)})"

    def _counts(self, procedure: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        return only_row(self._connection.sql(self._call(procedure, arguments)))


def selection(
    columns: Sequence[str] | None,
    where: str | None,
    params: Params,
    version: int | str | None,
    as_of: datetime.datetime | None,
) -> native.Selection:
    if version is not None and as_of is not None:
        raise InvalidError("give version or as_of, not both")
    if columns is not None and not columns:
        raise InvalidError("columns cannot be empty")
    return native.Selection(
        listed(columns or []),
        where,
        bound(params),
        None if version is None else str(version),
        None if as_of is None else parameter(as_of),
    )


def only_row(result: Result) -> dict[str, Any]:
    (row,) = result.rows()
    return dict(zip(result.columns, row, strict=True))
