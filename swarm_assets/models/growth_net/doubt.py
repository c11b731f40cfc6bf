"""When growth_net's outline should not be trusted."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray
from swarm_assets.plates.doubt import OUTLINE_UNSURE
from swarm_assets.plates.growth_colonies import Sign, shows
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

ONE_IS_FAINT = "one colony is far fainter than the others"
# Set on labs that were left out of training.
MOST_UNSURE_SHARE = 0.22
_LEAST_AREA_PIXELS = 1500


def unsure_share(plate: Plate, growth: ByteArray, grown: BoolArray) -> float:
    """The area that could go either way, over the area found."""
    probability = growth[..., 0]
    unsure = ((probability > 40) & (probability < 215) & plate.agar).view(np.uint8)
    # Every outline has a thin unsure edge, however right it is.
    wide = cv2.morphologyEx(unsure, cv2.MORPH_OPEN, np.ones((3, 3))) > 0
    doubted = wide | ((shows(growth, Sign.DISPUTED) | (probability > 127) & ~grown) & plate.agar)
    return float(np.count_nonzero(doubted) / max(int(np.count_nonzero(grown)), _LEAST_AREA_PIXELS))


def doubts_about(plate: Plate, growth: ByteArray, found: Segmentation) -> tuple[list[str], float]:
    """The reasons to look, and a doubt from 0 to 1 that is a half where the flag begins."""
    level = unsure_share(plate, growth, found.colony) / MOST_UNSURE_SHARE
    reasons = {
        OUTLINE_UNSURE: level > 1,
        ONE_IS_FAINT: _one_is_faint(plate, found),
    }
    return [reason for reason, holds in reasons.items() if holds], level / (1 + level)


def _one_is_faint(plate: Plate, found: Segmentation) -> bool:
    """Whether a notable colony has, at its densest, a tenth of the others' contrast: a stain."""
    bare = plate.agar[::4, ::4] & ~found.colony[::4, ::4]
    if len(found.parts) < 2 or not bare.any():
        return False
    contrast = np.abs(plate.grey - np.median(plate.grey[::4, ::4][bare]))
    peaks = np.array([np.quantile(contrast[part.mask], 0.99) for part in found.parts])
    sizes = np.array([np.count_nonzero(part.mask) for part in found.parts])
    return bool(sizes[peaks < 0.12 * peaks.max()].sum() > 0.1 * sizes.sum())
