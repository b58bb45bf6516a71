"""`export-frame`: find the user's RenderDoc and run the exporter in it."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.base.games import GAMES
from workbench.base.locations import PACKAGE, own_command, refuse_game_folder, scratch_folder
from workbench.cli.installed_names import add_install_options, installed_names
from workbench.errors import UsageError, WorkbenchError

EXPORTER = PACKAGE / "frames" / "renderdoc_export.py"
BAR = "{bar} {n_fmt}/{total_fmt} events, {desc} left"
PASSED_ON = ("game", "build", "session", "sequence", "map", "label", "hour", "events", "programs", "readback")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("capture", type=Path, metavar="CAPTURE", help="a RenderDoc capture (.rdc)")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or an unfinished export to resume")
    add(
        "--renderdoc", type=Path, metavar="PATH", help="qrenderdoc, its folder, or a Python that has RenderDoc's module"
    )
    add_install_options(parser)
    add = parser.add_argument_group("what the frame shows").add_argument
    add("--game", choices=[*GAMES, "other"], help="by default, from the capture's file name")
    add("--build", help="the game's version, such as 1.17.2")
    add("--map", help="such as m10_00_00_00")
    add("--label", help="the place or scene, in your own words")
    add("--hour", type=_hour, help="the game's clock, 0 to 24, if you noted it")
    add("--session", help="a name shared by the captures of one launch; by default, from the file name")
    add("--sequence", type=int, help="the frame's number in that session; by default, from the file name")
    add("--note", type=_note, action="append", default=[], metavar="NAME=VALUE", help="such as hdr=off; repeatable")
    add = parser.add_argument_group("how much to export; in a PATTERN only * is special").add_argument
    add("--events", type=_span, metavar="FIRST-LAST", help="only these events; the frame is then marked as filtered")
    help_text = "list every event, but record state and bindings only for these programs; repeatable"
    add("--programs", action="append", default=[], metavar="PATTERN", help=help_text)
    help_text = "also save the textures and buffers of these programs, or of the event with this number; repeatable"
    add("--readback", action="append", default=[], metavar="PATTERN", help=help_text)
    add("--no-default-readbacks", action="store_true", help="skip the read-backs that the claims need")


def run(args: argparse.Namespace) -> int:
    from workbench.frames.renderdoc_exporter.frame_files import refuse_occupied
    from workbench.frames.renderdoc_exporter.job import Refused, game_of

    if not args.capture.is_file():
        raise UsageError(f"{args.capture} is not a file")
    refuse_game_folder(args.out)
    try:
        refuse_occupied(str(args.out))
    except Refused as error:
        raise UsageError(str(error)) from None
    job = {name: getattr(args, name) for name in (*PASSED_ON, "no_default_readbacks")}
    job |= {"capture": str(args.capture.resolve()), "out": str(args.out.resolve()), "notes": dict(args.note)}
    command = find_renderdoc(args.renderdoc)
    game = args.game or game_of(job["capture"])
    if args.game_folder and game not in GAMES:
        raise UsageError(f"--game-folder needs --game {' or '.join(GAMES)}")
    if game in GAMES and (found := installed_names(game, args)).names:
        job |= {"names": found.names, "partly_named": not found.is_complete}
    print(_summary(args.out, export(job, command)["unreadable"]))
    return 0


def find_renderdoc(given: Path | None = None) -> list[str]:
    """The command that runs a script with RenderDoc's module at hand."""
    folders = [str(given)] if given else [os.environ.get("PATH", ""), f"{os.environ.get('PROGRAMFILES', '')}/RenderDoc"]
    if given and given.is_file():
        pythons, window = ([], str(given)) if "qrenderdoc" in given.name.lower() else ([str(given)], None)
    else:
        pythons = [] if given else [sys.executable, "/usr/bin/python3"]  # distributions build it for their own Python
        window = shutil.which("qrenderdoc", path=os.pathsep.join(folders))
    for python in filter(shutil.which, pythons):
        probe = [python, "-c", "from renderdoc import OpenCaptureFile"]
        if subprocess.run(probe, capture_output=True, check=False).returncode == 0:
            return [python]
    if window:
        return [window, "--python"]
    raise UsageError(
        f"found no RenderDoc{f' at {given}' if given else ''}: install it, or give qrenderdoc's path with --renderdoc. "
        f"To export on another machine, copy {EXPORTER} and the folder renderdoc_exporter beside it, "
        "and follow its first lines"
    )


