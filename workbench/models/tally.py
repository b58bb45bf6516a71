"""An exact running count of the (open, buried) pairs that the open texel wins, as texels join and leave the classes.

Texels that are always in a class are counted once. Each of the others is one bit, in order of score, so the members
below a score are a running total of whole words less the bits of one word. A step costs a few reads for each texel that
changes, and one pass over the words. Counts are doubled, so that a tie is 1 and everything is an integer.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

RECOUNT_SHARE = 0.05  # when more of the texels than this change class in one step, counting afresh is quicker


class Reach(NamedTuple):
    """Masks of the texels that a class holds throughout, and of those that it may ever hold."""

    always: np.ndarray
    possibly: np.ndarray


class Changes(NamedTuple):
    """A few steps from one labelling to the next."""

    texels: np.ndarray
    signs: np.ndarray  # +1 if the texel joins the class, -1 if it leaves
    bounds: list[int]  # where each step begins, and where the last ends


class Tally:
    """Twice the pairs that open texels win, plus the ties. Each move returns that and both sizes, as [3, step]."""

    def __init__(self, scores: np.ndarray, opened: Reach, buried: Reach) -> None:
        ranking = _rank(scores)
        self.open, self.buried = _Class(opened, *ranking), _Class(buried, *ranking)
        self.open.face(self.buried)
        self.buried.face(self.open)
        self.members = opened.always, buried.always
        self.doubled_wins = self.among_fixed = int(
            self.buried.fixed_doubled_below.take(self.open.fixed).sum(dtype="i8")
        )

    def jump(self, *members: np.ndarray) -> np.ndarray:
        """Go to any labelling, given as masks of the open and the buried texels."""
        changed = [old != new for old, new in zip(self.members, members, strict=True)]
        self.members = members[0], members[1]
        if sum(map(np.count_nonzero, changed)) > RECOUNT_SHARE * len(members[0]):
            return self._recount()
        steps = zip(map(np.flatnonzero, changed), members, strict=True)
        return self.advance(*(Changes(texels, new.take(texels) * 2 - 1, [0, len(texels)]) for texels, new in steps))

    def advance(self, opening: Changes, burying: Changes) -> np.ndarray:
        """Take some steps. Set `members` to where they led before the next `jump`."""
        buried_before = self.buried.size
        to_open, to_buried = _Batch(self.open, self.buried, opening), _Batch(self.buried, self.open, burying)
        sizes = np.array([(to_open.apply(step), to_buried.apply(step)) for step in range(len(opening.bounds) - 1)]).T
        # A newly buried texel makes a pair with every open one, and the open texel wins those that it does not.
        new_pairs = sizes[0] * (sizes[1] - np.append(buried_before, sizes[1, :-1]))
        totals = self.doubled_wins + np.cumsum(to_open.doubled_wins() + 2 * new_pairs - to_buried.doubled_wins())
        self.doubled_wins = int(totals[-1])
        return np.array([totals, *sizes])

    def _recount(self) -> np.ndarray:
        opened, buried = self.open, self.buried
        is_open, is_buried = opened.become(self.members[0]), buried.become(self.members[1])
        below = np.append(False, is_buried).cumsum(dtype=np.int32)
        wins = below.take(opened.equals_start) + below.take(opened.equals_end) + opened.fixed_wins
        losses = 2 * len(opened.fixed) - buried.fixed_wins
        self.doubled_wins = self.among_fixed + int(
            (wins * is_open).sum(dtype="i8") + (losses * is_buried).sum(dtype="i8")
        )
        return np.array([[self.doubled_wins], [opened.size], [buried.size]])


class _Class:
    """The open or the buried texels: a fixed part, and one bit, in order of score, for each texel that may change."""

    def __init__(self, reach: Reach, order: np.ndarray, ranks: np.ndarray) -> None:
        presence = (reach.possibly.view(np.uint8) + reach.always).take(order)
        self.fixed = ranks.compress(presence == 2)
        fixed_below = _counts_below(self.fixed, ranks[-1])
        self.fixed_doubled_below = fixed_below[:-1] + fixed_below[1:]  # a tie counts once, a lower score twice

        varying = np.flatnonzero(presence == 1)
        self.texels, self.ranks = order.take(varying), ranks.take(varying)
        self.first_bit = _counts_below(self.ranks, ranks[-1])
        self.words = np.zeros(len(varying) // 64 + 1, np.uint64)
        self.members_through_word = np.zeros(len(self.words), np.int64)
        self.table = np.empty((len(order), 4), np.int32)

    @property
    def size(self) -> int:
        return len(self.fixed) + int(self.members_through_word[-1])

    def face(self, other: "_Class") -> None:
        """Note for each bit where the other class's bits of equal score lie, and its wins over their fixed part."""
        self.equals_start, self.equals_end = other.first_bit.take(self.ranks), other.first_bit[1:].take(self.ranks)
        self.fixed_wins = other.fixed_doubled_below.take(self.ranks)
        bits = np.arange(len(self.ranks), dtype=np.int32)
        rows = np.column_stack([bits, self.equals_start, self.equals_end, self.fixed_wins])
        self.table.view("V16").put(self.texels, rows.view("V16"))  # by texel, so that one read fetches all four

    def become(self, members: np.ndarray) -> np.ndarray:
        """Take these texels as the members, and return the bits."""
        bits = members.take(self.texels)
        packed = np.packbits(bits, bitorder="little")
        self.words.view(np.uint8)[: len(packed)] = packed
        self.count_words()
        return bits

    def count_words(self) -> None:
        self.members_through_word[:] = np.bitwise_count(self.words)
        self.members_through_word.cumsum(out=self.members_through_word)


