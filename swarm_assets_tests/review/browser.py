"""Using the review page in Chromium as a person does. The benchmark shares this."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP = {"width": 1366, "height": 680}
_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in _QUIET)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def review_command(folder):
    """`swarm review`, running: its process and the address that it printed."""
    command = [sys.executable, "-m", "swarm_assets.cli", "review", "--no-browser", "--port", "0"]
    with subprocess.Popen([*command, "--data", folder.root], stdout=subprocess.PIPE) as server:
        try:
            yield server, re.search(r"http\S+", server.stdout.readline().decode())[0]
        finally:
            if server.poll() is None:
                kill(server)


def kill(server):
    """As a power cut would: the server and whatever it started."""
    process = psutil.Process(server.pid)
    process.suspend()
    for each in [*process.children(recursive=True), process]:
        each.kill()
    server.wait()


class Reviewer:
    def __init__(self, browser, url):
        self.page = browser.new_page(viewport=LAPTOP)
        self.script_errors = []
        self.page.on("pageerror", lambda error: self.script_errors.append(error))
        self.page.goto(url)
        self.wait()

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def drag(self, pane, shares):
        """Through (x, y) points given as shares of the pane's picture. One point is a click."""
        box = self.page.locator(f"#{pane}").bounding_box()
        corner, size = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
        if pane == "scan":
            corner, size = corner + (size - size.min()) / 2, size.min()
        else:
            size = size - (0, 22)
        first, *rest = (corner + np.asarray(shares) * size).tolist()
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point)
        self.page.mouse.up()
        self.wait()

    def text(self, element_id):
        return self.page.inner_text(f"#{element_id}")

    def number(self, name):
        figure = self.page.locator("#results div", has=self.page.get_by_text(name, exact=True))
        return float(re.search(r"[\d.]+", figure.locator("dd").inner_text())[0])
