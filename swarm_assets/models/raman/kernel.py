"""Kernel ridge regression: it knows the shapes a class takes, and is silent far from them."""

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman.discriminant import View, drift_covariance, means_by
from swarm_assets.models.raman.weights import Weights

MAX_EXAMPLES = 2400
# Beyond these, and two for each class, directions hold mostly noise.
DIRECTIONS = 36
RIDGE = 0.1
# Variation within classes is damped where it is this many times the average.
DAMPING = 3.0


def fit(view: View, labels: IntArray) -> Weights:
    from scipy.linalg import solve

    rows = _balanced_sample(labels)
    values, labels = view.values[rows], labels[rows]
    classes = labels.max() + 1
    centre = values.mean(axis=0)
    residuals = values - means_by(labels, values)[labels]
    covariance = residuals.T @ residuals / len(values)
    typical = np.trace(covariance) / len(covariance) + 1e-12
    variances, axes = np.linalg.eigh(covariance + drift_covariance(centre, view.wavenumbers))
    axes = (axes / np.sqrt(1 + np.maximum(variances, 0) / (DAMPING * typical))).astype(np.float32)
    damped = (values - centre) @ axes
    axes = axes @ np.linalg.eigh(damped.T @ damped)[1][:, -(DIRECTIONS + 2 * classes) :]
    examples = (values - centre) @ axes
    scale = np.sqrt(np.median(np.sum(examples**2, axis=1))) + np.float32(1e-12)
    examples /= scale
    gram = _similarity(examples, examples) + RIDGE * np.eye(len(examples), dtype=np.float32)
    targets = np.eye(classes, dtype=np.float32)[labels] - np.float32(1 / classes)
    votes = solve(gram, targets, assume_a="pos", overwrite_a=True, check_finite=False)
    return {"centre": centre, "axes": axes / scale, "examples": examples, "votes": votes}


def logits(weights: Weights, view: View) -> FloatArray:
    positions = (view.values - weights["centre"]) @ weights["axes"]
    return _similarity(positions, weights["examples"]) @ weights["votes"]


def _similarity(some: FloatArray, others: FloatArray) -> FloatArray:
    exponent = (2 * some) @ others.T
    exponent -= np.sum(some**2, axis=1)[:, None]
    exponent -= np.sum(others**2, axis=1)
    # Bounded, since processors are very slow on numbers that are nearly too small to hold.
    return np.exp(np.clip(exponent, -30, 0, out=exponent), out=exponent)


def _balanced_sample(labels: IntArray) -> IntArray:
    if len(labels) <= MAX_EXAMPLES:
        return np.arange(len(labels))
    rng = np.random.default_rng(0)
    share = max(MAX_EXAMPLES // (labels.max() + 1), 1)
    members = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate([rng.permutation(rows)[:share] for rows in members])
