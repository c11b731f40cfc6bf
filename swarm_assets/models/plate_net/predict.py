"""Measuring with plate_net, through ONNX Runtime and without torch."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.models.plate_net import BUNDLED_ONNX
from swarm_assets.models.runtime import open_session
from swarm_assets.plates.decode import decode
from swarm_assets.plates.density import polar_density
from swarm_assets.plates.doubt import BOUNDARY_UNSURE, OUTLINE_UNSURE, with_doubts
from swarm_assets.plates.plate import POLAR_ROWS, Plate
from swarm_assets.plates.segmentation import Segmentation, Segmenter

UNFAMILIAR = "unlike the plates the model knows"
_MOST_UNSURE_SHARE = 0.15
# At a half, the outline leaves out the faint tips of real fringes: about 2% of the area.
LEAST_GROWTH = 0.4


def load_segmenter(onnx_path: Path | None = None) -> Segmenter:
    """The bundled network, or a fine-tuned one."""
    session = open_session(onnx_path or BUNDLED_ONNX)

    def segment(plate: Plate) -> Segmentation:
        ((colony, boundary),), (strangeness,) = session.run(
            None, {"image": network_input(plate)[None]}
        )
        found = decode(plate, colony, boundary, least_growth=LEAST_GROWTH)
        doubts = {
            UNFAMILIAR: float(strangeness),
            OUTLINE_UNSURE: _unsure_share(plate, colony) / _MOST_UNSURE_SHARE,
            BOUNDARY_UNSURE: 2 * (1 - weakest(found.boundaries_px / plate.px_per_row, boundary)),
        }
        found = replace(
            found,
            flags=tuple(reason for reason, level in doubts.items() if level > 1),
            doubt=min(1.0, sum(doubts.values()) / 4),
        )
        return with_doubts(plate, found)

    return segment


def network_input(plate: Plate) -> FloatArray:
    """([density, agar], radius, angle), with the plate's thinnest part at a density of 0."""
    density = polar_density(plate)
    thinnest = np.quantile(density[::3, ::6], 0.05)
    return np.stack([density - thinnest, plate.polar_agar]).astype(np.float32)


def weakest(boundary_rows: FloatArray, probability: FloatArray) -> float:
    """The lowest mean probability along any one boundary."""
    means = [1.0]
    for rows in boundary_rows:
        angles = np.flatnonzero(np.isfinite(rows))
        means.append(
            float(
                probability[rows[angles].round().astype(int).clip(0, POLAR_ROWS - 1), angles].mean()
            )
        )
    return min(means)


def _unsure_share(plate: Plate, colony: FloatArray) -> float:
    """The area that could go either way, over the colony's; a small colony counts as a twentieth
    of the agar, since any outline is a large share of it."""
    area = plate.polar_agar * np.arange(POLAR_ROWS, dtype=np.float32)[:, None]
    unsure = area[np.abs(colony - 0.5) < 0.3].sum()
    return float(unsure / max(area[colony > 0.5].sum(), area.sum() / 20, 1))
