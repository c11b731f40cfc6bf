"""Sharing out work among processes, here or on a cluster. A crash costs only its own item."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from swarm_assets import extras
from swarm_assets.errors import UserError
from swarm_assets.store.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_PATIENCE_S = 15
CLUSTER_TASKS_AT_ONCE = 512
# Windows allows no more processes in one pool.
MAX_WORKERS = 60
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


@dataclass(frozen=True)
class Failure:
    """Stands for the result of an item whose work raised an unforeseen error, or crashed."""

    reason: str
    details: str = ""


CRASHED = Failure(
    "the worker crashed on it, perhaps for lack of memory. Try again with --workers 1."
)


class Pool:
    """`count` local processes (None: one a core; 0: this process), or a dask `cluster`.

    Nothing starts until there is work. Use it as a context manager. `require` is called before
    each item on a cluster, whose workers come and go, and raises if the worker is unfit.
    """

    def __init__(self, count: int | None = None, cluster: str | None = None) -> None:
        self.count = min(_cores() if count is None else count, MAX_WORKERS)
        self._cluster = cluster
        self.require: Callable[[], object] | None = None
        self._executor: Executor | None = None
        self._crashes: tuple[type[BaseException], ...] = (BrokenProcessPool,)
        self._cleanup = ExitStack()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._executor = None
        self._cleanup.close()

    def map(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        label: str,
        *,
        at_once: int | None = None,
    ) -> Iterator[tuple[Item, Result | Failure]]:
        """Each item with its result, as they finish, under a progress bar called `label`.

        `work` is a module-level function or a `partial` of one. A `UserError` or an `OSError`
        (a full disk, a lost share) is no one item's fault, and is raised here.
        """
        if not items:
            return
        attempt = partial(_attempt, work, self.require if self._cluster else None)
        outcomes: Iterator[tuple[Item, Any]]
        if self._cluster:
            outcomes = self._share(attempt, items, CLUSTER_TASKS_AT_ONCE)
        elif self.count:
            outcomes = self._share(attempt, items, at_once or 2 * self.count)
        else:
            outcomes = ((item, attempt(item)) for item in items)
        with progress(label, len(items)) as advance:
            for outcome in outcomes:
                advance()
                yield outcome

    def start(self, work: Callable[[], Result]) -> Future[Result] | None:
        """Hand `work` to a local worker, if there can be one, without waiting for it."""
        if self.count and not self._cluster:
            with suppress(BrokenProcessPool):
                return self._started().submit(work)
        return None

    def _share(
        self, attempt: Callable[[Item], Any], items: Sequence[Item], at_once: int
    ) -> Iterator[tuple[Item, Any]]:
        waiting = deque(items)
        running: dict[Future[Any], Item] = {}
        while waiting or running:
            suspects: list[Item] = []
            with suppress(BrokenProcessPool):
                while waiting and len(running) < at_once:
                    running[self._started().submit(attempt, waiting[0])] = waiting[0]
                    waiting.popleft()
            done = wait(running, return_when=FIRST_COMPLETED).done
            crashed = not done or any(isinstance(f.exception(), self._crashes) for f in done)
            for future in wait(running).done if crashed else done:
                item = running.pop(future)
                if isinstance(future.exception(), self._crashes):
                    suspects.append(item)
                else:
                    yield item, future.result()
            if crashed:
                self._recover()
            # A crash takes its neighbours down too, so each is tried again alone.
            for item in suspects:
                try:
                    yield item, self._started().submit(attempt, item).result()
                except self._crashes:
                    self._recover()
                    yield item, CRASHED

    def _recover(self) -> None:
        if self._cluster:
            return
        self.close()
        try:
            self._started().submit(int).result()
        except BrokenProcessPool:
            raise UserError("Worker processes cannot start. Try --workers 0.") from None

    def _started(self) -> Executor:
        if self._executor is None:
            self._executor = self._connect(self._cluster) if self._cluster else self._spawn()
        return self._executor

    def _spawn(self) -> Executor:
        if (early := _head_starts.get(self.count, self)) is not self:
            executor = _head_starts.pop(self.count)._started()
            self._cleanup.enter_context(early._cleanup.pop_all())
            return executor
        context = multiprocessing.get_context("spawn")
        lifeline, held = context.Pipe(duplex=False)
        executor = ProcessPoolExecutor(self.count, context, _prepare_worker, (lifeline,))
        self._cleanup.enter_context(lifeline)
        self._cleanup.callback(executor.shutdown, cancel_futures=True)
        self._cleanup.enter_context(held)
        return executor

    def _connect(self, address: str) -> Executor:
        extras.require("cluster", "--cluster")
        from distributed import Client, KilledWorker

        try:
            client = Client(address, timeout=CONNECT_PATIENCE_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No dask scheduler answers at {address} ({error}).") from error
        self._cleanup.callback(client.close)
        self._crashes = (KilledWorker,)
        executor: Executor = client.get_executor(pure=False)
        return executor


_head_starts: dict[int, Pool] = {}


@contextmanager
def head_start(count: int | None) -> Iterator[Pool]:
    """Workers to warm up. The block's first other `Pool` of this size takes them over."""
    with Pool(count) as early:
        _head_starts[early.count] = early
        try:
            yield early
        finally:
            _head_starts.pop(early.count, None)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _attempt(
    work: Callable[[Item], Result], require: Callable[[], object] | None, item: Item
) -> Result | Failure:
    if require:
        require()
    try:
        return work(item)
    except (UserError, OSError, ImportError):
        raise
    except MemoryError:
        return Failure("there was not enough memory for it. Try again with --workers 1.")
    except Exception as error:
        reason = f"a fault in swarm_assets stopped it ({type(error).__name__}: {error})."
        return Failure(reason, traceback.format_exc())


def _prepare_worker(lifeline: Any) -> None:
    """One thread of work, and an end as soon as the parent lets go of `lifeline` or is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
