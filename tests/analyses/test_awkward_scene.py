"""Frames that are sound, but unlike the page's, refute nothing and still settle most claims."""

import functools
import re
from dataclasses import replace

import pytest
from awkward import VARIANTS, awkward_world, rename_first_vector, rename_programs, written
from in_process import breakable, run_analysis

from workbench.base.patterns import matcher
from workbench.claims.marks import is_marked
from workbench.demo.build import grow
from workbench.frames import roles
from workbench.study.analyses import find_analyses
from workbench.study.datasets import Data

# By their statements, these compare frames, or are about something that few frames have.
NEED_MORE_FRAMES = """
elden-sky.draw-states elden-sky.night-placement elden-sky.shell-follows-camera exposure-ratio.mid-frame-update
exposure-ratio.morning-ramp exposure-ratio.pair-held exposure-ratio.pair-stable exposure-ratio.scale-formula
frame-passes.output-format frame-passes.ssr-needs-water sekiro-sky.dome-follows-camera sekiro-sky.moon-tracks-angle
sekiro-sky.selected-by-enabling
""".split()  # noqa: SIM905
# Their statements give a program's exact name.
NAME_A_PROGRAM = """
deferred-light.tile-size elden-sky.states-follow-materials env-regions.lerp-draws env-regions.sh-luminance
env-regions.working-cube env-regions.working-cube-blend frame-passes.ambient-occlusion
""".split()  # noqa: SIM905
SUN, CASCADES = roles.measured(roles.SUN), roles.measured(roles.CASCADES)


@functools.cache
def frame_claims():
    """The claims on frames that the demo plants a rule for, from claims.toml and the demo's parts."""
    claims = [claim for analysis in find_analyses([]) for claim in analysis.claims]
    return {(c.id, c.game) for c in claims if "frames" in c.needs and c.checkable == "yes" and c.id in breakable()}


def results_on(data, analyses=()):
    names = analyses or sorted({id.partition(".")[0] for id, _ in frame_claims()})
    results = {(found["id"], found["game"]): found for name in names for found in run_analysis(name, data).values()}
    wrong = [f"{key}: {found['reason']}" for key, found in results.items() if found["verdict"] in ("refuted", "error")]
    assert not wrong, "\n".join(wrong)
    return results


def unsettled(results, claims):
    """The reason of each of these claims that was run and does not hold."""
    return {key: found["reason"] for key, found in results.items() if key in claims and found["verdict"] != "holds"}


def renamed(world, names):
    for frame in world.frames.values():
        rename_programs(frame, names)
    return written(world)


@pytest.fixture(scope="module")
def scene():
    with written(awkward_world()) as data:
        yield data


@pytest.fixture(scope="module")
def results(scene):
    return results_on(scene)


def test_the_scene_is_awkward(scene):
    assert sorted(frame.game for frame in scene.frames) == ["elden-ring", "sekiro"]
    for frame in scene.frames:
        assert not any(map(frame.has, VARIANTS[frame.game])) and all(map(frame.has, VARIANTS[frame.game].values()))
        assert frame.bound(roles.GLOW_START, "srv").register.tolist() == ["t60"]
        assert frame.has("*_Velo") and (frame.manifest.map, frame.manifest.hour) == ("", None)


def test_nine_in_ten_of_the_results_that_one_frame_can_settle_reach_a_verdict(results):
    possible = {key for key in frame_claims() if key[0] not in NEED_MORE_FRAMES}
    assert len(possible) > 100 and set(NEED_MORE_FRAMES) <= {id for id, _ in results}
    lost = unsettled(results, possible)
    assert len(lost) <= 0.1 * len(possible), lost


