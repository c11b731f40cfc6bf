"""The biological repeat as the unit."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from swarm_assets.compare.comparison import compare
from swarm_assets.compare.request import Request
from swarm_assets.compare.wording import measure_tables
from swarm_assets.sheets.headings import column_name
from swarm_assets_tests.compare.studies import dishes, study
from swarm_assets_tests.compare.test_comparison import picked, rows

DAYS = ("mon", "tue", "wed")
DOSES = (0.0, 1.0, 2.0)


def simulate(experiments, effect):
    """Areas by experiment, day, dose and plate. A dose's effect has an SD of 2 between days."""
    rng = np.random.default_rng(12)
    day = rng.normal(30, 3, (experiments, 3, 1, 1))
    own_effect = rng.normal(effect, 2, (experiments, 3, 1, 1))
    return day + own_effect * np.array(DOSES)[:, None] + rng.normal(0, 1.5, (experiments, 3, 3, 4))


def found_by_compare(areas, **options):
    """The share of experiments with p < 0.05: for the first two doses, and for the trend."""
    made_up = study(
        *(
            dishes(areas[lab, day, dose], lab=str(lab), day=DAYS[day], dose=DOSES[dose])
            for lab, day, dose in product(*map(range, areas.shape[:3]))
        )
    )
    made = compare(made_up, Request("dose", ("lab",), ("colony_area",), **options))
    (contrasts,) = made.contrasts.values()
    return [np.mean([each.p < 0.05 for each in contrasts[at::3]]) for at in (0, 2)]


def test_an_effect_that_varies_by_day_and_is_nil_on_average_is_found_in_at_most_7_percent():
    areas = simulate(1000, 0)
    assert max(found_by_compare(areas)) <= 0.07
    assert min(found_by_compare(areas[:100], unit="plate")) > 0.2


def test_a_real_effect_is_found_as_often_as_by_a_t_test_on_the_days_means():
    areas = simulate(200, 5)
    means = areas.mean(axis=3)
    known = [stats.ttest_rel(means[..., at], means[..., 0], axis=1).pvalue for at in (1, 2)]
    assert 0.4 < np.mean(known[0] < 0.05) < 0.9
    assert found_by_compare(areas) == pytest.approx(np.mean(np.less(known, 0.05), axis=1), abs=0.01)


def days(effects):
    """Three plates of WT and of b on each day, with b larger by that day's effect."""
    return [
        dishes([base + effect * (strain == "b") + n / 10], strain=strain, day=day, replicate=str(n))
        for day, base, effect in zip(DAYS, (20, 30, 40), effects, strict=False)
        for strain in ("WT", "b")
        for n in (-1, 0, 1)
    ]


def test_an_effect_on_two_days_of_three_is_not_proof_and_a_replicate_is_technical():
    (row,) = rows(study(*days([5, 6, 0])))
    assert row["p"] == pytest.approx(stats.ttest_1samp([5, 6, 0], 0).pvalue)
    assert picked(row, "unit df repeat_mean_a") == ("day", 2, pytest.approx(30))
    assert "from the column day" in row["notes"]


def test_two_repeats_lead_with_their_own_effects_and_ask_for_a_third():
    made = compare(study(*days([10, 16])), Request("strain", measures=("colony_area",)))
    _, own, tests = measure_tables(made, *made.samples)
    assert own.header[1:] == ["mon", "tue"]
    assert own.rows == [["b − WT", "10.0 (9.8 to 10.2)", "16.0 (15.8 to 16.2)"]]
    assert float(tests.rows[0][-2]) > 0.05
    assert "A third day is needed" in tests.notes[1]
    assert "do not read p as no difference" in tests.notes[2]


def test_one_repeat_describes_that_day():
    (row,) = rows(study(*days([10])))
    assert picked(row, "unit df biological_n_a") == ("plate", pytest.approx(4), 1)
    assert "describes that day alone" in row["notes"]


@pytest.mark.parametrize("heading", ["date", "Biol. replicate", "Exp #", "Replicates"])
def test_repeats_are_known_by_their_usual_headings_and_a_day_has_no_clock(heading):
    name = column_name(heading)
    plates = [
        dishes([day * 9 + at + day * (at > 1)], strain="aabb"[at], **{name: when})
        for day, at in product((1, 2, 3), range(4))
        for when in [f"2024-10-0{day}" + f" 09:3{at}:00" * (name == "date")]
    ]
    assert picked(rows(study(*plates))[0], "unit df confounded") == (name, 2, False)


def test_a_family_has_one_unit():
    b, c = rows(study(*days([5, 6, 7]), dishes([50, 51, 52], strain="c", day="mon")), control="WT")
    assert b["p_adjusted"] == b["p"] == pytest.approx(stats.ttest_1samp([5, 6, 7], 0).pvalue)
    assert picked(c, "difference p") == (pytest.approx(31), None)
    assert c["each_repeat"].startswith("mon: 31.0 (28.5 to 33.5)")


@pytest.mark.parametrize(("restarts", "unit"), [(True, "day"), (False, "bio_rep")])
def test_cultures_are_the_unit_unless_their_numbers_start_again_each_day(restarts, unit):
    rng = np.random.default_rng(0)
    made_up = study(
        *(
            dishes(rng.normal(30, 1, 2), strain=s, day=day, bio_rep=n if restarts else day + n)
            for day, n, s in product(DAYS, "12", "ab")
        )
    )
    assert rows(made_up)[0]["unit"] == unit


def test_percent_of_control_is_within_each_repeat():
    lone = dishes([5], strain="b", day="thu")
    (row,) = rows(study(*days([-10, -18, -16]), lone), percent_of_control=True)
    assert picked(row, "mean_a mean_b difference") == pytest.approx((100, 50, -50))
    assert row["p"] == pytest.approx(stats.ttest_1samp([50, 40, 60], 100).pvalue)
    assert "plate 5 (Colony area: no control" in row["left_out"]
