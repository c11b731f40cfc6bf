"""Cellects' "Generate analysis options": `python -m benchmarks.peers.run_cellects SET`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from cellects.image.one_image_analysis import OneImageAnalysis, init_params

from benchmarks.peers.offers import Picture, keep_offers


def options(rgb: np.ndarray, colony_count: int) -> list[np.ndarray]:
    """In its own order, with the settings that its window has for a first image."""
    settings = {"is_first_image": True, "blob_nb": colony_count, "several_blob_per_arena": False}
    # Grey pictures go in as colour too: its search for grey ones ends in a ValueError in 1.1.21.
    analysis = OneImageAnalysis(rgb[..., ::-1].copy(), colony_count)
    analysis.find_color_space_combinations(init_params() | settings)
    return [option["binary_image"] for option in analysis.im_combinations]


def whole(picture: Picture) -> Callable[[], list]:
    return partial(options, picture.rgb, len(picture.colonies))


def inside_dish(picture: Picture) -> Callable[[], list]:
    """It thresholds the whole picture, so what lies outside is painted the colour of bare agar."""
    agar = picture.agar()
    bare = agar & ~picture.growth
    painted = np.where(agar[..., None], picture.rgb, np.median(picture.rgb[bare], 0))
    left, top, width, height = cv2.boundingRect(agar.view(np.uint8))
    crop = painted[top : top + height, left : left + width].astype(np.uint8)
    margins = (top, len(agar) - top - height), (left, agar.shape[1] - left - width)
    return lambda: [np.pad(mask, margins) for mask in options(crop, len(picture.colonies))]


if __name__ == "__main__":
    keep_offers("cellects", Path(sys.argv[1]), whole, Picture.largest)
    keep_offers("cellects_helped", Path(sys.argv[1]), inside_dish, Picture.without_strays)
