"""The advances of a front that moves and rests in turn, timed more finely than its frames."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray

# A front is resting when it moves at under this share of its speed before and after.
_RESTING_SHARE = 0.45


@dataclass(frozen=True)
class Burst:
    start_h: float
    end_h: float
    start_radius_px: float
    end_radius_px: float
    speed_px_per_h: float

    @property
    def rise_px(self) -> float:
        return self.end_radius_px - self.start_radius_px


@dataclass(frozen=True, eq=False)
class _Rise:
    """The frames from one rest to the next, and the radii at which the front rested."""

    hours: FloatArray
    radii_px: FloatArray
    start_px: float
    end_px: float

    @property
    def under_way(self) -> BoolArray:
        progress = (self.radii_px - self.start_px) / (self.end_px - self.start_px)
        # Near either end, a resting front measured a pixel or two off would pass for moving.
        well_inside = np.abs(progress - 0.5) < 0.38
        return well_inside if well_inside.sum() > 1 else np.abs(progress - 0.5) < 0.44

    @property
    def speed_px_per_h(self) -> float:
        """0 unless two frames caught the front on the move."""
        moving = self.under_way
        if moving.sum() < 2:
            return 0.0
        return float(np.polyfit(self.hours[moving], self.radii_px[moving], 1)[0])

    def timed(self, usual_speed: float, earliest_h: float) -> Burst:
        """The times at which a line along the rise meets the two resting radii."""
        speed, moving = self.speed_px_per_h, np.flatnonzero(self.under_way)
        if speed <= 0:
            speeds = np.diff(self.radii_px) / np.diff(self.hours)
            speed = max(speeds.max(), usual_speed)
            moving = moving if len(moving) else speeds.argmax() + np.arange(2)
        to_go_px = np.array([self.start_px, self.end_px]) - self.radii_px[moving].mean()
        times_h = self.hours[moving].mean() + to_go_px / speed
        start_h, end_h = np.clip(times_h, max(earliest_h, self.hours[0]), self.hours[-1])
        return Burst(float(start_h), float(end_h), self.start_px, self.end_px, float(speed))


def scatter_px(hours: FloatArray, radii_px: FloatArray) -> float:
    """The standard deviation of a radius, from the frames that best line up with their neighbours.

    Sparse frames cannot tell noise from the cycle that way, but only noise makes a front step back.
    """
    if len(hours) < 3:
        return 0.0
    share = (hours[1:-1] - hours[:-2]) / (hours[2:] - hours[:-2])
    misses_px = np.abs(radii_px[1:-1] - (1 - share) * radii_px[:-2] - share * radii_px[2:])
    setbacks_px = np.diff(radii_px)[np.diff(radii_px) < 0]
    setback_px = np.median(-setbacks_px) if len(setbacks_px) > 1 else 0.0
    # The lower third of |N(0, 1.5 σ²)| ends at 0.53 σ.
    return float(
        min(np.quantile(misses_px, 1 / 3) / 0.53, 1.3 * setback_px, 0.01 * np.ptp(radii_px))
    )


def find_bursts(hours: FloatArray, radii_px: FloatArray, least_rise_px: float) -> list[Burst]:
    """Advances of at least `least_rise_px`, in order. `hours` must rise strictly."""
    hours, radii_px, noise_px = _pooled(hours, radii_px)
    tolerance_px = max(4 * noise_px, 0.15 * least_rise_px)
    corners = _corners(hours, radii_px, tolerance_px)
    speeds = np.diff(radii_px[corners]) / np.diff(hours[corners])
    rests = [(corners[k], corners[k + 1]) for k in _valleys(speeds)]
    # A series may open or close in mid-advance.
    final = len(hours) - 1
    if not rests or rests[0][0] > 0:
        rests.insert(0, (0, 0))
    if rests[-1][1] < final:
        rests.append((final, final))
    levels_px = [float(np.median(radii_px[first : last + 1])) for first, last in rests]

    kept = [0]
    for index in range(1, len(rests)):
        if levels_px[index] - levels_px[kept[-1]] >= least_rise_px:
            kept.append(index)
        elif index < len(rests) - 1:
            kept[-1] = index
    spans = [slice(rests[before][0], rests[after][1] + 1) for before, after in pairwise(kept)]
    rises = [
        _Rise(hours[span], radii_px[span], levels_px[before], levels_px[after])
        for span, (before, after) in zip(spans, pairwise(kept), strict=True)
    ]
    known_speeds = [rise.speed_px_per_h for rise in rises if rise.speed_px_per_h > 0]
    usual_speed = float(np.median(known_speeds)) if known_speeds else 0.0
    bursts: list[Burst] = []
    for rise in rises:
        bursts.append(rise.timed(usual_speed, bursts[-1].end_h if bursts else hours[0]))
    return bursts


def _pooled(hours: FloatArray, radii_px: FloatArray) -> tuple[FloatArray, FloatArray, float]:
    """Means of enough frames for each step to stand out of the noise, and what noise is left."""
    noise_px, rise_px = scatter_px(hours, radii_px), float(np.ptp(radii_px))
    moving = np.count_nonzero(np.abs(radii_px - radii_px.min() - rise_px / 2) < 0.45 * rise_px)
    size = max(1, int(np.ceil((10 * noise_px * moving / max(rise_px, 1e-9)) ** (2 / 3))))
    pool = np.arange(len(hours)) // size
    counts = np.bincount(pool)
    return (
        np.bincount(pool, hours) / counts,
        np.bincount(pool, radii_px) / counts,
        noise_px / size**0.5,
    )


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
