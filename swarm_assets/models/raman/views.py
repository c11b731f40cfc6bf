"""Several looks at the same spectra. Each baseline errs in its own way; together, less."""

from functools import lru_cache

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.models.raman.discriminant import View
from swarm_assets.spectra.filters import blur, detrend, noise_sd, root_mean_square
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


def whole_view(spectra: Prepared) -> View:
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


def _in_bands(axis: FloatArray) -> BoolArray:
    kept = np.any([(axis >= low) & (axis <= high) for low, high in BANDS_CM1], axis=0)
    return kept if kept.sum() >= max(MIN_MODEL_POINTS, len(axis) / 3) else np.ones_like(kept)


def _scaled(axis: FloatArray, values: FloatArray, noise: FloatArray) -> View:
    # Smoothed first, so that noise does not make a weak spectrum's bands look smaller.
    scale = root_mean_square(blur(values, 2.0)) + np.float32(1e-20)
    return View(axis, values / scale[:, None], noise / scale)
