import numpy as np
import pytest
from damage import assert_survives_damage

from workbench.errors import FormatError
from workbench.formats.param_layouts import BUILT_IN
from workbench.formats.paramdef import read_columns, read_paramdef


def definition(*fields):
    body = "".join(f"<Field {field if 'Def=' in field else f'Def={field!r}'}/>" for field in fields)
    return f"\ufeff<PARAMDEF><ParamType>TEST_ST</ParamType><Fields>{body}</Fields></PARAMDEF>".encode()


def test_bits_share_a_unit_of_their_width_and_keep_their_sign():
    layout = read_paramdef(definition("u8 a:1 = 1", "s8 b:3", "dummy8 pad:2", "u8 c:3", "u16 d:9", "s16 id = -1"))
    columns = read_columns(np.array([[0b111101, 5, 255, 255, 254, 255]], np.uint8), layout)
    assert {name: values[0] for name, values in columns.items()} == {"a": 1, "b": -2, "c": 5, "d": 511, "id@4": -2}


def test_text_and_byte_arrays():
    layout = read_paramdef(definition("fixstr a[4]", "fixstrW b[2]", "u8 c[2]"))
    row = "①".encode("cp932") + b"\0x" + "空\0".encode("utf-16-le") + b"\1\2"
    assert read_columns(np.frombuffer(row, np.uint8)[None], layout) == {"a": ["①"], "b": ["空"], "c": [b"\1\2"]}


@pytest.mark.parametrize(("version", "name"), [(11210014, "old"), (11210015, "new"), (None, "new")])
def test_fields_are_gated_by_version(version, name):
    data = definition('Def="s32 old" RemovedVersion="11210015"', 'Def="f32 new" FirstVersion="11210015"')
    assert [field.name for field in read_paramdef(data, version).fields] == [name]


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("s64 a", "found 's64 a'"),
        ("u8 a:9", "fits an integer"),
        ("f32 a:1", "fits an integer"),
        ("u8 a[99999]", "1 to"),
    ],
)
def test_bad_fields_are_named(field, message):
    with pytest.raises(FormatError, match=message):
        read_paramdef(definition(field))


def test_built_in_layouts_agree_with_paramdex(corpus):
    layouts = [read_paramdef(file.read_bytes(), 11210015) for file in (corpus / "paramdefs").iterdir()]
    supplied = {layout.type_name: layout for layout in layouts}
    for layout in BUILT_IN.values():
        assert layout.row_size == supplied[layout.type_name].row_size
        assert set(layout.fields) <= set(supplied[layout.type_name].fields)


def test_damage():
    assert_survives_damage(read_paramdef, definition("u8 a:1", "fixstr b[4]", 'Def="f32 c" FirstVersion="1"'), 600)
