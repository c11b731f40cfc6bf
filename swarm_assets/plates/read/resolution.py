"""What a file's metadata says about the size of its pixels."""

import math
import re
from collections.abc import Mapping
from typing import Any

from swarm_assets.plates.scale import Tag

# What programs write when they know no better.
SCREEN_DPI = (72, 96)
DEFAULT_DPI = (*SCREEN_DPI, 300)
_MOST_OBLONG = 8
_MAKE, _MODEL, _SOFTWARE = 271, 272, 305
# Exposure time, f-number and focal length.
_CAMERA_TAGS = {33434, 33437, 37386}
_SCANNER = re.compile(
    r"scan|epson|lide|silverfast|plustek|microtek|mustek|umax|avision|\bsane\b|naps2|twain", re.I
)


def is_one_of(dpi: float, usual: tuple[int, ...]) -> bool:
    """Allows for a resolution that was rounded in another unit."""
    return any(math.isclose(dpi, each, rel_tol=0.006) for each in usual)


def tag_of(dpi: float, exif: Mapping[int, Any], defaults: tuple[int, ...]) -> Tag | None:
    """A camera cannot know the resolution, and `defaults` count only from a scanner."""
    signature = " ".join(str(exif.get(code, "")) for code in (_MAKE, _MODEL, _SOFTWARE))
    if not 0 < dpi < math.inf or _CAMERA_TAGS & exif.keys():
        return None
    if _SCANNER.search(signature):
        # Scanning apps for phones sign their pictures too.
        return Tag(float(dpi), trusted=not is_one_of(dpi, SCREEN_DPI))
    return None if is_one_of(dpi, defaults) else Tag(float(dpi))


def pixel_aspect(across: float, down: float) -> float:
    """A pixel's width over its height, from the pixels in a unit of length each way."""
    aspect = float(down / across) if across > 0 else 1.0
    is_oblong = 1 / _MOST_OBLONG <= aspect <= _MOST_OBLONG and abs(aspect - 1) > 0.01
    return aspect if is_oblong else 1.0
