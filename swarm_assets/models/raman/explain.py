"""Which wavenumbers drive each class, for any recipe."""

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman.model import Model
from swarm_assets.spectra.filters import root_mean_square
from swarm_assets.spectra.preprocess import Prepared

WINDOWS = 120
_EXAMPLES = 4


def band_importance(
    model: Model, spectra: Prepared, labels: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Window centres in cm⁻¹, and (class, window) drops in a class's score against the others'.

    In a few real spectra of each class, one window at a time is made like the average cell's.
    """
    axis = spectra.wavenumbers
    windows = min(WINDOWS, len(axis) // 2)
    centres = np.linspace(axis[0], axis[-1], windows)
    # Triangles that add up to one, so that no sharp edge is made.
    shapes = np.maximum(1 - np.abs(axis - centres[:, None]) / (centres[1] - centres[0]), 0)
    shapes = np.vstack([np.zeros(len(axis)), shapes]).astype(np.float32)
    sizes = root_mean_square(spectra.corrected)
    classes = range(len(model.classes))
    means = np.stack(
        [(spectra.corrected[labels == c].T / sizes[labels == c]).mean(1) for c in classes]
    )
    finished_means = np.stack([spectra.finished[labels == c].mean(axis=0) for c in classes])
    drops = []
    for label in classes:
        rows = np.flatnonzero(labels == label)
        rows = rows[np.linspace(0, len(rows) - 1, _EXAMPLES).astype(int)]
        change = (shapes * (means.mean(axis=0) - means[label]))[:, None] * sizes[rows, None]
        finished_change = (shapes * (finished_means.mean(axis=0) - finished_means[label]))[:, None]
        changes = (change, change, finished_change)
        stages = (
            (stage[rows] + difference).reshape(-1, len(axis))
            for stage, difference in zip(spectra.stages(), changes, strict=True)
        )
        logits = model.logits(Prepared(axis, *stages))
        lead = (logits[:, label] - logits.mean(axis=1)).reshape(len(shapes), -1).mean(axis=1)
        drops.append(model.calibration.sharpness * (lead[0] - lead[1:]))
    return centres, np.array(drops)
