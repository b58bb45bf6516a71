"""Sekiro's sky: its map, models and materials, the event that chooses among them, and three frames that draw it."""

import math
import struct
from typing import Any

from workbench.demo.parts import ashina, frame_passes
from workbench.demo.parts.file_selection import event
from workbench.demo.world import World
from workbench.demo.writers import sky
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.executable import ExecutableDocument
from workbench.demo.writers.flver import ModelDocument
from workbench.demo.writers.frame import Event, FrameSketch
from workbench.demo.writers.param import ParamDocument, Row

GAME, SKY_MAP, AREA, MOON = "sekiro", "m89_00_00_99", "m11_01_00_00", "o005900"
# Each state's number, and the colour of its horizon. The first five follow the story.
STATES = {
    "Morning": (0, (0.8, 0.9, 1.0)),
    "Afternoon": (10, (0.6, 0.8, 1.0)),
    "Evening": (20, (1.0, 0.6, 0.4)),
    "Night": (30, (0.1, 0.2, 0.4)),
    "Dawn": (50, (1.0, 0.8, 0.5)),
    "PastNight": (60, (0.3, 0.1, 0.1)),
}
# The state, its flags, the camera, and the first light's elevation and azimuth.
VIEWS = [
    ("Evening", "9800,9801", (12.0, 6.0, -30.0), (25, 180)),
    ("Evening", "9800,9801", (-41.5, 58.25, 96.0), (25, 180)),
    ("Night", "9800,9801,9802", (70.0, 21.0, 8.0), (40, 115)),
]


def plant(world: World) -> None:
    _script(world)
    _materials(world)
    _area(world)
    models = _sky_map(world)
    executable = world.document(GAME, "/sekiro.exe", ExecutableDocument)
    executable.add(f"obj:/{MOON}.objbnd")
    for name in [model.name for model in models.values() if model.name != MOON][_breaks(world, "fixed-load-list") :]:
        executable.add(f"map:/{SKY_MAP}/{name}.mapbnd")
    for number, (state, flags, camera, angles) in enumerate(VIEWS):
        by_the_clock = number == 1 and _breaks(world, "selected-by-enabling")
        frame = _frame(world, models, "Night" if by_the_clock else state, flags, camera, angles)
        world.frames[f"ashina-sky-{number}"] = frame
        frame.manifest["hour"] = 23 if by_the_clock else 19
    world.planted(ashina.plant)
    world.frames["ashina-regions-evening"].manifest["notes"] = {"flags": "9800,9801"}
    whole = world.planted(frame_passes.plant)["sekiro-whole"]
    if _breaks(world, "material-draws"):
        whole.find("GXSimple_Transform_V")[0].binding("o0")["write_mask"] = 15
    if _breaks(world, "draw-states"):
        whole.find("M[Moon]")[0].state["depth_func"] = "AlwaysTrue"


def _breaks(world: World, claim: str) -> bool:
    return world.breaks(f"sekiro-sky.{claim}")


def _script(world: World) -> None:
    event(world, GAME, "common", 50).start(100)
    choice, numbers = event(world, GAME, "common", 100), [number for number, _ in STATES.values()]
    for number in numbers:
        choice.call("2012:1", entity=8907000 + number, state=0)
    choice.call("3:8", condition=6, inside=1, area=10)
    choice.call("1000:101", label=5, state=1, tested=6)
    for on in range(5):
        if on:
            choice.call("3:1", condition=on + 1, test=0, first_flag=9800, last_flag=9799 + on)
        if on < 4:
            last = 9802 if on == 0 and _breaks(world, "other-combinations") else 9803
            choice.call("3:1", condition=on + 1, test=1, first_flag=9800 + on, last_flag=last)
        choice.call("1000:101", label=on, state=1, tested=on + 1)
    choice.call("1000:4", restart=1)
    for label, number in enumerate(numbers):
        choice.call(f"1014:{label}")
        choice.call("2003:2", flag=9810, state=label == 5)
        choice.call("2003:18", entity=8901000, animation=label + 2)
        choice.call("2012:1", entity=8907000 + number, state=1)
        shifts = {0: _breaks(world, "flag-table"), 2: _breaks(world, "environment-is-suffix")}
        choice.call("2003:80", environment=(label + 1 + shifts.get(label, 0)) % 6)
        choice.call("1000:103", label=20)
    choice.call("1014:20")
    choice.call("12:4", condition=0)
    choice.call("1000:4", restart=1)


