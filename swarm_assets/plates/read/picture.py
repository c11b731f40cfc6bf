"""What every format's reader gives, and the limits that it checks before decoding."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import starmap
from typing import BinaryIO

from swarm_assets.arrays import ByteArray
from swarm_assets.errors import UserError
from swarm_assets.plates.pyramid import Pyramid
from swarm_assets.plates.scale import Tag

# An A3 bed at 1200 dpi has 278 million.
MAX_PIXELS = 400_000_000
MAX_FRAMES = 10_000
ALL_FRAMES = range(MAX_FRAMES)

Frames = Iterator[tuple[int, ByteArray]]


class UnreadableError(UserError):
    """A fault in a picture file's content. The message follows the file's name."""


@dataclass(frozen=True)
class Picture:
    """`tag` is the file's resolution, which may well be false; `interval_hours` is its own too."""

    tag: Tag | None
    decode: Callable[[Container[int]], Frames]
    interval_hours: float | None = None
    pyramid: Pyramid | None = None

    def frames(self, wanted: Container[int] = ALL_FRAMES) -> Frames:
        """Each frame's number, in stored order from 0, and its RGB pixels. Call it once."""
        with decoding():
            yield from self.decode(wanted)

    def pyramids(self) -> Iterator[tuple[int, Pyramid]]:
        """As `frames`, but a JPEG is decoded only at the sizes that are asked for."""
        if self.pyramid:
            return iter([(0, self.pyramid)])
        # A generator would keep each frame in memory while the next is decoded.
        return starmap(lambda index, rgb: (index, Pyramid.of(rgb)), self.frames())


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise errors of any class at damaged data."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        fault = "ends early" if "truncated" in str(error).lower() else f"is damaged ({error})"
        raise UnreadableError(f"the file {fault}. Copy it again.") from error


def check_size(width_px: int, height_px: int, frames: int = 1) -> None:
    if width_px * height_px > MAX_PIXELS:
        raise UnreadableError(
            f"{width_px} × {height_px} pixels is past the limit of {MAX_PIXELS // 10**6} million"
            " a frame. Scan at a lower resolution; 400 dpi is plenty."
        )
    if frames > MAX_FRAMES:
        raise UnreadableError(f"it is past the limit of {MAX_FRAMES:,} frames. Split the file.")


def check_length(file: BinaryIO, needed_bytes: int) -> None:
    size_bytes = os.fstat(file.fileno()).st_size
    if size_bytes < needed_bytes:
        raise UnreadableError(
            f"the file ends early ({size_bytes / 1e6:.3g} of {needed_bytes / 1e6:.3g} MB)."
            " Copy it again."
        )


def with_square_pixels(rgb: ByteArray, aspect: float) -> ByteArray:
    """Stretched to its finer resolution. `aspect` is a pixel's width over its height."""
    if aspect == 1:
        return rgb
    import cv2

    size = round(rgb.shape[1] * max(aspect, 1)), round(rgb.shape[0] / min(aspect, 1))
    check_size(*size)
    return cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC).astype(rgb.dtype, copy=False)
