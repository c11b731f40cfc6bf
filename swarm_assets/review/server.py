"""Serving the page on loopback."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from swarm_assets.errors import UserError
from swarm_assets.measuring.links import address_at, listen, note_address
from swarm_assets.measuring.upgrade import upgrade_folder
from swarm_assets.review.app import make_app
from swarm_assets.review.workspace import Workspace
from swarm_assets.store.folder import DataFolder


@contextmanager
def serving(
    folder: DataFolder, port: int | None = None, workers: int | None = None
) -> Iterator[int]:
    """Serves from a thread, and yields the port. Links to the folder then lead there.

    Leaving the block waits until the last corrections have reached the database.
    """
    with listen(folder, port) as listener:
        # Otherwise each small answer waits 40 ms for the one before it to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        demo = DataFolder(folder.root / "demo")
        upgrade_folder(demo)
        bound = listener.getsockname()[1]
        note_address(demo, f"{address_at(bound)}demo/")
        workspaces = Workspace(folder, workers), Workspace(demo, workers)
        app = make_app(*workspaces)
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield bound
        finally:
            server.should_exit = True
            thread.join()
            faults = _close(workspaces)
    if faults:
        raise UserError(
            f"Your corrections are saved, but the database is behind. {' '.join(faults)}"
        )


def _close(workspaces: tuple[Workspace, ...]) -> list[str]:
    """Training is given up. Measuring is finished, unless a second Ctrl-C comes."""
    try:
        for workspace in workspaces:
            workspace.training.stop()
        return [fault for workspace in workspaces for fault in workspace.measuring.finish()]
    finally:
        for workspace in workspaces:
            workspace.measuring.stop()
