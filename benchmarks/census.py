"""A game's shader programs: time should grow with their number and size, and memory should not."""

import random
import tempfile
import time
from pathlib import Path

from harness import Ratio, best_time, peak_bytes
from retail import BINDERS, BUNDLE_BYTES

import workbench as wb
from workbench.base.locations import write_whole
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.dcx import compress
from workbench.game.programs import MATERIALS

PROGRAM = Path(__file__).parents[1] / "tests/programs/asked/sun.dxbc"
IN_A_BUNDLE, FEW, MANY = 1000, 2000, 20_000


def benchmarks(corpus):
    with tempfile.TemporaryDirectory() as folder:
        (few, few_peak), (many, many_peak) = (census(Path(folder, str(count)), count) for count in (FEW, MANY))
    work, baseline = f"a census of {MANY:,} programs for those that read a constant", f"a census of {FEW:,}"
    yield Ratio(
        work, baseline, many, few, times_as_long=1.2 * MANY / FEW, peak_bytes=many_peak, baseline_bytes=few_peak
    )
    with tempfile.TemporaryDirectory() as folder:
        yield from retail_bundle(Path(folder))
    if corpus:
        yield from questions(corpus / "programs")


def retail_bundle(folder):
    """In DEFLATE, which has to be decoded from its start. A retail one's Kraken blocks can be skipped."""
    bundle, size = BinderDocument(), BUNDLE_BYTES // BINDERS
    filler = random.Random(0).randbytes(size // 10).ljust(size, b"\0")
    for number in range(BINDERS):
        bundle.add(f"M[{number}].shaderbdle", inner := BinderDocument())
        inner.add(f"M[{number}].ppo", PROGRAM.read_bytes())
        inner.add("filler.bin", filler)
    write_whole(folder / MATERIALS.lstrip("/"), compress(bundle.to_bytes()))
    listed = wb.open_game(folder, "sekiro")
    listed.programs()
    names = (f"M[{number}]" for number in range(BINDERS // 2, BINDERS))  # a program is remembered
    decoding = best_time(lambda: listed.read(MATERIALS), 1)
    for call, work in {
        "`programs()`": lambda: wb.open_game(folder, "sekiro").programs(),
        "`program()`, once listed, from the middle": lambda: listed.program(next(names)),
    }.items():
        about = f"{call} of a {BUNDLE_BYTES / 1e6:.0f} MB bundle", "decompressing it"
        yield Ratio(*about, best_time(work, 1), decoding, times_as_long=1.5, peak_bytes=peak_bytes(work))


def questions(folder):
    for kind in ("dxbc", "dxil"):
        files = sorted(folder.glob(f"{kind}/*.{kind}"))

        def asked(question, files=files):
            return best_time(lambda: [question(wb.open_program(file)) for file in files])

        work = f"`listing()`, `constant_reads` and `samples` of {len(files)} {kind.upper()} programs"
        seconds = asked(lambda program: (program.listing(), program.constant_reads, program.samples))
        yield Ratio(work, "decoding their instructions", seconds, asked(lambda program: program.form))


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
