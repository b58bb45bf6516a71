"""`slim`: write a frame that can be sent to others."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.base.games import GAMES
from workbench.cli.installed_names import InstalledNames, add_install_options, installed_names


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("frame", type=Path, metavar="FRAME", help="a frame folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    add_install_options(parser)


def run(options: Namespace) -> int:
    from workbench.frames import open_frame
    from workbench.frames.slim import write_slim

    frame, found = open_frame(options.frame), InstalledNames({}, False)
    if frame.game in GAMES and (frame.programs["named_by"] == "").any():
        found = installed_names(frame.game, options)
    written = write_slim(frame, options.out, found.names, all_names=found.is_complete)
    size = sum(file.stat().st_size for file in options.out.iterdir())
    print(f"Wrote {options.out}: {written.events:,} events in {size / 1e6:.2f} MB. Zip the folder to send it.")
    before, after = frame.manifest, open_frame(options.out).manifest
    lost = [name for name in ("label", "build", "map") if getattr(before, name) and not getattr(after, name)]
    if lost := lost + [f"the note {name}" for name in before.notes if name not in after.notes]:
        print(f"Left out, as free text: {', '.join(lost)}.")
    if unnamed := written.unnamed_programs:
        print(f"{unnamed:,} programs have no name. A check that looks for one of them will need the game's folder.")
    return 0
