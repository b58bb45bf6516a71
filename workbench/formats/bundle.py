"""A shader bundle: a binder of Direct3D programs, or of further binders of them."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from workbench.errors import FormatError, naming
from workbench.formats import binder, dcx, dxbc, lazy

MAX_NESTING = 3
MAX_MEMBERS = 1 << 20  # of a bundle and the binders inside it together


class Member(NamedTuple):
    path: str  # through the binders that hold it, as in "M[Sky].shaderbdle/M[Sky]_Fwd.ppo"
    code: bytes
    start: int  # the offset of the outermost member that holds it


def program_name(path: str) -> str:
    """
    >>> program_name("M[Sky].shaderbdle/M[Sky]_Fwd.ppo")
    'M[Sky]_Fwd'
    """
    return posixpath.splitext(posixpath.basename(path.removesuffix(".dcx")))[0]


def programs(
    stored: bytes, progress: Callable[[Sequence[str]], Iterable[str]] = iter, *, start: int = 0
) -> Iterator[Member]:
    """Each program of a bundle's file, from the offset `start` on. `progress` wraps the outermost members' names.

    A bundle runs to hundreds of megabytes, so it is decoded as the programs' turns come, and never held whole.
    """
    members = decoded = 0

    def walk(data: bytes, holders: tuple[binder.Member, ...]) -> Iterator[Member]:
        nonlocal members, decoded
        if len(holders) == MAX_NESTING:
            raise FormatError(f"binders are nested more than {MAX_NESTING} deep")
        listed = sorted(binder.read_binder(data).members, key=lambda member: member.offset)
        members += len(listed)
        outer, names = "".join(f"{holder.file_name}/" for holder in holders), [member.file_name for member in listed]
        for name, member in zip(names if holders else progress(names), listed, strict=True):
            outermost = holders[0] if holders else member
            if 0 <= outermost.offset < start:
                continue
            decoded += dcx.decoded_size(data, member.offset, member.size)
            if members > MAX_MEMBERS or decoded > binder.MAX_DECODED_BYTES:
                limits = f"{MAX_MEMBERS} members and {binder.MAX_DECODED_BYTES} decoded bytes"
                raise FormatError(f"expected at most {limits} in all binders")
            content = member.read()
            with naming(name):
                if content.startswith(b"BND4"):
                    yield from walk(content, (*holders, member))
                elif content.startswith(dxbc.MAGIC):
                    yield Member(outer + name, dxbc.unpadded(content), outermost.offset)

    yield from walk(lazy.decompress(stored), ())
