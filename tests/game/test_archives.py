import os
import shutil

import pandas as pd
import pytest
from installs import BASE, LAYOUTS, OF_EXPANSION, OTHER, assert_goes_stale, facts_of, population, write_files

import workbench as wb
from workbench.demo.writers.archive import ToyKey, pack, write_archive, write_path_lists
from workbench.errors import FormatError, MissingInput
from workbench.formats.bhd5 import VARIANTS

SCRIPT, ODD = "/event/common.emevd.dcx", "/param/drawparam/oddly_named.gparam.dcx"
LIGHTS = "/param/drawparam/m10_00_0000.gparam.dcx"
FILES = {
    BASE: b"MSB " + bytes(range(256)) * 3,
    OTHER: b"MSB other",
    OF_EXPANSION: b"MSB expansion",
    SCRIPT: b"EVD\0",
    ODD: b"",
    LIGHTS: "filt".encode("utf-16-le"),
}


class Packed:
    def __init__(self, root, game="elden-ring", files=FILES, path_lists=True):
        self.game, self.folder, self.keys = game, root / "game", root / "keys"
        pack(write_files(root / "loose", files), self.folder, game, self.keys, path_lists=path_lists)

    def open(self, **options):
        return wb.open_game(self.folder, self.game, self.keys, **options)

    def key(self, archive):
        return next(self.keys.glob(f"*/Key/{archive}.pem"))


@pytest.fixture
def packed(tmp_path):
    return Packed(tmp_path)


@pytest.mark.parametrize("path_lists", [True, False])
@pytest.mark.parametrize("name", VARIANTS)
def test_every_file_comes_back(tmp_path, name, path_lists):
    game = Packed(tmp_path, name, path_lists=path_lists).open()
    assert {path: game.raw(path) for path in FILES} == FILES
    assert game.paths(LAYOUTS) == game.listed(LAYOUTS) == [BASE, OTHER, OF_EXPANSION]
    assert population(game).authority == "archive index"
    assert population(game, "/param/drawparam/*").complete == path_lists
    assert game.listed("/map/mapstudio/m99*") == []


def test_the_manifest_cannot_vouch_for_entries_without_names(tmp_path):
    game = Packed(tmp_path, path_lists=False).open(complete=["draw-parameters"])
    found = population(game, "/param/drawparam/*")
    assert (found.found, found.complete) == (1, False)


def test_probing_that_names_every_entry_settles_any_pattern(tmp_path):
    game = Packed(tmp_path, files={LIGHTS: b"", SCRIPT: b""}, path_lists=False).open()
    assert population(game, "/param/drawparam/*").complete


def test_the_index_wins_over_a_list_of_another_build(packed):
    gone = "/map/mapstudio/m12_00_00_00.msb.dcx"
    write_path_lists(packed.keys, "elden-ring", {"data2": [BASE, gone], "data0": [LIGHTS]})
    game = packed.open()
    assert game.listed(LAYOUTS) == [BASE, OTHER, OF_EXPANSION]
    assert population(game).complete and not game.has(gone)
    assert not population(game, "/param/drawparam/*").complete


@pytest.mark.parametrize(("path_lists", "content"), [(True, b"MSB "), (False, b"BND4")])
def test_a_colliding_name_is_not_a_file(tmp_path, path_lists, content):
    twin = OTHER.replace("m11_", "m12:")  # one more, then 37 less
    assert VARIANTS["sekiro"].hash(twin) == VARIANTS["sekiro"].hash(OTHER)
    write_archive(tmp_path, "sekiro", "data5", [(BASE, b"MSB "), (twin, content)])
    write_path_lists(tmp_path, "sekiro", {"data5": [BASE, twin]} if path_lists else {})
    game = wb.open_game(tmp_path, "sekiro", tmp_path)
    assert not game.has(OTHER)
    assert game.paths("/map/mapstudio/m??_??_??_??.msb.dcx") == [BASE]


def test_stale_loose_files_lose_and_are_reported(packed):
    removed = "/map/mapstudio/m12_00_00_00.msb.dcx"
    write_files(packed.folder, {BASE: b"stale", removed: b"stale"})
    game = packed.open()
    assert game.read(BASE) == FILES[BASE] and removed not in game.paths(LAYOUTS)
    files = game.files(LAYOUTS).set_index("path")
    assert files.loc[[BASE, removed], ["layer", "shadows"]].to_numpy().tolist() == [
        ["Data2", ("loose",)],
        ["", ("loose",)],
    ]
    assert "2 unpacked files are ignored" in game.notices()[0]
    with pytest.raises(MissingInput, match="the unpacked copy is stale"):
        game.read(removed)


@pytest.mark.parametrize("path_lists", [True, False])
@pytest.mark.parametrize(
    ("key", "message"),
    [
        (None, "put its public key in EldenRing_PC/Key/DLC.pem"),
        (b"not a key", "DLC.pem should be an RSA public key"),
        (ToyKey("another").pem(), "DLC.pem does not fit"),
    ],
    ids=["missing", "garbled", "wrong"],
)
def test_a_bad_key_costs_only_its_archive(tmp_path, path_lists, key, message):
    packed = Packed(tmp_path, path_lists=path_lists)
    packed.open().read(OF_EXPANSION)  # a cached index must not stand in for the key
    packed.key("DLC").write_bytes(key) if key else packed.key("DLC").unlink()
    game = packed.open(complete=["layouts"])
    assert game.read(BASE) == FILES[BASE] and population(game, "/event/*.emevd.dcx").complete
    assert not population(game).complete
    for ask in (game.read, game.has, game.present, game.paths):
        with pytest.raises(MissingInput, match=message):
            ask(OF_EXPANSION)
    assert tmp_path.name not in population(game).scope


