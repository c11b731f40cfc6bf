"""Scoring a study's recipes on held-out spectra, and calibrating their models by the result."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman import blend, novelty, recipes, trust
from swarm_assets.models.raman.confidence import calibrate
from swarm_assets.models.raman.discriminant import means_by
from swarm_assets.models.raman.model import Model, Origin
from swarm_assets.models.raman.threads import one_blas_thread
from swarm_assets.models.raman.validation import Validation, cross_calibrated
from swarm_assets.models.raman.weights import Weights
from swarm_assets.raman.confounds import find_confounds
from swarm_assets.raman.fits import Study
from swarm_assets.raman.library import Library
from swarm_assets.spectra import bacteria_id, quality
from swarm_assets.spectra.score import area, beats_chance, interval_over_samples, roc, score
from swarm_assets.spectra.split import codes

TREATMENT_TASK = "treatment"
# A random split never shows how far a new culture strays, so its limit would reject many.
NEW_CULTURE_LEEWAY = 2
# Leaving each class out in turn is only a report, so it is spared the largest sets.
_MAX_UNKNOWN_TRIAL = 400_000
_NEGATIVE = re.compile(
    r"(?i)normal|control|ctrl|healthy|benign|neg|blank|^wt$|wild|^0|^mssa$|^no\b|-$"
)
CANNOT_TELL = "No better than chance: it cannot tell the classes apart, and no verdict will be ok."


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
    """`held_out` starts with the headline. `scores` and `class_scores` are rows of the tables.

    `distances` are those of the headline's spectra.
    """

    model: Model
    distances: Array
    held_out: list[HeldOut]
    scores: list[dict[str, Any]]
    class_scores: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Familiarity:
    """The test for unknowns. Distances are held out; `caught` is by class, NaN if not tried."""

    weights: Weights
    limits: novelty.Limits
    distances: Array
    as_strangers: Array | None
    caught: FloatArray


@one_blas_thread()
def learn_familiarity(study: Study) -> Familiarity:
    library, headline = study.library, study.validations[0]
    spectra, design, masks = library.spectra, library.design, headline.masks
    distances = np.zeros(len(design), novelty.DISTANCE)
    distances[headline.rows], strange = novelty.held_out_distances(spectra, design, masks)
    as_strangers = None
    if strange is not None:
        as_strangers = np.zeros_like(distances)
        as_strangers[headline.rows] = strange
    classes = len(library.classes)
    caught = np.full(classes, np.nan)
    work = classes * (len(design) + 3000) * len(masks)
    if classes > 2 and headline.name != "random" and work <= _MAX_UNKNOWN_TRIAL:
        caught = np.array([novelty.share_caught(spectra, design, masks, c) for c in range(classes)])
    limits = novelty.choose_limits(distances[headline.rows], design.samples[headline.rows])
    if headline.name == "random":
        limits = limits._replace(species=NEW_CULTURE_LEEWAY * limits.species)
    weights = novelty.fit(spectra[~library.test], design[~library.test])
    return Familiarity(weights, limits, distances, as_strangers, caught)


def evaluate(study: Study, recipe: str, familiarity: Familiarity) -> Evaluation:
    library = study.library
    held_out = [_hold_out(study, recipe, v) for v in study.validations_of(recipe)]
    headline = held_out[0]
    classifier = study.final(recipe)
    parameters, macs = recipes.size(recipe, classifier, library.spectra.wavenumbers)
    about = {"task": study.task, "recipe": recipe, "parameters": parameters, "macs": macs}
    scores = [about | _score_row(each) | _context(library, each) for each in held_out]
    if bacteria_id.are_isolates(library.classes):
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
    learnt, rows = ~library.test, headline.validation.rows
    mix = f" Its mix is {blend.describe(classifier)}." if recipe == "blend" else ""
    summary = (
        f"Trained on {learnt.sum():,} spectra of {study.dataset.id}.{mix} Held out, it was right on"
        f" {scores[0]['accuracy']:.1%} of spectra; chance is {scores[0]['chance']:.1%}."
        f" {headline.validation.note} {scores[0]['warning'] or ''}"
    )
    objection = trust.NO_GROUPS * (headline.validation.name == "random")
    model = Model(
        recipe,
        library.classes,
        library.preprocessing,
        classifier,
        calibrate(headline.logits.mean(axis=0), headline.labels),
        familiarity.weights,
        familiarity.limits,
        means_by(library.design.labels[learnt], library.spectra.finished[learnt]),
        _origin(study, recipe, summary.strip()),
        trust.learn_trust(
            headline.probabilities,
            familiarity.distances[rows],
            None if familiarity.as_strangers is None else familiarity.as_strangers[rows],
            headline.labels,
            codes(headline.samples),
            objection if scores[0]["beats_chance"] else trust.AT_CHANCE,
        ),
    )
    return Evaluation(model, familiarity.distances[rows], held_out, scores, class_scores)


def _origin(study: Study, recipe: str, summary: str) -> Origin:
    library = study.library
    earlier = study.base.origin.digests if study.base and recipe == "ramannet" else ()
    return Origin(
        tuple(library.usable["laser_nm"].drop_nulls().round().unique().sort()),
        tuple(sorted(set(library.usable["instrument"]) - {""})),
        tuple(sorted({*library.digests[~library.test].tolist(), *earlier})),
        summary,
    )


def _hold_out(study: Study, recipe: str, validation: Validation) -> HeldOut:
    library, parts = study.library, []
    whole = next(v for v in study.validations if v.name == validation.name)
    for mask in validation.masks:
        # All of the fold stays out of training, even where only part of it is scored.
        fold = next(fold for fold in whole.masks if (fold & mask).any())
        parts.append(
            recipes.member_logits(recipe, study.fitted(recipe, fold), library.spectra[mask])
        )
    logits = np.concatenate(parts, axis=1)
    design = library.design[validation.rows]
    folds = np.repeat(range(len(parts)), [part.shape[1] for part in parts])
    probabilities = cross_calibrated(logits.mean(axis=0), design.labels, folds)
    return HeldOut(validation, design.labels, design.samples, logits, probabilities)


def _context(library: Library, held: HeldOut) -> dict[str, Any]:
    """What an accuracy must be read with."""
    validation, classes = held.validation, library.classes
    right = held.probabilities.argmax(axis=1) == held.labels
    units = library.design.units(validation.unit)[validation.rows]
    is_better = beats_chance(right, held.labels, units)
    warnings = [CANNOT_TELL] * (not is_better) + find_confounds(library.usable)
    usable, refused = len(library.usable), library.index["refused"].is_in(quality.REASONS).sum()
    row = {
        "accuracy_with_refused": right.mean() * usable / (usable + refused),
        "beats_chance": is_better,
        "grouped_by": library.group_source if validation.name == "grouped" else None,
        "warning": " ".join(warnings) or None,
    }
    if len(classes) == 2 and len(set(held.labels)) == 2:
        positive = int(bool(_NEGATIVE.search(classes[0])) or not _NEGATIVE.search(classes[1]))
        row["positive_label"] = classes[positive]
        row["sensitivity"] = right[held.labels == positive].mean()
        row["specificity"] = right[held.labels != positive].mean()
    return row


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
