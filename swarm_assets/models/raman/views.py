"""Several looks at the same spectra. Each baseline errs in its own way; together, less."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.models.raman.discriminant import View
from swarm_assets.spectra.filters import (
    blur,
    detrend,
    flexible_baseline,
    noise_sd,
    root_mean_square,
)
from swarm_assets.spectra.preprocess import MIN_MODEL_POINTS, Prepared

# The fingerprint and the C–H stretch. Elsewhere a cell shows little, and the substrate and the
# room's lights show much.
BANDS_CM1 = ((600, 1800), (2750, 3150))
BAND_WIDTH_CM1 = 55.0
STEP_CM1 = 3.5


# The classifier and the test for unknowns ask for the same batch in turn.
@lru_cache(maxsize=1)
def band_views(spectra: Prepared) -> dict[str, View]:
    """The cell's bands above the polynomial baseline, and against their own surroundings."""
    axis, cleaned, corrected = _binned(spectra.wavenumbers, spectra.cleaned, spectra.corrected)
    centred = cleaned - cleaned.mean(axis=1, keepdims=True)
    sharp = centred - blur(centred, BAND_WIDTH_CM1 / float(np.median(np.diff(axis))))
    kept = _in_bands(axis)
    noise = noise_sd(cleaned)
    return {
        name: _scaled(axis[kept], values.compress(kept, axis=1), noise)
        for name, values in {"corrected": corrected, "sharp": sharp}.items()
    }


def view_of(spectra: Prepared, name: str) -> View:
    """`name` is corrected, sharp, whole, finished or fingerprint."""
    others = {"whole": _whole, "finished": _finished, "fingerprint": _fingerprint}
    return others[name](spectra) if name in others else band_views(spectra)[name]


def _finished(spectra: Prepared) -> View:
    """The paper's preprocessing."""
    axis, finished = _binned(spectra.wavenumbers, spectra.finished)
    return View(axis, finished, np.zeros(len(finished), np.float32))


def _fingerprint(spectra: Prepared) -> View:
    """What most labs use: the fingerprint above a flexible baseline, centred and scaled."""
    axis, cleaned = _binned(spectra.wavenumbers, spectra.cleaned)
    kept = _in_bands(axis, BANDS_CM1[:1])
    axis, values = axis[kept], detrend(cleaned.compress(kept, axis=1), axis[kept], 0)
    values = detrend(blur(values - flexible_baseline(values, axis), 1.0), axis, 0)
    return _scaled(axis, values, np.zeros(len(values), np.float32))


def _whole(spectra: Prepared) -> View:
    """The whole range, lightly smoothed, with all but the tilt of its background."""
    axis, cleaned = _binned(spectra.wavenumbers, spectra.cleaned)
    values = blur(detrend(cleaned, axis, 1), 1.0)
    return _scaled(axis, values, np.zeros(len(values), np.float32))


def _binned(axis: FloatArray, *stages: FloatArray) -> list[FloatArray]:
    """Neighbouring points averaged: finer detail than a cell's bands have is only noise."""
    size = min(round(STEP_CM1 / np.median(np.diff(axis))), len(axis) // MIN_MODEL_POINTS)
    if size < 2:
        return [axis, *stages]
    end = len(axis) // size * size
    return [
        np.mean([each[..., i:end:size] for i in range(size)], axis=0) for each in (axis, *stages)
    ]


def _in_bands(axis: FloatArray, bands: Sequence[tuple[int, int]] = BANDS_CM1) -> BoolArray:
    kept = np.any([(axis >= low) & (axis <= high) for low, high in bands], axis=0)
    return kept if kept.sum() >= max(MIN_MODEL_POINTS, len(axis) / 3) else np.ones_like(kept)


def _scaled(axis: FloatArray, values: FloatArray, noise: FloatArray) -> View:
    # Smoothed first, so that noise does not make a weak spectrum's bands look smaller.
    scale = root_mean_square(blur(values, 2.0)) + np.float32(1e-20)
    return View(axis, values / scale[:, None], noise / scale)
