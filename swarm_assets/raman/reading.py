"""Reading a data set's files one at a time, so that a bad one costs only itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.inventory import Member
from swarm_assets.spectra.calibrate import Calibration, calibrate
from swarm_assets.spectra.read import Reader, read_spectra
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra
from swarm_assets.store.listing import Stamp, lost_source


@dataclass
class Remarks:
    """The reason for each file that is `rejected`, and the files of which a thing was `noted`."""

    rejected: dict[str, str] = field(default_factory=dict)
    noted: dict[str, list[str]] = field(default_factory=dict)

    def extend(self, later: "Remarks") -> None:
        self.rejected |= later.rejected
        for note, files in later.noted.items():
            self.noted.setdefault(note, []).extend(files)

    def notes(self) -> list[str]:
        return [
            f"{file}{f' (and {len(others)} more)' * bool(others)}: {note}"
            for note, (file, *others) in self.noted.items()
        ]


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
    members: Iterable[Member], dataset: Dataset, remarks: Remarks
) -> Iterator[tuple[Member, Spectra]]:
    """Each readable file's spectra, on a calibrated axis if it has a standard."""
    reader, calibration_of = Reader(dataset.axis, dataset.laser_nm), cache(read_standard)
    for member in members:
        try:
            spectra = _read_whole(member, reader)
        except UnreadableSpectra as error:
            remarks.rejected[member.file.encode(errors="replace").decode()] = str(error)
            continue
        for note in spectra.notes:
            remarks.noted.setdefault(note, []).append(member.file)
        standard = member.standard
        yield member, calibration_of(standard).apply(spectra) if standard else spectra


def _read_whole(member: Member, reader: Reader) -> Spectra:
    try:
        member.file.encode()
        path = member.path
        before = Stamp.of(path.stat())
        spectra = reader.read(path, before.size_bytes)
        if Stamp.of(path.stat()) != before:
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
