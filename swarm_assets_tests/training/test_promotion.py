import pytest

from swarm_assets.training.promotion import Promotion

# A picture: the parts changed, then (colony Dice, boundary F1) of the default and of the new model.
MENDED = (["boundaries"], (1, 0.90), (0.99, 0.92))
NOT_MENDED = (["boundaries"], (1, 0.90), (1, 0.90))
KEPT = ([], (1, 1), (0.99, 0.97))
SPOILT = ([], (1, 1), (0.8, 1))
ACCEPTED_FROM_ANOTHER_MODEL = ([], (0.9, 0.9), (0.95, 0.95))


def judge(pictures, physical_plates=None):
    changed, *scores = zip(*pictures, strict=True)
    before, after = ([{"colony_dice": a, "boundary_f1": b} for a, b in each] for each in scores)
    plates = list(zip(physical_plates or range(len(pictures)), changed, strict=True))
    return Promotion.from_scores("new", "old", plates, before, after)


@pytest.mark.parametrize(
    ("pictures", "promoted"),
    [
        ([MENDED, MENDED, KEPT, KEPT, KEPT], True),
        ([ACCEPTED_FROM_ANOTHER_MODEL] * 2, True),
        ([NOT_MENDED] * 2, False),
        ([MENDED, MENDED, SPOILT], False),
        ([MENDED, KEPT], False),
        ([MENDED], False),
    ],
)
def test_a_new_model_must_mend_what_was_changed_and_spoil_nothing(pictures, promoted):
    promotion = judge(pictures)
    assert promotion.promoted == ("is now the default" in promotion.verdict) == promoted


def test_the_scores_shown_are_those_that_decide():
    promotion = judge([MENDED, MENDED, KEPT])
    assert (promotion.before, promotion.after) == ({"boundary_f1": 0.90}, {"boundary_f1": 0.92})
    assert promotion.held_out_plates == 2


def test_frames_of_one_dish_are_one_plate():
    assert not judge([MENDED] * 3, physical_plates=[7, 7, 7]).promoted
