"""Counting the ends of a colony's tendrils. See docs/measuring.md."""

from collections.abc import Iterator

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.outline import outlines
from swarm_assets.plates.territories import box_about

# A tip sticks out by this share of the colony's reach, and of its own width.
TIP_OF_REACH = 0.04
TIP_OF_WIDTH = 0.5
# Unless one sticks out by this share of the reach, and by its width, the edge is only ragged.
TENDRIL_OF_REACH = 0.3
# A stubby tendril on a disc leaves a bay of 0.2 of the radius beside it.
_SHALLOWEST_BAY = 0.12
_LEAST_PIXELS = 3


def count_tips(mask: BoolArray) -> int:
    """Of the piece of a mask that holds its deepest point."""
    mask = np.pad(mask[box_about(mask)], 1)
    if not _has_deep_bay(mask):
        return 0
    from skimage.graph import MCP_Geometric

    column, row = cv2.minMaxLoc(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3))[3]
    way, _ = MCP_Geometric(np.where(mask, 1.0, -1.0)).find_costs([(row, column)])
    piece = np.isfinite(way)
    reach = way[piece].max()
    least = max(TIP_OF_REACH * reach, _LEAST_PIXELS)
    # Tendrils that touch can shut another in, whose tip is then on the edge of a hole.
    edges, _ = cv2.findContours(piece.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    ends = [end for edge in edges for end in _ends(edge[:, 0], way, least)]
    is_tendril = any(
        (out >= np.maximum(TENDRIL_OF_REACH * reach, wide)).any() for out, wide in ends
    )
    is_tip = [(out >= np.maximum(least, TIP_OF_WIDTH * wide)).any() for out, wide in ends]
    return int(sum(is_tip)) if is_tendril else 0


def _has_deep_bay(mask: BoolArray) -> bool:
    """A quick test that spares round and fringed colonies the search."""
    if not mask.any():
        return False
    hull = np.zeros(mask.shape, np.uint8)
    edges = np.concatenate(outlines(mask)).astype(np.int32)
    cv2.fillConvexPoly(hull, cv2.convexHull(edges), 1)
    depth = cv2.distanceTransform(hull, cv2.DIST_L2, 3)
    return bool(depth[edges[:, 1], edges[:, 0]].max() > _SHALLOWEST_BAY * depth.max() + 2)


def _ends(edge: Array, way: FloatArray, least: float) -> Iterator[tuple[FloatArray, FloatArray]]:
    """For each end along a line of (x, y) pixels: lengths at which to cut it off, and its widths.

    `way` is the distance from the colony's middle, through growth.
    """
    start = int(way[edge[:, 1], edge[:, 0]].argmin())
    edge = np.concatenate([edge[start:], edge[: start + 1]])
    out = way[edge[:, 1], edge[:, 0]]
    for peak in np.flatnonzero((out[1:-1] > out[:-2]) & (out[1:-1] >= out[2:])) + 1:
        # Each side runs until the line gets further out again, which is on another tip.
        back, on = out[peak] - out[peak::-1], out[peak] - out[peak:]
        back = back[: 1 + np.append(back[1:] <= 0, True).argmax()]
        on = on[: np.append(on < 0, True).argmax()]
        most = min(back.max(), on.max())
        if most < least:
            continue
        drops = np.linspace(least, most, 16)
        left, right = (
            edge[peak + step * np.searchsorted(np.maximum.accumulate(side), drops)]
            for step, side in ((-1, back), (1, on))
        )
        widths = np.maximum.accumulate(np.hypot(*(left - right).T)) + 1
        lengths = np.hypot(*(edge[peak] - (left + right) / 2).T)
        # The far end of a hole is a peak too, but one that turns the other way.
        column, row = np.rint((left[0] + right[0] + edge[peak]) / 3).astype(int)
        if np.isfinite(way[row, column]):
            yield np.minimum(drops, lengths), widths
