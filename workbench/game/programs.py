"""Shader programs from a game's bundles, or from a file."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.base.patterns import matcher
from workbench.claims.evidence import remembered
from workbench.errors import FormatError, MissingInput, Undecidable, UsageError, naming
from workbench.formats import bundle as bundles
from workbench.formats import dcx
from workbench.game.install import Install
from workbench.game.progress import with_progress

if TYPE_CHECKING:
    import pandas as pd

    from workbench.programs.program import Program

RENDERER = "/shader/gxrenderershader.shaderbnd.dcx"  # by path: an install may have a second one in /shader_d3d12
MATERIALS, FLVER = "/shader/shaderbdle.shaderbdlebnd.dcx", "/shader/gxflvershader.shaderbnd.dcx"
Row = dict[str, Any]
_ANY_PROGRAM = "program.ppo"  # gives the size limit, whatever a loose file is called
_LISTED = ["bundle", "path", "name", "member", "bytecode", "size"]


def open_program(source: str | PathLike[str] | bytes) -> Program:
    """Open one compiled shader program, DXBC or DXIL.

    This is for exploring: a file is no evidence for a claim, so a check uses `game.program` or `frame.program`.

    Parameters
    ----------
    source
        The program's path, or its bytes.
    """
    from workbench.programs.program import MAX_PROGRAM_BYTES, Program

    if isinstance(source, bytes | bytearray | memoryview):
        return Program(dcx.decompress(bytes(source), _ANY_PROGRAM))
    file = Path(source).expanduser()
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_PROGRAM_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read the program {file}: {error.strerror}") from None
    with naming(file.name):
        data = dcx.decompress(data, _ANY_PROGRAM)
    return Program(data, file.name)


class Programs(Install):
    """A program's name may have its extension, and a bundle's name has none: "Sky.vpo" in "gxflvershader".

    Both are patterns, in any letter case. A bundle and its devpatch have one name: give a path to tell them apart.
    One bundle is held in memory at a time, compressed.
    """

    def programs(self, name: str = "*", bundle: str = "*") -> pd.DataFrame:
        """One row for each shader program in the bundles. `bytecode`, its SHA-256, joins with `frame.programs`.

        Parameters
        ----------
        name, bundle
            Which programs, of which bundles.
        """
        import pandas as pd

        return pd.DataFrame(self._listed_programs(name, bundle), columns=_LISTED)

    @remembered
    def program(self, name: str, bundle: str = "*") -> Program:
        """One shader program. Of a vertex and a pixel program with one name, the pixel program is taken.

        Parameters
        ----------
        name, bundle
            Which program, in which bundles. If they fit several that differ, this raises `Undecidable`.
        """
        from workbench.programs.program import Program

        listed = self._listed_programs(name, bundle)
        if not listed:
            raise MissingInput(f"no program {name} was found in {self.title}'s shader bundles", "shaders")
        if len({row["name"].lower() for row in listed}) == 1:
            listed = [row for row in listed if not row["member"].lower().endswith(".vpo")] or listed
        if len(distinct := {row["bytecode"]: f"{row['member']} in {row['path']}" for row in listed}) > 1:
            some = ", ".join(list(distinct.values())[:4])
            raise Undecidable(f"{name} fits {len(distinct)} different programs ({some}): name one, and its bundle")
        row = listed[0]

        def fetch(stored: bytes) -> bytes:
            for member in bundles.programs(stored, start=row["start"]):
                if _digest(member.code) == row["bytecode"]:
                    return member.code
            raise FormatError("it has changed since its programs were listed: open the game again")

        return Program(self._parse(row["path"], self.raw(row["path"]), fetch), f"{row['bundle']}/{row['member']}")

    def program_census(self, question: Callable[[Program], Any], name: str = "*", bundle: str = "*") -> pd.DataFrame:
        """Ask every program the same question.

        Parameters
        ----------
        question
            Takes a `Program`. It returns a dict of columns, a DataFrame of several rows, one value for the column
            `answer`, or None to leave the program out.
        name, bundle
            Which programs, of which bundles.

        Returns
        -------
        pandas.DataFrame
            `bundle`, `program`, `member`, `bytecode`, the answer's columns, and `problem`. That says why a program
            has no answer, and is "" for the others. Such a program makes the population incomplete for a claim.
        """
        import pandas as pd

        from workbench.programs.program import Program

        is_wanted = _name_test(name)
        problems: dict[str, list[str]] = {}

        def ask(path: str, member: bundles.Member) -> Iterator[Row]:
            if not is_wanted(member.path):
                return
            try:
                rows, problem = _rows(question(Program(member.code, member.path))), ""
            except (FormatError, Undecidable) as error:
                rows, problem = [{}], str(error).removeprefix(f"{member.path}: ")
                problems.setdefault(path, []).append(f"{member.path}: {problem}")
            about = {"bundle": _bundle_name(path), "program": bundles.program_name(member.path), "member": member.path}
            about["bytecode"] = _digest(member.code) if rows else ""
            yield from (about | row | {"problem": problem} for row in rows)

        rows = self._walk_bundles(bundle, lambda path: self._each_program(path, ask))
        for path, found in problems.items():
            self.refuse(path, FormatError(f"{len(found)} of the programs in {self.name}{path}, such as {found[0]}"))
        columns = dict.fromkeys(["bundle", "program", "member", "bytecode", *(key for row in rows for key in row)])
        return pd.DataFrame(rows, columns=[*(column for column in columns if column != "problem"), "problem"])

    def _listed_programs(self, name: str, bundle: str) -> list[Row]:
        is_wanted = _name_test(name)
        return [row for row in self._walk_bundles(bundle, self._programs_in) if is_wanted(row["member"])]

    @remembered
    def _programs_in(self, path: str) -> list[Row]:
        def describe(path: str, member: bundles.Member) -> Iterator[Row]:
            name, code = bundles.program_name(member.path), member.code
            listed = _bundle_name(path), path, name, member.path, _digest(code), len(code)
            yield dict(zip(_LISTED, listed, strict=True), start=member.start)

        return self._each_program(path, describe)

    def _each_program(self, path: str, visit: Callable[[str, bundles.Member], Iterator[Row]]) -> list[Row]:
        def visit_all(stored: bytes) -> list[Row]:
            members = bundles.programs(stored, lambda names: with_progress(names, _bundle_name(path)))
            return [row for member in members for row in visit(path, member)]

        return self._parse(path, self.raw(path), visit_all)

    def _walk_bundles(self, bundle: str, rows_of: Callable[[str], list[Row]]) -> list[Row]:
        """Unlike `parse` with a pattern, this lets go of each bundle before it reads the next."""
        name = "*" if bundle == "*" else f"{bundle.lower()}.*"
        paths, rows, failures = self.paths(bundle if "/" in bundle else f"/shader*/{name}bnd.*dcx"), [], []
        for path in with_progress(paths, f"{self.title} shader bundles"):
            try:
                rows += rows_of(path)
            except FormatError as error:
                failures.append(str(error))
                self.refuse(path, error)
        if len(failures) == len(paths):
            raise FormatError(failures[0])
        return rows


def _rows(answer: Any) -> list[Row]:
    if answer is None or isinstance(answer, Mapping):
        return [] if answer is None else [dict(answer)]
    return answer.to_dict("records") if hasattr(answer, "columns") else [{"answer": answer}]


def _name_test(pattern: str) -> Callable[[str], bool]:
    fits = matcher(pattern, any_case=True)
    return lambda path: bool(fits(path.rpartition("/")[2]) or fits(bundles.program_name(path)) or fits(path))


def _bundle_name(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _digest(code: bytes) -> str:
    return hashlib.sha256(code).hexdigest()
