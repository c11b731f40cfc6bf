import pytest

from swarm_assets.errors import UserError
from swarm_assets.sheets.entries import read_entries
from swarm_assets.sheets.timeline import timeline_of


def read_timeline(folder, files, pattern):
    return timeline_of(read_entries(folder, files, pattern))


def timeline(folder, text, files=("a.tif", "b.tif", "c.tif")):
    (folder / "samples.csv").write_text(text, encoding="utf-8")
    return read_timeline(folder, files, None)


def test_numbered_files_are_replicates(tmp_path):
    found = read_timeline(tmp_path, ["wt_1.tif", "wt_2.tif"], "{strain}_{plate}")
    assert not found.series
    assert found.hours("wt_1.tif") is None


@pytest.mark.parametrize("pattern", ["{strain}_*_{hours}h", "{strain}_{series}_{time}"])
def test_names_that_differ_only_in_time_are_a_series(tmp_path, pattern):
    files = ["wt_1_10h.tif", "WT_1_2h.tif", "wt_1_30min.tif", "wt_2_2h.tif", "mut_1_2h.tif"]
    found = read_timeline(tmp_path, files, pattern)
    assert list(found.series.values()) == [("wt_1_30min.tif", "WT_1_2h.tif", "wt_1_10h.tif")]
    assert [found.hours(file) for file in files] == [10, 2, 0.5, 2, 2]


def test_frame_numbers_order_a_series_and_give_no_hours(tmp_path):
    found = read_timeline(tmp_path, ["bed_10.tif", "bed_9.tif"], "bed_{frame}")
    assert found.series == {"bed": ("bed_9.tif", "bed_10.tif")}
    assert found.hours("bed_9.tif") is None


@pytest.mark.parametrize(
    "text",
    [
        "file,series,hours\na,x,1.5\nb,X,0\nc,x,25\n",
        "file;series;Time (min)\na;x;90\nb;x;0\nc;x;1500\n",
        "file,series,time\n,,(min)\na,x,90\nb,x,0\nc,x,1500\n",
        "file,series,hours\na,x,1:30\nb,x,0:00\nc,x,25:00:00\n",
        "file,series,frame,hours\na,x,2,1.5\nb,x,1,0\nc,x,3,25\n",
        "file,series,time\na,x,13/1/2024 9:30\nb,x,13/1/2024 8:00\nc,x,14/1/2024 9:00\n",
    ],
)
def test_sheet_declares_a_series_and_its_times(tmp_path, text):
    found = timeline(tmp_path, text)
    assert found.series == {"x": ("b.tif", "a.tif", "c.tif")}
    assert [found.hours(file) for file in found.series["x"]] == [0, 1.5, 25]


def test_time_in_words_does_not_stop_single_pictures_being_measured(tmp_path):
    assert timeline(tmp_path, "file,time\na,overnight\n").hours("a.tif") is None


def test_pages_take_their_times_by_frame(tmp_path):
    found = timeline(tmp_path, "file,frame,hours\na,0,54\na,1,24\nb,,8\n")
    assert [found.hours("a.tif", frame, frames=3) for frame in range(3)] == [54, 24, None]
    assert found.hours("b.tif", 0, frames=3) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,series,hours\na,x,1\nb,x,1\n", "same time"),
        ("file,series,hours\na,x,1\nb,x,\n", "b.tif has no time"),
        ("file,series,time\na,x,1\nb,x,2\n", "Give a unit"),
        ("file,position,series\na,1,x\na,2,y\n", "two series"),
    ],
)
def test_unclear_times_name_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        timeline(tmp_path, text)


def test_the_sheet_mends_a_time_in_a_name(tmp_path):
    (tmp_path / "samples.csv").write_text("file,Time (min)\nwt_1h,180\n")
    found = read_timeline(tmp_path, ["wt_1h.tif", "wt_2h.tif"], "{strain}_{time}")
    assert found.series == {"wt": ("wt_2h.tif", "wt_1h.tif")}
    assert found.hours("wt_1h.tif") == 3
