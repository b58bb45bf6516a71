import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from workbench.models import sampling


@pytest.mark.parametrize("shape", [(5, 7), (1, 3), (3, 4, 6)])
def test_equals_scipy_inside_and_outside(shape):
    rng = np.random.default_rng(0)
    texels, points = rng.random((*shape, 2)), rng.uniform(-0.3, 1.3, (200, len(shape)))
    expected = map_coordinates(texels[..., 1], (points[:, ::-1] * shape - 0.5).T, order=1, mode="nearest")
    assert sampling.sample(texels, points)[:, 1] == pytest.approx(expected, abs=1e-6)


def test_resampling_twice_is_sampling_a_grid():
    rng = np.random.default_rng(1)
    image, u, v = rng.random((5, 7, 3), np.float32), rng.random(4), rng.random(6)
    grid = sampling.sample(image, np.dstack(np.meshgrid(u, v)))
    assert np.array_equal(sampling.resample(sampling.resample(image, u, 1), v, 0), grid)


def test_hardware_weights_and_nan():
    assert sampling.sample([[[0], [1]]], [0.3, 0.5], fraction_bits=8) == 26 / 256
    assert np.isnan(sampling.sample([[[0], [1]]], [np.nan, 0.5]))


@pytest.mark.parametrize(
    ("direction", "face"),
    [((4, 2, -2), 0), ((-4, 2, 2), 1), ((2, 4, -2), 2), ((2, -4, 2), 3), ((2, 2, 4), 4), ((-2, 2, -4), 5)],
)
def test_faces_lie_as_in_direct3d(direction, face):
    found, uv = sampling.cube_coordinates(direction)
    assert (found, uv.tolist()) == (face, [0.75, 0.25])


def test_texel_centres_give_the_texels():
    faces = np.random.default_rng(2).random((6, 4, 4, 3))
    directions = sampling.cube_directions(sampling.texel_centres(4))
    assert sampling.sample_cube([faces], directions) == pytest.approx(faces, abs=1e-6)


def test_edges_and_corners_blend_the_faces_that_meet():
    faces = np.float32([1, 0, 2, 0, 6, 0])[:, None, None, None] * np.ones((6, 4, 4, 1))
    assert sampling.sample_cube([faces], [[1, 1, 0], [1, 0, 1], [1, 1, 1]])[:, 0] == pytest.approx([1.5, 3.5, 3])


def test_no_seam_shows_between_faces():
    rng = np.random.default_rng(3)
    faces = rng.random((6, 4, 4, 1))
    edges = rng.permuted(np.column_stack([rng.choice([-1, 1], (300, 2)), rng.uniform(-1, 1, 300)]), axis=1)
    nudge = rng.normal(size=edges.shape) * 1e-6
    one_side, other_side = sampling.sample_cube([faces], [edges + nudge, edges - nudge])
    assert one_side == pytest.approx(other_side, abs=1e-4)


def test_levels_blend_and_clamp():
    levels = [np.full((6, size, size, 1), value) for size, value in [(4, 0), (2, 10), (1, 30)]]
    assert sampling.sample_cube(levels, [[1, 2, 3]] * 4, [-1, 0.25, 1.5, 9])[:, 0].tolist() == [0, 2.5, 20, 30]
    assert sampling.sample_cube(levels, [1, 2, 3], 1).tolist() == [10]
