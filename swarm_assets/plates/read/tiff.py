"""TIFF: each full-size page is a frame."""

import logging
import struct
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from swarm_assets.arrays import Array, ByteArray
from swarm_assets.plates.read import pixels
from swarm_assets.plates.read.picture import (
    MAX_FRAMES,
    Frames,
    Picture,
    UnreadableError,
    check_length,
    check_size,
    decoding,
    square_dpi,
)

_COLOURS = {
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MAX_SAMPLES = 5
_IMAGEJ_UNITS_PER_INCH = {"inch": 1, "cm": 2.54, "mm": 25.4, "micron": 25_400, "um": 25_400}

# What it logs about a damaged file is raised here, with the way out.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


@contextmanager
def open_tiff(file: BinaryIO) -> Iterator[Picture]:
    with decoding():
        tiff = tifffile.TiffFile(file)
        frames = _pages_by_frame(tiff, file)
        dpi = _dpi(tiff, frames[0][0])

    def decode(wanted: Container[int]) -> Frames:
        first_white = 0.0
        for index, pages in enumerate(frames):
            if index in wanted or index == 0:
                rgb, white = _decode(pages, first_white)
                first_white = first_white or white
                if index in wanted:
                    yield index, rgb
                del rgb

    with tiff:
        yield Picture(dpi, decode)


def _pages_by_frame(tiff: tifffile.TiffFile, file: BinaryIO) -> list[list[Any]]:
    imagej = tiff.imagej_metadata or {}
    channels = int(imagej.get("channels", 1))
    pages = [page.aspage() for page in islice(tiff.pages, MAX_FRAMES * channels + 1)]
    for page in pages:
        check_size(page.imagewidth, page.imagelength * page.imagedepth, len(pages) // channels)
    for page in pages:
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        check_length(file, max(ends))
    if not pages or _points_to_a_lost_page(tiff):
        raise UnreadableError("the file ends early. Copy it again.")
    if imagej.get("images", 1) > len(pages):
        raise UnreadableError("this ImageJ stack is over 4 GB. Save it as an image sequence.")
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    if pages[0].samplesperpixel > 1:
        channels = 1
    # ImageJ saves 48-bit colour as three grey pages.
    return [pages[i : i + (3 if channels == 3 else 1)] for i in range(0, len(pages), channels)]


def _points_to_a_lost_page(tiff: tifffile.TiffFile) -> bool:
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    pointer = tiff.filehandle.read(tiff.tiff.offsetsize).ljust(tiff.tiff.offsetsize, b"\0")
    return bool(struct.unpack(tiff.tiff.offsetformat, pointer)[0] >= tiff.filehandle.size)


def _dpi(tiff: tifffile.TiffFile, page: Any) -> float | None:
    if "XResolution" not in page.tags:
        return None
    if page.resolutionunit != RESUNIT.NONE:
        return square_dpi(*page.get_resolution(RESUNIT.INCH))
    per_inch = _IMAGEJ_UNITS_PER_INCH.get((tiff.imagej_metadata or {}).get("unit", ""), 0)
    return square_dpi(*(per_inch * per_unit for per_unit in page.resolution))


def _samples(page: Any) -> Array:
    """Shaped (height, width, sample)."""
    jpeg = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
    known = page.photometric in _COLOURS and (page.photometric != PHOTOMETRIC.YCBCR or jpeg)
    if not known or page.samplesperpixel > _MAX_SAMPLES or page.imagedepth > 1:
        raise UnreadableError("its colours are not grey, RGB or CMYK. Save it as RGB.")
    planes = page.asarray(squeeze=False, maxworkers=1, buffersize=2**24)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _decode(pages: list[Any], least_white: float) -> tuple[ByteArray, float]:
    """A frame and its white level, which the first frame bounds so that a film does not flicker."""
    page = pages[0]
    samples = _samples(page) if len(pages) == 1 else np.dstack([_samples(p) for p in pages])
    colours = len(pages) if len(pages) > 1 else _COLOURS[page.photometric]
    colour, opacity = samples[..., :colours], None
    if page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)):
        opacity = pixels.to_bytes(samples[..., colours], pixels.white_level(samples[..., colours]))
    if page.photometric == PHOTOMETRIC.PALETTE and colours == 1:
        palette = page.colormap.T
        colour = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[colour[..., 0]]
    shallow = page.bitspersample < 8 and page.photometric != PHOTOMETRIC.PALETTE
    white = 2**page.bitspersample - 1 if shallow else max(pixels.white_level(colour), least_white)
    colour = pixels.to_bytes(colour, white)
    del samples
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = ~colour
    orientation = int(page.tags.valueof("Orientation", 1))
    return pixels.upright(pixels.to_rgb(colour, opacity), orientation), white
