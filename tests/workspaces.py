"""Tiny analyses and game folders, for tests of the study, the runner and the command."""

import json
import textwrap

import nbformat

from workbench.demo.writers.dcx import compress
from workbench.demo.writers.msb import Layout

OPENING = "import workbench as wb\nstudy = wb.open_study()"
UPRIGHT = """
with study.claim("upright") as claim:
    boxes = claim.game.env_boxes("m10_00_00_00")
    claim.figure("boxes", len(boxes))
    claim.rule(boxes.rotation_z == 0, cases=boxes[["name"]])
"""


def write_analysis(workspace, name, claims, *cells, parameters=None):
    """`claims` gives each claim's further lines of TOML."""
    folder = workspace / "analyses" / name
    folder.mkdir(parents=True, exist_ok=True)
    entries = [
        f'[claims.{claim}]\nstatement = "It is so."\ngames = ["elden-ring"]\n{more}' for claim, more in claims.items()
    ]
    (folder / "claims.toml").write_text("\n".join(entries), encoding="utf-8")
    code = [nbformat.v4.new_code_cell(textwrap.dedent(cell)) for cell in (OPENING, *cells)]
    if parameters:
        code.insert(0, nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}))
    elsewhere = {"kernelspec": {"name": "no-such-kernel", "display_name": "Elsewhere"}}
    (folder / "analysis.ipynb").write_text(json.dumps(nbformat.v4.new_notebook(cells=code, metadata=elsewhere)))
    return folder


def write_layout(game, name="m10_00_00_00", rolls=(0, 0), box="Env_Box{:03}"):
    layout = Layout("elden-ring")
    for number, roll in enumerate(rolls):
        layout.add_box(box.format(number), rotation=(0, 0, roll))
    path = game / "map" / "mapstudio" / f"{name}.msb.dcx"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(compress(layout.to_bytes()))
    return path


def stored_claims(run):
    return {claim["id"]: claim for claim in json.loads((run / "results.json").read_bytes())["claims"]}
