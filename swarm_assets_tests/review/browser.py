"""Using the review page in Chromium as a person does. The benchmark shares this."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP = {"width": 1366, "height": 680}
TABLET = {"width": 820, "height": 1100}
SLOW_MS = 240_000
_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in _QUIET)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def review_command(folder, *arguments):
    """`swarm review`, running: its process and the address that it printed."""
    command = [sys.executable, "-m", "swarm_assets.cli", "review", "--no-browser", "--port", "0"]
    with subprocess.Popen(
        [*command, *arguments, "--workers", "0", "--data", folder.root], stdout=subprocess.PIPE
    ) as server:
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
    def __init__(self, browser, url, **options):
        self.page = browser.new_page(**{"viewport": LAPTOP} | options)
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

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.wait()

    def type(self, text):
        """Into whatever has the keys, and then Enter."""
        self.page.keyboard.type(text)
        self.press("Enter")

    def upload(self, button, paths):
        with self.page.expect_file_chooser() as chooser:
            self.click(button)
        chooser.value.set_files(paths)
        self.page.wait_for_selector("#upload-dialog[open]")

    def download(self, button):
        with self.page.expect_download(timeout=SLOW_MS) as download:
            self.click(button)
        return download.value.path().read_bytes()

    def wait_for_tables(self):
        expect(self.page.locator("#sync")).to_have_text("Up to date", timeout=SLOW_MS)
        self.wait()

    def drag(self, pane, shares, shape=(1, 1)):
        """Through (x, y) points given as shares of the pane's picture. One point is a click."""
        box = self.page.locator(f"#{pane}").bounding_box()
        corner, size = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
        if pane != "polar":
            fitted = np.multiply(shape, (size / shape).min())
            corner, size = corner + (size - fitted) / 2, fitted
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
        figure = self.page.locator("#measurements div", has=self.page.get_by_text(name, exact=True))
        return float(re.search(r"[\d.]+", figure.locator("dd").inner_text())[0])
