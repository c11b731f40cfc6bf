"""A dish's wall, unrolled: its outer edge, and the agar that is clear of it.

Images here are (radius, angle), and lengths are in pixels of a copy of the picture in which the
first guess at the wall has a radius of `RADIUS`. Circles are (x, y, radius) about that guess.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.plates.circles import fit_circle
from swarm_assets.plates.resample import directions, ray_points, rays, square_about, to_grey

RADIUS = 200
_RADII = np.arange(0.66 * RADIUS, 1.24 * RADIUS)
_ANGLES = 90
_OUTWARD = directions(_ANGLES)
# A nearly round outline: a radius, an offset (two terms) and an ovality (two more).
_HARMONICS = np.column_stack(
    [np.ones(_ANGLES), _OUTWARD, _OUTWARD[2 * np.arange(_ANGLES) % _ANGLES]]
)
# Parallax moves the lines of a wall, and of its lid, this far from being concentric.
_OFFSETS = np.array(
    [(x, y) for x in range(-20, 21, 2) for y in range(-20, 21, 2) if np.hypot(x, y) <= 20]
)
_SHIFTS = np.round(_OFFSETS @ _OUTWARD.T).astype(int)
_THREE_ROWS = np.ones((3, 1))


@dataclass(frozen=True, eq=False)
class Wall:
    """`grey` is the band about the wall. Column `i` starts `bend[i]` further out than usual."""

    grey: Array
    visible: BoolArray
    bend: FloatArray

    @classmethod
    def unroll(cls, rgb: ByteArray, centre_px: FloatArray, radius_px: float) -> "Wall":
        px_per_pixel = radius_px / RADIUS
        size = 2 * int(_RADII[-1]) + 5
        square = to_grey(square_about(rgb, centre_px, px_per_pixel, size)).astype(np.float32)
        fine = rays(square, np.full(2, (size - 1) / 2), _RADII, 8 * _ANGLES)
        grey = (np.roll(fine, 1, axis=1)[:, ::8] + fine[:, ::8] + fine[:, 1::8]) / 3
        x_px, y_px = ray_points(centre_px, _RADII * px_per_pixel, _ANGLES)
        height_px, width_px = rgb.shape[:2]
        visible = (x_px >= 0) & (x_px <= width_px - 1) & (y_px >= 0) & (y_px <= height_px - 1)
        return cls(cv2.GaussianBlur(grey, (1, 5), 0, sigmaY=0.7), visible, np.zeros(_ANGLES))

    @cached_property
    def slope(self) -> FloatArray:
        return np.abs(np.gradient(self.grey, axis=0)) * self.visible

    @cached_property
    def in_picture(self) -> BoolArray:
        return self.visible[np.searchsorted(_RADII, RADIUS)]

    @cached_property
    def steepness(self) -> float:
        """The usual slope of the wall's strongest edge, in grey levels a pixel."""
        return float(np.median(self.slope.max(axis=0)[self.in_picture]))

    @property
    def clutter(self) -> float:
        """The usual slope of what lies inside the wall, as a share of the wall's."""
        return float(self.slope[:16, self.in_picture].mean() / (self.steepness + 1e-6))

    @property
    def stands_out(self) -> bool:
        """Whether it is darker or lighter than both its sides, as the edge of a colony is not."""
        grey = self.grey[:, self.in_picture]
        sides = grey[[0, -1]]
        beyond = np.maximum(
            sides.min(axis=0) - grey.min(axis=0), grey.max(axis=0) - sides.max(axis=0)
        )
        return bool(np.median(beyond) > max(30, 0.5 * np.median(np.ptp(sides, axis=0))))

    @property
    def ovality(self) -> float:
        """How much the longest diameter exceeds the shortest, as a share of their mean."""
        return float(2 * np.hypot(*(2 * self.bend @ _HARMONICS[:, 3:] / _ANGLES)) / RADIUS)

    @cached_property
    def silhouette(self) -> FloatArray | None:
        """The `_HARMONICS` of the last strong edge; None unless that is a smooth outline."""
        edges = _peaks(self.slope, 0.25 * self.steepness)
        seen = edges.any(axis=0) & self.in_picture
        if seen.mean() < 0.6:
            return None
        radii, terms = _RADII[::-1][edges[::-1].argmax(axis=0)][seen], _HARMONICS[seen]
        misses = radii - np.median(radii)
        for tolerance in (16, 8, 4, 2, 2):
            weighted = terms.T / (1 + (misses / tolerance) ** 2) ** 2
            shape = np.linalg.solve(weighted @ terms + 1e-9 * np.eye(5), weighted @ radii)
            misses = radii - terms @ shape
        return shape if np.mean(np.abs(misses) < 2) > 0.7 else None

    def better_guess(self) -> FloatArray | None:
        """A first guess can cut across the lines of a thick wall, and lie well to one side."""
        if self.silhouette is not None:
            circle = self.silhouette[[1, 2, 0]]
        elif self.outer_radii is not None:
            circle = self.outer_circle(self.outer_radii)
        else:
            return None
        return circle if np.hypot(*circle[:2]) > 0.03 * RADIUS else None

    def rounded(self) -> "Wall":
        """The wall of a dish seen at a slant, bent to be straight; any other wall as it is."""
        shape = self.silhouette
        # Part of an outline fits a slight oval as well as it does a circle.
        least_oval = RADIUS * (0.008 if self.in_picture.mean() > 0.9 else 0.025)
        if shape is None or np.hypot(*shape[3:]) < least_oval:
            return self
        bend = _HARMONICS[:, 1:] @ shape[1:]
        columns, rows = np.meshgrid(np.arange(_ANGLES), np.arange(len(_RADII)))
        places = np.dstack([columns, rows + bend]).astype(np.float32)
        grey, visible = (
            cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for image in (self.grey, self.visible.astype(np.float32))
        )
        return Wall(grey, visible > 0.99, bend)

    @cached_property
    def outer_radii(self) -> FloatArray | None:
        """The outermost edge that goes round the dish, at each angle; None if there is none."""
        edges = self._on_circles(_peaks(self.slope, 0.15 * self.steepness))
        rows = len(_RADII) - 1 - edges[::-1].argmax(axis=0)
        columns = np.flatnonzero(edges.any(axis=0) & self.in_picture & (rows < len(_RADII) - 1))
        if len(columns) < 0.3 * _ANGLES:
            return None
        # Where the picture ends within the wall, the last edge seen is not the outermost.
        background_seen = self.visible[np.minimum(rows[columns] + 5, len(_RADII) - 1), columns]
        if background_seen.sum() > 0.2 * _ANGLES:
            columns = columns[background_seen]
        before, peak, after = (self.slope[rows[columns] + step, columns] for step in (-1, 0, 1))
        radii = _RADII[rows[columns]] + (after - before) / (2 * (2 * peak - before - after) + 1e-6)
        x, y, radius = fit_circle(radii[:, None] * _OUTWARD[columns], tolerance=2)
        aside = _OUTWARD @ (y, -x)
        return _OUTWARD @ (x, y) + np.sqrt(np.maximum(radius**2 - aside**2, 0))

    def outer_circle(self, outer_radii: FloatArray) -> FloatArray:
        """For an oval, the circle of the same area, so that areas come out right."""
        return fit_circle((outer_radii + self.bend)[:, None] * _OUTWARD, tolerance=RADIUS)

    def agar_circle(self, outer_radii: FloatArray) -> FloatArray:
        """The largest circle inside all the lines of the wall."""
        depth = _RADII[:, None] / outer_radii
        limits = np.where(self._lines(depth), _RADII[:, None], outer_radii - 2).min(axis=0)
        limits = np.minimum(limits, _running_median(self._end_of_haze(depth, limits), 11))
        # Beyond the picture, take the wall to be as thin as it is anywhere.
        thinnest = np.quantile((outer_radii - limits)[self.in_picture], 0.2)
        limits = np.where(self.in_picture, limits, np.minimum(limits, outer_radii - thinnest))
        points = (_running_median(limits, 3) + self.bend)[:, None] * _OUTWARD

        centre = np.zeros(2)
        grid = np.stack(np.meshgrid(*[np.arange(-6, 7)] * 2), axis=-1).reshape(-1, 1, 2)
        for step in (6, 1, 0.2):
            centres = centre + step * grid
            room = np.linalg.norm(points - centres, axis=2)
            # The spread settles which of several equally large circles it is.
            best = (room.min(axis=1) - 0.3 * room.std(axis=1)).argmax()
            centre, radius = centres[best, 0], room[best].min()
        return np.array([*centre, radius - 0.012 * outer_radii.mean()])

    def _lines(self, depth: FloatArray) -> BoolArray:
        """Marks that belong to the wall.

        A colony's front can be round and sharp too, but it is a step, whereas the wall shows as
        thin lines. Steps are therefore taken for wall only close to the outside.
        """
        thin = np.ones((7, 1))
        lines = np.maximum(
            cv2.morphologyEx(self.grey, cv2.MORPH_BLACKHAT, thin),
            cv2.morphologyEx(self.grey, cv2.MORPH_TOPHAT, thin),
        )
        pattern = float(np.median(lines[:12].max(axis=0)[self.in_picture]))
        lines *= self.visible & (depth > 0.71) & (depth < 0.975)
        plainest = float(np.median(lines.max(axis=0)[self.in_picture]))
        # The further in, the likelier a faint line is one of the colony's rings.
        least = np.where(
            depth > 0.88, max(1.5, 0.12 * plainest), max(5, 0.17 * plainest, 2 * pattern)
        )
        # A line of the wall has the same agar on either side, unlike the lip of a colony.
        sides = np.abs(np.roll(self.grey, 4, axis=0) - np.roll(self.grey, -4, axis=0))
        least = np.where(depth > 0.88, least, np.maximum(least, 0.5 * sides))
        steps = _peaks(self.slope, min(0.35 * self.steepness, 4)) & (depth > 0.89)
        marks = _peaks(lines, least)
        sure = self._on_circles(marks) | self._on_circles(steps)
        # A line seen at a slant leaves the wall on one side only, as an arc.
        arcs = self._on_circles(
            marks & (lines > sides) & (lines > max(0.17 * plainest, 2 * pattern)), share=0.32
        )
        joined = cv2.dilate((sure | arcs).astype(np.uint8), np.ones((3, 3)))
        pieces: Array = cv2.connectedComponents(np.tile(joined, 3))[1][:, _ANGLES : 2 * _ANGLES]
        return sure | (arcs & np.isin(pieces, pieces[sure]))

    def _end_of_haze(self, depth: FloatArray, limits: FloatArray) -> FloatArray:
        """`limits` moved in past a wall that is a broad, uneven glow, as under sealing film."""
        unlike_agar = self.grey - np.median(self.grey[:8])
        glow = float(np.median(unlike_agar[(depth > 0.86) & (depth < 0.97)]))
        if abs(glow) < 60:
            return limits
        range_nearby = cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, np.ones((5, 1)))
        hazy = (unlike_agar / glow > 0.45) & (range_nearby > 0.025 * abs(glow)) & (depth > 0.74)
        hazy |= _RADII[:, None] >= limits
        hazy = cv2.morphologyEx(hazy.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 5))) > 0
        return _RADII[::-1][hazy[::-1].argmin(axis=0)] + 1

    def _on_circles(self, marks: BoolArray, share: float = 0.7) -> BoolArray:
        """Those marks that lie on a circle which is marked along `share` of its visible length."""
        pad = np.abs(_SHIFTS).max()
        hits = _count_along_circles(cv2.dilate(marks.astype(np.uint8), _THREE_ROWS))
        offset, row = np.nonzero(hits >= share * self._visible_lengths)
        on_circle = np.zeros((len(_RADII) + 2 * pad, _ANGLES), np.uint8)
        on_circle[row[:, None] + _SHIFTS[offset] + pad, np.arange(_ANGLES)] = 1
        return marks & (cv2.dilate(on_circle[pad:-pad], _THREE_ROWS) > 0)

    @cached_property
    def _visible_lengths(self) -> FloatArray:
        return np.maximum(_count_along_circles(self.visible.astype(np.uint8)), 0.4 * _ANGLES)


def _count_along_circles(marks: Array) -> Array:
    """As (offset, radius)."""
    pad = np.abs(_SHIFTS).max()
    windows = sliding_window_view(np.pad(marks.T, ((0, 0), (pad, pad))), len(_RADII), axis=1)
    return windows[np.arange(_ANGLES), _SHIFTS + pad].sum(axis=1, dtype=np.uint8)


def _peaks(strength: FloatArray, threshold: float | FloatArray) -> BoolArray:
    return (strength > threshold) & (strength >= cv2.dilate(strength, _THREE_ROWS))


def _running_median(by_angle: FloatArray, width: int) -> FloatArray:
    wrapped = np.pad(by_angle, width // 2, mode="wrap")
    return np.median(sliding_window_view(wrapped, width), axis=1)
