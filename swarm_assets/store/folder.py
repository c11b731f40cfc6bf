"""The data folder: where everything is, its format version and its locks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically

if TYPE_CHECKING:
    from filelock import BaseFileLock

# 2 has tables for several colonies a dish, and registered versions that MLflow can load.
FORMAT_VERSION = 2
FORMAT_FILE = "format-version"


class DataFolder:
    """The absolute paths of a data folder. Making one changes nothing on disk."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.scans = self.root / "scans"
        self.spectra = self.root / "spectra"
        self.experiments = self.root / "experiments"
        self.corrections = self.root / "corrections"
        self.mlflow = self.root / "mlflow"
        self.derived = self.root / "derived"
        self.reports = self.root / "reports"
        self.exports = self.root / "exports"
        self.database = self.root / "swarm.duckdb"
        self.defaults = self.root / "defaults.toml"
        self.dagster_home = self.root / "dagster"
        self._format = self.root / FORMAT_FILE
        self._stored_format()

    def __repr__(self) -> str:
        return f"DataFolder({str(self.root)!r})"

    def prepare(self) -> DataFolder:
        """Make the folder, if it is new."""
        if not self._format.exists():
            for folder in (self.scans, self.spectra, self.experiments):
                folder.mkdir(parents=True, exist_ok=True)
            self.mark_upgraded()
        return self

    @property
    def needs_upgrade(self) -> bool:
        """One that cannot be written to, such as an archive, is read as it is."""
        return self._stored_format() < FORMAT_VERSION and os.access(self.root, os.W_OK)

    def mark_upgraded(self) -> None:
        write_atomically(self._format, f"{FORMAT_VERSION}\n")

    def derived_from(self, experiment_id: str) -> Path:
        return self.derived / "experiments" / experiment_id

    def lock(self, name: str) -> BaseFileLock:
        """A lock among processes, freed by the system when its holder dies. Not re-entrant."""
        from filelock import FileLock

        self.prepare()
        return FileLock(self.root / "locks" / f"{name}.lock", thread_local=False)

    def experiment_lock(self, experiment_id: str) -> BaseFileLock:
        return self.lock(f"experiment-{experiment_id}")

    def run_lock(self, run_id: str) -> BaseFileLock:
        return self.lock(f"run-{run_id}")

    def portable(self, path: Path) -> str:
        """`path` as it is stored: relative if inside, so that the folder can be moved."""
        path = path.resolve()
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def locate(self, stored: str) -> Path:
        """The inverse of `portable`."""
        return self.root / Path(stored).expanduser()

    def _stored_format(self) -> int:
        if not self._format.exists():
            return FORMAT_VERSION
        version = self._format.read_text(encoding="utf-8").strip()
        if not version.isdigit() or int(version) > FORMAT_VERSION:
            raise UserError(
                f"{self.root}: this data folder has format {version!r}, and this release reads up"
                f" to {FORMAT_VERSION}. Upgrade swarm_assets; nothing was changed."
            )
        return int(version)
