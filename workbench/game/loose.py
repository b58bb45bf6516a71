"""Folders of a game's loose files, without those that the game would never load."""

import re
from functools import cached_property
from pathlib import Path

from workbench.claims.facts import Origin
from workbench.claims.needs import NEEDS, need_of
from workbench.game.keys import Keys
from workbench.game.sources import Folder, is_pattern

# A game asks for its files by name, so a copy, a backup or a file in another folder is never loaded. The forms leave
# the numbers free, since mods and patches add maps. They cover every such name in both games' path lists.
_MAP = r"\d\d_\d\d_\d\d_\d\d"
_LAYERS = r"weatherbase|weatheroutdoor|weatheroverride_\d\d|commonevent|commoneventmapunique|capturemap"
_UNNUMBERED = (
    r"default|empty|eclipse|mapbase|remobase|(?:m|ml|s)_template|dying\d?(?:begin|end|loop)"
    r"|mapoverride_(?:\d{4}|forremo)|cutsceneweatheroverridedefault|mdlvw_[a-z0-9_]+"
)
_OF_A_MAP = (
    r"m(?P=map)_envmap_\d\d(?:(?:_second)?\.tpf|_(?:high|middle|low)_\d\d\.tpfbnd)\.dcx"
    r"|m(?P=map)(?:_(?:high|middle|low)\.ivinfobnd\.dcx|_\d{6,8}\.mapbnd\.dcx|\.heights\.npz)"
    r"|[hlf](?P=map)\.hkxb(?:hd|dt)"
)
_BINDER_END = r"(?:_dlc\d\d)?(?:_\[rt\])?\.[a-z]+bnd(?:\.devpatch)?\.dcx"
_LOADED = re.compile(
    "|".join(
        [
            rf"/map/mapstudio/m{_MAP}\.msb\.dcx",
            rf"/param/drawparam/(?:[ms]\d\d_\d\d_\d{{4}}(?:_(?:{_LAYERS}))?|{_UNNUMBERED})\.gparam\.dcx",
            rf"/event/(?:common|common_func|common_macro|m\d\d|m{_MAP})\.emevd\.dcx",
            r"/event/eventflag/\w+\.eventflagalloclist\.dcx",
            r"/param/(?P<binder>gameparam|systemparam|graphicsconfig)/(?P=binder)\.parambnd\.dcx",
            rf"/map/(?:m(?P<area>\d\d)/(?=m(?P=area)))?m(?P<map>{_MAP})/(?:{_OF_A_MAP})",
            r"/asset/aeg/(?P<set>aeg\d{3})/(?P=set)_\d{3}\.geombnd\.dcx",
            r"/obj/o\d{6}\.objbnd\.dcx",
            rf"/(?:material|mtd)/(?:allmaterial|allmaterialbnd|speedtree){_BINDER_END}",
            rf"/shader(?:_d3d12)?/(?:[a-z]+{_BINDER_END}|pipelinestatecache\.dat\.dcx)",
            r"/regulation\.bin|/[a-z]+\.exe",
        ]
    ),
    re.ASCII,
)


def is_stray(path: str) -> bool:
    """Whether a file lies among a kind of input, under a name that the game never asks for.

    >>> is_stray("/param/drawparam/m30_00_0600.gparam.dcx"), is_stray("/param/drawparam/m10_00_0000 - copy.gparam.dcx")
    (False, True)
    """
    return not _LOADED.fullmatch(path) and bool(need_of(path))


class LooseFiles(Folder):
    """No pattern matches a stray file, though its exact name still reads it."""

    def __init__(self, root: Path, label: str, origin: Origin, keys: Keys | None = None) -> None:
        super().__init__(root, label, origin)
        self._keys = keys  # a path list can vouch for a name of a new form

    def matching(self, pattern: str) -> list[str]:
        paths = super().matching(pattern)
        return [path for path in paths if not self._is_left_out(path)] if is_pattern(pattern) else paths

    def strays(self, pattern: str) -> list[str]:
        return list(filter(self._is_left_out, super().matching(pattern)))

    @cached_property
    def supplies_inputs(self) -> bool:
        """Whether it has a file of any kind that claims read."""
        return any(self.matching(pattern) for need in NEEDS.values() for pattern in need.patterns)

    def _is_left_out(self, path: str) -> bool:
        return is_stray(path) and not (self._keys and self._keys.lists(path))
