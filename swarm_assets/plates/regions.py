"""The patch that a click means: what looks like the place clicked, as far as a clear edge."""

from collections.abc import Iterator

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray
from swarm_assets.plates.morphology import disc, widened
from swarm_assets.plates.outline import outlines
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.territories import piece_at

_SMALLEST_PIXELS = 20
# An edge is this many times as steep as the usual slope of the dish.
_CLEAR_EDGE = 2.0
_LEVELS = 14


def patch_at(plate: Plate, pixel: tuple[int, int], within: BoolArray) -> BoolArray | None:
    """The part of the view mask `within` about a (row, column); None if no edge sets it off."""
    look = cv2.GaussianBlur(
        cv2.cvtColor(plate.colour.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), (0, 0), 1.2
    )
    across, down = (cv2.Sobel(look, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))
    slope = np.sqrt(cv2.transform(across**2 + down**2, np.ones((1, 3))))
    usual = float(np.median(slope[plate.agar][::7])) + 0.3
    # The wall, and the growth that is known, end any patch; that is no sign of the right one.
    open_ground = ~widened(~within, 4) & ~widened(~plate.agar, 12)
    scored = []
    for patch in _patches(plate, pixel, within, look, slope):
        size = np.count_nonzero(patch)
        if size >= _SMALLEST_PIXELS:
            columns, rows = np.concatenate(outlines(patch)).astype(int).T
            edge = slope[rows, columns][open_ground[rows, columns]]
            if edge.size > 0.25 * rows.size:
                scored.append((float(np.quantile(edge, 0.3)) / usual, size, patch))
    least = max(_CLEAR_EDGE, 0.7 * max((score for score, *_ in scored), default=0))
    clear = [entry for entry in scored if entry[0] >= least]
    if not clear:
        return None
    # The outermost clear edge, since a spot or a terrace has one too; then the best fit to it.
    largest = max(size for _, size, _ in clear)
    *_, best = max((entry for entry in clear if entry[1] > 0.7 * largest), key=lambda e: e[0])
    return _without_small_holes(best) & within


def _patches(
    plate: Plate, pixel: tuple[int, int], within: BoolArray, look: Array, slope: Array
) -> Iterator[BoolArray]:
    """What is like the pixel and joined to it: by colour, by texture and by the growth map."""

    def up_to(unlike: Array, limits: Array, leeway: float) -> Iterator[BoolArray]:
        for limit in limits:
            alike = ((unlike <= limit) & within).view(np.uint8)
            patch = piece_at(cv2.morphologyEx(alike, cv2.MORPH_OPEN, disc(1)).view(bool), pixel)
            # A patch that is mostly unlike the pixel has leaked into the agar.
            inside = np.abs(unlike[::2, ::2][patch[::2, ::2]])
            if inside.size and np.median(inside) < leeway * limit:
                yield patch

    colour = np.sqrt(cv2.transform((look - look[pixel]) ** 2, np.ones((1, 3))))
    yield from up_to(colour, np.geomspace(0.7, 45, _LEVELS), 0.8)
    # A colony's centre and front may differ more than its front and the agar, but in one direction.
    maps = [look[..., 0], look[..., 2], cv2.blur(slope, (9, 9))]
    maps += [] if plate.growth is None else [plate.growth[..., 0].astype(np.float32)]
    for values in maps:
        for unlike in (values - values[pixel], values[pixel] - values):
            end = np.quantile(unlike[plate.agar][::7], 0.97)
            yield from up_to(unlike, np.linspace(0, end, 7)[1:-1], 1.5)


def _without_small_holes(patch: BoolArray) -> BoolArray:
    _, gaps, boxes, _ = cv2.connectedComponentsWithStats((~patch).view(np.uint8), connectivity=4)
    is_hole = boxes[:, cv2.CC_STAT_AREA] < 0.25 * np.count_nonzero(patch)
    return patch | is_hole[gaps.astype(np.intp)]
