"""Serving the page on loopback."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from swarm_assets.errors import UserError
from swarm_assets.measuring.links import REVIEW_HOST, REVIEW_PORT
from swarm_assets.measuring.upgrade import upgrade_folder
from swarm_assets.review.app import make_app
from swarm_assets.review.workspace import Workspace
from swarm_assets.store.folder import DataFolder


@contextmanager
def serving(
    folder: DataFolder, port: int | None = None, workers: int | None = None
) -> Iterator[int]:
    """Serves from a thread, and yields the port: by default the usual one, or else any free one.

    Leaving the block waits until the last corrections have reached the database.
    """
    with _listen(port) as listener:
        demo = DataFolder(folder.root / "demo")
        upgrade_folder(demo)
        workspaces = Workspace(folder, workers), Workspace(demo, workers)
        app = make_app(*workspaces)
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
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


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((REVIEW_HOST, REVIEW_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UserError(f"Port {port} cannot be used ({error.strerror}). Name another.") from error
    # Otherwise each small answer waits 40 ms for the one before it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
