"""The triangles of a Havok physics scene: every body's mesh, moved to where the body stands. Metres, Y up.

Compressed meshes, with both kinds of vertex, were tested on real Elden Ring files. Extern meshes and meshes with more
than 65,536 shared vertices were tested only on synthetic ones. Unlike Smithbox's, this decoder heeds a section's page.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workbench.errors import FormatError
from workbench.formats.tagfile import Compendium, Values, read_tagfile

MAX_ELEMENTS = 30_000_000  # vertices and triangles together
MAX_OBJECTS = 20_000  # scenes, systems and bodies together
MAX_COORDINATE = 1e7
SECTION_SLOTS = 256  # a primitive's indexes are bytes
PAGE = 65_536  # shared vertices
CONVEX_PIECE = "convex piece of a compressed mesh"


class Mesh(NamedTuple):
    vertices: np.ndarray  # [n, 3]
    triangles: np.ndarray  # [m, 3], indexes of vertices
    undecoded: Counter[str]  # the shapes that gave no triangles, by type

    @property
    def elements(self) -> int:
        return len(self.vertices) + len(self.triangles)


def read_collision(data: bytes, compendium: Compendium | None = None) -> Mesh:
    """All the bodies of a tagfile as one mesh."""
    meshes, elements = [], 0
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        for count, found in enumerate(_objects(read_tagfile(data, compendium))):
            if count >= MAX_OBJECTS:
                raise FormatError(f"expected at most {MAX_OBJECTS} scenes, systems and bodies, found more")
            if found:
                is_body = found.is_a("hknpBodyCinfo")
                meshes.append(_body(found) if is_body else undecoded(found.type.name))
                # Bodies can share a shape, whose sections cost time even if they give no triangle.
                elements += max(meshes[-1].elements, _slots(found) if is_body else 0)
                require_room(elements)
    return merged(meshes)


def merged(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    left_out: Counter[str] = Counter()
    for mesh in meshes:
        left_out.update(mesh.undecoded)
    vertices = np.concatenate([np.empty((0, 3)), *(mesh.vertices for mesh in meshes)])
    return Mesh(vertices, np.concatenate([np.empty((0, 3), np.intp), *triangles]), left_out)


def undecoded(what: str) -> Mesh:
    """An empty mesh that counts one thing that gave no triangles."""
    return merged([])._replace(undecoded=Counter([what]))


def moved(mesh: Mesh, matrix: np.ndarray, position: np.ndarray) -> Mesh:
    """The mesh with each vertex `v` at `matrix @ v + position`."""
    vertices = mesh.vertices @ matrix.T + position
    if not (np.abs(vertices) <= MAX_COORDINATE).all():
        raise FormatError(f"expected vertices within {MAX_COORDINATE:.0f} m, found {np.abs(vertices).max()}")
    return mesh._replace(vertices=vertices)


def require_room(elements: int) -> None:
    if elements > MAX_ELEMENTS:
        raise FormatError(f"expected at most {MAX_ELEMENTS} vertices and triangles, found {elements} or more")


def _objects(root: Values) -> Iterator[Values | None]:
    """The bodies, and whatever the root holds that is not a physics scene. None marks a container, to be counted."""
    for variant in root["namedVariants"].follow():
        scene = variant["variant"].follow()
        if not scene or not scene.is_a("hknpPhysicsSceneData"):
            yield None if scene.is_a("hkxScene") else scene  # an editor's scene holds nothing to collide with
            continue
        yield None
        for pointer in scene["systemDatas"].follow():
            yield None
            if system := pointer.follow():
                yield from system["bodyCinfos"].follow()


def _body(body: Values) -> Mesh:
    shape = body["shape"].follow()
    if not shape:
        return merged([])
    if shape.is_a("hknpCompressedMeshShape"):
        mesh = _compressed(shape["data"].follow()["meshTree"])
    elif shape.is_a("hknpExternMeshShape"):
        mesh = _extern(shape["geometry"].follow())
    else:
        return undecoded(shape.type.name)
    return moved(mesh, _rotation(body["orientation"].numbers("f4", 4)[0]), body["position"].numbers("f4", 4)[0, :3])


def _slots(body: Values) -> int:
    shape = body["shape"].follow()
    is_compressed = shape.is_a("hknpCompressedMeshShape")
    return SECTION_SLOTS * len(shape["data"].follow()["meshTree"]["sections"].follow()) if is_compressed else 0


def _rotation(quaternion: np.ndarray) -> np.ndarray:
    x, y, z, w = quaternion.astype(float)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross)


def _extern(source: Values) -> Mesh:
    if not source.is_a("hknpDefaultExternMeshShapeGeometry"):
        return undecoded(source.type.name)
    geometry = source["geometry"].follow()
    vertices, corners = geometry["vertices"].follow().numbers("f4", 4), geometry["triangles"].follow()
    triangles = np.column_stack([corners[corner].numbers("i4") for corner in "abc"]).astype(np.intp)
    _require_indexes(triangles, len(vertices), "vertices", corners)
    return Mesh(vertices[:, :3].astype(float), triangles, Counter())


def _compressed(tree: Values) -> Mesh:
    """A section has up to 255 primitives, each four one-byte indexes into the section's own vertices."""
    sections = tree["sections"].follow()
    counts = sections["numPrimitives"].numbers("u1").astype(np.intp)
    require_room(int(counts.sum()) + len(sections) * SECTION_SLOTS)
    if not counts.all():
        raise FormatError(f"expected primitives in each section at data offset {sections.offset:#x}, found none in one")
    section = np.repeat(np.arange(len(sections)), counts)
    skipped = sections["firstPrimitiveIndex"].numbers("u4") - (np.cumsum(counts) - counts)
    stored = tree["primitives"].follow()["indices"]
    primitives = _pick(stored, "u1", skipped[section] + np.arange(len(section)), "primitives", width=4)

    _, b, c, d = primitives.T
    is_surface = b != d  # otherwise it is unused (DE AD DE AD), or stands for a convex shape
    slots = (section[:, None] * SECTION_SLOTS + primitives)[is_surface]
    corners = np.concatenate([slots[:, :3], slots[(c != d)[is_surface]][:, [0, 2, 3]]])
    used = np.zeros(len(sections) * SECTION_SLOTS, bool)
    used[corners] = True
    vertices = _vertices(tree, sections, *np.divmod(np.flatnonzero(used), SECTION_SLOTS))
    convex = int(np.count_nonzero(~is_surface & (c == d)))
    return Mesh(vertices, (np.cumsum(used) - 1)[corners], +Counter({CONVEX_PIECE: convex}))


