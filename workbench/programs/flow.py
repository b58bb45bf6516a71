"""Order, dominance and control dependence in a graph of basic blocks, given as each block's successors."""

from collections.abc import Sequence

Successors = Sequence[Sequence[int]]
Edge = tuple[int, int]  # a block, and which of its successors is taken


def reverse_postorder(successors: Successors, start: int = 0) -> list[int]:
    """The blocks that can be reached, each before those that it leads to, except round a loop.

    >>> reverse_postorder([(2, 3), (), (1,), (1,), (1,)])
    [0, 2, 3, 1]
    """
    order, seen, stack = [], {start}, [(start, list(successors[start]))]
    while stack:
        left = stack[-1][1]
        if not left:
            order.append(stack.pop()[0])
        elif (following := left.pop()) not in seen:
            seen.add(following)
            stack.append((following, list(successors[following])))
    return order[::-1]


def reverse(successors: Successors) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in successors]
    for block, following in enumerate(successors):
        for successor in following:
            found[successor].append(block)
    return found


def dominators(successors: Successors, start: int = 0) -> dict[int, int]:
    """For each block, the last one that every path to it must pass; for `start`, itself.

    The method is that of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
    """
    order, predecessors = reverse_postorder(successors, start), reverse(successors)
    rank, found, changed = {block: n for n, block in enumerate(order)}, {start: start}, True
    while changed:
        changed = False
        for block in order[1:]:
            common, *others = sorted((p for p in predecessors[block] if p in found), key=rank.__getitem__, reverse=True)
            for other in others:
                while common != other:
                    common, other = (found[common], other) if rank[common] > rank[other] else (common, found[other])
            changed |= found.get(block) != common
            found[block] = common
    return found


def controlling_edges(successors: Successors) -> list[list[Edge]]:
    """For each block, the branches that decide directly whether it runs. The program's start is the edge (-1, 0).

    >>> controlling_edges([(1, 2), (2,), ()])
    [[(-1, 0)], [(0, 0)], [(-1, 0)]]
    """
    end = len(successors)
    closed = [list(following) or [end] for following in successors] + [[]]
    ending = set(reverse_postorder(reverse(closed), end))
    for block in set(range(end)) - ending:  # an endless loop
        closed[block].append(end)
    after = dominators(reverse(closed), end)
    found: list[list[Edge]] = [[] for _ in successors]
    edges = [((-1, 0), 0, end)]
    for block in reverse_postorder(successors):
        if len(successors[block]) > 1:
            edges += [((block, n), successor, after[block]) for n, successor in enumerate(successors[block])]
    for edge, block, join in edges:
        while block != join:
            found[block].append(edge)
            block = after[block]
    return found
