"""From class scores to probabilities that mean what they say."""

from typing import NamedTuple

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray


class Calibration(NamedTuple):
    """Scores are multiplied by `sharpness`. `slip` is the share of spectra that tell nothing."""

    sharpness: float = 1.0
    slip: float = 0.0

    def probabilities(self, logits: FloatArray) -> FloatArray:
        return (1 - self.slip) * softmax(self.sharpness * logits) + self.slip / logits.shape[-1]

    def loss(self, logits: FloatArray, labels: IntArray) -> float:
        return float(-np.log(self.probabilities(logits)[np.arange(len(labels)), labels]).mean())


def softmax(logits: FloatArray) -> FloatArray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=-1, keepdims=True)


def calibrate(logits: FloatArray, labels: IntArray) -> Calibration:
    """The best for held-out scores. Few of them cannot vouch for a very high confidence."""
    from scipy.optimize import minimize

    logits = logits.astype(float)
    ranked = np.sort(logits, axis=1)
    margin = np.median(ranked[:, -1] - ranked[:, -2]) + 1e-9
    least_slip = 1 / (len(labels) + 2)
    found = minimize(
        lambda logs: Calibration(*np.exp(logs)).loss(logits / margin, labels),
        np.log([3.0, max(0.02, least_slip)]),
        bounds=np.log([(0.01, 15.0), (least_slip, 0.9)]),
    )
    sharpness, slip = np.exp(found.x)
    return Calibration(float(sharpness / margin), float(slip))
