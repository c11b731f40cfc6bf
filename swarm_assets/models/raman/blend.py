"""The default recipe: four quick classifiers, mixed as the training spectra alone advise."""

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.models.raman import discriminant, kernel
from swarm_assets.models.raman.confidence import Calibration, calibrate
from swarm_assets.models.raman.discriminant import View
from swarm_assets.models.raman.views import band_views, whole_view
from swarm_assets.models.raman.weights import Weights, nest, part
from swarm_assets.spectra.preprocess import Prepared
from swarm_assets.spectra.split import Design, codes, deal_folds, left_out_masks

# The mix that held-out training spectra must give reason to depart from.
USUAL_SHARES = {"corrected": 0.4, "sharp": 0.3, "lda": 0.1, "kernel": 0.2}
# Each member's usual sharpness, for when nothing can be held out.
_USUAL_SHARPNESS = np.array([0.3, 0.3, 0.1, 8.0])
INNER_FOLDS = 4
# About as many held-out units as it takes to move the mix: three days hardly do.
CAUTION = 30


def fit(spectra: Prepared, design: Design, unit: str) -> Weights:
    """`unit` is what the mix must hold for: a new "group", "sample" or "spectrum"."""
    views = _views(spectra)
    units = design.units(unit)
    folds = deal_folds(design.labels, units, folds=INNER_FOLDS, seed=1)
    masks = left_out_masks(design.labels, folds)
    mix = _USUAL_SHARPNESS * list(USUAL_SHARES.values())
    if masks:
        scores = []
        for mask in masks:
            members = _fit_members(_take(views, ~mask), design[~mask])
            scores.append(_member_logits(members, _take(views, mask)))
        held = np.concatenate([np.flatnonzero(mask) for mask in masks])
        independent = len(np.unique(units[held]))
        mix = _choose_mix(np.concatenate(scores, axis=1), design.labels[held], independent)
    return _fit_members(views, design) | {"mix": mix.astype(np.float32)}


def logits(weights: Weights, spectra: Prepared) -> FloatArray:
    return np.tensordot(weights["mix"], _member_logits(weights, _views(spectra)), axes=1)


def _views(spectra: Prepared) -> dict[str, View]:
    return band_views(spectra) | {"whole": whole_view(spectra)}


def _take(views: dict[str, View], mask: BoolArray) -> dict[str, View]:
    return {name: view.take(np.flatnonzero(mask)) for name, view in views.items()}


def cultures_of(design: Design) -> IntArray:
    return codes(design.labels, design.units("group"))


def _fit_members(views: dict[str, View], design: Design) -> Weights:
    cultures = cultures_of(design)
    return nest(
        corrected=discriminant.fit_drifting(views["corrected"], design.labels, cultures),
        sharp=discriminant.fit_drifting(views["sharp"], design.labels, cultures),
        lda=discriminant.fit_lda(views["whole"].values, design.labels),
        kernel=kernel.fit(views["whole"], design.labels),
    )


def _member_logits(weights: Weights, views: dict[str, View]) -> FloatArray:
    return np.stack(
        [
            discriminant.drifting_logits(part(weights, "corrected"), views["corrected"]),
            discriminant.drifting_logits(part(weights, "sharp"), views["sharp"]),
            discriminant.lda_logits(part(weights, "lda"), views["whole"].values),
            kernel.logits(part(weights, "kernel"), views["whole"]),
        ]
    )


def _choose_mix(scores: FloatArray, labels: IntArray, independent: int) -> FloatArray:
    """Weights for held-out (member, spectrum, class) scores, near the usual if evidence is thin."""
    from scipy.optimize import minimize

    every = max(len(labels) // 6000, 1)
    scores, labels = scores[:, ::every].astype(float), labels[::every]
    sharpness = np.array([calibrate(member, labels).sharpness for member in scores])
    usual = np.array(list(USUAL_SHARES.values()))

    def cost(shares: FloatArray) -> float:
        mixed = np.tensordot(shares * sharpness, scores, axes=1)
        departure = np.sum((shares - usual) ** 2)
        return Calibration(slip=0.01).loss(mixed, labels) + departure * CAUTION / independent

    return minimize(cost, usual, bounds=[(0, 3)] * len(usual)).x * sharpness
