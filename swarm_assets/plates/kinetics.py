"""Lag, speed and the swarming cycle, from a front's radius over time. See docs/timelapse.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.bursts import Burst, find_bursts, scatter_px
from swarm_assets.plates.features import Features, Profile
from swarm_assets.plates.plate import Inoculum
from swarm_assets.plates.quantities import Quantity, Unit

COVERED = 0.95
_FEWEST_FRAMES_A_PERIOD = 3


@dataclass(frozen=True)
class GrowthPoint:
    """One colony in one frame. `radius_px` is the colony's mean radius."""

    hours: float
    radius_px: float
    spot_radius_px: float
    coverage: float
    reached_rim: bool
    touches_neighbour: bool = False

    @classmethod
    def of(
        cls, hours: float, inoculum: Inoculum, features: Features, touches_neighbour: bool = False
    ) -> "GrowthPoint":
        return cls(
            hours,
            features.mean_radius_px,
            inoculum.radius_px,
            features.coverage or 0.0,
            features.reached_rim,
            touches_neighbour,
        )


@dataclass(frozen=True)
class Phase:
    kind: Annotated[
        Literal["lag", "swarming", "consolidation"], Quantity("lag, swarming or consolidation")
    ]
    start_h: Annotated[float, Quantity("Start of the phase", Unit.HOURS)]
    end_h: Annotated[float, Quantity("End of the phase", Unit.HOURS)]
    start_radius_px: Annotated[float, Quantity("Radius of the front at the start", Unit.LENGTH)]
    end_radius_px: Annotated[float, Quantity("Radius of the front at the end", Unit.LENGTH)]


@dataclass(frozen=True)
class Kinetics:
    """A value is None where the series cannot tell it, and `notes` say why."""

    frames_fitted: Annotated[
        int, Quantity("Frames used for the speed, up to the rim or a neighbour")
    ]
    time_to_rim_h: Annotated[
        float | None,
        Quantity("When the colony reaches the rim", Unit.HOURS, "Time to reach the rim"),
    ]
    time_to_cover_h: Annotated[
        float | None,
        Quantity("When it has covered the agar", Unit.HOURS, "Time to cover the plate"),
    ]
    lag_h: Annotated[
        float | None, Quantity("When the front first leaves the spot", Unit.HOURS, "Lag")
    ] = None
    speed_px_per_h: Annotated[
        float | None,
        Quantity("Mean speed of the front from the lag to the rim", Unit.SPEED, "Front speed"),
    ] = None
    swarming_speed_px_per_h: Annotated[
        float | None,
        Quantity("Speed of the front while it moves", Unit.SPEED, "Speed while swarming"),
    ] = None
    period_h: Annotated[
        float | None, Quantity("One swarming and one consolidation phase", Unit.HOURS, "Period")
    ] = None
    swarming_h: Annotated[
        float | None, Quantity("Length of a swarming phase", Unit.HOURS, "Swarming phase")
    ] = None
    consolidation_h: Annotated[
        float | None, Quantity("Length of a consolidation phase", Unit.HOURS, "Consolidation phase")
    ] = None
    cycles: Annotated[int | None, Quantity("Cycles of swarming and consolidation seen")] = None
    phases: tuple[Phase, ...] = ()
    notes: tuple[str, ...] = ()


def fit_kinetics(points: Sequence[GrowthPoint]) -> Kinetics:
    """The frames may come in any order and at uneven times.

    The fit ends at the rim, or where the colony meets another.
    """
    points = sorted(points, key=lambda point: point.hours)
    rim = _lasting_from([point.reached_rim for point in points])
    met = _lasting_from([point.touches_neighbour for point in points])
    free = [point for point in points[:met][:rim] if not point.reached_rim]
    hours, frame = np.unique([point.hours for point in free], return_inverse=True)
    cover_h = _time_to_cover_h(points)
    rim_h = min(points[rim].hours, cover_h or np.inf) if rim else None
    result = Kinetics(frames_fitted=len(free), time_to_rim_h=rim_h, time_to_cover_h=cover_h)
    if len(hours) < 2:
        end = "the rim" if met is None else "it met a neighbour"
        return replace(result, notes=(f"fewer than two frames before {end}",))

    spot_px = free[0].spot_radius_px
    # Cells fill the spot from the start, though it takes hours to show.
    radii_px = np.maximum([point.radius_px for point in free], spot_px)
    radii_px = np.bincount(frame, radii_px) / np.bincount(frame)
    # A spot thickens and creeps by up to about a third before it swarms.
    creep_px = max(0.35 * spot_px, 4 * scatter_px(hours, radii_px), 1.0)
    in_line = _in_line(radii_px, 2 * creep_px)
    hours, radii_px = hours[in_line], radii_px[in_line]
    result = replace(result, frames_fitted=len(hours))
    bursts = find_bursts(hours, radii_px, least_rise_px=creep_px)
    if not bursts:
        return replace(result, speed_px_per_h=0.0, cycles=0, notes=("the front did not advance",))

    if radii_px[0] <= spot_px + creep_px and bursts[0].start_radius_px <= spot_px + 2 * creep_px:
        bursts[0] = _started_between_frames(bursts[0], hours, radii_px, creep_px)
        result = replace(result, lag_h=bursts[0].start_h)
    else:
        result = replace(result, notes=("already spreading in the first frame",))
    result = replace(result, speed_px_per_h=_overall_speed(hours, radii_px, bursts))
    return _with_cycle(result, hours, bursts)


