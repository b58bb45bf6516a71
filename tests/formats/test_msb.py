import struct

import pytest
from damage import assert_survives_damage

from workbench.demo.writers.msb import Layout
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import msb

GAMES = ["sekiro", "elden-ring"]


def sample(game):
    return Layout(game).add_box(1).add_point(1).add_collision("h1").add_part("c0000_1", "player").to_bytes()


def read_all(data, game):
    layout = msb.Layout(data, game)
    return layout.boxes(), layout.points(), layout.collisions(), layout.parts(msb.PART_BLOCKS)


@pytest.mark.parametrize(
    ("written", "read", "message"),
    [
        ("sekiro", "elden-ring", r"a layout of Elden Ring, found one of Sekiro \(version 35 at offset 0x10, 8 sect"),
        ("elden-ring", "sekiro", r"a layout of Sekiro, found one of Elden Ring \(version 73"),
    ],
)
def test_the_other_game_is_refused(written, read, message):
    with pytest.raises(UnsupportedFormat, match=message):
        msb.Layout(sample(written), read)


def test_a_third_game_is_refused():
    data = sample("sekiro")
    with pytest.raises(UnsupportedFormat, match=r"found one of Dark Souls III \(version 3 "):
        msb.Layout(data[:0x10] + b"\3" + data[0x11:], "sekiro")


def test_sections_that_loop_are_refused():
    with pytest.raises(FormatError, match="not the section that belongs here"):
        msb.Layout(b"MSB " + bytes(12) + struct.pack("<2i2q", 73, 1, 0, 0x10), "elden-ring").boxes()


def test_a_part_must_name_a_model_of_the_layout():
    data = Layout("sekiro").add_part("m1", patch={"record": {0x10: b"\7"}}).to_bytes()
    with pytest.raises(FormatError, match="one of the layout's 1 models, found 7"):
        msb.Layout(data, "sekiro").parts(msb.PART_BLOCKS)


def test_a_collision_must_have_a_scene_block():
    layout = Layout("sekiro").add_collision("h1")
    del layout.parts[0].blocks["scene"]
    with pytest.raises(FormatError, match=r"an offset to a collision's scene block in the entry at .* found 0"):
        msb.Layout(layout.to_bytes(), "sekiro").collisions()


def test_long_names_are_refused():
    with pytest.raises(FormatError, match="a name of at most 512 bytes"):
        msb.Layout(Layout("sekiro").add_box("n" * 257).to_bytes(), "sekiro").boxes()


@pytest.mark.parametrize("game", GAMES)
def test_damage(game):
    assert_survives_damage(lambda data: read_all(data, game), sample(game), 1200)


def test_damage_to_a_real_layout(elden_ring):
    data = elden_ring.read("/map/mapstudio/m19_00_00_00.msb.dcx")
    assert_survives_damage(lambda data: read_all(data, "elden-ring"), data)
