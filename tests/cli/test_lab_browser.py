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
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE, timeout=PATIENCE * 1000)
        page = browser.new_page(viewport={"width": 1300, "height": 4800})  # JupyterLab draws only the cells in view
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


@pytest.fixture
def lab(workspace, tmp_path):
    """The running command, its address and its token. The user's own settings try to turn the token off."""
    settings, log = tmp_path / "settings", tmp_path / "lab.log"
    settings.mkdir()
    (settings / "jupyter_server_config.json").write_text(json.dumps({"IdentityProvider": {"token": ""}}))
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(settings), "JUPYTER_CONFIG_PATH": str(settings)}
    environment |= {"JUPYTER_TOKEN": "", "JUPYTER_DATA_DIR": str(tmp_path / "data"), "IPYTHONDIR": str(tmp_path / "ip")}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [sys.executable, "-m", "workbench", "lab", "--no-browser", f"--port={port}", "--data=demo-patched"]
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


def test_the_tour_runs_behind_a_token_and_a_slider_moves_its_plot(page, lab):
    process, address, token = lab
    for query in ("", "?token=wrong"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            DIRECT.open(f"{address}/api/contents{query}", timeout=PATIENCE)
    sockets = [found for child in process.children(recursive=True) for found in child.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

    page.goto(f"{address}/?token={token}")
    page.get_by_role("heading", name="A tour of the workbench").wait_for()
    page.get_by_text(re.compile(r"Python 3.* \| Idle")).wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    failures = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]', has_text="Traceback")
    page.get_by_text("Pass 1 of").or_(failures).first.wait_for()
    photograph(page, "tour")
    assert failures.all_inner_texts() == []
    assert page.get_by_text("on demo-patched (synthetic)").count() == 1
    assert "probe-groups.layout-groups" in page.locator(".wb-card").inner_text()

    viewer = page.locator(
        ".widget-vbox", has=page.get_by_title("hour", exact=True).or_(page.get_by_text("hour", exact=True))
    )
    picture = viewer.locator("img")
    picture.evaluate("image => image.decode()")
    before, source = picture.screenshot(), picture.get_attribute("src")
    viewer.locator(".noUi-handle").press("ArrowRight")
    viewer.locator(f'img:not([src="{source}"])').evaluate("image => image.decode()")
    assert picture.screenshot() != before
    assert viewer.locator(".widget-readout").inner_text() == "12.25"
    photograph(page, "moved")

    assert len(process.children(recursive=True)) >= 2  # the server and a kernel
    assert stop(process) == []
