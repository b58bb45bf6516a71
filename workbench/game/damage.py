"""Files that are damaged in part, as edited ones often are. A table's damage costs only the questions that need it."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import TypeVar

from workbench.errors import FormatError
from workbench.game.install import Install
from workbench.game.sources import is_pattern

T = TypeVar("T")


class PartlyDamaged(Install):
    @cached_property
    def _damage_found(self) -> dict[str, None]:
        return {}

    def _note_damage(self, path: str, damage: object) -> None:
        """Say once that a file is used although a part of it is damaged."""
        notice = f"{self._where(path)} is used, but is damaged in part: {damage}"
        if notice not in self._damage_found:
            self._damage_found[notice] = None
            warnings.warn(notice, stacklevel=1)

    def _sound(self, pattern: str, tables: Mapping[str, T | FormatError]) -> dict[str, T]:
        """One table of each file, by path. Damaged ones are treated as `parse` treats damaged files."""
        sound = {path: table for path, table in tables.items() if not isinstance(table, FormatError)}
        errors = {
            path: type(error)(f"{self._where(path)}: {error}")
            for path, error in tables.items()
            if isinstance(error, FormatError)
        }
        for path, error in errors.items() if is_pattern(pattern) else ():
            self.refuse(path, error)
        if errors and not sound:
            raise next(iter(errors.values()))
        return sound
