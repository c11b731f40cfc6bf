"""When growth_net's outline should not be trusted."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray
from swarm_assets.plates.doubt import (
    FADING,
    LEFT_OUT,
    ONLY_A_SPECK,
    OUTLINE_UNSURE,
    SPECK_PIXELS,
    TOO_THIN,
)
from swarm_assets.plates.growth_colonies import Sign, shows
from swarm_assets.plates.outline import outlines
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.territories import box_about, piece_at

ONE_IS_FAINT = "one colony is far fainter than the others"
# Set on labs that were left out of training.
MOST_UNSURE_SHARE = 0.22
_LEAST_AREA_PIXELS = 1500
_POSSIBLE, _SURE = 40, 215
_BARELY_SEEN = 7
# Shares of the light. On real films, thinner swarms than this had fronts that only a series showed.
_THIN_EDGE, _THIN_BODY = 0.06, 0.115


def unsure_share(plate: Plate, growth: ByteArray, grown: BoolArray) -> float:
    """The area that could go either way, over the area found."""
    probability = growth[..., 0]
    unsure = ((probability > _POSSIBLE) & (probability < _SURE) & plate.agar).view(np.uint8)
    # Every outline has a thin unsure edge, however right it is.
    wide = cv2.morphologyEx(unsure, cv2.MORPH_OPEN, np.ones((3, 3))) > 0
    doubted = wide | ((shows(growth, Sign.DISPUTED) | (probability > 127) & ~grown) & plate.agar)
    return float(np.count_nonzero(doubted) / max(int(np.count_nonzero(grown)), _LEAST_AREA_PIXELS))


def doubts_about(
    plate: Plate, growth: ByteArray, found: Segmentation, is_counted: bool
) -> tuple[list[str], float]:
    """The reasons to look, and a doubt from 0 to 1 that is a half where the flag begins.

    A plate `is_counted` if the user has said how many colonies it has.
    """
    has_rings = any(len(each.boundaries_px) for each in found.colonies(plate))
    level = unsure_share(plate, growth, found.colony) / MOST_UNSURE_SHARE
    reasons = {
        OUTLINE_UNSURE: level > 1,
        TOO_THIN: _is_too_thin(plate, shows(growth, Sign.TERRACED), found.colony),
        ONLY_A_SPECK: 0 < np.count_nonzero(found.colony) < SPECK_PIXELS,
        # Flares lie apart from a swarm as a matter of course.
        LEFT_OUT: not (is_counted or has_rings) and _leaves_one_out(plate, growth, found.colony),
        **_faintness(plate, found),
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


def _peak_contrast(plate: Plate, mask: BoolArray, grown: BoolArray) -> float:
    """Grey levels between a colony's densest part and the agar around it, in its best colour."""
    box = box_about(mask, margin=8)
    colour, inside = plate.colour[box], mask[box]
    near = cv2.dilate(inside.view(np.uint8), np.ones((13, 13))) > 0
    bare = colour[near & plate.agar[box] & ~grown[box]]
    if not len(bare):
        return np.nan
    level = np.median(bare[:: 1 + len(bare) // 500], axis=0)
    contrast = cv2.absdiff(colour, np.append(level, 0))
    return max(float(np.quantile(each[inside], 0.98)) for each in cv2.split(contrast))


def _faintness(plate: Plate, found: Segmentation) -> dict[str, bool]:
    """A notable colony with a tenth of the others' contrast may be a stain."""
    if len(found.parts) < 2:
        return {}
    peaks = np.array([_peak_contrast(plate, part.mask, found.colony) for part in found.parts])
    sizes = np.array([np.count_nonzero(part.mask) for part in found.parts])
    is_stain = peaks < 0.12 * np.nan_to_num(peaks).max()
    return {
        ONE_IS_FAINT: sizes[is_stain].sum() > 0.1 * sizes.sum(),
        FADING: bool((peaks < _BARELY_SEEN).any()),
    }


def _leaves_one_out(plate: Plate, growth: ByteArray, grown: BoolArray) -> bool:
    """Whether a patch apart from the colonies, and not tiny beside them, is partly like growth."""
    likely = ((growth[..., 0] > _POSSIBLE) & plate.agar).view(np.uint8)
    possible = (cv2.morphologyEx(likely, cv2.MORPH_OPEN, np.ones((3, 3))) > 0) | grown
    least = max(SPECK_PIXELS, 0.03 * np.count_nonzero(grown))
    return any(
        cv2.contourArea(outline) > least
        and not (grown & piece_at(possible, tuple(outline[0, ::-1].astype(int)))).any()
        for outline in outlines(possible)
    )
