import numpy as np
import pytest
import tifffile
from PIL import Image

from swarm_assets.plates.simulate import Look, Schedule, draw_series
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.plates.test_read import write_film
from swarm_assets_tests.scanned import OPTIONS, query

HOURS = list(range(0, 18, 2))
SCHEDULE = Schedule(lag_h=4, period_h=4, speed_cm_per_h=0.18)


@pytest.fixture(scope="module")
def lapse(swarm, tmp_path_factory):
    """One dish's growth, saved in three ways."""
    folder = DataFolder(tmp_path_factory.mktemp("lapse"))
    source = folder.scans / "lapse"
    source.mkdir(parents=True)
    frames = [scan.image for scan in draw_series([SCHEDULE], HOURS, Look(dpi=110))]
    tifffile.imwrite(source / "latest first.tif", np.stack(frames[::-1]), photometric="rgb")
    even = [np.ascontiguousarray(f[: len(f) // 2 * 2, : len(f) // 2 * 2]) for f in frames]
    write_film(source / "film.mp4", even)
    sheet = ["file,series,hours"]
    for hours, frame in zip(HOURS, frames, strict=True):
        Image.fromarray(frame).save(source / f"t{hours}.bmp")
        sheet.append(f"t{hours}.bmp,separate,{hours}")
    (source / "samples.csv").write_text("\n".join(sheet))
    swarm(folder, "measure", source, *OPTIONS)
    untimed = query(folder, "SELECT series, count(hours) FROM plates GROUP BY 1 ORDER BY 1")
    output = swarm(folder, "measure", source, "--interval-hours", "2").output
    return folder, untimed, output


def test_a_playback_rate_is_no_time_and_stating_one_segments_nothing(lapse):
    _, untimed, output = lapse
    assert untimed == [("film.mp4", 0), ("latest first.tif", 0), ("separate", len(HOURS))]
    assert "(0 computed now)" in output


@pytest.mark.parametrize("series", ["film.mp4", "latest first.tif", "separate"])
def test_each_kind_of_series_gives_the_growth_that_was_drawn(lapse, series):
    folder = lapse[0]
    growth = "SELECT hours, mean_radius_cm, frame FROM plates WHERE series = ? ORDER BY step"
    hours, radii_cm, frames = zip(*query(folder, growth, series), strict=True)
    assert list(hours) == HOURS
    drawn_cm = [SCHEDULE.growth_at(h).edges_cm[-1] for h in HOURS[3:]]
    assert radii_cm[3:] == pytest.approx(drawn_cm, abs=0.05)
    assert frames[0] == (len(HOURS) - 1 if series == "latest first.tif" else 0)

    fit = "SELECT speed_cm_per_h, frames, kymograph FROM kinetics WHERE series = ?"
    ((speed, count, kymograph),) = query(folder, fit, series)
    assert (speed, count) == (pytest.approx(SCHEDULE.speed_cm_per_h, rel=0.15), len(HOURS))
    assert np.asarray(Image.open(folder.root / kymograph)).std() > 10
