"""The first stage: all that an experiment's results depend on. No picture is decoded."""

from dataclasses import dataclass

from swarm_assets.measuring.corrections import Corrections, Fingerprints
from swarm_assets.measuring.experiments import Experiment, update_experiment
from swarm_assets.measuring.inputs import files_fingerprint, inputs_fingerprint
from swarm_assets.measuring.scans import Listing, list_scans
from swarm_assets.measuring.segmenters import PlateModel, find_plate_model
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.measuring.versions import Caches
from swarm_assets.sheets.entries import read_entries
from swarm_assets.sheets.expected import Expected
from swarm_assets.sheets.timeline import Timeline, timeline_of
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder


@dataclass(frozen=True)
class Inputs:
    """`fingerprint` is what `inputs.current_fingerprint` gives until something changes."""

    folder: DataFolder
    experiment: Experiment
    model: PlateModel
    caches: Caches
    listing: Listing
    timeline: Timeline
    expected: Expected
    corrections: Fingerprints
    fingerprint: str

    @property
    def data_version(self) -> str:
        contents = {scan.file: scan.sha256 for scan in self.listing.scans}
        settings = self.experiment.model_dump(exclude={"sections", "source"})
        corrections = self.corrections.of_all(contents.values())
        unmeasured, stated = self.listing[2:], (self.timeline, self.expected)
        return key_of(contents, unmeasured, settings, stated, corrections)


def list_inputs(
    folder: DataFolder, experiment: Experiment, listing: Listing | None = None
) -> Inputs:
    """Of the files in the folder now, or of an earlier `listing`. A first run pins the model."""
    model = find_plate_model(folder.mlflow, experiment.model)
    if experiment.model != model.name:
        experiment = update_experiment(folder, experiment.id, model=model.name)
    corrections = Corrections(folder).fingerprints()
    listing = listing or list_scans(folder, experiment)
    fingerprint = inputs_fingerprint(
        experiment,
        files_fingerprint(folder, experiment, listing.stamps),
        corrections,
        (scan.sha256 for scan in listing.scans),
    )
    files = sorted([*(scan.file for scan in listing.scans), *listing.rejected])
    entries = read_entries(sheet_folder(folder, experiment), files, experiment.pattern)
    stated = timeline_of(entries), Expected.of(entries)
    caches = Caches.of(folder)
    return Inputs(folder, experiment, model, caches, listing, *stated, corrections, fingerprint)
