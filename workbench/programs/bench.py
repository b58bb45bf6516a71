"""Runs a program whose inputs are only partly known, to hold a published formula against it.

A page names some of a program's inputs. The others get values that should leave its formula alone. If they do not, no
formula fits, which must leave a claim undecided.
"""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.claims.evidence import assume
from workbench.errors import Undecidable, UsageError
from workbench.formats.constant_layout import leaves, locate
from workbench.formats.reflection import Record
from workbench.programs.execute_textures import Request
from workbench.programs.executor import Run
from workbench.programs.parts import Part
from workbench.programs.probing import Probe
from workbench.programs.program import Program

T = TypeVar("T")
WIDTH, HEIGHT = 32, 16
PIXELS = WIDTH * HEIGHT
NEARLY_ALL = 0.99  # of the pixels: one on the edge of a condition may fall either way in f32


def seeded(subject: str, lanes: int = 4, low: float = 0, high: float = 1) -> np.ndarray:
    """Random numbers for each of the bench's pixels, which are the same on every call.

    Parameters
    ----------
    subject
        The seed.
    lanes, low, high
        How many numbers a pixel gets, and their range.

    Examples
    --------
    >>> seeded("normals", 3).shape
    (512, 3)
    """
    return np.random.default_rng(zlib.crc32(subject.encode())).uniform(low, high, (PIXELS, lanes))


def share_equal(found: ArrayLike, expected: ArrayLike) -> float:
    """The share of pixels that agree in every lane, to 1 part in 1,000. A NaN agrees with nothing.

    Parameters
    ----------
    found, expected
        One row for each pixel.

    Examples
    --------
    >>> share_equal([[1, 2], [3, 4]], [[1, 2.001], [3, 5]])
    0.5
    """
    close = np.isclose(found, expected, rtol=1e-3, atol=1e-4)
    return float(close.reshape(len(close), -1).all(axis=1).mean())


def switches(program: Program) -> str:
    """The names of the integers and flags that a program reads. On the bench they are 0, which may not be neutral.

    Parameters
    ----------
    program
        It must have its names.
    """
    declared = [leaf for block in constant_blocks(program) for leaf in leaves(block["fields"])]
    return " ".join(leaf.path for leaf in declared if leaf.dtype != "float32" and program.reads(leaf.path))


def fitting(shares: pd.DataFrame) -> pd.DataFrame:
    """Which formulas get nearly all pixels right.

    This raises `Undecidable` if none does in any case, or if a rival's win may be the work of a switch.

    Parameters
    ----------
    shares
        A row for each case. The column `published` and one for each rival are from `share_equal`, and the column
        `switches` is from `switches`.
    """
    fits = shares.drop(columns="switches") >= NEARLY_ALL
    if not fits.any(axis=None):
        found = ", ".join(f"{share:.0%} of the pixels of {case}" for case, share in shares.published.items())
        raise Undecidable(f"no formula fits, so our inputs may not be neutral: the published one is right on {found}")
    if doubtful := " ".join(shares.switches[~fits.published & fits.any(axis=1)]).strip():
        raise Undecidable(f"a rival fits, but only as far as 0 is the usual value of {doubtful}")
    return fits


def what_fits_instead(fits: pd.DataFrame) -> str:
    """A refutation's sentence.

    Parameters
    ----------
    fits
        From `fitting`.
    """
    others = fits[~fits.published & fits.any(axis=1)]
    cases, rivals = ", ".join(map(str, others.index)), " or ".join(f'"{name}"' for name in others.columns[others.any()])
    return f"The published formula does not give what the program computes ({cases}). The rival {rivals} does."


def colour_textures(part: Part) -> list[str]:
    """The registers of the 2-D textures whose red, green and blue a part's values are made from.

    Parameters
    ----------
    part
        Some operations of a program.
    """
    sources, found = part.sources(conditions=False), []
    for register in sorted(set(sources.accesses.query("kind == '2d'").register), key=lambda name: int(name[1:])):
        if all(sources.access(register).lanes(letter) & sources for letter in "xyz"):
            found.append(register)
    return found


@dataclass(frozen=True)
class Trial:
    """What a run left. `trial["SV_Target1"]` has a row for each pixel; `trial["u0"]` is a UAV."""

    run: Run
    requests: list[Request]

    def __getitem__(self, name: str) -> np.ndarray:
        try:
            return self.run[name] if name in self.run.written else self.run[name].reshape(PIXELS, -1)
        except UsageError as error:
            raise Undecidable(str(error)) from None

    def coordinates(self, register: str) -> np.ndarray:
        """Where each pixel last read a texture, or NaN. `Undecidable` if none did."""
        requests = [request for request in self.requests if request.register == register]
        if not requests:
            raise Undecidable(f"on our inputs the program never reads {register}")
        found = np.full((PIXELS, requests[0].coordinates.shape[1]), np.nan)
        for request in requests:
            found[request.invocations] = request.coordinates
        return found


