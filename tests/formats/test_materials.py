import pytest
from damage import assert_survives_damage

from workbench.demo.writers.materials import matbin, mtd
from workbench.errors import FormatError, UnsupportedFormat
from workbench.formats.materials import read_matbin, read_mtd

PARAMETERS = [
    ("g_Flag", "bool", True),
    ("g_BlendMode", "int", -2),
    ("g_Pair", "int2", (1, 2)),
    ("強さ", "float", 0.25),
    ("g_Colour", "float4", (1.0, 0.5, 0.0, 2.0)),
    ("g_Mask", "texture", "N:\\tex\\月.tif"),
]
VALUES = {name: value for name, _, value in PARAMETERS}


@pytest.mark.parametrize(("write", "read"), [(matbin, read_matbin), (mtd, read_mtd)])
def test_every_type_comes_back(write, read):
    data = write("M[Sky].spx", VALUES)
    assert (read(data).shader, list(read(data).parameters)) == ("M[Sky].spx", PARAMETERS)
    assert_survives_damage(read, data, 900)


def test_wrong_files_are_refused():
    with pytest.raises(FormatError, match="not a MATBIN material"):
        read_matbin(mtd("", {}))
    with pytest.raises(FormatError, match="not an MTD material"):
        read_mtd(matbin("", {}))
    with pytest.raises(UnsupportedFormat, match="known type for the parameter 'g_Four', found 'int4'"):
        read_mtd(mtd("", {"g_Four": (1, 2, 3, 4)}))
    with pytest.raises(FormatError, match="at most 4096 at offset 0x1c, found 4097"):
        read_matbin(matbin("", dict.fromkeys(map(str, range(4097)), 0)))
