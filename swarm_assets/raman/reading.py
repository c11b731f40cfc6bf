"""Reading a data set's files one at a time, so that a bad one costs only itself."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from swarm_assets.errors import UserError
from swarm_assets.raman.inventory import Member
from swarm_assets.spectra.calibrate import Calibration, calibrate
from swarm_assets.spectra.read import read_spectra
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra
from swarm_assets.store.listing import Stamp, lost_source
from swarm_assets.store.progress import progress


def read_file(path: Path) -> Spectra:
    """For a file that the user named: a fault stops the command."""
    try:
        return read_spectra(path)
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
    members: Sequence[Member], rejected: dict[str, str]
) -> Iterator[tuple[Member, Spectra]]:
    """Each file's spectra, on a calibrated axis if it has a standard. The rest join `rejected`."""
    calibration_of = cache(read_standard)
    with progress("Reading spectra", len(members)) as advance:
        for member in members:
            try:
                spectra = _read_whole(member)
            except UnreadableSpectra as error:
                rejected[member.file.encode(errors="replace").decode()] = str(error)
            else:
                standard = member.standard
                yield member, calibration_of(standard).apply(spectra) if standard else spectra
            advance()


def _read_whole(member: Member) -> Spectra:
    try:
        member.file.encode()
        before = Stamp.of(member.path.stat())
        spectra = read_spectra(member.path)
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


def digest(spectra: Spectra) -> str:
    """The same for a copy under another name."""
    return hashlib.sha256(np.ascontiguousarray(spectra.intensities).data).hexdigest()[:16]
