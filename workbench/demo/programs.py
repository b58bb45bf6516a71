"""The demo's shader programs: our own HLSL in `hlsl/`, compiled by Microsoft's compilers, and the bundles they go in.

code = compiled(world, "region_shading", "box")
add_program(world, "sekiro", "gxrenderershader", "GXEnvMapRegion[Box].ppo", code)
"""

import functools
import hashlib
import tarfile
from pathlib import Path

from workbench.demo.world import World
from workbench.demo.writers.binder import BinderDocument
from workbench.errors import UsageError

HLSL = Path(__file__).parent / "hlsl"
UNBROKEN = "unbroken"


@functools.cache
def archive(source: str) -> dict[str, bytes]:
    """The bytecode of `hlsl/<source>.hlsl`, by "build/style/variant". A variant is a claim's id, or `UNBROKEN`."""
    with tarfile.open(HLSL / f"{source}.tar.xz") as packed:
        return {member.name: file.read() for member in packed if (file := packed.extractfile(member))}


def compiled(world: World, source: str, build: str) -> bytes:
    """A build of a source, in the world's style, and in the variant for the claim that the world breaks."""
    folder = f"{build}/{world.style}/"
    variants = {name.removeprefix(folder): code for name, code in archive(source).items() if name.startswith(folder)}
    broken = [claim for claim in variants if claim != UNBROKEN and world.breaks(claim)]
    if len(broken) > 1:
        raise UsageError(f"the demo can break only one of {' and '.join(broken)} at a time: they share a program")
    return variants[broken[0] if broken else UNBROKEN]


def add_program(world: World, game: str, bundle: str, member: str, code: bytes) -> None:
    """Put a program into a bundle. A material's member is given with its binder: "M[Sky].shaderbdle/M[Sky]_Fwd.ppo"."""
    family, _, name = member.rpartition("/")
    if (game, name) in world.programs:
        raise ValueError(f"{game} already has a program {name}")
    world.programs[game, name] = code
    kind = "shaderbdlebnd" if bundle.startswith(("shaderbdle", "speedtree")) else "shaderbnd"
    binder = world.document(game, f"/shader/{bundle}.{kind}.dcx", BinderDocument)
    (binder.inner(family) if family else binder).add(name, code)


def program_named(world: World, game: str, bundle: str, name: str) -> bytes:
    """The game's program of this file name. If no part gave one, a program that reads nothing is added."""
    if (game, name) not in world.programs:
        code = compiled(world, "blank", f"{game}.{name.rpartition('.')[2]}")
        own_checksum = hashlib.sha256(name.encode()).digest()[:16]  # frames name programs by their bytes
        add_program(world, game, bundle, name, code[:4] + own_checksum + code[20:])
    return world.programs[game, name]
