"""The advances of a front that moves and rests in turn, timed more finely than its frames."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from swarm_assets.arrays import FloatArray

# A front is resting when it moves at under this share of its speed before and after.
_RESTING_SHARE = 0.45


@dataclass(frozen=True)
class Burst:
    start_h: float
    end_h: float
    start_radius_px: float
    end_radius_px: float
    speed_px_per_h: float


def scatter_px(hours: FloatArray, radii_px: FloatArray) -> float:
    """The standard deviation of a radius, from the frames that best line up with their neighbours.

    Sparse frames cannot tell noise from the cycle, so it is held to a hundredth of the whole rise.
    """
    if len(hours) < 3:
        return 0.0
    share = (hours[1:-1] - hours[:-2]) / (hours[2:] - hours[:-2])
    misses_px = np.abs(radii_px[1:-1] - (1 - share) * radii_px[:-2] - share * radii_px[2:])
    # The lower third of |N(0, 1.5 σ²)| ends at 0.53 σ.
    return float(min(np.quantile(misses_px, 1 / 3) / 0.53, 0.01 * np.ptp(radii_px)))


def find_bursts(hours: FloatArray, radii_px: FloatArray, least_rise_px: float) -> list[Burst]:
    """Advances of at least `least_rise_px`, in order. `hours` must rise strictly."""
    tolerance_px = max(3.5 * scatter_px(hours, radii_px), 0.1 * least_rise_px)
    corners = _corners(hours, radii_px, tolerance_px)
    speeds = np.diff(radii_px[corners]) / np.diff(hours[corners])
    # Each rest is a stretch of frames; the series' own ends stand in for those before and after.
    rests = [(0, 0)] + [(corners[k], corners[k + 1]) for k in _valleys(speeds)]
    rests.append((len(hours) - 1, len(hours) - 1))
    levels_px = [float(np.median(radii_px[first : last + 1])) for first, last in rests]

    kept = [0]
    for index in range(1, len(rests)):
        if levels_px[index] - levels_px[kept[-1]] >= least_rise_px:
            kept.append(index)
        elif index < len(rests) - 1:
            kept[-1] = index
    bursts: list[Burst] = []
    for before, after in pairwise(kept):
        span = slice(rests[before][1], rests[after][0] + 1)
        earliest_h = bursts[-1].end_h if bursts else hours[rests[before][0]]
        limits_h = earliest_h, hours[rests[after][1]]
        bursts.append(
            _time(hours[span], radii_px[span], levels_px[before], levels_px[after], limits_h)
        )
    return bursts


def _corners(hours: FloatArray, radii_px: FloatArray, tolerance_px: float) -> list[int]:
    """The fewest frames through which straight lines follow the curve (Douglas and Peucker)."""
    corners = [0, len(hours) - 1]
    while True:
        misses_px = np.abs(radii_px - np.interp(hours, hours[corners], radii_px[corners]))
        if misses_px.max() <= tolerance_px:
            return corners
        corners = sorted([*corners, int(misses_px.argmax())])


def _valleys(speeds: FloatArray) -> list[int]:
    """The slowest stretch between each two fast ones, and before the first and after the last."""
    valleys = []
    slowest, fastest, resting = 0, 0.0, True
    for index, speed in enumerate(speeds):
        if resting and speed <= speeds[slowest]:
            slowest = index
        elif resting and speed > 0 and _RESTING_SHARE * speed > speeds[slowest]:
            valleys.append(slowest)
            fastest, resting = speed, False
        elif not resting and speed < _RESTING_SHARE * fastest:
            slowest, resting = index, True
        else:
            fastest = max(fastest, speed)
    if resting and valleys:
        valleys.append(slowest)
    return valleys


def _time(
    hours: FloatArray,
    radii_px: FloatArray,
    start_px: float,
    end_px: float,
    limits_h: tuple[float, float],
) -> Burst:
    """Where a line along the steep part meets the resting radii before and after it."""
    progress = (radii_px - start_px) / (end_px - start_px)
    steep = np.flatnonzero((progress > 0.06) & (progress < 0.94))
    speed = np.polyfit(hours[steep], radii_px[steep], 1)[0] if len(steep) > 1 else 0.0
    if speed <= 0:
        speeds = np.diff(radii_px) / np.diff(hours)
        speed, steep = speeds.max(), speeds.argmax() + np.arange(2)
    levels_px = np.array([start_px, end_px])
    times_h = hours[steep].mean() + (levels_px - radii_px[steep].mean()) / max(speed, 1e-9)
    start_h, end_h = np.clip(times_h, *limits_h)
    return Burst(float(start_h), float(end_h), start_px, end_px, float(speed))
