"""The plates under review: listing them, showing one and saving an edit to it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import ConflictError, Corrections, Saved, digest
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.inputs import current_fingerprint, last_published
from swarm_assets.measuring.pictures import picture_path
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.scale import Scale, ScaleRule
from swarm_assets.review.edits import CopyToFrames, Edit, Step
from swarm_assets.review.frames import carried
from swarm_assets.review.shown import Shown
from swarm_assets.store.folder import DataFolder

_PLATES_IN_MEMORY = 8


@dataclass(frozen=True)
class _Listing:
    rule: ScaleRule
    plates: dict[str, StoredPlate]
    tracks: dict[tuple[str | None, int], list[StoredPlate]]


class Desk:
    """Plates are named by id and looked up, so no request ever names a file."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self._corrections = Corrections(folder)
        self._listings: dict[str, _Listing] = {}

    def relist(self, experiment_id: str) -> list[StoredPlate]:
        """The experiment's plates, read afresh."""
        experiment = load_experiment(self.folder, experiment_id)
        plates = list_plates(self.folder, experiment)
        tracks: dict[tuple[str | None, int], list[StoredPlate]] = defaultdict(list)
        for plate in plates:
            if plate.series:
                tracks[plate.series, plate.position].append(plate)
        rule = ScaleRule(experiment.dish_mm, experiment.dpi, bool(experiment.ignore_dpi_tag))
        self._listings[experiment_id] = _Listing(rule, {p.plate_id: p for p in plates}, tracks)
        return plates

    def is_behind(self, experiment_id: str) -> bool:
        """Whether anything has changed since the experiment was last published."""
        try:
            now = current_fingerprint(self.folder, experiment_id, self._corrections.fingerprints())
        except UserError:
            # The scans are out of reach. Their cached views can still be reviewed.
            return True
        return now != last_published(self.folder, experiment_id)

    def show(self, plate_id: str) -> Shown:
        stored = self._stored(plate_id)
        return _shown(stored, self._corrections.load(stored.correction_key))

    def machine_answer(self, plate_id: str) -> Shown:
        stored = self._stored(plate_id)
        return _shown(stored, Saved(stored.correction_key, Correction()))

    def edit(self, plate_id: str, revision: str, edit: Edit) -> tuple[Shown, str]:
        """Saves an edit to the plate as it was at `revision`. Returns it, and what was done."""
        shown = self.show(plate_id)
        if revision != shown.revision:
            raise ConflictError
        if isinstance(edit, CopyToFrames):
            return shown, f"Copied to {self._copy_to_frames(shown)} other frames."
        stored, seen = shown.stored, shown.saved.revision
        key = stored.correction_key
        if isinstance(edit, Step):
            step = self._corrections.undo if edit.kind == "undo" else self._corrections.redo
            saved, done = step(key, revision=seen), f"{edit.kind.title()}ne."
        else:
            correction, done = edit.apply(shown)
            # A correction that cannot be measured must not be saved.
            _ = _shown(stored, Saved(key, correction)).segmentation
            saved = self._corrections.save(key, correction, label=plate_id, revision=seen)
        return _shown(self._stored(plate_id), saved), done

    def scale(self, stored: StoredPlate) -> Scale:
        return stored.scale

    def thumbnail(self, plate_id: str) -> Path:
        return self.folder.root / picture_path(self._stored(plate_id), "thumbnail")

    def _other_frames(self, stored: StoredPlate) -> list[StoredPlate]:
        track = self._listings[stored.experiment].tracks.get((stored.series, stored.position), [])
        return [frame for frame in track if frame.plate_id != stored.plate_id]

    def _copy_to_frames(self, shown: Shown) -> int:
        frames = self._other_frames(shown.stored)
        for frame in frames:
            old = self._corrections.load(frame.correction_key)
            new = carried(
                shown.correction, shown.stored.found.dish, old.correction, frame.found.dish
            )
            if digest(new) != digest(old.correction):
                self._corrections.save(old.key, new, label=frame.plate_id, revision=old.revision)
        return len(frames)

    def _stored(self, plate_id: str) -> StoredPlate:
        experiment_id = plate_id.partition("/")[0]
        if experiment_id not in self._listings:
            self.relist(experiment_id)
        try:
            return self._listings[experiment_id].plates[plate_id]
        except KeyError:
            raise UserError(f"There is no measured plate {plate_id!r}. Reload the page.") from None


@dataclass(frozen=True)
class _View:
    """Equal for all corrections that leave a plate's picture, circles and their flags alone."""

    key: tuple[object, ...]
    stored: StoredPlate = field(compare=False)


@lru_cache(_PLATES_IN_MEMORY)
def _plate(view: _View) -> Plate:
    return view.stored.plate()


def _shown(stored: StoredPlate, saved: Saved) -> Shown:
    stored, correction = stored.with_correction(saved.correction), saved.correction
    view = _View((stored.view_key, stored.found, correction.dish, correction.inoculum), stored)
    return Shown(stored, saved, _plate(view))
