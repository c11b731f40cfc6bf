"""One dish cut out of a scan, and the three coordinate systems it is seen in.

- Scan: pixels of the picture as a viewer shows it. Every name ending in `_px` is in these.
- View: a square of `VIEW_SIZE` pixels about the dish, so that no result depends on resolution.
- Polar: `POLAR_ROWS` radii by `POLAR_ANGLES` angles about the inoculum. Angle 0 is +x, 90 is +y.

Pixel centres lie at whole numbers in all three. The view of a round dish seen at a slant is
stretched round again, at constant area, and its lengths in `_px` are those after that stretch.
"""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Literal

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray, IntArray
from swarm_assets.plates.resample import directions

VIEW_SIZE = 704
VIEW_MARGIN = 1.04
POLAR_ROWS = 320
POLAR_ANGLES = 720
ANGLES_RAD = np.arange(POLAR_ANGLES) * (2 * np.pi / POLAR_ANGLES)

Vessel = Literal["round", "square", "well", "none"]

_VIEW_CENTRE = (VIEW_SIZE - 1) / 2
# The radius of a rectangular plate's corners, as a share of half its short side.
_CORNER = 0.1


@dataclass(frozen=True)
class Dish:
    """The outer wall, and the agar seen clear of it (parallax moves the two apart).

    `aspect` is short over long, of a rectangle's sides or a slanted round dish's axes, and
    `turn_deg` is the direction of the long one. A rectangle's radii are half its long side, and
    `agar_aspect` is its agar's aspect. A slanted dish's radii are those of the same area.
    """

    x_px: float
    y_px: float
    outer_radius_px: float
    agar_x_px: float
    agar_y_px: float
    agar_radius_px: float
    flags: tuple[str, ...] = ()
    vessel: Vessel = "round"
    aspect: float = 1.0
    turn_deg: float = 0.0
    agar_aspect: float = 1.0

    @classmethod
    def whole_picture(cls, width_px: int, height_px: int) -> "Dish":
        """What stands for the vessel in a picture that shows no rim."""
        short_px, long_px = sorted((width_px, height_px))
        box = (width_px - 1) / 2, (height_px - 1) / 2, long_px / 2
        aspect, turn_deg = short_px / long_px, 90.0 * (height_px > width_px)
        return cls(*box, *box, (), "none", aspect, turn_deg, aspect)

    @property
    def is_round(self) -> bool:
        return self.vessel in ("round", "well")

    @property
    def centre_px(self) -> FloatArray:
        return np.array([self.x_px, self.y_px])

    @property
    def agar_centre_px(self) -> FloatArray:
        return np.array([self.agar_x_px, self.agar_y_px])

    @property
    def axes(self) -> FloatArray:
        """Unit (x, y) vectors along the long and the short side, as rows."""
        cos, sin = np.cos(np.radians(self.turn_deg)), np.sin(np.radians(self.turn_deg))
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def slant(self) -> FloatArray:
        """The symmetric matrix that turns an offset on the agar into the offset in the scan."""
        squeeze = np.sqrt(self.aspect) if self.is_round else 1.0
        along = self.axes[0]
        return squeeze * np.eye(2) + (1 / squeeze - squeeze) * np.outer(along, along)

    def unslanted(self, offsets_px: FloatArray) -> FloatArray:
        """Scan (x, y) offsets, shaped (..., 2), as they are on the agar."""
        return offsets_px @ np.linalg.inv(self.slant)

    @property
    def extent(self) -> float:
        """Half the side of the upright square that holds the vessel, in outer radii."""
        return 1.0 if self.is_round else float((np.abs(self.axes.T) @ (1, self.aspect)).max())

    @property
    def px_per_view_pixel(self) -> float:
        return 2 * VIEW_MARGIN * self.outer_radius_px * self.extent / VIEW_SIZE

    def to_view(self, points_px: FloatArray) -> FloatArray:
        """Scan (x, y) points, shaped (..., 2), in view pixels."""
        return self.unslanted(points_px - self.centre_px) / self.px_per_view_pixel + _VIEW_CENTRE

    def to_scan(self, points: FloatArray) -> FloatArray:
        """View (x, y) points, shaped (..., 2), in scan pixels."""
        return (points - _VIEW_CENTRE) @ self.slant * self.px_per_view_pixel + self.centre_px

    def outline_px(self) -> FloatArray:
        """The outer wall, as scan (x, y) points in order."""
        return self.centre_px + self.outer_radius_px * self._unit_outline(self.aspect)

    def agar_outline_px(self) -> FloatArray:
        return self.agar_centre_px + self.agar_radius_px * self._unit_outline(self.agar_aspect)

    def _unit_outline(self, aspect: float) -> FloatArray:
        outward = directions(POLAR_ANGLES)
        if self.is_round:
            return outward @ self.slant
        corner = self._corner(aspect)
        along_sides = np.linspace(0, 1, 100, endpoint=False)[:, None, None]
        signs = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
        arcs = (signs * (1 - corner, aspect - corner))[:, None] + corner * outward.reshape(4, -1, 2)
        sides = (1 - along_sides) * arcs[:, -1] + along_sides * np.roll(arcs[:, 0], -1, axis=0)
        return np.hstack([arcs[:, :-1:9], sides.swapaxes(0, 1)]).reshape(-1, 2) @ self.axes

    def _corner(self, aspect: float) -> float:
        return _CORNER * aspect if self.vessel == "square" else 0.0

    def is_agar(self, across_px: FloatArray, down_px: FloatArray) -> BoolArray:
        """For unslanted offsets from the agar's centre, which broadcast together."""
        if self.is_round:
            return across_px**2 + down_px**2 <= self.agar_radius_px**2
        corner = self._corner(self.agar_aspect)
        across, down = (np.float32(each / self.agar_radius_px) for each in (across_px, down_px))
        beyond = [
            np.maximum(np.abs(x * across + y * down) - (half - corner), 0)
            for (x, y), half in zip(self.axes.tolist(), (1, self.agar_aspect), strict=True)
        ]
        return beyond[0] ** 2 + beyond[1] ** 2 <= corner**2


