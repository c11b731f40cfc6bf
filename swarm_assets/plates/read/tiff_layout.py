"""What a TIFF's metadata says: which pages make each frame, and their spacing and pixel size."""

import math
import re
import struct
from itertools import islice
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TIFF, TiffFile, TiffPages, TiffPageSeries

from swarm_assets.plates.read.picture import MAX_FRAMES, UnreadableError, check_length, check_size
from swarm_assets.plates.read.resolution import DEFAULT_DPI, is_one_of, pixel_aspect, tag_of
from swarm_assets.plates.scale import MM_PER_INCH, Tag

_MAX_PAGES = 3 * MAX_FRAMES
# ImageJ takes any word for a unit, and writes the micro sign as an escape.
_UNIT_MM = {
    "nm|nanomet(er|re)s?": 1e-6,
    r"(µ|μ|u|\\u00b5)m|microns?|micromet(er|re)s?": 1e-3,
    "mm|millimet(er|re)s?": 1,
    "cm|centimet(er|re)s?": 10,
    "m|met(er|re)s?": 1000,
    "in|inch(es)?": MM_PER_INCH,
}
_UNIT_HOURS = {
    "ms(ec)?|milliseconds?": 1 / 3_600_000,
    "s|sec(ond)?s?": 1 / 3600,
    "min(ute)?s?": 1 / 60,
    "h|h(ou)?rs?": 1,
    "d|days?": 24,
}
# A shorter interval is the playback rate of a film that the stack was made from.
_SHORTEST_INTERVAL_HOURS = 10 / 3600
_PREVIEW_SHARE = 0.55


def pages_by_frame(tiff: TiffFile, file: BinaryIO) -> list[list[Any]]:
    """One page for each frame, or three for its colours. Previews are left out."""
    pages = _whole_pages(tiff, file)
    largest = max(pages, key=lambda page: page.imagewidth * page.imagelength)
    stacks = [each for each in tiff.series if not _is_preview(each.keyframe, largest)]
    if tiff.is_ome and len(pages) > 1 and any(each.kind != "ome" for each in stacks):
        sizes = _ome_pixels(tiff)
        if largest.samplesperpixel < int(sizes.get("SizeC", 1)):
            raise UnreadableError("it is part of an OME set of files. Save the set as one TIFF.")
    if len(stacks) > 1 and any("T" in each.axes for each in stacks):
        raise _several_series()
    if any({"T", "C"} & set(each.axes) for each in stacks):
        frames = [frame for each in stacks for frame in _frames_by_axes(each)]
    else:
        frames = [[page] for page in pages if not _is_preview(page, largest)] or [[largest]]
    check_size(largest.imagewidth, largest.imagelength, len(frames))
    return frames


def _whole_pages(tiff: TiffFile, file: BinaryIO) -> list[Any]:
    """Every page, once each is known to be all there and within the limits."""
    pages: list[Any] = [page.aspage() for page in islice(tiff.pages, _MAX_PAGES + 1)]
    check_size(1, 1, math.ceil(len(pages) / 3))
    # Some scanners put a preview first, and the scan in a directory below it.
    pages += [sub for page in pages if page.subifds for sub in TiffPages(page)]
    for page in pages:
        check_size(page.imagewidth, page.imagelength * page.imagedepth)
    for page in pages:
        check_length(file, max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))))
    if not pages or _points_to_a_lost_page(tiff):
        raise UnreadableError("the file ends early. Copy it again.")
    if (tiff.imagej_metadata or {}).get("images", 1) > len(pages):
        raise UnreadableError("this ImageJ stack is over 4 GB. Save it as an image sequence.")
    return pages


def _points_to_a_lost_page(tiff: TiffFile) -> bool:
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    pointer = tiff.filehandle.read(tiff.tiff.offsetsize).ljust(tiff.tiff.offsetsize, b"\0")
    return bool(struct.unpack(tiff.tiff.offsetformat, pointer)[0] >= tiff.filehandle.size)


def _is_preview(page: Any, largest: Any) -> bool:
    """Marked as one, or a small likeness: a page cropped to another shape is a picture."""
    across, down = page.imagewidth / largest.imagewidth, page.imagelength / largest.imagelength
    is_likeness = across < _PREVIEW_SHARE and math.isclose(across, down, rel_tol=0.03)
    return bool(page.is_reduced or page.is_mask or is_likeness or across * down < 0.02)


