"""From a network's maps of vessels and agar to round dishes, rectangles and wells."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.circles import fit_circle
from swarm_assets.plates.plate import Dish

LENGTH_UNSEEN = "the plate runs out of the picture, so its length is unsure"

_LEAST_AREA_SHARE = 0.003
_LEAST_SURE = 0.8
_FEWEST_POINTS = 24
# A camera a little to one side squeezes a dish less than this, and the fit cannot tell.
_ROUND_ENOUGH = 0.985
_THINNEST_WALL = 0.004


@dataclass(frozen=True)
class Square:
    """A square of a picture. The matrix `slant` turns an offset in it into one in the scan."""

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


def fit_vessels(
    square: Square, vessel: FloatArray, agar: FloatArray, seen: BoolArray
) -> list[Dish]:
    """The vessels in two maps of probability, largest first. `seen` is of the same size."""
    # Dishes may touch, but their agar does not.
    pools: Array = ((agar > 0.5) & (vessel > 0.5) & seen).astype(np.uint8)
    pools = cv2.morphologyEx(pools, cv2.MORPH_OPEN, np.ones((3, 3)))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(pools, connectivity=4)
    sizes = boxes[:, cv2.CC_STAT_AREA]
    kept = [
        label
        for label in sorted(range(1, count), key=lambda label: -sizes[label])
        if sizes[label] > _LEAST_AREA_SHARE * vessel.size
        and vessel[labels == label].mean() > _LEAST_SURE
    ]
    if not kept:
        return []
    is_kept = np.isin(labels, kept)
    _, nearest = cv2.distanceTransformWithLabels(
        (~is_kept).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    owners = labels[is_kept][nearest.astype(np.intp) - 1]
    inner = cv2.erode(seen.astype(np.uint8), np.ones((3, 3)), borderValue=(0,)) > 0
    dishes: list[Dish] = []
    for label in kept:
        wall_px, agar_px = (
            square.to_scan(_edge_points(share, (owners == label), inner), len(vessel))
            for share in (vessel, np.minimum(agar, vessel))
        )
        pool_px = square.to_scan(
            cv2.convexHull(cv2.findNonZero((labels == label).astype(np.uint8)))[:, 0], len(vessel)
        )
        dish = _fit(wall_px, agar_px, pool_px, square.side_px / len(vessel))
        if dish and not any(holds(other, dish.centre_px) for other in dishes):
            dishes.append(dish)
    return dishes


def holds(dish: Dish, point_px: FloatArray) -> bool:
    return bool(dish.is_agar(*dish.unslanted(point_px - dish.agar_centre_px)))


def _edge_points(share: FloatArray, own: BoolArray, inner: BoolArray) -> FloatArray:
    """Where a vessel's outline crosses a half, between pixels; not along the picture's edge."""
    outlines, _ = cv2.findContours(
        ((share > 0.5) & own).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    on_outline = np.zeros(share.shape, np.uint8)
    cv2.drawContours(on_outline, [max(outlines, key=cv2.contourArea)], 0, (1,))
    rows, columns = np.nonzero((on_outline > 0) & inner)
    points = []
    for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        here, beyond = share[rows, columns], share[rows + down, columns + across]
        part = (here - 0.5) / np.maximum(here - beyond, 1e-6)
        points.append(np.column_stack([columns + part * across, rows + part * down])[beyond <= 0.5])
    return np.concatenate(points)


def _fit(
    wall_px: FloatArray, agar_px: FloatArray, pool_px: FloatArray, pixel_px: float
) -> Dish | None:
    # A picture cropped to the agar shows little of the outer wall.
    outline_px = wall_px if len(wall_px) > 0.3 * len(agar_px) else agar_px
    if len(outline_px) < _FEWEST_POINTS:
        return None
    round_dish, round_miss_px = _fit_round(outline_px, pixel_px)
    box, box_miss_px = _fit_rectangle(outline_px, pool_px)
    if box_miss_px < round_miss_px or round_dish.outer_radius_px > 1.6 * box.outer_radius_px:
        return _with_rectangular_agar(box, agar_px, pool_px)
    if len(agar_px) < _FEWEST_POINTS:
        return round_dish
    *offset_px, radius_px = fit_circle(
        round_dish.unslanted(agar_px - round_dish.centre_px), pixel_px
    )
    room_px = (1 - _THINNEST_WALL) * round_dish.outer_radius_px
    if np.hypot(*offset_px) > 0.2 * room_px:
        return round_dish
    x_px, y_px = (round_dish.centre_px + offset_px @ round_dish.slant).tolist()
    return replace(
        round_dish, agar_x_px=x_px, agar_y_px=y_px, agar_radius_px=float(min(radius_px, room_px))
    )


def _fit_round(points_px: FloatArray, pixel_px: float) -> tuple[Dish, float]:
    """A circle or, if that fits clearly worse, an ellipse; and how far off its worse points are."""

    def misses_px(dish: Dish) -> FloatArray:
        return np.abs(
            np.hypot(*dish.unslanted(points_px - dish.centre_px).T) - dish.outer_radius_px
        )

    x_px, y_px, radius_px = fit_circle(points_px, pixel_px).tolist()
    circle = best = Dish(x_px, y_px, radius_px, x_px, y_px, (1 - _THINNEST_WALL) * radius_px)
    near = np.ones(len(points_px), bool)
    for _ in range(3):
        (x_px, y_px), sides_px, turn_deg = cv2.fitEllipseDirect(points_px[near].astype(np.float32))
        if not 0.4 < min(sides_px) / (max(sides_px) + 1e-9) < _ROUND_ENOUGH:
            best = circle
            break
        radius_px = float(np.sqrt(np.prod(sides_px))) / 2
        turn_deg = (turn_deg + 90 * (sides_px[1] > sides_px[0])) % 180
        agar = x_px, y_px, (1 - _THINNEST_WALL) * radius_px
        best = Dish(
            x_px, y_px, radius_px, *agar, aspect=min(sides_px) / max(sides_px), turn_deg=turn_deg
        )
        near = misses_px(best) <= max(pixel_px, float(np.quantile(misses_px(best), 0.8)))
    # Part of an outline fits an ellipse better than a circle, whatever the dish is.
    turns = np.angle((points_px - best.centre_px) @ np.array([1, 1j]))
    is_whole = np.count_nonzero(np.histogram(turns, 24, (-np.pi, np.pi))[0]) >= 18
    round_miss_px, oval_miss_px = (
        float(np.quantile(misses_px(each), 0.75)) for each in (circle, best)
    )
    return (
        (best, oval_miss_px)
        if is_whole and oval_miss_px < 0.6 * round_miss_px
        else (circle, round_miss_px)
    )


def _fit_rectangle(points_px: FloatArray, pool_px: FloatArray) -> tuple[Dish, float]:
    turn_deg = cv2.minAreaRect(np.vstack([points_px, pool_px]).astype(np.float32))[2]
    axes = Dish(0, 0, 0, 0, 0, 0, turn_deg=turn_deg).axes
    sides_px, is_seen = _sides_px(points_px @ axes.T, pool_px @ axes.T)
    misses_px = np.abs((points_px @ axes.T)[:, None] - sides_px).min(axis=(1, 2))
    lengths_px = sides_px[1] - sides_px[0]
    # A plate that runs out of the picture is square, unless more than that of it shows.
    width_px = (lengths_px * is_seen.all(axis=0)).max()
    flags = () if 1.03 * width_px >= lengths_px.max() else (LENGTH_UNSEEN,)
    long_px, short_px = float(lengths_px.max()), float(lengths_px.min())
    x_px, y_px = (sides_px.mean(axis=0) @ axes).tolist()
    box = float(x_px), float(y_px), long_px / 2
    turn_deg = (turn_deg + 90 * int(lengths_px.argmax())) % 180
    dish = Dish(*box, *box, flags, "square", short_px / long_px, turn_deg, short_px / long_px)
    return dish, float(np.quantile(misses_px, 0.75))


def _sides_px(points_px: FloatArray, pool_px: FloatArray) -> tuple[FloatArray, BoolArray]:
    """([low, high], axis) of an upright rectangle, and which of those sides were seen."""
    both_px = np.vstack([points_px, pool_px])
    sides_px = np.array([both_px.min(axis=0), both_px.max(axis=0)])
    middle_px, half_px = sides_px.mean(axis=0), np.ptp(sides_px, axis=0) / 2
    places = (points_px - middle_px) / half_px
    is_seen = np.zeros((2, 2), bool)
    for end, axis in np.ndindex(2, 2):
        on_side = ((2 * end - 1) * places[:, axis] > 0.8) & (np.abs(places[:, 1 - axis]) < 0.7)
        if on_side.sum() > len(places) / 30:
            sides_px[end, axis], is_seen[end, axis] = np.median(points_px[on_side, axis]), True
    return sides_px, is_seen


def _with_rectangular_agar(dish: Dish, points_px: FloatArray, pool_px: FloatArray) -> Dish:
    sides_px, _ = _sides_px(points_px @ dish.axes.T, pool_px @ dish.axes.T)
    long_px, short_px = (sides_px[1] - sides_px[0]).tolist()
    x_px, y_px = (sides_px.mean(axis=0) @ dish.axes).tolist()
    return replace(
        dish,
        agar_x_px=x_px,
        agar_y_px=y_px,
        agar_radius_px=long_px / 2,
        agar_aspect=short_px / long_px,
    )
