"""From a file's spectra to a model's input. The settings are stored with the model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.errors import UserError
from swarm_assets.spectra import filters, quality
from swarm_assets.spectra.scaling import MAX_NORMALISED, looks_preprocessed, normalise, scaling_of
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra

# Below lie the filter's edge and the Rayleigh line; above, water.
USUAL_RANGE_CM1 = (400.0, 3150.0)
MIN_MODEL_POINTS = 32
MAX_MODEL_POINTS = 1024
# Few enough to stay in the processor's cache.
SPECTRA_AT_ONCE = 256
_RARE_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Prepared:
    """Spectra on a model's axis, as (spectrum, point), at three stages.

    `cleaned` is despiked; `corrected` has lost its baseline too; `finished` is also smoothed and
    normalised, as in the paper. For spectra that came preprocessed, all three are one array.
    """

    wavenumbers: FloatArray
    cleaned: FloatArray
    corrected: FloatArray
    finished: FloatArray

    def __len__(self) -> int:
        return len(self.finished)

    def __getitem__(self, rows: Array | slice) -> "Prepared":
        if self.cleaned is self.finished:
            return Prepared(self.wavenumbers, *[self.finished[rows]] * 3)
        return Prepared(self.wavenumbers, *(stage[rows] for stage in self.stages()))

    def stages(self) -> list[FloatArray]:
        return [getattr(self, field.name) for field in fields(self)[1:]]

    @classmethod
    def join(cls, parts: Sequence["Prepared"]) -> "Prepared":
        if all(part.cleaned is part.finished for part in parts):
            return cls(parts[0].wavenumbers, *[np.vstack([part.finished for part in parts])] * 3)
        stages = zip(*(part.stages() for part in parts), strict=True)
        return cls(parts[0].wavenumbers, *map(np.vstack, stages))


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """`scaling` is how the model's input is normalised; None leaves it as it comes.

    `preprocessed` says that the training spectra came finished, and `came_normalised` that they
    came scaled, finished or not. `needs_bare_array` marks a network whose axis is not known: it
    takes the columns of its own data set's arrays in their stored order. `least_humps` is for
    `quality.is_substrate` and `spare_crowded` for `filters.despike`; format 1 had neither.
    """

    wavenumbers: FloatArray
    scaling: str | None = "area"
    preprocessed: bool = False
    came_normalised: bool = False
    needs_bare_array: bool = False
    least_humps: float | None = None
    spare_crowded: bool = False

    def settings(self) -> dict[str, Any]:
        """All but the axis, as plain values."""
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def is_finished(self, spectra: Spectra) -> bool:
        """Whether these spectra must be spared a second treatment."""
        if self.preprocessed:
            is_small_array = (
                spectra.bare_order and (spectra.intensities[:64] < MAX_NORMALISED).all()
            )
            as_trained = self.scaling is None or bool(is_small_array)
            return as_trained or scaling_of(spectra.intensities) is not None
        return not self.came_normalised and looks_preprocessed(
            spectra.intensities, spectra.wavenumbers
        )

    def check(self, spectra: Spectra) -> None:
        """Raise `UnreadableSpectra` if the file's axis is of no use to the model."""
        fault = spectra.axis_fault or quality.coverage_fault(spectra.wavenumbers, self.wavenumbers)
        if self.needs_bare_array and not (
            spectra.bare_order and len(spectra.wavenumbers) == len(self.wavenumbers)
        ):
            fault = (
                "the model was imported without its axis, so it reads only Bacteria-ID's own"
                " arrays. Import it again with --wavenumbers."
            )
        if fault:
            raise UnreadableSpectra(fault)

    def scaling_for(self, spectra: Spectra, finished: bool) -> str | None:
        """None for finished spectra that are on the model's scale already."""
        keeps_scale = (
            finished
            and self.preprocessed
            and (spectra.bare_order != 0 or scaling_of(spectra.intensities) == self.scaling)
        )
        return None if keeps_scale else self.scaling

    def apply(
        self, spectra: Spectra, *, finished: bool | None = None, screen: bool = True
    ) -> tuple[Prepared, Array]:
        """The usable spectra, and for every spectrum the reason it was refused ("" if none).

        Without `screen`, none is refused.
        """
        self.check(spectra)
        finished = self.is_finished(spectra) if finished is None else finished
        return self.apply_alike([spectra], finished, screen=screen)

    def apply_alike(
        self, files: Sequence[Spectra], finished: bool, *, screen: bool = True
    ) -> tuple[Prepared, Array]:
        """As `apply`, for files that passed `check` and share an axis and a `scaling_for`."""
        spectra, *others = files
        scaling = self.scaling_for(spectra, finished)
        axis = spectra.wavenumbers
        values = np.vstack([each.intensities for each in files]) if others else spectra.intensities
        if self.needs_bare_array:
            axis, values = self.wavenumbers, values[:, :: spectra.bare_order]
        start = max(np.searchsorted(axis, self.wavenumbers[0], "right") - 1, 0)
        used = slice(start, np.searchsorted(axis, self.wavenumbers[-1]) + 1)
        batches = (
            values[i : i + SPECTRA_AT_ONCE, used] for i in range(0, len(values), SPECTRA_AT_ONCE)
        )
        # Bacteria-ID's arrays are very noisy by design, and its scores count every spectrum.
        curated = finished and spectra.bare_order != 0
        parts = []
        for batch in batches:
            batch, reasons = self._screen(batch, axis[used], finished, curated)
            reasons = reasons if screen else np.full(len(batch), "", dtype=object)
            parts.append(
                (self._treat(batch[reasons == ""], axis[used], finished, scaling), reasons)
            )
        return Prepared.join([part for part, _ in parts]), np.concatenate([r for _, r in parts])

    def _screen(
        self, values: FloatArray, axis: FloatArray, finished: bool, curated: bool
    ) -> tuple[FloatArray, Array]:
        """The spectra despiked, and the reason to refuse each."""
        reasons = np.full(len(values), "", dtype=object)
        # Values too large to square are as good as missing.
        missing = ~(np.abs(values).max(axis=1) < 1e15)
        values = np.where(missing[:, None], np.float32(0), values)
        saturated = quality.is_saturated(values)
        if not finished:
            values = filters.despike(values, spare_crowded=self.spare_crowded)
        if not curated and self.least_humps:
            reasons[quality.is_substrate(values, axis, self.least_humps)] = quality.SUBSTRATE
        if not curated:
            reasons[quality.is_noise(values, axis)] = quality.NOISE
        reasons[saturated] = quality.SATURATED
        reasons[quality.is_flat(values)] = quality.FLAT
        reasons[missing] = quality.MISSING
        return values, reasons

    def _treat(
        self, values: FloatArray, axis: FloatArray, finished: bool, scaling: str | None
    ) -> Prepared:
        if not len(values):
            nothing = np.empty((0, len(self.wavenumbers)), np.float32)
            return Prepared(self.wavenumbers, nothing, nothing, nothing)
        cleaned = filters.resample(values, axis, self.wavenumbers)
        if finished:
            scaled = normalise(cleaned, scaling) if scaling else cleaned
            return Prepared(self.wavenumbers, scaled, scaled, scaled)
        corrected = cleaned - filters.baseline(cleaned, self.wavenumbers)
        smoothed = normalise(filters.moving_average(corrected), scaling or "area")
        return Prepared(self.wavenumbers, cleaned, corrected, smoothed)


