"""Recognising a folder of scans that was renamed or moved, by the pictures in it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp, files_below, lost_source, sha256_of


def moved_experiment(folder: DataFolder, source: Path, sources: Mapping[str, Path]) -> str | None:
    """The experiment, among `sources`, most of whose pictures have left its folder for `source`."""
    from swarm_assets.store.database import select

    stamps = cache(lambda: files_below(folder, source, lambda name: True))
    hash_of = cache(lambda file: sha256_of(source / file))

    def have_moved(old: Path, scans: list[dict[str, Any]]) -> bool:
        names, sizes, missing = ({s[c] for s in scans} for c in ("file", "size_bytes", "sha256"))
        half = len(missing) / 2
        alike = [file for file, stamp in stamps().items() if stamp.size_bytes in sizes]
        if len(alike) <= half or 2 * sum(_has_stayed(old, scan) for scan in scans) >= len(scans):
            return False
        # Uncompressed scans are all of one size, so those with a known name are tried first.
        for file in sorted(alike, key=lambda file: file not in names):
            missing.discard(hash_of(file))
            if len(missing) < half:
                return True
        return False

    try:
        moved = [
            experiment_id
            for experiment_id, old in sources.items()
            if source.is_dir()
            and have_moved(old, select(folder, "scans", experiment=experiment_id))
        ]
    except OSError as error:
        raise lost_source(error) from error
    if len(moved) > 1:
        raise UserError(
            f"{source} holds the scans of {' and '.join(moved)}, which were measured in other"
            " folders. Measure each one's own folder where it is now, or `swarm forget` them first."
        )
    return moved[0] if moved else None


def _has_stayed(old: Path, scan: dict[str, Any]) -> bool:
    """The old name may have been given to a folder of new scans."""
    try:
        status = (old / scan["file"]).stat()
        unchanged = Stamp(scan["size_bytes"], scan["modified_ns"]).is_of_same_write(status)
        return unchanged or sha256_of(old / scan["file"]) == scan["sha256"]
    except OSError:
        return False