@pytest.mark.parametrize("method", ["read", "has", "paths", "present"])
def test_a_key_that_arrives_is_noticed(packed, method):
    key = packed.key("Data2")
    away = key.rename(key.with_suffix(".away"))
    assert_goes_stale(packed.open, lambda game: getattr(game, method)(BASE), lambda: away.rename(key))


def test_unpacked_files_stand_in_for_a_locked_archive_but_not_silently(packed):
    packed.key("Data2").unlink()
    write_files(packed.folder, {BASE: b"unpacked"})
    game = packed.open()
    with pytest.warns(UserWarning, match="may be stale"):
        assert game.read(BASE) == b"unpacked"
    assert game.files(BASE).layer.item() == "loose, beside a locked archive"
    assert population(game).missing == (OTHER,)


def test_a_decrypted_index_serves_until_a_patch(packed, tmp_path):
    write_archive(tmp_path, "elden-ring", "data2", [(path, FILES[path]) for path in (BASE, OTHER)])
    decrypted = shutil.copy(tmp_path / "Data2.bhd", packed.folder / "Data2-dec.bhd")
    packed.key("Data2").unlink()
    assert packed.open().read(BASE) == FILES[BASE]
    os.utime(decrypted, (1e9, 1e9))
    with pytest.raises(MissingInput, match=r"Data2-dec\.bhd is older"):
        packed.open().read(BASE)


def test_without_the_expansion_the_base_game_is_complete(packed):
    for file in packed.folder.glob("DLC.*"):
        file.unlink()
    game = packed.open()
    assert population(game).complete and "not installed" in population(game).scope
    assert OF_EXPANSION in game.listed(LAYOUTS) and game.build().expansion is False


def test_a_missing_base_archive_is_a_gap(packed):
    for file in packed.folder.glob("Data2.*"):
        file.unlink()
    assert population(packed.open()).missing == (BASE, OTHER)


def test_a_game_repacked_into_one_archive_is_read(tmp_path):
    write_archive(tmp_path, "elden-ring", "data0", FILES.items())
    game = wb.open_game(tmp_path, "elden-ring")
    assert game.read(BASE) == FILES[BASE] and not population(game).complete


@pytest.mark.parametrize(
    ("file", "message"), [("Data2.bdt", "which ends at 0x10"), ("Data2.bhd", "Data2.bhd: expected")]
)
def test_a_truncated_archive_is_an_error_until_repaired(packed, file, message):
    sound = (packed.folder / file).read_bytes()
    write_files(packed.folder, {file: sound[:16]})
    with pytest.raises(FormatError, match=message):
        packed.open().read(BASE)
    assert_goes_stale(packed.open, lambda game: game.read(BASE), lambda: write_files(packed.folder, {file: sound}))


def test_the_cache_is_used_checked_and_optional(packed, tmp_path, empty_cache, monkeypatch):
    before = sorted(packed.folder.rglob("*"))
    packed.open().read(SCRIPT)
    (cached,) = (file for file in (tmp_path / "cache" / "indexes").iterdir() if file.suffix != ".lock")
    cached.write_bytes(cached.read_bytes()[:-9])
    assert packed.open().read(SCRIPT) == FILES[SCRIPT]
    with monkeypatch.context() as patch:
        patch.delattr("workbench.formats.bhd5.PublicKey.unwrap")
        assert packed.open().read(SCRIPT) == FILES[SCRIPT]
    monkeypatch.setenv("SOULS_WORKBENCH_CACHE", str(cached / "not a folder"))
    assert packed.open().read(SCRIPT) == FILES[SCRIPT]
    assert sorted(packed.folder.rglob("*")) == before


def test_a_packed_synthetic_game_stays_synthetic(tmp_path):
    game = Packed(tmp_path, files=FILES | {"SYNTHETIC": b""}).open()
    assert {fact.origin for fact in facts_of(lambda: game.read(BASE))} == {game.origin} == {"synthetic"}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_packed_corpus_gives_the_tables_of_the_loose_one(corpus, tmp_path, request, name):
    loose = request.getfixturevalue(name.replace("-", "_"))
    pack(corpus / name, tmp_path / "game", name, tmp_path / "keys")
    for has_lists in (True, False):
        game = wb.open_game(tmp_path / "game", name, tmp_path / "keys")
        for table in ("env_boxes", "collisions", "instructions"):
            pd.testing.assert_frame_equal(getattr(game, table)(), getattr(loose, table)())
        files = None if has_lists else "m??_??_????"  # draw parameters with odd names need a list
        pd.testing.assert_frame_equal(game.gparams(files), loose.gparams(files))
        assert population(game).complete or (name == "sekiro" and not has_lists)
        shutil.rmtree(next((tmp_path / "keys").iterdir()) / "Hash", ignore_errors=True)
