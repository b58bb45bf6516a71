import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from workbench.errors import FormatError, WorkbenchError
from workbench.formats import kraken

FILL = b"\x8c\x06\x07\xff\xff"  # a block of one repeated byte, which follows
FAULTY_LIBRARY = """
import os, time
spoiled = False
def decompress(block, size):
    global spoiled
    os.write(1, b"chatter")
    if block == b"crash" or spoiled:
        os._exit(3)
    if block == b"hang":
        time.sleep(60)
    spoiled = block == b"spoil"
    return block[:1] * size
"""


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "ooz.py").write_text(FAULTY_LIBRARY)
    decoder = kraken.Decoder(str(tmp_path), seconds=1)
    yield decoder
    decoder.close()


@pytest.mark.parametrize("fault", [b"crash", b"hang"])
def test_a_fault_is_an_error_and_the_next_file_reads(faulty, fault):
    with pytest.raises(FormatError, match="the Kraken stream is damaged: expected 4 bytes, but decoding stopped at 0"):
        faulty.decode([(fault, 4)])
    assert faulty.decode([(b"a", 2), (b"b", 1)]) == [b"aab"]


def test_runs_that_do_not_fit_the_window_together(faulty, monkeypatch):
    monkeypatch.setattr(kraken, "WINDOW_BYTES", 30)
    runs = [[(b"a", 20), (b"b", 20), (b"c" * 20, 1)], [], [(b"d", 1), (b"e", 30)]]
    assert faulty.decode(*runs) == [b"a" * 20 + b"b" * 20 + b"c", b"", b"d" + b"e" * 30]


def test_a_sound_file_is_not_blamed_for_an_earlier_one(faulty):
    faulty.decode([(b"spoil", 1)])
    assert faulty.decode([(b"a", 2)]) == [b"aa"]


def test_a_library_that_does_not_load_is_not_called_damage(tmp_path):
    (tmp_path / "ooz.py").write_text("raise ImportError")
    with pytest.raises(WorkbenchError, match="pyooz is installed but does not load") as caught:
        kraken.Decoder(str(tmp_path)).decode([(b"a", 1)])
    assert not isinstance(caught.value, FormatError)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(WorkbenchError, match="needs the pyooz package"):
        kraken.Decoder().decode([(b"a", 1)])


def test_an_interrupted_answer_does_not_reach_the_next_caller(faulty, monkeypatch):
    def interrupt(size):
        raise KeyboardInterrupt

    faulty.decode([(b"a", 1)])
    monkeypatch.setattr(faulty._child.stdout, "read", interrupt)
    with pytest.raises(KeyboardInterrupt):
        faulty.decode([(b"b", 3)])
    assert faulty.decode([(b"c", 3)]) == [b"ccc"]


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda byte: kraken.decode([(FILL + bytes([byte]), 100_000)]), range(64)))
    assert answers == [[bytes([byte]) * 100_000] for byte in range(64)]


def test_a_script_needs_no_main_guard_and_loads_nothing_native(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\nfrom workbench.formats import kraken\n"
        f"print(kraken.decode([({FILL + b'x'!r}, 3)]), 'ooz' in sys.modules)"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (done.stdout.strip(), done.stderr) == ("[b'xxx'] False", "")


def test_the_child_exits_when_its_parent_is_gone():
    decoder = kraken.Decoder()
    decoder.decode([(FILL + b"x", 3)])
    decoder._child.stdin.close()  # all that the child sees of its parent's death
    assert decoder._child.wait(timeout=20) == 0
    decoder.close()


def test_a_child_that_left_while_idle_is_replaced(faulty):
    faulty.decode([(b"a", 1)])
    faulty._child.wait(timeout=20)
    assert faulty.decode([(b"b", 3)]) == [b"bbb"]
