"""A linear discriminant that expects drift, and weighs each spectrum by its own noise."""

from typing import NamedTuple

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman.weights import Weights
from swarm_assets.spectra.filters import blur

# How far an axis moves from day to day, and over what stretch it moves as one.
DRIFT_CM1 = 1.5
DRIFT_REACH_CM1 = 1000.0
# The variance, against the average, allowed for a detector's fixed pattern from point to point.
PATTERN_VARIANCE = 2.0
# The share of a typical spectrum's noise that even the cleanest is taken to have.
NOISE_FLOOR = 0.2
_CLASS_DIRECTIONS = 16


class View(NamedTuple):
    """Scaled spectra as (spectrum, point), and the SD of each one's white noise."""

    wavenumbers: FloatArray
    values: FloatArray
    noise: FloatArray

    def take(self, rows: IntArray) -> "View":
        return View(self.wavenumbers, self.values[rows], self.noise[rows])


def means_by(codes: IntArray, values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """The weighted mean of the rows of each code from 0."""
    from scipy.sparse import csr_array

    weights = np.ones(len(codes)) if weights is None else weights
    shares = (weights / np.bincount(codes, weights)[codes]).astype(values.dtype)
    return csr_array((shares, (codes, np.arange(len(codes))))) @ values


def principal_axes(covariance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Variances from least to most, and their axes in columns. Single precision halves the time."""
    from scipy.linalg import eigh

    return eigh(covariance.astype(np.float32), driver="evd", check_finite=False)


def chief_axes(values: FloatArray, count: int) -> FloatArray:
    """The rows' first principal components, as (point, component)."""
    centred = values - values.mean(axis=0)
    if len(centred) >= centred.shape[1]:
        return principal_axes(centred.T @ centred)[1][:, -count:]
    return np.linalg.qr(centred.T @ principal_axes(centred @ centred.T)[1][:, : -count - 1 : -1])[0]


def drift_covariance(mean: FloatArray, wavenumbers: FloatArray) -> FloatArray:
    """What smooth errors of the axis do to a spectrum: all such augmentations at once."""
    slope = np.gradient(mean.astype(float), wavenumbers)
    together = np.exp(-0.5 * ((wavenumbers[:, None] - wavenumbers) / DRIFT_REACH_CM1) ** 2)
    return DRIFT_CM1**2 * np.outer(slope, slope) * together


def fit_drifting(view: View, labels: IntArray, cultures: IntArray) -> Weights:
    """Class means, and the axes along which a new culture's spectra may stray from them.

    `cultures` numbers from 0 the spectra of one class that were grown and measured together.
    """
    from sklearn.covariance import ledoit_wolf_shrinkage

    values, noise = view.values, view.noise
    weights = _trust(values, cultures)
    means = means_by(labels, values, weights)
    residuals = values - means[labels]
    weighted = residuals * np.sqrt(weights)[:, None]
    covariance = (weighted.T @ weighted).astype(float) / len(values)
    shrinkage = max(ledoit_wolf_shrinkage(weighted, assume_centered=True), 1e-4)
    # What differs between cultures counts twice: a new one brings as much again.
    strays = means_by(cultures, residuals, weights)
    covariance += strays.T @ strays / len(strays)
    typical_variance = np.trace(covariance) / len(covariance) + 1e-12

    # Stray light and dark current show most in the weakest spectra, in every class alike.
    weakness = noise - means_by(labels, noise[:, None], weights)[labels, 0]
    background = (weights * weakness) @ residuals / ((weights * weakness) @ weakness + 1e-12)
    covariance += np.average(weakness**2, weights=weights) * 3 * np.outer(background, background)
    identity = np.eye(len(covariance), dtype=np.float32)
    rough = identity - blur(identity, 1.5)
    covariance += PATTERN_VARIANCE * typical_variance * (rough @ rough.T)
    covariance += drift_covariance(means.mean(axis=0), view.wavenumbers)

    variances, axes = principal_axes(covariance)
    # Each spectrum's own noise is added when it is judged, so the average is taken out here.
    noise_variance = np.average(noise**2, weights=weights)
    floor = NOISE_FLOOR * noise_variance + shrinkage * typical_variance
    variances = np.maximum(variances - noise_variance, 0) + floor
    centre = means.mean(axis=0)
    fitted = {
        "centre": centre,
        "axes": axes,
        "variances": variances,
        "means": (means - centre) @ axes,
    }
    return {name: array.astype(np.float32) for name, array in fitted.items()}


def _trust(values: FloatArray, cultures: IntArray) -> FloatArray:
    """Less weight for spectra far from their culture's: noisy, burnt or of something else."""
    weights = np.ones(len(values), np.float32)
    for _ in range(3):
        errors = np.mean((values - means_by(cultures, values, weights)[cultures]) ** 2, axis=1)
        typical = np.median(errors[errors > 1e-9]) if (errors > 1e-9).any() else 1.0
        weights = 1 / (errors + typical)
    return (weights / weights.mean()).astype(np.float32)


def _project(weights: Weights, view: View) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each spectrum on the model's axes, its precision along each, and its class scores."""
    position = (view.values - weights["centre"]) @ weights["axes"]
    precision = 1 / (weights["variances"] + view.noise[:, None] ** 2)
    means = weights["means"]
    return position, precision, (position * precision) @ means.T - 0.5 * precision @ (means**2).T


def without_class(weights: Weights, label: int) -> Weights:
    return weights | {"means": np.delete(weights["means"], label, axis=0)}


def drifting_logits(weights: Weights, view: View) -> FloatArray:
    return _project(weights, view)[2]


def distances(weights: Weights, view: View) -> tuple[FloatArray, FloatArray]:
    """(spectrum, 2) mean squared Mahalanobis distances from the nearest class, and the scores.

    The first is taken only in the directions that tell the classes apart, where another species
    shows. The second is taken in all, where another material does.
    """
    position, precision, logits = _project(weights, view)
    means = weights["means"]
    residuals = position - means[logits.argmax(axis=1)]
    spread = np.sqrt(weights["variances"])
    count = min(len(means) - 1, _CLASS_DIRECTIONS)
    between = np.linalg.svd(means / spread, full_matrices=False)[2][:count] * spread
    pull = ((residuals * precision) @ between.T).astype(float)
    pairs = (between[:, None] * between).reshape(count**2, -1)
    information = (precision @ pairs.T).reshape(-1, count, count) + 1e-6 * np.eye(count)
    along = np.einsum("ni,ni->n", pull, np.linalg.solve(information, pull[..., None])[..., 0])
    return np.column_stack([along / count, np.mean(residuals**2 * precision, axis=1)]), logits
