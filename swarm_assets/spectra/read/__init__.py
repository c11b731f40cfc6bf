"""Instrument files to `Spectra`. Files are only ever read."""

from collections.abc import Callable
from pathlib import Path

from swarm_assets.spectra.names import format_of
from swarm_assets.spectra.read import binary
from swarm_assets.spectra.read.jcamp import read_jcamp
from swarm_assets.spectra.read.text import read_table
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra

MAX_FILE_BYTES = 2_000_000_000

_BINARY_READERS: dict[str | None, Callable[[Path], Spectra]] = {
    "WDF": binary.read_wdf,
    "SPC": binary.read_spc,
    "OPUS": binary.read_opus,
    "MATLAB": binary.read_witec_mat,
    "NumPy": binary.read_npy,
}


def read_spectra(path: Path) -> Spectra:
    """Every spectrum in the file. Raises `UnreadableSpectra` with the cause."""
    size_bytes = path.stat().st_size
    if not size_bytes:
        raise UnreadableSpectra("the file is empty.")
    if size_bytes > MAX_FILE_BYTES:
        raise UnreadableSpectra(
            f"it holds {size_bytes / 1e9:.1f} GB, and the limit is {MAX_FILE_BYTES / 1e9:g} GB."
            " Export it as several files."
        )
    kind = format_of(path.name)
    if kind not in _BINARY_READERS:
        # Only numbers and ASCII keywords matter, so a stray byte in a header does no harm.
        return parse_text(path.read_text(encoding="utf-8-sig", errors="replace"))
    try:
        return _BINARY_READERS[kind](path)
    except (UnreadableSpectra, ImportError, PermissionError):
        raise
    except Exception as error:  # The libraries raise anything at all on a damaged file.
        raise UnreadableSpectra(
            f"it is cut short, damaged, or no {kind} file that can be read ({error})."
            " Copy it again, or export it as text."
        ) from error


def parse_text(text: str) -> Spectra:
    if "\x00" in text[:4096]:
        raise UnreadableSpectra("it is not UTF-8 text. Save it as “CSV UTF-8”.")
    is_jcamp = text[:200].lstrip().upper().startswith(("##TITLE", "##JCAMP"))
    return read_jcamp(text) if is_jcamp else read_table(text)
