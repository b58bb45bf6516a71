"""Ten times the input should take at most twelve times as long."""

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
            (tenfold / kind).mkdir(parents=True)
            for file in (corpus / "elden-ring" / kind).iterdir():
                for copy in range(10):
                    shutil.copyfile(file, tenfold / kind / file.name.replace(".", f"_{copy}.", 1))
            for name in loaders:
                yield grown(
                    f"`{name}()` on ten times the real files",
                    lambda at, name=name: getattr(wb.open_game(at, "elden-ring"), name)(),
                    corpus / "elden-ring",
                    tenfold,
                )
            shutil.rmtree(tenfold)


def grown(work, load, small, large):
    times = best_time(lambda: load(large)), best_time(lambda: load(small))
    return Ratio(work, "a tenth of them", *times, times_as_long=12, peak_bytes=peak_bytes(lambda: load(large)))