def _counts_below(ranks: np.ndarray, highest: int) -> np.ndarray:
    """How many of the ranks are below each of 0 to `highest + 1`."""
    counts = np.zeros(highest + 2, np.int32)
    np.add.at(counts[1:], ranks, np.int32(1))
    return counts.cumsum(dtype=np.int32, out=counts)


class _Batch:
    """Some steps of one class. Only what depends on the steps before is done step by step."""

    def __init__(self, ours: _Class, other: _Class, changes: Changes) -> None:
        self.ours, self.other, self.signs, self.bounds = ours, other, changes.signs, changes.bounds
        rows = ours.table.take(changes.texels, 0).T.astype(np.int64, order="C")
        self.word, self.shift, self.fixed_wins = rows[:3] >> 6, (rows[:3] & 63).view(np.uint64), rows[3]
        self.toggles = self.signs.view(np.uint64) << self.shift[0]  # adding minus a bit clears it
        self.seen_words, self.seen_totals = np.empty_like(self.shift[1:]), np.empty_like(self.word[1:])

    def apply(self, step: int) -> int:
        """Note the other class's words around our texels' scores, change our members, and return their number."""
        part = slice(self.bounds[step], self.bounds[step + 1])
        for edge in (0, 1):  # "wrap" never wraps here; it only lets numpy write straight to `out`
            word = self.word[1 + edge, part]
            self.other.words.take(word, out=self.seen_words[edge, part], mode="wrap")
            self.other.members_through_word.take(word, out=self.seen_totals[edge, part], mode="wrap")
        np.add.at(self.ours.words, self.word[0, part], self.toggles[part])
        self.ours.count_words()
        return self.ours.size

    def doubled_wins(self) -> np.ndarray:
        """For each step, twice the pairs gained in which our texel scores higher, plus the ties gained."""
        beyond = np.bitwise_count(self.seen_words >> self.shift[1:])
        wins = self.seen_totals[0] + self.seen_totals[1] + self.fixed_wins - (beyond[0] + beyond[1])
        return np.array([wins[begin:end] @ self.signs[begin:end] for begin, end in pairwise(self.bounds)])


def _rank(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The texels from the lowest score up, and their ranks, which are the same for equal scores."""
    order = np.argsort(scores)
    ordered = scores.take(order)
    ranks = np.zeros(len(scores), np.int32)
    ranks[1:] = ordered[1:] != ordered[:-1]
    return order, ranks.cumsum(dtype=np.int32, out=ranks)
