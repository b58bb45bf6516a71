"""The errors that the workbench raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class WorkbenchError(Exception):
    """An error whose message is written for the user."""


class UsageError(WorkbenchError, ValueError):
    """A wrong call, manifest or claims file."""


class FormatError(WorkbenchError, ValueError):
    """Bytes that are damaged, or are not the format that was expected."""


class UnsupportedFormat(FormatError):
    """A known format in a variant that the workbench does not read."""


class MissingInput(WorkbenchError, LookupError):
    """An input is absent. `need` is its kind, one of `workbench.claims.needs.NEEDS`."""

    def __init__(self, message: str, need: str = "") -> None:
        super().__init__(message)
        self.need = need


class Undecidable(WorkbenchError):
    """The data is sound, but cannot tell what was asked. A check that meets this ends undecided."""


@contextmanager
def naming(where: str) -> Iterator[None]:
    """Put a file's or member's name in front of any `FormatError` raised inside."""
    try:
        yield
    except FormatError as error:
        raise type(error)(f"{where}: {error}") from None