def _started_between_frames(
    burst: Burst, hours: FloatArray, radii_px: FloatArray, creep_px: float
) -> Burst:
    """The line along a curved rise can start where the frames plainly say otherwise."""
    advance_px = radii_px - burst.start_radius_px
    moved = int(np.argmax(advance_px >= min(creep_px, advance_px.max())))
    still = np.flatnonzero(advance_px[:moved] <= creep_px / 4).max(initial=0)
    earliest_h = hours[still] - creep_px / 4 / burst.speed_px_per_h
    start_h = float(np.clip(burst.start_h, earliest_h, hours[moved]))
    return replace(burst, start_h=min(start_h, burst.end_h))


def _lasting_from(states: list[bool]) -> int | None:
    """The first index from which a state holds for three frames, or to the end."""
    return next((index for index in range(len(states)) if all(states[index : index + 3])), None)


def _in_line(radii_px: FloatArray, tolerance_px: float) -> BoolArray:
    """A curve that never falls is its own running median; a frame spoilt by mist is far from it."""
    neighbours = sliding_window_view(np.pad(radii_px, 2, mode="edge"), 5)
    return np.abs(radii_px - np.median(neighbours, axis=1)) <= tolerance_px


def _time_to_cover_h(points: Sequence[GrowthPoint]) -> float | None:
    index = _lasting_from([point.coverage >= COVERED for point in points])
    if not index:
        return None
    before, after = points[index - 1], points[index]
    return float(np.interp(COVERED, [before.coverage, after.coverage], [before.hours, after.hours]))


def _overall_speed(hours: FloatArray, radii_px: FloatArray, bursts: list[Burst]) -> float:
    """The slope of a line through the frames from the first advance to the last."""
    moving = (hours >= bursts[0].start_h) & (hours <= bursts[-1].end_h)
    if moving.sum() < 2:
        return bursts[0].speed_px_per_h
    return float(np.polyfit(hours[moving], radii_px[moving], 1)[0])


def _with_cycle(result: Kinetics, hours: FloatArray, bursts: list[Burst]) -> Kinetics:
    phases = []
    if result.lag_h is not None:
        radius_px = bursts[0].start_radius_px
        phases.append(Phase("lag", min(0.0, float(hours[0])), result.lag_h, radius_px, radius_px))
    # A burst that was under way in the first frame has no known start.
    timed = [burst for burst in bursts if burst.start_h > hours[0]]
    # Nor is the start of one that the series or the rim cut short as sure as the others'.
    if len(timed) > 2 and timed[-1].rise_px < 0.5 * timed[-2].rise_px:
        timed.pop()
    gaps_h = np.diff([burst.start_h for burst in timed])
    if not len(gaps_h):
        note = "no full cycle of swarming and rest was seen"
        return replace(result, cycles=0, phases=tuple(phases), notes=(*result.notes, note))
    usual_h = np.quantile(gaps_h, 0.5, method="lower")
    interval_h = np.median(np.diff(hours[(hours >= timed[0].start_h - usual_h)]))
    rest_h = np.mean([after.start_h - burst.end_h for burst, after in pairwise(timed)])
    # Frames that miss most rests make a slow beat with them: long advances, brief pauses.
    aliased = rest_h < min(0.3 * usual_h, 2.5 * interval_h)
    if aliased or usual_h < 0.95 * _FEWEST_FRAMES_A_PERIOD * interval_h:
        note = "frames are too far apart to time the cycle"
        return replace(result, phases=tuple(phases), notes=(*result.notes, note))

    for burst, following in zip(bursts, [*bursts[1:], None], strict=True):
        start_px, end_px = burst.start_radius_px, burst.end_radius_px
        phases.append(Phase("swarming", burst.start_h, burst.end_h, start_px, end_px))
        if following is not None:
            phases.append(Phase("consolidation", burst.end_h, following.start_h, end_px, end_px))
    # A rest that fell between two frames leaves a gap of two periods.
    whole = [
        pair for pair, gap_h in zip(pairwise(timed), gaps_h, strict=True) if gap_h < 1.6 * usual_h
    ]
    period_h = float(np.mean([after.start_h - burst.start_h for burst, after in whole]))
    swarming_h = float(np.mean([burst.end_h - burst.start_h for burst, _ in whole]))
    first, last = timed[0], timed[-1]
    advance_px = last.start_radius_px - first.start_radius_px
    return replace(
        result,
        speed_px_per_h=advance_px / (last.start_h - first.start_h),
        swarming_speed_px_per_h=float(np.mean([burst.speed_px_per_h for burst, _ in whole])),
        period_h=period_h,
        swarming_h=swarming_h,
        consolidation_h=period_h - swarming_h,
        cycles=len(whole),
        phases=tuple(phases),
    )


def kymograph(profiles: Sequence[Profile]) -> tuple[FloatArray, FloatArray]:
    """Radii, and mean grey level as (frame, radius); NaN where a frame's agar has ended."""
    radius_px = max((profile.radius_px for profile in profiles), key=lambda radii: radii[-1])
    rows = [np.interp(radius_px, p.radius_px, p.mean_intensity, right=np.nan) for p in profiles]
    return radius_px, np.array(rows)
