import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from workbench.models import glow
from workbench.models.stores import steps_apart, store


@pytest.fixture
def plain(request, monkeypatch):
    """The benchmark's baseline, with the published taps and scales."""
    folder = request.config.rootpath / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    return SimpleNamespace(**runpy.run_path(str(folder / "glow.py")))


@pytest.fixture
def target():
    return store(np.random.default_rng(0).exponential(size=(182, 324, 3)) ** 3, "r11g11b10")


def test_sizes():
    sizes = [(1280, 720), (640, 360), (320, 180), (160, 90), (80, 45), (40, 23), (20, 12), (10, 6)]
    assert list(map(glow.half_size, sizes[:-1])) == sizes[1:]
    assert glow.half_size((80, 45), glow.Rules(floor_sizes=True)) == (40, 22)


def test_first_step():
    image = np.ones((2, 4, 3)) * np.array([[1, 2, 1, 1], [3, 6, 1, 1]])[..., None]
    image[0, 2, 1] = np.nan
    assert glow.first_step(image).tolist() == [[[3, 3, 3], [0, 0, 0]]]
    assert glow.first_step(image, glow.Rules(point_sampled=True))[0, 0, 0] == 6
    assert glow.first_step(np.full((2, 2, 4), 0.5)).tolist() == [[[0.25] * 3]]


def test_each_pass_equals_the_plain_one(plain, target):
    slow = plain.plain_chain(target, plain.TAPS, **plain.CONSTANTS)
    passes = [
        (glow.first_step(target), slow.half),
        (glow.last_step(slow.half, slow.climbs[-1], 0.38711962), slow.result),
    ]
    for read, written in zip([slow.half, *slow.halvings[:-1]], slow.halvings, strict=True):
        passes.append((glow.halve(read, plain.TAPS), written))
    for level, below, written in zip(
        slow.halvings[-2::-1], [slow.halvings[-1], *slow.climbs[:-1]], slow.climbs, strict=True
    ):
        passes.append((glow.climb(level, below, 1.2), written))
    steps = np.concatenate([steps_apart(ours, theirs, "r11g11b10").ravel() for ours, theirs in passes])
    assert steps.max() <= 1
    assert np.mean(steps == 0) > 0.999
    assert glow.agreement(glow.chain(target, plain.TAPS, **plain.CONSTANTS).result, slow.result).exact > 0.99


@pytest.mark.parametrize(
    "rival",
    [
        {"storage": "f16"},
        {"rounding": "nearest"},
        {"point_sampled": True},
        {"floor_sizes": True},
        {"offsets_in": "read"},
        {"additive_last": True},
    ],
)
def test_every_rival_changes_the_result(plain, target, rival):
    published = glow.chain(target, plain.TAPS, **plain.CONSTANTS).result
    changed = glow.chain(target, plain.TAPS, **plain.CONSTANTS, rules=glow.Rules(**rival)).result
    assert np.mean(changed == published) < 0.9


def test_half_floats_overshoot_most_in_blue(plain, target):
    narrow, wide = (
        glow.chain(target, plain.TAPS, **plain.CONSTANTS, rules=glow.Rules(storage)).result.sum(axis=(0, 1))
        for storage in ("r11g11b10", "f16")
    )
    assert wide / narrow == pytest.approx([1.06, 1.06, 1.12], abs=0.025)


def test_the_taps_are_gaussian_and_not_quite_symmetric(plain):
    taps = np.array(plain.TAPS)
    assert glow.gaussian_weights(taps) == pytest.approx(taps[:, 2], abs=1e-8)
    assert glow.symmetrised(taps)[1] == pytest.approx([0.5, 0.7071033, 0.06747948], abs=1e-9)


def test_normaliser(plain):
    assert glow.normaliser(7, 1.2, 5).view(np.uint32) == 0x3EC6348B
    assert [glow.normaliser(terms, 1.2, 5) for terms in (6, 8)] == pytest.approx([0.5035, 0.3030], abs=5e-5)
    assert glow.level_shares(7, 1.2, 0.38711962)[[0, -1]] == pytest.approx([0.38712, 1.15593], abs=5e-6)
    flat = glow.chain(np.ones((16, 16, 3)), plain.TAPS, **plain.CONSTANTS, rules=glow.Rules("f16"))
    assert flat.result == pytest.approx(5, rel=0.005)


def test_agreement_leaves_black_out():
    ours, theirs = np.zeros((2, 9, 9, 3))
    assert glow.agreement(ours, theirs).lit == 0
    ours[0, 0], theirs[0, 0] = (1, 2, 2), (1, 1, 1)
    assert glow.agreement(ours, theirs) == glow.Agreement(3, 1 / 3, 32, 64, 0.5, 5 / 3)
