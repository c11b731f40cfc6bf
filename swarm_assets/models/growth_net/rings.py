"""Rings, for the colonies that have terraces: plate_net traces them in the polar view."""

from dataclasses import replace

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import ByteArray
from swarm_assets.models.plate_net.predict import BOUNDARY_UNSURE, network_input, weakest
from swarm_assets.plates.decode import attached_colony, with_boundaries
from swarm_assets.plates.growth_colonies import Sign
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Colony

_SLACK = 0.003
_LEAST_GROWTH = 0.42
_DISPUTE = 0.6


def with_rings(
    network: InferenceSession, plate: Plate, colony: Colony, growth: ByteArray | None = None
) -> tuple[Colony, list[str], ByteArray | None]:
    """The colony with its boundaries, and any reason to doubt them.

    Given the `growth` map of a dish's only colony, the outline is refined too, if the dish is of a
    kind that plate_net knows; the map that it then rests on comes last.
    """
    about, _ = colony.alone(plate)
    ((polar, ridge),), (strangeness,) = network.run(None, {"image": network_input(about)[None]})
    if growth is not None and strangeness < 1:
        second, first = about.roll(polar), growth[..., 0] / np.float32(255)
        # The product of the odds: whichever of the two is surer prevails.
        yes, no = (first + _SLACK) * (second + _SLACK), (1 + _SLACK - first) * (1 + _SLACK - second)
        both = yes / (yes + no)
        if (mask := attached_colony(about, both, _LEAST_GROWTH)).any():
            disputed = (cv2.absdiff(first, second) > _DISPUTE) * np.uint8(Sign.DISPUTED)
            colony, growth = (
                replace(colony, mask=mask),
                np.dstack([cv2.convertScaleAbs(both, alpha=255), disputed]),
            )
    boundaries_px = with_boundaries(about, colony.mask, ridge).boundaries_px
    is_unsure = weakest(boundaries_px / about.px_per_row, ridge) < 0.5
    return replace(colony, boundaries_px=boundaries_px), [BOUNDARY_UNSURE] * is_unsure, growth
