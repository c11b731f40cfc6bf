"""Measuring with the paper's networks, in ONNX Runtime."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from skimage.morphology import skeletonize

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.models.runtime import open_session
from swarm_assets.plates import classical
from swarm_assets.plates.annotate import from_masks
from swarm_assets.plates.correction import replace_colony
from swarm_assets.plates.paper_inputs import colony_input, polar_mask, resized, ring_input
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.score import boundary_f1, pixel_scores
from swarm_assets.plates.segmentation import Segmentation, Segmenter

DISAGREEMENT_FLAG = "the network and the classical method disagree"
_MOST_DOUBT = 0.3


def load_paper_segmenter(colony_onnx: Path | None, ring_onnx: Path | None) -> Segmenter:
    """The classical segmenter stands in for a network that is None, and is the second opinion."""
    find_colony = _network(colony_onnx) if colony_onnx else None
    find_rings = _network(ring_onnx) if ring_onnx else None

    def segment(plate: Plate) -> Segmentation:
        second = classical.segment(plate)
        colony = (
            find_colony(colony_input(plate)) if find_colony else polar_mask(plate, second.colony)
        )
        if find_rings:
            found = from_masks(plate, colony, skeletonize(find_rings(ring_input(plate)) > 0.5))
        else:
            outlined = from_masks(plate, colony, np.zeros(colony.shape, bool))
            found = replace_colony(plate, second, outlined.colony)
        doubt = 1 - min(
            pixel_scores(found.colony, second.colony)["dice"],
            boundary_f1(plate, found.boundaries_px, second.boundaries_px),
        )
        flags = (*second.flags, DISAGREEMENT_FLAG) if doubt > _MOST_DOUBT else second.flags
        return replace(found, flags=flags, doubt=doubt)

    return segment


def _network(path: Path) -> Callable[[ByteArray], FloatArray]:
    session = open_session(path)
    size = session.get_inputs()[0].shape[-1]

    def run(image: ByteArray) -> FloatArray:
        batch = resized(image, size)[None, None].astype(np.float32) / 255
        return session.run(None, {"image": batch})[0][0, 0]

    return run
