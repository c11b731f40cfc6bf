"""One plate of an experiment: what identifies it, and the way to its cached view and masks."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import PlateKey, digest
from swarm_assets.measuring.scans import Scan
from swarm_assets.measuring.segmenters import PlateModel
from swarm_assets.measuring.versions import Caches
from swarm_assets.measuring.views import Found, load_plate, read_pixels, read_shape
from swarm_assets.plates.correction import Correction, correct_plate, correct_segmentation
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate, geometry_of
from swarm_assets.plates.scale import Scale, Tag
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.store.cache import WENT, Cache, key_of, to_json

_NO_SCALE = Scale()


@dataclass(frozen=True, eq=False)
class StoredPlate:
    """Small enough to list by the thousand and to send to a worker; the methods load the arrays.

    `found` is the machine's dish and inoculum. In a series, `step` is the frame's place in time
    order, and `refined_key` names the segmentation that the neighbouring frames helped with.
    The model is told the setting `expected_colonies`, but not the sheet's `named_colonies`, which
    check it. `flags` are about counts and numbering, and so are `lasting_flags`, which withhold a
    condition and are not cleared by accepting.
    """

    caches: Caches
    model: PlateModel
    experiment: str
    scan: Scan
    frame: int
    position: int
    found: Found
    tag: Tag | None = None
    series: str | None = None
    hours: float | None = None
    step: int = 0
    correction: Correction | None = None
    refined_key: str | None = None
    scale: Scale = _NO_SCALE
    expected_colonies: int | None = None
    named_colonies: tuple[int, ...] = ()
    flags: tuple[str, ...] = ()
    lasting_flags: tuple[str, ...] = ()

    @property
    def plate_id(self) -> str:
        return f"{self.experiment}/{self.file}#{self.frame}.{self.position}"

    @property
    def file(self) -> str:
        return self.scan.file

    @property
    def sha256(self) -> str:
        return self.scan.sha256

    @property
    def correction_key(self) -> PlateKey:
        return PlateKey.of(self.sha256, self.frame, self.found.dish)

    @property
    def dish(self) -> Dish:
        return (self.correction and self.correction.dish) or self.found.dish

    @property
    def excluded(self) -> str | None:
        return self.correction.excluded if self.correction else None

    @property
    def circumstances(self) -> tuple[object, ...]:
        """What the plate's rows say that no cache key covers."""
        time, flags = (self.series, self.step, self.hours), (self.flags, self.lasting_flags)
        return (*vars(self.scale).values(), *time, *flags, self.model.name)

    @cached_property
    def view_key(self) -> str:
        """Changes when `plate()` does."""
        dish, inoculum = self.dish, self.correction and self.correction.inoculum
        wall = _circles(dish)
        if inoculum is None and (dish is self.found.dish or wall == _circles(self.found.dish)):
            inoculum = self.found.inoculum
        return key_of(self.sha256, self.frame, wall, inoculum and _circles(inoculum))

    @cached_property
    def model_key(self) -> str:
        """Changes when the model's answer for this frame alone does."""
        return key_of(self.view_key, self.model.identity, self.expected_colonies)

    @property
    def masks_key(self) -> str:
        """Changes when `machine_segmentation()` does."""
        return self.refined_key or self.model_key

    @cached_property
    def result_key(self) -> str:
        """Changes when the measurements or the overlay do."""
        correction = self.correction and digest(self.correction)
        flags = self.found.dish.flags + self.found.inoculum.flags
        return key_of(self.masks_key, correction, self.position, flags)

    def with_correction(self, correction: Correction) -> "StoredPlate":
        """The same plate under another correction, which need not have been saved."""
        other = replace(self, correction=None if correction.is_empty else correction)
        return other if other.view_key == self.view_key else replace(other, refined_key=None)

    def pixels(self) -> ByteArray:
        """The whole frame, read from the scan."""
        return read_pixels(self.scan, self.frame)

    def machine_plate(self) -> Plate:
        return load_plate(self.caches.dishes, self.model, self.scan, self.frame, self.found)

    def plate(self) -> Plate:
        """With a person's dish and centre, if any."""
        plate = self.machine_plate()
        if self.correction is None:
            return plate
        corrected = correct_plate(plate, self.correction, self.pixels)
        if corrected.grey is plate.grey:
            return corrected
        located = self.model.loaded().locate(corrected)
        return replace(located, inoculum=self.correction.inoculum or located.inoculum)

    def frame_segmentation(self, plate: Plate | None = None) -> Segmentation:
        """What the model makes of `plate()` on its own. Pass that, if it is at hand."""
        if known := read_segmentation(self.caches.masks, self.model_key):
            return known
        found = self.model.loaded().segment(plate or self.plate(), self.expected_colonies)
        write_segmentation(self.caches.masks, self.model_key, found)
        return self.frame_segmentation(plate)

    def machine_segmentation(self, plate: Plate | None = None) -> Segmentation:
        """The machine's last word on `plate()`: in a series, with the neighbouring frames' help."""
        if self.refined_key is None:
            return self.frame_segmentation(plate)
        if known := read_segmentation(self.caches.masks, self.refined_key):
            return known
        raise UserError(f"{self.file}: {WENT}")

    def segmentation(self, plate: Plate | None = None) -> Segmentation:
        """With a person's outline and boundaries, if any."""
        if self.correction is None:
            return self.machine_segmentation(plate)
        plate = plate or self.plate()
        return correct_segmentation(plate, self.machine_segmentation(plate), self.correction)


def read_segmentation(cache: Cache, key: str) -> Segmentation | None:
    arrays = cache.read_arrays("masks", key)
    if arrays is None:
        return None

    def shape(name: object) -> tuple[BoolArray, Array]:
        mask = np.unpackbits(arrays[f"mask{name}"], count=VIEW_SIZE**2).view(bool)
        return mask.reshape(VIEW_SIZE, -1), arrays[f"boundaries_px{name}"].astype(float)

    flags, doubt, countable, listed = json.loads(arrays["document"].tobytes())
    parts = tuple(
        Colony(number, read_shape(Inoculum, centre), *shape(number), touches)
        for number, centre, touches in listed
    )
    return Segmentation(*shape(""), tuple(flags), doubt, parts, countable)


def write_segmentation(cache: Cache, key: str, found: Segmentation) -> None:
    listed = [(part.number, vars(part.centre), part.touches_neighbour) for part in found.parts]
    document = to_json([found.flags, found.doubt, found.countable, listed])
    arrays: dict[str, Array] = {"document": np.frombuffer(document, np.uint8)}
    shapes = [(str(part.number), part.mask, part.boundaries_px) for part in found.parts]
    for name, mask, boundaries_px in [("", found.colony, found.boundaries_px), *shapes]:
        arrays[f"mask{name}"] = np.packbits(mask)
        arrays[f"boundaries_px{name}"] = boundaries_px.astype(np.float32)
    cache.write_arrays("masks", key, arrays)


def _circles(shape: Dish | Inoculum) -> tuple[float | str, ...]:
    return tuple(geometry_of(shape).values())
