"""Raman models in the registry. Finding one imports no MLflow."""

import hashlib
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarm_assets.errors import UserError
from swarm_assets.models.raman.model import Model, load_model
from swarm_assets.raman.datasets import TASK, NothingToDo
from swarm_assets.store.catalogue import Catalogue, ModelVersion
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.store.registry import Run

MODEL_FILE = "model.safetensors"


def find_model(folder: DataFolder, name: str | None) -> tuple[ModelVersion, Model]:
    """The model called `name` or `name:version`; with None, the default."""
    catalogue = Catalogue(folder.mlflow)
    name = name or catalogue.default(TASK)
    if name is None:
        raise NothingToDo(
            f"{folder.root} has no Raman model yet. Run `swarm raman train FOLDER`, or give a"
            " colleague's file with --model."
        )
    version = catalogue.find(name)
    if version.task != TASK:
        raise UserError(f"{version.label} is a model of {version.task}, not of Raman spectra.")
    return version, load_model(version.folder / MODEL_FILE)


def register(
    folder: DataFolder,
    name: str,
    model: Model,
    *,
    settings: Mapping[str, Any],
    fingerprint: str,
    scores: Mapping[str, float] | None = None,
    record: Callable[["Run"], None] | None = None,
    key: str | None = None,
) -> ModelVersion:
    """A run and a new version, unless one with this `key` (by default, content) is there already.

    `record` logs to the run what else belongs in it.
    """
    from swarm_assets.store.registry import Registry

    content = model.to_bytes()
    key = key or hashlib.sha256(content).hexdigest()
    registry = Registry(folder.mlflow)
    name = re.sub(r"[^a-z0-9_-]+", "_", name.lower())
    if same := [v for v in registry.versions(name) if v.details.get("key") == key]:
        return same[-1]
    seed = settings.get("seed") or 0
    with registry.run(f"raman-{model.recipe}", settings, seed=seed, fingerprint=fingerprint) as run:
        if scores:
            run.log_metrics(scores)
        if record:
            record(run)
        details = {"key": key, "recipe": model.recipe, "classes": model.classes}
        files = {MODEL_FILE: content}
        return registry.register(run, name, files, task=TASK, scores=scores, details=details)


def promote(folder: DataFolder, label: str) -> None:
    from swarm_assets.store.registry import Registry

    if Catalogue(folder.mlflow).default(TASK) != label:
        Registry(folder.mlflow).promote(TASK, label)


def import_model(folder: DataFolder, paths: list[Path], axis_file: Path | None) -> ModelVersion:
    """Register Keras checkpoints, or the one file that `export_model` wrote."""
    import h5py

    if all(h5py.is_hdf5(path) for path in paths) or len(paths) > 1:
        from swarm_assets.models.raman.keras import import_checkpoints

        model = import_checkpoints(paths, axis_file)
    else:
        model = load_model(paths[0])
    names = [path.name for path in paths]
    content = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    name = paths[0].stem + "-ensemble" * (len(paths) > 1)
    return register(
        folder.prepare(), name, model, settings={"imported": names}, fingerprint=content
    )


def export_model(folder: DataFolder, name: str | None, target: Path) -> ModelVersion:
    version, _ = find_model(folder, name)
    write_atomically(target, (version.folder / MODEL_FILE).read_bytes())
    return version
