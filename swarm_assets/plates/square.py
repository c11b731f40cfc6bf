"""A square of a picture, which may be turned or slanted, and the way to and from its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.plate import Dish


@dataclass(frozen=True)
class Square:
    """The matrix `slant` turns an offset in the square into one in the scan."""

    centre_px: FloatArray
    side_px: float
    slant: FloatArray

    @classmethod
    def about(cls, dish: Dish, side_px: float) -> "Square":
        return cls(dish.centre_px, side_px, dish.slant)

    def to_scan(self, points: FloatArray, size: int) -> FloatArray:
        """Points of this square, drawn `size` pixels wide."""
        return self.centre_px + (points - (size - 1) / 2) @ self.slant.T * (self.side_px / size)

    def from_scan(self, points_px: FloatArray, size: int) -> FloatArray:
        offsets_px = (points_px - self.centre_px) @ np.linalg.inv(self.slant).T
        return offsets_px * (size / self.side_px) + (size - 1) / 2

    def warp_from_scan(self, picture: Array, size: int, interpolation: int) -> Array:
        """This square of a map of the whole picture; 0 beyond that."""
        corner_px = self.to_scan(np.zeros(2), size)
        affine = np.column_stack([self.slant * (self.side_px / size), corner_px])
        return cv2.warpAffine(
            picture, affine, (size, size), flags=interpolation | cv2.WARP_INVERSE_MAP
        )

    def seen(self, size: int, width_px: int, height_px: int) -> BoolArray:
        """Its pixels that lie inside the picture."""
        corners_px = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width_px, height_px) - 0.5
        corners = np.rint(16 * self.from_scan(corners_px, size)).astype(np.int32)
        return (
            np.asarray(cv2.fillConvexPoly(np.zeros((size, size), np.uint8), corners, (1,), shift=4))
            > 0
        )
