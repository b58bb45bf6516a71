import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import workbench as wb
from workbench.base.bulk import RARE_COLLECTIONS

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tests run side by side, so numpy's threads would only compete
gc.set_threshold(RARE_COLLECTIONS)
settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SOULS_WORKBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["MPLBACKEND"] = "agg"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """For a test that would notice the runs and indexes that other tests have left."""
    monkeypatch.setenv("SOULS_WORKBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module", autouse=True)
def earlier_objects_set_aside():
    """What outlives a module is imports and caches. Searching them for cycles again would slow all later tests."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files."""
    folder = os.environ.get("SOULS_WORKBENCH_CORPUS")
    if not folder:
        pytest.skip("SOULS_WORKBENCH_CORPUS does not name a folder of real files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def elden_ring(corpus):
    return wb.open_game(corpus / "elden-ring", "elden-ring", keys=corpus / "path-lists")


@pytest.fixture(scope="session")
def sekiro(corpus):
    return wb.open_game(corpus / "sekiro", "sekiro", keys=corpus / "path-lists")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test that cannot run on this system is left out, so that a skip always means a fault of the set-up."""
    elsewhere = "not_on_windows" if sys.platform == "win32" else "only_on_windows"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(elsewhere)])
    items[:] = [item for item in items if not item.get_closest_marker(elsewhere)]
    for item in items:
        if "corpus" in getattr(item, "fixturenames", ()):
            item.add_marker("corpus")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped, but --no-skips was given: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def with_far_tiles(corpus, tmp_path_factory):
    """One plain game folder that has the real layouts and the real volumes of three far tiles."""
    folder = tmp_path_factory.mktemp("with-far-tiles")
    for source in ("elden-ring", "far-tiles"):
        for file in filter(Path.is_file, (corpus / source).rglob("*")):
            copy = folder / file.relative_to(corpus / source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())
    return folder
