"""`where` in a new process, on loose and packed folders whose indexes and collision bounds are cached."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from commands import WORKBENCH, timed
from harness import Ratio, best_time

import workbench as wb
from workbench.base.locations import write_whole
from workbench.demo.build import write_demo
from workbench.demo.writers.archive import pack
from workbench.demo.writers.binder import BinderDocument, SplitHalf
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.havok import Tagfile, compendium, grid_mesh
from workbench.demo.writers.param import encrypt_regulation

GAME, MAP = "elden-ring", "m10_00_00_00"
KEY = bytes(range(32))  # our own, since an install has its regulation encrypted
QUESTION = ("where", MAP, "--at", "c0000_9001", "--hour", "19:30", "--weather", "20")


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        baseline = min(timed(home, "-c", "import pandas, xarray") for _ in range(3))[0]

        def ratio(data, game, keys):
            seconds, peak = min(timed(home, *WORKBENCH, *QUESTION, f"--{GAME}", game, "--keys", keys) for _ in range(4))
            work, against = f"`where` on {data}", "importing pandas and xarray"
            return Ratio(work, against, seconds, baseline, times_as_long=2, peak_bytes=peak)

        write_demo(home / "demo", parts=["places"])
        pack(home / "demo" / GAME, home / "packed-demo", GAME, home / "demo-keys")
        yield ratio("the demo, packed", home / "packed-demo", home / "demo-keys")
        if corpus:
            yield ratio("real files, loose, with every candidate slot", corpus / GAME, corpus / "path-lists")
            yield at_another_hour(corpus)
            loose, keys = shutil.copytree(corpus / GAME, home / "loose"), home / "keys"
            triangles = add_meshes(loose)
            shutil.copytree(corpus / "path-lists", keys)
            write_whole(keys / "EldenRing_PC" / "Key" / "regulation.txt", KEY.hex())
            write_whole(loose / "regulation.bin", encrypt_regulation((loose / "regulation.bin").read_bytes(), KEY))
            pack(loose, home / "packed", GAME, keys, path_lists=False)
            yield ratio(f"real files, packed, with {triangles:,} synthetic triangles", home / "packed", keys)


def at_another_hour(corpus):
    def opened():
        return wb.open_game(corpus / GAME, GAME, corpus / "path-lists")

    game, place = opened(), (MAP, "c0000_9001")
    first = best_time(lambda: wb.where(opened(), *place, 12, 20))
    wb.where(game, *place, 12, 20)
    again = best_time(lambda: wb.where(game, *place, 19.5, 20))
    return Ratio("`wb.where` again, at another hour", "opening the game and asking first", again, first)


def add_meshes(folder):
    """A rough floor for each of Stormveil's collisions, since no real mesh of it is public."""
    parts, binder, random = wb.open_game(folder, GAME).parts(MAP), BinderDocument(), np.random.default_rng(0)
    binder.add(f"h{MAP[1:]}.compendium.dcx", compress(compendium()))
    triangles = 0
    for model in sorted(set(parts.model[parts.kind == "collision"])):
        floor = grid_mesh(random.uniform(-30, -3, (70, 70)), side=160)
        floor.vertices[:, ::2] += random.uniform(-300, 300, 2)
        binder.add(f"h{MAP[1:]}_{model[-6:]}.hkx.dcx", compress(Tagfile([floor]).to_bytes()))
        triangles += len(floor.triangles)
    (folder / "map" / "m10" / MAP).mkdir(parents=True)
    for suffix, is_body in (("hkxbhd", False), ("hkxbdt", True)):
        (folder / "map" / "m10" / MAP / f"h{MAP[1:]}.{suffix}").write_bytes(SplitHalf(binder, is_body).to_bytes())
    return triangles
