import numpy as np
import pytest

from swarm_assets.spectra import filters, quality
from swarm_assets.spectra.calibrate import BANDS_CM1, calibrate
from swarm_assets.spectra.preprocess import choose_preprocessing
from swarm_assets.spectra.read import read_spectra
from swarm_assets.spectra.scaling import normalise
from swarm_assets.spectra.simulate import FINGERPRINT_CM1 as AXIS
from swarm_assets.spectra.simulate import Variety, draw_culture
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra


def bands(axis, centres, width, height=1000):
    shapes = 1 / (1 + ((axis - np.array(centres)[:, None]) / (width / 2)) ** 2)
    return (np.reshape(height, (-1, 1)) * shapes).sum(axis=0)


def noisy(signal, sd=5, count=1):
    return (signal + np.random.default_rng(0).normal(0, sd, (count, len(signal)))).astype("f")


def test_despiking_removes_rays_and_leaves_narrow_bands_exactly():
    clean = noisy(500 + bands(AXIS, [700, 1001.4, 1602], width=10, height=20_000))
    struck = clean.copy()
    struck[0, [20, 250, 251, 399]] += [400, 9000, 7000, 3000]
    cleaned = filters.despike(struck)
    assert np.flatnonzero(cleaned != struck).tolist() == [20, 250, 251, 399]
    assert np.abs(cleaned - clean).max() < 30


def test_a_narrow_band_on_the_flank_of_a_tall_one_is_no_ray():
    axis = np.arange(1400, 1800, 4.3)
    for offset in np.linspace(0, 4.3, 9):
        values = noisy(800 + bands(axis, np.array([1584, 1603]) + offset, 9, [900, 3000]), sd=2)
        np.testing.assert_array_equal(filters.despike(values), values)


def test_real_polystyrene_keeps_its_bands(shared_data):
    (path,) = (shared_data.parent / "cases" / "spectra").glob("PST_*")
    values = read_spectra(path).intensities
    assert np.abs(filters.despike(values) / values - 1).max() < 0.02


def test_bare_glass_is_refused_and_a_cell_on_it_is_not():
    cells = draw_culture(0, 0, 20)
    glass = 600 + 6000 * np.exp(-0.5 * ((AXIS - 1380) / 110) ** 2)
    steps = choose_preprocessing([Spectra(AXIS, cells)])
    assert set(steps.apply(Spectra(AXIS, noisy(glass, 60, 20)))[1]) == {quality.SUBSTRATE}
    assert set(steps.apply(Spectra(AXIS, np.float32(cells + glass)))[1]) == {""}


def test_the_flexible_baseline_follows_a_hump_and_not_the_bands():
    hump = 3000 * np.exp(-0.5 * ((AXIS - 1200) / 400) ** 2)
    values = noisy(hump + bands(AXIS, [780, 1004, 1450], width=12), sd=1)
    assert np.abs(filters.flexible_baseline(values, AXIS) - hump).max() < 0.15 * 1000


def test_the_baseline_passes_under_the_bands():
    glow = 3000 - 0.002 * (AXIS - 900) ** 2
    values = noisy(glow + bands(AXIS, [780, 1004, 1450], width=12), sd=1)
    assert np.abs(filters.baseline(values, AXIS) - glow).max() < 0.05 * 1000


def test_another_axis_gives_the_same_input():
    steps = choose_preprocessing([Spectra(AXIS, draw_culture(0, 0, 5))])
    inputs = []
    for axis in (AXIS, np.arange(450, 2000, 0.9)):
        values = noisy(700 + bands(axis, [780, 1004, 1450], width=25), sd=1)
        inputs.append(steps.apply(Spectra(axis, values))[0].finished)
    assert np.abs(inputs[0] - inputs[1]).max() < 0.03 * inputs[0].max()


def test_each_bad_spectrum_is_refused_with_its_cause_and_the_others_go_on():
    values = draw_culture(0, 0, 6)
    steps = choose_preprocessing([Spectra(AXIS, values)], range_cm1=(600, 1800))
    values[1] = 600
    values[2] = np.minimum(values[2], np.sort(values[2])[-15])
    values[3] = noisy(600 + AXIS / 4)[0]
    values[4, 200] = np.nan
    values[5, :10] = 65535  # Outside the range.
    prepared, reasons = steps.apply(Spectra(AXIS, values))
    assert list(reasons) == [
        "",
        quality.FLAT,
        quality.SATURATED,
        quality.NOISE,
        quality.MISSING,
        "",
    ]
    assert len(prepared) == 2
    with pytest.raises(UnreadableSpectra, match="runs from 500 to 1474"):
        steps.apply(Spectra(AXIS[:300], values[:, :300]))


def test_preprocessed_spectra_are_not_treated_twice_and_raw_ones_still_are():
    raw = draw_culture(0, 0, 8, variety=Variety(noise=0.02))
    finished = normalise(filters.despike(raw) - filters.baseline(raw, AXIS), "0 to 1")
    steps = choose_preprocessing([Spectra(AXIS, finished)])
    np.testing.assert_array_equal(steps.apply(Spectra(AXIS, finished))[0].finished, finished)
    assert np.abs(steps.apply(Spectra(AXIS, raw))[0].finished - finished).mean() < 0.05
    assert not choose_preprocessing(
        [Spectra(AXIS, normalise(raw + 9 * AXIS, "0 to 1"))]
    ).preprocessed


def test_one_short_file_does_not_narrow_the_range():
    files = [Spectra(AXIS, draw_culture(0, day, 2)) for day in range(4)]
    files.append(Spectra(AXIS[100:200], draw_culture(0, 9, 2)[:, 100:200]))
    assert choose_preprocessing(files).wavenumbers[[0, -1]].tolist() == [500, 1800]


@pytest.mark.parametrize(("material", "stretch"), [("polystyrene", 0.002), ("silicon", 0)])
def test_a_standard_undoes_a_known_error_of_the_axis(material, stretch):
    true = np.arange(300, 3200, 2.0)
    centres = BANDS_CM1[material]
    heights = [3000 if round(centre) in (521, 1001) else 900 for centre in centres]
    measured = true + 6.3 + stretch * (true - 1000)
    calibration = calibrate(Spectra(measured, noisy(bands(true, centres, 9, heights))))
    assert calibration.material == material
    assert np.abs(calibration.corrected(measured) - true)[160:1370].max() < 0.3


def test_bacteria_are_no_standard():
    with pytest.raises(UnreadableSpectra, match="neither polystyrene"):
        calibrate(Spectra(AXIS, draw_culture(0, 0, 20)))
