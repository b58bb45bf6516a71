import pytest
from in_process import helpers_of, run_analysis

from workbench.base.games import traits
from workbench.demo.parts import deferred_light
from workbench.demo.world import World
from workbench.errors import MissingInput
from workbench.frames import open_frames, passes, roles
from workbench.study.datasets import Data, DataSet

ANALYSES = ("frame-passes", "deferred-light")
SPLITS = {"g_CascadeSelectDist": (320, [25.0, 50.0, 100.0, 0.0])}


@pytest.fixture
def sketches():
    """The demo's whole frames, with every program named, so that they need no bundle."""
    world = World()
    world.planted(deferred_light.plant)
    for sketch in world.frames.values():
        sketch.events = [event for event in sketch.events if event.program != "unnamed"]
    return world.frames


def written(folder, sketches):
    for name, sketch in sketches.items():
        sketch.write(folder / name)
    return open_frames([folder])


def results(folder, sketches):
    written(folder, sketches)
    data = Data(DataSet("frames", frames=[str(folder)]))
    return {key: result for name in ANALYSES for key, result in run_analysis(name, data).items()}


def faults(found):
    return {key: result["reason"] for key, result in found.items() if result["verdict"] in ("refuted", "error")}


def test_events_are_sorted_by_name_targets_and_place(tmp_path, sketches):
    sketch = sketches["sekiro-whole"]
    sketch.draw(-1, "", vertex="Prepass", depth=sketch.resources["depth"])
    sketch.draw(-1, "Minimap", targets=[sketch.resources["ui"]])
    events = passes.pass_events(written(tmp_path, sketches)["sekiro-whole"])
    found = dict(zip(events["program"], events["pass"], strict=True))
    expected = {"Prepass": 0, "Minimap": 0, "M[Stone]_Depth": 1, "M[Moss]_Gbuf": 2, "GXLightAcc_DDirLightShadowed1": 8}
    expected |= {"M[Moon]": 12, "GXFfxSprite": 13, "ToneMap_AdaptedLuminancePS": 16, "GuiShape": 20}
    assert {name: found[name] for name in expected} == expected


def test_the_pass_table_is_in_running_order(tmp_path, sketches):
    frames = written(tmp_path, sketches)
    pass_table = helpers_of("frame-passes").pass_table
    table = pass_table(frames["elden-ring-whole"]).set_index("pass")
    assert table.index.tolist() == [*range(1, 11), 12, 11, *range(13, 21)]
    assert table.loc[17, "targets"] == "R16F 1024x1; RGBA16F 16x16x16"
    assert pass_table(frames["sekiro-whole"])["pass"].tolist() == list(range(1, 21))


def test_filtered_frames_and_second_scenes_are_not_whole(tmp_path, sketches):
    sketches["sekiro-whole"].manifest["filtered"] = True
    del sketches["sekiro-whole-small"].find("SharpenFilter")[0].bindings["srv"]
    menu = sketches["elden-ring-whole"]
    menu.draw(999, "P[Preview]", targets=[menu.resources[f"g{n}"] for n in range(4)], depth=menu.resources["depth"])
    menu.draw(999, "GXLightComposite", targets=[menu.resources["scene"]])
    frames = written(tmp_path, sketches)
    assert [frame.name for frame in passes.whole_frames(frames)] == ["elden-ring-whole-small"]
    with pytest.raises(MissingInput, match="no frame is an unfiltered recording of one scene"):
        passes.whole_frames(frames.of("sekiro"))


def test_what_whole_frames_leave_out_is_unrecorded_and_not_unbound(tmp_path, sketches):
    frame = written(tmp_path, sketches)["elden-ring-whole"]
    with pytest.raises(MissingInput, match="did not record the cb bindings"):
        frame.bound("GXEnvMapRegion[*", "cb")


