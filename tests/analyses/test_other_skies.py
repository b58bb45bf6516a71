"""Sound data of other skies, or poor data, must not refute the claims about the sky."""

from unittest import mock

from in_process import corpus_data, demo_variant, helpers_of, run_analysis

from workbench.demo.parts import elden_sky, frame_passes, sekiro_sky
from workbench.demo.parts.file_selection import event
from workbench.demo.writers import sky

sky_files = helpers_of("sekiro-sky")


def verdicts(part, change):
    def plant(world, original=part.plant):
        original(world)
        change(world)

    name = part.__name__.rpartition(".")[2]
    with mock.patch.object(part, "plant", plant), demo_variant(parts=[name]) as data:
        found = run_analysis(name.replace("_", "-"), data)
    assert [result["reason"] for result in found.values() if result["verdict"] in ("refuted", "error")] == []
    return {name: result["verdict"] for (name, _), result in found.items()}


def test_an_unknown_instruction_one_camera_and_a_moon_moved_under_another_light_decide_nothing():
    def change(world):
        event(world, "sekiro", "common", 100).instructions.insert(0, (2003, 999, bytes(4)))
        del world.frames["ashina-sky-1"]
        for frame in (world.frames["ashina-sky-0"], world.frames["ashina-sky-2"]):
            sky.place(frame.find("M[Sky]*")[0], (1, 2, 3), sky.matrix((1, 0, 3)))
        sky.place(frame.find("M[Moon]*")[0], (1, 2, 3), *[sky.matrix((1, -25, 3))] * 2)

    found = verdicts(sekiro_sky, change)
    for name in ("flag-table", "other-combinations", "dome-follows-camera", "moon-placement"):
        assert found[name] == "undecided", name


def test_a_twin_of_the_shell_elsewhere_and_no_night_decide_nothing():
    def change(world):
        del world.frames["gate-sky-night"]
        twin = world.frames["gate-sky-2"]
        twin.manifest["map"] = "m11_00_00_00"
        sky.place(twin.find("M[Clouds9]*")[0], (1, 2, 3), sky.matrix((5, 0, 5)), near=0.2)

    found = verdicts(elden_sky, change)
    assert [found[name] for name in ("draw-states", "shell-follows-camera", "shell-zero-depth")] == ["undecided"] * 3
    assert found["night-placement"] == "not-run"


def test_a_dome_a_frame_behind_with_animated_values_in_a_shared_buffer_decides_nothing():
    def change(world):
        frame = world.frames["ashina-sky-0"]
        (dome,), (moon,) = frame.find("M[Sky]*"), frame.find("M[Moon]*")
        sky.place(dome, (12.1, 6, -30), sky.matrix((12, 0, -30)))
        moon.constants("b8", "cbSceneParam", {"SC_CameraPos": (448, (12.1, 6.0, -30.0))}, stage="vs")
        dome.constants("b3", "cbMtdParam", {"M_Sky__SkyDome_Ver2_snp_0_float_4": (64, 9.0)})
        for draw in (dome, moon):
            draw.bind("vb0", frame.buffer("pool", bytes(4096)), stride=12)

    found = verdicts(sekiro_sky, change)
    for name in ("dome-follows-camera", "moon-placement", "evening-constants", "dome-geometry", "moon-bytes"):
        assert found[name] == "undecided", name


def test_the_fog_may_come_on_either_side_of_the_sky():
    def fog_last(world):
        whole = world.planted(frame_passes.plant)["sekiro-whole"]
        whole.find("*_SceneComposite")[0].order = whole.find("M[Moon]*")[0].order
        whole.events.sort(key=lambda event: event.program.endswith("_SceneComposite"))

    def fog_first(world):
        world.frames["gate-sky-0"].find("*_SceneComposite")[0].order = 0

    assert verdicts(sekiro_sky, fog_last)["material-draws"] == "holds"
    assert verdicts(elden_sky, fog_first)["later-writers"] == "not-run"


def test_a_shell_a_frame_behind_or_with_a_twin_at_stormveil_decides_nothing():
    def change(world):
        sky.place(world.frames["gate-sky-1"].find("M[Clouds9]*")[0], (1.1, 2, 3), sky.matrix((1, -16, 3)), near=0)
        frame = world.frames["gate-sky-2"]
        into = {"targets": [frame.resources["scene"]], "depth": frame.resources["depth"]}
        twin = frame.draw(3.5, "M[Clouds9]_FwdSdw", count=6336, blend=elden_sky.CLOUDS, **into)
        sky.place(twin, (1, 2, 3), sky.matrix((50, 0, 50)))

    found = verdicts(elden_sky, change)
    assert (found["shell-follows-camera"], found["shell-zero-depth"]) == ("undecided", "undecided")


def test_a_reading_of_memory_is_followed_to_the_files():
    words = ["m900020_0000=0x04043E00", "m900120_0000=0x04043E00", "m900000_0000=0x04043C00"]
    with demo_variant(parts=["sekiro_sky"]) as data:
        (result,) = run_analysis("sekiro-sky", data, only="enabled-bit", enabled_words=words).values()
    assert [row[:2] for row in result["tables"][0]["rows"]] == [["m900020_0000", "dome"], ["m900120_0000", "ring"]]


def test_flags_that_were_noted_wrongly_refute_nothing():
    def change(world):
        for name in ("ashina-sky-2", "ashina-regions-evening"):
            world.frames[name].manifest["notes"] = {"flags": ""}

    found = verdicts(sekiro_sky, change)
    assert (found["selected-by-enabling"], found["environment-is-suffix"]) == ("undecided", "undecided")


def test_another_sky_in_a_frame_that_names_no_place_refutes_nothing():
    def change(world):
        frame = world.frames["elden-ring-whole-small"]
        into = {"targets": [frame.resources["scene"]], "depth": frame.resources["depth"]}
        sphere = frame.draw(frame.find("M[Clouds9]*")[0].order - 0.5, "M[Sky9]_FwdSdw", count=900, **into)
        sky.place(sphere, (1, 2, 3), sky.matrix((1, 0, 3)))

    found = verdicts(elden_sky, change)
    assert (found["only-fill-and-shell"], found["shell-alone"]) == ("undecided", "undecided")


def test_the_real_scripts_early_branches(corpus):
    """Expected values come from reading the event's 131 instructions."""
    game = corpus_data(corpus).games["sekiro"]
    instructions = sky_files.event_instructions(game, 100)

    def chosen(map, *flags):
        found = sky_files.chosen_sky(instructions, flags, map)
        return found["groups"], found["environment"]

    assert chosen("m11_01", 8306, 9810) == ((8907040,), 0)
    assert chosen("m11_00", 8306, 9810) == ((8907000,), 1)
    assert chosen("m25_00") == ((8907070,), 4)
    assert chosen("m11_02", 8302) == ((8907100,), 4)
    assert chosen("m15_00", 9800, 9801) == ((8907015,), 3)
    assert chosen("m15_00", 9800, 9801, 9802, 9803) == ((8907015,), 1)
    assert chosen("m10_00", 8305) == ((), None)
    assert set(sky_files.branch_table(game, 100).ending) == {"waits", "restarts"}
