from pathlib import Path

import pytest

from workbench.base import locations


def test_a_cache_that_cannot_be_written_gives_way_to_a_passing_one(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("SOULS_WORKBENCH_CACHE", str(tmp_path / "a file" / "cache"))
    locations._passing_cache.cache_clear()
    with pytest.warns(UserWarning, match="cannot be written .* set SOULS_WORKBENCH_CACHE"):
        locations.write_whole(locations.cache_folder("results") / "kept", "yes")
    assert (locations.cache_folder("results") / "kept").read_bytes() == b"yes"


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (9, b"old")])
def test_a_file_that_windows_holds_open_is_waited_for(tmp_path, monkeypatch, refusals, content):
    def replace(source, target, real=Path.replace):
        if next(attempts) < refusals:
            raise PermissionError(13, "Access is denied")
        real(source, target)

    attempts, file = iter(range(99)), tmp_path / "results.json"
    file.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(locations, "REPLACE_WAITS", (0, 0, 0))
    if content == b"old":
        with pytest.raises(PermissionError):
            locations.write_whole(file, "new")
    else:
        locations.write_whole(file, "new")
    assert [found.read_bytes() for found in tmp_path.iterdir()] == [content]