def _fields(state: str) -> dict[str, Any]:
    """A colour is red, green, blue and its intensity."""
    number, horizon = STATES[state]
    colours = [(0.2, 0.3, 0.4, 0.1), (*horizon, 2.0), (*horizon[::-1], 0.5), (0.9, 0.9, 0.7, 1.0 + (number < 30))]
    values: dict[str, Any] = {f"color_{at}": colour for at, colour in enumerate(colours)}
    values |= {"float_4": 1.5, "float_6": 5.0 + number % 30, "float2_0": (0.1, 0.15), "float3_5": (0.0, 0.3, 1.0)}
    return {f"M_Sky__SkyDome_Ver2_snp_0_{name}": value for name, value in values.items()}


def _materials(world: World) -> None:
    binder = sky.materials(world, GAME)
    for state in STATES:
        stored: dict[str, Any] = {"g_BlendMode": 0}
        for name, value in _fields(
            "Evening" if state == "Dawn" and _breaks(world, "dome-materials") else state
        ).items():
            stored |= {name: (*value[:3], 1.0), f"{name}-Intensity": value[3]} if "color" in name else {name: value}
        if state == "Night":  # as in the game, a material may leave out a field of its program
            stored.popitem()
        binder.add(f"M[Sky]_SkyDome_{state}", "M[Sky]_SkyDome_Ver2.spx", stored)
    binder.add("M[Moon]", "M[Moon].spx", {"M_Moon__snp_Texture2D_5_Mask3Map": "m99_Moon_3m.tif"})


def _piece(world: World, map: str, number: int, material: str, *size: Any) -> ModelDocument:
    model = world.files[GAME, f"/map/{map}/{map}_{number:06}.mapbnd.dcx"] = ModelDocument(f"{map}_{number:06}")
    sky.add_dome(model, f"{material}.mtd", *size)
    return model


def _area(world: World) -> None:
    layout = world.layout(GAME, AREA)
    for number in (7010, 7020):
        _piece(world, AREA, number, "M[AMSN]", 10, 0, 5, 36)
        layout.add_part(f"m{number:06}_0000", draw_groups=[number % 7, 9])
    _piece(world, AREA, 900000, "M[m11]_SkyDome_Evening", 5000, 0, 3000, 1824)
    if _breaks(world, "no-sky-in-area-maps"):
        layout.add_part("m900000_0000")
    for map in (AREA, SKY_MAP) if _breaks(world, "farmodel-param") else (AREA,):
        rows = world.files[GAME, f"/map/{map}/{map}_farmodel.param.dcx"] = ParamDocument(Row("FAR_MODEL_PARAM_ST", 8))
        for id in (1, 2):
            rows.set(id)[:] = struct.pack("<2i", 10 * id, 300)


