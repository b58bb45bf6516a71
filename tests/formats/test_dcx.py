import random
import struct
import tracemalloc
import zlib
from unittest import mock

import pytest
import zstandard
from damage import assert_survives_damage
from hypothesis import given
from hypothesis import strategies as st

from workbench.demo.writers.dcx import compress, wrap
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import dcx, lazy, oodle
from workbench.formats.emevd import read_script
from workbench.formats.kraken_fills import without_single_symbols
from workbench.formats.tpf import read_tpf

CODECS = ["DFLT", "ZSTD", "KRAK"]


@pytest.mark.parametrize("codec", CODECS)
@given(data=st.binary(max_size=300), repeats=st.sampled_from([1, 2000]))
def test_round_trip(codec, data, repeats):
    assert dcx.decompress(compress(data * repeats, codec)) == data * repeats


@pytest.mark.parametrize("codec", CODECS)
@given(spans=st.lists(st.tuples(st.integers(0, 1_300_000), st.integers(0, 600_000)), max_size=6))
def test_slices_of_a_file_that_is_decoded_as_it_is_read(codec, spans):
    plain = random.Random(0).randbytes(1001) * 1200
    with mock.patch.object(lazy, "BLOCKS_AT_ONCE", 1), mock.patch.object(dcx, "_STEP", 5000):
        content = lazy.decompress(compress(plain, codec))
        assert len(content) == len(plain)
        assert all(content[at : at + size] == plain[at : at + size] for at, size in spans)


def test_real_files_decompress_together_as_they_do_alone(corpus):
    paths = sorted(corpus.glob("*/event/*.dcx"))[::10] + sorted(corpus.glob("elden-ring/map/mapstudio/m60_4*"))[::5]
    files = {str(path): path.read_bytes() for path in paths} | {"plain": b"MSB ", "deflated": compress(b"abc")}
    assert dcx.decompress_together(files) == [dcx.decompress(data) for data in files.values()]


@pytest.mark.parametrize("data", [b"", b"DCX", b"MSB \1\0\0\0"])
def test_other_bytes_come_back_unchanged(data):
    assert dcx.decompress(data) == data


def test_level_version_and_trailing_padding_do_not_matter():
    data = bytearray(compress(b"plain", "KRAK") + bytes(11))
    data[4:8], data[0x30] = b"\0\1\0\0", 9
    assert dcx.decompress(bytes(data)) == b"plain"


def test_an_unknown_codec_is_named():
    with pytest.raises(UnsupportedFormat, match="KRAK, DFLT or ZSTD at offset 0x28, found b'EDGE'"):
        dcx.decompress(wrap(b"x", 1, "EDGE"))


def test_the_decoded_size_is_limited():
    with pytest.raises(FormatError, match=r"size \(offset 0x1c\) of at most 2147483648 bytes.* found 2147483649"):
        dcx.decompress(wrap(b"", 2**31 + 1, "DFLT"))


@pytest.mark.parametrize(("codec", "pack"), [("DFLT", zlib.compress), ("ZSTD", zstandard.compress)])
def test_a_stream_is_not_decoded_past_its_declared_size(codec, pack):
    data = wrap(pack(bytes(20_000_000)), 10, codec)
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match="expected 10 decoded bytes, as offset 0x1c says, found more"):
            dcx.decompress(data)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
    with pytest.raises(FormatError, match=r"expected 10 decoded bytes.* found 3"):
        dcx.decompress(wrap(pack(b"abc"), 10, codec))


def test_deflate_needs_its_checksum():
    with pytest.raises(FormatError, match="ends before its checksum"):
        dcx.decompress(wrap(zlib.compress(b"abc")[:-4], 3, "DFLT"))


def lzb16(payload, size):
    return wrap(b"\x8c\x02" + struct.pack(">H", len(payload) - 1) + payload, size, "KRAK")


