import pytest
from scipy import stats

from swarm_assets.compare.comparison import compare
from swarm_assets.compare.request import Request
from swarm_assets.compare.study import given
from swarm_assets.compare.table import comparison_rows
from swarm_assets.compare.wording import kinetics_table
from swarm_assets.errors import UserError
from swarm_assets.plates.doubt import BOUNDARY_UNSURE, OUTLINE_UNSURE
from swarm_assets_tests.compare.studies import dishes, film, frame, study


def rows(made_up, by="strain", **options):
    request = Request(by, **{"measures": ("colony_area",)} | options)
    return comparison_rows(compare(made_up, request), "made up")


def picked(row, names):
    return tuple(row[name] for name in names.split())


def two_days(*more):
    """b is 3 larger on both days, and the second day is 10 larger for both."""
    return study(
        dishes([27, 28, 29], strain="a", day="mon"),
        dishes([30, 31, 32], strain="b", day="mon"),
        dishes([37, 38, 39], strain="a", day="tue"),
        dishes([40, 42], strain="b", day="tue"),
        *more,
    )


@pytest.mark.parametrize(("test", "equal"), [("welch", False), ("student", True)])
def test_two_groups_get_their_summaries_and_the_test_asked_for(test, equal):
    a, b = [10, 11, 12], [14, 18, 22, 26]
    (row,) = rows(study(dishes(a, strain="a"), dishes(b, strain="b")), test=test)
    assert picked(row, "n_a n_b mean_a mean_b sd_a difference") == (3, 4, 11, 20, 1, 9)
    assert row["p"] == pytest.approx(stats.ttest_ind(a, b, equal_var=equal).pvalue)


def test_plates_can_be_counted_within_days_or_pooled():
    (blocked,), (pooled,) = rows(two_days(), unit="plate"), rows(two_days(), block=())
    assert picked(blocked, "difference unit") == (pytest.approx(3), "plate")
    assert picked(blocked, "n_a biological_n_a n_b biological_n_b") == (6, 2, 5, 2)
    assert blocked["p"] < 0.01 < 0.3 < pooled["p"]
    assert pooled["difference"] == pytest.approx(2)
    assert "says nothing about another day" in blocked["notes"]


def test_condition_run_on_a_day_of_its_own_is_confounded_and_has_no_p():
    made_up = study(dishes([1, 2], strain="a", day="mon"), dishes([8, 9], strain="b", day="tue"))
    (row,) = rows(made_up)
    assert picked(row, "confounded difference p") == (True, pytest.approx(7), None)
    assert "may be the day's doing" in row["notes"]
    assert rows(made_up, unit="plate")[0]["p"] < 0.05


def test_plates_of_one_culture_count_once_when_cultures_are_not_shared():
    means = {"a": [10, 14, 12], "b": [15, 19, 14]}
    cultures = [
        dishes([mean - 0.1, mean, mean + 0.1], strain=strain, replicate=f"{strain}{mean}")
        for strain in means
        for mean in means[strain]
    ]
    (row,) = rows(study(*cultures))
    assert row["p"] == pytest.approx(stats.ttest_ind(*means.values(), equal_var=False).pvalue)


def test_day_with_one_group_only_does_not_bias_the_difference():
    (row,) = rows(two_days(dishes([5, 6], strain="a", day="wed")), unit="plate")
    assert picked(row, "difference n_a plates_tested") == (pytest.approx(3), 8, 11)
    assert "Partly confounded with day: wed" in row["notes"]


def test_paired_test_matches_plates_by_their_pair_not_their_order():
    a, b = {"x": 10, "y": 20, "z": 30}, {"z": 33, "x": 11, "y": 22, "lone": 99}
    made_up = study(
        *(dishes([area], strain="a", pair=pair) for pair, area in a.items()),
        *(dishes([area], strain="b", pair=pair) for pair, area in b.items()),
    )
    (row,) = rows(made_up, test="paired")
    assert row["p"] == pytest.approx(stats.ttest_rel([11, 22, 33], [10, 20, 30]).pvalue)
    assert "lone" in row["notes"]


def test_several_groups_are_corrected_and_a_control_cuts_the_pairs():
    made_up = study(
        *(dishes([n, n + 1, n + 3], strain=s) for s, n in {"a": 1, "b": 5, "WT": 20}.items())
    )
    every = rows(made_up)
    best = min(every, key=lambda row: row["p"])
    assert len(every) == 3
    assert best["p_adjusted"] == pytest.approx(3 * best["p"])
    against = rows(made_up, control="wt")
    assert [picked(row, "group_a group_b") for row in against] == [("WT", "a"), ("WT", "b")]


