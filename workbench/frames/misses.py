"""What to say when a frame lacks a name: which of its own names come near."""

import difflib
import functools
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from workbench.errors import MissingInput
from workbench.frames.roles import ROLES

MOST_SHOWN = 3
NEAR = 0.6  # the least share of their letters that two near names have in common


class Absent(MissingInput):
    """A frame has no program or constant of some name. `near` holds those of its names that come closest."""

    def __init__(self, message: str, need: str = "frames", near: Sequence[str] = ()) -> None:
        super().__init__(message, need)
        self.near = near


def nearest(patterns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The few names that are most like any of the patterns, the closest first.

    >>> nearest(["Vec_0"], ["FC_DirLightVec_0", "FC_ShadowDir"])
    ['FC_DirLightVec_0']
    """
    stems = [pattern.replace("*", "").lower() for pattern in patterns]
    scores = {name: max(_likeness(stem, name.lower()) for stem in stems) for name in sorted(set(names))}
    return sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:MOST_SHOWN]


def instead(near: Sequence[str], subject: str = "it has") -> str:
    """The clause that names the near ones, if there are any."""
    return f"; {subject} {', '.join(near)}" if near else ""


def or_override(pattern: str) -> str:
    """The clause that offers the manifest's remedy, if the pattern is a role's."""
    role = ROLES.get(pattern)
    return f", or give its name as roles.{role.name} in a manifest" if role else ""


@functools.lru_cache(1 << 16)
def _likeness(stem: str, name: str) -> float:
    """0 unless the names are near. Variants differ in their endings, so a long common start counts most."""
    shorter, longer = sorted((stem, name), key=len)
    texts = difflib.SequenceMatcher(None, stem, name)
    if not (len(shorter) > 3 and shorter in longer) and (texts.quick_ratio() < NEAR or texts.ratio() < NEAR):
        return 0
    return len(commonprefix([stem, name])) + texts.ratio()  # noqa: RUF071 (these are names, not paths)