def choose_preprocessing(
    files: Sequence[Spectra],
    *,
    range_cm1: tuple[float, float] | None = None,
    preprocessed: bool | None = None,
) -> Preprocessing:
    """The commonest axis, within the range that the files share. No label is looked at.

    `preprocessed` of None finds out from the spectra.
    """
    scalings = Counter(scaling_of(file.intensities) for file in files)
    scaling = scalings.most_common(1)[0][0]
    if preprocessed is None:
        finished = [looks_preprocessed(file.intensities, file.wavenumbers) for file in files]
        preprocessed = 2 * sum(finished) > len(files)
    low, high = range_cm1 or ((-np.inf, np.inf) if preprocessed else USUAL_RANGE_CM1)
    ends = np.clip([file.wavenumbers[[0, -1]] for file in files], low, high)
    usual = np.median(ends, axis=0)
    # A few files of a much shorter range are refused, so that they do not cost the rest theirs.
    shared = np.ptp(np.clip(ends, *usual), axis=1)
    fitting = np.flatnonzero(shared >= 0.8 * shared.max())
    low, high = ends[fitting, 0].max(), ends[fitting, 1].min()
    axes = Counter(files[i].wavenumbers.tobytes() for i in fitting.tolist())
    axis = np.frombuffer(axes.most_common(1)[0][0])
    axis = axis[(axis >= low) & (axis <= high)]
    if len(axis) < MIN_MODEL_POINTS:
        raise UserError(
            f"The spectra share only {len(axis)} points in the range used, and a model needs"
            f" {MIN_MODEL_POINTS}. State another with --range LOW HIGH."
        )
    axis = axis[:: -(-len(axis) // MAX_MODEL_POINTS)]
    return Preprocessing(
        axis,
        scaling if preprocessed else "area",
        preprocessed,
        came_normalised=bool(scaling),
        least_humps=_least_humps([files[i] for i in fitting.tolist()], low, high),
        spare_crowded=True,
    )


def _least_humps(files: Sequence[Spectra], low: float, high: float) -> float:
    """Faint humps without bands are substrate, unless that is how the library's samples look."""
    shares, counts = [], []
    for file in files[:: -(-len(files) // 200)]:
        used = (file.wavenumbers >= low) & (file.wavenumbers <= high)
        values = file.intensities[:: -(-len(file) // 64), used]
        values = filters.despike(np.where(np.abs(values) < 1e15, values, np.float32(0)))
        bare = quality.is_substrate(values, file.wavenumbers[used], quality.FAINT_HUMPS)
        shares.append(bare.mean())
        counts.append(len(file))
    is_rare = np.average(shares, weights=counts) < _RARE_SHARE
    return quality.FAINT_HUMPS if is_rare else quality.STRONG_HUMPS
