"""Training, validation and test sets that keep a physical plate together and never reshuffle.

A picture's split is written to a ledger the first time that it is used.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from swarm_assets.arrays import IntArray
from swarm_assets.plates.plate import VIEW_SIZE, Plate
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

TRAINING, VALIDATION, TEST = "training", "validation", "test"
# Most exposed first: a plate that turns out to be in two splits belongs to the earlier.
SPLITS = (TRAINING, VALIDATION, TEST)

_LEDGER = "splits.json"
_LIKENESS_SIDE = 32
# Of the bits, replicate plates share under 0.6 and saved-again copies over 0.85.
_SAME_PICTURE_SHARE = 0.75
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Identity:
    """Two pictures are of one physical plate if they share a key or have nearly one likeness."""

    keys: tuple[str, ...]
    likeness: str


@dataclass(frozen=True)
class Splits:
    """For each picture, its split and its physical plate's number.

    `moved` are the pictures whose plate the ledger had in two splits, which happens when scans
    are declared a series after training on them.
    """

    names: list[str]
    plates: list[int]
    moved: list[int]


def likeness(plate: Plate) -> str:
    """Bits that survive saving a scan again at another size or quality, and little else.

    They are steps along the angle, because the rings of replicate plates look alike.
    """
    middle = plate.grey[VIEW_SIZE // 4 : -VIEW_SIZE // 4, VIEW_SIZE // 4 : -VIEW_SIZE // 4]
    centre, radius = (len(middle) / 2,) * 2, len(middle) / 2
    polar = cv2.warpPolar(middle.astype(np.float32), (256, 512), centre, radius, cv2.INTER_LINEAR)
    small = cv2.resize(polar, (_LIKENESS_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    steps = np.roll(small, 1, axis=0) - small
    return np.packbits(steps > np.median(steps, axis=1, keepdims=True)).tobytes().hex()


def assign_splits(folder: DataFolder, pictures: Sequence[Identity]) -> Splits:
    """Known plates keep their split. New ones go where these pictures are short of the ratio."""
    with folder.lock("splits"):
        rows = _read_ledger(folder)
        known = [Identity(tuple(row["keys"]), row["likeness"]) for row in rows]
        everything = [*pictures, *known]
        plates = physical_plates(everything).tolist()
        wanted = plates[: len(pictures)]

        earlier: dict[int, set[str]] = {}
        for plate, row in zip(plates[len(pictures) :], rows, strict=True):
            earlier.setdefault(plate, set()).add(row["split"])
        split_of = {plate: min(splits, key=SPLITS.index) for plate, splits in earlier.items()}
        counts = Counter(split_of[plate] for plate in set(wanted) if plate in split_of)
        quotas = _quotas(len(set(wanted)))
        for _, plate in sorted(zip(map(_lot, pictures), wanted, strict=True)):
            if plate not in split_of:
                short = (split for split in (TEST, VALIDATION) if counts[split] < quotas[split])
                split_of[plate] = next(short, TRAINING) if counts[TRAINING] else TRAINING
                counts[split_of[plate]] += 1

        ledger = [
            {"keys": picture.keys, "likeness": picture.likeness, "split": split_of[plate]}
            for picture, plate in dict(zip(everything, plates, strict=True)).items()
        ]
        write_atomically(folder.mlflow / _LEDGER, json.dumps({"format": 1, "pictures": ledger}))
    moved = [index for index, plate in enumerate(wanted) if len(earlier.get(plate, ())) > 1]
    return Splits([split_of[plate] for plate in wanted], wanted, moved)


def held_out_keys(folder: DataFolder) -> set[str]:
    """The keys of the plates that are in the test set so far."""
    return {key for row in _read_ledger(folder) if row["split"] == TEST for key in row["keys"]}


def find_leaks(pictures: Sequence[Identity], splits: Sequence[str]) -> list[int]:
    """The pictures that have a copy, or another frame of their dish, in a different split."""
    pairs = (pair for pair in _same_plate(pictures) if splits[pair[0]] != splits[pair[1]])
    return sorted({index for pair in pairs for index in pair})


def physical_plates(pictures: Sequence[Identity]) -> IntArray:
    """A number for each picture, shared by those of one plate."""
    first, second = np.array(list(_same_plate(pictures)), int).reshape(-1, 2).T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(pictures),) * 2)
    return connected_components(links, directed=False)[1]


def _read_ledger(folder: DataFolder) -> list[dict[str, Any]]:
    path = folder.mlflow / _LEDGER
    return json.loads(path.read_bytes())["pictures"] if path.exists() else []


def _same_plate(pictures: Sequence[Identity]) -> Iterator[tuple[int, int]]:
    first_with: dict[str, int] = {}
    for index, picture in enumerate(pictures):
        for key in picture.keys:
            yield first_with.setdefault(key, index), index
    packed = np.frombuffer(b"".join(bytes.fromhex(each.likeness) for each in pictures), np.uint8)
    signs = np.unpackbits(packed).reshape(-1, _LIKENESS_SIDE**2).astype(np.float32) * 2 - 1
    for start in range(0, len(signs), _ROWS_AT_ONCE):
        alike = (signs[start : start + _ROWS_AT_ONCE] @ signs.T / _LIKENESS_SIDE**2 + 1) / 2
        for row, column in np.argwhere(alike >= _SAME_PICTURE_SHARE):
            yield start + int(row), int(column)


def _quotas(plates: int) -> dict[str, int]:
    """The paper's 80/10/10, but with up to a quarter for testing until that makes five plates."""
    tenth = round(plates / 10)
    return {TEST: max(tenth, min(round(plates / 4), 5)), VALIDATION: max(tenth, int(plates >= 5))}


def _lot(picture: Identity) -> str:
    """A fixed order that has nothing to do with names, and so nothing to do with conditions."""
    return hashlib.sha256(picture.keys[0].encode()).hexdigest()
