"""A second demo scene, as a user's first capture might be: one frame of each game, and little of it as on the page.

The demo's parts each plant a small frame. Here they are planted for one hour and one view, and put into a whole frame.
Then come other variants of programs, other slots wherever the pages give none, and passes that the pages do not list.
No map, hour or story flag is noted.

python tests/awkward.py [ANALYSIS ...] prints the results that need a frame and do not hold.
"""

import contextlib
import copy
import sys
import tempfile
from pathlib import Path
from unittest import mock

from workbench.base.patterns import matcher
from workbench.demo import build
from workbench.demo.parts import ashina_shading, elden_sky, exposure, frame_passes, glow, stormveil
from workbench.demo.writers import sky
from workbench.study.datasets import Data

RING_VIEW, SEKIRO_VIEW = (172, 72), (250, 106)  # a wide screen, and sizes that do not halve evenly
HOUR = 8.12  # of the demo's first light sets at Stormveil
VARIANTS = {
    "elden-ring": {
        "GXLightAcc_DDirLightShadowed1": "GXLightAcc_DDirLightShadowed1_Cloud",
        "GXScreenSpaceCascadedShadow_PCF9": "GXScreenSpaceCascadedShadow_Soft",
        "GXLightAcc_DPointLightShadowed1": "GXLightAcc_DPointLightShadowed2",
        "ScreenSpaceAO2_SeparatedReProj": "ScreenSpaceAO2_ReProj",
        "SampleBilateralDepthBlurTwo3": "SampleBilateralDepthBlurTwo1",
        "GXFfxSprite": "StandardParticle_VFX_Glow",
        "M[Clouds9]_FwdSdw": "M[Clouds9]_Fwd",
        "TempAA[StencilMask]": "TempAA",
    },
    "sekiro": {
        "GXLightAcc_DDirLightShadowed1": "GXLightAcc_DDirLight1",
        "GXScreenSpaceCascadedShadow_PCF9": "GXScreenSpaceCascadedShadow_PCF4_Fade",
        "ToneMap_Blend2Dto3DLUTCS": "ToneMap_Copy2Dto3DLUTCS",
        "GXFfxSprite": "GXFfxtessellateSoftMultiTextureGlowD",
        "M[Sky]_SkyDome_Ver2": "M[Sky]_SkyDome_Ver2_0_FwdSSdw",
        "M[Moon]": "M[Moon]_FwdSSdw",
    },
}
# The registers that the wiki gives, by program. Every other one is moved.
STATED = {
    "*": "b8 b9",
    "M[*": "b5",
    "GXEnvMapRegion[*": "b3 t3 " + " ".join(f"t{slot}" for slot in range(25, 35)),
    "GXEnvMapRegion_Copy*": "t0 t1 " + " ".join(f"u{slot}" for slot in range(8)),
    "GXLightDeferredAO*": "b0 t3 t5 t7 t32 t39 t44",
    "GXLightAcc_D*": "b5 t7 t32",
    "GXScreenSpaceCascaded*": "t32",
    "GXLightOrganize*": "u0 u1",
    "ToneMap_*": "b1",
    "ToneMap_Adapted*": "t4",
}
MOVED_BY = {"cb": ("b", 10), "srv": ("t", 60), "uav": ("u", 3)}


@contextlib.contextmanager
def written(world):
    with tempfile.TemporaryDirectory() as folder:
        build.write_world(world, Path(folder))
        yield Data(build.dataset_in(Path(folder)))


def awkward_world():
    world = _for_one_hour_and_view()
    world.frames = {"ring": _elden_ring(world.frames), "castle": _sekiro(world.frames)}
    for frame in world.frames.values():
        _add_passes(frame)
        _move_slots(frame)
        rename_programs(frame, VARIANTS[frame.game])
        rename_first_vector(frame)
    return world


