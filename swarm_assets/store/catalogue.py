"""Which models are registered and which is the default, read without importing MLflow.

`Registry` writes these files as it registers and promotes. Paths in them are relative, so the
folder can be moved.

    models/<name>/<version>.json   where a version's files are, its settings and its scores
    defaults/<task>.json           every default that a task has had, the present one last
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError

RECORD_FORMAT = 1


@dataclass(frozen=True)
class ModelVersion:
    """One registered model. `folder` holds its files, which never change."""

    name: str
    version: int
    task: str
    folder: Path
    run_id: str
    sha256: str
    created: str
    scores: dict[str, float]
    details: dict[str, Any]

    @property
    def label(self) -> str:
        return f"{self.name}:{self.version}"


class Catalogue:
    """The readable side of the registry in `root`, a data folder's `mlflow/`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def versions(self, name: str | None = None, *, task: str | None = None) -> list[ModelVersion]:
        """Registered models, by name and then oldest first."""
        found = [self._read(path) for path in self.root.glob("models/*/*.json")]
        wanted = [v for v in found if name in (None, v.name) and task in (None, v.task)]
        return sorted(wanted, key=lambda version: (version.name, version.version))

    def find(self, label: str) -> ModelVersion:
        """The model called `name:version`; a bare name means its newest version."""
        registered = self.versions()
        for version in reversed(registered):
            if label in (version.label, version.name):
                return version
        known = ", ".join(version.label for version in registered) or "none"
        raise UserError(f"There is no model called {label!r}. Trained models: {known}.")

    def default(self, task: str) -> str | None:
        """The label last promoted for `task`, or None if none has been."""
        return next(reversed(self.promotions(task)), None)

    def promotions(self, task: str) -> list[str]:
        path = self._defaults_path(task)
        return json.loads(path.read_bytes())["labels"] if path.exists() else []

    def _defaults_path(self, task: str) -> Path:
        return self.root / "defaults" / f"{task}.json"

    def _record_path(self, name: str, version: int) -> Path:
        return self.root / "models" / name / f"{version}.json"

    def _read(self, path: Path) -> ModelVersion:
        record = json.loads(path.read_bytes())
        if record.pop("format") > RECORD_FORMAT:
            raise UserError(f"{path} was written by a newer release. Upgrade swarm_assets.")
        return ModelVersion(**record | {"folder": self.root / record["folder"]})
