"""Scoring a library's fitted recipes, and everything that is kept of it: models, rows, a page."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from swarm_assets.raman import publishing, tables
from swarm_assets.raman.datasets import TASK, Dataset
from swarm_assets.raman.evaluation import Evaluation, evaluate, learn_familiarity
from swarm_assets.raman.figures import draw_pictures
from swarm_assets.raman.fits import CLASS_TASK, Study, drop_stale_fits
from swarm_assets.raman.index import USABLE
from swarm_assets.raman.pages import training_page
from swarm_assets.raman.registered import promote, register
from swarm_assets.raman.reports import write_reports
from swarm_assets.raman.results import Results, tabulate
from swarm_assets.raman.versions import stage_version
from swarm_assets.store.cache import key_of
from swarm_assets.store.catalogue import Catalogue, ModelVersion
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.store.registry import Run


@dataclass(frozen=True, eq=False)
class Registered:
    study: Study
    evaluation: Evaluation
    pictures: dict[str, bytes]
    version: ModelVersion


def evaluate_and_record(folder: DataFolder, studies: list[Study]) -> tuple[Registered, str]:
    """Gives the chosen recipe's model, and a version of all that was found.

    That model becomes the default only if there is none, so that a button moves no one's answers.
    """
    models = []
    for study in studies:
        familiarity = learn_familiarity(study)
        for recipe in study.recipes:
            evaluation = evaluate(study, recipe, familiarity)
            pictures = draw_pictures(study.library, evaluation)
            version = _register(folder, study, evaluation, pictures)
            models.append(Registered(study, evaluation, pictures, version))
    chosen, dataset = models[0], studies[0].dataset
    label = chosen.version.label

    def rows_of(kind: str) -> list[dict[str, Any]]:
        return [
            row
            | {"model": m.version.label, "is_default": m is chosen and row["task"] == CLASS_TASK}
            for m in models
            for row in getattr(m.evaluation, kind)
        ]

    scores, class_scores = rows_of("scores"), rows_of("class_scores")
    results = _held_out_results(chosen)
    rows = results.rows() | {
        table.name: pl.DataFrame(each, infer_schema_length=None)
        for table, each in ((tables.SCORES, scores), (tables.CLASS_SCORES, class_scores))
    }
    found = key_of([model.version.label for model in models], chosen.study.library.messages())
    publishing.stage(folder, dataset.id, rows, found, held_out=True)
    page = training_page(
        chosen.pictures,
        dataset=dataset.id,
        model=label,
        summary=chosen.evaluation.model.origin.summary.removesuffix(scores[0]["warning"] or ""),
        notes=chosen.study.library.messages(),
        scores=scores,
        class_scores=class_scores,
    )
    write_reports(folder, dataset.id, page)
    Dataset.update(folder, dataset.id, model=label)
    if Catalogue(folder.mlflow).default(TASK) is None:
        promote(folder, label)
    drop_stale_fits(studies)
    return chosen, found


def _register(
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
        key=key_of(study.key, model.recipe, stage_version("scoring")),
    )


def _figures(row: dict[str, Any], prefix: str) -> dict[str, float]:
    numbers = {name: value for name, value in row.items() if isinstance(value, int | float)}
    return {prefix + name: float(value) for name, value in numbers.items() if math.isfinite(value)}


def _held_out_results(chosen: Registered) -> Results:
    """The headline validation's answers, so that no spectrum is answered by a fit that saw it."""
    library, evaluation = chosen.study.library, chosen.evaluation
    index = library.index.with_columns(flags=pl.lit(""))
    headline = evaluation.held_out[0]
    rows = index.select(USABLE.arg_true()).to_series().to_numpy()[headline.validation.rows]
    samples = index["sample_code"].to_numpy()[rows]
    answers = evaluation.model.answer(headline.probabilities, evaluation.distances, samples)
    return tabulate(index, library.rejected, rows, answers, chosen.version.label, held_out=True)
