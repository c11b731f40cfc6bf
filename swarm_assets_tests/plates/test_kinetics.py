import numpy as np
import pytest

from swarm_assets.plates.features import Profile
from swarm_assets.plates.kinetics import GrowthPoint, fit_kinetics, kymograph

SPOT_PX, RIM_PX = 15.0, 250.0


def staircase(hours, lag_h=4.3, period_h=4.6, speed=10.0, share=0.5):
    cycles, phase = np.divmod(np.maximum(hours - lag_h, 0) / period_h, 1)
    return SPOT_PX + speed * period_h * (cycles + np.minimum(phase / share, 1))


def points(hours, radii_px):
    radii_px = np.minimum(radii_px, RIM_PX)
    return [
        GrowthPoint(time_h, radius_px, SPOT_PX, (radius_px / RIM_PX) ** 2, radius_px >= RIM_PX)
        for time_h, radius_px in zip(hours.tolist(), radii_px.tolist(), strict=True)
    ]


@pytest.mark.parametrize("interval_h", [0.1, 0.5, 1])
@pytest.mark.parametrize("seed", range(20))
def test_any_schedule_comes_back_from_noisy_uneven_shuffled_frames(seed, interval_h):
    rng = np.random.default_rng(seed)
    lag_h, period_h, speed, share = rng.uniform([3, 4, 7, 0.4], [8, 6, 13, 0.6])
    hours = np.arange(0, 50, interval_h)
    hours = rng.permutation(hours + rng.uniform(0, 0.1 * interval_h, len(hours)))
    radii_px = staircase(hours, lag_h, period_h, speed, share) + rng.normal(0, 0.25, len(hours))

    found = fit_kinetics(points(hours, radii_px))

    assert found.lag_h == pytest.approx(lag_h, rel=0.05)
    assert found.period_h == pytest.approx(period_h, rel=0.05)
    assert found.speed_px_per_h == pytest.approx(speed, rel=0.05)
    assert found.swarming_h == pytest.approx(share * period_h, rel=0.1)
    assert found.swarming_speed_px_per_h == pytest.approx(speed / share, rel=0.1)


def test_phases_take_turns_and_leave_no_gaps():
    hours = np.arange(0, 17, 0.25)
    phases = fit_kinetics(points(hours, staircase(hours, lag_h=4, period_h=4))).phases
    assert [p.kind for p in phases[:4]] == ["lag", "swarming", "consolidation", "swarming"]
    assert [p.start_h for p in phases] == pytest.approx([0, 4, 6, 8, 10, 12, 14, 16], abs=0.01)
    assert [p.end_h for p in phases[:-1]] == [p.start_h for p in phases[1:]]


def test_steady_growth_has_no_period_and_its_speed_ends_at_the_rim():
    hours = np.arange(0, 80.0)
    found = fit_kinetics(points(hours, SPOT_PX + 12 * np.maximum(hours - 5.5, 0)))
    assert (found.lag_h, found.speed_px_per_h) == pytest.approx((5.5, 12))
    assert found.period_h is None
    assert found.frames_fitted == 26
    assert found.time_to_cover_h == pytest.approx(5.5 + (0.95**0.5 * RIM_PX - 15) / 12, abs=0.1)


def test_the_lag_of_a_front_that_speeds_up_or_slows_down_ends_when_it_first_moves():
    hours = np.arange(0, 20.0)
    for power, scale_px in ((0.4, 60), (2, 4)):
        found = fit_kinetics(points(hours, SPOT_PX + scale_px * np.maximum(hours - 6, 0) ** power))
        assert found.lag_h == pytest.approx(6, abs=2 if power > 1 else 0.2)


@pytest.mark.parametrize("interval_h", [2, 3.1, 4, 5.5])
def test_sparse_frames_give_a_speed_but_no_period(interval_h):
    hours = np.arange(0, 40, interval_h)
    found = fit_kinetics(points(hours, staircase(hours)))
    assert found.speed_px_per_h == pytest.approx(10, rel=0.15)
    assert found.period_h is None
    assert found.notes


def test_a_series_that_starts_late_has_no_lag():
    hours = np.arange(10, 40, 0.5)
    found = fit_kinetics(points(hours, staircase(hours)))
    assert found.lag_h is None
    assert found.period_h == pytest.approx(4.6, rel=0.01)


def test_a_spot_that_only_appears_and_thickens_has_not_swarmed():
    hours = np.arange(0, 20.0)
    found = fit_kinetics(points(hours, np.where(hours < 3, 0, SPOT_PX + 0.1 * hours)))
    assert (found.lag_h, found.speed_px_per_h, found.time_to_cover_h) == (None, 0, None)


def test_a_resting_front_measured_a_little_wide_does_not_shorten_the_lag():
    hours = np.arange(0, 30.0)
    radii_px = staircase(hours, lag_h=4.5, speed=6)
    radii_px[4] += 2
    assert fit_kinetics(points(hours, radii_px)).lag_h == pytest.approx(4.5, rel=0.02)


def test_spoilt_frames_are_left_out():
    hours = np.arange(0, 40, 0.5)
    radii_px = staircase(hours)
    radii_px[[4, 15, 33]] = 120, RIM_PX, 0
    found = fit_kinetics(points(hours, radii_px))
    assert (found.lag_h, found.period_h, found.speed_px_per_h) == pytest.approx(
        (4.3, 4.6, 10), 0.02
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_curve_gives_finite_values_or_none(seed):
    rng = np.random.default_rng(seed)
    count = seed % 20
    hours = np.sort(rng.integers(0, 25, count)).astype(float)
    found = fit_kinetics(points(hours, np.abs(np.cumsum(rng.normal(12, 25, count)))))
    for value in (found.lag_h, found.speed_px_per_h, found.period_h, found.consolidation_h):
        assert value is None or np.isfinite(value)
    assert all(phase.start_h <= phase.end_h for phase in found.phases)


def test_a_kymograph_puts_frames_on_one_axis():
    radii_px = [np.arange(0, 11.0), np.arange(0, 9.0, 2)]
    radius_px, image = kymograph([Profile(r, r / 10, r * 0, r * 0) for r in radii_px])
    assert np.array_equal(radius_px, radii_px[0])
    assert image[1, :9] == pytest.approx(image[0, :9])
    assert np.isnan(image[1, 9:]).all()


def test_the_fit_ends_where_a_colony_meets_its_neighbour():
    points = [
        GrowthPoint(hour, SPOT_PX + 20 * min(hour, 6 + hour / 10), SPOT_PX, 0.1, False, hour > 6)
        for hour in range(14)
    ]
    fit = fit_kinetics(points)
    assert (fit.frames_fitted, fit.time_to_rim_h) == (7, None)
    assert fit.speed_px_per_h == pytest.approx(20)
