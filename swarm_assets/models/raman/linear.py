"""Linear classifiers. scikit-learn fits them; only a matrix and offsets are kept."""

import warnings

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman.discriminant import chief_axes, means_by
from swarm_assets.models.raman.weights import Weights
from swarm_assets.spectra.split import balanced_sample

MAX_EXAMPLES = 6000
# Each is in addition to one for every class.
PLS_COMPONENTS = 10
PCA_COMPONENTS = 14
LOGISTIC_COMPONENTS = 54
# The inverse of the penalty, for spectra whose mean squared distance from their centre is 1.
LOGISTIC_FREEDOM = 64.0


def logits(weights: Weights, values: FloatArray) -> FloatArray:
    return values @ weights["directions"] + weights["offsets"]


def fit_lda(values: FloatArray, labels: IntArray) -> Weights:
    """With one Ledoit-Wolf covariance for all classes, and each class as likely as another."""
    from sklearn.covariance import ledoit_wolf

    means = means_by(labels, values)
    covariance, _ = ledoit_wolf((values - means[labels]).astype(float), assume_centered=True)
    covariance += (1e-4 * np.trace(covariance) / len(covariance) + 1e-12) * np.eye(len(covariance))
    centre = means.mean(axis=0)
    directions = np.linalg.solve(covariance, (means - centre).T)
    return _stored(directions, -0.5 * np.einsum("kp,pk->k", means + centre, directions))


def fit_pca_lda(values: FloatArray, labels: IntArray) -> Weights:
    axes = chief_axes(values, PCA_COMPONENTS + labels.max() + 1)
    fitted = fit_lda(values @ axes, labels)
    return _stored(axes @ fitted["directions"], fitted["offsets"])


def fit_pls(values: FloatArray, labels: IntArray) -> Weights:
    """PLS-DA."""
    from sklearn.cross_decomposition import PLSRegression

    rows, classes = balanced_sample(labels, MAX_EXAMPLES // 2), labels.max() + 1
    values = values[rows]
    components = min(PLS_COMPONENTS + classes, len(rows) - 1, values.shape[1])
    if not np.ptp(values, axis=0).any():
        return _stored(np.zeros((values.shape[1], classes)), np.zeros(classes))
    with warnings.catch_warnings():
        # Where two directions are about as good, either will do; nor is a perfect fit a fault.
        warnings.filterwarnings("ignore", "Maximum number of iterations|y residual is constant")
        fitted = PLSRegression(components, scale=False, max_iter=30, tol=1e-3)
        fitted.fit(values, np.eye(classes)[labels[rows]])
    return _stored(fitted.coef_.T, fitted.intercept_ - fitted.coef_ @ values.mean(axis=0))


def fit_logistic(values: FloatArray, labels: IntArray) -> Weights:
    from sklearn.linear_model import LogisticRegression

    rows = balanced_sample(labels, MAX_EXAMPLES)
    values, centre = values[rows], values[rows].mean(axis=0)
    axes = chief_axes(values, LOGISTIC_COMPONENTS + labels.max() + 1)
    axes /= np.sqrt(values.var(axis=0).sum()) + 1e-12
    fitted = LogisticRegression(max_iter=1000, tol=1e-3)
    # Equal weights do what `C` does, which scikit-learn 1.10 renames.
    fitted.fit((values - centre) @ axes, labels[rows], np.full(len(values), LOGISTIC_FREEDOM))
    # For two classes there is one score, that of the second against the first.
    sides = np.array([-0.5, 0.5]) if labels.max() == 1 else 1
    directions = axes @ fitted.coef_.T * sides
    return _stored(directions, fitted.intercept_ * sides - centre @ directions)


def _stored(directions: FloatArray, offsets: FloatArray) -> Weights:
    return {"directions": directions.astype(np.float32), "offsets": offsets.astype(np.float32)}
