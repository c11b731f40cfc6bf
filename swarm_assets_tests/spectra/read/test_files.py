import csv
import io

import numpy as np
import pytest
from scipy.io import savemat

from swarm_assets.spectra.read import MAX_FILE_BYTES, read_spectra
from swarm_assets.spectra.spectra import UnreadableSpectra

CALCITE = "renishaw/nCal_Qontor785_z005H12_100_1x3s"


@pytest.fixture(scope="module")
def formats(shared_data):
    return shared_data / "raman" / "formats"


def test_every_instrument_file_converts_as_expected(formats, swarm, folder):
    with (formats / "expected.csv").open(encoding="utf-8") as listing:
        for row in csv.DictReader(listing):
            refused = not row["spectra"]
            result = swarm(
                folder, "raman", "convert", formats / row["file"], exit_code=int(refused)
            )
            if refused:
                assert "nanometres" in result.output
                continue
            assert result.stdout.startswith("wavenumber,")
            table = np.loadtxt(io.StringIO(result.stdout), delimiter=",", skiprows=1)
            assert table.shape == (int(row["points"]), int(row["spectra"]) + 1), row["file"]
            assert (np.diff(table[:, 0]) > 0).all()
            if row["lowest_cm1"]:
                ends = [int(row["lowest_cm1"]), int(row["highest_cm1"])]
                assert table[[0, -1], 0] == pytest.approx(ends, abs=0.51), row["file"]


@pytest.mark.parametrize("extension", ["wdf", "spc", "txt"])
def test_three_exports_of_calcite_show_its_band(formats, extension):
    spectra = read_spectra(formats / f"{CALCITE}.{extension}")
    past_the_laser = spectra.intensities[0] * (spectra.wavenumbers > 100)
    assert spectra.wavenumbers[past_the_laser.argmax()] == pytest.approx(1086, abs=2)


@pytest.mark.parametrize(
    ("file", "laser_nm"),
    [
        (f"{CALCITE}.wdf", 785),
        (f"{CALCITE}.spc", 785),
        ("bwtek/PST10_iR532_Probe_100_3000msx7.txt", 532),
        ("horiba/CC-124_TAP_532nm.txt", 532),
        ("wasatch/acetonitrile.csv", 785),
        ("opus/test_opus.0", 1064),
    ],
)
def test_the_laser_is_read(formats, file, laser_nm):
    assert round(read_spectra(formats / file).laser_nm) == laser_nm


@pytest.mark.parametrize("filled", [False, True], ids=["cut", "half copied"])
@pytest.mark.parametrize(
    "file", [f"{CALCITE}.wdf", f"{CALCITE}.spc", "../six_species/PAO 1st Replicate.mat"]
)
def test_a_binary_file_that_ends_early_is_refused(formats, tmp_path, file, filled):
    content = (formats / file).read_bytes()
    path = tmp_path / (formats / file).name
    path.write_bytes(content[:400].ljust(len(content) * filled, b"\0"))
    with pytest.raises(UnreadableSpectra):
        read_spectra(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "map.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UnreadableSpectra, match="limit is 2 GB"):
        read_spectra(tmp_path / "map.csv")


def test_an_array_follows_the_axis_beside_it(tmp_path):
    np.save(tmp_path / "wavenumbers.npy", np.arange(900.0, 800, -10))
    np.save(tmp_path / "X_test.npy", [np.arange(10.0)])
    spectra = read_spectra(tmp_path / "X_test.npy")
    assert (spectra.wavenumbers[0], spectra.intensities[0, 0]) == (810, 9)


@pytest.mark.parametrize("form", ["mat", "mat with its axis beside", "npz"])
def test_plain_arrays_are_read_either_way_round_with_their_labels(tmp_path, form):
    axis, values = np.linspace(600, 1800, 40), np.random.default_rng(0).random((9, 40), np.float32)
    arrays = {"data": values.T, "y": np.arange(9) % 3}
    if form == "npz":
        np.savez(tmp_path / "set.npz", shift=axis, **arrays)
    else:
        savemat(tmp_path / "set.mat", arrays | ({"x": axis} if form == "mat" else {}))
        savemat(tmp_path / "x-axis.mat", {"X": axis + 500 * (form == "mat")})
    spectra = read_spectra(tmp_path / f"set.{form[:3]}")
    np.testing.assert_array_equal(spectra.wavenumbers, axis)
    np.testing.assert_array_equal(spectra.intensities, values)
    assert spectra.columns == {"label": list("012012012")}


@pytest.mark.parametrize(
    ("file", "right"),
    [
        ("wasatch_empty_cols.csv", (1, 200, 1003)),
        ("wasatch_noheader.txt", "several columns could be the axis"),
        ("nm_with_empty_note_col.csv", "nanometres"),
        ("label_nm.spc", "nanometres"),
        ("kaiser.spc", "count of points"),
        ("xy_pairs_XY_header.csv", (2, 200, 1003)),
        ("sp_sd.txt", (1, 200, 744.7)),
        ("sp_baseline.txt", (1, 200, 744.7)),
        ("leading_comment_yfactor.jdx", (1, 200, 501.5)),
        ("comma_x_int_y.jdx", (1, 200, 1003)),
        ("sp_utf16.txt", (1, 200, 744.7)),
        ("horiba_series60.txt", (60, 200, 1003)),
        ("labspec_header_3.txt", (3, 200, 1003)),
        ("paracetamol.txt", (1, 4057, 2056.5)),
        ("old.spc", "old SPC format"),
        ("ntuples.jdx", "NTUPLES"),
    ],
)
def test_awkward_exports_are_read_rightly_or_refused_with_the_cause(shared_data, file, right):
    path = shared_data.parent / "cases" / "spectra" / file
    if isinstance(right, str):
        with pytest.raises(UnreadableSpectra, match=right):
            read_spectra(path)
    else:
        values = read_spectra(path).intensities
        assert (*values.shape, values[0, 0]) == pytest.approx(right)