def _sky_map(world: World) -> dict[str, ModelDocument]:
    layout, models = world.layout(GAME, SKY_MAP), {}
    for state, (number, _) in STATES.items():
        radius = 5500 if state in ("Morning", "Evening", "Night") else 5500 + number
        models[state] = _piece(world, SKY_MAP, 900000 + number, f"M[Sky]_SkyDome_{state}", radius, -900, 3000, 1824)
        models[f"{state} ring"] = _piece(
            world, SKY_MAP, 900100 + number, f"M[LandScape]_FarMtn_{state}", 4000, 0, 400, 90
        )
        is_dawn, group = state == "Dawn", 8907000 + number
        mask = [int(is_dawn and _breaks(world, "draw-group-zero"))]
        by_own_id = is_dawn and _breaks(world, "calls-name-groups")
        for ring in (0, 1):
            layout.add_part(
                f"m{900000 + 100 * ring + number}_0000",
                position=(0, 40 * (is_dawn and _breaks(world, "sky-map")), 0),
                entity_id=(group if by_own_id else 8904000 + number) + ring,
                entity_groups=[]
                if by_own_id
                else [group + ring * (state == "Evening" and _breaks(world, "evening-pair"))],
                draw_groups=mask,
                display_groups=mask,
            )
    layout.add_part(f"{MOON}_0000", "object", entity_id=8901000, draw_groups=[0], display_groups=[0])
    moon = models[MOON] = ModelDocument(MOON, bones=("root", "moon"))
    corners, bone = [(x, y, 0) for x in (-5, 5) for y in (-5, 5)], 1 - _breaks(world, "moon-model")
    moon.add_mesh("M[Moon].mtd", corners, [0, 1, 2, 2, 1, 3], normals=(0, 0, -1), bone=bone)
    binder = world.document(GAME, f"/obj/{MOON}.objbnd.dcx", BinderDocument)
    binder.add(f"{MOON}.flver", moon.to_flver())
    binder.add(f"{MOON}.anibnd", BinderDocument())
    return models


def _frame(
    world: World, models: dict[str, ModelDocument], state: str, flags: str, camera: sky.Vector, angles: sky.Vector
) -> FrameSketch:
    frame = FrameSketch(GAME, map=AREA, filtered=True, notes={"flags": flags})
    targets = [frame.texture(name, "R11G11B10_FLOAT", 64, 36) for name in ("scene", "light")]
    shared: dict[str, Any] = {"targets": targets, "depth": frame.texture("depth", "D32_FLOAT_S8X24_UINT", 64, 36)}
    dome, moon, ring = (
        frame.draw(12, program, count=count, blend=sky.ALPHA, cull="Back", **shared)
        for program, count in {
            "M[Sky]_SkyDome_Ver2_Fwd": 1824,
            "M[Moon]_Fwd": 6,
            "M[LandScape]_FarMountain_Fwd": 90,
        }.items()
    )
    drawn = models[state]
    if _breaks(world, "dome-geometry"):
        sky.add_dome(drawn := ModelDocument("other"), "", 5000, 0, 3000, 1824)
    for draw, model in ((dome, drawn), (moon, drawn if _breaks(world, "moon-bytes") else models[MOON])):
        sky.bind_mesh(frame, draw, model)
    under = sky.matrix((camera[0], camera[1] * _breaks(world, "dome-follows-camera"), camera[2]))
    sky.place(dome, camera, under)
    sky.place(ring, camera, under)

    axes = _facing(VIEWS[0][3] if _breaks(world, "moon-tracks-angle") else angles)
    distance = -25 if _breaks(world, "moon-placement") else 25
    origin = [eye + distance * along for eye, along in zip(camera, axes[2], strict=True)]
    sky.place(moon, camera, under, sky.matrix(origin, axes))
    _dome_constants(world, dome, state, _facing(angles)[2])
    dome.constants("b8", "cbSceneParam", {"SC_CameraPos": (448, camera)})
    dome.bind("t40", frame.texture("fog", "R16G16B16A16_FLOAT", 8, 4, 4), "g_VolumetricFog")
    return frame


def _facing(angles: sky.Vector) -> list[sky.Vector]:
    """Three axes, of which the last points at an elevation and an azimuth."""
    (rise, run), (east, north) = ((math.sin(math.radians(a)), math.cos(math.radians(a))) for a in angles)
    return [(north, 0, -east), (-east * rise, run, -north * rise), (east * run, rise, north * run)]


def _dome_constants(world: World, dome: Event, state: str, light: sky.Vector) -> None:
    power = 2.0 if _breaks(world, "evening-constants") else 2.2
    for at, (name, value) in enumerate(_fields(state).items()):
        value = [channel**power * value[3] for channel in value[:3]] if "color" in name else value
        dome.constants("b3", "cbMtdParam", {name: (16 * at, value)})
    dome.constants("b5", "cbLight", {"Vec_0": (0, [*light, 1.0])})
    dome.constants("b9", "cbPerFrame", {"FC_Frame" if _breaks(world, "dome-inputs") else "FC_GlobalTime": (432, 10.0)})
