"""ImageJ's usual recipe, redone in OpenCV: `python -m benchmarks.peers.run_otsu SET`."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peers.offers import Picture, keep_offers

BLUR_PX = 1.5
RIM_SHARE = 0.1


def sides(channel: np.ndarray, agar: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dark and the light part of the agar."""
    smooth = cv2.GaussianBlur(channel, (0, 0), BLUR_PX)
    level, _ = cv2.threshold(smooth[agar], 0, 1, cv2.THRESH_OTSU)
    return agar & (smooth <= level), agar & (smooth > level)


def filled(mask: np.ndarray) -> np.ndarray:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED) > 0


def plain(picture: Picture) -> Callable[[], list]:
    agar = picture.agar()
    is_light = bool(picture.rgb[picture.growth].mean() > picture.rgb[agar].mean())
    return lambda: [sides(cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY), agar)[is_light]]


def varied(picture: Picture) -> Callable[[], list]:
    """Grey or one colour; dark or light; with or without the agar's edge; holes filled or not."""
    agar = picture.agar()
    depth_px = cv2.distanceTransform(np.pad(agar, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    regions = agar, depth_px > RIM_SHARE * depth_px.max()

    def offers() -> list[np.ndarray]:
        channels = cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY), *cv2.split(picture.rgb)
        masks = [side for each in channels for region in regions for side in sides(each, region)]
        return [*masks, *map(filled, masks)]

    return offers


if __name__ == "__main__":
    keep_offers("otsu", Path(sys.argv[1]), plain, Picture.largest)
    keep_offers("otsu_helped", Path(sys.argv[1]), varied, Picture.without_strays)
