"""Reading a data set's files one at a time, so that a bad one costs only itself."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.inventory import Inventory, Member
from swarm_assets.spectra.calibrate import Calibration, calibrate
from swarm_assets.spectra.read import read_spectra
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra
from swarm_assets.store.listing import Stamp, lost_source
from swarm_assets.store.progress import progress


def read_file(path: Path, **hints: Any) -> Spectra:
    """For a file that the user named: a fault stops the command."""
    try:
        return read_spectra(path, **hints)
    except UnreadableSpectra as error:
        raise UserError(f"{path}: {error}") from error
    except OSError as error:
        raise lost_source(error) from error


def read_standard(path: Path) -> Calibration:
    try:
        return calibrate(read_file(path))
    except UnreadableSpectra as error:
        raise UserError(f"{path} cannot serve as a standard: {error}") from error


def read_members(
    inventory: Inventory, rejected: dict[str, str], notes: list[str]
) -> Iterator[tuple[Member, Spectra]]:
    """Each file's spectra, on a calibrated axis if it has a standard. The rest join `rejected`."""
    calibration_of = cache(read_standard)
    noted: dict[str, list[str]] = {}
    with progress("Reading spectra", len(inventory.members)) as advance:
        for member in inventory.members:
            try:
                spectra = _read_whole(member, inventory.dataset)
            except UnreadableSpectra as error:
                rejected[member.file.encode(errors="replace").decode()] = str(error)
            else:
                for note in spectra.notes:
                    noted.setdefault(note, []).append(member.file)
                standard = member.standard
                yield member, calibration_of(standard).apply(spectra) if standard else spectra
            advance()
    for note, (file, *others) in noted.items():
        notes.append(f"{file}{f' (and {len(others)} more)' * bool(others)}: {note}")


def _read_whole(member: Member, dataset: Dataset) -> Spectra:
    try:
        member.file.encode()
        before = Stamp.of(member.path.stat())
        spectra = read_spectra(member.path, axis=dataset.axis, laser_nm=dataset.laser_nm)
        if Stamp.of(member.path.stat()) != before:
            raise UnreadableSpectra("it changed while it was being read. Let it finish copying.")
    except UnicodeEncodeError:
        raise UnreadableSpectra("its name is not valid Unicode. Rename it.") from None
    except PermissionError:
        raise UnreadableSpectra("you may not read it, or another program has it open.") from None
    except MemoryError:
        raise UnreadableSpectra("it does not fit in memory. Export it as several files.") from None
    except OSError as error:
        raise lost_source(error) from error
    if spectra.axis_fault:
        raise UnreadableSpectra(spectra.axis_fault)
    return spectra