def test_a_manifest_can_rename_every_role(results):
    """Only the claims that name a program lose their verdict."""

    def odd(name):
        """What follows a square bracket says what a variant does, and stays."""
        stem, *rest = name.partition("[")
        return re.sub("([A-Z])", r"\1~", stem) + "".join(rest)

    world, programs = awkward_world(), [role for role in roles.ROLES.values() if role.kind == "program"]
    plays = [matcher(pattern) for role in programs for pattern in role.pattern.split("|")]
    names = {event.program for frame in world.frames.values() for event in frame.events}
    overrides = {role.name: odd(role.pattern).split("|") for role in programs}
    with renamed(world, {name: odd(name) for name in names if any(play(name) for play in plays)}) as data:
        assert not any(any(frame.roles.query("kind == 'program'").found) for frame in data.frames)
        found = results_on(Data(replace(data.dataset, roles=overrides)))
    held = {key for key in frame_claims() if results[key]["verdict"] == "holds"}
    lost = unsettled(found, held)
    assert {id for id, _ in lost} == set(NAME_A_PROGRAM), "\n".join(f"{key}: {why}" for key, why in lost.items())
    unmarked = {id for id, game in held if not is_marked(found[id, game], "role")}
    assert {id for id in unmarked if id.startswith(("frame-passes", "glow", "light"))} == {"light-sets.forward-w"}


@pytest.mark.parametrize(
    ("old", "new", "analyses"),
    [
        (SUN, "GXLightAcc_DDirLight1", ["deferred-light", "frame-passes", "light-sets", "volumetric-fog"]),
        (CASCADES, "GXScreenSpaceCascadedShadow_PCF4", ["deferred-light", "frame-passes"]),
    ],
)
def test_another_variant_costs_only_the_claim_that_names_it(old, new, analyses):
    with renamed(grow(), {old: new}) as data:
        lost = unsettled(results_on(data, analyses), frame_claims())
    assert list(lost) == [("deferred-light.shadow-texture-roles", "elden-ring")]
    assert f"no program like {old}; it has {new}" in lost.popitem()[1]


def test_the_other_name_of_the_first_vector_costs_nothing():
    world = grow()
    for frame in world.frames.values():
        rename_first_vector(frame)
    with written(world) as data:
        assert data.frames.of("sekiro").constant("FC_DirLightVec_0", "M[Wall]_Fwd").size
        assert unsettled(results_on(data, ["light-sets", "sekiro-sky"]), frame_claims()) == {}


@pytest.mark.parametrize(
    ("claim", "old", "new", "verdict"),
    [
        ("deferred-light.shadow-texture-roles", SUN, f"{SUN}_Cloud", "not-run"),
        ("deferred-light.shadow-texture-roles", CASCADES, f"{CASCADES}_Fade", "not-run"),
        (
            "deferred-light.local-shadow-atlas",
            "GXLightAcc_DPointLightShadowed1",
            "GXLightAcc_DPointLightShadowed12",
            "not-run",
        ),
        ("deferred-light.tile-size", "GXLightOrganize8", "GXLightOrganize16", "not-run"),
        ("deferred-light.matrix-copies", SUN, "GXLightAcc_DDirLight1", "undecided"),
        ("light-sets.set-layout", SUN, "GXLightAcc_DDirLight1", "undecided"),
        ("light-sets.table-size", SUN, "GXLightAcc_DDirLight1", "undecided"),
        ("frame-passes.ambient-occlusion", "ScreenSpaceAO2_WithNormal", "ScreenSpaceAO2_WithNormalReProj", "not-run"),
    ],
)
def test_what_refutes_a_claim_on_its_own_variant_does_not_on_another(claim, old, new, verdict):
    analysis, name = claim.split(".")
    with renamed(grow([claim], sorted(breakable()[claim])), {old: new}) as data:
        assert run_analysis(analysis, data, only=name)[name, "elden-ring"]["verdict"] == verdict


def test_a_region_program_that_the_page_does_not_explain_refutes_nothing():
    broken = ["env-regions.parallax-flag", "env-regions.mode-word", "env-packages.sekiro-cubes"]
    names = {f"GXEnvMapRegion[Box][{tag}]": f"GXEnvMapRegion[Box][{tag}][Fast]" for tag in ("Diff", "DiffSpc")}
    with renamed(grow(broken, ["ashina"]), names) as data:
        for analysis, name in (claim.split(".") for claim in broken):
            assert run_analysis(analysis, data, only=name)[name, "sekiro"]["verdict"] in ("holds", "undecided")
