"""Our files in a folder where the user may keep files of her own, and edit ours."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from pathlib import Path

from swarm_assets.store.files import write_atomically

_RECORD = ".written.json"
_LEADS_OUTSIDE = re.compile(r"^([/\\]|\w:[/\\])|(^|[/\\])\.\.[/\\]")


def place_files(
    place: Path,
    files: Mapping[str, bytes | Path | Callable[[], bytes]],
    *,
    retire: bool = True,
    keep: Collection[str] = (),
) -> None:
    """Write `files` by name (a path is moved) and, with `retire`, remove our others but `keep`.

    Only a file that is as we wrote it is ever removed or overwritten. Any other that stands in
    the way becomes "NAME (kept)".
    """
    earlier = _written(place)
    now = {name: digest for name, digest in earlier.items() if name in keep or not retire}
    for name in earlier.keys() - files.keys() - now.keys():
        if _digest(place / name) == earlier[name]:
            (place / name).unlink(missing_ok=True)
    for name, given in files.items():
        content = given() if callable(given) else given
        path, now[name] = place / name, _digest(content)
        present = _digest(path)
        if present == now[name]:
            continue
        if present not in (None, earlier.get(name)):
            endings = (f" (kept {n})" if n > 1 else " (kept)" for n in count(1))
            aside = (path.with_stem(path.stem + ending) for ending in endings)
            path.rename(next(free for free in aside if not free.exists()))
        if isinstance(content, bytes):
            write_atomically(path, content, durable=False)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            content.replace(path)
    if now:
        write_atomically(place / _RECORD, json.dumps(now))
    else:
        (place / _RECORD).unlink(missing_ok=True)


def adopt_files(place: Path, names: Iterable[str]) -> None:
    """Where no record has been kept yet, take these files for ours, as they are now."""
    if not (place / _RECORD).exists() and place.exists():
        write_atomically(place / _RECORD, json.dumps([*names]))


def own_files(place: Path) -> list[str]:
    """The names of the files there that are as we wrote them."""
    return [name for name, digest in _written(place).items() if _digest(place / name) == digest]


def _written(place: Path) -> dict[str, str | None]:
    """Each file's digest when we wrote it."""
    record = place / _RECORD
    written = json.loads(record.read_bytes()) if record.exists() else {}
    inside = [name for name in written if not _LEADS_OUTSIDE.search(name)]
    # The first release recorded names alone.
    return {n: written[n] if isinstance(written, dict) else _digest(place / n) for n in inside}


def _digest(content: bytes | Path) -> str | None:
    if isinstance(content, Path):
        return _digest(content.read_bytes()) if content.is_file() else None
    return hashlib.sha256(content).hexdigest()
