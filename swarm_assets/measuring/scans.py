"""The picture files of an experiment, and their content hashes. The files are only ever read."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.plates.read import SUFFIXES, UnreadableError, open_picture
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp, files_below, lost_source, sha256_of
from swarm_assets.store.progress import progress

STILL_COPYING = "it changed while it was being read. It is measured once it has finished copying."
LARGE_FILE_BYTES = 100_000_000
# Some file systems keep times this coarsely, so a younger file could change unseen.
_CLOCK_STEP_NS = 2_000_000_000


class Scan(NamedTuple):
    """`file` is the path within the folder `source`, with forward slashes."""

    source: Path
    file: str
    stamp: Stamp
    sha256: str

    @property
    def path(self) -> Path:
        return self.source / self.file

    def is_unchanged(self) -> bool:
        return Stamp.of(self.path.stat()) == self.stamp or sha256_of(self.path) == self.sha256


class Listing(NamedTuple):
    """`stamps` has every picture file; each is among `scans`, or `rejected` with the reason."""

    stamps: dict[str, Stamp]
    scans: list[Scan]
    rejected: dict[str, str]


def picture_files(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    return files_below(folder, source, lambda name: name[name.rfind(".") :].lower() in SUFFIXES)


def require_pictures(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    stamps = picture_files(folder, source)
    if not stamps:
        raise UserError(
            f"{source} holds no pictures ({', '.join(sorted(SUFFIXES))}). No result was changed;"
            " `swarm forget` removes an experiment."
        )
    return stamps


def list_scans(folder: DataFolder, experiment: Experiment) -> Listing:
    """Only files whose size or time has changed since the last listing are read."""
    source = experiment.source
    stamps = require_pictures(folder, source)
    memory = folder.derived_from(experiment.id) / "hashes.json"
    remembered = {}
    with suppress(FileNotFoundError, ValueError):
        remembered = json.loads(memory.read_bytes())
    hashes = {
        file: entry[2] for file, entry in remembered.items() if stamps.get(file) == tuple(entry[:2])
    }
    settled_ns = time.time_ns() - _CLOCK_STEP_NS
    new = [file for file in stamps if file not in hashes]
    rejected = {}
    with ThreadPoolExecutor(4) as threads, progress("Reading files", len(new)) as advance:
        outcomes = threads.map(lambda file: _hash(source / file, stamps[file]), new)
        for file, outcome in zip(new, outcomes, strict=True):
            if isinstance(outcome, UnreadableError):
                rejected[file.encode(errors="replace").decode()] = str(outcome)
            else:
                hashes[file] = outcome
            advance()
    settled = {
        file: [*stamps[file], sha256]
        for file, sha256 in hashes.items()
        if not settled_ns < stamps[file].modified_ns < settled_ns + 2 * _CLOCK_STEP_NS
    }
    if settled != remembered:
        write_atomically(memory, json.dumps(settled), durable=False)
    scans = [Scan(source, f, stamp, hashes[f]) for f, stamp in stamps.items() if f in hashes]
    return Listing(stamps, scans, rejected)


def _hash(path: Path, stamp: Stamp) -> str | UnreadableError:
    try:
        str(path).encode()
        if stamp.size_bytes > LARGE_FILE_BYTES:
            # What is past the limits is refused by its header, without reading it all.
            with open_picture(path):
                pass
        sha256 = sha256_of(path)
        return sha256 if Stamp.of(path.stat()) == stamp else UnreadableError(STILL_COPYING)
    except UnreadableError as error:
        return error
    except UnicodeEncodeError:
        return UnreadableError("its name is not valid Unicode. Rename it.")
    except PermissionError:
        return UnreadableError("you may not read it, or another program has it open.")
    except OSError as error:
        raise lost_source(error) from error
