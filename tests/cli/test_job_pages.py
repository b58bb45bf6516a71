"""Follows the page of each daily job from top to bottom, with the demo's folders for a user's own."""

import re
import shlex
from pathlib import Path
from unittest import mock

import pytest
from workspaces import write_layout

from workbench.runner.selection import select_data

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["new-build.md", "investigating.md", "documentation-tables.md"])
def test_the_page_can_be_followed(page, workspace, command):
    demo, printed = select_data("demo"), ""
    folders = {"GAME": demo.games["elden-ring"].folder, "KEYS": demo.keys}
    folders |= {"GAME-PATCHED": select_data("demo-patched").games["elden-ring"].folder, "MOD": workspace / "mod"}
    write_layout(folders["MOD"])
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8")):
        if language == "python":
            exec(block, {})
        elif language == "markdown":
            Path("page.md").write_text(block, encoding="utf-8")
        elif language == "text":
            assert set(block.splitlines()) <= set(printed.splitlines())
        else:
            for line in block.splitlines():
                program, *arguments = (folders.get(word, word) for word in shlex.split(line, comments=True))
                with mock.patch("workbench.cli.lab.serve", return_value=0):  # test_lab_browser.py starts the server
                    status, output = command(*arguments)
                assert (program, status) == ("souls-workbench", int("exits with 1" in line)), f"{line}\n{output}"
                printed += output
    assert printed
