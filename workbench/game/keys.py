"""A user's folder in the BinderKeys layout: `<Game>_PC/Hash/<archive>.txt` and `<Game>_PC/Key/<archive>.pem`."""

from functools import cached_property
from pathlib import Path

from workbench.game.sources import Folder, game_path

FOLDERS = {"elden-ring": "/eldenring_pc", "sekiro": "/sekiro_pc"}


class Keys:
    def __init__(self, root: Path, game: str) -> None:
        self._files = Folder(root, "keys", "real")
        self._prefix = FOLDERS[game]

    @cached_property
    def path_lists(self) -> dict[str, frozenset[str]]:
        """Every path of each archive, by the archive's lower-case name."""
        lists = {}
        for name in self._files.names:
            if name.startswith(f"{self._prefix}/hash/") and name.endswith(".txt"):
                lines = self._files.read(name).decode("utf-8-sig", "replace").splitlines()
                lists[Path(name).stem] = frozenset(game_path(line) for line in lines if line.strip())
        return lists
