import pytest

from swarm_assets.store.training.contest import Contest


@pytest.mark.parametrize(
    ("plates", "colony_dice", "boundary_f1", "promoted"),
    [
        (2, 0.90, 0.85, True),
        (2, 0.89, 0.85, True),
        (2, 0.90, 0.80, False),
        (2, 0.85, 0.99, False),
        (1, 0.99, 0.99, False),
    ],
)
def test_a_challenger_must_gain_overall_and_lose_little(plates, colony_dice, boundary_f1, promoted):
    before = {"colony_dice": 0.9, "boundary_f1": 0.8}
    after = {"colony_dice": colony_dice, "boundary_f1": boundary_f1}
    contest = Contest("new", "old", plates, before, after)
    assert contest.promoted == ("is now the default" in contest.verdict) == promoted