def test_dose_trend_keeps_strains_apart():
    made_up = study(
        *(
            dishes([40 + slope * dose + noise for noise in (-1, 0, 1)], strain=strain, dose=dose)
            for strain, slope in (("a", -0.5), ("b", 0))
            for dose in (0.0, 10.0, 50.0)
        )
    )
    trends = [row for row in rows(made_up, "dose", within=("Strain",)) if row["kind"] == "trend"]
    assert {row["stratum"]: row["difference"] for row in trends} == pytest.approx(
        {"a": -0.5, "b": 0}
    )
    assert "--within strain" in rows(made_up, "dose")[0]["notes"]
    by_step = rows(made_up, "dose", within=("strain",), trend="steps")[2]
    assert by_step["difference"] == pytest.approx(-12.5)


def test_colonies_at_the_rim_are_lower_bounds():
    full = dishes([49, 49.5, 50], {"reached_rim": True}, strain="b")
    (row,) = rows(study(dishes([10, 12], strain="a"), full))
    assert picked(row, "lower_bounds_a lower_bounds_b bound") == (0, 3, "at least")
    (row,) = rows(study(dishes([48, 48.1], {"reached_rim": True}, strain="a"), full))
    assert row["p"] is None
    assert "fills its plate" in row["notes"]


def test_plates_left_out_are_counted_and_named():
    made_up = study(
        dishes([10, 12], strain="a"),
        dishes([20, 22], strain="b"),
        dishes([91], {"excluded": "mould", "status": "review"}, strain="a"),
        dishes([None], {"status": "failed"}, strain="a"),
        dishes([93]),
        dishes([24], {"status": "review", "max_ring_width_cm": None}, strain="b"),
    )
    area, ring = rows(made_up, measures=(), with_doubtful=True)
    assert picked(area, "mean_a mean_b plates_left_out") == (11, 22, 3)
    assert area["left_out"] == (
        "plate 91 (Excluded: mould); plate 93 (No strain given); plate None (Could not be measured)"
    )
    assert ring["left_out"].endswith("plate 24 (Widest ring: no complete ring)")
    (row,) = rows(made_up)
    assert picked(row, "mean_b plates_left_out") == (21, 4)
    assert row["left_out"].endswith("plate 24 (Flagged and not yet accepted, in b)")
    assert "`swarm review`" in row["notes"]
    assert "Leaving out" not in row["notes"]


def test_it_is_said_where_leaving_out_flagged_plates_empties_a_group_or_changes_the_verdict():
    flagged = {"status": "review"}
    made_up = study(
        dishes([10, 11, 12], strain="WT"),
        dishes([20, 21, 22], flagged | {"accepted": True}, strain="b"),
        dishes([2], flagged, strain="b"),
        dishes([30, 31], flagged, strain="c"),
    )
    b, c = rows(made_up, control="WT")
    with_b, with_c = rows(made_up, control="WT", with_doubtful=True)
    assert b["p_adjusted"] < 0.05 < with_b["p_adjusted"]
    assert f"verdict. With them the estimate is 5.25 and Holm p = {with_b['p']:.2g}" in b["notes"]
    assert (c["n_b"], c["p"], with_c["n_b"]) == (0, None, 2)
    assert "flagged plates empties c. With them the estimate is 19.5" in c["notes"]


def test_an_unknown_value_is_not_averaged():
    plated = dishes([None], {"colony_count": None}, strain="a")
    (row,) = rows(study(dishes([10, 12], strain="a"), plated, dishes([0, 2], strain="b")))
    assert picked(row, "n_a mean_a n_b mean_b") == (2, 11, 2, 1)
    assert row["left_out"] == "plate None (Colony area: not known)"


def test_a_series_counts_once_and_at_the_same_time_as_the_others():
    made_up = study(
        film([1, 10], [0, 8], strain="a", hours=0.0),
        film([2, 12, 40], [0, 8, 16], strain="a", hours=0.0),
        film([3, 20], [0, 8], strain="b", hours=0.0),
        film([5, 22], [0, 8.1], strain="b", hours=0.0),
        film([4, 6], [0, 4], strain="b", hours=0.0),
        film([4, 24], [0, 8], strain="b", hours=0.0),
    )
    (row,) = rows(made_up)
    assert picked(row, "n_a n_b mean_a mean_b") == (2, 3, 11, 22)
    assert row["left_out"] == "film to 6 (No frame at 8 h)"
    assert picked(rows(made_up, at_hours=0)[0], "mean_a mean_b") == (1.5, 4)
    with pytest.raises(UserError, match="not independent"):
        rows(made_up, "hours")


def test_series_of_different_lengths_and_unknown_times_are_not_tested():
    short = [film([1, area], [None] * 2, strain="a") for area in (10, 11)]
    long = [film([1, 10, area], [None] * 3, strain="b") for area in (20, 21)]
    made = compare(study(*short, *long), Request("strain", measures=("colony_area",)))
    assert list(made.contrasts.values()) == [[]]
    assert "--interval-hours" in made.notes[-1]


