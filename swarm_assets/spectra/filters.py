"""Steps that treat many spectra at once. Arrays are float32 (spectrum, point) with no gaps."""

from functools import lru_cache

import cv2
import numpy as np

from swarm_assets.arrays import Array, FloatArray

BASELINE_DEGREE = 5
BASELINE_ROUNDS = 15
ASLS_REACH_CM1 = 50.0
ASLS_ASYMMETRY = 0.01
_ASLS_STEP_CM1 = 15.0
_ASLS_ROUNDS = 6
SPIKE_HEIGHT_SD = 6
SPIKE_SHARPNESS = 3.5
# The largest second difference that white noise usually makes in nine points.
NOISE_BEND_SD = 6


def blur(values: FloatArray, sd_points: float) -> Array:
    size = (2 * int(3 * sd_points + 1) + 1, 1)
    return cv2.GaussianBlur(values, size, sd_points, borderType=cv2.BORDER_REFLECT)


def moving_average(values: FloatArray, points: int = 5) -> Array:
    return cv2.blur(values, (points, 1), borderType=cv2.BORDER_REFLECT)


def root_mean_square(values: FloatArray) -> FloatArray:
    return np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])


def noise_sd(values: FloatArray) -> FloatArray:
    """Each spectrum's white noise, from the median second difference, which bands barely move."""
    bends = np.abs(values[:, 2:] + values[:, :-2] - 2 * values[:, 1:-1])
    middle = bends.shape[1] // 2
    bends.partition(middle, axis=1)
    return bends[:, middle] * np.float32(1.4826 / 6**0.5)


def despike(values: FloatArray, *, spare_crowded: bool = True) -> FloatArray:
    """Cosmic rays replaced by the five-point median; every other point is left exactly as it was.

    A ray rises far above the noise in one or two points, with no shoulders. A band lifts its
    neighbours too, as long as it is over two points wide at half its height. Beside a taller band
    that lift is hidden, so `spare_crowded` keeps a point whose surroundings are as high and curved.
    """
    padded = np.pad(values, ((0, 0), (4, 4)), mode="reflect")
    noise = noise_sd(values)
    least = SPIKE_HEIGHT_SD * noise
    # Only the few points that stand above those two to each side are worth a closer look.
    rows, points = np.nonzero(2 * values - padded[:, 2:-6] - padded[:, 6:-2] > least[:, None] * 1.5)
    around = padded[rows[:, None], points[:, None] + np.arange(9)]
    slope = (around[:, 7:].mean(axis=1) - around[:, :2].mean(axis=1)) / 7
    level = around - slope[:, None] * np.arange(-4, 5, dtype=np.float32)
    median = np.median(level[:, 2:7], axis=1)
    shoulders = median - level[:, [0, 1, 7, 8]].mean(axis=1)
    is_ray = level[:, 4] - median > np.maximum(least[rows], SPIKE_SHARPNESS * shoulders)
    rows, points = rows[is_ray], points[is_ray]
    cleaned = values.copy()
    cleaned[rows, points] = median[is_ray]
    if spare_crowded:
        left = cleaned[rows[:, None], np.clip(points[:, None] + range(-4, 5), 0, len(values.T) - 1)]
        roughness = np.abs(np.diff(left, 2)).max(axis=1) - NOISE_BEND_SD * noise[rows]
        height = values[rows, points] - cleaned[rows, points]
        is_band = height < np.minimum(SPIKE_SHARPNESS * roughness, 1.5 * np.ptp(left, axis=1))
        cleaned[rows[is_band], points[is_band]] = values[rows[is_band], points[is_band]]
    return cleaned


def polynomials(wavenumbers: FloatArray, degree: int) -> FloatArray:
    """An orthonormal (point, degree + 1) basis."""
    return _polynomials(wavenumbers.astype(float).tobytes(), degree)


@lru_cache(maxsize=8)
def _polynomials(axis: bytes, degree: int) -> FloatArray:
    wavenumbers = np.frombuffer(axis)
    position = np.interp(wavenumbers, wavenumbers[[0, -1]], [-1, 1])
    return np.linalg.qr(np.polynomial.legendre.legvander(position, degree))[0].astype(np.float32)


def detrend(values: FloatArray, wavenumbers: FloatArray, degree: int) -> FloatArray:
    basis = polynomials(wavenumbers, degree)
    centred = values - values.mean(axis=1, keepdims=True)
    return centred - centred @ basis @ basis.T


def baseline(values: FloatArray, wavenumbers: FloatArray) -> FloatArray:
    """The polynomial under the bands: fit, clip the spectrum to the fit, and fit again."""
    basis = polynomials(wavenumbers, BASELINE_DEGREE)
    clipped = moving_average(values)
    fitted = np.empty_like(clipped)
    for _ in range(BASELINE_ROUNDS):
        np.matmul(clipped @ basis, basis.T, out=fitted)
        np.minimum(clipped, fitted, out=clipped)
    return fitted


def flexible_baseline(values: FloatArray, wavenumbers: FloatArray) -> FloatArray:
    """Asymmetric least squares (Eilers and Boelens), which follows a background's humps too."""
    from scipy.linalg import solveh_banded

    # It is smooth, so it is found on a coarse axis, and for all spectra in one banded system.
    points = int(np.clip(np.ptp(wavenumbers) / _ASLS_STEP_CM1, 8, len(wavenumbers)))
    coarse = np.linspace(wavenumbers[0], wavenumbers[-1], points)
    heights = resample(values, wavenumbers, coarse).ravel().astype(float)
    bends = np.diff(np.eye(points), 2, axis=0)
    penalty = (ASLS_REACH_CM1 / _ASLS_STEP_CM1) ** 4 * bends.T @ bends
    bands = np.tile([np.pad(np.diag(penalty, k), (0, k)) for k in range(3)], len(values))
    weights = np.ones(len(heights))
    for _ in range(_ASLS_ROUNDS):
        system = np.vstack([bands[0] + weights, bands[1:]])
        fitted = solveh_banded(system, weights * heights, lower=True, check_finite=False)
        weights = np.where(heights > fitted, ASLS_ASYMMETRY, 1 - ASLS_ASYMMETRY)
    return resample(fitted.reshape(-1, points).astype(np.float32), coarse, wavenumbers)


def resample(values: FloatArray, source: FloatArray, target: FloatArray) -> FloatArray:
    """From one ascending axis to another. A finer one is averaged first, to keep all its signal."""
    if np.array_equal(source, target):
        return values
    finer = round(np.median(np.diff(target)) / np.median(np.diff(source)))
    if finer > 1:
        values = moving_average(values, finer | 1)
    place = np.interp(target, source, np.arange(len(source)))
    left = np.minimum(place.astype(int), len(source) - 2)
    share = (place - left).astype(np.float32)
    return values.take(left, axis=1) * (1 - share) + values.take(left + 1, axis=1) * share
