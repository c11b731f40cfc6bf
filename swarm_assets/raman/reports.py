"""`reports/raman/<dataset>/`, where a file that a person has edited or added is never lost."""

from collections.abc import Mapping
from contextlib import suppress

from swarm_assets.raman.datasets import report_path
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import adopt_files, place_files

INSPECTION_PAGE = "inspection.html"
TRAINING_PAGE = "training.html"
VERDICTS_PAGE = "verdicts.html"
VERDICTS_CSV = "verdicts.csv"
SPECTRA_CSV = "spectra.csv"


def write_reports(
    folder: DataFolder, dataset_id: str, files: Mapping[str, bytes], *, retire: bool = False
) -> None:
    place = report_path(folder, dataset_id)
    # The first release kept no record of what it wrote.
    adopt_files(place, (TRAINING_PAGE, VERDICTS_PAGE, VERDICTS_CSV, SPECTRA_CSV))
    place_files(place, files, retire=retire)


def remove_reports(folder: DataFolder, dataset_id: str) -> None:
    write_reports(folder, dataset_id, {}, retire=True)
    with suppress(OSError):
        report_path(folder, dataset_id).rmdir()
