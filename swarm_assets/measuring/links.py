"""Where a data folder's review page is, for the reports and runs that link to it.

A folder keeps the address that it last had. That is a fact about this computer, and so is noted in
the user's settings folder, where the page of another data folder can look it up too.
"""

import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import click

from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

REVIEW_HOST = "127.0.0.1"
REVIEW_PORT = 8765


def folder_id(folder: DataFolder) -> str:
    """Tells data folders apart in a link, without giving their paths away."""
    return hashlib.sha256(os.fsencode(folder.root)).hexdigest()[:8]


def review_url(
    folder: DataFolder,
    experiment: str | None,
    plate_id: str | None = None,
    *,
    port: int | None = None,
) -> str:
    """With no experiment, the start screen."""
    address = address_at(port) if port else noted_address(folder_id(folder))
    if address is None:
        with listen(folder) as listener:
            address = address_at(listener.getsockname()[1])
    place = {"experiment": experiment, "plate": plate_id, "data": experiment and folder_id(folder)}
    query = urlencode({name: value for name, value in place.items() if value})
    return f"{address}?{query}".rstrip("?")


def listen(folder: DataFolder, port: int | None = None) -> socket.socket:
    """On `port`; by default the folder's own, or else the usual one, or else any that is free."""
    own = urlsplit(noted_address(folder_id(folder)) or "").port or REVIEW_PORT
    for candidate in (own, REVIEW_PORT, 0) if port is None else (port,):
        try:
            listener = socket.create_server((REVIEW_HOST, candidate))
        except OSError as error:
            fault = f"Port {candidate} cannot be used ({error.strerror}). Name another."
        else:
            note_address(folder, address_at(listener.getsockname()[1]))
            return listener
    raise UserError(fault)


def address_at(port: int) -> str:
    return f"http://{REVIEW_HOST}:{port}/"


def note_address(folder: DataFolder, address: str) -> None:
    # A home folder that cannot be written to, as on some clusters, must not stop a run.
    with suppress(OSError):
        write_atomically(_note(folder_id(folder)), address, durable=False)


def noted_address(identity: str) -> str | None:
    if not identity.isalnum():
        return None
    with suppress(OSError):
        return _note(identity).read_text("ascii") or None
    return None


def _note(identity: str) -> Path:
    return Path(click.get_app_dir("swarm_assets"), "addresses", identity)
