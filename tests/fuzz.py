"""Coverage-guided fuzzing of our parsers and of the tables built on them. Needs Linux and `pip install atheris`.

python tests/fuzz.py [TARGET ...] [--seconds 30] [--out DIR]

Each target runs in a process of its own, under a cap on memory and on the time of one input. Anything but one of our
errors is a finding, and its input is saved. Real files join the seeds if SOULS_WORKBENCH_CORPUS is set.
"""

import argparse
import contextlib
import functools
import importlib
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

if __name__ == "__main__":
    import atheris

    instrumented = atheris.instrument_imports(include=["workbench"], enable_loader_override=False)
else:
    instrumented = contextlib.nullcontext()

with instrumented:
    import workbench.formats.constant_layout
    import workbench.game.texture_arrays  # noqa: F401
    from workbench.claims import evidence
    from workbench.errors import FormatError, WorkbenchError
    from workbench.formats import bhd5, binder, dcx, dds, dxbc, dxil, executable, oodle, paramdef, tagfile, tpf
    from workbench.formats.collision_mesh import read_collision
    from workbench.frames import open_frame
    from workbench.game import Game
    from workbench.game.catalogue import Catalogue
    from workbench.game.sources import matching
    from workbench.programs.dxbc_listing import listing
    from workbench.programs.dxbc_reads import constant_loads
    from workbench.programs.execute_textures import Sampler
    from workbench.programs.form import COORDINATES
    from workbench.programs.program import Program

import numpy as np
from executables import executable as sample_executable

from workbench.demo.writers import archive, havok
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.materials import MaterialsDocument
from workbench.demo.writers.param import RegulationDocument
from workbench.demo.writers.textures import VolumeInfoDocument

MEGABYTES, SECONDS_PER_INPUT, LARGEST_SEED = 2048, 10, 1 << 16
PROGRAMS = Path(__file__).parent / "programs"
ODD_VALUES = [None, True, -1, 0, 1, 5, 1 << 16, 1 << 31, 1 << 70, 10**400, 0.5, float("nan"), "", "ps", [], [[]], {}]


class Target(NamedTuple):
    read: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]
    real: str = ""  # a pattern of files in the corpus


class Files(dict):
    """A layer of a game that lies in memory."""

    label, origin, has, read = "memory", "synthetic", dict.__contains__, dict.__getitem__

    def matching(self, pattern):
        return matching(sorted(self), pattern)


def sample(module, name):
    """What a test module builds with the demo's writers."""
    return getattr(importlib.import_module(module if "." in module else f"formats.test_{module}"), name)


def each(subject, *questions):
    """Ask every question, since one that is refused must not hide what the next does. Raises the first refusal."""
    refusals = []
    for question in questions:
        try:
            question(subject)
        except WorkbenchError as error:
            refusals.append(error)
    if refusals:
        raise FormatError(str(refusals[0]))


def in_game(game, path, *questions, beside=dict):
    return lambda data: each(Game(game, Catalogue(game, overlays=[Files(beside() | {path: data})])), *questions)


def layouts(game):
    questions = Game.env_boxes, Game.env_points, Game.collisions, Game.parts
    read = in_game(game, "/map/mapstudio/m10_00_00_00.msb.dcx", *questions)
    return Target(read, lambda: [sample("msb", "sample")(game)], f"{game}/map/mapstudio/*")


def materials(game):
    def seeds():
        document.add("M[Sky]", "sky.spx", sample("materials", "VALUES"))
        return [document.to_bytes()]

    document = MaterialsDocument(game)
    return Target(in_game(game, document.path, Game.materials), seeds)


def packages(game):
    def texels(opened):
        return opened.volumes("m10_00", 3, group=250), opened.cube("m10_00", 3, group=250)

    def read(data):
        in_game(game, document().path, lambda opened: opened.textures("m10_00"), texels)(data)

    document = functools.cache(lambda: sample("tpf", "package")(game))
    return Target(read, lambda: [document().to_bytes()])


def indexes(game):
    def read(index):
        for cipher in filter(None, bhd5.read_entries(index, bhd5.VARIANTS[game])["cipher"].tolist()):
            bhd5.decrypt_body(bytes(400), index, cipher)

    def seeds():
        with tempfile.TemporaryDirectory() as folder:
            archive.write_archive(Path(folder), game, "data1", [(f"/a/{n}", bytes(400)) for n in range(6)])
            return [Path(folder, "Data1.bhd").read_bytes()]

    return Target(read, seeds)


def regulation():
    document = RegulationDocument()
    for id in (0, 10):
        document.param("WeatherParam").set(id, GparamId=id)
    return [document.to_binder().to_bytes()]


def volume_info():
    document = VolumeInfoDocument("m10_00_00_00", "high")
    document.add(250, 3, (1, 2, 3, 4))
    return [document.to_bytes()]


def read_definition(data):
    layout = paramdef.read_paramdef(data, 11210015)
    paramdef.read_columns(np.ones((2, layout.row_size), np.uint8), layout)


def mesh():
    body = sample("collision_mesh", "TRIANGLE")
    return [havok.Tagfile([body, havok.Body(body.vertices * 9, body.triangles, shape="extern")]).to_bytes()]


