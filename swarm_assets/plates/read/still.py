"""JPEG, PNG, WebP, BMP and HEIC: one frame, unless it is an animation."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from swarm_assets.arrays import Array, ByteArray
from swarm_assets.plates.pyramid import Pyramid
from swarm_assets.plates.read import pixels
from swarm_assets.plates.read.picture import (
    Frames,
    Picture,
    UnreadableError,
    check_size,
    decoding,
    with_square_pixels,
)
from swarm_assets.plates.read.resolution import DEFAULT_DPI, SCREEN_DPI, pixel_aspect, tag_of

pillow_heif.register_heif_opener(thumbnails=False, decode_threads=1)
# Pillow's own limit is below a scanner bed; ours is checked instead.
Image.MAX_IMAGE_PIXELS = None
# Under this, a dish needs all of its pixels, and the file would be decoded twice.
_LARGE_PX = 1400


@contextmanager
def open_still(file: BinaryIO) -> Iterator[Picture]:
    with decoding():
        try:
            image = Image.open(file, formats=["JPEG", "PNG", "WEBP", "BMP", "HEIF"])
        except UnidentifiedImageError:
            raise UnreadableError(
                "it is damaged, or is not a TIFF, JPEG, PNG, WebP, BMP or HEIC. Copy it again."
            ) from None
        # The further pictures of a phone's JPEG or HEIC are previews and depth maps.
        count = getattr(image, "n_frames", 1) if image.format in ("PNG", "WEBP") else 1
        check_size(*image.size, count)
        across, down = map(float, image.info.get("dpi", (0, 0)))
        # Not `getexif`, which decodes a whole PNG.
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        defaults = SCREEN_DPI if image.format in ("PNG", "BMP") else DEFAULT_DPI
        tag = tag_of(max(across, down), {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}, defaults)

    def decode(wanted: Container[int]) -> Frames:
        for index in filter(wanted.__contains__, range(count)):
            if index:
                image.seek(index)
            rgb = with_square_pixels(_rgb(image, file), pixel_aspect(across, down))
            yield index, pixels.upright(rgb, _orientation(image))

    # Phones that add a preview or a depth map write MPO.
    is_plain_jpeg = image.format in ("JPEG", "MPO") and pixel_aspect(across, down) == 1
    with image:
        yield Picture(tag, decode, pyramid=_jpeg_pyramid(image, file) if is_plain_jpeg else None)


def _jpeg_pyramid(header: Image.Image, file: BinaryIO) -> Pyramid | None:
    """JPEG decodes at half its size in half the time. An odd side would shift if it is turned."""
    width_px, height_px = header.size
    if width_px % 2 or height_px % 2 or min(header.size) < _LARGE_PX:
        return None

    def decode(factor: int) -> ByteArray:
        with decoding(), Image.open(file, formats=["JPEG"]) as image:
            image.draft(None, (width_px // factor, height_px // factor))
            return pixels.upright(_rgb(image, file), _orientation(header))

    is_sideways = _orientation(header) in pixels.SIDEWAYS
    size_px = (height_px, width_px) if is_sideways else (width_px, height_px)
    return Pyramid(size_px, {0: partial(decode, 1), 1: partial(decode, 2)})


def _orientation(image: Image.Image) -> int:
    with decoding():
        return image.getexif().get(ExifTags.Base.Orientation, 1)


def _rgb(image: Image.Image, file: BinaryIO) -> ByteArray:
    samples = _samples(image, file)
    opacity = None
    if samples.ndim == 3 and samples.shape[2] in (2, 4):
        samples, opacity = samples[..., :-1], pixels.opacity_of(samples[..., -1])
    return pixels.to_rgb(pixels.to_bytes(samples, pixels.levels_of(samples)), opacity)


def _samples(image: Image.Image, file: BinaryIO) -> Array:
    if image.format == "PNG" and ";16" in str(getattr(image, "tile", "")):
        # Pillow keeps only the top byte of colour, which is 4 bits of 12-bit data.
        import imagecodecs

        file.seek(0)
        return imagecodecs.png_decode(file.read())
    if image.format == "HEIF" and image.mode == "RGB":
        # Through Pillow, the pixels would be copied twice.
        file.seek(0)
        return np.asarray(pillow_heif.open_heif(file))
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB", "I;16") else image.convert("RGB"))
