"""The forms that the games' file names take, for finding files in an index that has no path list."""

import math
import re
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from workbench.formats.bhd5 import Variant
from workbench.game.sources import literal_start

# In a form, <name> is a number of as many digits as the name has letters, and <x|y> a choice of equal lengths.
# A slot that is written twice takes the same value twice.
_LEGACY, _TILE = "<aa>_<bb>_00_<00|99>", "6<0|1>_<xx>_<zz>_<00|01|02|10|11|12|99>"
_ANY_LEGACY = "<aa>_<bb>_00_<cc>"
_TIERS = ("high", "middle", "low")
_SHARED = (
    f"/map/mapstudio/m{_ANY_LEGACY}.msb.dcx",
    f"/event/m{_ANY_LEGACY}.emevd.dcx",
    *(f"/event/{name}.emevd.dcx" for name in ("common", "common_func")),
    *(f"/param/drawparam/{name}.gparam.dcx" for name in ("default", "empty", "mapbase", "m_template")),
    "/mtd/allmaterialbnd.mtdbnd.dcx",
    *(
        f"/{folder}/{name}.shaderbnd.dcx"
        for folder in ("shader", "shader_d3d12")
        for name in ("gxshader", "gxposteffect", "gxrenderershader", "gxffxshader", "gxflvershader", "gxdecal", "grass")
    ),
    *(f"/shader/shaderbdle{part}.shaderbdlebnd.dcx" for part in ("", "_dlc<nn>")),
)
_ELDEN_RING_MAPS = (("<aa>", _LEGACY), ("6<0|1>", _TILE))
FORMS = {
    "elden-ring": (
        *_SHARED,
        f"/map/mapstudio/m{_TILE}.msb.dcx",
        f"/event/m{_TILE}.emevd.dcx",
        "/event/m<aa>.emevd.dcx",
        "/param/drawparam/<m|s><aa>_<bb>_<nnnn>.gparam.dcx",
        *(f"/param/drawparam/m00_00_<nnnn>_weather{kind}.gparam.dcx" for kind in ("outdoor", "base")),
        "/param/drawparam/m<aa>_00_<nnnn>_commonevent.gparam.dcx",
        *(
            f"/map/m{area}/m{map}/{file}"
            for area, map in _ELDEN_RING_MAPS
            for file in (
                f"<h|l|f>{map}.hkx<bhd|bdt>",
                *(f"m{map}_{tier}.ivinfobnd.dcx" for tier in _TIERS),
                *(f"m{map}_envmap_0<s>_{tier}_0<0|1|2>.tpfbnd.dcx" for tier in _TIERS),
            )
        ),
        "/asset/aeg/aeg<nnn>/aeg<nnn>_<mmm>.geombnd.dcx",
        *(f"/material/allmaterial{part}.matbinbnd.dcx" for part in ("", "_dlc<nn>")),
    ),
    "sekiro": (
        *_SHARED,
        # Narrower than Elden Ring's, since the more names are tried, the more of them collide in 32 bits.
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

# Kinds of file that a game finds by number, and of which the forms give every name in the retail path lists.
# Draw parameters as a whole, and Sekiro's scripts, have names that no form is sure to give.
_CLOSED = ("/map/mapstudio/*", "/map/*.hkxb*", "/map/*_envmap_*", "/map/*.ivinfobnd*", "/map/*_farmodel.*")
CLOSED = {
    "elden-ring": (
        *_CLOSED,
        "/event/*.emevd.dcx",
        "/param/drawparam/m??_??_????.gparam.dcx",
        "/param/drawparam/*_weatheroutdoor.gparam.dcx",
    ),
    "sekiro": _CLOSED,
}
_SLOT = re.compile(r"<(.*?)>")
_FILTER_SIZE = 1 << 22
_MAX_SUMS = 3_000_000


@dataclass(frozen=True)
class Form:
    text: str

    def may_match(self, pattern: str) -> bool:
        """False only where the literal starts or ends of the two differ."""
        own = _SLOT.sub("*", self.text)
        return all(
            first.startswith(second) or second.startswith(first)
            for first, second in (map(literal_start, pair) for pair in ((own, pattern), (own[::-1], pattern[::-1])))
        )

    def probe(self, stored: np.ndarray, variant: Variant) -> list[str]:
        """Every name of this form whose hash is among `stored`."""
        slots = {slot: _choices(slot) for slot in _SLOT.findall(self.text)}
        # A hash is a sum over characters, so each slot adds a term of its own. The first slots of a large form are
        # subtracted from the stored hashes, and the rest summed, so that neither side grows past a few million.
        shape = [len(choices) for choices in slots.values()]
        split = next(n for n in range(len(shape) + 1) if math.prod(shape[n:]) <= _MAX_SUMS)
        terms = [self._terms(slot, slots, variant) for slot in slots]
        base = variant.hashes([self._fill({slot: choices[0] for slot, choices in slots.items()})])
        mask = np.uint64((1 << variant.hash_bits) - 1)
        wanted = (stored - _sums(terms[:split], base)[:, None]) & mask
        sums = _sums(terms[split:], np.zeros(1, np.uint64)) & mask
        hits = []
        likely = _among(sums, wanted)
        likely = likely[np.isin(sums[likely], wanted)]
        for first in range(len(wanted)) if len(likely) else ():
            hits += (first * len(sums) + likely[np.isin(sums[likely], wanted[first])]).tolist()
        return [
            self._fill({slot: slots[slot][hit // math.prod(shape[n + 1 :]) % shape[n]] for n, slot in enumerate(slots)})
            for hit in hits
        ]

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
    """Whether whatever matches the pattern is of a kind that probing finds in full."""
    return any(
        re.fullmatch(re.escape(kind).replace(r"\*", ".*").replace(r"\?", "[^*]"), pattern) for kind in CLOSED[game]
    )


def _sums(terms: list[np.ndarray], start: np.ndarray) -> np.ndarray:
    return reduce(np.add.outer, terms, start).ravel()


def _among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The places of the values whose low bits some other value shares: a quick superset of the equal ones."""
    seen = np.zeros(_FILTER_SIZE, bool)
    seen[others.view(np.int64) & (_FILTER_SIZE - 1)] = True
    return np.flatnonzero(seen[values.view(np.int64) & (_FILTER_SIZE - 1)])


@cache
def _choices(slot: str) -> list[str]:
    return slot.split("|") if "|" in slot else [str(number).zfill(len(slot)) for number in range(10 ** len(slot))]
