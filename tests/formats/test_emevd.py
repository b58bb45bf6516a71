import struct

import pytest
from damage import assert_survives_damage

from workbench.demo.writers.emevd import Parameter, ScriptDocument
from workbench.errors import FormatError
from workbench.formats.emevd import Binding, read_script


def sample():
    script = ScriptDocument("sekiro")
    script.event(0).start(7, 3)
    script.event(5)
    script.event(7).call("1014:2")
    script.event(7).call("2003:81", period=Parameter(0), seconds=1.0)
    return script.to_bytes()


def test_instructions_know_their_event_and_parameters():
    script = read_script(sample())
    assert (script.event.tolist(), script.position.tolist()) == ([0, 7, 7], [0, 0, 1])
    assert list(script.arguments)[1:] == [b"", b"\0\0\0\0\0\0\x80\x3f"]
    assert (script.find(2003, 81), script.bindings, script.linked) == ([2], {2: [Binding(0, 0, 1)]}, ("common_func",))


def bound(*parameters):
    """Each is an instruction's position, then a target, a source and a size."""
    script = ScriptDocument("sekiro")
    script.event(5).call("1014:2")
    for _ in range(2):
        script.event(7).call("2003:81", period=0, seconds=1.0)
    script.event(7).bindings += parameters
    return read_script(script.to_bytes())


def test_parameters_are_gathered_by_instruction_in_stored_order():
    bindings = bound((1, 4, 0, 4), (0, 0, 4, 1), (1, 0, 8, 1)).bindings
    assert (bindings, len(bindings)) == ({1: [(0, 4, 1)], 2: [(4, 0, 4), (0, 8, 1)]}, 2)


@pytest.mark.parametrize(
    "parameter",
    [(2, 0, 0, 1), (-1, 0, 0, 0), (0, 5, 0, 4), (0, 2**63 - 1, 0, 4), (0, -1, 0, 1), (0, 0, -1, 1), (0, 0, 0, -1)],
)
def test_a_parameter_outside_its_instruction_is_damage(parameter):
    position, target, _, size = parameter
    damage = bound((0, 0, 0, 1), parameter).damage
    assert str(damage).endswith(f"arguments, found {size} bytes at {target} of instruction {position}")


def test_events_cannot_multiply_instructions():
    data = bytearray(sample())
    struct.pack_into("<2q", data, 0x90 + 48 + 8, 3, 0)
    with pytest.raises(FormatError, match="share no instructions"):
        read_script(bytes(data))


def test_damage():
    assert_survives_damage(read_script, sample(), 1500)


def test_damage_to_a_real_script(sekiro):
    assert_survives_damage(read_script, sekiro.read("/event/m25_00_00_00.emevd.dcx"))
