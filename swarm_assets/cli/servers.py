"""Running another program's page for as long as the user wants it."""

import os
import signal
import subprocess
from pathlib import Path


def run_until_stopped(command: list[str], environment: dict[str, str], directory: Path) -> bool:
    """Whether it was asked to stop."""
    # Started in the background, it would inherit a deaf ear for both.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with subprocess.Popen(command, env=environment, cwd=directory) as server:
        try:
            server.wait()
            return False
        except KeyboardInterrupt:
            # On Windows this would kill it outright, and the console has already told it.
            if os.name != "nt":
                server.terminate()
            server.wait()
            return True
