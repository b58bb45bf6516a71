"""Ten times the input should take at most twelve times as long."""

import re
import shutil
import tempfile
from pathlib import Path

from frames import scene_frame
from harness import Ratio, best_time, peak_bytes

import workbench as wb

LOADERS = {"map/mapstudio": ("env_boxes", "parts"), "param/drawparam": ("gparams",), "event": ("instructions",)}


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        scene_frame(2_000).write(small)
        scene_frame(20_000).write(large)
        for view in ("events", "bindings", "graph"):
            yield grown(
                f"`{view}` of 20,000 draws", lambda at, view=view: getattr(wb.open_frame(at), view), small, large
            )
        for kind, loaders in LOADERS.items() if corpus else ():
            tenfold = Path(folder, "game")
            write_tenfold(corpus / "elden-ring" / kind, tenfold / kind)
            for name in loaders:
                yield grown(
                    f"`{name}()` on ten times the real files",
                    lambda at, name=name: getattr(wb.open_game(at, "elden-ring"), name)(),
                    corpus / "elden-ring",
                    tenfold,
                )
            shutil.rmtree(tenfold)


def write_tenfold(source, folder):
    """A folder's files, and nine copies of each map's under the areas 71 to 79, where a game would load them."""
    shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for number, file in enumerate(sorted(source.iterdir())):
        if numbered := re.fullmatch(r"([ms])\d\d_\d\d_\d\d(.+)", file.name):
            for area in range(71, 80):
                name = f"{numbered[1]}{area}_{number // 100:02}_{number % 100:02}{numbered[2]}"
                shutil.copyfile(file, folder / name)


def grown(work, load, small, large):
    times = best_time(lambda: load(large)), best_time(lambda: load(small))
    return Ratio(work, "a tenth of them", *times, times_as_long=12, peak_bytes=peak_bytes(lambda: load(large)))