@pytest.mark.parametrize(
    ("payload", "plain"),
    [
        (b"\x03abc", b"abc"),
        (b"\x22ab\x02\x00\x01!", b"abababab!"),
        (b"\x0f\xbf" + bytes(206), bytes(206)),
        (b"\x0f\xc0\xc0" + bytes(207), bytes(207)),
        (b"\x0f\xc1\x82" + bytes(401), bytes(401)),
        (b"\xf1a\xf9\xc2\x01\x01!", b"a" * 533 + b"!"),
        (b"abc", b"abc"),
        (b"\xf1a\x89\x01!", b"aaaaaa!"),
        (b"\xf1a\xf9\x05\x01!", b"a" * 25 + b"!"),
        (b"\xf2ab\x01\x02\x00\x01!", b"ab" * 11 + b"!"),
        (b"\xf1a\x7f\x01\x00\x04\x01!", b"a" * 151 + b"!"),
    ],
    ids=lambda value: str(len(value)),
)
def test_lzb16_tokens(payload, plain):
    assert dcx.decompress(lzb16(payload, len(plain))) == plain


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lzb16(b"\x01a\x05\x00", 9), "match before offset 0x4 of its block reaches outside"),
        (lzb16(b"\x04ab", 4), "expected 4 bytes from an LZB16 block, but it ends after 2"),
        (lzb16(b"\x01ab", 1), "block to end at offset 0x2, but it has 0x3 bytes"),
        (wrap(b"\x8c\x02\x3f\xff\x80\x00", 9, "KRAK"), "expected coded, stored or filled quanta .* found 3fff"),
        (wrap(b"\x0c\x06abcd", 4, "KRAK"), "expected an independent block .* found 0x0c"),
        (wrap(b"\x8c\x0aabcd", 4, "KRAK"), "found codec 10"),
        (wrap(b"\xcc\x06abcd", 3, "KRAK"), "stream to end at offset 0x5, but it has 0x6 bytes"),
        (wrap(b"\xcc\x06ab", 3, "KRAK"), r"a stored Oodle block \(3 bytes\) at offset 0x2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_oodle_streams(data, message):
    with pytest.raises(FormatError, match=message):
        dcx.decompress(data)


def test_kraken_and_stored_blocks_keep_their_order():
    fill = b"\x8c\x06\x07\xff\xff"
    stream = fill + b"a" + fill + b"b" + b"\xcc\x06" + b"c" * 0x40000 + fill + b"d"
    assert dcx.decompress(wrap(stream, 0xC0005, "KRAK")) == b"a" * 0x40000 + b"b" * 0x40000 + b"c" * 0x40000 + b"d" * 5


def test_an_lzb16_block_has_quanta_that_share_their_history():
    filled, stored = b"\x7f\xffa", b"\xbf\xff" + bytes(range(256)) * 64
    reaching_back = b"\x00\x04" + b"\x10\x02\x40\x01!"
    plain = dcx.decompress(wrap(b"\x8c\x02" + filled + stored + reaching_back, 0x8006, "KRAK"))
    assert plain == b"a" * 0x4000 + bytes(range(256)) * 64 + b"aa\0\1\2!"


@pytest.mark.parametrize(
    ("stream", "plain"),
    [
        (b"\x8c\x82\x00\x03SUM\x03abc", b"abc"),
        (b"\x8c\x86\x00\x00\x05SUM\x30\x00\x20\x00\x01a", b"a" * 9),
        (b"\x8c\x86\x07\xff\xffa", b"aaa"),
        (b"\xcc\x86abc", b"abc"),
    ],
    ids=["LZB16", "Kraken", "filled", "stored"],
)
def test_checksums_are_stepped_over(stream, plain):
    assert dcx.decompress(wrap(stream, len(plain), "KRAK")) == plain


def array(kind, payload, size):
    return (kind << 36 | (size - 1) << 18 | len(payload)).to_bytes(5, "big") + payload


def stored_array(data):
    return len(data).to_bytes(3, "big") + data


def with_matches(literals, commands=b"\0\0\0", distances=b"\0\0\0", lengths=b"\0\0\0"):
    chunk = b"12345678" + literals + commands + distances + lengths + b"\x80"
    return (0x880000 | len(chunk)).to_bytes(3, "big") + chunk


RETAIL = bytes.fromhex("400a680003004080")  # the wiki's "DCX envelopes": 667 bytes of 2, from a file of Sekiro
TWOS = b"\2" * 667
SHORT = (0xA00000 | 96 << 10 | 3).to_bytes(3, "big") + b"\0\x7f\xc0"  # 100 bytes of 255


@pytest.mark.parametrize(
    ("payload", "plain"),
    [
        pytest.param(RETAIL, TWOS, id="alone"),
        pytest.param(array(2, RETAIL[5:], 0x20000) + RETAIL, b"\2" * 0x20000 + TWOS, id="in both chunks"),
        pytest.param(with_matches(RETAIL), b"12345678" + TWOS, id="literals"),
        pytest.param(
            # Each command is one literal, then a match at the last distance, 8, whose length is 17 more than a 2.
            with_matches(stored_array(b"x" * 667), array(4, b"\0\x4f\x40", 667), lengths=RETAIL),
            None,
            id="commands and lengths",
        ),
        pytest.param(
            with_matches(RETAIL, distances=b"\x81" + bytes(6), lengths=b"\x80\0"), b"12345678" + TWOS, id="scaled"
        ),
        pytest.param(
            array(5, b"\3" + SHORT + stored_array(b"ab") + RETAIL, 769), b"\xff" * 100 + b"ab" + TWOS, id="nested"
        ),
        pytest.param(array(5, b"\xc0" + RETAIL, 667), TWOS, id="a list of one"),
        pytest.param(RETAIL[:5] + b"\0\x40\0", bytes(667), id="zeros"),
    ],
)
def test_a_huffman_array_of_one_symbol(payload, plain):
    if plain is None:
        plain = bytearray(b"12345678")
        for step in range(667 * 20):
            plain.append(plain[-8] if step % 20 else ord("x"))
    block = b"\x8c\x06" + (len(payload) - 1).to_bytes(3, "big") + payload
    assert dcx.decompress(wrap(block, len(plain), "KRAK")) == plain


def test_the_walk_for_such_arrays_follows_real_blocks_and_changes_none(corpus):
    files = [*(corpus / "sekiro").rglob("*.dcx"), *(corpus / "far-tiles").rglob("*.dcx")]
    streams = [data for file in files if (data := file.read_bytes())[0x28:0x2C] == b"KRAK"]
    sizes = [struct.unpack_from(">II", data, 0x1C) for data in streams]
    blocks = [
        block[0]
        for data, (size, stored) in zip(streams, sizes, strict=True)
        for block in oodle.blocks(data[0x4C : 0x4C + stored], size)
        if block[0].codec == oodle.KRAKEN
    ]
    assert len(blocks) > 300
    assert all(without_single_symbols(block.payload, block.size) == block.payload for block in blocks)


def test_a_real_long_count(corpus):
    (entry,) = read_tpf(dcx.decompress((corpus / "reported/long-count.tpf.dcx").read_bytes()))
    assert (entry.name, entry.read().size()) == ("AET230_999_n_l", (32, 32, 1))


def test_a_real_stream_with_checksums(corpus):
    script = read_script(dcx.decompress((corpus / "reported/checksummed.emevd.dcx").read_bytes()))
    assert (len(script.arguments), script.damage) == (7629, None)


@pytest.mark.parametrize("codec", CODECS)
def test_damage(codec):
    assert_survives_damage(dcx.decompress, compress(bytes(range(256)) * 4, codec))


def test_lzb16_layouts_equal_their_deflate_twins(corpus):
    twins = sorted((corpus / "loose/deflate-twins").rglob("*.dcx"))
    assert len(twins) == 52
    for twin in twins:
        packed = (corpus / "elden-ring/map/mapstudio" / twin.name).read_bytes()
        assert packed[0x4C:0x4E] == b"\x8c\x02"
        assert dcx.decompress(packed) == zlib.decompress(twin.read_bytes()[0x4C:])


@pytest.mark.parametrize(
    "path", ["sekiro/param/drawparam/m11_01_0000.gparam.dcx", "elden-ring/map/mapstudio/m60_09_14_02.msb.dcx"]
)
def test_damage_to_real_streams_leaves_the_decoder_sound(corpus, path):
    data = (corpus / path).read_bytes()
    plain = dcx.decompress(data)
    assert_survives_damage(dcx.decompress, data)
    assert dcx.decompress(data) == plain
