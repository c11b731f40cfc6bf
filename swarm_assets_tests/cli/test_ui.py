"""Dagster's and MLflow's pages in a real browser."""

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
from swarm_assets_tests.traced import STRACE, as_a_user_has_it, beyond_loopback, traced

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
def running(folder, *arguments):
    """The address of a command's page. Nothing that it starts may reach beyond loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    output, calls = folder.root / "ui.log", folder.root / "calls.log"
    with output.open("a") as log:
        environment = as_a_user_has_it(folder.root.parent / "home")
        tracer = start(
            folder, *arguments, "--port", port, before=traced(calls), stdout=log, env=environment
        )
    try:
        until(lambda: answers(port) or tracer.poll() is not None)
        assert tracer.poll() is None, output.read_text()
        family = psutil.Process(tracer.pid).children(recursive=True)
        sockets = [each for member in family for each in member.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield f"http://127.0.0.1:{port}"
        family[0].terminate()
        assert tracer.wait(PATIENCE_S) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(tracer.pid, signal.SIGKILL)
        tracer.wait()
    assert "DEBUG" not in output.read_text()
    assert beyond_loopback(calls.read_text()) == set()


@pytest.fixture
def page():
    if not (CHROMIUM and STRACE):
        pytest.skip("needs Chromium and strace on the PATH")
    elsewhere = []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith("http://127.0.0.1"), refuse)
        yield page
    assert elsewhere == []


def test_mlflow_s_page_shows_the_models(page, unpack):
    with running(unpack("lab"), "models", "ui") as url:
        page.goto(f"{url}/#/models")
        page.get_by_text("library-blend").first.wait_for()


def test_a_dropped_folder_the_graph_materialize_and_lasting_history(page, swarm, tmp_path):
    folder = DataFolder(tmp_path / "lab" / "data")
    swarm(folder, "init", tmp_path / "lab", "--dish-mm", "90")

    with running(folder, "ui", "--workers", "0") as url:
        save_scan(folder.scans / "dropped" / "a.png", 0)
        until(lambda: successes(folder) == 1)
        assert select(folder, "plates", "file, scale_source") == [
            {"file": "a.png", "scale_source": "dish_mm"}
        ]

    with running(folder, "ui", "--workers", "0") as url:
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
