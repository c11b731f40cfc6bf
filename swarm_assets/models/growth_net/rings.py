"""Rings, for the colonies that have terraces: plate_net traces them in the polar view."""

from dataclasses import replace

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.models.plate_net.predict import (
    BOUNDARY_UNSURE,
    LEAST_GROWTH,
    network_input,
    weakest,
)
from swarm_assets.plates.decode import attached_colony, with_boundaries
from swarm_assets.plates.growth_colonies import Sign
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Colony

_MOST_APART = 0.35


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
        mask, growth = _refined(about, colony.mask, growth, about.roll(polar))
        colony = replace(colony, mask=mask)
    boundaries_px = with_boundaries(about, colony.mask, ridge).boundaries_px
    is_unsure = weakest(boundaries_px / about.px_per_row, ridge) < 0.5
    return replace(colony, boundaries_px=boundaries_px), [BOUNDARY_UNSURE] * is_unsure, growth


def _refined(
    plate: Plate, mask: BoolArray, growth: ByteArray, polar: FloatArray
) -> tuple[BoolArray, ByteArray]:
    """The polar view follows a faint front better, but can take a whole even terrace for agar."""
    finer = attached_colony(plate, polar, LEAST_GROWTH)
    apart = finer ^ mask
    if np.count_nonzero(apart) < _MOST_APART * np.count_nonzero(finer | mask):
        mask, growth = finer, np.dstack([cv2.convertScaleAbs(polar, alpha=255), growth[..., 1]])
    disputed: Array = cv2.morphologyEx(apart.view(np.uint8), cv2.MORPH_OPEN, np.ones((15, 15)))
    return mask, np.dstack([growth[..., 0], growth[..., 1] | disputed * np.uint8(Sign.DISPUTED)])
