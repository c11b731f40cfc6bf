"""Where an experiment's sheet is: beside its scans or, if it cannot be written there, with us.

sheets/<id>/samples.csv   the sheet with the edits made in the browser, if it is kept apart
sheets/<id>/origin        the digest of the sheet beside the scans that it was made from
sheets/<id>/backups/      each version typed by hand, from before it was edited
"""

from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.sheets.reading import find_sheet
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import sha256_of


def own_folder(folder: DataFolder, experiment_id: str) -> Path:
    return folder.root / "sheets" / experiment_id


def sheet_folder(folder: DataFolder, experiment: Experiment) -> Path:
    """The folder to look in. Neither sheet is let overrule a change to the other."""
    own = own_folder(folder, experiment.id)
    if not (kept := find_sheet(own)):
        return experiment.source
    if not (beside := find_sheet(experiment.source)):
        return own
    origin = own / "origin"
    if origin.exists() and sha256_of(beside) == origin.read_text(encoding="ascii"):
        return own
    raise UserError(
        f"{beside} has changed since conditions were edited in the browser, and those edits are in"
        f" {kept}. Bring them together in the first and delete the second, or remove the first."
    )


def keep_apart(folder: DataFolder, experiment: Experiment, content: bytes) -> Path:
    own, beside = own_folder(folder, experiment.id), find_sheet(experiment.source)
    write_atomically(own / "origin", sha256_of(beside) if beside else "")
    write_atomically(own / "samples.csv", content)
    return own / "samples.csv"
