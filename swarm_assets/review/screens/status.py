"""The work behind every screen: measuring, settings and fine-tuning."""

import re
import time
from contextlib import suppress
from functools import partial
from typing import Literal

from starlette.background import BackgroundTask
from starlette.responses import JSONResponse

from swarm_assets.errors import UserError
from swarm_assets.extras import install_line, require
from swarm_assets.measuring import options
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.review import published, tasks
from swarm_assets.review.jobs import Job
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace

_FINE_TUNING = "fine-tuning"

Setting = Literal[
    "dish_mm", "ignore_dpi_tag", "colonies", "pattern", "interval_hours", "start_hours", "model"
]


def status(workspace: Workspace, experiment: str | None = None) -> JSONResponse:
    """Asking about an experiment brings it up to date."""
    job, model, afterwards = Job(), None, None
    if experiment:
        model = load_experiment(workspace.folder, experiment).model
        job = workspace.catch_up(experiment)
        if not job.busy:
            afterwards = BackgroundTask(_get_ready, workspace, experiment)
    answer = {
        "tables": published.version(workspace.folder),
        "model": model,
        "measuring": {name: getattr(job, name) for name in ("busy", "progress", "parts", "fault")},
        "training": _training(workspace.training[_FINE_TUNING]),
    }
    return JSONResponse(answer, background=afterwards)


def measure(workspace: Workspace, experiment: str) -> None:
    workspace.measure(load_experiment(workspace.folder, experiment).id, after_s=0)


def change_settings(
    workspace: Workspace, experiment: str, changes: dict[Setting, bool | int | float | str | None]
) -> None:
    try:
        options.change_settings(
            workspace.folder, experiment, **{str(name): value for name, value in changes.items()}
        )
    except UserError as error:
        # It was typed into a box, so the names of the option and the setting would mean nothing.
        raise UserError(re.sub(r"^--\S+ \w+ cannot be", "That cannot be", str(error))) from error
    workspace.measure(experiment, after_s=0)


def finetune(workspace: Workspace) -> None:
    require("train", "Fine-tuning")
    if not workspace.training[_FINE_TUNING].busy:
        workspace.training.request(_FINE_TUNING, partial(tasks.fine_tune, workspace.folder))


def _get_ready(workspace: Workspace, experiment_id: str) -> None:
    """So that the first plate opens at once. A fault is reported if one is opened."""
    with suppress(UserError, OSError):
        workspace.editor.relist(experiment_id)


def _training(job: Job) -> Document:
    line, now_s = install_line("train"), time.monotonic()
    return {
        "running_s": round(now_s - (job.started_s or now_s)) if job.busy else None,
        "outcome": job.outcome,
        "fault": job.fault,
        "lacks": line and f"Fine-tuning needs more to be installed. In a terminal, type: {line}",
    }


READS = (status,)
WRITES = (measure, change_settings, finetune)
