import numpy as np

from swarm_assets.plates.growth_colonies import NO_LINE, Sign, find_patches
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate

ROWS, COLUMNS = np.indices((VIEW_SIZE, VIEW_SIZE))
SEAM = np.abs(COLUMNS - 350) < 3


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


def patches(grown, cores, seam=False, dark=False):
    grey = (200 - 60 * grown - 40 * (grown & dark)).astype(np.uint8)
    plate = Plate(
        Dish(350, 350, 340, 350, 350, 320),
        Inoculum(350, 350, 0),
        grey,
        np.dstack([grey] * 3),
        704,
        704,
    )
    signs = Sign.CORE * sum(disc(x, y, 6) for x, y in cores) + Sign.SEAM * (grown & seam)
    return find_patches(plate, np.dstack([250 * grown, signs]).astype(np.uint8))


def test_colonies_that_meet_are_split_along_their_line_and_flagged_without_one():
    grown, cores = disc(270, 350, 130) | disc(430, 350, 130), [(270, 350), (430, 350)]
    found = patches(grown, cores, SEAM, dark=SEAM)
    sides = sorted(COLUMNS[patch.mask].min() for patch in found.patches)
    assert (sides[0], abs(sides[1] - 350) <= 3, found.flags) == (141, True, ())
    assert patches(grown, cores, SEAM).flags == (NO_LINE,)


def test_a_second_core_with_no_seam_or_waist_splits_nothing():
    assert len(patches(disc(350, 350, 200), [(300, 350), (420, 350)]).patches) == 1


def test_a_tendril_stays_with_its_colony_though_it_ends_nearer_another():
    tendril = (np.abs(ROWS - 270) < 6) & (COLUMNS > 200) & (COLUMNS < 520)
    grown = disc(200, 300, 60) | tendril | disc(480, 350, 60)
    first, second = patches(grown, [(200, 300), (480, 350)]).patches
    assert first.mask[tendril].all()
    assert not second.mask[tendril].any()


def test_a_broken_off_piece_joins_its_colony():
    (patch,) = patches(disc(300, 350, 100) | disc(426, 350, 20), [(300, 350)]).patches
    assert patch.mask[350, 426]
