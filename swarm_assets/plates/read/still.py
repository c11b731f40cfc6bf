"""JPEG, PNG, BMP and HEIC: one frame."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from swarm_assets.arrays import Array, ByteArray
from swarm_assets.plates.read import pixels
from swarm_assets.plates.read.picture import (
    Frames,
    Picture,
    UnreadableError,
    check_size,
    decoding,
    square_dpi,
)

pillow_heif.register_heif_opener(thumbnails=False, decode_threads=1)
# Pillow's own limit is below a scanner bed; ours is checked instead.
Image.MAX_IMAGE_PIXELS = None


@contextmanager
def open_still(file: BinaryIO) -> Iterator[Picture]:
    with decoding():
        try:
            image = Image.open(file, formats=["JPEG", "PNG", "BMP", "HEIF"])
        except UnidentifiedImageError:
            raise UnreadableError(
                "it is damaged, or is not a TIFF, JPEG, PNG, BMP or HEIC picture. Copy it again."
            ) from None
        check_size(*image.size)
        dpi = square_dpi(*image.info.get("dpi", (0, 0)))

    def decode(wanted: Container[int]) -> Frames:
        if 0 in wanted:
            rgb = _rgb(image, file)
            yield 0, pixels.upright(rgb, image.getexif().get(ExifTags.Base.Orientation, 1))

    with image:
        yield Picture(dpi, decode)


def _rgb(image: Image.Image, file: BinaryIO) -> ByteArray:
    samples = _samples(image, file)
    opacity = None
    if samples.ndim == 3 and samples.shape[2] in (2, 4):
        opacity = pixels.to_bytes(samples[..., -1], np.iinfo(samples.dtype).max)
        samples = samples[..., :-1]
    return pixels.to_rgb(pixels.to_bytes(samples, pixels.white_level(samples)), opacity)


def _samples(image: Image.Image, file: BinaryIO) -> Array:
    if image.format == "PNG" and ";16" in str(getattr(image, "tile", "")):
        # Pillow keeps only the top byte of colour, which is 4 bits of 12-bit data.
        import imagecodecs

        file.seek(0)
        return imagecodecs.png_decode(file.read())
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB", "I;16") else image.convert("RGB"))
