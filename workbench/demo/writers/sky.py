"""What the skies of both games are made of: a dome's mesh, and a draw's buffers, matrices and scene constants."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.demo.world import World
from workbench.demo.writers.flver import MeshDocument, ModelDocument
from workbench.demo.writers.frame import Event, FrameSketch
from workbench.demo.writers.materials import PATHS, MaterialsDocument

Vector = Sequence[float]
ALPHA = ("SrcAlpha", "InvSrcAlpha")
_SIDES, _RINGS = 8, 4


def materials(world: World, game: str) -> MaterialsDocument:
    return world.document(game, PATHS[game], lambda: MaterialsDocument(game))


def add_dome(model: ModelDocument, material: str, radius: float, low: float, high: float, count: int) -> MeshDocument:
    """Rings of points from `low` up to `high`. Its triangles repeat until there are `count` indices."""
    points = [
        (
            radius * math.cos(up) * math.cos(around),
            low + (high - low) * math.sin(up),
            radius * math.cos(up) * math.sin(around),
        )
        for up in np.linspace(0, math.pi / 2, _RINGS)
        for around in np.arange(_SIDES) * math.tau / _SIDES
    ]
    triangles = [(at, at + _SIDES, at - at % _SIDES + (at + 1) % _SIDES) for at in range(len(points) - _SIDES)]
    return model.add_mesh(material, points, np.resize(triangles, count))


def bind_mesh(frame: FrameSketch, draw: Event, model: ModelDocument) -> None:
    """As Elden Ring does: both bindings are ranges of one buffer that holds the model's data block."""
    block, ((_, vertices_at), *_) = model.block()
    buffer, vertices = frame.buffer(model.name, block), model.meshes[0].vertices
    draw.bindings.update(index=[], vertex=[])
    draw.bind("ib", buffer, stride=2).bind(
        "vb0", buffer, offset=vertices_at, size=vertices.nbytes, stride=vertices.itemsize
    )


def matrix(origin: Vector, axes: Sequence[Vector] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))) -> np.ndarray:
    return np.array([*axes, origin], float).T


def projection(near: float) -> np.ndarray:
    """A camera that looks along z, with reversed depth. With `near` 0, every depth is 0."""
    return np.array([[1.0, 0, 0, 0], [0, 1.75, 0, 0], [0, 0, 0, near], [0, 0, 1, 0]])


def place(draw: Event, camera: Vector, *matrices: np.ndarray, near: float = 0.05) -> None:
    """Give the vertex stage its object matrices and its camera."""
    scene = {"FC_MatrixProj": (256, projection(near)), "VC_MatrixViewProj": (384, projection(near))}
    draw.bindings.setdefault("cb", [])
    draw.constants(
        "b8", "cbSceneParam", scene | {"SC_CameraPos": (448, np.array(camera, float))}, size=2016, stage="vs"
    )
    draw.constants("b5", "cbObjMatrix", {"VC_aObjMatrix": (0, np.array(matrices))}, stage="vs")
    draw.constants("b4", "cbInstanceData", {"mWorld": (0, matrices[0])}, stage="vs")
