"""Results kept in `derived/` under keys made of everything that they depend on.

Entries are written whole or not at all, and never changed, so processes need no lock to share them.
"""

import hashlib
import io
import json
import os
import shutil
import time
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

_UNUSED_S = 7 * 24 * 3600
_MEASURING_CODE = (
    "plates/*.py",
    "plates/read/*.py",
    "models/*/predict.py",
    "measuring/*.py",
)


def key_of(*parts: object) -> str:
    """`parts` are plain values, or tuples and dataclasses of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def to_json(value: Any) -> bytes:
    return json.dumps(value, default=lambda array: array.tolist(), separators=(",", ":")).encode()


@cache
def code_version() -> str:
    """A hash of the code that measures, so that no experiment mixes the numbers of two versions."""
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in _MEASURING_CODE for path in package.glob(pattern))
    return key_of(*(path.read_text(encoding="utf-8") for path in paths))[:12]


@dataclass(frozen=True)
class Cache:
    """An entry that is missing or damaged reads as None, and is computed again."""

    root: str

    @classmethod
    def of(cls, folder: DataFolder) -> "Cache":
        return cls(str(folder.derived / "plates" / code_version()))

    def path(self, kind: str, key: str) -> str:
        # Plain strings, as `Path` would take seconds over a large experiment.
        return f"{self.root}/{kind}/{key[:2]}/{key}"

    def has(self, kind: str, key: str) -> bool:
        try:
            # A power cut can leave a file that was not yet on the disk empty.
            return os.stat(self.path(kind, key)).st_size > 0  # noqa: PTH116
        except FileNotFoundError:
            return False

    def read(self, kind: str, key: str) -> bytes | None:
        try:
            with open(self.path(kind, key), "rb") as file:  # noqa: PTH123
                return file.read() or None
        except FileNotFoundError:
            return None

    def write(self, kind: str, key: str, content: bytes) -> None:
        write_atomically(Path(self.path(kind, key)), content, durable=False)

    def read_json(self, kind: str, key: str) -> Any:
        try:
            return json.loads(self.read(kind, key) or b"null")
        except ValueError:
            self.discard(kind, key)
            return None

    def write_json(self, kind: str, key: str, value: Any) -> None:
        self.write(kind, key, to_json(value))

    def read_arrays(self, kind: str, key: str) -> dict[str, Array] | None:
        content = self.read(kind, key)
        try:
            return dict(np.load(io.BytesIO(content))) if content else None
        except (ValueError, zipfile.BadZipFile):
            self.discard(kind, key)
            return None

    def write_arrays(self, kind: str, key: str, arrays: Mapping[str, Any]) -> None:
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        self.write(kind, key, content.getvalue())

    def drop_other_versions(self) -> None:
        """Free the space of caches that no release installed here has used for a week."""
        own = Path(self.root)
        own.mkdir(parents=True, exist_ok=True)
        os.utime(own)
        for version in own.parent.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - version.stat().st_mtime > _UNUSED_S:
                    shutil.rmtree(version, ignore_errors=True)

    def discard(self, kind: str, key: str) -> None:
        Path(self.path(kind, key)).unlink(missing_ok=True)
