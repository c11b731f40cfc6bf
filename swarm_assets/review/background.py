"""Measuring and training behind the page, in processes of their own so that it stays quick."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.store.folder import DataFolder

QUIET_S = 4.0


class Publisher:
    """Runs `swarm measure` on each corrected experiment, once the person has paused."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._changed = threading.Condition()
        self._waiting: set[str] = set()
        self._running: str | None = None
        self._faults: dict[str, str] = {}
        self._runs = 0
        self._due = 0.0
        self._closing = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def request(self, experiment_id: str, *, after_s: float = QUIET_S) -> None:
        with self._changed:
            self._waiting.add(experiment_id)
            self._due = time.monotonic() + after_s
            self._changed.notify()

    def status(self) -> dict[str, Any]:
        with self._changed:
            busy = bool(self._waiting or self._running)
            return {"busy": busy, "runs": self._runs, "fault": " ".join(self._faults.values())}

    def close(self) -> list[str]:
        """Waits for what is still to be published. Returns what went wrong."""
        with self._changed:
            # Ctrl-C reaches a run that is under way as well, so it is made again.
            self._waiting |= {*self._faults, *filter(None, [self._running])}
            self._closing = True
            self._changed.notify()
        self._thread.join()
        return list(self._faults.values())

    def _work(self) -> None:
        while experiment_id := self._next():
            try:
                source = load_experiment(self._folder, experiment_id).source
                command = ("swarm_assets.cli", "measure", str(source))
                _finish(_start(*command, "--data", str(self._folder.root)))
                fault = None
            except UserError as error:
                fault = f"{experiment_id}: {error}"
            with self._changed:
                self._faults.pop(experiment_id, None)
                self._faults |= {experiment_id: fault} if fault else {}
                self._running, self._runs = None, self._runs + 1

    def _next(self) -> str | None:
        with self._changed:
            while not self._closing and (not self._waiting or time.monotonic() < self._due):
                self._changed.wait(self._due - time.monotonic() if self._waiting else None)
            self._running = self._waiting.pop() if self._waiting else None
            return self._running


class Trainer:
    """At most one fine-tune, and how the last one ended."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._started = 0.0
        self._ending: dict[str, Any] = {}

    def start(self) -> None:
        with self._lock:
            if self._process is None:
                self._process = _start("swarm_assets.review.finetune", str(self._folder.root))
                self._started, self._ending = time.monotonic(), {}
                threading.Thread(target=self._wait, args=[self._process], daemon=True).start()

    def status(self) -> dict[str, Any]:
        with self._lock:
            if self._process:
                return {"running_s": round(time.monotonic() - self._started)}
            return self._ending

    def close(self) -> None:
        if process := self._process:
            process.terminate()
            process.wait()

    def _wait(self, process: "subprocess.Popen[str]") -> None:
        try:
            ending = {"outcome": json.loads(_finish(process).splitlines()[-1])}
        except UserError as error:
            ending = {"fault": str(error)}
        with self._lock:
            self._process, self._ending = None, ending


def _start(module: str, *arguments: str) -> "subprocess.Popen[str]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 10)
    return process


def _finish(process: "subprocess.Popen[str]") -> str:
    """What the process printed. If it failed, its last words are raised."""
    output, errors = process.communicate()
    if process.returncode:
        last_line = (errors.strip() or "It was stopped.").splitlines()[-1]
        raise UserError(last_line.removeprefix("Error: "))
    return output