def export(job: dict[str, Any], command: list[str]) -> dict[str, Any]:
    """Run one job, showing its progress, and return its outcome. qrenderdoc has no exit status: only the log counts."""
    from tqdm import tqdm

    from workbench.frames.renderdoc_export import JOB_VARIABLE

    print(f"Opening {Path(job['capture']).name} in RenderDoc.", file=sys.stderr)
    with scratch_folder() as scratch:
        path, log, output = (scratch / name for name in ("job.json", "job.json.log", "output"))
        path.write_text(json.dumps(job), "utf-8")
        log.touch()
        news: dict[str, Any] = {}
        with output.open("wb") as sink, tqdm(bar_format=BAR, disable=None, delay=0.1) as bar:
            environment = os.environ | {JOB_VARIABLE: str(path)}
            process = subprocess.Popen([*command, str(EXPORTER)], env=environment, stdout=sink, stderr=sink)
            try:
                for entry in _follow(log, process):
                    _show(entry, bar)
                    news |= entry
            finally:
                process.kill()
                process.wait()
        if not news.get("finished"):
            last_words = output.read_text("utf-8", "replace").strip()[-500:]
            stopped = f"RenderDoc stopped (status {process.returncode}); run the same command to resume. {last_words}"
            raise WorkbenchError(f"{Path(job['capture']).name}: {news.get('error', stopped.strip())}")
    return news


def _follow(log: Path, process: subprocess.Popen[bytes]) -> Iterator[dict[str, Any]]:
    with log.open("rb") as lines:
        running, pending = True, b""
        while running:
            time.sleep(0.05)
            running = process.poll() is None
            *whole, pending = (pending + lines.read()).split(b"\n")
            yield from map(json.loads, whole)


def _show(entry: dict[str, Any], bar: Any) -> None:
    if "warning" in entry:
        bar.write(f"Warning: {entry['warning']}", sys.stderr)
    if "total" in entry:
        bar.desc, count = bar.format_interval(entry["seconds_left"]), entry["total"] - entry["done"]
        if bar.total is None:  # said once in words, since a bar is drawn only on a terminal
            bar.write(f"{count:,} events to export: about {bar.desc}, and more for the read-backs.", sys.stderr)
        bar.total = entry["total"]
        bar.update(entry["done"] - bar.n)


def _summary(folder: Path, unreadable: int) -> str:
    from workbench.frames import open_frame

    frame = open_frame(folder)
    unnamed = int((frame.programs["named_by"] == "").sum())
    lines = [f"Wrote {folder}: {len(frame.events):,} events and {len(frame.programs):,} programs."]
    if unnamed:
        lines.append(f"{unnamed:,} programs have no name, and so no default read-back; --game-folder can name them.")
    if unreadable:
        lines.append(f"RenderDoc could not read {unreadable:,} resources. A check that needs one will be not-run.")
    if frame.game in GAMES:
        lines.append(f'Next: {own_command()} run --frames "{folder}"')
    else:
        lines.append("The frame is of neither game, so no claim uses it. Open it with workbench.open_frame.")
    return "\n".join(lines)


def _hour(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d*)?", text) or float(text) > 24:
        raise argparse.ArgumentTypeError(f"expected an hour from 0 to 24, such as 8.25, found {text!r}")
    return float(text)


def _note(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, found {text!r}")
    return name, value


def _span(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)-(\d+)", text)):
        raise argparse.ArgumentTypeError(f"expected FIRST-LAST, such as 100-2500, found {text!r}")
    return int(found[1]), int(found[2])
