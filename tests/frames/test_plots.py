import numpy as np
import pytest

import workbench as wb
from workbench.errors import MissingInput
from workbench.plots.frames import pass_graph, target_image


def labels(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_the_pass_graph_has_a_row_per_pass_and_an_arc_per_read(folder):
    frame = wb.open_frame(folder)
    figure = pass_graph(frame)
    assert labels(figure) == ["M[Stone]_Gbuf", "CopyCube", "Region[Box] ×2", "ToneMap"]
    assert sorted((arc.center[1], arc.height) for arc in figure.axes[0].patches) == [(1, 2), (1.5, 1), (2.5, 1)]
    assert labels(pass_graph(frame, "Copy*", "Tone*")) == ["CopyCube", "ToneMap"]
    with pytest.raises(MissingInput, match="no such draw"):
        pass_graph(frame, "Rain")


def test_a_scenes_materials_share_a_row(tmp_path, sketch):
    drawn = sketch()
    for number in range(20):
        drawn.draw(0.5, f"M[{number}]", depth=drawn.resources["depth"])
    assert labels(pass_graph(wb.open_frame(drawn.write(tmp_path))))[0] == "20 draws of 20 programs"


def test_targets_as_images(folder):
    frame = wb.open_frame(folder)
    lit = frame.texture(5, "o0")
    lit[0, 0, 0] = np.nan
    axes = target_image(lit).axes[0]
    assert "synthetic, white is 22.8, gamma 2.2" in axes.get_title("left")
    assert axes.images[0].get_array()[0, 0].tolist() == [1, 0, 1]
    assert target_image(frame.texture(3, "u1"), index=4).axes[0].images[0].get_array().tolist() == [[41]]
