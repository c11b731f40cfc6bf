"""Rings, for the colonies that have terraces: plate_net traces them in the polar view."""

from dataclasses import replace

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import Array, ByteArray
from swarm_assets.models.plate_net.predict import LEAST_GROWTH, network_input, weakest
from swarm_assets.plates.decode import attached_colony, with_boundaries
from swarm_assets.plates.doubt import BOUNDARY_UNSURE
from swarm_assets.plates.growth_colonies import Sign
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Colony

_MOST_APART = 0.35


class PolarSight:
    """What plate_net makes of a plate unrolled about one colony."""

    def __init__(self, network: InferenceSession, plate: Plate, colony: Colony) -> None:
        self._plate, _ = colony.alone(plate)
        image = network_input(self._plate)[None]
        ((self._growth, self._ridge),), (strangeness,) = network.run(None, {"image": image})
        self.is_familiar = bool(strangeness < 1)

    def refined(self, colony: Colony, growth: ByteArray) -> tuple[Colony, ByteArray]:
        """A dish's only colony with a finer outline, and the growth map that it then rests on.

        The polar view follows a faint front better, but can take a whole even terrace for agar.
        """
        probability = self._plate.roll(self._growth)
        finer = attached_colony(self._plate, probability, LEAST_GROWTH)
        apart = finer ^ colony.mask
        disputed: Array = cv2.morphologyEx(apart.view(np.uint8), cv2.MORPH_OPEN, np.ones((15, 15)))
        signs = growth[..., 1] | disputed * np.uint8(Sign.DISPUTED)
        if np.count_nonzero(apart) >= _MOST_APART * np.count_nonzero(finer | colony.mask):
            return colony, np.dstack([growth[..., 0], signs])
        growth = np.dstack([cv2.convertScaleAbs(probability, alpha=255), signs])
        return replace(colony, mask=finer), growth

    def with_rings(self, colony: Colony) -> tuple[Colony, list[str]]:
        """The colony with its boundaries, and any reason to doubt them."""
        boundaries_px = with_boundaries(self._plate, colony.mask, self._ridge).boundaries_px
        is_unsure = weakest(boundaries_px / self._plate.px_per_row, self._ridge) < 0.5
        return replace(colony, boundaries_px=boundaries_px), [BOUNDARY_UNSURE] * is_unsure
