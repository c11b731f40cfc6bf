"""Which files hold spectra, by their names alone."""

AXIS_FILE = "wavenumbers.npy"

_FORMATS = {
    "wdf": "WDF",
    "spc": "SPC",
    "mat": "MATLAB",
    "npy": "NumPy",
    **dict.fromkeys(("txt", "csv", "tsv", "asc", "dat", "dpt", "prn"), "text"),
    **dict.fromkeys(("jdx", "dx", "jcamp", "jcm"), "JCAMP-DX"),
}
# The same test as `format_of`, for a browser to choose files by.
NAME_PATTERN = rf".\.({'|'.join(_FORMATS)}|\d+)$"


def format_of(name: str) -> str | None:
    """The format that a file's extension stands for. OPUS numbers its files: .0, .1 and so on."""
    stem, _, extension = name.lower().rpartition(".")
    return "OPUS" if stem and extension.isdigit() else _FORMATS.get(extension)


def holds_spectra(name: str) -> bool:
    """False also for the axis and label arrays that lie beside `.npy` spectra."""
    kind = format_of(name)
    return kind is not None and not (kind == "NumPy" and name.startswith(("y_", AXIS_FILE)))
