"""Scoring a study's recipes on held-out spectra, and calibrating their models by the result."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman import novelty, recipes
from swarm_assets.models.raman.confidence import calibrate
from swarm_assets.models.raman.discriminant import means_by
from swarm_assets.models.raman.model import Model
from swarm_assets.models.raman.validation import Validation, cross_calibrated
from swarm_assets.models.raman.weights import Weights
from swarm_assets.raman.fits import Study
from swarm_assets.spectra import bacteria_id
from swarm_assets.spectra.score import area, interval_over_samples, roc, score
from swarm_assets.store.progress import progress

TREATMENT_TASK = "treatment"
# A random split never shows how far a new culture strays, so its limit would reject many.
NEW_CULTURE_LEEWAY = 2
# Leaving each class out in turn is only a report, so it is spared the largest sets.
_MAX_UNKNOWN_TRIAL = 400_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`logits` is (member, spectrum, class), for the spectra of `validation.rows`."""

    validation: Validation
    labels: IntArray
    samples: IntArray
    logits: FloatArray
    probabilities: FloatArray


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`held_out` starts with the headline. `scores` and `class_scores` are rows of the tables."""

    model: Model
    held_out: list[HeldOut]
    scores: list[dict[str, Any]]
    class_scores: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Familiarity:
    """The test for unknowns. `distances` are held out; `caught` is by class, NaN if not tried."""

    weights: Weights
    limits: novelty.Limits
    distances: Array
    caught: FloatArray


def learn_familiarity(study: Study) -> Familiarity:
    library, headline = study.library, study.validations[0]
    spectra, design, masks = library.spectra, library.design, headline.masks
    distances = np.zeros(len(design), novelty.DISTANCE)
    distances[headline.rows] = novelty.held_out_distances(spectra, design, masks)
    classes = len(library.classes)
    caught = np.full(classes, np.nan)
    work = classes * (len(design) + 3000) * len(masks)
    if classes > 2 and headline.name != "random" and work <= _MAX_UNKNOWN_TRIAL:
        caught = np.array([novelty.share_caught(spectra, design, masks, c) for c in range(classes)])
    limits = novelty.choose_limits(distances[headline.rows], design.samples[headline.rows])
    if headline.name == "random":
        limits = limits._replace(species=NEW_CULTURE_LEEWAY * limits.species)
    weights = novelty.fit(spectra[~library.test], design[~library.test])
    return Familiarity(weights, limits, distances, caught)


def evaluate(study: Study, recipe: str, familiarity: Familiarity) -> Evaluation:
    library = study.library
    held_out = [_hold_out(study, recipe, v) for v in study.validations_of(recipe)]
    headline = held_out[0]
    classifier = study.final(recipe)
    parameters, macs = recipes.size(recipe, classifier, library.spectra.wavenumbers)
    about = {"task": study.task, "recipe": recipe, "parameters": parameters, "macs": macs}
    scores = [about | _score_row(each) for each in held_out]
    if set(library.classes) <= set(bacteria_id.TREATMENTS):
        treated = (_by_treatment(each, library.classes) for each in held_out)
        scores += [about | _score_row(each) | {"task": TREATMENT_TASK} for each in treated]
    if np.isfinite(familiarity.caught).any():
        scores[0]["unknown_caught"] = float(np.nanmean(familiarity.caught))
    class_scores = [
        {"task": study.task, "recipe": recipe, "label": name}
        | _class_row(each, label)
        | {"unknown_caught": float(familiarity.caught[label]) if each is headline else None}
        for each in held_out
        for label, name in enumerate(library.classes)
        if label in each.labels
    ]
    learnt = ~library.test
    summary = (
        f"Trained on {learnt.sum():,} spectra of {study.dataset.id}. Held out, it was right on"
        f" {scores[0]['accuracy']:.1%} of spectra. {headline.validation.note}"
    )
    model = Model(
        recipe,
        library.classes,
        library.preprocessing,
        classifier,
        calibrate(headline.logits.mean(axis=0), headline.labels),
        familiarity.weights,
        familiarity.limits,
        means_by(library.design.labels[learnt], library.spectra.finished[learnt]),
        replace(library.origin, summary=summary, digests=_digests_learnt(study, recipe)),
    )
    return Evaluation(model, held_out, scores, class_scores)


def _digests_learnt(study: Study, recipe: str) -> tuple[str, ...]:
    library = study.library
    earlier = library.base.origin.digests if library.base and recipe == "ramannet" else ()
    return tuple(sorted({*library.digests[~library.test].tolist(), *earlier}))


def _hold_out(study: Study, recipe: str, validation: Validation) -> HeldOut:
    library, parts = study.library, []
    whole = next(v for v in study.validations if v.name == validation.name)
    with progress(f"{recipe}, {validation.name} split", len(validation.masks)) as advance:
        for mask in validation.masks:
            # All of the fold stays out of training, even where only part of it is scored.
            fold = next(fold for fold in whole.masks if (fold & mask).any())
            weights = study.fitted(recipe, fold, validation.unit)
            parts.append(recipes.member_logits(recipe, weights, library.spectra[mask]))
            advance()
    logits = np.concatenate(parts, axis=1)
    design = library.design[validation.rows]
    folds = np.repeat(range(len(parts)), [part.shape[1] for part in parts])
    probabilities = cross_calibrated(logits.mean(axis=0), design.labels, folds)
    return HeldOut(validation, design.labels, design.samples, logits, probabilities)


def _by_treatment(held: HeldOut, classes: tuple[str, ...]) -> HeldOut:
    names, groups = np.unique([bacteria_id.TREATMENTS[c] for c in classes], return_inverse=True)

    def pooled(values: FloatArray) -> FloatArray:
        """As in the paper, a spectrum's treatment is that of its best isolate."""
        return np.stack([values[..., groups == g].max(axis=-1) for g in range(len(names))], -1)

    validation = replace(held.validation, note=f"{held.validation.note} {bacteria_id.NOT_CLINICAL}")
    return HeldOut(
        validation,
        groups[held.labels],
        held.samples,
        pooled(held.logits),
        pooled(held.probabilities),
    )


def _score_row(held: HeldOut) -> dict[str, Any]:
    validation = held.validation
    row = {"validation": validation.name, "split_by": validation.unit, "note": validation.note}
    members = (held.logits.argmax(axis=2) == held.labels).mean(axis=1)
    spread = (
        {"member_mean": members.mean(), "member_sd": members.std(ddof=1)}
        if len(members) > 1
        else {}
    )
    return row | asdict(score(held.probabilities, held.labels, held.samples)) | spread


def _class_row(held: HeldOut, label: int) -> dict[str, Any]:
    own = held.labels == label
    right = held.probabilities[own].argmax(axis=1) == label
    low, high = interval_over_samples(right, held.samples[own])
    return {
        "validation": held.validation.name,
        "recall": float(right.mean()),
        "recall_low": low,
        "recall_high": high,
        "auc": area(*roc(held.probabilities[:, label], own)),
        "spectra": int(own.sum()),
    }
