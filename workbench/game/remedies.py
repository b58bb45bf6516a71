"""What would bring a kind of input that a game lacks, given what the user has supplied already."""

from workbench.base.games import traits
from workbench.claims.needs import NEEDS, Remedy
from workbench.errors import WorkbenchError
from workbench.game.archives import Archive
from workbench.game.catalogue import Catalogue
from workbench.game.keys import KeyWanted, homes, spelled

_BINDER_KEYS = "the BinderKeys project publishes them"


def for_files(catalogue: Catalogue, need: str) -> Remedy:
    """For a kind of file, for "names", or for "", which is any other file."""
    game, title = catalogue.game, traits(catalogue.game).title
    if not catalogue.loose:
        return Remedy(f"{title}'s folder", f"give its folder in Steam's library with --{game}", game)
    if need == "names":
        return for_names(catalogue, "/map/mapstudio/*")
    if not catalogue.archives:
        how = f"in place of these loose files, give --{game} the packed install in Steam's library"
        return Remedy(f"{title}'s whole install", how, game)
    patterns = NEEDS[need].patterns if need else ("/*/*",)
    if remedy := next(filter(None, (_for_archives(catalogue, pattern) for pattern in patterns)), None):
        return remedy
    other = "install the expansion" if catalogue.expansion is False else "use the build that the pages describe"
    return Remedy(f"Files that this install of {title} lacks", f"let Steam verify the game's files, or {other}")


def for_names(catalogue: Catalogue, pattern: str) -> Remedy:
    """For a pattern whose matches nothing lists in full."""
    if not catalogue.loose:
        return for_files(catalogue, "names")
    if remedy := _for_archives(catalogue, pattern):
        return remedy
    keys, game = catalogue.keys, traits(catalogue.game)
    what, place = f"{game.title}'s path lists", f"{game.keys_folder}/Hash"
    if not keys.is_given:
        return Remedy(what, f"give --keys a folder with path lists in {place}; {_BINDER_KEYS}", "keys")
    try:
        has_some = bool(keys.path_lists or keys.ignored)
    except WorkbenchError as error:
        return Remedy(what, str(error))
    if not has_some:
        return Remedy(what, f"put path lists in {place}, in your keys folder; {_BINDER_KEYS}")
    return Remedy(what, f"your path lists leave files out, so put whole ones of this build in {place}")


def _for_archives(catalogue: Catalogue, pattern: str) -> Remedy | None:
    """For an archive of a packed install that is locked, damaged or gone."""
    game, keys = traits(catalogue.game), catalogue.keys
    for archive in catalogue.locked(pattern):
        if not isinstance(archive.problem, KeyWanted):
            return Remedy(f"{game.title}'s archive {archive.label}", str(archive.problem))
        files = ", ".join(f"{other.label}.pem" for other in filter(_wants_key, catalogue.archives.values()))
        how = f"{keys.why_no_own_key}, so put {files} in {keys.place_for('')}; {_BINDER_KEYS}"
        return Remedy(f"The keys of {game.title}'s archives", how, "" if keys.is_given else "keys")
    if catalogue.archives and homes(catalogue.game, pattern) and not catalogue.is_indexed(pattern):
        gone = next(name for name in homes(catalogue.game, pattern) if name not in catalogue.archives)
        return Remedy(f"{game.title}'s archive {spelled(gone)}", "it is not there; let Steam verify the game's files")
    return None


def _wants_key(archive: Archive) -> bool:
    return isinstance(archive.problem, KeyWanted)
