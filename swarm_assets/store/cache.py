"""Results kept in `derived/` under keys made of everything that they depend on.

Entries are written whole or not at all, and never changed, so processes need no lock to share them.
"""

import ast
import hashlib
import io
import json
import os
import shutil
import time
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically

_UNUSED_S = 7 * 24 * 3600
WENT = "a cached result has just gone. Run this again."


def key_of(*parts: object) -> str:
    """`parts` are plain values, or tuples and dataclasses of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def to_json(value: Any) -> bytes:
    return json.dumps(value, default=lambda array: array.tolist(), separators=(",", ":")).encode()


def source_version(package: Path, modules: tuple[str, ...], follow: tuple[str, ...]) -> str:
    """A hash of `modules`, and of all that they import from the subpackages in `follow`.

    Names are dotted, within `package`. Comments, docstrings and layout make no difference.
    """
    digests: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        stem = package.joinpath(*name.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        # What is imported from a module may be a module too, or just a name in it.
        if name not in digests and (name in modules or path.exists()):
            digests[name], imported = _read_code(path)
            within = (each.removeprefix(f"{package.name}.") for each in imported)
            waiting += [each for each in within if each.split(".")[0] in follow]
    return key_of(sorted(digests.items()))[:12]


@cache
def _read_code(path: Path) -> tuple[str, list[str]]:
    """A digest of a module's syntax tree, and the names that it imports."""
    tree = ast.parse(path.read_bytes())
    imported: list[str] = []
    blocks: list[Any] = [tree]
    for node in blocks:
        if isinstance(node, ast.ImportFrom):
            imported += [f"{node.module}", *(f"{node.module}.{each.name}" for each in node.names)]
        elif isinstance(node, ast.Import):
            imported += [each.name for each in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node, clean=False) is not None :]
        blocks += [*getattr(node, "body", ()), *getattr(node, "orelse", ())]
    return key_of(ast.dump(tree, annotate_fields=False)), imported


@dataclass(frozen=True)
class Cache:
    """An entry that is missing or damaged reads as None, and is computed again."""

    root: str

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

    def require(self, kind: str, key: str) -> bytes:
        if content := self.read(kind, key):
            return content
        raise UserError(f"{self.root}: {WENT}")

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

    def discard(self, kind: str, key: str) -> None:
        Path(self.path(kind, key)).unlink(missing_ok=True)


def drop_other_versions(caches: Sequence[Cache]) -> None:
    """Free the space of the caches beside these that no release here has used for a week."""
    for own in (Path(each.root) for each in caches):
        own.mkdir(parents=True, exist_ok=True)
        os.utime(own)
    for version in own.parent.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - version.stat().st_mtime > _UNUSED_S:
                shutil.rmtree(version, ignore_errors=True)
