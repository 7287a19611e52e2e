"""What Bergy raises. Branch on the class, never on the text."""


class Error(Exception):
    """The base of them all. `offset` is the fault's place in the SQL, in bytes of UTF-8.

    `condition` and `sqlstate` are Spark's name and code for the error, if Spark has it too.
    """

    def __init__(
        self,
        message: str,
        hint: str = "",
        offset: int | None = None,
        condition: str | None = None,
        sqlstate: str | None = None,
    ) -> None:
        super().__init__(message, hint, offset, condition, sqlstate)
        self.message = message
        self.hint = hint
        self.offset = offset
        self.condition = condition
        self.sqlstate = sqlstate

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class InterfaceError(Error):
    """A cursor was used after it or its connection was closed."""


class DatabaseError(Error):
    """PEP 249's base of all that follow."""


class DataError(DatabaseError):
    """A cursor met a wrong value, such as a zero to divide by."""


class IntegrityError(DatabaseError):
    """A cursor's statement gave NULL to a column that cannot hold it."""


class ProgrammingError(DatabaseError):
    """What was asked for is at fault."""


class OperationalError(DatabaseError):
    """The storage, the catalog, another writer or another thread stopped the work."""


class InvalidError(ProgrammingError):
    """The SQL, an argument or a value is wrong."""


class NotFoundError(ProgrammingError):
    """A table, column, file or other named thing does not exist."""


class AlreadyExistsError(ProgrammingError):
    """A name is taken."""


class UnsupportedError(DatabaseError):
    """It is valid, but not something that Bergy does."""


class CorruptError(DatabaseError):
    """Stored bytes break their format."""


class StorageError(OperationalError):
    """Storage, a catalog's server or a worker failed, or memory ran out."""


class ForbiddenError(OperationalError):
    """The catalog does not allow it."""


class ConflictError(OperationalError):
    """Another commit made this one invalid. Nothing was changed, and it may be run again."""


class CommitUnknownError(OperationalError):
    """The commit may or may not have happened. Look at the table before running it again."""


class CancelledError(OperationalError):
    """Another thread called `Connection.interrupt`."""


class BergyWarning(UserWarning):
    """Something was assumed, or had no effect."""


# PEP 249's names for these.
NotSupportedError = UnsupportedError
InternalError = CorruptError
