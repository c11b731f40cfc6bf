"""The Dagster UI in a real browser."""

import os
import shutil
import signal
import socket
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from swarm_assets.defs.running import open_instance
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.review.browser import CHROMIUM, chromium
from swarm_assets_tests.scanned import save_scan, start

PATIENCE_S = 120


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(1)


def successes(folder):
    with open_instance(folder) as instance:
        return sum(run.is_success for run in instance.get_runs())


def answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def running_ui(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (folder.root / "ui.log").open("a") as log:
        process = start(folder, "ui", "--port", port, "--workers", "0", stdout=log)
    try:
        until(lambda: answers(port) or process.poll() is not None)
        assert process.poll() is None, (folder.root / "ui.log").read_text()
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
        sockets = [each for member in family for each in member.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0
    assert "DEBUG" not in (folder.root / "ui.log").read_text()


@pytest.fixture
def page():
    if os.name == "nt" or not CHROMIUM:
        pytest.skip("needs Chromium on the PATH, and POSIX signals")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        yield page


def test_a_dropped_folder_the_graph_materialize_and_lasting_history(page, swarm, tmp_path):
    folder = DataFolder(tmp_path / "lab" / "data")
    swarm(folder, "init", tmp_path / "lab", "--dish-mm", "90")

    with running_ui(folder) as url:
        save_scan(folder.scans / "dropped" / "a.png", 0)
        until(lambda: successes(folder) == 1)
        assert select(folder, "plates", "file, scale_source") == [
            {"file": "a.png", "scale_source": "dish_mm"}
        ]

    with running_ui(folder) as url:
        page.goto(f"{url}/locations/swarm_assets/jobs/measure")
        for asset in ("scans", "polar_images", "predicted_masks"):
            page.get_by_text(asset, exact=True).first.wait_for()
        shutil.rmtree(folder.reports)
        page.get_by_role("button", name="Materialize all").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_text("All", exact=True).click()
        dialog.get_by_role("button", name="Launch").click()
        page.get_by_text("Launched run").wait_for()
        until(lambda: successes(folder) == 2)
        assert (folder.reports / "dropped" / "report.html").exists()

        page.goto(f"{url}/runs")
        page.get_by_text("changed_scans").first.wait_for()
        page.get_by_text("Success", exact=True).nth(1).wait_for()
        page.goto(f"{url}/assets/plate_features")
        page.get_by_text("Show Markdown").click()
        overlay = page.locator("img[src^='data:image/jpeg']")
        assert overlay.evaluate("image => image.decode().then(() => image.naturalWidth)") > 1000
