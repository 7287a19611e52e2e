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


class _StatementError(Error):
    """What was asked for is at fault, and not the storage, the catalog or another writer."""


class InvalidError(_StatementError):
    """The SQL, an argument or a value is wrong."""


class NotFoundError(_StatementError):
    """A table, column, file or other named thing does not exist."""


class AlreadyExistsError(_StatementError):
    """A name is taken."""


class UnsupportedError(_StatementError):
    """It is valid, but not something that Bergy does."""


class CorruptError(Error):
    """Stored bytes break their format."""


class StorageError(Error):
    """Storage, a catalog's server or a worker failed, or memory ran out."""


class ForbiddenError(Error):
    """The catalog does not allow it."""


class ConflictError(Error):
    """Another commit made this one invalid. Nothing was changed, and it may be run again."""


class CommitUnknownError(Error):
    """The commit may or may not have happened. Look at the table before running it again."""


class CancelledError(Error):
    """Another thread called `Connection.interrupt`."""


class BergyWarning(UserWarning):
    """Something was assumed, or had no effect."""
