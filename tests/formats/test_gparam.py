import struct

import numpy as np
import pytest
from damage import assert_survives_damage

from workbench.demo.writers.gparam import Gparam
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import binary, gparam


def sample(version=5):
    file = Gparam(version=version, offset=6.5).set("Light", "Colour", "vec3", {0: {0: (1, 2, 3), 12: (4, 5, 6)}})
    file.set("Light", "色𠮷", "string", {100: "夜"}).group("Empty").extra("Light", [0, 7], rows_inactive=1)
    return file.to_bytes()


def patched(data, offset, layout, *values):
    copy = bytearray(data)
    struct.pack_into(layout, copy, offset, *values)
    return bytes(copy)


@pytest.mark.parametrize(("version", "header_size"), [(3, 0x50), (5, 0x54)])
def test_both_versions(version, header_size):
    file = gparam.parse(sample(version))
    assert file.headers["group_offsets_at"].tolist() == [header_size]
    assert [*file.groups.keys, *file.fields.keys, *file.strings] == ["Light", "Empty", "Colour", "色𠮷", "夜"]
    assert (file.value_ids.tolist(), file.extras.ids.tolist()) == ([0, 0, 100], [0, 7])
    assert file.extras.records["byte_0c"].tolist() == [version == 5, 0]
    assert gparam.components(13, file.value_bytes[:2]).tolist() == [[1, 2, 3], [4, 5, 6]]
    np.testing.assert_array_equal(file.times, [0, 12, 0] if version == 5 else [np.nan] * 3)


def contents(parsed):
    """Without the bytes that follow a value, which may be the next file's."""
    types = parsed.fields.records["type"].repeat(parsed.fields.records["count"])
    values = [bytes(value)[:size] for value, size in zip(parsed.value_bytes, gparam.STRIDES[types], strict=True)]
    arrays = [*parsed[:2], *parsed.groups, *parsed.fields, parsed.value_ids, parsed.times, parsed.strings]
    return values, [repr(array.tolist()) for array in (*arrays, *parsed.extras)]


def test_files_parse_together_as_they_do_alone():
    files = [sample(5) + b"x", Gparam().to_bytes(), sample(3), sample(5)]
    assert contents(gparam.parse(*files)) == contents(gparam.joined([gparam.parse(file) for file in files]))


def test_no_file_is_mended_or_spoiled_by_its_neighbours():
    whole = sample()
    for length in range(len(whole)):
        alone = binary.attempt(gparam.parse, whole[:length])
        together = binary.attempt(gparam.parse, whole, whole[:length], whole)
        if isinstance(alone, FormatError) or alone.extras_errors[0]:
            assert isinstance(together, FormatError)
        else:
            assert contents(together) == contents(gparam.joined([gparam.parse(whole), alone, gparam.parse(whole)]))


def test_an_empty_file_of_groups():
    assert len(gparam.parse(Gparam().to_bytes()).value_ids) == 0


@pytest.mark.parametrize(
    ("place", "layout", "value", "error", "message"),
    [
        (lambda header: 0, "4s", b"MSB ", FormatError, "not a GPARAM file"),
        (lambda header: 8, "<I", 6, UnsupportedFormat, "version 3 or 5 at offset 0x8, found 6"),
        (lambda header: header["groups_at"], "<I", 2**31, FormatError, "no more field offsets than fit"),
        (lambda header: header["fields_at"], "<I", 2**31, FormatError, "the file up to its last value"),
        (lambda header: header["fields_at"] + 8, "B", 17, UnsupportedFormat, "a type of 1 to 16 at offset .* found 17"),
        (lambda header: header["fields_at"] + 12, "<H", 0xD800, FormatError, "a field's key .* not utf-16-le text"),
    ],
)
def test_refusals(place, layout, value, error, message):
    data = sample()
    with pytest.raises(error, match=message):
        gparam.parse(patched(data, place(gparam.parse(data).headers[0]), layout, value))


def test_long_names_are_refused():
    with pytest.raises(FormatError, match="a group's key and name at offset 0x60, aligned and in 1024 bytes"):
        gparam.parse(Gparam().group("n" * 300).to_bytes())


def test_many_records_cannot_share_one_block():
    data = Gparam().group("n" * 200, *map(str, range(100))).to_bytes()
    with pytest.raises(FormatError, match="no more group records than fit in the file, found 101 that overlap"):
        gparam.parse(patched(data, 0x54, "404s", b""))


@pytest.mark.parametrize("version", [3, 5])
def test_damage(version):
    assert_survives_damage(gparam.parse, sample(version), 600)


def test_damage_to_a_real_file(sekiro):
    assert_survives_damage(gparam.parse, sekiro.read("/param/drawparam/m11_01_0000.gparam.dcx"), 600)
