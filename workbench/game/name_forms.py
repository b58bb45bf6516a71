"""The forms that the games' file names take, for finding files in an index that has no path list."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from workbench.formats.bhd5 import Variant
from workbench.game.sources import literal_start

# In a form, <name> is a number of as many digits as the name has letters, and <x|y> a choice of equal lengths.
# A slot that is written twice takes the same value twice. <map> is each map that has a layout, with its folders.
_LEGACY, _TILE = "<aa>_<bb>_00_<00|99>", "6<0|1>_<xx>_<zz>_<00|01|02|10|11|12|99>"
_ANY_LEGACY, _ANY_MAP = "<aa>_<bb>_00_<cc>", "<aa>_<bb>_<cc>_<dd>"
_TIERS = ("high", "middle", "low")
_BUNDLES = "gxshader gxposteffect gxrenderershader gxffxshader gxflvershader gxdecal gxgui gxraytracing grass"
_SHARED = (
    *(f"/event/{name}.emevd.dcx" for name in ("common", "common_func", "common_macro")),
    *(f"/param/drawparam/{name}.gparam.dcx" for name in ("default", "empty", "mapbase", "m_template")),
    "/mtd/allmaterialbnd.mtdbnd.dcx",
    *(f"/{folder}/{name}.shaderbnd.dcx" for folder in ("shader", "shader_d3d12") for name in _BUNDLES.split()),
)
_LAYERS = ("", "_weatheroutdoor", "_weatherbase", "_commonevent", "_commoneventmapunique", "_capturemap")
_UNNUMBERED = ("cutsceneweatheroverridedefault", "mapoverride_forremo", "mdlvw_default", "mdlvw_entity_thumbnail")
_VIEWER_LIGHTS = ("indoor", "night", "street", "testnaturallight", "m<aa>_00_<bb>am")
_PARTS = ("", "_dlc<nn>")
FORMS = {
    "elden-ring": (
        *_SHARED,
        f"/map/mapstudio/m{_ANY_MAP}.msb.dcx",
        f"/event/m{_ANY_MAP}.emevd.dcx",
        "/event/m<aa>.emevd.dcx",
        *(f"/param/drawparam/<m|s><aa>_<bb>_<nnnn>{layer}.gparam.dcx" for layer in _LAYERS),
        "/param/drawparam/s<aa>_<bb>_0<nnn>_weatheroverride_0<w>.gparam.dcx",
        *(f"/param/drawparam/{name}.gparam.dcx" for name in _UNNUMBERED),
        *(f"/param/drawparam/mdlvw_<nn>_{name}.gparam.dcx" for name in _VIEWER_LIGHTS),
        *(f"/map/<map>_envmap_<ss>_{tier}_<nn>.tpfbnd.dcx" for tier in _TIERS),
        *(f"/map/<map>_{tier}.ivinfobnd.dcx" for tier in _TIERS),
        *(f"/map/<collision>.{kind}" for kind in ("hkxbhd", "hkxbdt")),
        # Some maps have such files but no layout.
        *(
            f"/map/m{area}/m{map}/{file}"
            for area, map in (("<aa>", _LEGACY), ("6<0|1>", _TILE))
            for file in (
                f"<h|l|f>{map}.hkx<bhd|bdt>",
                *(f"m{map}_{tier}.ivinfobnd.dcx" for tier in _TIERS),
                *(f"m{map}_envmap_0<s>_{tier}_0<0|1|2>.tpfbnd.dcx" for tier in _TIERS),
            )
        ),
        *(f"/map/{area}/{area}_00_00_99/{area}_00_00_99_<nnnnnn>.mapbnd.dcx" for area in ("m60", "m61")),  # the skies
        "/asset/aeg/aeg<nnn>/aeg<nnn>_<mmm>.geombnd.dcx",
        *(
            f"{stem}{patch}.dcx"
            for patch in ("", ".devpatch")
            for stem in (
                *(f"/material/allmaterial{part}.matbinbnd" for part in _PARTS),
                *(f"/shader/shaderbdle{part}{rays}.shaderbdlebnd" for part in _PARTS for rays in ("", "_[rt]")),
                *(f"/shader/speedtree{rays}.shaderbdlebnd" for rays in ("", "_[rt]")),
            )
        ),
        *(f"/shader_d3d12/{name}.shaderbdlebnd.dcx" for name in ("shaderbdle", "speedtree")),
    ),
    # Narrower than Elden Ring's, since the more names are tried, the more of them collide in 32 bits.
    "sekiro": (
        *_SHARED,
        f"/map/mapstudio/m{_ANY_LEGACY}.msb.dcx",
        f"/event/m{_ANY_LEGACY}.emevd.dcx",
        "/param/drawparam/<m|s><aa>_0<b>_0<nnn>.gparam.dcx",
        "/param/drawparam/<m|s><aa>_<bb>_<0|1><nn>0.gparam.dcx",
        "/event/m<1|2><a>_0<b>_<cc>_<dd>.emevd.dcx",
        "/param/gameparam/gameparam.parambnd.dcx",
        f"/map/m{_LEGACY}/<h|l|f>{_LEGACY}.hkx<bhd|bdt>",
        *(f"/map/m{_LEGACY}/m{_LEGACY}_envmap_0<s>{part}.tpf.dcx" for part in ("", "_second")),
        f"/map/m{_LEGACY}/m{_LEGACY}_farmodel.param.dcx",
        "/map/m89_00_00_99/m89_00_00_99_<nnnnnn>.mapbnd.dcx",
    ),
}

# Kinds of file that the game asks for by number, and of which the forms try every number. A map's other files are
# loaded with its layout. Draw parameters as a whole have free names, and Sekiro's hash is too short to try so many.
CLOSED = {
    "elden-ring": (
        "/map/mapstudio/*",
        "/map/*.hkxb*",
        "/map/*_envmap_*",
        "/map/*.ivinfobnd*",
        "/event/*.emevd.dcx",
        "/param/drawparam/m??_??_????.gparam.dcx",
        "/param/drawparam/*_weatheroutdoor.gparam.dcx",
        "/asset/aeg/*.geombnd.dcx",
        *(f"/map/{area}/{area}_00_00_99/{area}_00_00_99_??????.mapbnd.dcx" for area in ("m60", "m61")),
    ),
    "sekiro": (),
}
_FILES_OF_A_MAP = {"map": "m", "collision": "hlf"}  # a slot, and the letters that its files' names begin with
_SLOT = re.compile(r"<(.*?)>")
_LAYOUT = re.compile(r"/map/mapstudio/m(\d\d_\d\d_\d\d_\d\d)\.msb\.dcx")
_SIEVE_SIZE, _SIEVE_SHIFTS = 1 << 22, (0, 10, 32)
_MAX_SUMS = 3_000_000


@dataclass(frozen=True)
class Form:
    text: str
    layouts: Callable[[], list[str]] = list

    def may_match(self, pattern: str) -> bool:
        """False only where the literal starts or ends of the two differ."""
        own = _SLOT.sub("*", self.text)
        return all(
            first.startswith(second) or second.startswith(first)
            for first, second in (map(literal_start, pair) for pair in ((own, pattern), (own[::-1], pattern[::-1])))
        )

    def probe(self, stored: np.ndarray, variant: Variant) -> list[str]:
        """Every name of this form whose hash is among `stored`."""
        choices = {slot: self._choices(slot) for slot in _SLOT.findall(self.text)}
        slots = dict(sorted(choices.items(), key=lambda slot: len(slot[1])))
        shape = [len(choices) for choices in slots.values()]
        if not all(shape):
            return []
        # A hash is a sum over characters, so each slot adds a term of its own. The first slots of a large form are
        # subtracted from the stored hashes, and the rest summed, so that neither side grows past a few million.
        split = next(n for n in range(len(shape) + 1) if math.prod(shape[n:]) <= _MAX_SUMS)
        terms = [self._terms(slot, slots, variant) for slot in slots]
        base = variant.hashes([self._fill({slot: choices[0] for slot, choices in slots.items()})])
        mask = np.uint64((1 << variant.hash_bits) - 1)
        wanted = (stored - _sums(terms[:split], base)[:, None]).ravel() & mask
        sums = _sums(terms[split:], np.zeros(1, np.uint64)) & mask
        hits = sorted(first // len(stored) * len(sums) + rest for first, rest in _equal_pairs(wanted, sums))
        return [
            self._fill({slot: slots[slot][hit // math.prod(shape[n + 1 :]) % shape[n]] for n, slot in enumerate(slots)})
            for hit in hits
        ]

    def _choices(self, slot: str) -> list[str]:
        if slot not in _FILES_OF_A_MAP:
            return slot.split("|") if "|" in slot else _numbers(len(slot))
        maps = sorted({found[1] for found in map(_LAYOUT.fullmatch, self.layouts()) if found})
        return [f"m{map[:2]}/m{map}/{letter}{map}" for map in maps for letter in _FILES_OF_A_MAP[slot]]

    def _terms(self, slot: str, slots: dict[str, list[str]], variant: Variant) -> np.ndarray:
        """What each choice of a slot adds to the hash, compared with its first choice."""
        blank = {other: "\0" * len(choices[0]) for other, choices in slots.items()}
        marked = blank | {slot: blank[slot][1:] + "\1"}
        weight = np.diff(variant.hashes([self._fill(blank), self._fill(marked)]))
        own = variant.hashes(slots[slot])
        return (own - own[0]) * weight

    def _fill(self, values: dict[str, str]) -> str:
        return _SLOT.sub(lambda slot: values[slot[1]], self.text)


def is_closed(game: str, pattern: str) -> bool:
    """Whether whatever matches the pattern is of a kind that probing tries in full."""
    return any(
        re.fullmatch(re.escape(kind).replace(r"\*", ".*").replace(r"\?", "[^*]"), pattern) for kind in CLOSED[game]
    )


def _sums(terms: list[np.ndarray], start: np.ndarray) -> np.ndarray:
    return reduce(np.add.outer, terms, start).ravel()


def _equal_pairs(left: np.ndarray, right: np.ndarray) -> list[tuple[int, int]]:
    """The places of equal values. Sifting by one run of bits after another leaves few to compare."""
    lefts, rights = np.arange(len(left)), np.arange(len(right))
    for shift in _SIEVE_SHIFTS:
        kept = _among(right, left, shift)
        right, rights = right[kept], rights[kept]
        kept = _among(left, right, shift)
        left, lefts = left[kept], lefts[kept]
    places: dict[int, list[int]] = {}
    for place, value in zip(rights.tolist(), right.tolist(), strict=True):
        places.setdefault(value, []).append(place)
    return [
        (at, other) for at, value in zip(lefts.tolist(), left.tolist(), strict=True) for other in places.get(value, ())
    ]


def _among(values: np.ndarray, others: np.ndarray, shift: int) -> np.ndarray:
    """The places of the values whose bits from `shift` on some other value shares: a superset of the equal ones."""
    seen = np.zeros(_SIEVE_SIZE, bool)
    seen[others.view(np.int64) >> shift & (_SIEVE_SIZE - 1)] = True
    return np.flatnonzero(seen[values.view(np.int64) >> shift & (_SIEVE_SIZE - 1)])


@cache
def _numbers(digits: int) -> list[str]:
    return [str(number).zfill(digits) for number in range(10**digits)]
