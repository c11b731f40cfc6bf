"""How much denser each part of a dish has become since its agar was bare.

Images here are views shrunk to `SIZE`. Densities are differences in grey over `GREY_PER_DENSITY`:
optical densities on pale agar, and one grey level is 0.004 whatever the agar.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.alignment import Pose, rotation
from swarm_assets.plates.morphology import disc, widened
from swarm_assets.plates.plate import VIEW_MARGIN, VIEW_SIZE, Dish, Inoculum, Plate

SIZE = VIEW_SIZE // 2
GREY_PER_DENSITY = 235

_TOO_DARK = 30
_CLIPPED = 250
_AXIS = np.linspace(-VIEW_MARGIN, VIEW_MARGIN, SIZE, dtype=np.float32)
_X, _Y = np.meshgrid(_AXIS, _AXIS)
_ROUND_WALL = (np.hypot(_X, _Y) > 0.94) & (np.hypot(_X, _Y) < 1.03)
_PLANE_TERMS = np.stack([np.ones_like(_X), _X, _Y], axis=-1)


def shrink(view: Array) -> Array:
    return cv2.resize(view.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def spot_centre(plate: Plate, spot: Inoculum | None = None) -> FloatArray:
    """The (x, y) of a spot, or of the plate's inoculum, in a shrunk view."""
    spot = spot or plate.inoculum
    return (plate.dish.to_view(np.array([spot.x_px, spot.y_px])) - 0.5) / 2


def _wall(dish: Dish) -> BoolArray:
    if dish.is_round:
        return _ROUND_WALL
    wall = np.zeros((SIZE, SIZE), np.uint8)
    cv2.polylines(wall, [np.rint(dish.to_view(dish.outline_px()) / 2).astype(np.int32)], True, 1, 7)
    return wall > 0


@dataclass(frozen=True, eq=False)
class Change:
    """One frame against the reference frame, as the dish lay in the reference frame.

    `density` is what has been gained, with the drift of the light taken out, and `noise` is how
    far bare agar strays from 0. `to_frame` maps these pixels to the frame's own shrunk view.
    """

    density: FloatArray
    noise: float
    agar: BoolArray
    to_frame: FloatArray

    def from_view(self, view: BoolArray) -> BoolArray:
        return _pull(shrink(view), self.to_frame) > 0.5

    def to_view(self, mask: BoolArray) -> BoolArray:
        soft = cv2.GaussianBlur(mask.astype(np.float32), (5, 5), 0.8)
        to_view = 2 * self.to_frame + [[0, 0, 0.5], [0, 0, 0.5]]
        return cv2.warpAffine(soft, to_view, (VIEW_SIZE, VIEW_SIZE)) > 0.5


