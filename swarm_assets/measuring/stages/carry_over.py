"""A person's work on a scan, carried to the file that replaces it when it is turned or saved again.

Corrections are kept by a picture's content, and so would otherwise be left behind. The earlier
picture's stay as they are. `corrections/plates/<picture>/earlier.json` says what was carried.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from swarm_assets.measuring.correction_format import dump, reading
from swarm_assets.measuring.corrections import Corrections, PlateKey, Saved
from swarm_assets.measuring.picture_marks import PictureMarks, Ruler
from swarm_assets.measuring.scans import Scan
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.views import Found, Located, Search, cached_plate, read_located
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.same_picture import Move, find_again
from swarm_assets.store.database import select
from swarm_assets.store.files import write_atomically
from swarm_assets.store.listing import Stamp

LEFT_BEHIND = "an earlier version of this file was corrected, and that no longer fits"
TURNED = "this file was turned, so its dishes or colonies may no longer have the sheet's numbers"
_EARLIER = "in an earlier version of this file"


def carry_over(inputs: Inputs, found: Mapping[str, Located]) -> bool:
    """`found` is what the machine found, by hash. Returns whether any correction was written.

    A picture that has gone is waited for, since its new version may still be on its way.
    """
    numbered = {_stem(file) for file, rows in inputs.expected.rows.items() if len(set(rows)) > 1}
    if not (inputs.corrections.stamps or numbered):
        return False
    listing, experiment_id = inputs.listing, inputs.experiment.id
    rows = select(inputs.folder, "scans", "file, sha256, frames", experiment=experiment_id)
    memory = inputs.folder.derived_from(experiment_id) / "awaited.json"
    awaited: dict[str, str] = json.loads(memory.read_bytes()) if memory.exists() else {}
    last = {row["sha256"]: row["file"] for row in rows if row["frames"]}
    present = {scan.sha256 for scan in listing.scans}
    # Files that this listing leaves out are still there.
    unlisted = listing.stamps.keys() - {s.file for s in listing.scans} - listing.rejected.keys()
    gone = {
        sha256: file
        for sha256, file in (awaited | last).items()
        if sha256 not in present and file not in unlisted
        if inputs.corrections.of(sha256) or _stem(file) in numbered
    }
    new = [s for s in listing.scans if s.sha256 not in last and s.sha256 in found]
    new = [scan for scan in new if any(found[scan.sha256].frames)]
    written = False
    for sha256, file in [*gone.items()] if new else ():
        earlier = _Earlier(inputs, sha256, found)
        named = [s for s in new if s.file == file] or [
            s for s in new if _stem(s.file) == _stem(file)
        ]
        # "a.jpg" may have become "a rotated.jpg", or gone to another folder.
        alike = (
            s for s in new if _stem(file).name in _stem(s.file).name and earlier.is_shown_in(s)
        )
        if scan := next(iter(named), None) or next(alike, None):
            written |= earlier.carry_to(scan, is_numbered=_stem(scan.file) in numbered)
            del gone[sha256]
    if gone != awaited:
        write_atomically(memory, json.dumps(gone))
    return written


def flags_of(corrections: Corrections, picture: str) -> tuple[str, ...]:
    return tuple(
        sorted({flag for flags in _carried(corrections, picture).values() for flag in flags})
    )


def _record(corrections: Corrections, picture: str) -> Path:
    return corrections.records(picture) / "earlier.json"


def _carried(corrections: Corrections, picture: str) -> dict[str, list[str]]:
    """The earlier versions of a picture, each with the flags that replacing it raised."""
    if not (path := _record(corrections, picture)).exists():
        return {}
    with reading(path) as document:
        return dict(document["flags"])


def _stem(file: str) -> PurePosixPath:
    return PurePosixPath(file).with_suffix("")


class _Earlier:
    """A picture that has gone. Its views are in the cache, unless that was emptied."""

    def __init__(self, inputs: Inputs, sha256: str, found: Mapping[str, Located]) -> None:
        self._inputs, self._sha256 = inputs, sha256
        self._corrections = Corrections(inputs.folder)
        self.marks = self._corrections.marks(sha256)
        key = Search(Scan(Path(), "", Stamp(0, 0), sha256)).key(inputs.model)
        self._found = {**found, sha256: read_located(inputs.caches.dishes, key) or Located()}

    def is_shown_in(self, scan: Scan) -> bool:
        return any(
            move.is_exact for move in self._moves(scan, 0, self._dishes(self._sha256, 0)[:1])
        )

    def carry_to(self, scan: Scan, *, is_numbered: bool) -> bool:
        """`is_numbered` if the sheet tells the file's dishes or colonies apart by their numbers."""
        corrections = self._corrections
        carried = _carried(corrections, scan.sha256)
        if self._sha256 in carried:
            return False
        moves = list(self._moves(scan, 0, self._dishes(self._sha256, 0)))
        exact = next((move for move in moves if move.is_exact), None)
        flags = set(flags_of(corrections, self._sha256) if exact else ())
        turned = is_numbered and not all(move.is_upright for move in moves)
        for saved in corrections.of(self._sha256):
            # Accepting a plate clears its flags.
            kept = replace(saved, correction=saved.correction.reopened()) if turned else saved
            if not self._carry_dish(kept, scan, exact):
                flags.add(LEFT_BEHIND)
        if self.marks != PictureMarks():
            if exact:
                marks = _moved_marks(self.marks, exact)
                corrections.change_marks(scan.sha256, lambda _: marks, label=scan.file)
            else:
                flags.add(LEFT_BEHIND)
        carried[self._sha256] = sorted(flags | {TURNED} if turned else flags)
        write_atomically(
            _record(corrections, scan.sha256), dump({"file": scan.file, "flags": carried})
        )
        return True

    def _carry_dish(self, saved: Saved, scan: Scan, whole_picture: Move | None) -> bool:
        """Returns whether what was drawn on the dish, if anything was, could follow."""
        frame, correction = saved.key.frame, saved.correction
        old = [
            each
            for each in self._dishes(self._sha256, frame)
            if saved.is_about(PlateKey.of(self._sha256, frame, each.dish))
        ]
        # A vessel that a person added is not among those found.
        move = next(self._moves(scan, frame, old), None) if old else whole_picture
        if move and move.is_exact:
            x_px, y_px = move.of(np.array([saved.key.x_px, saved.key.y_px])).tolist()
            key = PlateKey(scan.sha256, frame, x_px, y_px, move.zoom * saved.key.radius_px)
            self._corrections.save(key, move.of(correction), label=scan.file)
            return True
        new = self._dishes(scan.sha256, frame)
        suspects = [new[move.index]] if move else new
        which = _EARLIER if len(suspects) == 1 else f"one of these dishes, {_EARLIER}"
        reason = re.sub(rf" \([^()]*{_EARLIER}\)$", "", correction.excluded or "")
        for each in suspects if reason else ():
            key = PlateKey.of(scan.sha256, frame, each.dish)
            now = self._corrections.load(key).correction
            self._corrections.save(
                key, replace(now, excluded=f"{reason} ({which})"), label=scan.file
            )
        return not correction.changed

    def _dishes(self, sha256: str, frame: int) -> list[Found]:
        frames = self._found[sha256].frames
        return frames[frame] if frame < len(frames) else []

    def _moves(self, scan: Scan, frame: int, dishes: list[Found]) -> Iterator[Move]:
        new = self._plates(scan.sha256, frame, self._dishes(scan.sha256, frame))
        for old in self._plates(self._sha256, frame, dishes) if new else ():
            if move := find_again(old, new):
                yield move

    def _plates(self, sha256: str, frame: int, dishes: list[Found]) -> list[Plate]:
        """All of them, or none."""
        cache, model = self._inputs.caches.dishes, self._inputs.model
        plates = [cached_plate(cache, model, sha256, frame, found) for found in dishes]
        return [plate for plate in plates if plate] if all(plates) else []


def _moved_marks(marks: PictureMarks, move: Move) -> PictureMarks:
    ruler = marks.ruler
    if ruler:
        start_px, end_px = move.of(np.array([ruler.start_px, ruler.end_px])).tolist()
        ruler = Ruler(tuple(start_px), tuple(end_px), ruler.length_mm)
    return PictureMarks(move.of(marks.added), move.of(marks.deleted), ruler)
