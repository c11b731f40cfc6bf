"""A network's probability maps as a colony and its boundaries."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.boundaries import trace_boundaries_px
from swarm_assets.plates.doubt import SPECK_PIXELS
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.segmentation import Segmentation


def decode(
    plate: Plate,
    colony_probability: FloatArray,
    boundary_probability: FloatArray,
    *,
    least_growth: float = 0.5,
) -> Segmentation:
    """Both maps are polar, of any shape, and span what `Plate.unroll` does."""
    colony = attached_colony(plate, plate.roll(colony_probability.astype(np.float32)), least_growth)
    return with_boundaries(plate, colony, boundary_probability)


def attached_colony(plate: Plate, probability: FloatArray, least_growth: float) -> BoolArray:
    """The one colony about the inoculum, in a view of the probability of growth."""
    return filled(_attached(plate, _smoothed(probability) > least_growth), probability, 0.15)


def with_boundaries(
    plate: Plate, colony: BoolArray, boundary_probability: FloatArray
) -> Segmentation:
    """A known colony, and the boundaries that a polar map shows on it."""
    ridge: Array = cv2.resize(
        boundary_probability.astype(np.float32),
        (POLAR_ANGLES, POLAR_ROWS),
        interpolation=cv2.INTER_AREA,
    )
    # A boundary is the edge of growth, so none lies out on bare agar.
    ridge *= plate.unroll(cv2.dilate(colony.astype(np.uint8), np.ones((15, 15), np.uint8)))
    return Segmentation.within_agar(plate, colony, trace_boundaries_px(plate, ridge, ridge))


def _smoothed(probability: FloatArray) -> FloatArray:
    """Unsure places side with their surroundings; sure ones keep their detail."""
    sureness = np.clip(np.abs(probability - 0.5) * 4 - 0.6, 0, 1)
    surroundings = cv2.stackBlur(probability, (9, 9))
    return sureness * probability + (1 - sureness) * surroundings


def _attached(plate: Plate, grown: BoolArray) -> BoolArray:
    """The growth that is joined to the inoculum, across small gaps."""
    grown = grown & plate.agar
    bridged = cv2.dilate(grown.astype(np.uint8), np.ones((7, 7), np.uint8))
    _, pieces = cv2.connectedComponents(bridged)
    x, y = np.rint(plate.dish.to_view(plate.centre_px)).astype(int)
    central = np.unique(pieces[max(y - 8, 0) : y + 9, max(x - 8, 0) : x + 9])
    joined = grown & np.isin(pieces, central[central > 0])
    return joined & (joined.sum() >= SPECK_PIXELS)


def filled(colony: BoolArray, probability: Array, least: float) -> BoolArray:
    """A terrace starts so thin that it can pass for agar. Holes under `least` stay open."""
    count, gaps = cv2.connectedComponents((~colony).astype(np.uint8), connectivity=4)
    enclosed = ~colony & (gaps != gaps[0, 0])
    holes = gaps[enclosed]
    sizes = np.bincount(holes, minlength=count)
    whole = colony.copy()
    whole[enclosed] = (np.bincount(holes, probability[enclosed], count) > least * sizes)[holes]
    return whole
