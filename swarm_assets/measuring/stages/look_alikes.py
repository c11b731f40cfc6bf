"""Copies that differ in their bytes: "a.tif", the "a.jpg" saved with it, and "a rotated.jpg"."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from swarm_assets.measuring.copies import copy_reasons
from swarm_assets.measuring.scans import Scan
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.views import Located, load_plate
from swarm_assets.plates.same_picture import find_again
from swarm_assets.sheets.entries import read_entries
from swarm_assets.store.cache import key_of

_ADDED_TO_A_NAME = re.compile(
    r"([ _-]*(copy( \d+)?|kopie|copie|copia|edit(ed)?|rotated|crop(ped)?|small|\(\d+\)))*\.\w+$",
    re.I,
)


def look_alikes(inputs: Inputs, found: Mapping[str, Located]) -> dict[str, str]:
    """The reason to pass over each such copy. Only files that are named alike are compared."""
    in_series = {file for files in inputs.timeline.series.values() for file in files}
    named = defaultdict(list)
    for scan in inputs.listing.scans:
        frames = found[scan.sha256].frames if scan.sha256 in found else []
        if len(frames) == 1 and frames[0] and scan.file not in in_series:
            named[_ADDED_TO_A_NAME.sub("", scan.file).casefold()].append(scan)
    contents = {scan.file: scan.sha256 for scan in inputs.listing.scans}
    for scans in named.values():
        plainest, *others = sorted(scans, key=lambda scan: len(scan.file))
        same = [scan for scan in others if _is_same_picture(inputs, found, plainest, scan)]
        contents |= {scan.file: plainest.sha256 for scan in same}

    def merit(file: str) -> tuple[bool, int]:
        scan = next(scan for scan in inputs.listing.scans if scan.file == file)
        return bool(inputs.corrections.of(scan.sha256)), scan.stamp.size_bytes

    place = sheet_folder(inputs.folder, inputs.experiment)
    entries = partial(read_entries, place, sorted(contents), inputs.experiment.pattern, contents)
    return copy_reasons(contents, entries, merit)


def _is_same_picture(inputs: Inputs, found: Mapping[str, Located], one: Scan, other: Scan) -> bool:
    cache, model = inputs.caches.dishes, inputs.model
    key = key_of(one.sha256, other.sha256, model.finder_identity)
    verdict = cache.read_json("alike", key)
    if verdict is None:
        ones, others = (found[scan.sha256].frames[0] for scan in (one, other))
        verdict = False
        if len(ones) == len(others):
            plates = [load_plate(cache, model, other, 0, each) for each in others]
            moves = (find_again(load_plate(cache, model, one, 0, each), plates) for each in ones)
            verdict = all(move and move.is_exact for move in moves)
        cache.write_json("alike", key, verdict)
    return bool(verdict)
