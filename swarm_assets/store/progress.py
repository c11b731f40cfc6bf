"""A progress bar, where there is a terminal to show it or a page to tell."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Listener = Callable[[tuple[str, int, int | None]], None]
_listeners: list[Listener] = []


@contextmanager
def reporting_progress(listener: Listener) -> Iterator[None]:
    """Within the block, `listener` is told (label, done, total) and no bar is drawn."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Gives the call that counts one of `total` items as done."""
    if _listeners:
        done = itertools.count(1)
        yield lambda: _listeners[-1]((label, next(done), total))
        return
    if total == 0 or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import console
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn(label, markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
