from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn

from bergy.errors import UnsupportedError


class UnsupportedAttributeError(UnsupportedError, AttributeError):
    """So that `hasattr` works."""


def refuse(what: str, kind: type[UnsupportedError] = UnsupportedError) -> NoReturn:
    raise kind(f"{what} is not supported by bergy.spark", "write it in SQL, with spark.sql")


def refuse_arguments(where: str, arguments: Mapping[str, object]) -> None:
    for name in arguments:
        refuse(f"argument {name} of {where}")


def refuse_import(module: str, name: str) -> NoReturn:
    """An import would replace an AttributeError's text with its own."""
    if name.startswith("_"):
        raise AttributeError(name)
    refuse(f"{module}.{name}")


class Partial:
    """A class of PySpark's that has only some of its members."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            refuse(f"{type(self).__name__}.{name}", UnsupportedAttributeError)
