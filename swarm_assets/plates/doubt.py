"""Reasons to look at a plate that hold whichever segmenter measured it."""

import cv2
import numpy as np

from swarm_assets.plates.plate import VIEW_SIZE, Plate
from swarm_assets.plates.segmentation import Segmentation

OUTLINE_UNSURE = "outline unsure"
ONLY_A_SPECK = "nothing but a speck was found"
TOO_THIN = "the swarm is so thin that one picture may not show its front"
LEFT_OUT = "something that may be a colony was left out"
FADING = "a colony barely shows, so fainter ones may be missed"
ONE_FRAME_DOUBTS = (OUTLINE_UNSURE, TOO_THIN, ONLY_A_SPECK, LEFT_OUT, FADING)
BOUNDARY_UNSURE = "a ring boundary is unsure"
# 1.5 mm across on a 90 mm dish: less than any inoculum.
SPECK_PIXELS = 100
_FEWEST_SQUARES_WITH_COLONIES = 20


def with_doubts(plate: Plate, found: Segmentation) -> Segmentation:
    """`found`, unless the dish holds ordinary colonies: then no swarm, and the reason."""
    if len(found.boundaries_px) > 1 and not plate.inoculum.flags:
        # Rings about a clear spot are a swarm, however beaded their edges.
        return found
    squares, share = _separate_spots(plate)
    if squares >= _FEWEST_SQUARES_WITH_COLONIES and share > 0.5:
        return Segmentation.uncountable()
    return found


def _separate_spots(plate: Plate) -> tuple[int, float]:
    """In how many of 8 × 8 squares a spot larger than dust stands out from the agar, and the
    spots' share of all that stands out. Beads along a ring lie in few squares or join up."""
    size = VIEW_SIZE // 2
    grey = cv2.resize(plate.grey, (size, size), interpolation=cv2.INTER_AREA)
    inner = cv2.erode(plate.agar[::2, ::2].astype(np.uint8), np.ones((21, 21), np.uint8))
    contrast = cv2.absdiff(grey, cv2.medianBlur(grey, 41)) * inner
    faintest = max(5, 0.033 * np.median(grey[::4, ::4]))
    stands_out = (contrast > max(faintest, 0.3 * np.quantile(contrast[::2, ::2], 0.995))).astype(
        np.uint8
    )
    count, pieces, boxes, centres = cv2.connectedComponentsWithStats(stands_out)
    weights = np.bincount(pieces.ravel(), contrast.ravel(), count)[1:]
    width, height, area = boxes[1:, 2:].T
    spots = (area >= 12) & (np.maximum(width, height) < size / 8) & (area > 0.4 * width * height)
    squares = np.unique(centres[1:][spots] // (size / 8), axis=0)
    return len(squares), float(weights[spots].sum() / max(weights.sum(), 1))
