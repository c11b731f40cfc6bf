"""Clearing stale output from a folder in which the user may keep files too."""

import json
from collections.abc import Iterable
from pathlib import Path

from swarm_assets.store.files import write_atomically


def retire_others(place: Path, written: Iterable[str]) -> None:
    """Remove the files written here last time that are not among `written`, and no others."""
    record, names = place / ".written.json", sorted(written)
    earlier = json.loads(record.read_bytes()) if record.exists() else []
    if earlier == names:
        return
    kept = {name.casefold() for name in names}
    for name in earlier:
        path = (place / name).resolve()
        if name.casefold() not in kept and path.is_relative_to(place.resolve()):
            path.unlink(missing_ok=True)
    write_atomically(record, json.dumps(names))
