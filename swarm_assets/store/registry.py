"""Training runs and registered models, in MLflow on SQLite: no server, no telemetry."""

import hashlib
import json
import logging
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from swarm_assets.errors import UserError
from swarm_assets.models.pyfunc import MLMODEL_FILE, mlmodel_text
from swarm_assets.store.catalogue import RECORD_FORMAT, Catalogue, ModelVersion
from swarm_assets.store.files import garbled_in_urls, write_atomically

if TYPE_CHECKING:
    from mlflow import MlflowClient

DEFAULT_ALIAS = "default"
# MLflow stores absolute locations in these, as (table, column).
LOCATION_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


class Registry(Catalogue):
    """The registry in `root`, a data folder's `mlflow/`. MLflow is imported on first write."""

    @property
    def tracking_uri(self) -> str:
        return _sqlite_uri(self._database)

    @cached_property
    def client(self) -> "MlflowClient":
        os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "1"
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.WARNING)
        with self._lock():
            if not self._database.exists():
                self._create_database()
        self.migrate()
        return MlflowClient(self.tracking_uri, self.tracking_uri)

    def migrate(self) -> None:
        """Make every version loadable by MLflow: those of release 0.1, and a moved folder's."""
        for version in self.versions():
            if version.folder.is_dir() and not (version.folder / MLMODEL_FILE).exists():
                text = mlmodel_text(version.task, version.name, version.run_id)
                write_atomically(version.folder / MLMODEL_FILE, text)
        if self._database.exists():
            with closing(sqlite3.connect(self._database)) as database, database:
                self._follow_move(database)
                if garbled_in_urls(self.root):
                    self._load_through_runs(database)

    @contextmanager
    def run(
        self, recipe: str, settings: Mapping[str, Any], *, seed: int, fingerprint: str
    ) -> Iterator["Run"]:
        """An MLflow run in the experiment `recipe`; `fingerprint` identifies the training data.

        A run with the same arguments that did not finish is taken up again, with its `scratch`
        folder, so checkpoints kept there let training resume.
        """
        client = self.client
        parameters = {**settings, "seed": seed, "data_fingerprint": fingerprint}
        described = json.dumps([recipe, parameters], sort_keys=True, default=str)
        key = hashlib.sha256(described.encode()).hexdigest()[:16]
        scratch = self.root / "unfinished" / key
        scratch.parent.mkdir(exist_ok=True)
        with FileLock(scratch.with_suffix(".lock")):
            experiment_id = self._experiment_id(recipe)
            unfinished = client.search_runs(
                [experiment_id], f"tags.resume_key = '{key}' and attributes.status != 'FINISHED'"
            )
            if unfinished:
                run_id = unfinished[0].info.run_id
                client.update_run(run_id, status="RUNNING")
            else:
                run_id = client.create_run(experiment_id, tags={"resume_key": key}).info.run_id
            scratch.mkdir(exist_ok=True)
            folder = self.root / "artifacts" / recipe / run_id / "artifacts"
            folder.mkdir(parents=True, exist_ok=True)
            run = Run(self, run_id, scratch, folder)
            run.log_settings(parameters)
            try:
                yield run
            except BaseException as error:
                client.set_terminated(
                    run_id, "FAILED" if isinstance(error, Exception) else "KILLED"
                )
                raise
            client.set_terminated(run_id)
            shutil.rmtree(scratch)

    def register(
        self,
        run: "Run",
        name: str,
        files: Mapping[str, bytes],
        *,
        task: str,
        scores: Mapping[str, float] | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> ModelVersion:
        """Store `files` (safetensors, ONNX, JSON) as the next version of the model `name`."""
        client = self.client
        digest = hashlib.sha256()
        for file_name in sorted(files):
            digest.update(files[file_name])
        folder = run.folder / f"{name}-{digest.hexdigest()[:8]}"
        folder.mkdir(exist_ok=True)
        described = {MLMODEL_FILE: mlmodel_text(task, name, run.id).encode()}
        for file_name, content in {**files, **described}.items():
            write_atomically(folder / file_name, content)
        with self._lock():
            # A run that was killed after this point comes here again when it resumes.
            if same := [version for version in self.versions(name) if version.folder == folder]:
                return same[0]
            if all(model.name != name for model in client.search_registered_models()):
                client.create_registered_model(name, tags={"task": task})
            version = int(client.create_model_version(name, folder.as_uri(), run.id).version)
            record = {
                "format": RECORD_FORMAT,
                "name": name,
                "version": version,
                "task": task,
                "folder": folder.relative_to(self.root).as_posix(),
                "run_id": run.id,
                "sha256": digest.hexdigest(),
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "scores": {key: float(value) for key, value in (scores or {}).items()},
                "details": dict(details or {}),
            }
            path = self._record_path(name, version)
            write_atomically(path, json.dumps(record, indent=1))
        self.migrate()
        return self._read(path)

    def add_scores(self, label: str, scores: Mapping[str, float]) -> None:
        """For scores that can only be had from the registered files."""
        version = self.find(label)
        path = self._record_path(version.name, version.version)
        record = json.loads(path.read_bytes()) | {"scores": version.scores | dict(scores)}
        write_atomically(path, json.dumps(record, indent=1))

    def promote(self, task: str, label: str) -> None:
        """Make `label` the default for `task`. It may name a model that needs no registering."""
        client = self.client
        with self._lock():
            if self.default(task) != label:
                self._set_promotions(client, task, [*self.promotions(task), label])

    def roll_back(self, task: str) -> str | None:
        """Undo the last promotion, and return the default that this restores."""
        if not self.promotions(task):
            raise UserError("No model has been promoted, so there is nothing to roll back.")
        client = self.client
        with self._lock():
            self._set_promotions(client, task, self.promotions(task)[:-1])
        return self.default(task)

    def ui_command(self, port: int) -> list[str]:
        """What serves MLflow's own page on loopback."""
        store = ["--backend-store-uri", self.client.tracking_uri, "--no-serve-artifacts"]
        where = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
        return [sys.executable, "-m", "mlflow", "server", *store, *where]

    @property
    def _database(self) -> Path:
        return self.root / "mlflow.db"

    def _lock(self) -> FileLock:
        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "registry.lock")

    def _set_promotions(self, client: "MlflowClient", task: str, labels: list[str]) -> None:
        record = {"format": RECORD_FORMAT, "labels": labels}
        write_atomically(self._defaults_path(task), json.dumps(record, indent=1))
        registered = self.versions(task=task)
        for name in {version.name for version in registered}:
            client.delete_registered_model_alias(name, DEFAULT_ALIAS)
        for version in registered:
            if labels and version.label in labels[-1].split("+"):
                client.set_registered_model_alias(version.name, DEFAULT_ALIAS, str(version.version))

    def _experiment_id(self, recipe: str) -> str:
        with self._lock():
            if experiment := self.client.get_experiment_by_name(recipe):
                return experiment.experiment_id
            location = (self.root / "artifacts" / recipe).as_uri()
            return self.client.create_experiment(recipe, location)

    def _create_database(self) -> None:
        """Under another name first: a kill during MLflow's migrations leaves it unusable."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        for leftover in self.root.glob("new-*.db*"):
            leftover.unlink()
        partial = self.root / f"new-{time.time_ns()}.db"
        artifacts = (self.root / "artifacts").as_uri()
        SqlAlchemyStore(_sqlite_uri(partial), artifacts).engine.dispose()
        partial.replace(self._database)

    def _follow_move(self, database: sqlite3.Connection) -> None:
        """Point MLflow's stored locations here, if the folder has been moved or copied."""
        here = (self.root / "artifacts").as_uri()
        query = "select artifact_location from experiments where experiment_id = 0"
        before = database.execute(query).fetchone()[0].removesuffix("/0")
        for table, column in LOCATION_COLUMNS if before != here else ():
            database.execute(
                f"update {table} set {column} = :here || substr({column}, length(:before) + 1)"
                f" where instr({column}, :before) = 1",
                {"here": here, "before": before},
            )

    def _load_through_runs(self, database: sqlite3.Connection) -> None:
        """MLflow unescapes a local model's path twice. One named by its run is copied first."""
        database.executemany(
            "update model_versions set storage_location = ? where name = ? and version = ?",
            [(f"runs:/{v.run_id}/{v.folder.name}", v.name, v.version) for v in self.versions()],
        )


def _sqlite_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=path.as_posix()).render_as_string()


@dataclass(frozen=True)
class Run:
    """An open MLflow run. Files saved in `folder` are its artifacts; `scratch` is temporary."""

    registry: Registry
    id: str
    scratch: Path
    folder: Path

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        params = [Param(name, str(value)) for name, value in settings.items()]
        self.registry.client.log_batch(self.id, params=params)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        from mlflow.entities import Metric

        now_ms = time.time_ns() // 1_000_000
        rows = [Metric(name, float(value), now_ms, step) for name, value in metrics.items()]
        self.registry.client.log_batch(self.id, metrics=rows)

    def log_epoch(self, epoch: int, metrics: Mapping[str, float]) -> None:
        """Shaped to be the training loop's `on_epoch`."""
        self.log_metrics(metrics, step=epoch)
