"""TIFF: the pixels of each frame. `tiff_layout` says which pages make one."""

import logging
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from swarm_assets.arrays import Array, ByteArray
from swarm_assets.plates.read import pixels
from swarm_assets.plates.read.picture import (
    Frames,
    Picture,
    UnreadableError,
    decoding,
    with_square_pixels,
)
from swarm_assets.plates.read.tiff_layout import interval_hours, pages_by_frame, resolution

_COLOURS = {
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MAX_SAMPLES = 5

# What it logs about a damaged file is raised here, with the way out.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


@contextmanager
def open_tiff(file: BinaryIO) -> Iterator[Picture]:
    with decoding():
        # A result is kept by its file's content, so it must not draw on the files beside it.
        tiff = tifffile.TiffFile(file, _multifile=False, is_mmstack=False, is_ndtiff=False)
        frames = pages_by_frame(tiff, file)
        tag, aspect = resolution(tiff, frames[0][0])
        hours = interval_hours(tiff)

    def decode(wanted: Container[int]) -> Frames:
        first_levels = None
        for index, pages in enumerate(frames):
            if index in wanted or index == 0:
                rgb, levels = _decode(pages, first_levels, aspect)
                first_levels = first_levels or levels
                if index in wanted:
                    yield index, rgb
                del rgb

    with tiff:
        yield Picture(tag, decode, hours)


def _samples(page: Any) -> Array:
    """Shaped (height, width, sample)."""
    jpeg = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
    known = page.photometric in _COLOURS and (page.photometric != PHOTOMETRIC.YCBCR or jpeg)
    if not known or page.samplesperpixel > _MAX_SAMPLES or page.imagedepth > 1:
        raise UnreadableError("its colours are not grey, RGB or CMYK. Save it as RGB.")
    planes = page.asarray(squeeze=False, maxworkers=1, buffersize=2**24)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _decode(
    pages: list[Any], first: pixels.Levels | None, aspect: float
) -> tuple[ByteArray, pixels.Levels]:
    """A frame and its levels, which take in the `first` frame's so that a film does not flicker."""
    page = pages[0]
    samples = _samples(page) if len(pages) == 1 else np.dstack([_samples(p) for p in pages])
    colours = len(pages) if len(pages) > 1 else _COLOURS[page.photometric]
    colour, opacity = samples[..., :colours], None
    if page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)):
        opacity = pixels.opacity_of(samples[..., colours])
    if page.photometric == PHOTOMETRIC.PALETTE and colours == 1:
        palette = page.colormap.T
        colour = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[colour[..., 0]]
    shallow = page.bitspersample < 8 and page.photometric != PHOTOMETRIC.PALETTE
    levels = pixels.Levels(0, 2**page.bitspersample - 1) if shallow else pixels.levels_of(colour)
    if first and not shallow:
        levels = pixels.Levels(min(levels.black, first.black), max(levels.white, first.white))
    colour = pixels.to_bytes(colour, levels)
    del samples
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = ~colour
    orientation = int(page.tags.valueof("Orientation", 1))
    rgb = with_square_pixels(pixels.to_rgb(colour, opacity), aspect)
    return pixels.upright(rgb, orientation), levels
