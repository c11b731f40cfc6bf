"""The picture files of an experiment, and their content hashes. The files are only ever read."""

import json
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.measuring.copies import copy_reasons
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.plates.read import SUFFIXES, UNREAD, UnreadableError, open_picture
from swarm_assets.sheets.entries import read_entries
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp, files_below, lost_source, sha256_of
from swarm_assets.store.progress import progress

STILL_COPYING = "it changed while it was being read. It is measured once it has finished copying."
LARGE_FILE_BYTES = 100_000_000
_LOOK_LIKE_PICTURES = {*SUFFIXES, *UNREAD}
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
    """Each of the `stamps` is among `scans`, or is `rejected`, or is a copy and `passed_over`.

    So are files in a format that is not read. Both give each file's reason.
    """

    stamps: dict[str, Stamp]
    scans: list[Scan]
    rejected: dict[str, str]
    passed_over: Mapping[str, str] = {}


def picture_files(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    return files_below(folder, source, lambda name: _suffix(name) in SUFFIXES)


def require_pictures(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    return _pictures_and_unread(folder, source)[0]


def _pictures_and_unread(
    folder: DataFolder, source: Path
) -> tuple[dict[str, Stamp], dict[str, str]]:
    stamps = files_below(folder, source, lambda name: _suffix(name) in _LOOK_LIKE_PICTURES)
    unread = {_printable(file): UNREAD[_suffix(file)] for file in stamps if _suffix(file) in UNREAD}
    if len(unread) == len(stamps):
        named = "".join(f" {file}: {why}" for file, why in [*unread.items()][:3])
        raise UserError(
            f"{source} holds no pictures ({', '.join(sorted(SUFFIXES))}).{named} No result was"
            " changed; `swarm forget` removes an experiment."
        )
    return {file: stamp for file, stamp in stamps.items() if _suffix(file) in SUFFIXES}, unread


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _printable(file: str) -> str:
    return file.encode(errors="replace").decode()


def list_scans(folder: DataFolder, experiment: Experiment) -> Listing:
    source = experiment.source
    stamps, unread = _pictures_and_unread(folder, source)
    hashes, rejected = _hashes(folder, experiment, stamps)
    place = sheet_folder(folder, experiment)
    entries = partial(read_entries, place, sorted(hashes), experiment.pattern, hashes)
    counts = Counter(hashes.values())
    # Files that are still empty are alike too.
    repeated = {f: each for f, each in hashes.items() if counts[each] > 1 and _opens(source / f)}
    copies = copy_reasons(repeated, entries)
    measured = hashes.keys() - copies.keys()
    scans = [Scan(source, f, stamp, hashes[f]) for f, stamp in stamps.items() if f in measured]
    return Listing(stamps, scans, rejected, unread | copies)


def _opens(path: Path) -> bool:
    with suppress(UnreadableError), open_picture(path):
        return True
    return False


def _hashes(
    folder: DataFolder, experiment: Experiment, stamps: dict[str, Stamp]
) -> tuple[dict[str, str], dict[str, str]]:
    """Each file's hash, or why it has none. Only those whose stamp is new are read."""
    source = experiment.source
    memory = folder.derived_from(experiment.id) / "hashes.json"
    remembered = {}
    with suppress(FileNotFoundError, ValueError):
        remembered = json.loads(memory.read_bytes())
    hashes = {
        file: entry[-1] for file, entry in remembered.items() if stamps.get(file) == (*entry[:-1],)
    }
    settled_ns = time.time_ns() - _CLOCK_STEP_NS
    new = [file for file in stamps if file not in hashes]
    rejected = {}
    with ThreadPoolExecutor(4) as threads, progress("Reading files", len(new)) as advance:
        outcomes = threads.map(lambda file: _hash(source / file, stamps[file]), new)
        for file, outcome in zip(new, outcomes, strict=True):
            if isinstance(outcome, UnreadableError):
                rejected[_printable(file)] = str(outcome)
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
    return hashes, rejected


def _hash(path: Path, stamp: Stamp) -> str | UnreadableError:
    try:
        str(path).encode()
        if stamp.size_bytes > LARGE_FILE_BYTES:
            # What is past the limits is refused by its header, without reading it all.
            with open_picture(path):
                pass
        sha256 = sha256_of(path)
        return sha256 if stamp.is_of_same_write(path.stat()) else UnreadableError(STILL_COPYING)
    except UnreadableError as error:
        return error
    except UnicodeEncodeError:
        return UnreadableError("its name is not valid Unicode. Rename it.")
    except PermissionError:
        return UnreadableError("you may not read it, or another program has it open.")
    except OSError as error:
        raise lost_source(error) from error
