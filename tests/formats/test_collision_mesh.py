from dataclasses import replace

import numpy as np
import pytest
from damage import assert_survives_damage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from workbench.demo.writers import havok
from workbench.errors import FormatError
from workbench.formats import collision_mesh, dcx
from workbench.formats.binder import read_binder
from workbench.formats.collision_mesh import CONVEX_PIECE, read_collision
from workbench.formats.tagfile import read_compendium, read_tagfile

TYPES = read_compendium(havok.compendium())
HILLS = havok.grid_mesh(np.random.default_rng(0).uniform(-20, 90, (9, 12)))
TRIANGLE = havok.Body(np.eye(3), np.array([[0, 1, 2]]))


def round_trip(*bodies):
    return read_collision(havok.Tagfile(list(bodies)).to_bytes(), TYPES)


@pytest.mark.parametrize("options", [{}, {"page": 1}, {"shape": "extern"}])
def test_bodies_come_back_turned_and_moved(options):
    turn = Rotation.from_euler("xyz", [20, 70, -35], degrees=True)
    mesh = round_trip(HILLS, replace(HILLS, position=(5, -6, 7), orientation=turn.as_quat(), **options))
    expected = np.concatenate(
        [HILLS.vertices[HILLS.triangles], (turn.apply(HILLS.vertices) + np.array([5, -6, 7]))[HILLS.triangles]]
    )
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], expected, atol=2e-4)
    assert not mesh.undecoded


def test_other_shapes_are_counted():
    box = replace(TRIANGLE, shape="box")
    mesh = round_trip(box, TRIANGLE, box)
    assert (len(mesh.triangles), mesh.undecoded) == (1, {"hknpBoxShape": 2})


@pytest.mark.parametrize(
    ("primitive", "triangles", "undecoded"),
    [(b"\0\1\2\0", 2, {}), (b"\xde\xad\xde\xad", 0, {}), (b"\0\1\1\1", 0, {CONVEX_PIECE: 1})],
)
def test_kinds_of_primitive(primitive, triangles, undecoded):
    mesh = read_collision(havok.Tagfile([TRIANGLE]).to_bytes().replace(b"\0\1\2\2", primitive), TYPES)
    assert (len(mesh.triangles), mesh.undecoded) == (triangles, undecoded)


def test_an_empty_scene_is_an_empty_mesh():
    assert round_trip().triangles.shape == (0, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"triangles": np.array([[0, 1, 3]])}, r"expected an index into 3 shared vertices .* found 3"),
        ({"triangles": np.array([[0, -1, 2]]), "shape": "extern"}, r"expected an index into 3 vertices .* found -1"),
        ({"position": (np.nan, 0, 0)}, "expected vertices within 10000000 m, found nan"),
    ],
)
def test_impossible_meshes_are_refused(changes, message):
    with pytest.raises(FormatError, match=message):
        round_trip(replace(TRIANGLE, **changes))


def test_limits_count_all_bodies(monkeypatch):
    monkeypatch.setattr(collision_mesh, "MAX_ELEMENTS", 1000)
    round_trip(HILLS)
    with pytest.raises(FormatError, match="at most 1000 vertices and triangles"):
        round_trip(HILLS, HILLS)
    monkeypatch.setattr(collision_mesh, "MAX_OBJECTS", 4)
    with pytest.raises(FormatError, match="at most 4 scenes, systems and bodies"):
        round_trip(TRIANGLE, TRIANGLE, TRIANGLE)


def test_damage_to_a_file_or_to_its_types():
    data = havok.Tagfile([TRIANGLE, replace(TRIANGLE, shape="extern")]).to_bytes()
    assert_survives_damage(lambda copy: read_collision(copy, TYPES), data, 600)
    assert_survives_damage(lambda copy: read_collision(data, read_compendium(copy)), havok.compendium(), 300)


def real_file(corpus, name):
    data = dcx.decompress((corpus / "loose/collision" / name).read_bytes())
    if "bnd" in name:
        return read_binder(data).matching("*.hkx")[0].read(), None
    return data, read_compendium(dcx.decompress((corpus / "loose/collision/h.compendium.dcx").read_bytes()))


REAL = [  # triangles, connected pieces, edges with only one triangle
    ("aeg210_533_h.geomhkxbnd.dcx", 827, 3, 11),
    ("aeg210_533_l.geomhkxbnd.dcx", 20, 1, 0),
    ("h.hkx.dcx", 15, 1, 13),
    ("l.hkx.dcx", 15, 1, 13),
    ("test.hkx", 210, 5, 4),  # a square floor, and the four letters of "TEST"
]


@pytest.mark.parametrize(("name", "triangles", "pieces", "open_edges"), REAL)
def test_real_meshes_fill_their_stored_bounds_and_hang_together(corpus, name, triangles, pieces, open_edges):
    data, compendium = real_file(corpus, name)
    mesh = read_collision(data, compendium)
    scene = read_tagfile(data, compendium)["namedVariants"].follow()["variant"].follow()
    body = scene["systemDatas"].follow().follow()["bodyCinfos"].follow()
    tree = body["shape"].follow()["data"].follow()["meshTree"]
    assert len(mesh.triangles) == tree["numPrimitiveKeys"].numbers("i4")[0] == triangles
    assert not mesh.undecoded

    turn = Rotation.from_quat(body["orientation"].numbers("f4", 4)[0].astype(float))
    local = turn.inv().apply(mesh.vertices - body["position"].numbers("f4", 4)[0, :3])
    low, high = (tree["domain"][corner].numbers("f4", 4)[0, :3] for corner in ("min", "max"))
    room = np.array([local.min(axis=0) - low, high - local.max(axis=0)])
    assert (room > -2e-4).all()
    assert (room < 0.02).all()  # the game pads its bounds by 15 mm

    points, welded = np.unique(mesh.vertices, axis=0, return_inverse=True)
    corners = welded[mesh.triangles]
    edges = np.sort(np.stack([corners, np.roll(corners, 1, axis=1)], axis=-1).reshape(-1, 2))
    assert connected_components(coo_array((np.ones(len(edges)), edges.T), (len(points),) * 2))[0] == pieces
    assert (np.unique(edges, axis=0, return_counts=True)[1] == 1).sum() == open_edges


def test_two_details_of_a_real_picture_frame_agree_though_only_one_body_is_turned(corpus):
    high, low = (read_collision(*real_file(corpus, name)).vertices for name, *_ in REAL[:2])
    np.testing.assert_allclose([low.min(axis=0), low.max(axis=0)], [high.min(axis=0), high.max(axis=0)], atol=0.2)


@pytest.mark.parametrize("name", ["aeg210_533_l.geomhkxbnd.dcx", "h.hkx.dcx"])
def test_damage_to_real_files(corpus, name):
    data, compendium = real_file(corpus, name)
    assert_survives_damage(lambda copy: read_collision(copy, compendium), data)


def test_sections_count_towards_the_limit_however_little_they_give(monkeypatch):
    monkeypatch.setattr(collision_mesh, "MAX_ELEMENTS", 1000)
    with pytest.raises(FormatError, match="at most 1000 vertices and triangles"):
        round_trip(*[TRIANGLE] * 4)
