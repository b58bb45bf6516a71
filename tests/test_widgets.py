import pytest

import workbench as wb
from workbench import widgets
from workbench.claims import evidence
from workbench.game import Game
from workbench.models.placement import Placement


@pytest.fixture(scope="module")
def study():
    return wb.open_study()


def test_the_hour_and_the_light_set_move_the_plot(study):
    viewer = widgets.light_set(study.elden_ring, "m10_00_*", hour=9)
    assert repr(viewer) == "<viewer: light_set='m10_00_0000 ID 0', hour=9.0>"
    before = bytes(viewer.picture.value)
    viewer.controls["hour"].value = 15.5
    viewer.controls["light_set"].value = "m10_00_0100 ID 0"
    assert viewer.figure.axes[0].get_title("left") == "m10_00_0100 ID 0 at 15.50 h"
    assert before.startswith(b"\x89PNG") and viewer.picture.value != before
    assert viewer.children[0].value == "Synthetic data"


def test_moving_a_volume_to_its_stored_box_raises_its_score(study):
    viewer = widgets.far_tile(study.elden_ring, "m60_11_09_02", Placement(bottom=200, height=1218))

    def auc():
        return float(viewer.figure.get_suptitle().rpartition("AUC ")[2])

    misplaced = auc()
    assert viewer.caption.value == "Ground: ready file. The sky map's box is 1218 m high, from -175 m."
    viewer.controls["bottom"].value = -175
    assert auc() > misplaced


def test_every_tile_on_offer_draws_its_volumes(study):
    viewer = widgets.far_tile(study.elden_ring)
    for tile in viewer.controls["tile"].options:
        viewer.controls["tile"].value = tile
        assert (
            viewer.figure.get_suptitle().startswith(tile)
            and viewer.figure.axes[0].collections + viewer.figure.axes[0].images
        )


def test_a_tile_that_is_not_here_names_those_that_are(study):
    with pytest.raises(wb.MissingInput, match="no package of m60_99_99_02 here: choose from m60_08_10_02, "):
        widgets.far_tile(study.elden_ring, "m60_99_99_02")


def test_a_real_tile_is_drawn_with_its_standing_parts(with_far_tiles):
    viewer = widgets.far_tile(wb.open_game(with_far_tiles, "elden-ring"), "m60_10_09_02")
    assert viewer.caption.value == "Ground: standing parts. The sky map's box is 1027 m high, from -40 m."
    assert viewer.figure.get_suptitle().endswith("AUC 0.9645") and len(viewer.figure.axes[0].lines[1].get_xdata()) > 50


def test_every_pass_is_named_and_one_that_was_read_back_shows_its_target(study):
    frame = study.frames["stormveil-meter-0"]
    viewer, images = widgets.passes(frame), 0
    for step, program in enumerate(frame.passes.program, 1):
        viewer.controls["step"].value = step
        assert f"Pass {step} of {len(frame.passes)}" in viewer.caption.value and program in viewer.caption.value
        images += bool(viewer.figure and viewer.figure.axes[0].images)
    assert images


def test_a_pass_of_a_whole_frame_shows_its_neighbours(study):
    frame = study.frames["sekiro-whole"]
    edge = frame.graph.query("access == 'read' and writer_program != reader_program").dropna(subset="writer").iloc[-1]
    viewer = widgets.passes(frame)
    viewer.controls["step"].value = int((frame.passes.end >= edge.reader).argmax()) + 1
    labels = " ".join(label.get_text() for label in viewer.figure.axes[0].get_yticklabels())
    assert edge.writer_program in labels and edge.reader_program in labels


@pytest.mark.parametrize("make", [widgets.light_set, widgets.far_tile])
def test_a_missing_input_raises_at_once(make):
    with pytest.raises(wb.MissingInput, match="no Elden Ring folder was given"):
        make(Game("elden-ring"))


def test_a_later_failure_replaces_the_plot_and_a_slider_is_no_evidence(study):
    def draw(layout):
        return None, str(len(study.elden_ring.env_boxes(layout)))

    viewer = widgets.Viewer(draw, layout=widgets.ipywidgets.Text("m10_00_00_00"))
    with evidence.recording() as facts:
        viewer.controls["layout"].value = "m99_00_00_00"
    assert "has no /map/mapstudio/m99_00_00_00" in viewer.caption.value and not facts
