"""A shader bundle: a binder of Direct3D programs, or of further binders of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from workbench.errors import FormatError, naming
from workbench.formats import binder, dcx, dxbc

MAX_NESTING = 3
MAX_MEMBERS = 1 << 20  # of a bundle and the binders inside it together


class Member(NamedTuple):
    path: str  # through the binders that hold it, as in "M[Sky].shaderbdle/M[Sky]_Fwd.ppo"
    code: bytes


def program_name(path: str) -> str:
    """
    >>> program_name("M[Sky].shaderbdle/M[Sky]_Fwd.ppo")
    'M[Sky]_Fwd'
    """
    return PureWindowsPath(path.removesuffix(".dcx")).stem


def programs(data: bytes, progress: Callable[[Sequence[str]], Iterable[str]] = iter) -> Iterator[Member]:
    """Each program, decompressed when its turn comes. `progress` wraps the names of the outermost members."""
    members = decoded = 0

    def walk(data: bytes, outer: str, levels: int) -> Iterator[Member]:
        nonlocal members, decoded
        if not levels:
            raise FormatError(f"binders are nested more than {MAX_NESTING} deep")
        listed = binder.read_binder(data).members
        members += len(listed)
        decoded += sum(dcx.decoded_size(data, member.offset, member.size) for member in listed)
        if members > MAX_MEMBERS or decoded > binder.MAX_DECODED_BYTES:
            raise FormatError(
                f"expected at most {MAX_MEMBERS} members and {binder.MAX_DECODED_BYTES} decoded bytes in all binders"
            )
        names = [member.file_name for member in listed]
        for name, member in zip(names if outer else progress(names), listed, strict=True):
            content = member.read()
            with naming(name):
                if content.startswith(b"BND4"):
                    yield from walk(content, f"{outer}{name}/", levels - 1)
                elif content.startswith(dxbc.MAGIC):
                    yield Member(outer + name, dxbc.unpadded(content))

    return walk(data, "", MAX_NESTING)
