from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.programs.bench import Bench, colour_textures, fitting, seeded, switches, what_fits_instead

HERE = Path(__file__).parent


@pytest.fixture(params=["dxbc", "dxil"])
def tone_map(request):
    return wb.open_program(HERE / f"compiled/tone_map.{request.param}")


def test_what_is_not_given_is_neutral(tone_map):
    textures = {"t0": seeded("scene"), "t1": seeded("glare")}
    found = Bench(tone_map).run({"exposure": 2}, textures)["SV_Target"]
    constants = {"exposure": 2, "glare_scale": 1, "inverse_gamma": 1, "white_scale": 1, "tint": np.eye(3)}
    images = {register: texels.reshape(16, 32, 4) for register, texels in textures.items()}
    expected = tone_map.run(size=(32, 16), constants=constants, resources=images)["SV_Target"]
    assert np.array_equal(found, expected.reshape(-1, 4))
    assert colour_textures(tone_map.output("SV_Target0")) == ["t0", "t1"]


def test_pixels_at_one_place_read_the_same(tone_map):
    assert len(np.unique(Bench(tone_map, one_place=True).run()["SV_Target"], axis=0)) == 1
    assert len(np.unique(Bench(tone_map).run()["SV_Target"], axis=0)) == 512


@pytest.mark.parametrize(
    ("ask", "reason"),
    [
        (lambda bench: bench.run({"gain": 2}), "no constant named gain"),
        (lambda bench: bench.run({"tint": [1, 2, 3]}), r"we took tint to have the shape \(3,\)"),
        (lambda bench: bench.run()["SV_Target1"], "has no SV_Target1"),
        (lambda bench: bench.run().coordinates("t9"), "never reads t9"),
    ],
)
def test_a_wrong_guess_is_undecidable(tone_map, ask, reason):
    with pytest.raises(wb.Undecidable, match=reason):
        ask(Bench(tone_map))


def test_switches_are_the_integers_that_are_read(tone_map):
    assert switches(tone_map) == ""
    assert switches(wb.open_program(HERE / "asked/sun.dxbc")) == "g_Debug"


def test_a_rival_wins_only_where_no_switch_could_have_helped_it():
    shares = pd.DataFrame({"published": [1, 0.2], "linear": [0.1, 1], "switches": ["g_Debug", ""]}, ["a", "b"])
    assert what_fits_instead(fitting(shares)).endswith('(b). The rival "linear" does.')
    with pytest.raises(wb.Undecidable, match="usual value of g_Mode"):
        fitting(shares.assign(switches=["", "g_Mode"]))
    with pytest.raises(wb.Undecidable, match="right on 50% of the pixels of a"):
        fitting(shares.assign(published=0.5, linear=0))
