"""Model-labelled examples from real scans and films. No person drew any of these labels."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.models.plate_net.examples import UNKNOWN, example
from swarm_assets.plates import classical
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.read import open_picture
from swarm_assets.plates.segmentation import Segmenter
from swarm_assets.plates.series import follow

_DEEP_DISPUTE = np.ones((40, 1), np.uint8)
_COVERED = 0.95


def real_examples(path: Path, second_opinion: Segmenter) -> Iterator[FloatArray]:
    with open_picture(path) as picture:
        frames = [rgb for _, rgb in picture.frames()]
    if len(frames) == 1:
        for plate in find_plates(frames[0]):
            stack = example(plate, classical.segment(plate))
            # Texture is trusted for the faint fringe, but a wide dispute teaches nothing.
            disputed = np.abs(stack[2] - example(plate, second_opinion(plate))[2]) > 0.5
            deep = cv2.morphologyEx(disputed.astype(np.uint8), cv2.MORPH_OPEN, _DEEP_DISPUTE)
            stack[2, deep > 0] = UNKNOWN
            yield stack
    else:
        # Neighbouring frames show where the colony is, but say nothing of its rings.
        for _, _, plate, found in follow(frames, second_opinion):
            stack = example(plate, found, boundaries_known=False)
            if found.colony.sum() < _COVERED * plate.agar.sum():
                # Teaching a front that only other frames show would make the network invent one.
                stack[2, stack[2] > example(plate, second_opinion(plate))[2]] = UNKNOWN
            yield stack
