"""How a dish has moved between two frames, and its view as it would be had it not."""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.plates.plate import VIEW_MARGIN, VIEW_SIZE, Dish, Plate
from swarm_assets.plates.resample import rays

_ANGLES = 720
_RADII = np.linspace(0.05, 0.99, 110) * VIEW_SIZE / (2 * VIEW_MARGIN)


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a dish lies, with the marks by which a turn shows: lugs, writing, dust, the colony."""

    dish: Dish
    marks: Array

    @classmethod
    def of(cls, plate: Plate) -> "Pose":
        smooth: Array = cv2.GaussianBlur(plate.grey.astype(np.float32), (9, 9), 2)
        dish = plate.dish
        radii = _RADII if dish.is_round else _RADII * dish.aspect / dish.extent
        polar = rays(smooth, np.full(2, (VIEW_SIZE - 1) / 2), radii, _ANGLES)
        spectrum = np.fft.rfft(polar)
        # The slowest swings round a dish are the lamp's and the lens's, and do not turn with it.
        # Fine marks, which place a turn best, are given more weight than broad ones.
        swings = np.arange(spectrum.shape[1])
        spectrum *= np.sqrt(np.minimum(swings, 60) / 15) * (swings >= 5)
        marks = np.fft.irfft(spectrum)
        return cls(plate.dish, np.fft.rfft(marks / (marks.std(axis=1, keepdims=True) + 1)))

    def likeness(self, other: "Pose") -> float:
        """The correlation of the two dishes' marks, at the turn that suits them best."""
        power = self._match(self)[0] * other._match(other)[0]
        return float(self._match(other).max() / np.sqrt(power + 1e-9))

    def _match(self, earlier: "Pose") -> FloatArray:
        return np.fft.irfft((self.marks * earlier.marks.conj()).sum(axis=0))

    def turn_since_rad(self, earlier: "Pose") -> float:
        """From +x towards +y; 0 unless the marks clearly match better turned than not."""
        match = self._match(earlier)
        best = int(match.argmax())
        if match[best] < 4 * match.std() or match[0] > 0.9 * match[best]:
            return 0.0
        return 2 * np.pi * best / _ANGLES

    def slid_since(self, earlier: "Pose") -> bool:
        now, then = self.dish, earlier.dish
        apart_px = np.hypot(now.x_px - then.x_px, now.y_px - then.y_px)
        return bool(apart_px > 0.01 * now.outer_radius_px) or now.vessel != then.vessel


def rotation(turn_rad: float) -> FloatArray:
    cos, sin = np.cos(turn_rad), np.sin(turn_rad)
    return np.array([[cos, -sin], [sin, cos]])