@dataclass(frozen=True)
class Inoculum:
    """Where the colony started. With no spot to see, the agar's centre and a radius of 0."""

    x_px: float
    y_px: float
    radius_px: float
    flags: tuple[str, ...] = ()


def geometry_of(shape: Dish | Inoculum) -> dict[str, float | str]:
    """The fields that place a shape, as plain values: no flags, and none left at its default."""
    values = ((each, getattr(shape, each.name)) for each in fields(shape) if each.name != "flags")
    return {
        each.name: value if isinstance(value, str) else float(value)
        for each, value in values
        if value != each.default
    }


@lru_cache(maxsize=4)
def _agar_in_view(dish: Dish, width_px: int, height_px: int) -> BoolArray:
    """Shared by the plates about each colony of a dish, and so read-only."""
    axis_px = (np.arange(VIEW_SIZE) - _VIEW_CENTRE) * dish.px_per_view_pixel
    across_px, down_px = dish.unslanted(dish.agar_centre_px - dish.centre_px)
    agar = dish.is_agar(axis_px - across_px, axis_px[:, None] - down_px)
    for (by_column, by_row), start_px, size_px in zip(
        dish.slant, dish.centre_px, (width_px, height_px), strict=True
    ):
        columns_px, rows_px = by_column * axis_px + start_px, by_row * axis_px[:, None]
        agar &= (columns_px >= -rows_px) & (columns_px <= size_px - 1 - rows_px)
    agar.setflags(write=False)
    return agar


@lru_cache(maxsize=1)
def _polar_places(x: float, y: float, reach: float, rows: int, angles: int) -> tuple[Array, Array]:
    radii = np.linspace(0, reach, rows, dtype=np.float32)[:, None]
    turn = np.linspace(0, 2 * np.pi, angles, endpoint=False, dtype=np.float32)
    return x + radii * np.cos(turn), y + radii * np.sin(turn)


@dataclass(frozen=True, eq=False)
class Plate:
    """A dish's view, in `grey` and in RGB `colour`.

    `growth` is the growth network's (VIEW_SIZE, VIEW_SIZE, 2) map, if that found the plate.
    """

    dish: Dish
    inoculum: Inoculum
    grey: ByteArray
    colour: ByteArray
    scan_width_px: int
    scan_height_px: int
    growth: ByteArray | None = None

    @property
    def centre_px(self) -> FloatArray:
        return np.array([self.inoculum.x_px, self.inoculum.y_px])

    @cached_property
    def px_per_row(self) -> float:
        """Polar row `i` lies `i * px_per_row` out, and the last reaches the farthest agar."""
        if self.dish.is_round:
            offset_px = self.dish.unslanted(self.centre_px - self.dish.agar_centre_px)
            farthest_px = self.dish.agar_radius_px + np.hypot(*offset_px)
        else:
            farthest_px = np.hypot(*(self.dish.agar_outline_px() - self.centre_px).T).max()
        return float(farthest_px) / (POLAR_ROWS - 1)

    @property
    def agar(self) -> BoolArray:
        """View mask of the agar that is inside the picture."""
        return _agar_in_view(self.dish, self.scan_width_px, self.scan_height_px)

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

    @cached_property
    def _polar_span(self) -> tuple[float, float, float]:
        """The polar image's centre and its greatest radius, in view pixels."""
        x, y = self.dish.to_view(self.centre_px).tolist()
        return x, y, self.px_per_row * (POLAR_ROWS - 1) / self.dish.px_per_view_pixel

    def points_px(self, radii_px: FloatArray) -> FloatArray:
        """Scan (x, y) of a trace that has one radius for each polar angle."""
        return self.centre_px + radii_px[..., None] * (directions(POLAR_ANGLES) @ self.dish.slant)

    def trace_px(self, points_px: FloatArray) -> FloatArray:
        """The inverse of `points_px`, for the points of a closed curve about the inoculum."""
        across, down = self.dish.unslanted(points_px - self.centre_px).T
        turn = np.arctan2(down, across)
        return np.interp(ANGLES_RAD, turn, np.hypot(across, down), period=2 * np.pi)

    def unroll(self, view: Array, shape: tuple[int, int] = (POLAR_ROWS, POLAR_ANGLES)) -> Array:
        """A uint8 or float32 view image as a polar one of `shape` (radii, angles)."""
        places = _polar_places(*self._polar_span, *shape)
        return cv2.remap(view, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def roll(self, polar: Array) -> Array:
        """The inverse of `unroll`, for a polar image of any shape; 0 beyond its last row."""
        rows, angles = polar.shape[:2]
        x, y, reach = self._polar_span
        axis = np.arange(VIEW_SIZE, dtype=np.float32)
        radius, turn = cv2.cartToPolar(*np.meshgrid(axis - x, axis - y))
        closed = np.concatenate([polar, polar[:, :1]], axis=1)
        closed = np.concatenate([closed, closed[-1:]])
        return cv2.remap(
            closed,
            np.minimum(turn * np.float32(angles / (2 * np.pi)), angles),
            radius * np.float32((rows - 1) / reach),
            cv2.INTER_LINEAR,
        )
