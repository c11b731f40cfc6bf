"""Smooth random patterns of about unit variance."""

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray


def noise_field(rng: np.random.Generator, shape: tuple[int, ...], grain_px: float) -> FloatArray:
    """An image of blotches about `grain_px` across."""
    coarse = [int(side / max(grain_px, 1.0)) + 2 for side in shape]
    values = rng.standard_normal(coarse, dtype=np.float32)
    field = cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.asarray(field, np.float32)


def noise_loop(rng: np.random.Generator, points: int, waves: float) -> FloatArray:
    """A closed curve with mean 0 and up to about `waves` swings a turn."""
    harmonics = np.arange(points // 2 + 1)
    spectrum = rng.standard_normal(harmonics.size) + 1j * rng.standard_normal(harmonics.size)
    spectrum *= np.exp(-0.5 * (harmonics / max(waves, 1.0)) ** 2)
    spectrum[0] = 0
    curve = np.fft.irfft(spectrum, points)
    return (curve / curve.std()).astype(np.float32)
