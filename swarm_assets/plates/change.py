"""How much denser each part of a dish has become since its agar was bare."""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.alignment import Pose, rotation
from swarm_assets.plates.plate import VIEW_MARGIN, VIEW_SIZE, Plate

SIZE = VIEW_SIZE // 2

_BLACK_LEVEL = 15
_AXIS = np.linspace(-VIEW_MARGIN, VIEW_MARGIN, SIZE, dtype=np.float32)
_X, _Y = np.meshgrid(_AXIS, _AXIS)
_WALL = (np.hypot(_X, _Y) > 0.94) & (np.hypot(_X, _Y) < 1.03)
_PLANE_TERMS = np.stack([np.ones_like(_X), _X, _Y], axis=-1)


def shrink(view: FloatArray | BoolArray) -> FloatArray:
    return cv2.resize(view.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def log_light(plate: Plate) -> FloatArray:
    return np.log(shrink(plate.grey) + _BLACK_LEVEL)


def spot_centre(plate: Plate) -> FloatArray:
    """The inoculum's (x, y) in a shrunk view."""
    return (plate.dish.to_view(plate.centre_px) - 0.5) / 2


def disc(radius: int) -> FloatArray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


@dataclass(frozen=True, eq=False)
class Change:
    """One frame against the reference frame, as the dish lay in the reference frame.

    `density` is the gain in optical density, with the drift of the light taken out, and `noise`
    is how far bare agar strays from 0. `to_frame` maps these pixels to the frame's shrunk view.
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

    def __init__(self, plate: Plate, sign: float) -> None:
        self._sign = sign
        self._light = log_light(plate)
        self._centre = spot_centre(plate)
        self._agar = shrink(plate.agar)
        self._pose = Pose.of(plate)
        self._turn_rad = 0.0
        self._wall_drift = 0.0
        self._tilt = np.zeros(3)
        self._blotches = self._last = np.zeros((SIZE, SIZE), np.float32)
        self._ever_moved = False

    def compare(self, plate: Plate, grown: BoolArray) -> Change:
        """`grown` is the growth in the frame before, which says nothing about the light."""
        pose = Pose.of(plate)
        turned_rad = pose.turn_since_rad(self._pose)
        moved = bool(turned_rad) or pose.slid_since(self._pose)
        self._pose = pose
        self._turn_rad += turned_rad
        self._ever_moved |= moved
        turn = rotation(self._turn_rad)
        to_frame = np.column_stack([turn, spot_centre(plate) - turn @ self._centre])

        light = _pull(log_light(plate), to_frame)
        difference = self._sign * (light - self._light)
        shared = np.minimum(self._agar, _pull(shrink(plate.agar), to_frame)) > 0.99
        # A dish that has moved has its wall's shadow in another place.
        margin = disc(6 if self._ever_moved else 2)
        shared = cv2.erode(shared.astype(np.uint8), margin) > 0

        bare = shared & (cv2.dilate(grown.astype(np.uint8), disc(6)) == 0)
        # Blotches come from compression, drying agar and streaks in the lamp. The cap keeps a
        # film that thickens slowly from being learned away.
        cap = 0.02 if self._ever_moved else 0.005
        self._blotches = np.clip(self._blotches + 0.7 * bare * self._last, -cap, cap)

        wall_drift = self._drift_at_wall(difference, light)
        density = _smooth_within(difference - wall_drift - self._blotches, shared)
        leeway = 0.002 + 0.7 * abs(wall_drift - self._wall_drift) + 0.03 * moved
        self._wall_drift = wall_drift
        noise = self._level(density, bare, leeway, limit=0.03 + 0.7 * abs(wall_drift))
        noise = max(noise, 0.005 * moved, 0.0015 * self._ever_moved)
        self._last = density - _PLANE_TERMS @ self._tilt.astype(np.float32)
        return Change(self._last, noise, self._agar > 0, to_frame)

    def _drift_at_wall(self, difference: FloatArray, light: FloatArray) -> float:
        """Nothing grows on the wall, so it shows the light even when the agar is covered."""
        clipped = np.log(250 + _BLACK_LEVEL)
        unclipped = _WALL & (np.maximum(light, self._light) < clipped)
        return float(np.median(difference[unclipped])) if unclipped.any() else 0.0

    def _level(self, density: FloatArray, bare: BoolArray, leeway: float, limit: float) -> float:
        """Moves the plane of bare agar by at most `leeway`, and gives the noise about it.

        A front may cross most of the bare agar between two frames, so the plane follows only the
        least dense part, and may not move further than the wall makes likely.
        """
        chosen = np.flatnonzero(bare)[::11]
        if len(chosen) < 150:
            return 0.01 * self._ever_moved
        terms = _PLANE_TERMS.reshape(-1, 3)[chosen]
        values = density.ravel()[chosen] - terms @ self._tilt
        step = np.zeros(3)
        kept = np.ones(len(values), bool)
        for round_ in range(6):
            weighted = terms.T * kept
            stiffness = np.diag([1e-6, 0.01, 0.01]) * (kept.sum() + 1)
            step = np.linalg.solve(weighted @ terms + stiffness, weighted @ values)
            step[1:] = np.clip(step[1:], -leeway, leeway)
            misses = values - terms @ step
            low, middle = (
                np.quantile(misses, [0.1, 0.35])
                if round_ < 3
                else np.quantile(misses[kept], [0.16, 0.5])
            )
            spread = float(middle - low)
            kept = misses < middle + max(2 * spread, 0.003)
        if step[0] > leeway:
            # All of it has thickened, and its unevenness is the colony's.
            return min(spread, 0.25 * leeway)
        self._tilt += step
        self._tilt[0] = min(self._tilt[0], limit)
        return spread


def _pull(image: FloatArray, to_frame: FloatArray) -> FloatArray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        image, to_frame, (SIZE, SIZE), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def _smooth_within(image: FloatArray, known: BoolArray) -> FloatArray:
    """Blurred, with each pixel outside `known` first given the nearest value inside."""
    if not known.any():
        return np.zeros_like(image)
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return cv2.GaussianBlur(image[known][nearest - 1], (7, 7), 1.2)
