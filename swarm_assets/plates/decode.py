"""A network's probability maps as a colony and its boundaries."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.boundaries import trace_boundaries_px
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.segmentation import Segmentation


def decode(
    plate: Plate, colony_probability: FloatArray, boundary_probability: FloatArray
) -> Segmentation:
    """Both maps are polar, of any shape, and span what `Plate.unroll` does."""
    colony = _attached(plate, plate.roll(colony_probability.astype(np.float32)) > 0.5)
    ridge = cv2.resize(
        boundary_probability.astype(np.float32),
        (POLAR_ANGLES, POLAR_ROWS),
        interpolation=cv2.INTER_AREA,
    )
    return Segmentation.within_agar(plate, colony, trace_boundaries_px(plate, ridge, ridge))


def _attached(plate: Plate, grown: BoolArray) -> BoolArray:
    """The growth that is joined to the inoculum, across gaps of a few pixels."""
    grown = grown & plate.agar
    bridged = cv2.dilate(grown.astype(np.uint8), np.ones((7, 7), np.uint8))
    _, pieces = cv2.connectedComponents(bridged)
    x, y = np.rint(plate.dish.to_view(plate.centre_px)).astype(int)
    central = np.unique(pieces[max(y - 8, 0) : y + 9, max(x - 8, 0) : x + 9])
    return grown & np.isin(pieces, central[central > 0])
