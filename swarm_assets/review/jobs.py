"""Long work behind the page, in a process of its own so that the page stays quick."""

import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.store.progress import reporting_progress

# A task may pass parts of its result, as they are ready, to the function that it is given.
Task = Callable[[Callable[[Any], None]], Any]

# The process is kept this long for the next task, which then need not import Dagster again.
_IDLE_S = 120


@dataclass(frozen=True)
class Job:
    """How a named task stands. `progress` is (label, done, total), and `started_s` monotonic."""

    busy: bool = False
    started_s: float | None = None
    progress: tuple[str, int, int | None] | None = None
    parts: list[Any] = field(default_factory=list)
    outcome: Any = None
    fault: str | None = None


class Jobs:
    """Runs tasks one at a time. Asking again for one that is still waiting runs it once."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tasks: dict[str, Task] = {}
        self._due_s: dict[str, float] = {}
        self._running: str | None = None
        self._jobs: dict[str, Job] = {}
        self._closing = False
        self._thread: threading.Thread | None = None
        self._worker: _Worker | None = None

    def request(self, name: str, task: Task, *, after_s: float = 0) -> None:
        with self._changed:
            self._tasks[name], self._due_s[name] = task, time.monotonic() + after_s
            self._changed.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def __getitem__(self, name: str) -> Job:
        with self._changed:
            busy = name in self._due_s or name == self._running
            return replace(self._jobs.get(name, Job()), busy=busy)

    def finish(self) -> list[str]:
        """Waits for every task, at once. Returns what went wrong."""
        self._drain()
        # Ctrl-C reaches the worker as well, so what has failed is given another try.
        for name, job in list(self._jobs.items()):
            if job.fault:
                self.request(name, self._tasks[name])
        self._drain()
        return [f"{name}: {job.fault}" for name, job in self._jobs.items() if job.fault]

    def stop(self) -> None:
        """Gives up the task that is under way, and those that wait."""
        with self._changed:
            self._due_s.clear()
            self._closing = True
            self._changed.notify()
            if self._worker:
                self._worker.process.kill()

    def _drain(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        # Windows cannot interrupt a wait that has no end.
        while thread := self._thread:
            thread.join(1)

    def _work(self) -> None:
        while taken := self._next():
            name, task = taken
            job = Job(started_s=time.monotonic())
            worker = self._worker = self._worker or _Worker()
            try:
                worker.pipe.send(task)
                self._jobs[name], kind = job, "started"
                while kind not in ("outcome", "fault"):
                    kind, value = worker.pipe.recv()
                    change = {kind: job.parts + value if kind == "parts" else value}
                    self._jobs[name] = job = replace(job, **change)
            except (EOFError, OSError):
                job = replace(job, fault="It was stopped, perhaps for lack of memory.")
                self._release_worker()
            with self._changed:
                self._jobs[name] = Job(outcome=job.outcome, fault=job.fault)
                self._running = None

    def _next(self) -> tuple[str, Task] | None:
        with self._changed:
            while True:
                self._changed.wait_for(lambda: self._due_s or self._closing, _IDLE_S)
                if not self._due_s:
                    break
                name = min(self._due_s, key=self._due_s.__getitem__)
                early_s = self._due_s[name] - time.monotonic()
                if early_s <= 0 or self._closing:
                    del self._due_s[name]
                    self._running = name
                    return name, self._tasks[name]
                self._changed.wait(early_s)
            self._release_worker()
            self._thread = None
            return None

    def _release_worker(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker.pipe.close()


class _Worker:
    """It ends when its pipe closes, and so also when the server is killed."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=[far_end])
        self.process.start()
        far_end.close()


def _serve(pipe: Connection) -> None:
    if sys.platform != "win32":
        # Enough for the page to come first, without starving on a busy computer.
        os.nice(2)

    def send(kind: str) -> Callable[[Any], None]:
        return lambda value: pipe.send((kind, value))

    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while task := pipe.recv():
            try:
                with reporting_progress(send("progress")):
                    send("outcome")(task(send("parts")))
            except (UserError, OSError) as error:
                send("fault")(" ".join(str(error).split()))
            except Exception as error:
                traceback.print_exc()
                send("fault")(f"{error!r}. The terminal running swarm review says more.")
