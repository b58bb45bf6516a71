import numpy as np
import pytest
from damage import assert_survives_damage

from workbench.demo.writers import havok
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats import dcx
from workbench.formats.tagfile import Type, read_compendium, read_tagfile

TYPES = read_compendium(havok.compendium())
FILE = havok.Tagfile([havok.Body(np.eye(3), np.array([[0, 1, 2]]), (x, 2, 3)) for x in (1, 5)]).to_bytes()


def bodies(root):
    scene = root["namedVariants"].follow()["variant"].follow()
    return scene["systemDatas"].follow().follow()["bodyCinfos"].follow()


def test_fields_are_read_across_an_array_and_pointers_keep_their_own_type():
    found = bodies(read_tagfile(FILE, TYPES))
    assert found["position"].numbers("f4", 4).tolist() == [[1, 2, 3, 0], [5, 2, 3, 0]]
    shape = next(iter(found))["shape"].follow()
    assert shape.type.name == "fsnpCustomParamCompressedMeshShape"
    assert shape.is_a("hknpCompressedMeshShape")
    assert not shape.is_a("hknpBoxShape")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda found: found["mass"], "expected a field mass in hknpBodyCinfo at data offset 0x"),
        (lambda found: found["position"].numbers("u4"), "expected 1 x u4 in hkVector4f .* found 4 x f4"),
        (lambda found: found["shape"].follow(), "expected one pointer or array, found 2 of hkRefPtr"),
    ],
)
def test_a_field_that_is_not_as_expected_is_refused(ask, message):
    with pytest.raises(FormatError, match=message):
        ask(bodies(read_tagfile(FILE, TYPES)))


def test_the_compendium_must_be_the_one_named():
    with pytest.raises(FormatError, match=r"expected the types of compendium 68636e626b726f77, but was given none"):
        read_tagfile(FILE)
    with pytest.raises(FormatError, match="but was given another"):
        read_tagfile(FILE.replace(havok.COMPENDIUM_ID, b"12345678"), TYPES)


def test_other_formats_and_versions_are_told_apart():
    with pytest.raises(FormatError, match="not a Havok tagfile"):
        read_tagfile(havok.compendium())
    with pytest.raises(UnsupportedFormat, match="found b'20160200'"):
        read_tagfile(FILE.replace(b"20180100", b"20160200"), TYPES)


def test_a_type_that_is_its_own_ancestor_is_refused():
    loop = Type("loop")
    loop.parent = loop
    with pytest.raises(FormatError, match="at most 32 ancestors of type loop"):
        loop.lineage()


def test_damaged_compendiums():
    assert_survives_damage(read_compendium, havok.compendium())


def test_the_writer_declares_fields_where_the_game_has_them(corpus):
    real = read_compendium(dcx.decompress((corpus / "loose/collision/h.compendium.dcx").read_bytes()))
    by_name = {row.name: row for row in real.types}
    shared = [row for row in TYPES.types if row.name in by_name and row.fields]
    assert len(shared) == 11
    for row in shared:
        theirs = by_name[row.name]
        offsets = {name: at for ancestor in theirs.lineage() for name, (at, _) in ancestor.fields.items()}
        assert row.size == theirs.byte_count()
        assert {name: at for name, (at, _) in row.fields.items()}.items() <= offsets.items()
