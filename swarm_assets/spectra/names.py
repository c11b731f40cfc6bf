"""Which files hold spectra, by their names alone."""

import re

AXIS_FILE = "wavenumbers.npy"

_AXIS_NAME = re.compile(r"(?i)(?:(?:x.?)?axis|wave.?numbers?|raman.?shifts?)\.\w+$")
_FORMATS = {
    "wdf": "WDF",
    "spc": "SPC",
    "mat": "MATLAB",
    "npy": "NumPy",
    "npz": "NumPy",
    **dict.fromkeys(("txt", "csv", "tsv", "asc", "dat", "dpt", "prn"), "text"),
    **dict.fromkeys(("jdx", "dx", "jcamp", "jcm"), "JCAMP-DX"),
}
# The same test as `format_of`, for a browser to choose files by.
NAME_PATTERN = rf".\.({'|'.join(_FORMATS)}|\d+)$"


def format_of(name: str) -> str | None:
    """The format that a file's extension stands for. OPUS numbers its files: .0, .1 and so on."""
    stem, _, extension = name.lower().rpartition(".")
    return "OPUS" if stem and extension.isdigit() else _FORMATS.get(extension)


def is_axis_file(name: str) -> bool:
    return bool(_AXIS_NAME.match(name) and format_of(name))


def holds_spectra(name: str) -> bool:
    """False also for the axis and the label arrays that lie beside bare spectra."""
    kind = format_of(name)
    is_labels = kind == "NumPy" and name.startswith(("y_", "y."))
    return kind is not None and not is_labels and not is_axis_file(name)
