"""Files that decode past their kind's limit, under a real cap on memory."""

import subprocess
import sys

from installs import write_files

from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.dcx import wrap
from workbench.demo.writers.gparam import Gparam

GIB = 1 << 30
CHILD = """
import sys, warnings
import pandas, workbench as wb, workbench.game
if sys.platform == "linux":
    import resource
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (400 << 20),) * 2)
game = wb.open_game(sys.argv[1], "elden-ring")
for call in sys.argv[2:]:
    try:
        with warnings.catch_warnings(action="ignore"):
            print(len(eval("game." + call)))
    except wb.FormatError as error:
        print(error)
"""


def zeros(size):
    """A sound file of a few kilobytes."""
    return wrap(b"\x8c\x06\x07\xff\xff\0" * (size >> 18), size, "KRAK")


def under_a_cap(folder, *calls):
    done = subprocess.run([sys.executable, "-c", CHILD, folder, *calls], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_each_kind_is_refused_before_it_is_decoded(tmp_path):
    regulation = BinderDocument()
    regulation.add("WeatherParam.param", zeros(2 * GIB), compressed=True)
    refused = {
        "gparams('m10_*')": ("param/drawparam/m10_00_0000.gparam.dcx", 16),
        "env_boxes()": ("map/mapstudio/m10_00_00_00.msb.dcx", 128),
        "instructions()": ("event/common.emevd.dcx", 16),
        "materials()": ("material/allmaterial.matbinbnd.dcx", 512),
        "textures('m10_00_00_00')": ("map/m10/m10_00_00_00/m10_00_00_00_envmap_00_high_00.tpfbnd.dcx", 1024),
    }
    files = {path: zeros(2 * GIB) for path, _ in refused.values()} | {"regulation.bin": regulation.to_bytes()}
    files["param/drawparam/m11_00_0000.gparam.dcx"] = Gparam().set("Group", "Field", "f32", 1).to_bytes()
    *lines, member, values = under_a_cap(write_files(tmp_path, files), *refused, "param('WeatherParam')", "gparams()")
    for line, (path, mebibytes) in zip(lines, refused.values(), strict=True):
        assert path in line and f"at most {mebibytes << 20} bytes, the limit for its kind, found {2 * GIB}" in line
    assert "WeatherParam.param: expected a decoded size" in member
    assert values == "1"


def test_a_stored_file_is_refused_before_it_is_read(tmp_path):
    write_files(tmp_path, {"event/common.emevd.dcx": b""})
    with (tmp_path / "event/common.emevd.dcx").open("wb") as file:
        file.truncate(GIB // 2)
    (line,) = under_a_cap(tmp_path, "instructions()")
    assert f"expected a file of at most {16 << 20} bytes" in line


def test_a_file_within_its_limit_that_does_not_fit_is_named(tmp_path):
    path = "/shader/shaderbdle.shaderbdlebnd.dcx"
    (line,) = under_a_cap(write_files(tmp_path, {path: zeros(GIB // 2)}), f"read({path!r})")
    assert line == str(GIB // 2) if sys.platform != "linux" else path in line and "not enough memory" in line
