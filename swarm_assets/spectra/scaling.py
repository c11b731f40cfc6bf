"""Ways to normalise a spectrum, and telling whether one has been used already."""

from collections.abc import Callable

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.spectra.filters import baseline

# Each gives the offset and the divisor of every spectrum. The first is ours: an area of 1 a point.
_SCALINGS: dict[str, Callable[[FloatArray], tuple[FloatArray | float, FloatArray]]] = {
    "area": lambda values: (0.0, np.abs(values).mean(axis=1)),
    "0 to 1": lambda values: (values.min(axis=1), np.ptp(values, axis=1)),
    "highest band": lambda values: (0.0, values.max(axis=1)),
    "unit length": lambda values: (0.0, np.linalg.norm(values, axis=1)),
    "unit sum": lambda values: (0.0, values.sum(axis=1)),
    "unit variance": lambda values: (values.mean(axis=1), values.std(axis=1)),
}
_SPECTRA_LOOKED_AT = 64
# Raw counts exceed this, and normalised spectra do not.
MAX_NORMALISED = 100


def normalise(values: FloatArray, scaling: str = "area") -> FloatArray:
    offset, divisor = _SCALINGS[scaling](values)
    divisor = np.where(divisor, divisor, 1)
    return (values - np.reshape(np.float32(offset), (-1, 1))) / divisor[:, None]


def scaling_of(values: FloatArray) -> str | None:
    """The normalisation that these spectra have had, if any. Raw counts never match one."""
    if (values[0] > MAX_NORMALISED).any():
        return None
    values = _some(values)
    for scaling, measure in _SCALINGS.items():
        offset, divisor = measure(values)
        if len(values) and abs(divisor - 1).max() <= 2e-3 and np.abs(offset).max() <= 2e-3:
            return scaling
    return None


def looks_preprocessed(values: FloatArray, wavenumbers: FloatArray) -> bool:
    """Normalised, and with no baseline to speak of."""
    if scaling_of(values) is None:
        return False
    mean = _some(values).mean(axis=0, keepdims=True)
    under = baseline(mean, wavenumbers)
    return bool(np.ptp(under) < 0.25 * np.max(mean - under))


def _some(values: FloatArray) -> FloatArray:
    values = values[:: max(1, len(values) // _SPECTRA_LOOKED_AT)]
    return values[np.isfinite(values).all(axis=1) & (np.ptp(values, axis=1) > 0)]
