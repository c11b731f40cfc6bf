"""Recording what training found: models and runs in the registry, and rows for the tables."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from swarm_assets.models.raman.answers import answer
from swarm_assets.raman.evaluation import Evaluation, Familiarity
from swarm_assets.raman.fits import CLASS_TASK, Study
from swarm_assets.raman.registered import register
from swarm_assets.raman.results import Results, tabulate
from swarm_assets.store.cache import key_of
from swarm_assets.store.catalogue import ModelVersion
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.store.registry import Run


def register_evaluation(
    folder: DataFolder, study: Study, evaluation: Evaluation, pictures: Mapping[str, bytes]
) -> ModelVersion:
    """Training the same recipe on the same spectra again makes no new version."""
    model, library = evaluation.model, study.library
    axis = model.preprocessing.wavenumbers
    settings = vars(study.options) | {
        "dataset": study.dataset.id,
        "task": study.task,
        "base": study.dataset.base,
        "spectra": len(library.design),
        "classes": len(model.classes),
        "range_cm1": f"{axis[0]:.0f} to {axis[-1]:.0f}",
        "preprocessed": model.preprocessing.preprocessed,
    }
    headline, *others = evaluation.scores
    scores = _figures(headline, "")
    for row in others:
        scores |= _figures(row, f"{row['task']}_{row['validation']}_")

    def record(run: "Run") -> None:
        for name, content in pictures.items():
            write_atomically(run.folder / f"{name}.png", content, durable=False)
        if model.recipe == "ramannet":
            for epoch, accuracy in enumerate(study.pretrained(library.test)["accuracy"]):
                run.log_metrics({"pretraining_accuracy": accuracy}, epoch)

    task = "" if study.task == CLASS_TASK else f"-{study.task}"
    return register(
        folder,
        f"{study.dataset.id}{task}-{model.recipe}",
        model,
        settings=settings,
        fingerprint=library.fingerprint,
        scores=scores,
        record=record,
        key=key_of(study.key, model.recipe),
    )


def _figures(row: dict[str, Any], prefix: str) -> dict[str, float]:
    numbers = {name: value for name, value in row.items() if isinstance(value, int | float)}
    return {prefix + name: value for name, value in numbers.items() if math.isfinite(value)}


def held_out_results(
    study: Study, evaluation: Evaluation, familiarity: Familiarity, model_label: str
) -> Results:
    """The headline validation's answers, so that no spectrum is answered by a fit that saw it."""
    roster, headline = study.library.roster, evaluation.held_out[0]
    held = headline.validation.rows
    rows = np.flatnonzero(roster.usable)[held]
    answers = answer(
        study.library.classes,
        headline.probabilities,
        familiarity.distances[held],
        familiarity.limits,
        roster.columns["sample_code"][rows],
    )
    return tabulate(roster, rows, answers, model_label, held_out=True)
