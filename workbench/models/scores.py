"""What a table of AUCs, by placement and tile, says about the best placement and how far to trust it."""

from collections.abc import Sequence

import numpy as np

from workbench.errors import UsageError


class Scores:
    """`auc`, `open` and `buried` (texel counts) are [placement, tile]. Methods name placements by their index.

    A tile with only one class has no AUC. It is NaN, and so is every mean that it would be part of: to go on without
    such tiles, say so with `scores.of_tiles(scores.testable)`.
    """

    def __init__(self, auc: np.ndarray, open: np.ndarray, buried: np.ndarray) -> None:
        self.auc, self.open, self.buried = auc, open.astype(np.int64), buried.astype(np.int64)

    def __repr__(self) -> str:
        placements, tiles = self.auc.shape
        return f"<Scores of {placements} placements on {tiles} tiles, {self.testable.sum()} testable throughout>"

    @property
    def mean(self) -> np.ndarray:
        """Each placement's mean AUC over the tiles."""
        return self.auc.mean(axis=1)

    @property
    def testable(self) -> np.ndarray:
        """Whether each tile has both classes under every placement."""
        return ~np.isnan(self.auc).any(axis=0)

    def of_tiles(self, tiles: Sequence[int] | np.ndarray) -> "Scores":
        """The scores of some tiles, chosen by index or by a mask."""
        return Scores(self.auc[:, tiles], self.open[:, tiles], self.buried[:, tiles])

    def best(self) -> int:
        """The placement with the highest mean, or the first of several. One with no mean cannot be the best."""
        return int(self._comparable().mean(axis=1).argmax())

    def plateau(self, within: float = 0.001) -> np.ndarray:
        """Whether each placement's mean is within this much of the best."""
        return self.mean >= self.mean[self.best()] - within

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """For each tile, the placement that is best on the other tiles, and its AUC on this one."""
        tiles = self._several_tiles("leaving one out")
        chosen = np.array([self.of_tiles(tiles != tile).best() for tile in tiles])
        return chosen, self.auc[chosen, tiles]

    def bootstrap(self, resamples: int = 1000, seed: int = 0) -> np.ndarray:
        """The best placement for each resampling of the tiles. Give `interval` any field of those placements."""
        auc = self._comparable()
        return np.array([auc[:, tiles].mean(axis=1).argmax() for tiles in self._resampled(resamples, seed)])

    def mean_interval(
        self, placement: int, *, minus: int | None = None, level: float = 0.95, resamples: int = 1000, seed: int = 0
    ) -> tuple[float, float]:
        """A bootstrap interval over tiles for a placement's mean AUC, or for its paired lead over another."""
        values = self.auc[placement] - (0 if minus is None else self.auc[minus])
        return interval(values[self._resampled(resamples, seed)].mean(axis=1), level)

    def _comparable(self) -> np.ndarray:
        unscored = np.isnan(self.auc).any(axis=1, keepdims=True)
        if unscored.all() or not self.auc.size:
            raise UsageError("no placement has both open and buried texels on every tile, so none is the best")
        return np.where(unscored, -np.inf, self.auc)

    def _resampled(self, resamples: int, seed: int) -> np.ndarray:
        tiles = self._several_tiles("a bootstrap")
        return np.random.default_rng(seed).choice(tiles, (resamples, len(tiles)))

    def _several_tiles(self, purpose: str) -> np.ndarray:
        if self.auc.shape[1] < 2:
            raise UsageError(f"{purpose} needs at least 2 tiles; found {self.auc.shape[1]}")
        return np.arange(self.auc.shape[1])


def interval(samples: Sequence[float] | np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """The central share `level` of bootstrap samples. NaN if any sample is."""
    low, high = np.quantile(samples, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
