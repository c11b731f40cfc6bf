"""The plates under review: listing them, showing one and saving an edit to it."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

from swarm_assets.measuring.corrections import Corrections, Saved, digest
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.series import Track
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stages.masks import refined_alone
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import Plate
from swarm_assets.review import published
from swarm_assets.review.editing.edits import CopyToFrames, Edit, Step
from swarm_assets.review.editing.frames import carried
from swarm_assets.review.editing.shown import Shown
from swarm_assets.store.folder import DataFolder

_PLATES_IN_MEMORY = 8


@dataclass(frozen=True)
class _Listing:
    """An experiment's plates, and its published `rows` when they were listed."""

    rows: dict[str, published.Row]
    plates: dict[str, StoredPlate]
    tracks: dict[tuple[str | None, int], Track]


class Editor:
    """Plates are named by id and looked up, so no request ever names a file.

    `unpublished` has the corrections saved here that the tables may not show yet, by plate id.
    """

    def __init__(self, folder: DataFolder) -> None:
        self.unpublished: dict[str, Correction] = {}
        self._folder = folder
        self._corrections = Corrections(folder)
        self._listings: dict[str, _Listing] = {}
        self._listing_lock = threading.Lock()

    def relist(self, experiment_id: str) -> None:
        """Lists the plates afresh, if anything was published since they last were."""
        with self._listing_lock:
            rows = published.plates(self._folder, experiment_id)
            old = self._listings.get(experiment_id)
            if old and old.rows == rows:
                return
            experiment = load_experiment(self._folder, experiment_id)
            plates = list_plates(self._folder, experiment) if rows else []
            tracks = defaultdict(list)
            for plate in sorted(plates, key=lambda plate: plate.step):
                tracks[plate.series, plate.position].append(plate)
            self._listings[experiment_id] = _Listing(rows, {p.plate_id: p for p in plates}, tracks)

    def mark_published(self, experiment_id: str) -> None:
        for plate_id in list(self.unpublished):
            if published.experiment_of(plate_id) == experiment_id:
                self.unpublished.pop(plate_id, None)

    def stored(self, plate_id: str) -> StoredPlate:
        """The plate as last published. Only one whose row has changed waits for a new listing."""
        experiment_id = published.experiment_of(plate_id)
        row = published.plate(self._folder, plate_id)
        listing = self._listings.get(experiment_id)
        if listing is None or listing.rows.get(plate_id) != row:
            self.relist(experiment_id)
        try:
            return self._listings[experiment_id].plates[plate_id]
        except KeyError:
            raise published.no_such_plate(plate_id) from None

    def show(self, plate_id: str) -> Shown:
        stored = self.stored(plate_id)
        return self._shown(stored, self._corrections.load(stored.correction_key))

    def machine_answer(self, shown: Shown) -> Shown | None:
        """The plate with no correction; None where that would take a pass over its series."""
        stored = shown.stored
        if stored.series and stored.with_correction(Correction()).refined_key is None:
            return None
        return self._shown(stored, Saved(stored.correction_key, Correction()))

    def edit(self, shown: Shown, edit: Edit) -> tuple[Shown, str]:
        """Saves an edit, unless the plate has changed since it was shown. Says what was done."""
        if isinstance(edit, CopyToFrames):
            return shown, self._copy_to_frames(shown, overrules=edit.theirs == "replace")
        stored, seen = self.stored(shown.stored.plate_id), shown.saved.revision
        key = stored.correction_key
        if isinstance(edit, Step):
            step = self._corrections.undo if edit.kind == "undo" else self._corrections.redo
            saved, done = step(key, revision=seen), f"{edit.kind.title()}ne."
        else:
            correction, done = edit.apply(shown)
            if correction is shown.correction:
                return shown, done
            # A correction that cannot be measured must not be saved.
            _ = self._shown(stored, Saved(key, correction)).segmentation
            saved = self._corrections.save(key, correction, label=stored.plate_id, revision=seen)
        self.unpublished[stored.plate_id] = saved.correction
        return self._shown(stored, saved), done

    def frames_overruled(self, shown: Shown) -> int:
        """How many other frames would lose a person's exclusion, centre or dish to this one's."""
        keeping, replacing = (self._copies(shown, overrules=each) for each in (False, True))
        return sum(digest(a[2]) != digest(b[2]) for a, b in zip(keeping, replacing, strict=True))

    def _copies(self, shown: Shown, *, overrules: bool) -> list[tuple[str, Saved, Correction]]:
        """Each other frame's id, what it has, and what it would get."""
        source, copies = shown.stored, []
        for frame in self._track(source):
            if frame.plate_id != source.plate_id:
                old = self._corrections.load(frame.correction_key)
                dishes = source.found.dish, frame.found.dish
                new = carried(shown.correction, old.correction, *dishes, overrules=overrules)
                copies.append((frame.plate_id, old, new))
        return copies

    def _copy_to_frames(self, shown: Shown, *, overrules: bool) -> str:
        changed = 0
        for label, old, new in self._copies(shown, overrules=overrules):
            if digest(new) != digest(old.correction):
                self._corrections.save(old.key, new, label=label, revision=old.revision)
                self.unpublished[label] = new
                changed += 1
        return f"Copied to {changed} other frame{'s' * (changed != 1)}."

    def _track(self, stored: StoredPlate) -> Track:
        tracks = self._listings[stored.experiment].tracks
        return tracks[stored.series, stored.position] if stored.series else [stored]

    def _shown(self, stored: StoredPlate, saved: Saved) -> Shown:
        stored, correction = stored.with_correction(saved.correction), saved.correction
        if stored.refined_key is None and len(track := self._track(stored)) > 1:
            # What one frame gives alone is provisional, and must not be drawn on or accepted.
            place = [frame.plate_id for frame in track].index(stored.plate_id)
            track = [stored if at == place else self._as_saved(f) for at, f in enumerate(track)]
            stored = replace(stored, refined_key=refined_alone(track)[place].refined_key)
        view = _View((stored.view_key, stored.found, correction.dish, correction.inoculum), stored)
        return Shown(stored, saved, _plate(view))

    def _as_saved(self, stored: StoredPlate) -> StoredPlate:
        return stored.with_correction(self._corrections.load(stored.correction_key).correction)


@dataclass(frozen=True)
class _View:
    """Equal for all corrections that leave a plate's picture, circles and their flags alone."""

    key: tuple[object, ...]
    stored: StoredPlate = field(compare=False)


@lru_cache(_PLATES_IN_MEMORY)
def _plate(view: _View) -> Plate:
    return view.stored.plate()
