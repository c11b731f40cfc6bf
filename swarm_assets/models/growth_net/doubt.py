"""When growth_net's outline should not be trusted."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray
from swarm_assets.plates.doubt import ONLY_A_SPECK, OUTLINE_UNSURE, SPECK_PIXELS, TOO_THIN
from swarm_assets.plates.growth_colonies import Sign, shows
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

ONE_IS_FAINT = "one colony is far fainter than the others"
# Set on labs that were left out of training.
MOST_UNSURE_SHARE = 0.22
_LEAST_AREA_PIXELS = 1500
# Shares of the light. On real films, thinner swarms than this had fronts that only a series showed.
_THIN_EDGE, _THIN_BODY = 0.06, 0.115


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
        TOO_THIN: _is_too_thin(plate, shows(growth, Sign.TERRACED), found.colony),
        ONLY_A_SPECK: 0 < np.count_nonzero(found.colony) < SPECK_PIXELS,
        ONE_IS_FAINT: _one_is_faint(plate, found),
    }
    return [reason for reason, holds in reasons.items() if holds], level / (1 + level)


def _is_too_thin(plate: Plate, terraced: BoolArray, grown: BoolArray) -> bool:
    """Whether terraced growth, with agar left to cover, is faint at its edge and throughout."""

    grey, inside, agar = plate.grey[::2, ::2], grown[::2, ::2], plate.agar[::2, ::2]
    if (
        not inside.any()
        or inside.sum() > 0.95 * agar.sum()
        or terraced[::2, ::2][inside].mean() < 0.5
    ):
        return False
    near = cv2.morphologyEx(inside.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((13, 13))) > 0
    bare = float(np.median(grey[near & agar & ~inside]))
    edge, body = np.median(grey[near & inside]), np.quantile(grey[inside], [0.1, 0.9])
    return bool(
        abs(edge - bare) < _THIN_EDGE * bare and np.abs(body - bare).max() < _THIN_BODY * bare
    )


def _one_is_faint(plate: Plate, found: Segmentation) -> bool:
    """Whether a notable colony has, at its densest, a tenth of the others' contrast: a stain."""
    bare = plate.agar[::4, ::4] & ~found.colony[::4, ::4]
    if len(found.parts) < 2 or not bare.any():
        return False
    contrast = np.abs(plate.grey - np.median(plate.grey[::4, ::4][bare]))
    peaks = np.array([np.quantile(contrast[part.mask], 0.99) for part in found.parts])
    sizes = np.array([np.count_nonzero(part.mask) for part in found.parts])
    return bool(sizes[peaks < 0.12 * peaks.max()].sum() > 0.1 * sizes.sum())
