"""Comparing a game with a mod of it, and two builds."""

import struct
import tempfile
from pathlib import Path

import numpy as np
from commands import WORKBENCH, timed
from harness import Ratio, best_time

import workbench as wb
from workbench.base.locations import write_whole
from workbench.demo.writers.dcx import compress
from workbench.game.draw_parameters import gparam_path


def benchmarks(corpus):
    if not corpus:
        return
    with tempfile.TemporaryDirectory() as folder:
        home, base = Path(folder), corpus / "elden-ring"
        game = wb.open_game(base, "elden-ring")
        write_red_suns(game, ["m10_00_0000"], home / "one")
        write_red_suns(game, game.gparam_files().file, home / "all")
        write_moved_parts(game, game.paths("/map/mapstudio/*.msb.dcx")[::10], home / "moved")

        def compared(by):
            return best_time(lambda: by(*(wb.open_game(base, "elden-ring", overlays=m) for m in ([], [home / "one"]))))

        work, baseline = "`wb.compare` of a mod of one file, with its weathers", "comparing the games' whole tables"
        yield Ratio(work, baseline, compared(wb.compare), compared(whole_tables), times_faster=3)

        old, new = (wb.open_game(base, "elden-ring", overlays=mods).gparams() for mods in ([], [home / "all"]))
        merged = best_time(lambda: old.merge(new, "outer", ["file", "group", "field_index", "value_id", "time"]))
        work = f"`wb.compare` of two tables of {len(old):,} draw parameters"
        yield Ratio(work, "pandas' outer merge of them", best_time(lambda: wb.compare(old, new)), merged)

        pandas = best_time(lambda: timed(home, "-c", "import pandas"))
        for work, arguments in {
            "`compare --mod`, one file": ("--mod", "one", "--elden-ring", base),
            "`compare --mod`, every sun in the game, with its page": (
                "--mod",
                "all",
                "--elden-ring",
                base,
                "--out",
                "p",
            ),
            "`compare --mod`, parts moved in a tenth of the layouts": ("--mod", "moved", "--elden-ring", base),
            "`compare` of two builds, 65 layouts differing": (base, corpus / "elden-ring-2024"),
        }.items():
            seconds, peak = timed(home, *WORKBENCH, "compare", *arguments)
            yield Ratio(work, "importing pandas", seconds, pandas, peak_bytes=peak)


def whole_tables(old, new):
    return [wb.compare(getattr(old, name)(), getattr(new, name)()) for name in ("gparams", "env_boxes", "collisions")]


def write_red_suns(game, names, mod):
    for name in names:
        data, fields = bytearray(game.read(gparam_path(name))), game.gparam_fields(name)
        for sun in fields[fields.field == "Directional Light DiffColor0"].itertuples():
            np.frombuffer(data, "<f4", 4 * sun.value_count, sun.values_at).reshape(-1, 4)[:, :3] = 1, 0, 0
        write(mod, gparam_path(name), data)


def write_moved_parts(game, paths, mod):
    for path in paths:
        data = game.read(path)
        for x, y, z in game.parts(path).query("x != 0")[["x", "y", "z"]].to_numpy()[::20]:
            data = data.replace(struct.pack("<3f", x, y, z), struct.pack("<3f", x + 1, y, z), 1)
        write(mod, path, data)


def write(mod, path, data):
    write_whole(mod / path.lstrip("/"), compress(bytes(data)))
