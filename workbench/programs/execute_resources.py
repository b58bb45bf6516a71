"""Carries out one instruction's use of a texture or buffer, for the invocations that reach it."""

from collections.abc import Callable

import numpy as np

from workbench.errors import UnsupportedFormat, UsageError
from workbench.programs.execute_bindings import DTYPES, Bindings, location, words_of
from workbench.programs.execute_textures import Image, Request, channels, needs_neighbours
from workbench.programs.form import STORED, TRUE, Access

Operands = dict[str, np.ndarray]
Watch = Callable[[Request], object]

_SIGN = 1 << 31
_COMBINE: dict[str, Callable[[int, int], int]] = {
    "iadd": lambda held, value: (held + value) & TRUE,
    "and": int.__and__,
    "or": int.__or__,
    "xor": int.__xor__,
    "umin": min,
    "umax": max,
    "imin": lambda held, value: min(held ^ _SIGN, value ^ _SIGN) ^ _SIGN,
    "imax": lambda held, value: max(held ^ _SIGN, value ^ _SIGN) ^ _SIGN,
    "exchange": lambda held, value: value,
    "compare_exchange": lambda held, value: value,
}


def use(
    op: str, access: Access, operands: Operands, invocations: np.ndarray, bindings: Bindings, watch: Watch | None
) -> list[np.ndarray]:
    """The instruction's results, of which a store has none."""
    resource = access.resource
    if op == "counter":
        place, step = location(resource), int(operands["value"][0])
        start = bindings.counters.get(place, 0)
        bindings.counters[place] = start + step * len(invocations)
        return [(start + min(step, 0) + step * np.arange(len(invocations))).astype(np.uint32)]
    view = bindings.view(resource)
    if resource.kind in ("raw", "structured"):
        return _use_words(op, access, operands, view, bindings)
    request = Request(
        location(resource),
        access.operation,
        resource.kind,
        access.sampler and location(access.sampler),
        invocations,
        operands,
    )
    if watch and op in ("sample", "gather", "load"):
        watch(request)
    if isinstance(view, Image):
        return _use_image(op, access, operands, view, bindings)
    if op in ("size", "lod"):
        raise _needs_array(access, bindings)
    texels = np.asarray(view(request)).astype(DTYPES[resource.type])
    if texels.shape[:-1] not in ((), (1,), invocations.shape) or texels.shape[-1:] not in ((1,), (2,), (3,), (4,)):
        expected = f"({len(invocations)}, up to 4 channels), or one colour"
        raise UsageError(f"expected the function of {bindings.describe(resource)} to give {expected}: {texels.shape}")
    return channels(np.broadcast_to(texels, (len(invocations), texels.shape[-1])))


def atomic(combine: str, words: np.ndarray, places: np.ndarray, inside: np.ndarray, operands: Operands) -> np.ndarray:
    """Changes words in the order of the invocations, and gives what each held."""
    before, change = np.zeros(len(places), np.uint32), _COMBINE[combine]
    values = operands["value"].view(np.uint32).tolist()
    expected = operands["compare"].view(np.uint32).tolist() if "compare" in operands else None
    for n in np.flatnonzero(inside).tolist():
        before[n] = held = words.item(places[n])
        if expected is None or held == expected[n]:
            words[places[n]] = change(held, values[n])
    return before


def _use_image(op: str, access: Access, operands: Operands, image: Image, bindings: Bindings) -> list[np.ndarray]:
    if op == "load":
        return channels(image.load(operands))
    if op == "size":
        return channels(image.size(operands.get("level", np.zeros(1, np.int32))))
    if op == "atomic":
        return [atomic(access.combine, words_of(image.levels[0]), *image.words(operands), operands)]
    if op == "store":
        for channel, name in enumerate(STORED):
            if name in operands:
                image.store(operands, channel, operands[name])
        return []
    if access.sampler is None or access.sampler.role != "sampler" or "ms" in image.kind or image.kind == "buffer":
        raise UnsupportedFormat(f"expected {access.operation} to have a sampler, and a texture that can be filtered")
    sampler = bindings.sampler(access.sampler)
    if op == "gather":
        return channels(image.gather(operands, sampler, access.channel))
    if op == "lod":
        if "ddx_u" not in operands:
            raise needs_neighbours(access.operation)
        return channels(np.column_stack(image.level_of_detail(operands, sampler)).astype(np.float32))
    texels = image.sample(operands, sampler)
    return [texels[:, 0]] * 4 if "compare" in operands else channels(texels)


def _use_words(op: str, access: Access, operands: Operands, words: np.ndarray, bindings: Bindings) -> list[np.ndarray]:
    """Outside the buffer a load gives 0, and a store is dropped."""
    stride = access.resource.stride
    if callable(words):
        if op != "load":
            raise _needs_array(access, bindings)
        return list(np.array(words(None), np.float32)[:, None])
    if op == "size":
        return channels(np.array([[words.nbytes // (stride or 1)]], np.uint32))
    if op not in ("load", "store", "atomic"):
        raise UnsupportedFormat(f"expected {access.operation} to have a texture, found a buffer")
    offset, index = (operands.get(name, np.zeros(1, np.int32)).view(np.uint32) for name in ("offset", "index"))
    first = (index.astype(np.int64) * stride + offset) // 4
    if op == "atomic":
        return [atomic(access.combine, words, first, first < len(words), operands)]
    loaded = []
    for lane, name in enumerate(STORED):
        inside = first + lane < len(words)
        if op == "load":
            loaded.append(np.zeros(len(first), np.uint32))
            loaded[-1][inside] = words[first[inside] + lane]
        elif name in operands:
            words[first[inside] + lane] = operands[name][inside].view(np.uint32)
    return loaded


def _needs_array(access: Access, bindings: Bindings) -> UsageError:
    return UsageError(f"the program calls {access.operation} on {bindings.describe(access.resource)}: give an array")
