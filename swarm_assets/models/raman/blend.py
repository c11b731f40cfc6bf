"""The default recipe: quick classifiers in four families, weighed on held-out training groups."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.models.raman import discriminant, kernel, linear
from swarm_assets.models.raman.confidence import calibrate
from swarm_assets.models.raman.discriminant import View
from swarm_assets.models.raman.threads import one_blas_thread
from swarm_assets.models.raman.views import view_of
from swarm_assets.models.raman.weights import Weights, nest, part
from swarm_assets.spectra.preprocess import Prepared
from swarm_assets.spectra.split import Design, blocks, codes, deal_folds, left_out_masks

INNER_FOLDS = 4
# The first family stays unless another beats it in this share of reweightings of the cultures.
EVIDENCE = 0.75
_LEAST_SHARE = 0.05
_MAX_CALIBRATED = 6000


class Member(NamedTuple):
    """`sharpness` is the usual scale of its scores, for when nothing can be held out."""

    view: str
    fit: Callable[[View, Design], Weights]
    logits: Callable[[Weights, View], FloatArray]
    sharpness: float


def _drifting(view: str) -> Member:
    return Member(
        view,
        lambda view, design: discriminant.fit_drifting(view, design.labels, design.cultures()),
        discriminant.drifting_logits,
        0.3,
    )


def _linear(view: str, fit: Callable[[FloatArray, IntArray], Weights], sharpness: float) -> Member:
    return Member(
        view,
        lambda view, design: fit(view.values, design.labels),
        lambda weights, view: linear.logits(weights, view.values),
        sharpness,
    )


def _kernel(view: str, fit: Callable[[View, IntArray], Weights], sharpness: float) -> Member:
    return Member(view, lambda view, design: fit(view, design.labels), kernel.logits, sharpness)


# A stored `mix` follows this order, so new members go last. Format 1 had the first four.
MEMBERS = {
    "corrected": _drifting("corrected"),
    "sharp": _drifting("sharp"),
    "lda": _linear("whole", linear.fit_lda, 0.1),
    "kernel": _kernel("whole", kernel.fit_ridge, 8.0),
    "logistic": _linear("fingerprint", linear.fit_logistic, 1.0),
    "finished_lda": _linear("finished", linear.fit_lda, 0.1),
    "pls": _linear("finished", linear.fit_pls, 8.0),
    "sharp_kernel": _kernel("sharp", kernel.fit_ridge, 8.0),
    "fingerprint_kernel": _kernel("fingerprint", kernel.fit_ridge, 8.0),
    "svm": _kernel("fingerprint", kernel.fit_svm, 2.0),
    "pca_lda": _linear("fingerprint", linear.fit_pca_lda, 0.3),
}
# A few groups can tell which of four ways suits a library, but not set eleven weights.
FAMILIES = {
    "drift-aware discriminants": {"corrected": 4, "sharp": 3, "lda": 1, "kernel": 2, "logistic": 3},
    "LDA and PLS-DA": {"lda": 1, "finished_lda": 1, "pls": 1},
    "kernel ridge": {"kernel": 1, "sharp_kernel": 1, "fingerprint_kernel": 1},
    "SVM and PCA-LDA": {"svm": 1, "pca_lda": 1},
}
_SHARES = np.array([[f.get(m, 0) / sum(f.values()) for m in MEMBERS] for f in FAMILIES.values()])


@one_blas_thread()
def fit(spectra: Prepared, design: Design) -> Weights:
    views = _views(spectra, MEMBERS)
    units, masks = inner_folds(design)
    families = np.eye(len(FAMILIES))[0]
    mixes = _SHARES * [member.sharpness for member in MEMBERS.values()]
    if masks:
        scores = np.concatenate([_held_out_scores(views, design, mask) for mask in masks], axis=1)
        held = np.concatenate([np.flatnonzero(mask) for mask in masks])
        labels = design.labels[held]
        mixes = _SHARES * [_sharpness(member, labels) for member in scores]
        mixed = np.tensordot(mixes, scores, axes=1)
        mixes *= np.array([[_sharpness(family, labels)] for family in mixed])
        # Folds within a group would favour whichever family best recognises that group.
        if design.strictest_unit() == "group" or design.groups is None:
            families = weigh(mixed.argmax(axis=2) != labels, codes(labels, units[held]))
    mix = (families @ mixes).astype(np.float32)
    fitted = {name: MEMBERS[name].fit(views[MEMBERS[name].view], design) for name in _used(mix)}
    return nest(**fitted) | {"mix": mix, "families": families}


def inner_folds(design: Design) -> tuple[IntArray, list[BoolArray]]:
    """The units that stay whole (groups, else samples, else runs of rows), and each fold's mask."""
    unit = design.strictest_unit()
    units = blocks(design.labels, INNER_FOLDS) if unit == "spectrum" else design.units(unit)
    folds = deal_folds(design.labels, units, folds=INNER_FOLDS, seed=1)
    return units, left_out_masks(design.labels, folds)


def logits(weights: Weights, spectra: Prepared) -> FloatArray:
    used = _used(weights["mix"])
    views = _views(spectra, used)
    scores = (MEMBERS[n].logits(part(weights, n), views[MEMBERS[n].view]) for n in used)
    return np.tensordot(list(used.values()), np.stack(list(scores)), axes=1)


def weigh(wrong: BoolArray, cultures: IntArray) -> FloatArray:
    """Shares that go as the square of each family's chance of being the best.

    `wrong` is (family, spectrum). The chance is from a Bayesian bootstrap of whole cultures,
    since their spectra are not independent.
    """
    errors = np.array([np.bincount(cultures, each) for each in wrong])
    totals = np.random.default_rng(0).exponential(size=(1000, errors.shape[1])) @ errors.T
    if (totals < totals[:, :1]).mean(axis=0).max() < EVIDENCE:
        return np.eye(len(wrong))[0]
    chances = (totals == totals.min(axis=1, keepdims=True)).mean(axis=0) ** 2
    chances[chances < _LEAST_SHARE * chances.sum()] = 0
    return chances / chances.sum()


def describe(weights: Weights) -> str:
    shares = sorted(zip(weights["families"], FAMILIES, strict=True), reverse=True)
    return ", ".join(f"{share:.0%} {name}" for share, name in shares if share)


def _used(mix: FloatArray) -> dict[str, float]:
    return {name: share for name, share in zip(MEMBERS, mix, strict=False) if share}


def _views(spectra: Prepared, members: Iterable[str]) -> dict[str, View]:
    return {name: view_of(spectra, name) for name in {MEMBERS[each].view for each in members}}


def _held_out_scores(views: Mapping[str, View], design: Design, mask: BoolArray) -> FloatArray:
    """As (member, spectrum, class)."""
    learnt = {name: view.take(np.flatnonzero(~mask)) for name, view in views.items()}
    held = {name: view.take(np.flatnonzero(mask)) for name, view in views.items()}
    taught = design[~mask]
    return np.stack(
        [m.logits(m.fit(learnt[m.view], taught), held[m.view]) for m in MEMBERS.values()]
    )


def _sharpness(scores: FloatArray, labels: IntArray) -> float:
    every = max(len(labels) // _MAX_CALIBRATED, 1)
    return calibrate(scores[::every], labels[::every]).sharpness
