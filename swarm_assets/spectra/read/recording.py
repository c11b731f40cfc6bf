"""What a file holds, as it holds it, and the one way from there to Raman shifts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra, not_raman, on_ascending_axis

SHIFT = "in cm-1"
NANOMETRES = "in nanometres"
PIXELS = "in detector pixels"
COUNT = "a count of points"

_USUAL_LASERS_NM = (514.5, 532, 633, 660, 785, 830, 1064)
_GIVE_AXIS = "Give the Raman shifts with --axis FILE, or with --axis LOW HIGH if evenly spaced."


@dataclass(frozen=True, eq=False)
class Recording:
    """`values` is (spectrum, point); without an `axis`, it may lie either way and hold labels.

    `unit` is "" where the file does not state it. The rest is as in `Spectra`.
    """

    axis: Array | None
    values: Array
    unit: str = ""
    names: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    laser_nm: float | None = None
    instrument: str = ""
    notes: Sequence[str] = ()


def to_spectra(
    recording: Recording, axis: Array | None = None, laser_nm: float | None = None
) -> Spectra:
    """`axis`, every shift or only the first and last, serves a file without shifts of its own."""
    laser_nm = laser_nm or recording.laser_nm
    laser_nm = round(float(laser_nm), 2) if laser_nm and 150 < laser_nm < 2000 else None
    own, unit = recording.axis, recording.unit
    if own is not None and not unit:
        unit = _unstated_unit(own, laser_nm)
    if own is None or unit in (PIXELS, COUNT):
        if axis is None:
            cause = "it has no axis" if own is None else f"not Raman: the axis is {unit}"
            raise UnreadableSpectra(f"{cause}. {_GIVE_AXIS}")
        recording = _oriented(recording, len(axis)) if own is None else recording
        own = np.linspace(axis[0], axis[1], recording.values.shape[-1]) if len(axis) == 2 else axis
    elif unit == NANOMETRES:
        if not laser_nm:
            raise UnreadableSpectra(
                "the axis is in nanometres, and the file does not name its laser. If these are"
                " Raman spectra, give the wavelength with --laser NM."
            )
        own = _shifts(own, laser_nm)
        note = f"its axis was converted from nanometres, for a laser of {laser_nm:g} nm."
        recording = replace(recording, notes=[*recording.notes, note])
    elif unit != SHIFT:
        raise not_raman(unit)
    if lost := np.sum(~np.isfinite(own)):
        note = f"points without a Raman shift are left out ({lost})."
        recording = replace(recording, notes=[*recording.notes, note])
    return replace(
        on_ascending_axis(own, recording.values),
        names=recording.names,
        columns=recording.columns,
        laser_nm=laser_nm,
        instrument=recording.instrument,
        notes=recording.notes,
    )


def is_count(values: Array) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def as_labels(values: Array) -> list[str]:
    return [f"{v:.10g}" if isinstance(v, float) else str(v).strip() for v in values.tolist()]


def _shifts(wavelengths_nm: Array, laser_nm: float) -> FloatArray:
    return 1e7 / laser_nm - 1e7 / np.where(wavelengths_nm > 0, wavelengths_nm, np.nan)


def _unstated_unit(axis: Array, laser_nm: float | None) -> str:
    """Shifts, unless the numbers count points or are just what a spectrometer sees of a laser."""
    if is_count(axis) or is_count(axis[::-1]):
        return COUNT
    ends = np.sort(axis[np.isfinite(axis)])
    for laser in [laser_nm] if laser_nm else _USUAL_LASERS_NM:
        low, high = _shifts(ends[[0, -1]], laser) if len(ends) else (0, 0)
        if -200 < low < 700 and 1500 < high < 4500:
            if laser_nm:
                return NANOMETRES
            raise UnreadableSpectra(
                f"its axis has no unit, and {ends[0]:.0f} to {ends[-1]:.0f} may well be nanometres."
                " If so, give the laser with --laser NM; if not, head the axis “Raman shift”."
            )
    return SHIFT


def _oriented(recording: Recording, points: int) -> Recording:
    """A spectrum in each row, less a first or last column of class numbers."""
    values = np.atleast_2d(recording.values)
    values = values.reshape(-1, values.shape[-1])
    if recording.columns:
        lying = len(next(iter(recording.columns.values()))) == len(values)
    elif (values.shape[0] == points) != (values.shape[1] in (points, points + 1)) and points > 2:
        lying = values.shape[0] != points
    else:
        # A mean spectrum is smooth, and the brightness of one spectrum after another is not.
        lying = _roughness(values) <= _roughness(values.T)
    values = values if lying else values.T
    for place in (-1, 0) if values.shape[1] != points else ():
        column, inner = values[:, place], values[:, 1:-1]
        classes = np.unique(column)
        is_whole = (column % 1 == 0).all() and 2 <= len(classes) <= len(column) / 2
        # Whole counts at the end of a spectrum are like their neighbours; class numbers are not.
        if is_whole and ((inner % 1 != 0).any() or classes[-1] < np.median(inner) / 2):
            return replace(
                recording,
                values=np.delete(values, place, axis=1),
                columns={"label": as_labels(column), **recording.columns},
                notes=[f"its {'last' if place else 'first'} column holds class numbers."],
            )
    return replace(recording, values=values)


def _roughness(rows: Array) -> float:
    mean = np.nan_to_num(rows).mean(axis=0, dtype=float)[1:-1]
    return np.inf if len(mean) < 16 else np.abs(np.diff(mean, 2)).mean() / (mean.std() + 1e-30)
