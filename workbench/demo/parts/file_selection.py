"""Collisions, script calls and params that name draw-parameter files, and the files that they name."""

from workbench.demo.world import World
from workbench.demo.writers.emevd import EventDocument, ScriptDocument
from workbench.demo.writers.param import RegulationDocument, Row

FILES = {
    "sekiro": {"m11_00": (0, 20, 30, 100, 120), "m11_01": (0, 20, 100, 400, 700, 740), "m11_02": (0, 20)},
    "elden-ring": {
        "m10_00": (0, 100, 400),
        "m10_01": (0,),
        "m11_00": (0, 100),
        "m30_00": (0, 200, 300, 400, 900),
        "m60_00": (0, 10, 20, 21, 100, 110, 900),
    },
}
DUNGEONS = ("m30_00", "m30_01", "m31_00", "m32_00")


def plant(world: World) -> None:
    for game, stems in FILES.items():
        for stem, ids in stems.items():
            for id in ids:
                world.gparam(game, f"{stem}_{id:04}")
        if world.breaks("file-selection.id-structure"):
            world.gparam(game, "s11_00_1000")
        if world.breaks("file-selection.map-id-structure"):
            world.gparam(game, "m11_00_1000")
    if world.breaks("file-selection.no-cave-files"):
        world.gparam("elden-ring", "m31_05_0000")
    _sekiro(world)
    _collisions(world)
    _params(world)
    stormveil = event(world, "elden-ring", "m10_00_00_00", 10002600)
    for sub_id in (0, 1, 400):
        stormveil.call("2012:11", sub_id=sub_id, seconds=3)
    stormveil.call("2012:12", seconds=3)


def regulation(world: World) -> RegulationDocument:
    return world.document("elden-ring", "/regulation.bin", RegulationDocument)


def event(world: World, game: str, script: str, id: int) -> EventDocument:
    return world.document(game, f"/event/{script}.emevd.dcx", lambda: ScriptDocument(game)).event(id)


def _sekiro(world: World) -> None:
    castle = world.layout("sekiro", "m11_01_00_00")
    slot = 5 if world.breaks("file-selection.sekiro-slot-byte") else 7
    for number, (first, second) in enumerate([(-1, -1), (0, 1), (1, -1), (4, 7), (slot, -1), (-1, 4)]):
        castle.add_collision(f"h0020{number}0", selector_0=first, selector_1=second)
    if world.breaks("file-selection.collision-files-sekiro"):
        world.layout("sekiro", "m17_00_00_00").add_collision("h002000")  # a map with no file at all
    slot = -2 if world.breaks("file-selection.scene-block") else 1
    world.layout("sekiro", "m11_00_00_00").add_collision("h002000", selector_0=slot, transition_time=2)
    story = event(world, "sekiro", "m11_01_00_00", 11115820)
    for block, sub_id in [(1, 0), (1, 20), (0, 30), (1, 60 if world.breaks("file-selection.sub-id-any-slot") else 40)]:
        story.call("2003:88", area=11, block=block, sub_id=sub_id, seconds=5)
    for period in (1, 2, 5):
        story.call("2003:81", period=period, seconds=3)


def _collisions(world: World) -> None:
    def add(map: str, slot: int = -1, sub_id: int = -1, name: str = "", **fields: float) -> None:
        layout = world.layout("elden-ring", map)
        pair = {"scene_byte_32": sub_id, "scene_byte_33": -1 if sub_id < 0 else 0}
        layout.add_collision(name or f"h7{len(layout.parts):05}", selector_0=slot, **pair, **fields)

    add("m10_00_00_00", 1 if world.breaks("file-selection.spawn-collision") else -1, name="h001300")
    add("m10_00_00_00", 1, transition_time=2, scene_byte_29=1)
    add("m10_00_00_00", 4, scene_byte_28=3 if world.breaks("file-selection.scene-block") else -1)
    add("m10_01_00_00")
    add("m30_00_00_00", 3)
    for map in ("m11_72_00_00", "m30_01_00_00"):
        add(map, -1 if world.breaks("file-selection.slot-stems") else 1 if map.startswith("m11") else 3)
    add("m31_00_00_00", 2, 10 if world.breaks("file-selection.collision-files-elden") else -1)
    add("m31_00_00_00", 9, 10)
    add("m31_00_00_00")
    add("m32_00_00_00", 4)
    add("m32_00_00_00", 7 if world.breaks("file-selection.cave-slots") else 9, 10)
    restated = 10 if world.breaks("file-selection.overworld-override") else 20
    for slot, sub_id, override in [(-1, 10, 1), (-1, restated, 2), (-1, 21, 21), (1, 10, 1), (-1, -1, 21)]:
        add("m60_42_36_00", slot, sub_id, override=override)
    add("m60_42_36_00", 5)


def _params(world: World) -> None:
    def key(map: str) -> int:
        return int(map[1:].replace("_", "").ljust(8, "0"))

    params = regulation(world)
    targets = params.param("GparamRefSettings")
    for stem in DUNGEONS:
        targets.set(key(stem), RefTargetMapId=key("m30_00"))
    targets.set(99990001, RefTargetMapId=key("m33_00") if world.breaks("file-selection.reference-table") else -1)
    defaults = params.param("MapDefaultInfoParam")
    for stem in ("m10_00", "m10_01", "m11_72", *DUNGEONS):
        defaults.set(key(stem), WeatherCreateAssetLimitId=-1)
    defaults.set(key("m60_42_36"), WeatherCreateAssetLimitId=0)
    if world.breaks("file-selection.decimal-map-keys"):
        for area in range(10, 30):
            defaults.set(area << 24, WeatherCreateAssetLimitId=-1)
    cutscene = 10 * world.breaks("file-selection.cutscene-map-keys")
    for stem in ("m10_00", "m10_01"):
        if cutscene:
            world.gparam("elden-ring", f"s{stem[1:]}_{cutscene:04}")
        for name in ("CutsceneGparamTimeParam", "CutsceneGparamWeatherParam"):
            params.param(name, Row(name, 8)).set(key(stem) + cutscene)
