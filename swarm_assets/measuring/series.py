"""Which frames make a series, in what order, and a dish's way through them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.sheets.timeline import Timeline

# One dish in each frame that shows it, earliest first.
Track = list[StoredPlate]
# Fits of one dish at one resolution differ by less than this.
_SAME_SIZE = 0.04


@dataclass(frozen=True)
class Moment:
    file: str
    frame: int
    hours: float | None
    step: int = 0


def arrange(
    experiment: Experiment, timeline: Timeline, frame_counts: dict[str, int]
) -> list[tuple[str | None, list[Moment]]]:
    """Each series by name, with its frames in time order; single pictures have no name."""
    in_series = {file for files in timeline.series.values() for file in files}
    groups: list[tuple[str | None, Sequence[str]]] = [*timeline.series.items()]
    groups += [
        (file if count > 1 else None, [file])
        for file, count in frame_counts.items()
        if file not in in_series
    ]
    arranged = []
    for name, files in groups:
        moments = [
            Moment(file, frame, timeline.hours(file, frame, frames=frame_counts[file]))
            for file in files
            for frame in range(frame_counts[file])[:: -1 if experiment.latest_first else 1]
        ]
        times = [moment.hours for moment in moments]
        if None not in times:
            moments.sort(key=lambda moment: moment.hours or 0)
        elif name and set(times) == {None}:
            moments = [
                replace(m, hours=_hours_by_interval(experiment, i)) for i, m in enumerate(moments)
            ]
        arranged.append(
            (name, [replace(m, step=i) for i, m in enumerate(moments)] if name else moments)
        )
    return arranged


def reversed_in_time(experiment: Experiment, track: Track, frame_count: int) -> Track:
    def turned(plate: StoredPlate) -> StoredPlate:
        step = frame_count - 1 - plate.step
        return replace(plate, step=step, hours=_hours_by_interval(experiment, step))

    return [turned(plate) for plate in reversed(track)]


def _hours_by_interval(experiment: Experiment, step: int) -> float | None:
    interval_h = experiment.interval_hours
    return (experiment.start_hours or 0) + step * interval_h if interval_h else None


def steady_diameters_px(track: Track) -> list[float]:
    """The dish's diameter in each frame, without the jitter of separate fits."""
    if len(track) == 1:
        return [2 * track[0].dish.outer_radius_px]
    diameters_px = np.array([2 * plate.dish.outer_radius_px for plate in track])
    steady_px = diameters_px.copy()
    unsettled = np.ones(len(track), bool)
    while unsettled.any():
        middle_px = np.quantile(diameters_px[unsettled], 0.5, method="lower")
        alike = unsettled & (np.abs(diameters_px / middle_px - 1) < _SAME_SIZE)
        steady_px[alike] = middle_px
        unsettled &= ~alike
    return steady_px.tolist()
