"""A small game folder made from the demo's writers, and the tables that a reference reader made of the real files."""

import pandas as pd

import workbench as wb
from workbench.demo.writers.dcx import compress


def game_of(folder, game, *, layouts=None, gparams=None):
    files = {f"map/mapstudio/{name}.msb.dcx": file for name, file in (layouts or {}).items()}
    files |= {f"param/drawparam/{name}.gparam.dcx": file for name, file in (gparams or {}).items()}
    for path, file in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(compress(file.to_bytes()))
    return wb.open_game(folder, game)


def expected_table(corpus, folder, name):
    table = pd.read_csv(corpus / "expected" / folder / f"{name}.tsv.gz", sep="\t", quoting=3, dtype={"value": "str"})
    return table.sort_values(table.columns[0], kind="stable", ignore_index=True)


def assert_starts_with(found, expected):
    """The first columns are those expected, exactly, once read as our dtypes."""
    found = found.iloc[:, : expected.shape[1]].sort_values(found.columns[0], kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(found, expected.astype(found.dtypes), check_exact=True)
