"""Time-lapse scans of colonies that swarm and rest in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from swarm_assets.plates.simulate.growth import Growth
from swarm_assets.plates.simulate.look import Look
from swarm_assets.plates.simulate.scan import Scan, draw_bed


@dataclass(frozen=True)
class Schedule:
    """After the lag, the front moves for `swarming_share` of each period and then rests.

    `speed_cm_per_h` is the mean over a whole period. The spot is invisible until `spot_seen_h`.
    """

    lag_h: float = 4.0
    period_h: float = 4.0
    speed_cm_per_h: float = 0.18
    swarming_share: float = 0.5
    spot_seen_h: float = 1.0
    growth: Growth = Growth()  # noqa: RUF009

    def growth_at(self, hours: float) -> Growth:
        if hours < self.spot_seen_h:
            return replace(self.growth, edges_cm=(), spot_radius_cm=0.0)
        cycles, phase = divmod(max(hours - self.lag_h, 0) / self.period_h, 1)
        steps: list[float] = [*range(1, int(cycles) + 1)]
        if phase > 1e-9:
            steps.append(cycles + min(phase / self.swarming_share, 1))
        step_cm = self.speed_cm_per_h * self.period_h
        edges_cm = tuple(self.growth.spot_radius_cm + step_cm * step for step in steps)
        return replace(self.growth, edges_cm=edges_cm)


def draw_series(
    schedules: Sequence[Schedule],
    hours: Sequence[float],
    look: Look | None = None,
    *,
    columns: int = 2,
    seed: int = 0,
) -> Iterator[Scan]:
    """One scan of the bed at each of `hours`, with a dish for each schedule."""
    for frame, time_h in enumerate(hours):
        growths = [schedule.growth_at(time_h) for schedule in schedules]
        yield draw_bed(growths, look, columns=min(columns, len(growths)), seed=seed, frame=frame)