def _vertices(tree: Values, sections: Values, section: np.ndarray, index: np.ndarray) -> np.ndarray:
    """A section's first vertices are packed on a grid of its own. The rest are shared, on the tree's finer one."""
    vertices = np.empty((len(index), 3))
    beyond_packed = index - sections["numPackedVertices"].numbers("u1")[section]
    packed, shared = beyond_packed < 0, beyond_packed >= 0

    at = sections["firstPackedVertexIndex"].numbers("u4")[section] + index
    words = _pick(tree["packedVertices"].follow(), "u4", at[packed], "packed vertices")
    grid = sections["codecParms"].numbers("f4", 6)[section[packed]]
    vertices[packed] = grid[:, :3] + _bit_fields(words, 11, 11, 10) * grid[:, 3:]

    at = sections["firstSharedVertexIndex"].numbers("u4")[section] + beyond_packed
    in_page = _pick(tree["sharedVerticesIndex"].follow(), "u2", at[shared], "indexes of shared vertices")
    page = sections["page"].numbers("u1")[section[shared]].astype(np.intp)
    words = _pick(tree["sharedVertices"].follow(), "u8", page * PAGE + in_page, "shared vertices")
    low, high = (tree["domain"][corner].numbers("f4", 4)[0, :3].astype(float) for corner in ("min", "max"))
    vertices[shared] = low + _bit_fields(words, 21, 21, 22) * (high - low) / (2 ** np.array([21, 21, 22]) - 1)
    return vertices


def _bit_fields(words: np.ndarray, *widths: int) -> np.ndarray:
    """The X, Y and Z of each word, from the low end."""
    bits = np.array(widths, np.uint64)
    return ((words[:, None] >> (np.cumsum(bits) - bits)) & (2**bits - 1)).astype(float)


def _pick(values: Values, dtype: str, indexes: np.ndarray, what: str, width: int = 1) -> np.ndarray:
    _require_indexes(indexes, len(values), what, values)
    return values.numbers(dtype, width)[indexes]


def _require_indexes(indexes: np.ndarray, count: int, what: str, near: Values) -> None:
    wrong = indexes[(indexes < 0) | (indexes >= count)]
    if len(wrong):
        raise FormatError(f"expected an index into {count} {what} (data offset {near.offset:#x}), found {wrong[0]}")
