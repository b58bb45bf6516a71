import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path


def test_the_environment_finds_a_checkout_whose_name_no_legacy_code_page_has(tmp_path):
    checkout = tmp_path / "私の copy é"
    checkout.mkdir()
    (checkout / "mine.py").touch()
    start = runpy.run_path(shutil.copy(Path(__file__).parents[1] / "start.py", checkout))
    venv.create(start["ENVIRONMENT"])
    pointer = next(start["ENVIRONMENT"].rglob("site-packages")) / "_souls_workbench.pth"
    pointer.write_bytes(str(checkout).encode())
    start["point_at_checkout"]()
    assert pointer.read_bytes().isascii()
    subprocess.run([start["PYTHON"], "-P", "-c", "import mine"], check=True)


def test_advice_names_the_command_that_the_user_typed(tmp_path, capfd, monkeypatch):
    start = runpy.run_path(str(Path(__file__).parents[1] / "start.py"))["main"]
    start.__globals__.update(set_up=lambda extras: None, PYTHON=sys.executable)
    monkeypatch.chdir(tmp_path)
    assert start(["new", "mine"]) == 0
    assert "  python start.py run mine" in capfd.readouterr().out
