"""Roles find every known variant, take a manifest's names, and a miss names the near ones."""

from pathlib import Path

import pytest

from workbench.base.games import GAMES
from workbench.base.patterns import matcher
from workbench.claims import evidence
from workbench.claims.facts import Override
from workbench.demo.writers.frame import FrameSketch
from workbench.errors import MissingInput, UsageError
from workbench.frames import open_frame, open_frames, passes, roles

PROGRAMS = [role for role in roles.ROLES.values() if role.kind == "program"]


def frame_of(folder, *programs, game="sekiro", constant="Vec_0", **manifest):
    sketch = FrameSketch(game, **manifest)
    for program in programs:
        draw = sketch.draw(1, program).constants("b5", "cbLight", {constant: (0, [0.0, 1.0, 0.0, 1.0])})
        draw.bind("t32", sketch.texture("mask", "R8_UNORM", 4, 4), "g_ShadowTexture")
    return sketch.write(folder)


def table_row(role):
    names = [name for name in role.variants if name not in role.pattern.replace("*", "").split("|")]
    wanted, known = (", ".join(f"`{name}`" for name in some) for some in (role.pattern.split("|"), role.variants))
    game = GAMES[role.games[0]] if len(role.games) == 1 else ""
    return f"| `{role.name}` | {role.kind} | {game} | {wanted} | {known if names else ''} |"


def test_the_manual_has_the_table_of_the_code():
    lines = (Path(__file__).parents[2] / "docs/roles.md").read_text(encoding="utf-8").splitlines()
    assert lines[-len(roles.ROLES) :] == list(map(table_row, roles.ROLES.values()))
    assert len({role.name for role in roles.ROLES.values()}) == len(roles.ROLES)


def test_each_known_name_plays_its_own_role_and_no_other(tmp_path):
    names = sorted({name for role in PROGRAMS for name in role.variants})
    frame = open_frame(frame_of(tmp_path, *names))
    for role in PROGRAMS:
        assert set(frame.find(role.pattern).program) == set(role.variants), role.name
    assert not any(matcher(roles.SUN)(name) for name in ("GXLightAcc_DPointLight1", "GXLightAcc"))


def test_the_measured_variant_is_no_other_and_no_override_reaches_it(tmp_path):
    folder = frame_of(tmp_path, "GXScreenSpaceCascadedShadow_PCF9_Fade", "GXLightAcc_DDirLightShadowed1_Cloud", "Sun")
    frame = open_frame(folder, roles={"sun": "Sun"})
    assert frame.has(roles.CASCADES) and frame.ids(roles.SUN) == [3]
    assert not frame.has(roles.measured(roles.CASCADES)) and not frame.has(roles.measured(roles.SUN))


@pytest.mark.parametrize("name", ["Vec_0", "FC_DirLightVec_0"])
def test_a_constant_is_found_by_either_name(tmp_path, name):
    assert open_frame(frame_of(tmp_path, "Dome", constant=name)).value(1, roles.LIGHT_DIRECTION)[1] == 1


def test_an_override_replaces_the_names_in_its_game_and_is_recorded_each_time(tmp_path):
    for game in GAMES:
        frame_of(tmp_path / game, "GXLightAcc_DDirLight1", "MySun", game=game, constant="Towards")
    frames = open_frames(tmp_path, roles={"sekiro": {"sun": ["No*", "my*"]}, "light-direction": "Towards"})
    for _ in range(2):
        with evidence.recording() as facts:
            assert passes.running(frames.of("sekiro").with_program(roles.SUN)[0], roles.SUN) == [2]
        assert [fact for fact in facts if isinstance(fact, Override)] == [Override("sun", "No* or my*")]
    with evidence.recording() as facts:
        assert frames["elden-ring"].ids(roles.SUN) == [1]
    assert not any(isinstance(fact, Override) for fact in facts)
    assert frames["elden-ring"].constant(roles.LIGHT_DIRECTION, roles.SUN).values.shape == (1, 4)


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({"sunn": "X"}, "unknown role 'sunn': did you mean 'sun'"),
        ({"sun": 3}, "the role sun takes a name in quotes"),
        ({"sun": []}, "the role sun takes a name"),
        ({"sun": [" "]}, "the role sun takes a name"),
        ({"sekiro": "X"}, "roles.sekiro is a table of roles"),
    ],
)
def test_a_wrong_override_is_refused(given, fault):
    with pytest.raises(UsageError, match=fault):
        roles.parse_overrides(given)


@pytest.mark.parametrize("filtered", [False, True])
def test_a_miss_names_the_near_ones(tmp_path, filtered):
    frame_of(tmp_path / "a-cave", "M[Stone]_Gbuf", filtered=filtered)
    frame_of(tmp_path / "gate", "GXLightCombine", "M[Stone]_Gbuf", constant="g_envMapToWorld", filtered=filtered)
    frames = open_frames(tmp_path)
    gate, program = (
        frames["gate"],
        r"like GXLightComposite\*; (it has|there is) GXLightCombine: .*roles.light-composite",
    )
    asked = [
        (lambda: gate.first(roles.LIGHT_COMPOSITE), program),
        (lambda: gate.constant("Vec_0", roles.LIGHT_COMPOSITE), program),
        (lambda: gate.layout(roles.LIGHT_COMPOSITE), program),
        (lambda: gate.bound(roles.LIGHT_COMPOSITE), program),
        (lambda: frames.with_program(roles.LIGHT_COMPOSITE), program),
        (lambda: frames.require(roles.LIGHT_COMPOSITE), program),
        (lambda: frames.each(lambda frame: frame.last(roles.LIGHT_COMPOSITE)), program),
        (lambda: frames.constant(roles.BOX_MATRIX), "no g_envMapWorld .*; it has g_envMapToWorld: .*roles.box-matrix"),
        (lambda: gate.layout(1, "cbLights"), "no cbLights bound for 1; it has cbLight:"),
        (lambda: gate.texture(1, "g_ShadowTex"), "nothing bound as g_ShadowTex; it has g_ShadowTexture$"),
        (lambda: gate.first("Rain"), "no program like Rain: "),
        *[(lambda: passes.whole_frames(frames), program)] * (not filtered),
    ]
    for ask, reason in asked:
        with pytest.raises(MissingInput, match=reason):
            ask()
