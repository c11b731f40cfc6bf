"""Running a peer in its own environment, once."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.peers.offers import HOME, RESULTS

PYTHON = HOME / "venv" / "bin" / "python"
ONE_CORE = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def run(script: str, *paths: Path) -> None:
    command = [PYTHON, "-m", f"benchmarks.peers.run_{script}", *paths]
    subprocess.run(command, check=True, cwd=HOME.parent, env=os.environ | ONE_CORE)


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    path = RESULTS / f"{name}.json"
    if not path.exists():
        text = json.dumps(compute())
        RESULTS.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
