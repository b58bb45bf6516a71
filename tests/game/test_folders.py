"""Folders as users' systems and editors leave them."""

import os

import pytest
from installs import BASE, OF_EXPANSION, OTHER, population, write_files

import workbench as wb
from workbench.errors import FormatError


def test_upper_case_odd_names_and_lists_from_notepad(tmp_path):
    root = tmp_path / "ELDEN RING {1} [mod] エルデン"
    write_files(root / "GAME", {BASE.upper(): b"a", OTHER.upper(): b"b"})
    lists = {"dlc": OF_EXPANSION, "data2": f"{BASE}\r\n\r\n{OTHER.upper()} \r\n"}
    files = {f"EldenRing_PC/Hash/{name.upper()}.TXT": text.encode("utf-8-sig") for name, text in lists.items()}
    game = wb.open_game(root, "elden-ring", keys=write_files(tmp_path / "鍵 {keys}", files))
    before = sorted(root.rglob("*"))
    assert (game.read(BASE), game.read(OTHER)) == (b"a", b"b")
    assert (population(game).complete, population(game).found) == (True, 2)
    assert sorted(root.rglob("*")) == before


def test_a_list_that_is_not_text_is_refused_and_proves_no_absence(tmp_path):
    files = {"EldenRing_PC/Hash/Data0.txt": BASE.encode("utf-16")}
    game = wb.open_game(write_files(tmp_path / "game", {}), "elden-ring", keys=write_files(tmp_path / "keys", files))
    with pytest.raises(FormatError, match=r"Hash/data0\.txt in the keys folder: not UTF-8 text"):
        game.listed("/map/mapstudio/*")


@pytest.mark.not_on_windows(reason="its pipes are not in folders, and its links need a privilege")
def test_a_link_is_read_but_a_pipe_is_not_waited_for(tmp_path):
    write_files(tmp_path, {BASE: b"a"})
    (tmp_path / OTHER[1:]).symlink_to(tmp_path / BASE[1:])
    os.mkfifo(tmp_path / OF_EXPANSION[1:])
    game = wb.open_game(tmp_path, "elden-ring")
    assert game.read(OTHER) == b"a"
    with pytest.raises(FormatError, match="it is not a file"):
        game.read(OF_EXPANSION)


def test_a_git_lfs_pointer_is_named(tmp_path):
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1234\n"
    game = wb.open_game(write_files(tmp_path, {BASE: pointer, "regulation.bin": pointer}), "elden-ring")
    for ask in (game.env_boxes, game.param_names):
        with pytest.raises(FormatError, match=r"\(loose\): it is a Git LFS pointer, not the file: run `git lfs pull`"):
            ask()