def _for_one_hour_and_view():
    scenes = frame_passes.SCENES | {
        "elden-ring-whole-small": frame_passes.Scene("elden-ring", RING_VIEW, "Ewl", "R8G8B8A8_UNORM"),
        "sekiro-whole": frame_passes.Scene("sekiro", SEKIRO_VIEW, "Sw"),
    }
    with (
        mock.patch.object(frame_passes, "SCENES", scenes),
        mock.patch.object(glow, "SIZES", [tuple(-(-side >> level) for side in RING_VIEW) for level in range(6)]),
        mock.patch.multiple(elden_sky, WIDTH=RING_VIEW[0], HEIGHT=RING_VIEW[1]),
        mock.patch.multiple(ashina_shading, WIDTH=SEKIRO_VIEW[0], HEIGHT=SEKIRO_VIEW[1]),
        mock.patch.object(stormveil, "SHOTS", (stormveil.Shot((8, 60 * (HOUR - 8))), *stormveil.SHOTS[1:2])),
        mock.patch.object(exposure, "HOUR", HOUR),
    ):
        return build.grow()


def rename_programs(frame, names):
    for event in frame.events:
        if event.names.get(event.stage) in names:
            event.program = event.names[event.stage] = names[event.names[event.stage]]


def rename_first_vector(frame):
    """Forward programs declare one light set, with no struct round it, and call its first row FC_DirLightVec_0."""
    for block in (block for event in frame.find("M[*") for block in event._blocks.values()):
        if block["name"] == "cbLight":
            members = block["fields"][0].get("members", block["fields"])
            block["fields"] = [field | {"name": "FC_DirLight" + field["name"]} for field in members]


def _elden_ring(frames):
    whole = frames["elden-ring-whole-small"]
    regions = next(frame for name, frame in frames.items() if name.startswith("stormveil-regions"))
    _replace(whole, regions, "GXEnvMapRegion*", {"specular light": "ambient0", "diffuse light": "ambient1"})
    sun, lights = whole.find("GXLightAcc_DDir*")[0], frames["stormveil-lights-0"].events[0]
    _copy_blocks(sun, lights, "cbLight")
    sun.constants("b9", "cbPerFrame", {"FC_TimeOfDay": (436, HOUR)})
    sun.constants("b8", "cbSceneParam", {"SC_VolumeFogLightDir": (1200, _floats(lights, "b8", 1200, 3))})
    for program in ("OutputColor", "M[Clouds9]*", "GXVolumetricFog_SceneComposite", "GXFogVolume_Composite"):
        _merge(whole, frames["gate-sky-0"], program)
    sky.place(whole.find("M[Water]*")[0], elden_sky.CAMERAS[0], sky.matrix((40, 2, 9)))
    _merge(whole, frames["stormveil-meter-0"], "ToneMap_Tabled*")
    _merge(whole, frames["stormveil-meter-0"], "ToneMap_Adapted*")
    levels = {"glow 0": "glow"} | {f"glow {level}": f"glow/{1 << level}" for level in range(1, 6)}
    for program in ("EmissiveToGlowPS", "Sample13Weight", "GlowCompositeSinglePS"):
        _replace(whole, frames["elden-ring-glow"], program, levels)
    _merge(whole, frames["elden-ring-glow"], "ToneMap_BloomCompositeSinglePS")
    whole.find("ToneMap_Tabled*")[0].constants("b0", "cbToneMap", {"g_GlareLuminance": (112, [1.0, 0.0, 0.0, 0.0])})
    for binding in (binding for event in whole.events for binding in event.bindings.get("cb", ())):
        if binding["name"] == "cbPerFrame":
            binding["resource"] = whole.resources["per-frame"]
    return whole


