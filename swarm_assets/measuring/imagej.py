"""Polar masks handed out for editing in ImageJ, and read back once they have been edited."""

import hashlib
import io
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from swarm_assets.arrays import Array, BoolArray, ByteArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.correction_format import (
    PlateKey,
    dump,
    from_document,
    reading,
    to_document,
)
from swarm_assets.plates import polar_masks
from swarm_assets.plates.correction import Correction, DrawnColony, replace_colony
from swarm_assets.plates.plate import POLAR_ANGLES, Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.store.cache import Cache, key_of
from swarm_assets.store.files import write_atomically

# ImageJ adds to a name when it duplicates or converts ("-1", "Mask of"), so only the tag counts.
MASK_NAME = re.compile(
    r"(?P<picture>[0-9a-f]{16})-(?P<export>[0-9a-f]{8})_(?P<part>colony|boundaries).*\.(png|tiff?)$",
    re.IGNORECASE,
)
# A brush may bring a third value to a mask; a picture has many more.
_MOST_LEVELS = 8


@dataclass(frozen=True)
class ExportedFiles:
    polar: Path
    boundaries: Path
    colony: Path


@dataclass(frozen=True, eq=False)
class Export:
    """What a set of masks was drawn from. The plate has its geometry and no picture."""

    key: PlateKey
    plate: Plate
    boundaries_px: Array
    digests: dict[str, str]
    colonies: tuple[DrawnColony, ...]

    @classmethod
    def read(cls, path: Path) -> "Export":
        with reading(path) as document:
            geometry = from_document(document)
            if geometry.dish is None or geometry.inoculum is None:
                raise ValueError("no dish or inoculum")
            blank = np.zeros((0, 0), np.uint8)
            plate = Plate(geometry.dish, geometry.inoculum, blank, blank, *document["scan_size_px"])
            radii_px = np.array(document["radii_px"], dtype=float).reshape(-1, POLAR_ANGLES)
            return cls(
                PlateKey(**document["key"]), plate, radii_px, document["digests"], geometry.colonies
            )

    def traced(self, part: str, mask: BoolArray) -> Correction:
        if part == "colony":
            old = Segmentation.of_parts(each.on(self.plate) for each in self.colonies)
            new = replace_colony(self.plate, old, polar_masks.read_colony(self.plate, mask))
            return Correction().with_growth(self.plate, new)
        boundaries_px = polar_masks.read_boundaries(self.plate, mask, self.boundaries_px)
        return Correction().with_boundaries(self.plate, boundaries_px)


@dataclass(frozen=True, eq=False)
class Edit:
    """An edited mask, as a correction of its one part. `name` changes with what it shows."""

    key: PlateKey
    name: str
    correction: Correction

    def over(self, other: Correction) -> Correction:
        (part,) = self.correction.changed
        names = ("colony", "colonies", "countable") if part == "colony" else ("boundaries",)
        changes = {name: getattr(self.correction, name) for name in names}
        return replace(other, **changes, confirmed=other.confirmed - {part})


def read_edit(cache: Cache, record: Path, part: str, path: Path) -> Edit | None:
    """None if the mask is still as it was exported. Tracing is slow, and so is cached."""
    key = key_of(record.name, part, hashlib.sha256(path.read_bytes()).hexdigest())
    document = cache.read_json("imagej", key)
    if document is None:
        export, mask = Export.read(record), read_mask(path)
        content, document = mask_digest(mask), {}
        if content != export.digests[part]:
            if part == "boundaries" and export.colonies:
                raise UserError(
                    f"{path}: this dish has several colonies, whose rings one mask cannot hold. "
                    "Move the mask out of the corrections folder, and draw them in `swarm review`."
                )
            document = {"key": asdict(export.key), "name": f"{record.stem}-{part}-{content}"}
            document |= to_document(export.traced(part, mask))
        cache.write_json("imagej", key, document)
    if not document:
        return None
    return Edit(PlateKey(**document["key"]), document["name"], from_document(document))


def write_export(
    key: PlateKey, plate: Plate, segmentation: Segmentation, records: Path, stem: Path
) -> ExportedFiles:
    """Writes the images as `<stem>_<tag>_<part>.png`, and their geometry in `records`."""
    radii_px = segmentation.boundaries_px.astype(float).round(2)
    masks = {
        "boundaries": polar_masks.draw_boundaries(plate, radii_px),
        "colony": polar_masks.draw_colony(plate, segmentation.colony),
    }
    colonies = tuple(DrawnColony.of(plate, part) for part in segmentation.parts)
    record = dump(
        {
            "key": asdict(key),
            **to_document(Correction(plate.dish, plate.inoculum, colonies=colonies)),
            "scan_size_px": [int(plate.scan_width_px), int(plate.scan_height_px)],
            "digests": {part: mask_digest(mask) for part, mask in masks.items()},
            "radii_px": np.where(np.isnan(radii_px), np.array(None), radii_px).tolist(),
        }
    )
    export = hashlib.sha256(record).hexdigest()[:8]
    write_atomically(records / f"export-{export}.json", record)
    images = {part: mask.astype(np.uint8) * 255 for part, mask in masks.items()}
    images["polar"] = plate.unroll(plate.grey, polar_masks.MASK_SHAPE)
    paths = {
        part: stem.with_name(f"{stem.name}_{records.name}-{export}_{part}.png") for part in images
    }
    for part, path in paths.items():
        # The same name means the same export, which may have been edited since.
        if not path.exists():
            write_atomically(path, _png(images[part]))
    return ExportedFiles(**paths)


def is_stray(name: str) -> bool:
    is_image = name.lower().endswith((".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"))
    return is_image and "_polar" not in name and not MASK_NAME.search(name)


def read_mask(path: Path) -> BoolArray:
    """The higher of a mask's two values. An inverting lookup table changes only how they look."""
    try:
        with Image.open(path) as image:
            if image.size[::-1] != polar_masks.MASK_SHAPE:
                raise UserError(
                    f"{path}: the mask is {image.width} × {image.height} pixels, which is not "
                    "the size it was exported at. Edit it without cropping or scaling."
                )
            values = np.asarray(image if len(image.getbands()) == 1 else image.convert("RGB"))
    except OSError as error:
        raise UserError(f"{path}: this mask cannot be read ({error}). Save it again.") from error
    values = values.max(axis=2) if values.ndim == 3 else values
    levels = np.unique(values)
    if len(levels) > _MOST_LEVELS:
        raise UserError(
            f"{path}: this is a picture with {len(levels)} shades, not a mask. Save the mask "
            "alone, without flattening it onto the polar image."
        )
    return values > (levels[0] if len(levels) > 1 else 0)


def mask_digest(mask: BoolArray) -> str:
    """The same for a mask however it was saved, with its two values swapped or not."""
    return hashlib.sha256(np.packbits(mask ^ mask[0, 0]).tobytes()).hexdigest()[:16]


def _png(image: ByteArray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG")
    return buffer.getvalue()
