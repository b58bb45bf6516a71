"""A run and a rerun on the demo's Elden Ring, packed and grown to the size of a retail install.

The bundle has a retail one's size, but most of it is filler: `census` times many programs. Most far tiles have their
terrain as ready heights, and not as collision.
"""

import tempfile
from pathlib import Path
from unittest import mock

from commands import WORKBENCH, again, timed
from harness import Ratio

from workbench.demo.build import grow, write_world
from workbench.demo.parts import far_tiles
from workbench.demo.writers.archive import pack, write_archive, write_path_lists
from workbench.game.programs import MATERIALS

GAME = "elden-ring"
ENTRIES, TILES, BUNDLE_BYTES, BINDERS = 120_000, 48, 676_000_000, 1000


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        write_install(home)
        install = ["--elden-ring", home / "install", "--keys", home / "keys"]
        seconds, peak = timed(home, *WORKBENCH, "run", *install)
        rerun = again(home, "that run again", seconds, *install, share=1 / 20)
        work = (
            f"a run on a packed install: {ENTRIES:,} entries, {TILES} far tiles, a {BUNDLE_BYTES / 1e6:.0f} MB bundle"
        )
        yield Ratio(work, "its rerun", seconds, rerun.seconds, peak_bytes=peak, most_bytes=2e9)
        yield rerun


def write_install(home):
    write_world(grown_world(), home / "loose")
    pack(home / "loose" / GAME, home / "install", GAME, home / "keys")
    others = [f"/chr/c{number:06}.chrbnd.dcx" for number in range(ENTRIES)]  # the demo has no characters
    write_archive(home / "install", GAME, "data3", ((path, bytes(16)) for path in others), home / "keys")
    write_path_lists(home / "keys", GAME, {"data3": others})


def grown_world():
    free = [f"m60_{x:02}_{z:02}_02" for x in range(8, 15) for z in range(8, 16)]
    free = [tile for tile in free if tile not in far_tiles.TILES][: TILES - len(far_tiles.TILES)]
    more = {tile: ((954 + number,), 20, 900) for number, tile in enumerate(free)}
    with mock.patch.dict(far_tiles.TILES, more), mock.patch.dict(far_tiles.GRIDS, high=(84, 84, 84)):
        world = grow()
    size = BUNDLE_BYTES // BINDERS
    filler = world.random("filler").bytes(size // 10).ljust(size, b"\0")
    for number in range(BINDERS):
        world.files[GAME, MATERIALS].inner(f"Filler[{number}].shaderbdle").add("filler.bin", filler)
    world.frames.clear()
    return world