def _frames_by_axes(series: TiffPageSeries) -> list[list[Any]]:
    """Three grey channels are colours; of other channels the first is taken.

    Slices are depths only beside a time axis, for ImageJ calls the pages of any stack slices.
    """
    outer = len(series.axes) - len(series.keyframe.shape)
    axes, places = series.axes[:outer], np.arange(len(series)).reshape(series.shape[:outer])
    if "T" in axes and set(axes) - set("TZC"):
        raise _several_series()
    if "T" in axes and "Z" in axes:
        places = places.take([places.shape[axes.index("Z")] // 2], axes.index("Z"))
    places = np.moveaxis(places, axes.index("C"), -1) if "C" in axes else places[..., None]
    colours = 3 if places.shape[-1] == 3 and series.keyframe.samplesperpixel == 1 else 1
    frames = [[series[i] for i in frame] for frame in places[..., :colours].reshape(-1, colours)]
    # An acquisition that was stopped leaves its last planes unwritten.
    return [[page.aspage() for page in frame if page] for frame in frames if all(frame)]


def _several_series() -> UnreadableError:
    return UnreadableError("it holds several time series. Save each as a file of its own.")


def resolution(tiff: TiffFile, page: Any) -> tuple[Tag | None, float]:
    """The finer of the two resolutions, and a pixel's width over its height."""
    across, down = _calibrated_dpi(tiff, page)
    if across > 0:
        # A converter turns the default of the file that it read into a calibration.
        tag: Tag | None = Tag(max(across, down), trusted=not is_one_of(across, DEFAULT_DPI))
    elif "XResolution" in page.tags and page.resolutionunit != RESUNIT.NONE:
        across, down = page.get_resolution(RESUNIT.INCH)
        exif = {entry.code: entry.value for entry in page.tags if isinstance(entry.value, str)}
        names = page.tags.valueof("ExifTag", {})
        exif |= {code: "" for name in names if (code := TIFF.EXIF_TAGS.get(str(name), None))}
        tag = tag_of(max(across, down), exif, defaults=())
    else:
        tag = None
    return tag, pixel_aspect(across, down)


def _calibrated_dpi(tiff: TiffFile, page: Any) -> tuple[float, float]:
    """Across and down, by OME's pixel size or ImageJ's unit; 0 if there is neither."""
    ome, imagej = _ome_pixels(tiff), tiff.imagej_metadata or {}
    across_mm, down_mm = (_ome_amount(ome, f"PhysicalSize{axis}", "µm", _UNIT_MM) for axis in "XY")
    if across_mm:
        return MM_PER_INCH / across_mm, MM_PER_INCH / (down_mm or across_mm)
    unit_mm = _converted(1, imagej.get("unit", "pixel"), _UNIT_MM)
    if unit_mm is None or "XResolution" not in page.tags:
        return 0, 0
    across, down = page.resolution
    return across * MM_PER_INCH / unit_mm, down * MM_PER_INCH / unit_mm


def interval_hours(tiff: TiffFile) -> float | None:
    """The time between frames, by OME's or ImageJ's metadata. Both default to seconds."""
    ome, imagej = _ome_pixels(tiff), tiff.imagej_metadata or {}
    hours = _ome_amount(ome, "TimeIncrement", "s", _UNIT_HOURS) or _converted(
        imagej.get("finterval"), imagej.get("tunit", "s"), _UNIT_HOURS
    )
    return round(hours, 9) if hours and hours >= _SHORTEST_INTERVAL_HOURS else None


def _ome_amount(
    ome: dict[str, str], name: str, default_unit: str, sizes: dict[str, float]
) -> float | None:
    return _converted(ome.get(name), ome.get(f"{name}Unit", default_unit), sizes)


def _converted(amount: str | float | None, unit: object, sizes: dict[str, float]) -> float | None:
    """None if there is no amount, or if its unit is another, such as "pixel" or "frame"."""
    for spellings, size in sizes.items():
        if amount is not None and re.fullmatch(spellings, str(unit).strip(), re.IGNORECASE):
            return float(amount) * size
    return None


def _ome_pixels(tiff: TiffFile) -> dict[str, str]:
    pixels = ElementTree.fromstring(tiff.ome_metadata or "<OME/>").find(".//{*}Pixels")
    return {} if pixels is None else pixels.attrib
