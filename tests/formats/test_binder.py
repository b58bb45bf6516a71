import struct

import pytest
from damage import assert_survives_damage

from workbench.demo.writers.binder import BinderDocument, SplitHalf
from workbench.demo.writers.dcx import compress, wrap
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import dcx
from workbench.formats.binder import read_binder, read_split_binder

CONTENTS = [(200, "N:\\data\\地形①.FLVER", b"model" * 9), (1, "empty", b""), (2, "packed.hkx", b"havok" * 50)]


def document(**options):
    binder = BinderDocument(**options)
    binder.add(CONTENTS[0][1], CONTENTS[0][2], id=200)
    binder.add("empty", b"")
    binder.add("packed.hkx", compress(CONTENTS[2][2]), compressed=True)
    return binder


def contents(binder):
    return [(member.id, member.name, member.read()) for member in binder.members]


@pytest.mark.parametrize("unicode", [True, False])
def test_members_come_back_with_ids_names_and_plain_bytes(unicode):
    binder = read_binder(document(version="11210015", unicode=unicode).to_bytes())
    assert binder.version == "11210015"
    assert contents(binder) == CONTENTS


def test_split_binder_holds_the_same_members():
    header, body = (SplitHalf(document(), is_body).to_bytes() for is_body in (False, True))
    assert contents(read_split_binder(header, body)) == CONTENTS
    with pytest.raises(FormatError, match="not a split binder's header: expected b'BHF4'"):
        read_split_binder(body, header)


def test_a_member_that_is_cut_off_costs_only_itself():
    *sound, last = read_binder(document().to_bytes()[:-1]).members
    assert [member.read() for member in sound] == [
        one.read() for one in read_binder(document().to_bytes()).members[:-1]
    ]
    with pytest.raises(FormatError, match=r"packed\.hkx: expected the member"):
        last.read()


def test_members_are_found_by_file_name_in_any_case():
    binder = read_binder(document().to_bytes())
    assert [member.file_name for member in binder.matching("*.flver")] == ["地形①.FLVER"]
    assert binder.matching("data*") == []


@pytest.mark.parametrize(
    ("offset", "patch", "error", "message"),
    [
        (0x9, b"\1", UnsupportedFormat, "big-endian"),
        (0xC, struct.pack("<I", 10**9), FormatError, "at most 200000 members at offset 0xc, found 1000000000"),
        (0x20, b"\x28", FormatError, "records of 36 bytes at offset 0x20, found 40"),
    ],
)
def test_a_wrong_header_is_refused(offset, patch, error, message):
    data = bytearray(document().to_bytes())
    data[offset : offset + len(patch)] = patch
    with pytest.raises(error, match=message):
        read_binder(bytes(data))


def test_members_that_share_one_block_are_refused():
    binder = BinderDocument()
    binder.add("a", bytes(1000))
    binder.add("b", b"")
    data = bytearray(binder.to_bytes())
    data[0x64:0x88] = data[0x40:0x64]
    with pytest.raises(FormatError, match="members that do not overlap"):
        read_binder(bytes(data))


def test_damage():
    assert_survives_damage(lambda data: contents(read_binder(data)), document().to_bytes())
    header, body = document().to_split_bytes()
    assert_survives_damage(lambda data: contents(read_split_binder(data, body)), header)


@pytest.mark.parametrize(
    ("path", "pattern", "magic"),
    [
        ("loose/m60_23_28_01_60465600.mapbnd.dcx", "*.flver", b"FLVER"),
        ("loose/collision/aeg210_533_h.geomhkxbnd.dcx", "*.hkx", b"TAG0"),
        ("sekiro/mtd/allmaterialbnd.mtdbnd.dcx", "*.mtd", b"MTD "),
    ],
)
def test_real_binders(corpus, path, pattern, magic):
    members = read_binder(dcx.decompress((corpus / path).read_bytes())).matching(pattern)
    assert members
    assert all(magic in member.read()[:64] for member in members)


def test_members_that_together_decode_to_too_much_are_refused():
    binder = BinderDocument()
    for number in range(9):
        binder.add(f"{number}.tpf", wrap(b"", 1 << 30, "ZSTD"))
    with pytest.raises(FormatError, match="decode to at most 8589934592 bytes in all, found 9663676416"):
        read_binder(binder.to_bytes())
