"""Finding a dish again in its picture after that was turned, mirrored, resized or saved again."""

from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, TypeVar

import cv2
import numpy as np

from swarm_assets.arrays import Array, ByteArray, FloatArray
from swarm_assets.plates.alignment import Pose, rotation
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate

_SIZE = VIEW_SIZE // 4
_MARGIN = np.ones((5, 5), np.uint8)
_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
# The likeness that is enough, and enough more than any other dish's. Other dishes reach 0.25.
_ALIKE, _LEAD = 0.5, 0.2
# Compression and resampling change a picture less than this; an hour's growth, more.
_SAME_LEVELS, _SAME_SHARE = 3, 0.99
Shape = TypeVar("Shape")


@dataclass(frozen=True)
class Move:
    """From scan points of one picture to those of the `index`th dish's.

    `change` is the grey levels by which the two differ, but for a hundredth of the agar.
    """

    index: int
    matrix: FloatArray
    offset_px: FloatArray
    change: float

    @property
    def is_exact(self) -> bool:
        """Whether the two show the same moment in the same tones, so that outlines still fit."""
        return self.change < _SAME_LEVELS

    @property
    def zoom(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.matrix))))

    @property
    def is_upright(self) -> bool:
        """Neither mirrored nor turned far enough to change what comes first in reading order."""
        return bool(np.diag(self.matrix).min() > 0.95 * self.zoom)

    def of(self, shape: Shape) -> Shape:
        """Points, a dish or an inoculum, or the tuples and dataclasses that hold them."""
        return self._moved(shape)

    def _moved(self, shape: Any) -> Any:
        if isinstance(shape, np.ndarray):
            return shape @ self.matrix.T + self.offset_px
        if isinstance(shape, tuple):
            return tuple(map(self._moved, shape))
        if isinstance(shape, Inoculum):
            x_px, y_px = self._moved(np.array([shape.x_px, shape.y_px])).tolist()
            return Inoculum(x_px, y_px, self.zoom * shape.radius_px)
        if isinstance(shape, Dish):
            wall, agar = self._moved(np.array([shape.centre_px, shape.agar_centre_px])).tolist()
            along = self.matrix @ shape.axes[0]
            turn_deg = np.degrees(np.arctan2(along[1], along[0])) % 180
            return replace(
                shape,
                **dict(zip(("x_px", "y_px", "agar_x_px", "agar_y_px"), wall + agar, strict=True)),
                outer_radius_px=self.zoom * shape.outer_radius_px,
                agar_radius_px=self.zoom * shape.agar_radius_px,
                turn_deg=0.0 if shape.is_round and shape.aspect == 1 else float(turn_deg),
            )
        if is_dataclass(shape) and not isinstance(shape, type):
            return replace(shape, **{name: self._moved(v) for name, v in vars(shape).items()})
        return shape


def find_again(plate: Plate, among: Sequence[Plate]) -> Move | None:
    """The move to the one that is this very dish, if one clearly is."""
    ways = {1: Pose.of(plate), -1: Pose.of(replace(plate, grey=plate.grey[::-1].copy()))}
    poses = [Pose.of(other) for other in among]
    matches = sorted(
        (*max((pose.likeness(way), mirror) for mirror, way in ways.items()), index)
        for index, pose in enumerate(poses)
    )
    *_, (runner_up, _, _), (likeness, mirror, index) = (0.0, 1, 0), (0.0, 1, 0), *matches
    if likeness < max(_ALIKE, runner_up + _LEAD):
        return None
    other, centre = among[index], np.full(2, (_SIZE - 1) / 2)
    turn = rotation(poses[index].turn_since_rad(ways[mirror]))
    linear = turn * [1, mirror] * plate.dish.extent / other.dish.extent
    warp: Any = np.column_stack([linear, centre - linear @ centre]).astype(np.float32)
    before, after = _small(plate.grey), _small(other.grey)
    inside = cv2.erode(_small(255 * other.agar.astype(np.uint8)).astype(np.uint8) // 250, _MARGIN)
    try:
        # Two fits of one dish differ a little.
        _, warp = cv2.findTransformECC(before, after, warp, cv2.MOTION_AFFINE, _STEPS, inside, 1)
    except cv2.error:
        return None
    change = np.abs(cv2.warpAffine(before, warp, (_SIZE, _SIZE)) - after)[inside > 0]
    corners = np.array([[0.0, 0], [_SIZE, 0], [0, _SIZE]])
    start_px = _in_scan(plate.dish, corners)
    end_px = _in_scan(other.dish, corners @ warp[:, :2].T + warp[:, 2])
    affine = np.linalg.solve(np.column_stack([start_px, np.ones(3)]), end_px)
    return Move(index, affine[:2].T, affine[2], float(np.quantile(change, _SAME_SHARE)))


def _small(view: ByteArray) -> Array:
    small = cv2.resize(view.astype(np.float32), (_SIZE, _SIZE), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), 1.2)


def _in_scan(dish: Dish, points: FloatArray) -> FloatArray:
    return dish.to_scan((points + 0.5) * VIEW_SIZE / _SIZE - 0.5)
