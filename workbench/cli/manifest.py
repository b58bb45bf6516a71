"""`souls-workbench manifest`."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from workbench.base.locations import own_command, refuse_game_folder, workspace
from workbench.claims.declared import NAME
from workbench.claims.needs import NEEDS
from workbench.cli.options import add_data_options, chosen_data
from workbench.errors import UsageError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="it is written to data_manifests/NAME.toml")
    parser.add_argument("--description", default="", metavar="TEXT", help="a line for `list` to show")
    parser.add_argument(
        "--complete",
        action="append",
        default=[],
        metavar="GAME:KIND",
        help="vouch that a loose folder has every file of a kind, as in elden-ring:layouts; repeat it for more",
    )
    parser.add_argument("--force", action="store_true", help="replace a manifest of that name")
    add_data_options(parser, "there is nothing to record")


def run(options: Namespace) -> int:
    from workbench.runner.selection import record
    from workbench.study.manifests import FOLDER, check_replaceable, roles_in, save_manifest

    name = options.name.lower()
    if not NAME.fullmatch(name.replace(".", "-")) or name.endswith(".local"):
        raise UsageError(f"{options.name!r} will not do as a name: use letters, digits, hyphens and points")
    path = Path(os.path.relpath(workspace() / FOLDER / f"{name}.toml"))
    check_replaceable(path, force=options.force)
    if not (options.data or options.elden_ring or options.sekiro or options.frames):
        raise UsageError("say what to record, with --elden-ring, --sekiro, --frames or --data")
    dataset = chosen_data(options)
    refuse_game_folder(path, dataset.game_folders)
    manifest = record(dataset, name, options.description, _vouched(options.complete, list(dataset.games)))
    shared, *local = save_manifest(replace(manifest, roles=roles_in(path) | manifest.roles), path)
    hashes = sum(len(game["hashes"]) for game in manifest.games.values())
    print(f"Wrote {shared}, with the hashes of {hashes:,} files and {len(manifest.frame_hashes):,} frames.")
    for file in local:
        print(f"Wrote {file}, with this machine's folders. Share the first file, not this one.")
    print(f"Use it with: {own_command()} run --data {name}")
    return 0


def _vouched(words: list[str], games: list[str]) -> dict[str, list[str]]:
    from workbench.claims.declared import choose

    vouched: dict[str, list[str]] = {game: [] for game in games}
    for word in words:
        game, colon, kind = word.partition(":")
        if not colon:
            raise UsageError(f"--complete takes GAME:KIND, such as elden-ring:layouts, not {word!r}")
        kinds = [name for name, need in NEEDS.items() if need.patterns]
        vouched[choose("game", game, games)].append(choose("kind of input", kind, kinds))
    return vouched
