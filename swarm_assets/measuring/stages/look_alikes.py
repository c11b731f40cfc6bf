"""Copies that differ in their bytes: "a.tif", "a.jpg", "a rotated.jpg" and "for the talk.png"."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from swarm_assets.measuring.copies import copy_reasons, have_other_conditions
from swarm_assets.measuring.scans import Scan
from swarm_assets.measuring.segmenters import PlateModel
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.views import Found, Located, load_plate
from swarm_assets.plates.same_picture import find_again
from swarm_assets.plates.signature import close_pairs
from swarm_assets.sheets.entries import read_entries
from swarm_assets.store.cache import Cache, key_of
from swarm_assets.store.workers import Pool

_ADDED_TO_A_NAME = re.compile(
    r"([ _-]*(copy( \d+)?|kopie|copie|copia|edit(ed)?|rotated|crop(ped)?|small|\(\d+\)))*\.\w+$",
    re.I,
)
_SAME_PICTURE, _SAME_DISHES, _DIFFERENT = "same picture", "same dishes", "different"


class LookAlikes(NamedTuple):
    """By file: the reason to pass over each copy, and a flag for each that may be one."""

    copies: dict[str, str]
    flags: dict[str, str]


class _Picture(NamedTuple):
    scan: Scan
    dishes: list[Found]
    signature: list[int]


_Pair = tuple[_Picture, _Picture]


def look_alikes(inputs: Inputs, found: Mapping[str, Located], pool: Pool) -> LookAlikes:
    """`found` is by hash. Only a file that is also named like its original is passed over.

    No pixel tells a copy from a second picture of a dish that has not changed.
    """
    in_series = {file for files in inputs.timeline.series.values() for file in files}
    pictures = {
        scan.file: _Picture(scan, located.frames[0], located.signature)
        for scan in inputs.listing.scans
        if (located := found.get(scan.sha256)) and located.signature and scan.file not in in_series
    }
    contents = {scan.file: scan.sha256 for scan in inputs.listing.scans}
    for (plainest, other), verdict in _verdicts(inputs, pool, _named_alike(pictures.values())):
        if verdict == _SAME_PICTURE:
            contents[other] = contents[plainest]

    def merit(file: str) -> tuple[bool, int]:
        scan = pictures[file].scan
        return bool(inputs.corrections.of(scan.sha256)), scan.stamp.size_bytes

    place, pattern = sheet_folder(inputs.folder, inputs.experiment), inputs.experiment.pattern
    entries = cache(partial(read_entries, place, sorted(contents), pattern, contents))
    copies = copy_reasons(contents, entries, merit)

    suspects = _looking_alike([each for file, each in pictures.items() if file not in copies])
    groups: dict[str, frozenset[str]] = {}
    for pair, verdict in _verdicts(inputs, pool, suspects):
        if verdict != _DIFFERENT:
            group = frozenset(pair).union(*(groups.get(file, ()) for file in pair))
            groups |= dict.fromkeys(group, group)
    flags: dict[str, str] = {}
    for group in set(groups.values()):
        best, *others = sorted(sorted(group), key=merit, reverse=True)
        flags |= dict.fromkeys(others, f"may be a copy of {best}")
        if have_other_conditions(entries(), [best, *others]):
            flags[best] = f"may be a copy of {others[0]}"
    return LookAlikes(copies, flags)


def _named_alike(pictures: Iterable[_Picture]) -> Iterator[_Pair]:
    named = defaultdict(list)
    for picture in pictures:
        named[_ADDED_TO_A_NAME.sub("", picture.scan.file).casefold()].append(picture)
    for alike in named.values():
        plainest, *others = sorted(alike, key=lambda picture: len(picture.scan.file))
        yield from ((plainest, other) for other in others)


def _looking_alike(pictures: list[_Picture]) -> Iterator[_Pair]:
    """Names that differ only in numbers may be frames of a film, and are never brought together."""
    families = [re.sub(r"\d+", "0", picture.scan.file) for picture in pictures]
    if len(set(families)) < 2:
        return
    groups = [{family: index} for index, family in enumerate(families)]
    signatures = np.array([picture.signature for picture in pictures])
    for one, other in close_pairs(signatures, np.unique(families, return_inverse=True)[1]):
        if groups[one].keys().isdisjoint(groups[other]):
            group = groups[one] | groups[other]
            for index in group.values():
                groups[index] = group
            yield pictures[min(one, other)], pictures[max(one, other)]


def _verdicts(
    inputs: Inputs, pool: Pool, pairs: Iterable[_Pair]
) -> Iterator[tuple[tuple[str, str], str]]:
    """Each pair's files, with how alike they are."""
    kept, model = inputs.caches.dishes, inputs.model
    keys = [(_key(model, pair), pair) for pair in pairs]
    new = [pair for key, pair in keys if not kept.has("alike", key)]
    list(pool.map(partial(_compare, kept, model), new, "Comparing pictures"))
    for key, (one, other) in keys:
        yield (one.scan.file, other.scan.file), kept.read_json("alike", key) or _DIFFERENT


def _key(model: PlateModel, pair: _Pair) -> str:
    return key_of(*(picture.scan.sha256 for picture in pair), model.finder_identity)


def _compare(kept: Cache, model: PlateModel, pair: _Pair) -> None:
    (one, other), verdict = pair, _DIFFERENT
    if len(one.dishes) == len(other.dishes):
        plates = [load_plate(kept, model, other.scan, 0, each) for each in other.dishes]
        verdict = _SAME_PICTURE
        for each in one.dishes:
            move = find_again(load_plate(kept, model, one.scan, 0, each), plates)
            if move is None:
                verdict = _DIFFERENT
                break
            verdict = verdict if move.is_exact else _SAME_DISHES
    kept.write_json("alike", _key(model, pair), verdict)
