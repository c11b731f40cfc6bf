"""Evaluating a data set's recipes, and everything that is kept of it: models, rows and a page."""

from dataclasses import dataclass
from typing import Any

from swarm_assets.raman import publishing, tables
from swarm_assets.raman.datasets import Dataset, derived_path, report_path, update_dataset
from swarm_assets.raman.evaluation import evaluate, learn_familiarity
from swarm_assets.raman.figures import draw_pictures
from swarm_assets.raman.fits import drop_stale_fits, plan_studies
from swarm_assets.raman.pages import write_training_page
from swarm_assets.raman.registered import promote
from swarm_assets.raman.training import held_out_results, register_evaluation
from swarm_assets.store.folder import DataFolder


@dataclass(frozen=True)
class Outcome:
    """Of the chosen recipe, but `scores` has every recipe's rows, the headline first."""

    model: str
    run_id: str
    pictures: dict[str, bytes]
    scores: list[dict[str, Any]]
    notes: list[str]


def evaluate_and_record(folder: DataFolder, dataset: Dataset) -> Outcome:
    studies = plan_studies(folder, dataset)
    scores: list[dict[str, Any]] = []
    class_scores: list[dict[str, Any]] = []
    for study in studies:
        familiarity = learn_familiarity(study)
        for recipe in study.recipes:
            evaluation = evaluate(study, recipe, familiarity)
            pictures = draw_pictures(study.library, evaluation)
            version = register_evaluation(folder, study, evaluation, pictures)
            is_chosen = not scores
            for rows, new in ((scores, evaluation.scores), (class_scores, evaluation.class_scores)):
                rows += [
                    row
                    | {
                        "model": version.label,
                        "is_default": is_chosen and row["task"] == study.task,
                    }
                    for row in new
                ]
            if is_chosen:
                chosen, chosen_pictures, summary = (
                    version,
                    pictures,
                    evaluation.model.origin.summary,
                )
                results = held_out_results(study, evaluation, familiarity, version.label)

    library = studies[0].library
    notes = library.notes + library.roster.refusals()
    home = derived_path(folder, dataset.id)
    figures = {tables.SCORES.name: scores, tables.CLASS_SCORES.name: class_scores}
    publishing.stage(home / publishing.SCORES, figures)
    publishing.stage(home / publishing.ANSWERS, results.rows())
    write_training_page(
        report_path(folder, dataset.id),
        chosen_pictures,
        dataset=dataset.id,
        model=chosen.label,
        summary=summary,
        notes=notes,
        scores=scores,
        class_scores=class_scores,
    )
    update_dataset(folder, dataset.id, model=chosen.label, recipe=studies[0].recipes[0])
    promote(folder, chosen.label)
    drop_stale_fits(studies)
    return Outcome(chosen.label, chosen.run_id, chosen_pictures, scores, notes)