def test_frames_drawn_as_the_page_says_measure_its_figures(tmp_path, sketches):
    """Verdicts on synthetic data ignore figures, so this is what tests their measurement."""
    moved = {
        (claim, figure["name"])
        for (claim, _), result in results(tmp_path, sketches).items()
        for figure in result["figures"]
        if figure["published"] is not None and figure["found"] != figure["published"]
    }
    counts = {"region-draw-count", "output-format", "ssr-needs-water", "shadow-fades"}  # the last needs files
    assert {key for key in moved if key[0] not in counts} == {
        ("shadow-targets", "maps"),  # the demo's Sekiro has two
        *(("local-shadow-atlas", name) for name in ("cells", "frames", "frames with the light")),
        *(("stencil-geometry-bit", name) for name in ("draws", "with the bit", "replace under mask 255", "keep")),
    }


@pytest.mark.parametrize(
    "absent",
    [
        ["M[Sky]*", "M[Clouds9]*", "GXSsr*", "GXLightDeferredAO*", "GXSssBlur*", "P[*", "GXViewSpace*", "*Bilateral*"],
        ["*_Depth", "GXRend_*", "GXScreenSpace*", "GXLightAcc*", "*TempAA*", "GXLightOrganize*", "DownSample*"],
    ],
)
def test_a_scene_that_lacks_passes_refutes_nothing(tmp_path, sketches, absent):
    for sketch in sketches.values():
        gone = [event for program in absent for event in sketch.find(program)]
        sketch.events = [event for event in sketch.events if event not in gone]
    assert faults(results(tmp_path, sketches)) == {}


def test_a_recording_without_states_or_constants_refutes_nothing(tmp_path, sketches):
    for event in (event for sketch in sketches.values() for event in sketch.events):
        event.state = {}
        for role in ("cb", "sampler", "vertex"):
            event.bindings.pop(role, None)
    assert faults(results(tmp_path, sketches)) == {}


def test_a_mismatch_that_may_be_our_guess_is_undecided(tmp_path, sketches):
    large, small = sketches["elden-ring-whole"], sketches["elden-ring-whole-small"]
    large.find("M[Water]*")[0].names["ps"] = "M[PlacidLake]_FwdSdw"
    for blur in large.find("GXSssBlur*"):
        blur.state["stencil_test"] = False
    sketches["sekiro-whole"].find(roles.CASCADES)[0].constants("b0", "cbPerScene", SPLITS)
    lists = small.find("GXLightOrganize8")[0].binding("u1")
    lists["after"] = lists["after"][12:336] + lists["after"][:12] + lists["after"][336:]  # 28 records, turned by one
    sketches["sekiro-whole-small"].find("GXLightOrganize16")[0].binding("u0")["size"] += 4
    found = results(tmp_path, sketches)
    for claim in ("ssr-needs-water", "stencil-object-kinds", "empty-tiles-unchanged"):
        assert found[claim, "elden-ring"]["verdict"] == "undecided", claim
    for claim in ("tile-size", "shadow-splits"):
        assert found[claim, "sekiro"]["verdict"] == "undecided", claim
    assert faults(found) == {}


def beside(sketch, program, step, name, targets=(), depth=None, **state):
    """Draw just before or after a program."""
    into = {"targets": [sketch.resources[key] for key in targets], "depth": sketch.resources.get(depth)}
    return sketch.draw(sketch.find(program)[0].order + step, name, **into, **state)


def test_the_other_order_of_fog_and_sky_elsewhere_and_a_third_format_with_hdr_cannot_tell(tmp_path, sketches):
    for name, sky, step in [("sekiro-whole", "M[Moon]*", 0.5), ("elden-ring-whole", "M[Clouds9]*", -0.5)]:
        sketches[name].find("*_SceneComposite")[0].order = sketches[name].find(sky)[0].order + step
    sketches["elden-ring-whole"].resources["picture"].description["format"] = "R16G16B16A16_FLOAT"
    sketches["elden-ring-whole"].find("GXSimple_BlendUI*")[0].names["ps"] = "GXSimple_BlendUI_HDR"
    found = results(tmp_path, sketches)
    assert faults(found) == {}
    for game in ("elden-ring", "sekiro"):
        assert found["shared-order", game]["verdict"] == "holds"
        assert found["fog-sky-order", game]["verdict"] == "undecided"
    assert found["output-format", "elden-ring"]["verdict"] == "undecided"


