import numpy as np

from swarm_assets.plates.signature import close_pairs


def test_each_picture_is_paired_with_the_closest_of_another_family():
    signatures = np.random.default_rng(0).integers(0, 2000, (3000, 20))
    signatures[7], signatures[8] = signatures[2500] + 3, signatures[2500] - 6
    signatures[100] = signatures[101]
    families = np.arange(3000) // 1000
    pairs = close_pairs(signatures, families)
    assert (sorted(pairs[:2]), pairs[2:]) == ([(7, 2500), (2500, 7)], [(8, 2500)])