def _sekiro(frames):
    whole, regions = frames["sekiro-whole"], frames["ashina-regions-evening"]
    shared = {"specular light": "ambient0", "diffuse light": "ambient1", "scene": "scene", "light": "light"}
    shared |= {"G-buffer t2": "g0", "G-buffer t3": "g1", "G-buffer t5": "g3", "shadow mask": "mask"}
    _replace(whole, regions, "GXEnvMapRegion*", shared)
    _replace(whole, regions, "GXLightDeferredAO*", shared)
    ambient = whole.find("GXLightDeferredAO*")[0].bind("t45", whole.resources["ssr"])
    ambient.bind("vb0", whole.resources["triangle"], stride=24)
    _merge(whole, frames["castle-lights-0"], "GXLightAcc_DDir*")
    for name in ("fog0", "fog1", "fog"):
        whole.resources[name].description = (
            frames["castle-fog"].resources[name if name == "fog" else "rwLocalDensityAcc"].description
        )
    volumes = {"rwLocalDensityAcc": "fog0", "rwLocalLightRGAcc": "fog1", "fog": "fog"}
    for program in ("GXVolumetricFog_WriteInScattering*", "GXVolumetricFog_Solve*"):
        _replace(whole, frames["castle-fog"], program, volumes)
    _merge(whole, frames["castle-fog"], "GXVolumetricFog_SceneComposite")
    for program in ("M[Sky]*", "M[Moon]*", "M[LandScape]_FarMountain*"):
        _merge(whole, frames["ashina-sky-0"], program)
    wall = _like(whole, "M[LandScape]_CloudFog", "M[Wall]_Fwd", after="M[LandScape]_CloudFog")
    _copy_blocks(wall, frames["castle-lights-0"].find("M[Wall]_Fwd")[0], "cbLight")
    _merge(whole, frames["castle-tone-curve"], "ToneMap_WriteReinhard*")
    _merge(whole, frames["ashina-meter"], "ToneMap_Tabled*")
    return whole


def _replace(whole, part, program, shared):
    """Put a part's events in the place of the whole frame's plain ones. `shared` says which resources are the same."""
    plain = whole.find(program)
    whole.events = [event for event in whole.events if event not in plain]
    for event in part.find(program):
        event.order = plain[0].order
        for binding in (binding for bound in event.bindings.values() for binding in bound):
            if resource := binding.get("resource"):
                is_shared = resource.name in shared
                binding["resource"] = whole.resources[shared[resource.name]] if is_shared else _adopt(whole, resource)
        whole.events.append(event)


def _merge(whole, part, program):
    """Give the whole frame's events a part's constants, meshes, further inputs and read-backs."""
    for event, detailed in zip(whole.find(program), part.find(program), strict=True):
        _copy_blocks(event, detailed)
        for role in ("vertex", "index", "srv", "target", "depth"):
            own = {binding["slot"]: binding for binding in event.bindings.get(role, ())}
            for binding in detailed.bindings.get(role, ()):
                if binding["slot"] in own:
                    own[binding["slot"]] |= {when: binding[when] for when in ("before", "after") if when in binding}
                elif role in ("vertex", "index", "srv"):
                    adopted = binding | {"resource": _adopt(whole, binding["resource"])}
                    event.bindings.setdefault(role, []).append(adopted)


def _adopt(whole, resource):
    name = f"part's {resource.name}"
    return whole.resources.setdefault(name, type(resource)(name, resource.description, resource.contents))


def _copy_blocks(event, source, only=None):
    for (stage, slot), block in source._blocks.items():
        if only in (None, block["name"]):
            event.names.setdefault(stage, source.names[stage])
            event._blocks[stage, slot] = copy.deepcopy(block)
            others = [b for b in event.bindings.get("cb", ()) if (b["stage"], b["slot"]) != (stage, slot)]
            bound = {key: value for key, value in source.binding(f"b{slot}", stage).items() if key != "resource"}
            event.bindings["cb"] = [*others, bound]


def _floats(event, register, offset, count):
    return memoryview(event.binding(register)["before"])[offset : offset + 4 * count].cast("f").tolist()


def _like(frame, program, name, after, **state):
    """Add a draw with the targets and the state of another, and none of its constants."""
    model = frame.find(program)[0]
    draw = frame.draw(frame.find(after)[-1].order + 0.01, name, count=300, command_list="scene")
    draw.state = model.state | state
    for role in ("target", "depth"):
        kept = ({k: v for k, v in b.items() if k not in ("before", "after")} for b in model.bindings[role])
        draw.bindings[role] = list(kept)
    return draw


