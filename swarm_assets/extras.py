"""The optional parts of an install, and what to type to get one."""

import sys
from importlib.util import find_spec
from pathlib import Path

from swarm_assets.errors import UserError

_MODULES = {
    "train": ("torch", "torchvision", "timm", "segmentation_models_pytorch", "onnx"),
    "cluster": ("distributed",),
}


def install_line(extra: str) -> str | None:
    """The command that adds `extra` to this very Python; None if it is there. Imports nothing."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    python = Path(sys.executable).as_posix()
    python = f'"{python}"' if " " in python else python
    return f'{python} -m pip install "swarm_assets[{extra}]"'


def require(extra: str, purpose: str) -> None:
    if line := install_line(extra):
        raise UserError(
            f"{purpose} needs the extra `{extra}`, which is not installed. Type: {line}"
        )
