"""A captured table of 225 light sets against every draw-parameter file of Sekiro."""

import numpy as np
from harness import Ratio, best_time, peak_bytes

import workbench as wb
from workbench.base.games import traits
from workbench.demo.writers import light_table
from workbench.joins import light_sets as lights
from workbench.models import light_sets as model

HOUR, TOLERANCE = 18.5, traits("sekiro").light_tolerance


def plain_join(table, stored):
    """Each set's best candidates, by a loop that leaves a row at the first lane that differs."""
    predicted = {}
    for name, fields in stored.items():
        rows = light_table.light_rows(fields, HOUR)
        needs = [[field] for field in model.FIELDS[:12]] + [model.FIELDS[12:14]] * 2
        predicted[name] = [
            (number, rows[row][: 3 if row.startswith("Vec") else 4])
            for number, row in enumerate(model.ROWS)
            if all(field.removeprefix("Directional Light ") in fields for field in needs[number])
        ]
    best = set()
    for entry, found in enumerate(table.tolist()):
        telling = [any(abs(lane) > TOLERANCE for lane in row[:3]) for row in found]
        scores = {}
        for name, rows in predicted.items():
            score = 0
            for number, row in rows:
                for ours, theirs in zip(row, found[number], strict=False):
                    if not abs(ours - theirs) <= TOLERANCE * max(1, abs(ours)):
                        break
                else:
                    score += telling[number]
            scores[name] = score
        top = max(lights.LIVE_ROWS, *scores.values())
        best |= {(entry, *name) for name, score in scores.items() if score == top}
    return best


def benchmarks(corpus):
    game = wb.open_game(corpus / "sekiro", "sekiro", keys=corpus / "path-lists")
    sets, stored = lights.candidates(game), light_table.stored_fields(game.gparams().itertuples())
    live = [light_table.light_rows(stored[f"m11_0{block}_0000", 0], HOUR) for block in range(3)]
    live.append(light_table.light_rows(stored["m11_01_0000", 100], HOUR))
    table = model.unpack(light_table.table_bytes("sekiro", live, np.random.default_rng(0)), "sekiro")

    def ours():
        return lights.join(table, sets, HOUR)

    found = ours().query("state == 'live'")
    assert set(zip(found["set"], found.file, found.value_id, strict=True)) == plain_join(table, stored)
    yield Ratio(
        f"225 light sets joined to the {len(sets.labels):,} in Sekiro's {len(game.gparam_files())} files",
        "a scalar loop",
        best_time(ours, repeats=5),
        best_time(lambda: plain_join(table, stored), repeats=1),
        times_faster=20,
        peak_bytes=peak_bytes(ours),
    )