def _add_passes(frame):
    """What the wiki's page on the bundles says that frames also draw, and what any frame has."""
    named = frame.resources
    for name in ("depth", "g0", "scene", "glow", "sun-map"):
        frame.clear(-1, named[name])
    ground = _like(frame, "M[Moss]_Gbuf", "M[MultipleGround]_GBufDpt", after="C[Armour]_Depth")
    for target in ground.bindings["target"]:
        target["write_mask"] = 0
    decal = _like(
        frame, "M[Moss]_Gbuf", "MetallicValue_MeshDecal_Gbuf_[A]", after="C[Armour]_Gbuf", stencil_pass="Keep"
    )
    for target in decal.bindings["target"]:
        target |= {"blend": True, "blend_source": "SrcAlpha", "blend_destination": "InvSrcAlpha", "write_mask": 7}
    _like(frame, "GXLightAcc_DDir*", "GXLightAcc_DPointLight3", after="GXRend_TileBasedLighting")
    moving = ["C[Armour]_Velo", *["M[Moon]_Velo", "M[Sky]_SkyDome_Ver2_0_Velo"] * (frame.game == "sekiro")]
    for program in moving:
        at = frame.find("MotionBlurWriteCMBVelocity")[0].order - 0.5
        draw = frame.draw(at, program, count=300, targets=[named["velocity"]], depth=named["depth"])
        sky.place(draw, (1, 2, 3), sky.matrix((50, 0, 9)))
    at, size = frame.find("SharpenFilter")[0].order + 0.5, named["scene"].description
    focus, history = (
        frame.texture(name, size["format"], size["width"], size["height"]) for name in ("focus", "history")
    )
    frame.copy(at, named["scene"], history)
    frame.draw(at, "LensSimu2_BlurCoC", targets=[focus], reads={"t2": named["scene"]})
    frame.draw(at, "LensSimu2_Composite", targets=[named["scene"]], reads={"t0": focus}, blend=sky.ALPHA)
    # General programs serve other passes too.
    reuses = {
        "SampleBilateralDepthBlurTwo2": "GXScreenSpaceCascadedShadow*",
        "DepthScale2x2OutputDepth": "GXVolumetricFog_SceneComposite",
        "Sample13Weight": "SharpenFilter",
    }
    for program, after in reuses.items():
        target = frame.texture(f"spare of {program}", "R16_FLOAT", -(-size["width"] // 4), -(-size["height"] // 4))
        draw = frame.draw(frame.find(after)[0].order + 0.1, program, targets=[target], reads={"t0": named["depth"]})
        if "triangle" in named:
            draw.bind("vb0", named["triangle"], stride=24)
    frame.draw(frame.find("C[Armour]_Depth")[0].order, "", vertex="M[Stone]_Dpt", count=900, depth=named["sun-map"])
    for program in ("PrepareSort", "BitonicSort", "StandardParticle_VFX_Update"):
        frame.dispatch(-0.5, program, writes={"u0": frame.buffer("particles' records", size=4096)})


def _move_slots(frame):
    for event in frame.events:
        stated = " ".join(registers for name, registers in STATED.items() if matcher(name)(event.program)).split()
        for role, (letter, step) in MOVED_BY.items():
            for record in [*event.bindings.get(role, ()), *(event._blocks.values() if role == "cb" else ())]:
                record["slot"] += step * (f"{letter}{record['slot']}" not in stated)


if __name__ == "__main__":
    from in_process import run_analysis

    from workbench.study.analyses import find_analyses

    with written(awkward_world()) as scene:
        for analysis in find_analyses(sys.argv[1:]):
            asks = {(claim.name, claim.game) for claim in analysis.claims if "frames" in claim.needs}
            for key, result in run_analysis(analysis.name, scene).items() if asks else ():
                if result["verdict"] in ("refuted", "error") or (key in asks and result["verdict"] != "holds"):
                    print(f"{result['verdict']:9} {result['id']} ({result['game']}): {result['reason']}")
