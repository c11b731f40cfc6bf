"""The spectra of one file, on one ascending axis of Raman shifts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.errors import UserError

MIN_POINTS = 8
MAX_POINTS = 65_536
MAX_SHIFT_CM1 = 9_000
MIN_REACH_CM1 = 50
# Where the parts of a stitched scan meet, a few shifts come twice. Those are averaged.
_STITCHED_SHARE = 0.02


class UnreadableSpectra(UserError):
    """A file that gives no Raman spectra. The message gives the cause, without the file's name."""


def not_raman(axis: str) -> UnreadableSpectra:
    return UnreadableSpectra(
        f"not Raman: the axis is {axis}, not a Raman shift. Export it with the axis in cm-1."
    )


@dataclass(frozen=True, eq=False)
class Spectra:
    """`intensities` is (spectrum, point), NaN where a value is missing.

    `names`, `laser_nm` and `instrument` are empty where the file does not say. `bare_order` is set
    only for a bare array with its axis in another file: 1 if it was stored ascending, else -1.
    `axis_fault` says why an axis that can be listed must not be classified on. `columns` holds
    what a table says of each spectrum, by heading; `notes`, what was converted or passed over.
    """

    wavenumbers: FloatArray
    intensities: FloatArray
    names: Sequence[str] = ()
    laser_nm: float | None = None
    instrument: str = ""
    bare_order: int = 0
    axis_fault: str = ""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.intensities)


def is_ordered(values: Array) -> bool:
    """Whether there are enough numbers for an axis, and they run one way."""
    steps = np.diff(values[np.isfinite(values)])
    return len(steps) >= MIN_POINTS - 1 and bool((steps > 0).all() or (steps < 0).all())


def on_ascending_axis(axis: Array, values: Array) -> Spectra:
    """`values`, as a file stores them along `axis`, sorted and without their empty ends."""
    axis = np.asarray(axis, dtype=np.float64).ravel()
    if len(axis) > MAX_POINTS:
        raise UnreadableSpectra(f"a spectrum may have {MAX_POINTS:,} points, not {len(axis):,}.")
    if not values.size or values.shape[-1] != len(axis):
        raise UnreadableSpectra(
            f"its axis has {len(axis)} points, and its data the shape {values.shape}."
        )
    with np.errstate(over="ignore"):
        values = np.asarray(values, dtype=np.float32).reshape(-1, len(axis))
    order = np.argsort(axis, kind="stable")[: np.isfinite(axis).sum()]
    filled = np.flatnonzero(np.take(np.isfinite(values).any(axis=0), order))
    order = order[filled[0] : filled[-1] + 1] if len(filled) else filled
    if len(order) < MIN_POINTS:
        raise UnreadableSpectra(f"it has {len(order)} points, too few for a spectrum.")
    if len(order) < len(axis) or (np.diff(order) != 1).any():
        axis, values = axis[order], values.take(order, axis=1)
    repeats = np.flatnonzero(np.diff(axis) == 0)
    if len(repeats):
        differs = (values[:, repeats] != values[:, repeats + 1]).any(axis=0)
        if differs.mean() * len(repeats) > _STITCHED_SHARE * len(axis):
            raise UnreadableSpectra(
                f"the axis has {axis[repeats[differs][0]]:g} twice, with different intensities."
                " Export it again, with more decimals."
            )
        axis, starts, counts = np.unique(axis, return_index=True, return_counts=True)
        values = np.add.reduceat(values, starts, axis=1) / counts.astype(np.float32)
    if axis[-1] > MAX_SHIFT_CM1 or np.abs(axis).max() < MIN_REACH_CM1:
        raise not_raman(f"from {axis[0]:g} to {axis[-1]:g}")
    return Spectra(axis, values)
