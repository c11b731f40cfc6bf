from pathlib import Path

import pytest

from swarm_assets.compare.comparison import compare
from swarm_assets.compare.request import Request
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.report.methods import methods_paragraph
from swarm_assets_tests.compare.studies import dishes, study
from swarm_assets_tests.compare.test_repeats import days

CLAIMS = ("ring", "lower bound", "review", "Holm", "Flagged", "network", "no rim", "over time")


def methods(*more, tested=True):
    made_up = study(*days([5, 6, 7]), *more)
    made = [compare(made_up, Request("strain", measures=("colony_area",)))] * tested
    return methods_paragraph(Experiment(id="lab", source=Path(), dish_mm=90), made_up, made)


def test_methods_name_the_test_and_its_unit_and_nothing_that_was_not_done():
    text = methods()
    assert "(paired t on the means of each day)" in text
    assert "The unit of analysis was the day (n = 3 repeats in all)" in text
    assert "outer size, 90 mm" in text
    assert [claim for claim in CLAIMS if claim in text] == []
    assert "test" not in methods(tested=False)


@pytest.mark.parametrize(
    ("plate", "claim"),
    [
        ({"ring_count": 2}, "ring"),
        ({"reached_rim": True}, "lower bound"),
        ({"excluded": "mould"}, "review"),
        ({"status": "review"}, "Flagged"),
        ({"vessel": "none", "coverage": None}, "no rim"),
    ],
)
def test_what_happened_to_one_plate_is_said(plate, claim):
    text = methods(dishes([20], plate, strain="WT", day="mon"))
    assert [each for each in CLAIMS if each in text] == [claim]
