"""Kernel classifiers: they know the shapes that a class takes, and are silent far from them."""

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman.discriminant import (
    View,
    chief_axes,
    drift_covariance,
    means_by,
    principal_axes,
)
from swarm_assets.models.raman.weights import Weights
from swarm_assets.spectra.split import balanced_sample

MAX_EXAMPLES = 2400
# Beyond these, and two for each class, directions hold mostly noise.
DIRECTIONS = 36
RIDGE = 0.1
# Variation within classes is damped where it is this many times the average.
DAMPING = 3.0
SVM_PENALTY = 10.0


def fit_ridge(view: View, labels: IntArray) -> Weights:
    """Kernel ridge regression, on the chief directions once those within classes are damped."""
    from scipy.linalg import solve

    rows = balanced_sample(labels, MAX_EXAMPLES)
    values, labels = view.values[rows], labels[rows]
    classes = labels.max() + 1
    centre = values.mean(axis=0)
    residuals = values - means_by(labels, values)[labels]
    covariance = residuals.T @ residuals / len(values)
    typical = np.trace(covariance) / len(covariance) + 1e-12
    variances, axes = principal_axes(covariance + drift_covariance(centre, view.wavenumbers))
    axes = (axes / np.sqrt(1 + np.maximum(variances, 0) / (DAMPING * typical))).astype(np.float32)
    damped = (values - centre) @ axes
    axes = axes @ chief_axes(damped, DIRECTIONS + 2 * classes)
    examples = (values - centre) @ axes
    scale = np.sqrt(np.median(np.sum(examples**2, axis=1))) + np.float32(1e-12)
    examples /= scale
    gram = _similarity(examples, examples) + RIDGE * np.eye(len(examples), dtype=np.float32)
    targets = np.eye(classes, dtype=np.float32)[labels] - np.float32(1 / classes)
    votes = solve(gram, targets, assume_a="pos", overwrite_a=True, check_finite=False)
    return {"centre": centre, "axes": axes / scale, "examples": examples, "votes": votes}


def fit_svm(view: View, labels: IntArray) -> Weights:
    """An RBF support vector machine for each class against the rest, on one shared kernel."""
    from sklearn.svm import SVC

    rows = balanced_sample(labels, MAX_EXAMPLES)
    values, labels = view.values[rows], labels[rows]
    centre = values.mean(axis=0)
    scale = np.sqrt(2 * values.var(axis=0).sum()) + np.float32(1e-12)
    examples = (values - centre) / scale
    gram = _similarity(examples, examples).astype(float)
    votes = np.zeros((len(labels), labels.max() + 1), np.float32)
    offsets = np.zeros(votes.shape[1], np.float32)
    for label in range(len(offsets)):
        machine = SVC(C=SVM_PENALTY, kernel="precomputed", tol=0.01).fit(gram, labels == label)
        votes[machine.support_, label], offsets[label] = (
            machine.dual_coef_[0],
            machine.intercept_[0],
        )
    support = votes.any(axis=1)
    return {
        "centre": centre,
        "axes": np.eye(len(centre), dtype=np.float32) / scale,
        "examples": examples[support],
        "votes": votes[support],
        "offsets": offsets,
    }


def logits(weights: Weights, view: View) -> FloatArray:
    positions = (view.values - weights["centre"]) @ weights["axes"]
    scores = _similarity(positions, weights["examples"]) @ weights["votes"]
    return scores + weights.get("offsets", 0)


def _similarity(some: FloatArray, others: FloatArray) -> FloatArray:
    exponent = (2 * some) @ others.T
    exponent -= np.sum(some**2, axis=1)[:, None]
    exponent -= np.sum(others**2, axis=1)
    # Bounded, since processors are very slow on numbers that are nearly too small to hold.
    return np.exp(np.clip(exponent, -30, 0, out=exponent), out=exponent)
