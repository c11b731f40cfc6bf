"""Files that are dropped on the page. None lands outside its folder, or on top of another."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import (
    experiment_ids,
    load_experiment,
    register_experiment,
)
from swarm_assets.plates.read import SUFFIXES
from swarm_assets.review.workspace import Workspace
from swarm_assets.sheets.reading import SHEET_NAMES, find_sheet
from swarm_assets.spectra.names import format_of
from swarm_assets.store.database import select
from swarm_assets.store.files import PARTIAL_SUFFIX, flush_to_disk
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import is_hidden, sha256_of
from swarm_assets.store.settings import safe_name

# On Windows the others would make a part of a path a drive, a stream or a device.
_UNSAFE_PART = re.compile(
    r"^$|[\\\x00-\x1f]"
    + r"|:|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)" * (sys.platform == "win32"),
    re.IGNORECASE,
)


class Upload(BaseModel):
    """`name` is of an experiment or a set of spectra, and `path` lies within its folder."""

    kind: Literal["scans", "spectra"]
    name: str = Field(min_length=1)
    path: str
    modified_ms: int = Field(ge=0, lt=2**43)


async def receive(workspace: Workspace, request: Request) -> dict[str, str | bool]:
    """Stores the request's body. Says under which name, and whether it was there already."""
    upload, folder = Upload.model_validate(dict(request.query_params)), workspace.folder.prepare()
    source = _source(folder, upload)
    path = _destination(source, upload)
    # Beside the folder's files if it has any, since a rename cannot cross drives.
    beside = source if source.is_dir() else source.parent
    beside.mkdir(exist_ok=True)
    with NamedTemporaryFile(dir=beside, prefix=".", suffix=PARTIAL_SUFFIX, delete=False) as file:
        partial = Path(file.name)
    try:
        with partial.open("wb") as content:
            async for chunk in request.stream():
                content.write(chunk)
        return await run_in_threadpool(_keep, workspace, upload, partial, source, path)
    finally:
        partial.unlink(missing_ok=True)


def _source(folder: DataFolder, upload: Upload) -> Path:
    if upload.kind == "spectra":
        return folder.spectra / safe_name(upload.name)
    if known := _named(experiment_ids(folder), upload.name):
        source = load_experiment(folder, known).source
        if not source.is_dir():
            raise UserError(f"{source} is missing. If it is on a drive or a share, connect that.")
        return source
    return folder.scans / safe_name(upload.name)


def _named(names: Iterable[str], typed: str) -> str | None:
    return next((name for name in names if name.casefold() == safe_name(typed).casefold()), None)


def _destination(source: Path, upload: Upload) -> Path:
    parts = unicodedata.normalize("NFC", upload.path).split("/")
    if any(_UNSAFE_PART.search(part) or is_hidden(part) for part in parts):
        raise UserError("This name cannot be used. Rename the file or its folder.")
    path = source.joinpath(*parts)
    if not path.resolve().is_relative_to(source.resolve()):
        raise UserError("This path leads out of the experiment's folder.")
    if len(parts) == 1 and path.name.lower() in SHEET_NAMES:
        return _only_sheet(source, path)
    if upload.kind == "spectra" and not format_of(path.name):
        raise UserError("This is not a file of spectra.")
    if upload.kind == "scans" and path.suffix.lower() not in SUFFIXES:
        raise UserError("This is not a picture, a film, or a sample sheet in the top folder.")
    return path


def _only_sheet(source: Path, path: Path) -> Path:
    sheet = find_sheet(source) or path
    if sheet.name.lower() != path.name.lower():
        raise UserError(f"There is a sample sheet already, {sheet.name}. It was left as it is.")
    return sheet


def _keep(
    workspace: Workspace, upload: Upload, partial: Path, source: Path, path: Path
) -> dict[str, str | bool]:
    folder, sha256 = workspace.folder, sha256_of(partial)
    with folder.lock("uploads"):
        if path.exists() and sha256_of(path) != sha256:
            raise UserError(
                "A different file of this name is there already, and was left as it is. Rename"
                " this one, or drop it in a folder."
            )
        is_new = not (path.exists() or _is_measured(folder, upload, source, sha256))
        if is_new:
            flush_to_disk(partial)
            path.parent.mkdir(parents=True, exist_ok=True)
            # Some shares let neither be set. A temporary file is its owner's alone.
            with suppress(PermissionError):
                partial.chmod(path.parent.stat().st_mode & 0o666)
                os.utime(partial, ns=(upload.modified_ms * 10**6,) * 2)
            partial.rename(path)
    if upload.kind == "spectra":
        return {"name": source.name, "is_new": is_new}
    experiment_id = register_experiment(folder, source).id
    workspace.measure(experiment_id)
    return {"name": experiment_id, "is_new": is_new}


def _is_measured(folder: DataFolder, upload: Upload, source: Path, sha256: str) -> bool:
    """Under another name, the same picture would count as a second plate."""
    known = upload.kind == "scans" and _named(experiment_ids(folder), upload.name)
    rows = select(folder, "scans", "file", experiment=known, sha256=sha256) if known else []
    return any((source / row["file"]).exists() for row in rows)
