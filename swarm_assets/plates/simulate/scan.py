"""Whole scans of one dish or several, with what is really in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.simulate.growth import Growth, grow
from swarm_assets.plates.simulate.look import AGAR_SHARE_OF_DISH, Look, capture, paint_dish

_TILE_PER_DISH = 1.08


@dataclass(frozen=True, eq=False)
class Truth:
    """One dish as drawn. `colony` is a mask whose first pixel lies at `corner_px` in the scan."""

    dish: Dish
    inoculum: Inoculum
    px_per_cm: float
    colony: BoolArray
    corner_px: tuple[int, int]
    edges_px: FloatArray

    @property
    def colony_area_cm2(self) -> float:
        return float(self.colony.sum() / self.px_per_cm**2)

    @property
    def ring_widths_cm(self) -> FloatArray:
        """Mean width of every terrace, the rim notwithstanding."""
        radii_px = np.r_[self.inoculum.radius_px, self.edges_px.mean(axis=1)]
        return np.diff(radii_px) / self.px_per_cm

    def segmentation(self, plate: Plate) -> Segmentation:
        """What a perfect segmenter would say about this dish, cut out as `plate`."""
        step = plate.dish.px_per_view_pixel
        x, y = plate.dish.to_scan(np.zeros(2)) - self.corner_px
        share = cv2.warpAffine(
            self.colony.astype(np.float32),
            np.array([[step, 0, x], [0, step, y]]),
            (VIEW_SIZE, VIEW_SIZE),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        shift_px = np.array([self.inoculum.x_px, self.inoculum.y_px]) - plate.centre_px
        boundaries = [
            plate.trace_px(plate.points_px(edge_px) + shift_px) for edge_px in self.edges_px
        ]
        return Segmentation.within_agar(
            plate, share >= 0.5, np.reshape(boundaries, (-1, POLAR_ANGLES))
        )


@dataclass(frozen=True, eq=False)
class Scan:
    """An RGB picture and its dishes, in reading order."""

    image: ByteArray
    truths: tuple[Truth, ...]

    @property
    def truth(self) -> Truth:
        """The only dish."""
        (truth,) = self.truths
        return truth


def draw_plate(growth: Growth | None = None, look: Look | None = None, *, seed: int = 0) -> Scan:
    """A scan of one dish."""
    return draw_bed([growth or Growth()], look, columns=1, seed=seed)


def draw_bed(
    growths: Sequence[Growth | None],
    look: Look | None = None,
    *,
    columns: int = 2,
    shift_px: tuple[int, int] = (0, 0),
    seed: int = 0,
    frame: int = 0,
) -> Scan:
    """A scanner bed, with None for an empty place.

    `shift_px` slides every dish, off the edge if far enough. `frame` changes only the noise.
    """
    look = look or Look()
    tile_px = round(2 * _TILE_PER_DISH * look.outer_radius_px)
    rows = -(-len(growths) // columns)
    pad = max(map(abs, shift_px))
    bed_shape = (rows * tile_px + 2 * pad, columns * tile_px + 2 * pad, 3)
    bed = np.full(bed_shape, look.background, np.float32)
    truths = []
    for place, growth in enumerate(growths):
        if growth is None:
            continue
        x, y = place % columns * tile_px + shift_px[0], place // columns * tile_px + shift_px[1]
        tile, truth = _draw_tile(growth, look, tile_px, (x, y), 1000 * seed + place)
        bed[y + pad : y + pad + tile_px, x + pad : x + pad + tile_px] = tile
        truths.append(truth)
    seen = np.ascontiguousarray(bed[pad : bed_shape[0] - pad, pad : bed_shape[1] - pad])
    return Scan(capture(seen, look, np.random.default_rng([seed, frame])), tuple(truths))


def _draw_tile(
    growth: Growth, look: Look, tile_px: int, corner_px: tuple[int, int], seed: int
) -> tuple[FloatArray, Truth]:
    middle_px = (tile_px - 1) / 2
    axis_cm = (np.arange(tile_px, dtype=np.float32) - middle_px) / look.px_per_cm
    x_cm, y_cm = np.meshgrid(axis_cm, axis_cm)
    across_cm, down_cm = map(float, growth.offset_cm)
    colony = grow(growth, x_cm - across_cm, y_cm - down_cm, seed)
    radius = np.hypot(x_cm, y_cm) / np.float32(look.dish_mm / 20)
    tile = paint_dish(look, colony.density, radius, np.random.default_rng(seed))

    x_px, y_px = corner_px[0] + middle_px, corner_px[1] + middle_px
    outer_px = look.outer_radius_px
    return tile, Truth(
        Dish(x_px, y_px, outer_px, x_px, y_px, AGAR_SHARE_OF_DISH * outer_px),
        Inoculum(
            x_px + across_cm * look.px_per_cm,
            y_px + down_cm * look.px_per_cm,
            growth.spot_radius_cm * look.px_per_cm,
        ),
        look.px_per_cm,
        colony.mask & (radius < AGAR_SHARE_OF_DISH),
        corner_px,
        colony.edges_cm * look.px_per_cm,
    )
