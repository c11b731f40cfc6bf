"""Instrument files to `Spectra`. Files are only ever read."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.spectra.names import AXIS_FILE, format_of, is_axis_file
from swarm_assets.spectra.read import arrays, binary
from swarm_assets.spectra.read.forms import Form
from swarm_assets.spectra.read.jcamp import read_jcamp
from swarm_assets.spectra.read.recording import SHIFT, Recording, to_spectra
from swarm_assets.spectra.read.text import read_numbers, read_table
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra, is_ordered, not_raman

MAX_FILE_BYTES = 2_000_000_000
_MAX_FORM_BYTES = 1_000_000

_BINARY_READERS: dict[str | None, Callable[[Path], Recording]] = {
    "WDF": binary.read_wdf,
    "SPC": binary.read_spc,
    "OPUS": binary.read_opus,
    "MATLAB": arrays.read_mat,
    "NumPy": arrays.read_numpy,
}


def read_spectra(
    path: Path, *, axis: Path | tuple[float, float] | None = None, laser_nm: float | None = None
) -> Spectra:
    """Every spectrum in the file. Raises `UnreadableSpectra` with the cause.

    `axis` is for a file without Raman shifts: a file of them, or the first and the last. By
    default it is a file beside `path` with a name such as wavenumbers.npy or x-axis.mat.
    """
    recording = _read(path)
    if format_of(path.name) == "WDF" and recording.unit != SHIFT and not laser_nm:
        # WiRE records photoluminescence too, with its laser. That can be listed, and no more.
        listed = to_spectra(replace(recording, unit=SHIFT))
        fault = f"{not_raman(recording.unit)} Or give the laser with --laser NM."
        return replace(listed, axis_fault=fault)
    if recording.axis is None and axis is None:
        beside = (p for p in sorted(path.parent.iterdir()) if is_axis_file(p.name) and p != path)
        sizes = {*recording.values.shape, recording.values.shape[-1] - 1}
        axis = next((each for each in beside if len(read_axis(each)) in sizes), None)
    if not isinstance(axis, Path):
        return to_spectra(recording, np.array(axis) if axis else None, laser_nm)
    shifts = read_axis(axis)
    spectra = to_spectra(recording, shifts, laser_nm)
    is_bare = path.suffix == ".npy" and axis.name == AXIS_FILE
    return replace(spectra, bare_order=is_bare * (1 if shifts[0] < shifts[-1] else -1))


@dataclass
class Reader:
    """`read_spectra` for one file after another: the same, and quicker on like text files."""

    axis: Path | tuple[float, float] | None = None
    laser_nm: float | None = None
    _form: Form | None = None
    _last_axis: bytes = b""

    def read(self, path: Path, size_bytes: int) -> Spectra:
        may_have_form = size_bytes < _MAX_FORM_BYTES and format_of(path.name) == "text"
        if may_have_form and self._form and (spectra := self._form.read(_text(path))):
            return spectra
        spectra = read_spectra(path, axis=self.axis, laser_nm=self.laser_nm)
        shifts = spectra.wavenumbers.tobytes()
        if may_have_form and len(spectra) == 1 and shifts == self._last_axis:
            self._form = Form.of(_text(path), spectra)
        self._last_axis = shifts
        return spectra


def read_axis(path: Path) -> Array:
    """A file's one row or column of Raman shifts, or the axis of its spectra."""
    try:
        numbers = np.array([]) if format_of(path.name) != "text" else read_numbers(_text(path))
        if not is_ordered(numbers):
            recording = _read(path)
            numbers = recording.values.ravel() if recording.axis is None else recording.axis
        if not is_ordered(numbers := np.asarray(numbers, float)):
            raise UnreadableSpectra("its numbers do not run steadily up or down.")
    except UnreadableSpectra as error:
        raise UnreadableSpectra(f"{path.name} cannot serve as the axis: {error}") from error
    return numbers


def parse_text(text: str) -> Recording:
    if "\x00" in text[:4096]:
        raise UnreadableSpectra("it is not text. Save it as “CSV UTF-8”.")
    is_jcamp = re.search(r"(?im)^\s*##(?:TITLE|JCAMP.?DX)\s*=", text[:4096])
    return read_jcamp(text) if is_jcamp else read_table(text)


def _text(path: Path) -> str:
    content = path.read_bytes()
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # A stray byte in a header does no harm, and two labels that differ in one stay two.
    return content.decode("utf-16" if wide else "utf-8-sig", "backslashreplace")


def _read(path: Path) -> Recording:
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
        return parse_text(_text(path))
    try:
        return _BINARY_READERS[kind](path)
    except (UnreadableSpectra, ImportError, PermissionError):
        raise
    except Exception as error:  # The libraries raise anything at all on a damaged file.
        raise UnreadableSpectra(
            f"it is cut short, damaged, or no {kind} file that can be read ({error})."
            " Copy it again, or export it as text."
        ) from error
