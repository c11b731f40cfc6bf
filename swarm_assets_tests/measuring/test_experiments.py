import pytest

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import (
    choose_experiment,
    load_experiment,
    register_experiment,
    settings_path,
    update_defaults,
    update_experiment,
)


def test_folders_that_share_a_name_are_different_experiments(folder, tmp_path):
    sources = [tmp_path / "may" / "Day 1", tmp_path / "june" / "day 1", folder.scans / "day 1"]
    ids = [register_experiment(folder, source).id for source in sources]
    assert ids == ["Day 1", "day 1-2", "day 1-3"]
    assert [register_experiment(folder, source).id for source in sources] == ids


@pytest.mark.parametrize("name", [None, "day1"])
def test_in_the_wrong_directory_the_way_back_is_named(folder, name):
    with pytest.raises(UserError, match="go back to the folder"):
        choose_experiment(folder, name)


def test_defaults_reach_new_experiments_only(folder):
    old = register_experiment(folder, folder.scans / "old")
    update_defaults(folder, dish_mm=88)
    assert register_experiment(folder, folder.scans / "new").dish_mm == 88
    assert load_experiment(folder, old.id).dish_mm is None


def test_changing_one_setting_keeps_the_rest(folder):
    register_experiment(folder, folder.scans / "a")
    update_experiment(
        folder, "a", dish_mm=90, latest_first=False, sections={"compare": {"by": "x"}}
    )
    update_experiment(folder, "a", pattern='{x} "é"', dish_mm=None)
    found = load_experiment(folder, "a")
    assert (found.dish_mm, found.latest_first, found.pattern) == (None, False, '{x} "é"')
    assert found.sections == {"compare": {"by": "x"}}


def test_a_new_scale_replaces_the_old(folder):
    register_experiment(folder, folder.scans / "a")
    update_experiment(folder, "a", dish_mm=90)
    found = update_experiment(folder, "a", px_per_mm=8)
    assert (found.dish_mm, found.px_per_mm) == (None, 8)


@pytest.mark.parametrize(
    "text", ["\ufeffsource = 'a'\r\ndish_mm = 91.5\r\n", "Source='a'\n\nDish-MM = '91.5' # ruler"]
)
def test_settings_as_people_type_them(folder, text):
    settings_path(folder, "a").write_bytes(text.encode())
    assert load_experiment(folder, "a").dish_mm == 91.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dish_mm = 91,5", "line 2"),
        ("dish_mm = 9", "from 14 to 300"),
        ("dish_mm = nan", "from 14 to 300"),
        ("colonies = 2.5", "colonies cannot be 2.5"),
        ("dishmm = 90", "not a setting"),
        ("latest_first = 'later'", "true or false"),
        ("[compare]\ndish_mm = 90", "dish_mm.*above"),
    ],
)
def test_a_slip_is_named_and_never_passed_over(folder, line, message):
    settings_path(folder, "a").write_text(f"source = 'a'\n{line}\n")
    with pytest.raises(UserError, match=f"a.toml.*{message}"):
        load_experiment(folder, "a")
