"""A census of a game's shader programs: its time should grow with their number, and its memory should not."""

import tempfile
import time
from pathlib import Path

from harness import Ratio, peak_bytes

import workbench as wb
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.dcx import compress

PROGRAM = Path(__file__).parents[1] / "tests/programs/asked/sun.dxbc"
IN_A_BUNDLE, FEW, MANY = 1000, 2000, 20_000


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        (few, few_peak), (many, many_peak) = (census(Path(folder, str(count)), count) for count in (FEW, MANY))
    work, baseline = "a census of {:,} programs for those that read a constant", f"a census of {FEW:,}"
    yield Ratio(work.format(FEW), baseline, few, few, peak_bytes=few_peak)
    yield Ratio(work.format(MANY), baseline, many, few, times_as_long=1.2 * MANY / FEW, peak_bytes=many_peak)


def census(folder, count):
    (folder / "shader").mkdir(parents=True)
    code = PROGRAM.read_bytes()
    for first in range(0, count, IN_A_BUNDLE):
        bundle = BinderDocument()
        for number in range(first, first + IN_A_BUNDLE):  # the number goes where the checksum is, so that all differ
            bundle.add(f"Sun{number}.ppo", code[:4] + number.to_bytes(16, "little") + code[20:])
        (folder / f"shader/{'b' * (1 + first // IN_A_BUNDLE)}.shaderbnd.dcx").write_bytes(compress(bundle.to_bytes()))

    def work(name="*"):
        return wb.open_game(folder, "sekiro").program_census(lambda program: program.reads("g_Time") or None, name)

    work("Sun0")  # imports
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, peak_bytes(work)
