"""Dominance and control dependence on random graphs, beside their definitions."""

import random

import pytest

from workbench.programs import flow


def reached(successors, start, without=None):
    seen = {start} - {without}
    for _ in successors:
        seen |= {following for block in seen for following in successors[block] if following != without}
    return seen


def random_graph(seed):
    """Any block may lead anywhere, but each leads on to the last."""
    rng = random.Random(seed)
    size = rng.randint(2, 10)
    onward = [(rng.randint(block + 1, size - 1), rng.randrange(size)) for block in range(size - 1)]
    return [pair[: rng.randint(1, 2)] for pair in onward] + [()]


@pytest.mark.parametrize("seed", range(0, 400, 100))
def test_against_the_definitions(seed):
    for successors in map(random_graph, range(seed, seed + 100)):
        blocks, last = reached(successors, 0), len(successors) - 1
        above = flow.dominators(successors)
        assert set(flow.reverse_postorder(successors)) == set(above) == blocks

        def must_pass(start, block):
            return last not in reached(successors, start, without=block)  # noqa: B023

        controlling = flow.controlling_edges(successors)
        for block in blocks:
            chain, upper = {block}, block
            while upper:
                chain.add(upper := above[upper])
            assert chain == {other for other in blocks if block not in reached(successors, 0, without=other)}
            assert set(controlling[block]) - {(-1, 0)} == {
                (branch, taken)
                for branch in blocks
                for taken, following in enumerate(successors[branch])
                if len(successors[branch]) == 2 and must_pass(following, block)
                if branch == block or not must_pass(branch, block)
            }
            assert ((-1, 0) in controlling[block]) == must_pass(0, block)


def test_an_endless_loop():
    assert flow.controlling_edges([(1, 2), (1,), ()])[1:] == [[(0, 0)], [(0, 1)]]