def test_other_names_of_skin_and_an_ambient_step_without_reflections_move_no_verdict(tmp_path, sketches):
    sound = results(tmp_path / "sound", sketches)
    for sketch in sketches.values():
        sketch.find("P[Skin]*")[0].names["ps"] = "M[Body]_Gbuf"
    dry = sketches["elden-ring-whole-small"]
    dry.draw(dry.find(roles.SUN)[0].order - 0.5, "GXLightDeferredAO", targets=[dry.resources["scene"]])
    renamed = results(tmp_path / "renamed", sketches)
    assert {key: renamed[key]["reason"] for key in sound if renamed[key]["verdict"] != sound[key]["verdict"]} == {}


def test_the_skin_of_another_character_beside_a_player_in_armour_refutes_nothing(tmp_path, sketches):
    for sketch in sketches.values():
        sketch.find("P[Skin]*")[0].state["stencil_ref"] = 144 | 8
    assert results(tmp_path, sketches)["stencil-object-kinds", "elden-ring"]["verdict"] == "undecided"


def test_a_blur_that_tests_another_bit_is_refuted_and_a_pass_that_is_absent_hides_no_swap(tmp_path, sketches):
    for sketch in sketches.values():
        sketch.find("GXSssBlurX")[0].state["stencil_read_mask"] = 4
        sketch.events.remove(sketch.find("GXSssBlurY")[0])
        sketch.find(roles.ORGANISER)[0].order = 0
    found = results(tmp_path, sketches)
    assert found["stencil-object-kinds", "sekiro"]["reason"].startswith("The blur's stencil mask is 4.")
    assert found["light-order", "sekiro"]["reason"].startswith("GXLightOrganize runs before GXLightAcc_DDirLight.")


def test_other_views_variants_and_programs_that_the_page_never_names_move_no_verdict(tmp_path, sketches):
    sound = results(tmp_path / "sound", sketches)
    gbuffer = ["g0", "g1", "g2", "g3"]
    stores = {"stencil_test": True, "stencil_pass": "Replace", "stencil_write_mask": 255, "count": 900}
    for sketch in sketches.values():
        size = [sketch.resources["g0"].description[side] for side in ("width", "height")]
        sketch.texture("mirror", "R11G11B10_FLOAT", *size)
        for name in ("mirror-depth", "depth-copy"):
            sketch.texture(name, "D32_FLOAT", *size)
        beside(sketch, "*_Depth", -2, "M[Stone]_Gbuf", gbuffer, "mirror-depth", stencil_ref=0, **stores)
        beside(
            sketch, "*_Depth", -1, traits(sketch.game).sky_material[:-1] + "_Fwd", ["mirror"], "mirror-depth", count=900
        )
        beside(sketch, "M[Moss]*", 0.1, "M[AMSN][Mb2]_Skin_Gbuf", gbuffer, "depth", stencil_ref=16, **stores)
        beside(sketch, "M[Moss]*", 0.2, "Decal", gbuffer, "depth", stencil_ref=1, **stores | {"stencil_write_mask": 1})
        beside(sketch, roles.CASCADES, -0.5, "CopyDepth", [], "depth-copy")
        sketch.find(roles.CASCADES)[0].bind("t1", sketch.resources["depth-copy"])
        beside(sketch, roles.CASCADES, 0.5, "SampleBilateralDepthBlurTwo", ["mirror"])
        beside(sketch, roles.SUN, -0.5, "GXLightCapsule", ["scene", "light"], blend=("One", "One"))
        beside(sketch, "GXLightComposite", 0.1, "GXLightComposite[Hair]", ["scene"], count=900, stencil_ref=0)
        beside(sketch, "GXFfx*", -0.5, "DepthScale2x2OutputDepth", [], "depth-copy", count=900)
    busy = results(tmp_path / "busy", sketches)
    assert {key: busy[key]["reason"] for key in sound if busy[key]["verdict"] != sound[key]["verdict"]} == {}
