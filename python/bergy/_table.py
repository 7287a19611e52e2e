import datetime
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bergy._gaps import with_gaps_marked
from bergy._result import Result
from bergy._sql import Params, as_text, constant, listed, quoted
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
        self._target = quoted(*parts, f"branch_{branch}") if branch else self._table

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
        return self._connection.sql(self._query(columns, where, version, as_of), params)

    def append(self, data: object) -> Result:
        with self._new_rows(data) as rows:
            return self._connection.sql(self._insert("INTO", rows))

    def overwrite(self, data: object, where: str | None = None, params: Params = None) -> Result:
        """Puts `data` in the place of all the rows, or of those that match `where`."""
        connection = self._connection
        with self._new_rows(data) as rows, connection._client() as client:
            if where is None:
                if params:
                    raise InvalidError("there are params, but no where")
                return connection._overwrite(self._insert("OVERWRITE", rows), dynamic=False)
            if client.in_transaction():
                raise UnsupportedError(
                    "overwrite with where is not supported inside a transaction",
                    "call delete, and then append",
                )
            with connection.transaction():
                steps = [self.delete(where, params), connection.sql(self._insert("INTO", rows))]
            return Result([message for step in steps for message in step.messages], None)

    def overwrite_partitions(self, data: object) -> Result:
        """Replaces the partitions that `data` has rows in."""
        with self._new_rows(data) as rows:
            return self._connection._overwrite(self._insert("OVERWRITE", rows), dynamic=True)

    def merge(
        self, data: object, on: str | Sequence[str], *, update: bool = True, insert: bool = True
    ) -> Result:
        """Upserts: sets the columns that `data` has in rows whose keys match, and adds the rest."""
        keys = listed(on)
        if not keys or not (update or insert):
            raise InvalidError("a merge needs at least one key, and must update or insert")
        data, marks = with_gaps_marked(data)
        with self._connection._lending(data) as view:
            matching = " AND ".join(
                f"target.{quoted(key)} = {value or f'source.{quoted(key)}'}"
                for key, value in self._as_stored(keys, view).items()
            )
            statement = (
                f"MERGE INTO {self._target} target USING {quoted(view)} source ON {matching}"
            )
            if update:
                values = self._values(view, marks, {key: f"target.{quoted(key)}" for key in marks})
                pairs = ", ".join(f"target.{column} = {value}" for column, value in values.items())
                statement += f" WHEN MATCHED THEN UPDATE SET {pairs}"
            if insert:
                values = self._values(view, marks, self._defaults(marks))
                columns, items = ", ".join(values), ", ".join(values.values())
                statement += f" WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({items})"
            return self._connection.sql(statement)

    def delete(self, where: str, params: Params = None) -> Result:
        return self._connection.sql(f"DELETE FROM {self._target} WHERE ({where}\n)", params)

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

    def _query(
        self,
        columns: Sequence[str] | None,
        where: str | None,
        version: int | str | None,
        as_of: datetime.datetime | None,
    ) -> str:
        if version is not None and as_of is not None:
            raise InvalidError("give version or as_of, not both")
        if columns is not None and not columns:
            raise InvalidError("columns cannot be empty")
        source = self._target
        if version is not None:
            source += f" VERSION AS OF {constant(version)}"
        if as_of is not None:
            source += f" TIMESTAMP AS OF {constant(as_of)}"
        items = "*" if columns is None else ", ".join(map(quoted, listed(columns)))
        return f"SELECT {items} FROM {source} WHERE ({'true' if where is None else where}\n)"

    def _as_stored(self, columns: Sequence[str], view: str) -> dict[str, str | None]:
        """The source's values in the table's types, rather than in a type that both fit.

        None for nested values of another type, since a cast would take fields by position.
        """
        ours, theirs = (
            self._connection.sql(f"DESCRIBE SELECT {', '.join(map(quoted, columns))} FROM {name}")
            for name in (self._target, quoted(view))
        )
        values: dict[str, str | None] = {}
        for column, (_, kind, *_), (_, given, *_) in zip(
            columns, ours.rows(), theirs.rows(), strict=True
        ):
            value = f"source.{quoted(column)}"
            cast = None if "struct<" in kind else f"CAST({value} AS {kind})"
            values[column] = value if given in (kind, "void") else cast
        return values

    def _values(
        self, view: str, marks: Mapping[str, str], otherwise: Mapping[str, str]
    ) -> dict[str, str]:
        """Each column's value in SQL. `otherwise` has it for the rows that lack the column."""
        columns = self._connection.sql(f"SELECT * FROM {quoted(view)}").columns
        values = {name: f"source.{quoted(name)}" for name in columns if name not in marks.values()}
        for name, value in self._as_stored(list(otherwise), view).items() if otherwise else ():
            if value is None:
                raise UnsupportedError(
                    f"only some of the dicts have {name}, whose structs differ from the table's",
                    "give the dicts that have it in one call, and the others in another",
                )
            values[name] = f"if(source.{quoted(marks[name])}, {value}, {otherwise[name]})"
        return {quoted(name): value for name, value in values.items()}

    def _defaults(self, columns: Collection[str]) -> dict[str, str]:
        """Of those that have one."""
        with self._connection._client() as client:
            found = client.defaults(self._table) if columns else {}
        constants = {name.lower(): value for name, value in found.items()}
        return {name: constants[name.lower()] for name in columns if name.lower() in constants}

    @contextmanager
    def _new_rows(self, data: object) -> Iterator[str]:
        """A query of the data."""
        data, marks = with_gaps_marked(data)
        with self._connection._lending(data) as view:
            values = self._values(view, marks, self._defaults(marks)) if marks else {}
            items = ", ".join(f"{value} AS {column}" for column, value in values.items())
            yield f"SELECT {items or '*'} FROM {quoted(view)} source"

    def _insert(self, mode: str, rows: str) -> str:
        return f"INSERT {mode} {self._target} BY NAME {rows}"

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


def only_row(result: Result) -> dict[str, Any]:
    (row,) = result.rows()
    return dict(zip(result.columns, row, strict=True))
