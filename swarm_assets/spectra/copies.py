"""Finding one measurement under two names, even if it was exported again or rescaled."""

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray

# Two measurements never share their noise this closely, and rounding moves it less.
TOLERANCE = 0.03
_DIRECTIONS = 24


def originals(values: FloatArray) -> IntArray:
    """For each of (spectrum, point), the first row that is the same measurement: mostly itself."""
    from scipy.spatial import KDTree

    # Clipped, so that strong bands, which two spectra do share, count no more than the noise does.
    bends = np.diff(values, 2)
    typical = np.median(np.abs(bends), axis=1, keepdims=True) + np.float32(1e-30)
    bends = np.clip(bends, -2 * typical, 2 * typical) / typical
    directions = np.random.default_rng(0).standard_normal((bends.shape[1], _DIRECTIONS), np.float32)
    marks = bends @ directions
    marks /= np.linalg.norm(marks, axis=1, keepdims=True) + np.float32(1e-30)
    distinct, first, places = np.unique(marks, axis=0, return_index=True, return_inverse=True)
    pairs = KDTree(distinct).query_pairs(TOLERANCE, output_type="ndarray")
    for one, other in (pairs.T, pairs.T[::-1]):
        np.minimum.at(first, one, first[other])
    return first[places.ravel()]
