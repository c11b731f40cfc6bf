"""Corrections as JSON, in the format of docs/review.md, which later releases must read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from swarm_assets.errors import UserError
from swarm_assets.plates.correction import Correction, DrawnColony
from swarm_assets.plates.plate import Dish, Inoculum, geometry_of
from swarm_assets.plates.scan_shapes import Lines

FORMAT = 2
Document = dict[str, Any]


@dataclass(frozen=True)
class PlateKey:
    """Which dish a correction is about: the scan file's SHA-256, the frame, and where it lies."""

    picture: str
    frame: int
    x_px: float
    y_px: float
    radius_px: float

    @classmethod
    def of(cls, picture: str, frame: int, dish: Dish) -> "PlateKey":
        return cls(picture, frame, float(dish.x_px), float(dish.y_px), float(dish.outer_radius_px))

    def is_same_dish(self, other: "PlateKey") -> bool:
        """True of two fits of one dish. Neighbouring dishes lie at least two radii apart."""
        apart_px = np.hypot(self.x_px - other.x_px, self.y_px - other.y_px)
        is_near = bool(apart_px < min(self.radius_px, other.radius_px))
        return is_near and (self.picture, self.frame) == (other.picture, other.frame)


def to_document(correction: Correction) -> Document:
    """In format 1, unless it holds what a reader of that would get wrong."""
    colony, boundaries = correction.colony, correction.boundaries
    dish = correction.dish
    document: Document = {
        "accepted": correction.accepted,
        "confirmed": sorted(correction.confirmed),
        "excluded": correction.excluded,
        "dish": dish and geometry_of(dish),
        "inoculum": correction.inoculum and geometry_of(correction.inoculum),
        "colony": None if colony is None else _from_lines(colony),
        "boundaries": None if boundaries is None else [_from_lines(each) for each in boundaries],
    }
    is_plain = dish is None or (dish.vessel, dish.aspect, dish.turn_deg) == ("round", 1, 0)
    if is_plain and correction.countable and not correction.colonies:
        return document
    colonies = [_from_colony(each) for each in correction.colonies]
    return document | {"format": FORMAT, "colonies": colonies, "countable": correction.countable}


def from_document(document: Document) -> Correction:
    dish, inoculum = document["dish"], document["inoculum"]
    colony, boundaries = document["colony"], document["boundaries"]
    return Correction(
        dish=None if dish is None else Dish(**dish),
        inoculum=None if inoculum is None else Inoculum(**inoculum),
        colony=None if colony is None else _to_lines(colony),
        boundaries=None if boundaries is None else tuple(map(_to_lines, boundaries)),
        accepted=document["accepted"],
        confirmed=frozenset(document["confirmed"]),
        excluded=document["excluded"],
        colonies=tuple(map(_to_colony, document.get("colonies", ()))),
        countable=document.get("countable", True),
    )


def dump(document: Document) -> bytes:
    return json.dumps({"format": 1, **document}, separators=(",", ":")).encode()


@contextmanager
def reading(path: Path) -> Iterator[Document]:
    """A file's document. Any fault found in it within the block is reported against the file."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise UserError(f"{path}: a newer release wrote this correction. Upgrade to use it.")
        yield document
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path}: this correction is damaged ({error}). Restore it from a backup or from the "
            "history folder beside it, or move it out of the corrections folder."
        ) from error


def _from_colony(colony: DrawnColony) -> Document:
    return {
        "number": colony.number,
        "centre": geometry_of(colony.centre),
        "outline": _from_lines(colony.outline),
        "boundaries": [_from_lines(each) for each in colony.boundaries],
        "touches_neighbour": bool(colony.touches_neighbour),
    }


def _to_colony(document: Document) -> DrawnColony:
    return DrawnColony(
        int(document["number"]),
        Inoculum(**document["centre"]),
        _to_lines(document["outline"]),
        tuple(map(_to_lines, document["boundaries"])),
        document["touches_neighbour"],
    )


def _from_lines(lines_px: Lines) -> list[list[list[float]]]:
    return [line.astype(float).round(2).tolist() for line in lines_px]


def _to_lines(lines: list[list[list[float]]]) -> Lines:
    return tuple(np.array(line, dtype=float).reshape(len(line), 2) for line in lines)
