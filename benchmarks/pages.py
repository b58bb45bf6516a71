"""`edits --page` and `tables --page` on an author's long page, and `doctor` on the files behind it."""

import tempfile
from pathlib import Path

from commands import WORKBENCH, both_games, timed
from harness import Ratio, best_time

import workbench as wb
from workbench.base.locations import write_whole
from workbench.reports.page_regions import refreshed
from workbench.reports.stored import read_run
from workbench.reports.tables import table_names

ANALYSES = ("gparam-format", "file-selection", "weather")
SHORT, LONG = 2, 20  # copies of the run's statements, or of its tables


def benchmarks(corpus):
    if not corpus:
        return
    with tempfile.TemporaryDirectory() as folder:
        home, games = Path(folder), both_games(corpus, corpus / "path-lists")
        running, _ = timed(home, *WORKBENCH, "run", *ANALYSES, *games, "--out", "run")
        seconds, peak = timed(home, *WORKBENCH, "doctor", *games)
        yield Ratio("`doctor` on the real files", "a run of three analyses", seconds, running, peak_bytes=peak)

        run, page = read_run(home / "run"), home / "gparam.md"
        prose = "".join(f"## {claim['section']}\n\n{claim['statement']} :inferred\n\n" for claim in run["claims"])
        regions = [f"<!-- souls-workbench: {name} -->\n<!-- /souls-workbench -->\n\n" for name in table_names(run)]

        def edits(copies):
            write_whole(page, prose * copies)
            return best_time(lambda: wb.edits(home / "run", page))

        def tables(copies):
            text = refreshed("".join(regions) * copies, run)
            return best_time(lambda: refreshed(text, run), 1)

        for work, seconds in {
            f"`edits` on a page of {len(prose.split()) * LONG:,} words": edits,
            f"`tables --page` on a page of {len(regions) * LONG:,} tables": tables,
        }.items():
            yield Ratio(work, "a tenth of them", seconds(LONG), seconds(SHORT), times_as_long=12)