def test_kinetics_that_rest_on_a_doubtful_outline_are_left_out_but_not_for_doubtful_rings():
    lags = {10: 1, 11: 2, 12: 9, 20: 5, 21: 6}
    films = [film([1, area], [0, 8], strain="ab"[area >= 20]) for area in lags]
    films[1][0][0].update(status="review", flags=BOUNDARY_UNSURE)
    films[2][0][0].update(status="review", flags=f"{BOUNDARY_UNSURE}; {OUTLINE_UNSURE}")
    fit = {"position": 1, "colony": 1, "frames": 2}
    fits = [fit | {"series": f"film to {area}", "lag_h": lags[area]} for area in lags]
    made_up = study(*films, kinetics=fits)
    area, lag = rows(made_up, measures=("colony_area", "lag"))
    assert (area["n_a"], lag["n_a"], lag["mean_a"]) == (3, 2, 1.5)
    assert lag["left_out"].startswith("film to 12 (Lag: rests on flagged frames")
    assert "changes the verdict" in lag["notes"]
    assert [row[0] for row in kinetics_table(made_up).rows if row[-1]] == ["film to 12"]


def test_different_models_are_not_compared_silently():
    made_up = study(dishes([1, 2], strain="a"), dishes([3, 4], {"model": "other"}, strain="b"))
    with pytest.raises(UserError, match=r"different models \(classical, other\)"):
        rows(made_up)
    assert "different models" in rows(made_up, allow_mixed_models=True)[0]["notes"]


def test_pixels_of_different_sizes_are_not_tested():
    finer = dishes([3, 4], {"dish_outer_radius_px": 450.0}, strain="b")
    made = compare(
        study(dishes([1, 2], strain="a"), finer), Request("strain", (), ("colony_area_px",))
    )
    assert list(made.contrasts.values()) == [[]]
    assert "--dish-mm" in made.notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "strian"}, "There are: strain, day"),
        ({"measures": ("size",)}, "not a measure"),
        ({"control": "c"}, "There are: a, b"),
        ({"percent_of_control": True}, "which strain is the control"),
        ({"within": ("strain",)}, "only one of"),
        ({"test": "paired", "block": ()}, "--pair-by"),
        ({"at_hours": 3}, "No frame at 3 h: 11"),
    ],
)
def test_request_that_cannot_be_met_says_why(options, cause):
    with pytest.raises(UserError, match=cause):
        rows(two_days(), **options)


def test_request_survives_the_settings_file_and_slips_in_it_are_named():
    request = Request("dose", ("strain",), test="student", block=(), at_hours=8.0)
    assert Request.read(request.document()) == request
    assert Request.read({"By": "a", "within": "b", "test": "Welch"}) == Request("a", ("b",))
    assert Request.read({"by": "a", "only_ok": True, "control": 0}) == Request("a", control="0")
    with pytest.raises(UserError, match="`tset`"):
        Request.read({"by": "a", "tset": "student"})
    for slip in ({"by": "a", "tset": "welch"}, {"by": "a", "with_doubtful": "maybe"}, "a"):
        with pytest.raises(UserError):
            Request.read(slip)


def test_a_colony_that_shows_first_does_not_lend_its_strain_to_the_other():
    (early, _), (late, _) = frames = film([1, 3], [0, 5], strain="fast", day="mon")
    early_id, late_id = early["plate_id"], late["plate_id"]
    made_up = study(
        frames,
        by_colony={
            late_id: {1: {"strain": "slow", "day": "tue"}, 2: {"strain": "fast", "day": "tue"}}
        },
        colonies=[
            {"plate_id": plate_id, "colony": colony}
            for plate_id, colony in ((early_id, 2), (late_id, 1), (late_id, 2))
        ],
    )
    named = made_up.subjects.select("colony", given("strain"), given("day")).unique().rows()
    assert sorted(named) == [(1, "slow", "mon"), (2, "fast", "mon")]


def test_each_page_of_a_stack_of_different_dishes_is_a_plate():
    pages = [
        (frame(area, file="stack.tif", frame=page), {"strain": strain})
        for page, (strain, area) in enumerate(zip("aabb", (10, 12, 20, 24), strict=True))
    ]
    made_up = study(pages)
    assert made_up.plates["name"].to_list() == [f"stack.tif frame {page}" for page in range(4)]
    assert picked(rows(made_up)[0], "n_a mean_a n_b mean_b") == (2, 11, 2, 22)


@pytest.mark.parametrize(("batches", "is_confounded"), [("xy", True), ("xx", False)])
def test_days_that_are_numbered_alike_do_not_hide_a_batch(batches, is_confounded):
    made_up = study(
        *(
            dishes([area + day, area + 2 * day], strain=strain, batch=batch, day=float(day))
            for strain, batch, area in zip("ab", batches, (10, 20), strict=True)
            for day in (1, 2, 3)
        )
    )
    assert ("strain is confounded with batch" in rows(made_up)[0]["notes"]) == is_confounded
