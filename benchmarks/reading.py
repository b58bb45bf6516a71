"""Reading layouts and draw parameters from their compressed files, and evaluating draw parameters."""

import struct
from unittest import mock

import ooz
import pandas as pd
from harness import Ratio, best_time, peak_bytes

import workbench as wb
from workbench.formats import dcx, kraken

GAMES = ("sekiro", "elden-ring")
VALUES = {1: "b", 2: "h", 3: "i", 5: "B", 7: "i", 9: "f", 11: "?", 12: "2f8x", 13: "3f4x", 14: "4f", 15: "4B"}
COLUMNS = ["file", "group", "field", "type", "value_id", "time", "value", "x", "y", "z", "w", "field_index"]


def benchmarks(corpus):
    def layouts():
        game = wb.open_game(corpus / "elden-ring", "elden-ring")
        return game.env_boxes(), game.collisions()

    def gparams():
        return [wb.open_game(corpus / game, game).gparams() for game in GAMES]

    def plain_gparams():
        return [plain_table(sorted((corpus / game).glob("param/drawparam/*.gparam.dcx"))) for game in GAMES]

    for ours, plain in zip(gparams(), plain_gparams(), strict=True):
        pd.testing.assert_frame_equal(ours, plain, check_dtype=False)

    paths = sorted((corpus / "elden-ring").glob("map/mapstudio/*.msb.dcx"))
    yield Ratio(
        f"env_boxes() and collisions() of {len(paths)} layouts",
        "reading and decompressing them in one process",
        best_time(layouts, 5),
        best_time(lambda: decompress_here(paths), 5),
        times_as_long=4,
        peak_bytes=peak_bytes(layouts),
    )
    yield Ratio(
        "gparams() of both games",
        "a plain struct loop that builds the same table",
        best_time(gparams, 5),
        best_time(plain_gparams),
        times_faster=6,
        peak_bytes=peak_bytes(gparams),
    )


def decompress_here(paths):
    """Our own framing, with pyooz called directly instead of in a child process."""

    def decode(*runs):
        return [b"".join([ooz.decompress(*block) for block in run]) for run in runs]

    with mock.patch.object(kraken, "decode", decode):
        for path in paths:
            dcx.decompress(path.read_bytes())


def plain_table(paths):
    rows = []
    for path in paths:
        rows += plain_rows(path.name.partition(".")[0], dcx.decompress(path.read_bytes()))
    return pd.DataFrame(rows, columns=COLUMNS)


def plain_rows(name, data):
    version, group_count, offsets, groups, lists, fields, values, ids = struct.unpack_from("<I4xI4x6I", data, 8)
    nan = float("nan")
    for group_at in struct.unpack_from(f"<{group_count}I", data, offsets):
        field_count, list_at = struct.unpack_from("<2I", data, groups + group_at)
        group = plain_text(data, groups + group_at + 8)
        for index, field_at in enumerate(struct.unpack_from(f"<{field_count}I", data, lists + list_at)):
            values_at, ids_at, code, count = struct.unpack_from("<2I2B", data, fields + field_at)
            field, layout = plain_text(data, fields + field_at + 12), "<" + VALUES[code]
            stride = struct.calcsize(layout)
            for at in range(count):
                value = struct.unpack_from(layout, data, values + values_at + at * stride)
                if version == 5:
                    value_id, time = struct.unpack_from("<if", data, ids + ids_at + at * 8)
                else:
                    (value_id,), time = struct.unpack_from("<i", data, ids + ids_at + at * 4), nan
                lanes = (*map(float, value), nan, nan, nan)[:4]
                yield name, group, field, code, value_id, time, value if len(value) > 1 else value[0], *lanes, index


def plain_text(data, start):
    end = data.index(b"\0\0", start)
    while (end - start) % 2:
        end = data.index(b"\0\0", end + 1)
    return data[start:end].decode("utf-16-le")
