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
SUBSTRATE = "broad humps and no band, as from bare glass"
REASONS = (MISSING, FLAT, SATURATED, NOISE, SUBSTRATE)

# A day's recalibration moves the ends of an axis by less than this.
END_TOLERANCE_CM1 = 8.0
PLATEAU_POINTS = 3
# Humps against the noise. On strong ones any sample's bands would show; faint ones may hide them.
FAINT_HUMPS, STRONG_HUMPS = 2.0, 10.0
_BAND_SD_CM1 = 6.0
_CH_STRETCH_CM1 = 2930.0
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


def is_substrate(values: FloatArray, wavenumbers: FloatArray, least_humps: float) -> BoolArray:
    """Humps of `least_humps` times the noise, with no narrow band and no C–H stretch on them."""
    width = max(_BAND_SD_CM1 / float(np.median(np.diff(wavenumbers))), 1.0)
    edge, bare = int(10 * width), np.zeros(len(values), bool)
    if len(wavenumbers) < 4 * edge:
        return bare
    noise, values = noise_sd(values), detrend(values, wavenumbers, BASELINE_DEGREE)
    # The C–H stretch is the quicker test, and clears most spectra that reach so far.
    suspects = np.arange(len(values))
    places = np.searchsorted(wavenumbers, _CH_STRETCH_CM1 + np.array([-150, 0, 150]))
    if 0 < places[0] < places[2] < len(wavenumbers):
        points = np.arange(len(wavenumbers)) == places[:, None]
        before, top, after = blur(points.astype(np.float32), 2 * width) @ values.T
        suspects = np.flatnonzero(top - (before + after) / 2 < 2 * noise)
    if not len(suspects):
        return bare

    def narrow(rows: FloatArray) -> FloatArray:
        """Twice less its surroundings, which leaves next to nothing of a hump."""
        rows = blur(rows, width)
        for _ in range(2):
            rows = rows - blur(rows, 1.5 * width)
        return rows[:, edge:-edge]

    values, noise = values[suspects], noise[suspects]
    chance = noise * np.linalg.norm(narrow(np.eye(1, 4 * edge, 2 * edge, dtype=np.float32)))
    bands, humps = narrow(values), root_mean_square(blur(values, 3 * width))
    bare[suspects] = (
        (humps > least_humps * noise)
        & (root_mean_square(bands) < 1.2 * chance + 0.002 * humps)
        & (np.abs(bands).max(axis=1) < 4 * chance + 0.01 * humps)
    )
    return bare