@dataclass(frozen=True)
class Bench:
    """A pixel or compute program among neutral inputs.

    Its matrices are the identity, its integers and flags 0, and its camera is at the origin. Interpolated values and
    texels are seeded between 0.25 and 0.75.

    Parameters
    ----------
    program
        It must have its names, which give the constants' types.
    fill
        Every other float constant.
    one_place
        Whether all pixels get the same seeded values, so that they share a position and a view direction.
    """

    program: Program
    fill: float = 1.0
    one_place: bool = False

    def run(
        self, constants: Mapping[str, Any] | None = None, resources: Mapping[str, Any] | None = None, **options: Any
    ) -> Trial:
        """Run it. What cannot be given or run, such as a name that it does not declare, raises `Undecidable`.

        Parameters
        ----------
        constants
            By name or by row. A named vector or matrix takes as much of the value as it has room for.
        resources
            By register. An array of `PIXELS` rows gives each pixel its own texel, wherever it reads.
        **options
            As for `Program.run`.
        """
        requests: list[Request] = []
        return Trial(
            self._among_neutral(self.program.run, constants, resources, watch=requests.append, **options), requests
        )

    def probe(
        self,
        part: Part,
        given: Mapping[Part, ArrayLike] | None = None,
        constants: Mapping[str, Any] | None = None,
        resources: Mapping[str, Any] | None = None,
    ) -> Probe:
        """Run a pixel program, and keep what some of its operations gave, with a row for each pixel.

        Parameters
        ----------
        part, given
            As for `Part.probe`.
        constants, resources
            As for `run`.
        """
        values, reached, discarded = self._among_neutral(part.probe, constants, resources, given=given)
        return Probe(values.reshape(PIXELS, len(part)), reached.reshape(PIXELS, len(part)), discarded.ravel())

    def _among_neutral(
        self,
        run: Callable[..., T],
        constants: Mapping[str, Any] | None,
        resources: Mapping[str, Any] | None,
        **options: Any,
    ) -> T:
        assume("Seeded inputs stand for all inputs, and those that the page does not name are neutral.")
        if self.program.stage == "pixel":
            options |= {"size": (WIDTH, HEIGHT), "inputs": self._inputs()}
        try:
            settings, bound = self._constants(constants or {}), self._resources(resources or {})
            return run(constants=settings, resources=bound, default=1, **options)
        except UsageError as error:
            raise Undecidable(f"{self.program.name} cannot be run on our inputs: {error}") from None

    def _seeded(self, subject: str) -> np.ndarray:
        values = seeded(subject, 4, 0.25, 0.75)
        return np.tile(values[0], (PIXELS, 1)) if self.one_place else values

    def _inputs(self) -> dict[str, np.ndarray]:
        semantics = {lane.partition(".")[0] for lane in self.program.inputs}
        varying = [name for name in semantics if name == "SV_POSITION" or not name.startswith("SV_")]
        return {name: self._seeded(name).reshape(HEIGHT, WIDTH, 4) for name in varying}

    def _resources(self, given: Mapping[str, Any]) -> dict[str, Any]:
        def own_texel(value: Any) -> Any:
            is_by_pixel = isinstance(value, np.ndarray) and value.ndim == 2 and len(value) == PIXELS
            return (lambda request: value[request.invocations % PIXELS]) if is_by_pixel else value

        others = {
            read.register: bytes(16) if read.kind in ("raw", "structured") else self._seeded(read.register)
            for read in self.program.accesses.itertuples()
            if read.register.startswith("t") and read.register[1:].isdigit()
        }
        return {register: own_texel(value) for register, value in (others | dict(given)).items()}

    def _constants(self, given: Mapping[str, Any]) -> dict[str, Any]:
        blocks, left = {}, dict(given)
        for block in constant_blocks(self.program):
            stored: Any = bytearray(max([block["size"], *(leaf.end for leaf in leaves(block["fields"]))]))
            for leaf in leaves(block["fields"]):
                if leaf.dtype == "float32" and "camerapos" not in leaf.path.lower():
                    is_matrix = len(leaf.shape) > 1 and set(leaf.shape[-2:]) <= {3, 4}
                    leaf.read(stored)[...] = np.eye(leaf.shape[-2], leaf.shape[-1]) if is_matrix else self.fill
            for name, value in given.items():
                if "[" not in name and (named := locate(block, name)):
                    _overlay(named.read(stored), np.asarray(value), name)
                    left.pop(name, None)
            blocks[f"b{block['slot']}"] = bytes(stored)
        return blocks | left


def constant_blocks(program: Program) -> list[Record]:
    """The declared blocks of a program, or `Undecidable`.

    Parameters
    ----------
    program
        It must have its names.
    """
    if program.reflection is None:
        raise Undecidable(f"the names of {program.name} were stripped, so its constants are not known")
    return program.reflection["blocks"]


def _overlay(constant: np.ndarray, value: np.ndarray, name: str) -> None:
    if value.ndim and value.ndim != constant.ndim:
        raise Undecidable(f"we took {name} to have the shape {value.shape}, but it has {constant.shape}")
    shared = tuple(slice(min(sizes)) for sizes in zip(value.shape, constant.shape, strict=False))
    constant[shared] = value[shared]
