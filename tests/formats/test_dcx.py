import struct
import tracemalloc
import zlib

import pytest
import zstandard
from damage import assert_survives_damage
from hypothesis import given
from hypothesis import strategies as st

from workbench.demo.writers.dcx import compress, wrap
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import dcx

CODECS = ["DFLT", "ZSTD", "KRAK"]


@pytest.mark.parametrize("codec", CODECS)
@given(data=st.binary(max_size=300), repeats=st.sampled_from([1, 2000]))
def test_round_trip(codec, data, repeats):
    assert dcx.decompress(compress(data * repeats, codec)) == data * repeats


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
    with pytest.raises(FormatError, match="at most 2147483648 bytes at offset 0x1c, found 2147483649"):
        dcx.decompress(wrap(b"", dcx.MAX_DECODED_BYTES + 1, "DFLT"))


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
        (b"\x0f\xc1\x02" + bytes(336), bytes(336)),
        (b"\xf1a\x89\x01!", b"aaaaaa!"),
        (b"\xf1a\xf9\x05\x01!", b"a" * 25 + b"!"),
        (b"\xf2ab\x01\x02\x00\x01!", b"ab" * 11 + b"!"),
        (b"\xf1a\x7f\x01\x00\x04\x01!", b"a" * 151 + b"!"),
    ],
    ids=["literals", "match", "long literals", "near match", "long near match", "long match", "longer match"],
)
def test_lzb16_tokens(payload, plain):
    assert dcx.decompress(lzb16(payload, len(plain))) == plain


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lzb16(b"\x01a\x05\x00", 9), "match before offset 0x4 of its block reaches outside"),
        (lzb16(b"\x03ab", 3), "expected 3 bytes from an LZB16 block, but it ends after 2"),
        (lzb16(b"\x01ab", 1), "block to end at offset 0x2, but it has 0x3 bytes"),
        (lzb16(b"\x01a", 0x4001), "at most 16384 bytes of LZB16"),
        (wrap(b"\x0c\x06abcd", 4, "KRAK"), "expected an independent block .* found 0x0c"),
        (wrap(b"\x8c\x0aabcd", 4, "KRAK"), "found codec 10"),
        (wrap(b"\xcc\x06abcd", 3, "KRAK"), "stream to end at offset 0x5, but it has 0x6 bytes"),
        (wrap(b"\xcc\x06ab", 3, "KRAK"), r"an Oodle block \(5 bytes\) at offset 0x0"),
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
