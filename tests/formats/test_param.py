import struct

import pytest
from damage import assert_survives_damage

from workbench.demo.writers.param import ROWS, ParamDocument
from workbench.errors import FormatError
from workbench.formats.param import read_param


def weathers(*ids):
    document = ParamDocument(ROWS["WeatherParam"], data_version=3)
    for id in ids:
        document.set(id, GparamId=id + 1)
    return document.to_bytes()


@pytest.mark.parametrize("ids", [(7,), (0, 10, 99)])
def test_rows_come_with_their_size(ids):
    param = read_param(weathers(*ids))
    assert (param.type_name, param.data_version, param.row_size) == ("WEATHER_PARAM_ST", 3, 68)
    assert param.rows[:, 20].tolist() == [id + 1 for id in param.ids.tolist()] == [id + 1 for id in ids]


def test_a_param_may_have_no_rows():
    assert len(read_param(weathers()).ids) == 0


def test_the_short_header_holds_its_type():
    data = struct.pack("<I4xhH32s4x3I", 0x40, 1, 1, b"OLD_ST", 5, 0x3C, 0) + b"abcd"
    param = read_param(data)
    assert (param.type_name, param.ids.tolist(), param.rows.tobytes()) == ("OLD_ST", [5], b"abcd")


def test_uneven_rows_are_refused():
    data = bytearray(weathers(1, 2, 3))
    data[0x40 + 2 * 24 + 8] += 1
    with pytest.raises(FormatError, match="rows of one size"):
        read_param(bytes(data))


def test_damage():
    assert_survives_damage(read_param, weathers(1, 2, 3), 600)