@functools.cache
def mesh_types():
    return tagfile.read_compendium(havok.compendium())


@functools.cache
def collision_binder():
    document = BinderDocument()
    document.add("h60_32_40_00.compendium", havok.compendium())
    document.add("h60_32_40_00_324000.hkx", mesh()[0])
    return document.to_split_bytes()


def program():
    return sample("dxbc", "container")(RDEF=sample("dxbc", "definitions")())


def ask_program(data):
    opened = Program(data)
    return opened.listing(), opened.constant_reads, opened.literals, opened.accesses, opened.compare(opened)


def anything(resource):
    """Something of the right shape to bind."""
    if resource.role == "sampler":
        return Sampler(compare="less")
    return np.ones([6] * (len(COORDINATES.get(resource.kind, ())) + ("ms" in resource.kind)) + [4], np.float32)


def run_program(data):
    opened = Program(data)
    opened.run(size=(2, 2) if opened.stage == "pixel" else None, default=0.5, max_iterations=8, recorded=anything)


def read_dxbc(data):
    each(data, constant_loads, listing, run_program)


def bundle():
    inner, outer = BinderDocument(), BinderDocument()
    inner.add("Sky_Fwd.ppo", program())
    outer.add("Sky.shaderbdle", inner)
    return [outer.to_bytes()]


@functools.cache
def frame_folder():
    scratch = tempfile.TemporaryDirectory()
    folder = sample("frames.conftest", "small_sketch")(hour=8.5).write(Path(scratch.name, "gate"))
    return scratch, folder, json.dumps({file.name: json.loads(file.read_bytes()) for file in folder.glob("*.json")})


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def read_frame(edits):
    """Flipped bits seldom leave JSON, so every three bytes are an edit: a place, and what it gets in exchange."""
    _, folder, text = frame_folder()
    files = json.loads(text)
    found = [place for stored in files.values() for place in places(stored)]
    for low, high, choice in zip(edits[0:12:3], edits[1::3], edits[2::3], strict=False):
        (node, key), (other, other_key) = found[(high << 8 | low) % len(found)], found[(low + choice) % len(found)]
        with contextlib.suppress(LookupError):
            if choice < 32:
                del node[key]
            elif choice < 255:
                value = ODD_VALUES[choice % len(ODD_VALUES)] if choice < 224 else other[other_key]
                node[key] = json.loads(json.dumps(value))
    for name, stored in files.items():
        (folder / name).write_text(json.dumps(stored), encoding="utf-8")
    each(
        open_frame(folder),
        lambda frame: (repr(frame), frame.events, frame.passes, frame.programs, frame.resources, frame.bindings),
        lambda frame: (frame.graph, frame.upstream(7, covered=True)),
        lambda frame: (frame.layout(), frame.constants(), frame.constant("taps[1]"), frame.value(2, "world")),
        lambda frame: (frame.texture(5, "o0"), frame.words(5, "o0"), frame.buffer(2, "vb0", "u1")),
        lambda frame: (frame.texture(3, "u1"), frame.words(3, "u1"), frame.fingerprint(4, "g_Volume")),
    )


