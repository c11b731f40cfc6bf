"""Timing the real command, and the two tables of docs/speed.md."""

import subprocess
import sys
from collections.abc import Iterable
from typing import NamedTuple

# A process starts with its parent's peak memory as its own, so a small one stands in between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak_bytes / 1e6)
"""


class Cost(NamedTuple):
    """`peak_mb` is that of the largest process."""

    wall_s: float
    cpu_s: float
    peak_mb: float


class Command(NamedTuple):
    """A row of the first table."""

    work: str
    cost: Cost
    ratio: str = ""


class Step(NamedTuple):
    """A row of the second: CPU seconds for each size that `work` names."""

    work: str
    cpu_s: tuple[float, ...]
    ratio: str = ""


def swarm(*arguments: object) -> Cost:
    command = [sys.executable, "-m", "swarm_assets.cli", *map(str, arguments)]
    figures = subprocess.check_output([sys.executable, "-S", "-c", _WATCHER, *command])
    return Cost(*map(float, figures.split()))


def print_tables(rows: Iterable[Command | Step]) -> None:
    """Each row is also shown on stderr as it comes."""
    commands = ["| Command | Seconds | MB | Ratio |", "|---|--:|--:|---|"]
    steps = ["| Step | CPU seconds | Ratio |", "|---|--:|---|"]
    for row in rows:
        if isinstance(row, Command):
            table, figures = commands, f"{row.cost.wall_s:.1f} | {row.cost.peak_mb:,.0f}"
        else:
            table, figures = steps, "; ".join(f"{cpu_s:#.3g}" for cpu_s in row.cpu_s)
        table.append(f"| {row.work} | {figures} | {row.ratio} |".replace("|  |", "| |"))
        print(table[-1], file=sys.stderr)
    print(*("\n" + "\n".join(table) for table in (commands, steps) if table[2:]), sep="\n")
