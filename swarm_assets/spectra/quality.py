"""Why a spectrum cannot be classified. Each check looks only at the range that the model uses."""

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.spectra.filters import (
    BASELINE_DEGREE,
    blur,
    detrend,
    noise_sd,
    root_mean_square,
)

MISSING = "missing values in the model's range"
FLAT = "flat in the model's range"
SATURATED = "saturated in the model's range"
NOISE = "only noise in the model's range"

# A day's recalibration moves the ends of an axis by less than this.
END_TOLERANCE_CM1 = 8.0
PLATEAU_POINTS = 3
_SMOOTHING_POINTS = 2.0
# The share of white noise's variance that this smoothing leaves.
_NOISE_LEFT = 1 / (2 * np.sqrt(np.pi) * _SMOOTHING_POINTS)


def coverage_fault(wavenumbers: FloatArray, wanted: FloatArray) -> str | None:
    after = np.clip(np.searchsorted(wavenumbers, wanted), 1, len(wavenumbers) - 1)
    nearest = np.minimum(abs(wavenumbers[after] - wanted), abs(wavenumbers[after - 1] - wanted))
    lacking = wanted[nearest > max(END_TOLERANCE_CM1, np.median(np.diff(wavenumbers)))]
    if not len(lacking):
        return None
    gap = (
        f", with a gap at {lacking[0]:.0f}"
        if wavenumbers[0] < lacking[0] < lacking[-1] < wavenumbers[-1]
        else ""
    )
    return (
        f"it does not cover the model's range: it runs from {wavenumbers[0]:.0f} to"
        f" {wavenumbers[-1]:.0f} cm-1{gap}, and the model needs {wanted[0]:.0f} to"
        f" {wanted[-1]:.0f}."
    )


def is_flat(values: FloatArray) -> BoolArray:
    return np.ptp(values, axis=1) <= 1e-6 * np.abs(values[:, 0])


def is_saturated(values: FloatArray) -> BoolArray:
    """A plateau at the top, too long or too high above the noise to be a tie of whole counts."""
    at_top = values == values.max(axis=1, keepdims=True)
    count = at_top.sum(axis=1)
    suspects = np.flatnonzero(count >= PLATEAU_POINTS)
    saturated = np.zeros(len(values), bool)
    if len(suspects):
        values = values[suspects]
        runs = np.lib.stride_tricks.sliding_window_view(at_top[suspects], PLATEAU_POINTS, axis=1)
        high = np.ptp(values, axis=1) > 50 * noise_sd(values)
        saturated[suspects] = np.any(runs.all(axis=2), axis=1) & (high | (count[suspects] >= 10))
    return saturated


def is_noise(values: FloatArray, wavenumbers: FloatArray) -> BoolArray:
    """Whether, above the baseline, smoothing leaves no more than white noise alone could."""
    left = root_mean_square(blur(detrend(values, wavenumbers, BASELINE_DEGREE), _SMOOTHING_POINTS))
    # Chance matters more in a short spectrum.
    allowance = 1.5 + 25 / np.sqrt(len(wavenumbers))
    return left**2 <= allowance * _NOISE_LEFT * noise_sd(values) ** 2
