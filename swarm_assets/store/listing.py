"""The files in a user's folder, without the litter that systems leave there."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.store.folder import FORMAT_FILE, DataFolder

_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"}


class Stamp(NamedTuple):
    """`identity` tells apart files of one size and time, which swapping their names would not.

    It also changes when a file is only copied or touched, and then the file is read again.
    """

    size_bytes: int
    modified_ns: int
    identity: str = ""

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, f"{status.st_ino} {status.st_ctime_ns}")

    def is_of_same_write(self, status: os.stat_result) -> bool:
        """Whether the file has been left alone. Reading may change a cloud file's identity."""
        return self[:2] == Stamp.of(status)[:2]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def files_below(
    folder: DataFolder, source: Path, wanted: Callable[[str], bool]
) -> dict[str, Stamp]:
    """The files whose name is `wanted`, by path in `source`. Our outputs are never among them."""
    ours = (folder.derived, folder.reports, folder.exports, folder.corrections, folder.mlflow)
    seen = {str(path) for path in ours}

    def walk(path: str, prefix: str) -> Iterator[tuple[str, Stamp]]:
        real = os.path.realpath(path)
        if real in seen or (prefix and Path(path, FORMAT_FILE).exists()):
            return
        seen.add(real)
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if is_hidden(entry.name):
                continue
            if entry.is_dir():
                yield from walk(entry.path, f"{prefix}{entry.name}/")
            elif wanted(entry.name) and entry.is_file():
                # On Windows, the entry's own `stat` has no file number.
                yield prefix + entry.name, Stamp.of(os.stat(entry.path))  # noqa: PTH116

    try:
        return dict(walk(str(source), ""))
    except OSError as error:
        raise lost_source(error) from error


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lost_source(error: OSError) -> UserError:
    return UserError(
        f"{error.filename or 'The folder'} cannot be read ({error.strerror}). If it is on a"
        " drive or a share, connect that and run this again. No result was changed."
    )
