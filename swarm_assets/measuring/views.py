"""Finding the dishes of a scan, and keeping each one's view so that the scan is decoded once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import cv2
import imagecodecs
import numpy as np

from swarm_assets.arrays import ByteArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.scans import STILL_COPYING, Scan
from swarm_assets.measuring.segmenters import PlateModel
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.frames import Frames
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate, geometry_of
from swarm_assets.plates.read import UnreadableError, open_picture, read_scan
from swarm_assets.plates.scale import Tag
from swarm_assets.plates.signature import signature_of
from swarm_assets.plates.tracking import by_position, shows_same_dish
from swarm_assets.store.cache import Cache, key_of
from swarm_assets.store.listing import lost_source
from swarm_assets.store.workers import Failure

_COLOUR_QUALITY = 92
# Their pages may be any pictures, where a film's frames are a series.
_STACKS = (".tif", ".tiff")
Shape = TypeVar("Shape", Dish, Inoculum)


class Found(NamedTuple):
    dish: Dish
    inoculum: Inoculum

    def document(self) -> list[dict[str, Any]]:
        return [vars(self.dish), vars(self.inoculum)]

    @classmethod
    def read(cls, document: list[dict[str, Any]]) -> "Found":
        return cls(read_shape(Dish, document[0]), read_shape(Inoculum, document[1]))


def read_shape(kind: Callable[..., Shape], document: dict[str, Any]) -> Shape:
    return kind(**document | {"flags": tuple(document["flags"])})


@dataclass(frozen=True)
class Located:
    """The dishes of each frame of a file, in reading order, or the `fault` that rejects it.

    `signature` is that of a single picture's dishes, by which its copies are found.
    """

    frames: list[list[Found]] = field(default_factory=list)
    tag: Tag | None = None
    fault: str | None = None
    interval_hours: float | None = None
    shows_same_dishes: bool = True
    signature: list[int] | None = None


class Search(NamedTuple):
    """A file to find the dishes of, or to cut out those that a person `added` to it."""

    scan: Scan
    added: tuple[Dish, ...] = ()

    def key(self, model: PlateModel) -> str:
        return key_of(self.scan.sha256, model.finder_identity, *self.added)


def read_located(cache: Cache, key: str) -> Located | None:
    document = cache.read_json("dishes", key)
    if document is None:
        return None
    frames = [list(map(Found.read, frame)) for frame in document.pop("frames")]
    tag = document.pop("tag")
    return Located(frames, tag and Tag(*tag), **document)


def locate(cache: Cache, model: PlateModel, search: Search) -> Failure | None:
    """Cache a file's dishes and their views."""
    finder, (scan, added) = model.loaded(), search
    frames, keys, signature = [], [], None
    try:
        with _reading(scan), open_picture(scan.path) as picture:
            for frame, pyramid in picture.pyramids():
                plates = [finder.locate(cut_plate(pyramid.level(), dish)) for dish in added]
                plates = plates or finder.find_plates(pyramid)
                del pyramid
                frames.append([Found(plate.dish, plate.inoculum) for plate in plates])
                keys += [_write_view(cache, model, scan, frame, plate) for plate in plates]
                signature = signature_of(plates) if plates and len(frames) == 1 else None
        located = Located(frames, picture.tag, None, picture.interval_hours, signature=signature)
    except UnreadableError as error:
        located = Located(fault=str(error))
    with _reading(scan):
        if not scan.is_unchanged():
            # What was read is not what was hashed.
            for key in keys:
                cache.discard("views", key)
            return Failure(STILL_COPYING)
    if len(frames) > 1 and scan.path.suffix.lower() in _STACKS and not located.interval_hours:
        load = partial(load_plate, cache, model, scan)
        tracks = [[*t.items()] for t in by_position(located.frames).values() if len(t) > 1]
        votes = [shows_same_dish(Frames(track, lambda page: load(*page))) for track in tracks]
        located = replace(located, shows_same_dishes=2 * sum(votes) >= len(votes))
    listed = [[found.document() for found in frame] for frame in located.frames]
    cache.write_json("dishes", search.key(model), vars(located) | {"frames": listed})
    return None


def read_pixels(scan: Scan, frame: int) -> ByteArray:
    with _reading(scan):
        if not scan.is_unchanged():
            raise UserError(f"{scan.path} has changed since it was measured. Measure it again.")
        return read_scan(scan.path, frame)


def load_plate(cache: Cache, model: PlateModel, scan: Scan, frame: int, found: Found) -> Plate:
    if plate := cached_plate(cache, model, scan.sha256, frame, found):
        return plate
    plate = model.loaded().locate(cut_plate(read_pixels(scan, frame), *found))
    _write_view(cache, model, scan, frame, plate)
    return load_plate(cache, model, scan, frame, found)


def cached_plate(
    cache: Cache, model: PlateModel, sha256: str, frame: int, found: Found
) -> Plate | None:
    view = cache.read_arrays("views", _view_key(model, sha256, frame, found.dish))
    if view is None:
        return None
    colour = np.asarray(cv2.imdecode(view["colour"], cv2.IMREAD_COLOR_RGB))
    growth = _unpacked(view["growth"], 2) if "growth" in view else None
    width_px, height_px = view["scan_size_px"].tolist()
    return Plate(
        found.dish, found.inoculum, _unpacked(view["grey"]), colour, width_px, height_px, growth
    )


def _view_key(model: PlateModel, sha256: str, frame: int, dish: Dish) -> str:
    """Without the agar, which the frames of a series settle after their views are cut."""
    wall = {name: value for name, value in geometry_of(dish).items() if "agar" not in name}
    return key_of(sha256, model.finder_identity, frame, wall)


def _write_view(cache: Cache, model: PlateModel, scan: Scan, frame: int, plate: Plate) -> str:
    """What is measured, the grey view and the growth map, is kept exactly."""
    key = _view_key(model, scan.sha256, frame, plate.dish)
    bgr = cv2.cvtColor(plate.colour, cv2.COLOR_RGB2BGR)
    view = {
        "grey": _packed(plate.grey),
        "colour": cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _COLOUR_QUALITY])[1],
        "scan_size_px": [plate.scan_width_px, plate.scan_height_px],
    }
    if plate.growth is not None:
        view["growth"] = _packed(plate.growth)
    cache.write_arrays("views", key, view)
    return key


def _packed(image: ByteArray) -> ByteArray:
    """As small as a PNG, and quicker."""
    steps = imagecodecs.delta_encode(np.ascontiguousarray(image), axis=1)
    return np.frombuffer(imagecodecs.zstd_encode(steps.tobytes(), level=1), np.uint8)


def _unpacked(packed: ByteArray, *channels: int) -> ByteArray:
    steps = np.frombuffer(imagecodecs.zstd_decode(packed.tobytes()), np.uint8)
    return imagecodecs.delta_decode(steps.reshape(VIEW_SIZE, VIEW_SIZE, *channels), axis=1)


@contextmanager
def _reading(scan: Scan) -> Iterator[None]:
    """A scan that has gone since it was listed stops the run, since its drive may come back."""
    try:
        yield
    except OSError as error:
        if str(error.filename or scan.path) != str(scan.path) or scan.path.is_file():
            raise
        raise lost_source(error) from error
