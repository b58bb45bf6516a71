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

    Ground that is NaN leaves its column out. With `depth`, so does ground farther than that beyond the limit.
    """

    scores: np.ndarray  # [row, column], without NaN
    grounds: np.ndarray  # [ground, column]
    floor: np.ndarray  # [labelling, row]
    roof: np.ndarray  # [labelling, row], never below `floor`
    depth: np.ndarray | None = None  # [labelling, row], never negative; every block has one, or none has

    def labels(self, labelling: int, ground: int) -> np.ndarray:
        """1 for an open texel, -1 for a buried one and 0 for the rest, as [row, column]."""
        under, floor, roof = self.grounds[ground], self.floor[labelling, :, None], self.roof[labelling, :, None]
        is_open, is_buried = under < floor, under > roof
        if self.depth is not None:
            is_open &= under >= floor - self.depth[labelling, :, None]
            is_buried &= under <= roof + self.depth[labelling, :, None]
        return is_open.view(np.int8) - is_buried.view(np.int8)

    def trimmed(self) -> tuple["Block", np.ndarray]:
        """The block without the columns and rows that no labelling scores, and the columns that it keeps."""
        columns = ~np.isnan(self.grounds).all(axis=0)
        columns[0] = True  # so that there is always a texel
        block = self._replace(scores=self.scores.compress(columns, 1), grounds=self.grounds.compress(columns, 1))
        if self.depth is None:
            return block, columns
        rows = (self.floor - self.depth).min(axis=0) <= np.fmax.reduce(self.grounds, axis=None)
        rows &= (self.roof + self.depth).max(axis=0) >= np.fmin.reduce(self.grounds, axis=None)
        rows[0] = True
        limits = (limit.compress(rows, 1) for limit in (self.floor, self.roof, self.depth))
        return Block(block.scores[rows], block.grounds, *limits), columns


def count_pairs(blocks: Sequence[Block], ground_used: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The AUC, and the numbers of open and buried texels, of each labelling of the blocks taken together.

    `ground_used` says which of a block's grounds each labelling uses. The AUC is NaN where a class is empty.
    """
    blocks = [_sorted_by_ground(block.trimmed()[0], int(np.bincount(ground_used).argmax())) for block in blocks]
    above = _rule([(block.grounds, block.floor, block.depth) for block in blocks], ground_used)
    below = _rule([(-block.grounds, -block.roof, block.depth) for block in blocks], ground_used)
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


def resampled_auc(ranks: np.ndarray, is_open: np.ndarray, patches: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The exact AUC of each resample of some patches of texels. NaN for one in which a class is empty.

    Parameters
    ----------
    ranks, is_open, patches
        For each texel: a whole number that rises with its score, its class, and its patch, counting from 0.
    draws
        How often each patch is drawn, as [resample, patch].
    """
    # Scores with none of the other class between them win the same pairs, so they share a bin.
    size, count = ranks.max(initial=0) + 1, draws.shape[1]
    kinds = (np.bincount(ranks[is_open], minlength=size) > 0) + 2 * (np.bincount(ranks[~is_open], minlength=size) > 0)
    used = np.flatnonzero(kinds)
    bins = np.zeros(size, np.intp)
    bins[used[1:]] = ((np.diff(kinds[used]) != 0) | (kinds[used[1:]] == 3)).cumsum()
    cells, shape = bins[ranks] * count + patches, (bins.max() + 1, count)
    opened, buried = (
        np.bincount(cells[chosen], minlength=shape[0] * count).reshape(shape).astype(float)
        for chosen in (is_open, ~is_open)
    )
    wins = opened.T @ (buried.cumsum(axis=0) - buried / 2)  # of each patch's open texels over each one's buried
    with np.errstate(invalid="ignore"):
        return ((draws @ wins) * draws).sum(axis=1) / ((draws @ opened.sum(axis=0)) * (draws @ buried.sum(axis=0)))


def _sorted_by_ground(block: Block, ground: int) -> Block:
    """Reorder the columns, so that texels that change together lie together in memory."""
    order = np.argsort(block.grounds[ground])
    return block._replace(scores=block.scores.take(order, 1), grounds=block.grounds.take(order, 1))


def _rule(parts: list[tuple[np.ndarray, np.ndarray, np.ndarray | None]], ground_used: np.ndarray) -> "_Rule | _Band":
    grounds = [ground for ground, _, _ in parts]
    rule = _Rule(grounds, [limit for _, limit, _ in parts], ground_used)
    beyond = [limit - depth for _, limit, depth in parts if depth is not None]
    return _Band(rule, _Rule(grounds, beyond, ground_used)) if beyond else rule


class _Band:
    """A class that holds the members of one rule, less those of a stricter one."""

    def __init__(self, near: "_Rule", far: "_Rule") -> None:
        self.near, self.far = near, far
        self.reach = Reach(near.reach.always & ~far.reach.possibly, near.reach.possibly & ~far.reach.always)

    def members(self, labelling: int) -> np.ndarray:
        return self.near.members(labelling) & ~self.far.members(labelling)

    def changes(self, run: list[int]) -> Iterator[Changes]:
        """A texel that passes both limits in one step joins and leaves in it, which adds up to nothing."""
        for near, far in zip(self.near.changes(run), self.far.changes(run), strict=True):
            steps = np.concatenate(
                [np.arange(len(part.bounds) - 1).repeat(np.diff(part.bounds)) for part in (near, far)]
            )
            order = steps.argsort(kind="stable")
            texels, signs = np.append(near.texels, far.texels), np.append(near.signs, -far.signs)
            yield Changes(texels[order], signs[order], np.add(near.bounds, far.bounds).tolist())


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
