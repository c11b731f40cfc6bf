"""Pictures for the page: a scan's own pixels where the person has zoomed in."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, Field
from starlette.responses import Response

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.measuring.scans import Scan
from swarm_assets.measuring.views import read_pixels

# For an address that has a key of the content in it.
FOR_GOOD = {"Cache-Control": "private, max-age=86400, immutable"}
# The grey of the page's canvas.
BEYOND_SCAN = 37
# Enlarged this much, a scan's pixels are shown as squares.
_BLOCKY_ZOOM = 4
# The way from the window to the scan is smooth, so it is worked out at few points.
_NODES = 64

Edge = Annotated[float, Field(ge=-1e6, le=1e6)]
Side = Annotated[int, Field(ge=1, le=2048)]


class Window(BaseModel):
    """The edges of a part of a picture, and the size in pixels at which it is wanted."""

    left: Edge
    top: Edge
    right: Edge
    bottom: Edge
    width: Side
    height: Side


_decoding = threading.Lock()
_last_read = lru_cache(maxsize=1)(read_pixels)


def scan_pixels(scan: Scan, frame: int) -> ByteArray:
    """One scan at a time is held, since a large one takes a gigabyte."""
    with _decoding:
        return _last_read(scan, frame)


def detail(
    rgb: ByteArray, window: Window, to_scan: Callable[[FloatArray], FloatArray]
) -> ByteArray:
    """The scan within a window of a picture whose (x, y) points `to_scan` places on it."""
    across, down = (
        np.linspace(start, end, _NODES)
        for start, end in ((window.left, window.right), (window.top, window.bottom))
    )
    nodes_px = to_scan(np.dstack(np.meshgrid(across, down)).reshape(-1, 2))
    last_px = np.array(rgb.shape[1::-1]) - 1
    low = np.floor(nodes_px.min(axis=0) - 2).clip(0, last_px).astype(int)
    high = np.ceil(nodes_px.max(axis=0) + 2).clip(0, last_px).astype(int) + 1
    part = rgb[low[1] : high[1], low[0] : high[0]]
    nodes_px = nodes_px.reshape(_NODES, _NODES, 2)
    step_px = np.hypot(*(nodes_px[-1, 0] - nodes_px[0, 0])) / window.height
    smaller = shrunk(part, max(part.shape) / max(step_px, 1))
    nodes = (nodes_px - low + 0.5) * np.divide(smaller.shape[1::-1], part.shape[1::-1]) - 0.5
    shares = [
        (np.arange(side) + 0.5) / side * (_NODES - 1) for side in (window.width, window.height)
    ]
    # Interpolated here, since OpenCV would round each place to 1/32 of the way between nodes.
    weights_x, weights_y = (
        np.maximum(1 - np.abs(at[:, None] - np.arange(_NODES)), 0) for at in shares
    )
    x, y = ((weights_y @ nodes[..., axis] @ weights_x.T).astype(np.float32) for axis in (0, 1))
    how = cv2.INTER_NEAREST if step_px * _BLOCKY_ZOOM < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.remap(smaller, x, y, how, borderValue=(BEYOND_SCAN,) * 3))


def shrunk(image: ByteArray, longest: float) -> ByteArray:
    factor = longest / max(image.shape[:2])
    if factor >= 1:
        return image
    size = [max(1, round(side * factor)) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def jpeg(image: ByteArray, *, lasts: bool = True) -> Response:
    """Of an RGB or a grey image."""
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    content = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
    return Response(content, headers=FOR_GOOD if lasts else None, media_type="image/jpeg")
