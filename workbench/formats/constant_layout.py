"""Where each constant of a block lies, as a strided array over the block's bytes."""

import re
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from workbench.errors import FormatError, UsageError
from workbench.formats.reflection import Record

REGISTER_BYTES = 16
_INDEX = re.compile(r"\[(\d+)\]")


class Leaf(NamedTuple):
    """Axes are the enclosing arrays from the outside in, then rows, then columns. A vector has no row axis."""

    path: str
    offset: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def end(self) -> int:
        last = sum((count - 1) * stride for count, stride in zip(self.shape, self.strides, strict=True))
        return self.offset + last + np.dtype(self.dtype).itemsize

    def read(self, data: bytes) -> np.ndarray:
        if prod(self.shape) > len(data):
            raise FormatError(f"the reflection of {self.path} gives it elements that overlap")
        return np.ndarray(self.shape, self.dtype, data, self.offset, self.strides)

    def within(self, size: int) -> "Leaf | None":
        """With the outermost axis cut to what `size` bytes hold; None if not even its first element fits."""
        if self.end <= size:
            return self
        if not self.shape or not self.strides[0]:
            return None
        count = self.shape[0] + (size - self.end) // self.strides[0]
        return self._replace(shape=(count, *self.shape[1:])) if count > 0 else None


def leaves(fields: list[Record], outer: Leaf = Leaf("", 0, "", (), ())) -> Iterator[Leaf]:  # noqa: B008
    for field in fields:
        leaf = _enter(outer, field)
        if "members" in field:
            yield from leaves(field["members"], leaf)
        else:
            yield leaf


def locate(block: Record, name: str) -> Leaf | None:
    """The constant with a dotted name such as `cbLight.sets[3].colour`, of which leading parts may be left out."""
    steps = [(_INDEX.sub("", step), [int(index) for index in _INDEX.findall(step)]) for step in name.split(".")]
    wanted = [step for step, _ in steps]
    chains = [chain for chain in _chains(block) if [field["name"] for field in chain[-len(steps) :]] == wanted]
    if not chains:
        return None
    chain, *rivals = sorted(chains, key=len)
    if rivals and len(rivals[0]) == len(chain):
        paths = " or ".join(".".join(field["name"] for field in found) for found in (chain, rivals[0]))
        raise UsageError(f"{name} could be {paths}: give more of the name")
    leaf = Leaf("", 0, "", (), ())
    indices: list[list[int]] = [[]] * (len(chain) - len(steps)) + [chosen for _, chosen in steps]
    for field, chosen in zip(chain[1:], indices[1:], strict=True):
        axis, leaf = len(leaf.shape), _enter(leaf, field)
        for index in chosen:
            # An array's declared length is no limit: the games bind more light sets than their programs declare.
            if axis == len(leaf.shape):
                raise UsageError(f"{name} has more indices than {field['name']} has axes")
            leaf = leaf._replace(
                offset=leaf.offset + index * leaf.strides[axis],
                shape=leaf.shape[:axis] + leaf.shape[axis + 1 :],
                strides=leaf.strides[:axis] + leaf.strides[axis + 1 :],
            )
    return leaf


def _chains(node: Record) -> Iterator[list[Record]]:
    children = node.get("members") if "offset" in node else node["fields"]
    if children is None:
        yield [node]
    for child in children or ():
        for chain in _chains(child):
            yield [node, *chain]


def _enter(outer: Leaf, field: Record) -> Leaf:
    axes = [(field["count"], field.get("stride", 0))] if field.get("count") else []
    dtype = "" if "members" in field else field.get("type", "float32")
    if dtype:
        rows, columns, item = field.get("rows", 1), field.get("columns", 1), np.dtype(dtype).itemsize
        if rows > 1:
            by_rows = field.get("row_major", False)
            line = -(-item * (columns if by_rows else rows) // REGISTER_BYTES) * REGISTER_BYTES
            axes += [(rows, line), (columns, item)] if by_rows else [(rows, item), (columns, line)]
        elif columns > 1:
            axes.append((columns, item))
    return Leaf(
        f"{outer.path}.{field['name']}".removeprefix("."),
        outer.offset + field["offset"],
        dtype,
        outer.shape + tuple(count for count, _ in axes),
        outer.strides + tuple(stride for _, stride in axes),
    )