class Reference:
    """Compares later frames, in time order, with one frame. `sign` is -1 where growth is dark."""

    def __init__(self, plate: Plate, sign: float, *, is_fresh: bool = False) -> None:
        self._sign = sign
        self._wall = _wall(plate.dish)
        self._extent = plate.dish.extent
        self._grey = shrink(plate.grey)
        self._centre = spot_centre(plate)
        self._agar = shrink(plate.agar) > 0.99
        # Ink and dust hide the agar, and never line up again exactly.
        contrast = cv2.morphologyEx(self._grey, cv2.MORPH_GRADIENT, disc(1))
        self._marks = contrast > max(8, 5 * np.median(contrast[self._agar]))
        self._pose = Pose.of(plate)
        self._turn_rad = 0.0
        self._exposure = 0.0
        # The agar of a dish fresh from the bench is still drying, which can shift all of it.
        self._settling = 0.005 * is_fresh
        self._plane = np.zeros(3, np.float32)
        self._blotches = self._last = np.zeros((SIZE, SIZE), np.float32)
        self._ever_moved = False

    def compare(self, plate: Plate, grown: BoolArray) -> Change:
        """`grown` is the growth in the frame before, which says nothing about the light."""
        moved = self._follow(Pose.of(plate))
        turn = rotation(self._turn_rad) * (self._extent / plate.dish.extent)
        to_frame = np.column_stack([turn, spot_centre(plate) - turn @ self._centre])
        grey = _pull(shrink(plate.grey), to_frame)
        shared = self._agar & (_pull(shrink(plate.agar), to_frame) > 0.99)
        # A dish that has moved has its wall's shadow in another place.
        shared = ~widened(~shared, 4 if self._ever_moved else 1)
        shared &= ~widened(self._marks, 2 if self._ever_moved else 1)
        bare = shared & ~widened(grown, 6)

        # Blotches come from compression, drying agar and streaks in the lamp. The cap keeps a
        # film that thickens slowly from being learned away.
        cap = 0.02 if self._ever_moved else 0.005
        self._blotches = np.clip(self._blotches + np.float32(0.7) * bare * self._last, -cap, cap)

        exposure = self._exposure_at_wall(grey)
        gained = self._sign * (grey * np.float32(np.exp(-exposure)) - self._grey) / GREY_PER_DENSITY
        density = _smooth_within(gained - self._blotches, shared)
        # Rounding alone can move all of an even agar by one grey level.
        leeway = 0.005 + 0.7 * abs(exposure - self._exposure) + 0.03 * moved
        leeway, self._settling = leeway + self._settling, 0.0
        self._exposure = exposure
        noise = self._level(density, bare, leeway, limit=0.03 + 0.7 * abs(exposure))
        noise = max(noise, 0.005 * moved, 0.0015 * self._ever_moved)
        self._last = density - _PLANE_TERMS @ self._plane
        return Change(self._last, noise, self._agar, to_frame)

    def mist_cleared(self, plate: Plate) -> bool:
        """Whether most of the agar is less dense in a later frame."""
        grey = shrink(plate.grey)
        exposure = self._exposure_at_wall(grey)
        gained = self._sign * (grey * np.exp(-exposure) - self._grey) / GREY_PER_DENSITY
        # A change of white balance is not quite the same on the agar as on the wall.
        return bool(np.median(gained[self._agar]) < -0.008 - 0.3 * abs(exposure))

    def _follow(self, pose: Pose) -> bool:
        """Whether the dish has moved since the frame before."""
        turned_rad = pose.turn_since_rad(self._pose)
        moved = bool(turned_rad) or pose.slid_since(self._pose)
        self._pose = pose
        self._turn_rad += turned_rad
        self._ever_moved |= moved
        return moved

    def _exposure_at_wall(self, grey: FloatArray) -> float:
        """The log gain in light. Nothing grows on the wall, so it tells even on a covered plate."""
        now, then = grey[self._wall], self._grey[self._wall]
        usable = (np.maximum(now, then) < _CLIPPED) & (np.minimum(now, then) > _TOO_DARK)
        return float(np.log(np.median(now[usable] / then[usable]))) if usable.any() else 0.0

    def _level(self, density: FloatArray, bare: BoolArray, leeway: float, limit: float) -> float:
        """Moves the plane of bare agar, and gives the noise about it.

        A front may cross most of the bare agar between two frames. So the plane may rise by only
        `leeway` at a time, and `limit` in all: as much as the wall makes likely.
        """
        chosen = np.flatnonzero(bare)[::11]
        if len(chosen) < 150:
            return 0.01 * self._ever_moved
        terms = _PLANE_TERMS.reshape(-1, 3)[chosen]
        step, noise = _fit_floor(terms, density.ravel()[chosen] - terms @ self._plane, leeway)
        if step[0] > leeway:
            # All of it has thickened, and its unevenness is the colony's.
            return min(noise, 0.25 * leeway)
        self._plane += step
        self._plane[0] = min(self._plane[0], limit)
        return noise


def _fit_floor(terms: FloatArray, values: FloatArray, steepest: float) -> tuple[FloatArray, float]:
    """A plane through the lower values, which are bare agar, and their spread."""
    kept = np.ones(len(values), bool)
    for is_rough in (True, True, True, False, False, False):
        weighted = terms.T * kept
        stiffness = np.diag([1e-6, 0.01, 0.01]) * (kept.sum() + 1)
        plane = np.linalg.solve(weighted @ terms + stiffness, weighted @ values)
        plane[1:] = np.clip(plane[1:], -steepest, steepest)
        misses = values - terms @ plane
        if is_rough:
            low, middle = np.quantile(misses, [0.1, 0.35])
        else:
            low, middle = np.quantile(misses[kept], [0.16, 0.5])
        kept = misses < middle + max(2 * (middle - low), 0.003)
    return plane, float(middle - low)


def _pull(image: FloatArray, to_frame: FloatArray) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        image, to_frame, (SIZE, SIZE), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def _smooth_within(image: FloatArray, known: BoolArray) -> Array:
    """Blurred, with each pixel outside `known` first given the nearest value inside."""
    if not known.any():
        return np.zeros_like(image)
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return cv2.GaussianBlur(image[known][nearest.astype(np.intp) - 1], (7, 7), 1.2)
