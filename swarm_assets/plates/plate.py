"""One dish cut out of a scan, and the three coordinate systems it is seen in.

- Scan: pixels of the picture as a viewer shows it. Every name ending in `_px` is in these.
- View: a square of `VIEW_SIZE` pixels about the dish, so that no result depends on resolution.
- Polar: `POLAR_ROWS` radii by `POLAR_ANGLES` angles about the inoculum. Angle 0 is +x, 90 is +y.

Pixel centres lie at whole numbers in all three.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray, IntArray
from swarm_assets.plates.resample import directions

VIEW_SIZE = 704
VIEW_MARGIN = 1.04
POLAR_ROWS = 320
POLAR_ANGLES = 720
ANGLES_RAD = np.arange(POLAR_ANGLES) * (2 * np.pi / POLAR_ANGLES)


@dataclass(frozen=True)
class Dish:
    """The outer wall, and the disc of agar seen clear of it (parallax moves the two apart)."""

    x_px: float
    y_px: float
    outer_radius_px: float
    agar_x_px: float
    agar_y_px: float
    agar_radius_px: float
    flags: tuple[str, ...] = ()

    @property
    def px_per_view_pixel(self) -> float:
        return 2 * VIEW_MARGIN * self.outer_radius_px / VIEW_SIZE

    def to_view(self, points_px: FloatArray) -> FloatArray:
        """Scan (x, y) points, shaped (..., 2), in view pixels."""
        return (points_px - np.array([self.x_px, self.y_px])) / self.px_per_view_pixel + (
            VIEW_SIZE - 1
        ) / 2

    def to_scan(self, points: FloatArray) -> FloatArray:
        """View (x, y) points, shaped (..., 2), in scan pixels."""
        return (points - (VIEW_SIZE - 1) / 2) * self.px_per_view_pixel + np.array(
            [self.x_px, self.y_px]
        )


@dataclass(frozen=True)
class Inoculum:
    """Where the colony started. With no spot to see, the agar's centre and a radius of 0."""

    x_px: float
    y_px: float
    radius_px: float
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Plate:
    """A dish's view, in `grey` for measuring and in RGB `colour` for showing."""

    dish: Dish
    inoculum: Inoculum
    grey: ByteArray
    colour: ByteArray
    scan_width_px: int
    scan_height_px: int

    @property
    def centre_px(self) -> FloatArray:
        return np.array([self.inoculum.x_px, self.inoculum.y_px])

    @property
    def px_per_row(self) -> float:
        """Polar row `i` lies `i * px_per_row` out, and the last reaches the farthest agar."""
        offset_px = self.centre_px - (self.dish.agar_x_px, self.dish.agar_y_px)
        return float(self.dish.agar_radius_px + np.hypot(*offset_px)) / (POLAR_ROWS - 1)

    @cached_property
    def agar(self) -> BoolArray:
        """View mask of the agar that is inside the picture."""
        axis = np.arange(VIEW_SIZE, dtype=float)
        x_px, y_px = self.dish.to_scan(np.column_stack([axis, axis])).T
        across = np.where(
            (x_px >= 0) & (x_px <= self.scan_width_px - 1), x_px - self.dish.agar_x_px, np.inf
        )
        down = np.where(
            (y_px >= 0) & (y_px <= self.scan_height_px - 1), y_px - self.dish.agar_y_px, np.inf
        )
        return across[None, :] ** 2 + down[:, None] ** 2 <= self.dish.agar_radius_px**2

    @cached_property
    def polar(self) -> FloatArray:
        """The grey view unrolled, from 0 to 1."""
        return self.unroll(self.grey.astype(np.float32) / 255)

    @cached_property
    def polar_agar(self) -> BoolArray:
        return self.unroll(self.agar.astype(np.float32)) >= 0.5

    @cached_property
    def rim_rows(self) -> IntArray:
        """How many polar rows are agar, at each angle."""
        return self.polar_agar.sum(axis=0)

    def points_px(self, radii_px: FloatArray) -> FloatArray:
        """Scan (x, y) of a trace that has one radius for each polar angle."""
        return self.centre_px + radii_px[..., None] * directions(POLAR_ANGLES)

    def trace_px(self, points_px: FloatArray) -> FloatArray:
        """The inverse of `points_px`, for the points of a closed curve about the inoculum."""
        across, down = (points_px - self.centre_px).T
        turn = np.arctan2(down, across)
        return np.interp(ANGLES_RAD, turn, np.hypot(across, down), period=2 * np.pi)

    def unroll(self, view: Array, shape: tuple[int, int] = (POLAR_ROWS, POLAR_ANGLES)) -> Array:
        """A uint8 or float32 view image as a polar one of `shape` (radii, angles)."""
        rows, angles = shape
        reach = self.px_per_row * (POLAR_ROWS - 1) / self.dish.px_per_view_pixel
        radii = np.linspace(0, reach, rows, dtype=np.float32)[:, None]
        turn = np.linspace(0, 2 * np.pi, angles, endpoint=False, dtype=np.float32)
        x, y = self.dish.to_view(self.centre_px).astype(np.float32)
        return cv2.remap(
            view,
            x + radii * np.cos(turn),
            y + radii * np.sin(turn),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def roll(self, polar: Array) -> Array:
        """The inverse of `unroll`, for a polar image of any shape; 0 beyond its last row."""
        rows, angles = polar.shape[:2]
        x, y = self.dish.to_view(self.centre_px).astype(np.float32)
        axis = np.arange(VIEW_SIZE, dtype=np.float32)
        radius, turn = cv2.cartToPolar(*np.meshgrid(axis - x, axis - y))
        reach = self.px_per_row * (POLAR_ROWS - 1) / self.dish.px_per_view_pixel
        closed = np.concatenate([polar, polar[:, :1]], axis=1)
        closed = np.concatenate([closed, closed[-1:]])
        return cv2.remap(
            closed,
            np.minimum(turn * np.float32(angles / (2 * np.pi)), angles),
            radius * np.float32((rows - 1) / reach),
            cv2.INTER_LINEAR,
        )
