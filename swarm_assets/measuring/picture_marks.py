"""What a person said about a whole picture: vessels that were missed or false, and a ruler."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from swarm_assets.measuring.correction_format import Document
from swarm_assets.plates.plate import Dish


@dataclass(frozen=True)
class Ruler:
    """A line of known length, between two (x, y) points of the scan."""

    start_px: tuple[float, float]
    end_px: tuple[float, float]
    length_mm: float

    @property
    def px_per_mm(self) -> float:
        return math.dist(self.start_px, self.end_px) / self.length_mm


@dataclass(frozen=True)
class PictureMarks:
    """They hold for every frame of the file. `deleted` are vessels as the machine found them."""

    added: tuple[Dish, ...] = ()
    deleted: tuple[Dish, ...] = ()
    ruler: Ruler | None = None

    def keeps(self, found: Dish) -> bool:
        """Whether a vessel that the machine found stands. One added in its place replaces it."""
        is_deleted = any(is_same_vessel(found, dish) for dish in self.deleted)
        return not (is_deleted or any(overlap(found, dish) for dish in self.added))

    def adding(self, dish: Dish) -> "PictureMarks":
        return replace(self, added=(*(d for d in self.added if not overlap(d, dish)), dish))

    def deleting(self, dish: Dish) -> "PictureMarks":
        """Takes back a vessel that was added, or else deletes one that was found."""
        if dish in self.added:
            return replace(self, added=_others(self.added, dish))
        return replace(self, deleted=(*_others(self.deleted, dish), dish))

    def restoring(self, dish: Dish) -> "PictureMarks":
        return replace(self, deleted=_others(self.deleted, dish))

    def document(self) -> Document:
        return asdict(self)

    @classmethod
    def read(cls, document: Document) -> "PictureMarks":
        added, deleted = (
            tuple(Dish(**each | {"flags": ()}) for each in document[name])
            for name in ("added", "deleted")
        )
        line = document["ruler"]
        ruler = line and Ruler(tuple(line["start_px"]), tuple(line["end_px"]), line["length_mm"])
        return cls(added, deleted, ruler)


def is_same_vessel(one: Dish, other: Dish) -> bool:
    """True of two fits of one vessel, and not of a well and the plate that holds it."""
    smaller_px, larger_px = sorted((one.outer_radius_px, other.outer_radius_px))
    apart_px = math.dist((one.x_px, one.y_px), (other.x_px, other.y_px))
    return apart_px < smaller_px and larger_px < 1.5 * smaller_px


def overlap(one: Dish, other: Dish) -> bool:
    """Whether the middle of either lies within the other, as no two true vessels' do."""
    apart_px = math.dist((one.x_px, one.y_px), (other.x_px, other.y_px))
    return apart_px < max(one.outer_radius_px, other.outer_radius_px)


def _others(dishes: Sequence[Dish], dish: Dish) -> tuple[Dish, ...]:
    return tuple(each for each in dishes if not is_same_vessel(each, dish))
