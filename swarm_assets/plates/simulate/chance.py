"""The random draws that scenes are made of."""

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.plates.simulate.noise import noise_field

_AGAR_HUES = np.array(
    [(1, 1, 1), (1, 0.92, 0.72), (1, 0.8, 0.45), (0.9, 1, 0.95), (0.85, 0.92, 1), (1, 0.3, 0.28)],
    np.float32,
)


class Chance:
    def __init__(self, seed: int | list[int] | np.random.Generator) -> None:
        self.rng = np.random.default_rng(seed)

    def __call__(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def spread(self, low: float, high: float) -> float:
        """Even on a logarithmic scale."""
        return float(low * (high / low) ** self.rng.random())

    def about(self, mean: float, sd: float) -> float:
        return float(self.rng.normal(mean, sd))

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self(positive) else -1

    def seed(self) -> int:
        return self.count(0, 2**31)

    def fork(self) -> "Chance":
        """Draws from it leave the draws from this one as they would have been."""
        return Chance(self.rng.spawn(1)[0])

    def pick(self, **weights: float) -> str:
        shares = np.array([*weights.values()])
        return [*weights][self.rng.choice(len(shares), p=shares / shares.sum())]

    def point(self, radius: float) -> complex:
        """Anywhere in a disc about 0."""
        return complex(radius * np.sqrt(self.rng.random()) * np.exp(1j * self.between(0, 7)))

    def field(self, shape: tuple[int, ...], grain_px: float) -> FloatArray:
        return noise_field(self.rng, shape, grain_px)

    def colour(self, darkest: float = 0.03, lightest: float = 0.97) -> FloatArray:
        """RGB from 0 to 1: mostly the greys, ambers and reds of agar, and sometimes anything."""
        if self(0.15):
            hue = self.rng.uniform(0.05, 1, 3)
        else:
            hue = _AGAR_HUES[self.rng.choice(6, p=[0.32, 0.32, 0.14, 0.08, 0.08, 0.06])]
            hue = hue * self.rng.normal(1, 0.035, 3)
        return (hue / hue.max() * self.between(darkest, lightest)).astype(np.float32)


def blurred(image: FloatArray, sd_px: float) -> FloatArray:
    """A Gaussian blur whose cost does not grow with its width."""
    if sd_px < 4:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), max(sd_px, 0.3)))
    height, width = image.shape[:2]
    size = max(2, round(2 * width / sd_px)), max(2, round(2 * height / sd_px))
    small = cv2.GaussianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (0, 0), 2)
    return np.asarray(cv2.resize(small, (width, height), interpolation=cv2.INTER_CUBIC))


def paint(image: FloatArray, opacity: FloatArray, colour: FloatArray | float) -> None:
    """Lay a colour over an image, which is (RGB, row, column) wherever scenes are drawn."""
    colour = np.asarray(colour, np.float32)
    image += opacity * ((colour[:, None, None] if colour.ndim == 1 else colour) - image)