_TERRAIN = "/map/m60/m60_32_40_00/h60_32_40_00"
TARGETS = {
    "dcx": Target(
        dcx.decompress,
        lambda: [compress(b"plain text " * 30, codec) for codec in ("DFLT", "ZSTD", "KRAK")],
        "sekiro/param/drawparam/*",
    ),
    "lzb16": Target(
        lambda data: oodle._append_lzb16(bytearray(), data[2:], int.from_bytes(data[:2], "little") % 0x4000 + 1),
        lambda: [b"\x04\0\x01a\x01\0"],
    ),
    "gparam": Target(
        in_game(
            "sekiro",
            "/param/drawparam/m11_00_0000.gparam.dcx",
            *(Game.gparams, Game.gparam_files, Game.gparam_groups, Game.gparam_fields, Game.gparam_ids),
            lambda game: game.gparam_at([0, 13.5]),
        ),
        lambda: [sample("gparam", "sample")(version) for version in (5, 3)],
        "*/param/drawparam/*",
    ),
    "msb-sekiro": layouts("sekiro"),
    "msb-elden-ring": layouts("elden-ring"),
    "binder": Target(
        lambda data: [member.read() for member in binder.read_binder(data).matching("*")],
        lambda: [sample("binder", "document")().to_bytes()],
        "loose/**/*bnd.dcx",
    ),
    "split-binder": Target(
        in_game(
            "elden-ring",
            f"{_TERRAIN}.hkxbhd",
            lambda game: game.collision_mesh("m60_32_40_00"),
            beside=lambda: {f"{_TERRAIN}.hkxbdt": collision_binder()[1]},
        ),
        lambda: [collision_binder()[0]],
    ),
    "terrain": Target(
        in_game(
            "elden-ring",
            f"{_TERRAIN}.hkxbdt",
            lambda game: game.height_field("m60_08_10_02", cell=32),
            beside=lambda: {f"{_TERRAIN}.hkxbhd": collision_binder()[0]},
        ),
        lambda: [collision_binder()[1]],
    ),
    "tpf": Target(
        lambda data: [entry.read().decode() for entry in tpf.read_package(data)],
        lambda: [sample("tpf", "package")("sekiro").to_bytes()],
    ),
    "dds": Target(lambda data: dds.read_dds(data).decode(), lambda: [sample("dds", "cube")().to_bytes()]),
    "package-sekiro": packages("sekiro"),
    "package-elden-ring": packages("elden-ring"),
    "ivinfo": Target(in_game("elden-ring", "/map/m10/m10_00_00_00_high.ivinfobnd.dcx", Game.volume_info), volume_info),
    "params": Target(
        in_game("elden-ring", "/regulation.bin", Game.build, Game.param_names, lambda game: game.param("WeatherParam")),
        regulation,
    ),
    "paramdef": Target(
        read_definition,
        lambda: [sample("paramdef", "definition")("u8 a:1", "fixstr b[4]", 'Def="f32 c" FirstVersion="1"')],
        "paramdefs/**/*.xml",
    ),
    "emevd": Target(
        in_game(
            "sekiro",
            "/event/common.emevd.dcx",
            Game.instructions,
            lambda game: (game.calls("2003:81"), game.started_calls("2003:81"), game.event("common", 7)),
        ),
        lambda: [sample("emevd", "sample")()],
        "sekiro/event/*",
    ),
    "bhd5-sekiro": indexes("sekiro"),
    "bhd5-elden-ring": indexes("elden-ring"),
    "compendium": Target(
        lambda data: read_collision(mesh()[0], tagfile.read_compendium(data)), lambda: [havok.compendium()]
    ),
    "mesh": Target(lambda data: read_collision(data, mesh_types()), mesh),
    "flver": Target(
        in_game("sekiro", "/obj/o005900.objbnd.dcx", lambda game: game.meshes("/obj/*")),
        lambda: [sample("flver", "moon")().to_bytes()],
        "loose/*.mapbnd.dcx",
    ),
    "mtd": materials("sekiro"),
    "matbin": materials("elden-ring"),
    "dxbc": Target(dxbc.reflect, lambda: [program()], "loose/gpu/*.dxil"),
    "dxil": Target(dxil.reflect, lambda: [sample("dxil", "light_module")()]),
    "dxil-code": Target(ask_program, lambda: [file.read_bytes() for file in sorted(PROGRAMS.glob("*/*.dxil"))]),
    "bundle": Target(in_game("sekiro", "/shader/a.shaderbdlebnd.dcx", Game.programs), bundle),
    "dxbc-code": Target(
        read_dxbc, lambda: [file.read_bytes() for file in sorted(PROGRAMS.glob("*/*.dxbc"))], "programs/dxbc/*.dxbc"
    ),
    "executable": Target(executable.product_version, lambda: [sample_executable(1, 6, 0)]),
    "heights": Target(
        in_game(
            "elden-ring",
            "/map/m60/m60_08_10_02/m60_08_10_02.heights.npz",
            lambda game: game.height_field("m60_08_10_02"),
        ),
        lambda: [sample("heights", "npz")()],
    ),
    "frame": Target(read_frame, lambda: [b"\x07\x00\xff\x20\x01\xff\x90\x00\xff"]),
}


def real_seeds(name):
    corpus, pattern = os.environ.get("SOULS_WORKBENCH_CORPUS"), TARGETS[name].real
    files = sorted(Path(corpus).glob(pattern), key=lambda file: file.stat().st_size) if corpus and pattern else []
    seeds = [file.read_bytes() for file in files[:: len(files) // 12 + 1]]
    return [seed for seed in (seeds if name == "dcx" else map(dcx.decompress, seeds)) if len(seed) <= LARGEST_SEED]


def fuzz(name, seconds, out):
    def attempt(data):
        evidence.start_afresh()
        with contextlib.suppress(WorkbenchError):
            TARGETS[name].read(data)

    warnings.simplefilter("ignore")
    (out / name).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name].seeds() + real_seeds(name)):
        (out / name / f"seed-{number}").write_bytes(seed)
    caps = [f"-max_total_time={seconds}", f"-timeout={SECONDS_PER_INPUT}", f"-rss_limit_mb={MEGABYTES}"]
    atheris.Setup([sys.argv[0], *caps, f"-artifact_prefix={out / name}-", str(out / name)], attempt)
    atheris.Fuzz()


def _main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--out", type=Path, default=Path("runs/fuzz"), help="for the inputs, findings and logs")
    options = parser.parse_args()
    if len(options.targets) == 1:
        fuzz(options.targets[0], options.seconds, options.out)
    options.out.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in options.targets or TARGETS:
        command = [sys.executable, __file__, name, f"--seconds={options.seconds}", f"--out={options.out}"]
        with (options.out / f"{name}.log").open("wb") as log:
            code = subprocess.run(command, stdout=log, stderr=log).returncode
        print(f"{name}: {f'see {log.name}' if code else 'nothing found'}", flush=True)
        failed |= bool(code)
    sys.exit(failed)


if __name__ == "__main__":
    _main()
