"""JupyterLab as a user meets it. Set SOULS_WORKBENCH_SCREENSHOTS to a folder to keep pictures."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

PATIENCE = 240  # seconds, for a loaded machine; nothing waits this long when all is well
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Types a line into a new terminal, and gives all that it shows up to an ending. A line that is typed early waits.
TERMINAL = """async ([name, line, ending, seconds]) => new Promise(resolve => {
    const socket = new WebSocket(`ws://${location.host}/terminals/websocket/${name}`);
    let shown = "";
    socket.onopen = () => socket.send(JSON.stringify(["stdin", line + "\\r"]));
    socket.onmessage = message => {
        const [kind, text] = JSON.parse(message.data);
        shown += kind === "stdout" ? text : "";
        if (new RegExp(ending).test(shown)) resolve(shown);
    };
    setTimeout(() => resolve(shown), seconds * 1000);
})"""
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE, timeout=PATIENCE * 1000)
        page = browser.new_page(viewport={"width": 1300, "height": 7600})  # JupyterLab draws only the cells in view
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


@contextlib.contextmanager
def lab(tmp_path, *data):
    """The running command, its address and its token. The user's own settings try to turn the token off."""
    settings, log = tmp_path / "settings", tmp_path / "lab.log"
    settings.mkdir()
    (settings / "jupyter_server_config.json").write_text(json.dumps({"IdentityProvider": {"token": ""}}))
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(settings), "JUPYTER_CONFIG_PATH": str(settings)}
    environment |= {"JUPYTER_TOKEN": "", "JUPYTER_DATA_DIR": str(tmp_path / "data")}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [sys.executable, "-m", "workbench", "lab", "--no-browser", f"--port={port}", *data]
    with log.open("wb") as output:
        process = psutil.Popen(arguments, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        deadline, pattern = time.monotonic() + PATIENCE, rb"(http://127\.0\.0\.1:\d+)/\S*\?token=(\w+)\s"
        while not (found := re.search(pattern, log.read_bytes())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.1)
        yield process, found[1].decode(), found[2].decode()
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for member in stop(process):
                member.kill()


def stop(process):
    """End the command, and give the processes of its family that outlive it."""
    family = [process, *process.children(recursive=True)]
    for member in family if sys.platform == "win32" else [process]:  # Windows has no signal to pass on
        member.terminate()
    return [member for member in psutil.wait_procs(family, timeout=60)[1] if member.status() != psutil.STATUS_ZOMBIE]


def photograph(page, name):
    if folder := os.environ.get("SOULS_WORKBENCH_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def run_the_tour(page, address, token):
    """Run every cell, and then one more with a misspelt name, whose error must be the only one, and short."""
    tour = json.loads(Path("notebooks/tour.ipynb").read_bytes())
    slip = {"cell_type": "code", "id": "slip", "metadata": {}, "execution_count": None, "outputs": []}
    tour["cells"].append(slip | {"source": 'study.claim("boxes-have-group")'})
    Path("notebooks/tour.ipynb").write_text(json.dumps(tour))

    page.goto(f"{address}/?token={token}")
    page.get_by_role("heading", name="A tour of the workbench").wait_for()
    page.get_by_text(re.compile(r"Python 3.* \| Idle")).wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    failure = page.locator(".jp-OutputArea-output", has_text=re.compile(r"Error: |Traceback")).first.inner_text()
    assert "did you mean 'boxes-have-groups'?" in failure and len(failure.strip().splitlines()) < 5
    assert "holds" in page.locator(".wb-card", has_text="tour.boxes-have-groups").inner_text().lower()
    assert page.get_by_text("Jupyter news").count() == 0


def move_the_hour(page):
    viewer = page.locator(
        ".widget-vbox", has=page.get_by_title("hour", exact=True).or_(page.get_by_text("hour", exact=True))
    )
    picture = viewer.locator("img")
    picture.evaluate("image => image.decode()")
    before, source = picture.screenshot(), picture.get_attribute("src")
    viewer.locator(".noUi-handle").press("ArrowRight")
    viewer.locator(f'img:not([src="{source}"])').evaluate("image => image.decode()")
    assert picture.screenshot() != before
    viewer.locator(".widget-readout", has_text="12.25").wait_for()


def test_on_the_demo_the_tour_runs_behind_a_token(page, workspace, tmp_path):
    with lab(tmp_path, "--data=demo-patched") as (process, address, token):
        for query in ("", "?token=wrong"):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                DIRECT.open(f"{address}/api/contents{query}", timeout=PATIENCE)
        sockets = [found for child in process.children(recursive=True) for found in child.net_connections()]
        assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

        run_the_tour(page, address, token)
        for text in ("on demo-patched (synthetic)", ": DXIL, ", "Pass 1 of"):
            page.get_by_text(text).wait_for()
        move_the_hour(page)
        photograph(page, "demo")
        assert page.get_by_text("Skipped:").count() == 0

        assert len(process.children(recursive=True)) >= 2  # the server and a kernel
        assert stop(process) == []


def test_on_real_files_the_tour_runs_and_the_terminal_starts_an_analysis(
    page, workspace, tmp_path, corpus, with_far_tiles
):
    with lab(tmp_path, f"--elden-ring={with_far_tiles}", f"--sekiro={corpus / 'sekiro'}") as (_, address, token):
        run_the_tour(page, address, token)
        page.get_by_text("Ground: standing parts.").wait_for()
        photograph(page, "real")
        assert page.get_by_text("Skipped:").count() == 2  # there are no programs and no frames

        with DIRECT.open(f"{address}/api/terminals?token={token}", b"{}", timeout=PATIENCE) as reply:
            terminal = json.load(reply)["name"]
        shown = page.evaluate(TERMINAL, [terminal, "souls-workbench new mine", "--sekiro", PATIENCE])
        assert "souls-workbench run --elden-ring" in shown and Path("analyses/mine/claims.toml").exists()
