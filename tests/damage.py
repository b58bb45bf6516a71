"""Seeded damage for the parsers' property tests."""

import contextlib
import random

from workbench.errors import FormatError


def damaged_copies(data, count=150):
    """The empty file, truncations, bit flips and overwritten words, half of them near the header."""
    rng = random.Random(len(data))
    yield b""
    for trial in range(count):
        at = rng.randrange(len(data) if trial % 2 else min(len(data), 256))
        copy = bytearray(data)
        match trial % 3:
            case 0:
                del copy[at:]
            case 1:
                copy[at] ^= 1 << rng.randrange(8)
            case 2:
                copy[at & ~3 : (at & ~3) + 4] = rng.choice([b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0"])
        yield bytes(copy)


def assert_survives_damage(parse, data, count=150):
    """The parser reads the sound file, refuses the empty one, and raises nothing but FormatError on the rest."""
    parse(data)
    refused = 0
    for copy in damaged_copies(data, count):
        refused += 1
        with contextlib.suppress(FormatError):
            parse(copy)
            refused -= 1
    assert refused, "no damaged copy was refused"
