"""Bounds-checked reads from a buffer. Every failure is a `FormatError` that gives the offset."""

import struct
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from workbench.errors import FormatError

MAX_TEXT_BYTES = 8192
T = TypeVar("T")


def attempt(read: Callable[..., T], *arguments: Any) -> T | FormatError:
    """One table of a file, or what is wrong with it, so that its damage need not cost the other tables."""
    try:
        return read(*arguments)
    except FormatError as error:
        return type(error)(str(error))  # without the traceback, which would keep the file's bytes alive


def require(data: bytes, offset: int, size: int, what: str) -> None:
    if offset < 0 or size < 0 or offset + size > len(data):
        raise FormatError(f"expected {what} ({size} bytes) at offset {offset:#x}, but the data ends at {len(data):#x}")


def expect_magic(data: bytes, magic: bytes, what: str, offset: int = 0) -> None:
    found = bytes(data[offset : offset + len(magic)])
    if found != magic:
        raise FormatError(f"not {what}: expected {magic!r} at offset {offset:#x}, found {found!r}")


def unpack(layout: str, data: bytes, offset: int, what: str) -> tuple[Any, ...]:
    require(data, offset, struct.calcsize(layout), what)
    return struct.unpack_from(layout, data, offset)


def array(dtype: DTypeLike, data: bytes, offset: int, count: int, what: str) -> np.ndarray:
    """A read-only view of `count` items."""
    require(data, offset, np.dtype(dtype).itemsize * count, what)
    return np.frombuffer(data, dtype, count, offset)


def span(data: bytes, offset: int, size: int, what: str) -> bytes:
    require(data, offset, size, what)
    return data[offset : offset + size]


def text(data: bytes, offset: int, what: str, encoding: str = "utf-16-le") -> str:
    """A NUL-terminated string."""
    require(data, offset, 1, what)
    terminator = b"\0\0" if encoding.startswith("utf-16") else b"\0"
    end = data.find(terminator, offset, offset + MAX_TEXT_BYTES)
    while end >= 0 and (end - offset) % len(terminator):
        end = data.find(terminator, end + 1, offset + MAX_TEXT_BYTES)
    if end < 0:
        raise FormatError(f"expected {what} at offset {offset:#x}, but the text has no end")
    try:
        return data[offset:end].decode(encoding)
    except UnicodeDecodeError:
        raise FormatError(f"expected {what} at offset {offset:#x}, but the bytes are not {encoding} text") from None
