"""Which frames make a series, in what order, and a dish's way through them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.views import Located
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
    experiment: Experiment, timeline: Timeline, located: dict[str, Located]
) -> list[tuple[str | None, list[Moment]]]:
    """Each series by name, with its frames in time order; single pictures have no name."""
    counts = {file: len(found.frames) or 1 for file, found in located.items()}
    in_series = {file for files in timeline.series.values() for file in files}
    groups: list[tuple[str, Sequence[str]]] = [*timeline.series.items()]
    arranged: list[tuple[str | None, list[Moment]]] = []
    for file in (file for file in located if file not in in_series):
        count = counts[file]
        declared = experiment.latest_first is not None or is_timed(timeline, file, count)
        if count > 1 and (declared or located[file].shows_same_dishes):
            groups.append((file, [file]))
        else:
            arranged += [
                (None, [Moment(file, i, timeline.hours(file, frames=count))]) for i in range(count)
            ]
    for name, files in groups:
        moments = [
            Moment(file, frame, timeline.hours(file, frame, frames=counts[file]))
            for file in files
            for frame in range(counts[file])[:: -1 if experiment.latest_first else 1]
        ]
        times = [moment.hours for moment in moments]
        if None not in times:
            moments.sort(key=lambda moment: moment.hours or 0)
        elif set(times) == {None}:
            moments = [
                replace(m, hours=_hours_by_interval(experiment, located[m.file], step))
                for step, m in enumerate(moments)
            ]
        arranged.append((name, [replace(m, step=step) for step, m in enumerate(moments)]))
    return arranged


def is_timed(timeline: Timeline, file: str, frames: int) -> bool:
    """Whether the sheet gives the time of any frame."""
    return any(timeline.hours(file, frame, frames=frames) is not None for frame in range(frames))


def reversed_in_time(experiment: Experiment, track: Track, stack: Located) -> Track:
    def turned(plate: StoredPlate) -> StoredPlate:
        step = len(stack.frames) - 1 - plate.step
        return replace(plate, step=step, hours=_hours_by_interval(experiment, stack, step))

    return [turned(plate) for plate in reversed(track)]


def _hours_by_interval(experiment: Experiment, file: Located, step: int) -> float | None:
    interval_h = experiment.interval_hours or file.interval_hours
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
