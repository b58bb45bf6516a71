"""How well scores separate open texels from buried ones, for many labellings of the same texels.

The measure is the area under the ROC curve (AUC): the share of (open, buried) pairs in which the open texel scores
higher, a tie counting as half. `count_pairs` counts those pairs exactly, in integers. It ranks the texels once, folds
those that never change class into a fixed count, and goes from each labelling to the next by visiting only the texels
that change. The order of the labellings affects the time, never the result.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from workbench.models.tally import Changes, Reach, Tally

STEPS_AT_ONCE = 16  # enough to spread the cost of a numpy call, few enough to stay in the processor's cache


class Block(NamedTuple):
    """Texels, of which those are open whose ground is below their row's `floor`, and buried if above its `roof`.

    Ground that is NaN leaves its column out.
    """

    scores: np.ndarray  # [row, column], without NaN
    grounds: np.ndarray  # [ground, column]
    floor: np.ndarray  # [labelling, row]
    roof: np.ndarray  # [labelling, row], never below `floor`


def count_pairs(blocks: Sequence[Block], ground_used: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The AUC, and the numbers of open and buried texels, of each labelling of the blocks taken together.

    `ground_used` says which of a block's grounds each labelling uses. The AUC is NaN where a class is empty.
    """
    blocks = [_sorted_by_ground(block, int(np.bincount(ground_used).argmax())) for block in blocks]
    above = _Rule([block.grounds for block in blocks], [block.floor for block in blocks], ground_used)
    below = _Rule([-block.grounds for block in blocks], [-block.roof for block in blocks], ground_used)
    tally = Tally(_flat([block.scores for block in blocks]), above.reach, below.reach)
    counts = []
    for _, group in groupby(range(len(ground_used)), ground_used.__getitem__):
        run = list(group)
        counts.append(tally.jump(above.members(run[0]), below.members(run[0])))
        if len(run) > 1:
            counts.extend(map(tally.advance, above.changes(run), below.changes(run)))
            tally.members = above.members(run[-1]), below.members(run[-1])
    doubled_wins, open_count, buried_count = np.concatenate(counts, axis=1)
    with np.errstate(invalid="ignore"):
        return doubled_wins / (2 * open_count * buried_count), open_count, buried_count


def roc_curve(open_scores: np.ndarray, buried_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of buried and of open texels at or above each score, from (0, 0) to (1, 1). NaN for an empty class."""
    thresholds = np.unique(np.concatenate([open_scores, buried_scores]))[::-1]

    def share(scores: np.ndarray) -> np.ndarray:
        reached = len(scores) - np.searchsorted(np.sort(scores), thresholds)
        with np.errstate(invalid="ignore"):
            return np.append(0, reached) / len(scores)

    return share(buried_scores), share(open_scores)


def _sorted_by_ground(block: Block, ground: int) -> Block:
    """Reorder the columns, so that texels that change together lie together in memory."""
    order = np.argsort(block.grounds[ground])
    return block._replace(scores=block.scores.take(order, 1), grounds=block.grounds.take(order, 1))


class _Rule:
    """In each labelling, a class holds the texels whose ground is below their row's limit."""

    def __init__(self, grounds: list[np.ndarray], limits: list[np.ndarray], ground_used: np.ndarray) -> None:
        self.blocks, self.ground_used = list(zip(grounds, limits, strict=True)), ground_used
        # Bounding the commonest ground apart from the rest keeps a sweep's wide limits away from a rival's wild ground.
        is_common = ground_used == np.bincount(ground_used).argmax()
        bounds = [self._reach(chosen) for chosen in (is_common, ~is_common) if chosen.any()]
        self.reach = Reach(bounds[0].always & bounds[-1].always, bounds[0].possibly | bounds[-1].possibly)

    def _reach(self, chosen: np.ndarray) -> Reach:
        parts = [(ground[np.unique(self.ground_used[chosen])], limit[chosen]) for ground, limit in self.blocks]
        always = _flat([ground.max(0) < limit.min(0)[:, None] for ground, limit in parts])
        return Reach(always, _flat([np.fmin.reduce(ground) < limit.max(0)[:, None] for ground, limit in parts]))

    def members(self, labelling: int) -> np.ndarray:
        used = self.ground_used[labelling]
        return _flat([ground[used] < limit[labelling, :, None] for ground, limit in self.blocks])

    def changes(self, run: list[int]) -> Iterator[Changes]:
        """The steps between labellings on one ground.

        With its columns in order of ground, a row's members are its first few, so a step moves one cut in each row.
        """
        used = self.ground_used[run[0]]
        block_texels, block_cuts, start = [], [], 0
        for grounds, limits in self.blocks:
            columns = np.argsort(grounds[used], kind="stable")
            row_starts = start + np.arange(limits.shape[1]) * len(columns)
            block_texels.append(row_starts[:, None] + columns)
            block_cuts.append(row_starts + np.searchsorted(grounds[used, columns], limits[run].T).T)
            start += block_texels[-1].size
        texel_at, all_cuts = _flat(block_texels), np.hstack(block_cuts)
        for first in range(0, len(run) - 1, STEPS_AT_ONCE):
            cuts = all_cuts[first : first + STEPS_AT_ONCE + 1]
            moves = (cuts[1:] - cuts[:-1]).ravel()
            lengths = np.abs(moves)
            ends = lengths.cumsum()
            places = (np.maximum(cuts[1:], cuts[:-1]).ravel() - ends).repeat(lengths) + np.arange(ends[-1])
            bounds = [0, *ends.reshape(len(cuts) - 1, -1)[:, -1].tolist()]
            yield Changes(texel_at.take(places), np.sign(moves).repeat(lengths), bounds)


def _flat(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays, axis=None) if len(arrays) > 1 else arrays[0].ravel()
