"""One test, of two groups or of a trend, with the blocks and the rim taken into account."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.compare import estimates
from swarm_assets.compare.estimates import Estimate
from swarm_assets.compare.groups import Grouping, Sample

_FULL = 0.95
_TEST_NAMES = {"welch": "Welch's t", "student": "Student's t", "paired": "paired t"}


@dataclass(eq=False)
class Contrast:
    """A `difference`, the last sample's mean less the first's, or a `trend` across all samples.

    `estimate` is None where no test can be made, and `notes` then say why. `bound` is "at least"
    or "at most" where colonies at the rim make the difference so.
    """

    kind: str
    samples: list[Sample]
    test: str = ""
    estimate: Estimate | None = None
    p_adjusted: float | None = None
    plates_tested: int = 0
    confounded: bool = False
    bound: str = ""
    notes: list[str] = field(default_factory=list)


def contrast(grouping: Grouping, kind: str, samples: list[Sample]) -> Contrast:
    result = Contrast(kind, samples)
    if any(sample.n == 0 for sample in samples):
        result.notes.append("Not tested: a group has no value.")
        return result
    points = [point for sample in samples for point in sample.points]
    if all(p.is_bound(samples[0].measure) and p.plate["coverage"] >= _FULL for p in points):
        result.notes.append(
            "Not tested: every colony fills its plate, so this would compare dishes."
        )
        return result
    _note_lower_bounds(result)
    by_dose = kind == "trend" and grouping.request.trend == "linear"
    places = [sample.level if by_dose else step for step, sample in enumerate(samples)]
    x = np.repeat(np.array(places, dtype=float), [sample.n for sample in samples])
    y = np.concatenate([sample.values for sample in samples])
    numbers = {block: at for at, block in enumerate(dict.fromkeys(p.block for p in points))}
    blocks = np.array([numbers[point.block] for point in points])

    # Only a block that holds two levels says anything about the difference between them.
    levels = defaultdict(set)
    for block, place in zip(blocks.tolist(), x.tolist(), strict=True):
        levels[block].add(place)
    shared = np.array([len(levels[block]) > 1 for block in blocks.tolist()])
    if not shared.any():
        _test_confounded(grouping, result, x, y, blocks)
    else:
        if idle := [block for block, at in numbers.items() if len(levels[at]) == 1]:
            names = "; ".join(map(grouping.show_block, idle))
            result.notes.append(
                f"Partly confounded with {grouping.block_words}: {names} has only one"
                f" {grouping.by.words} value, so its plates ({np.sum(~shared)}) are not tested."
            )
        result.plates_tested = int(shared.sum())
        _test(grouping, result, x[shared], y[shared], blocks[shared])
    if result.estimate is None:
        result.notes.append("Not tested: too few plates or pairs, or no spread among them.")
    return result


def _note_lower_bounds(result: Contrast) -> None:
    first, *_, last = result.samples
    if not any(sample.lower_bounds for sample in result.samples):
        return
    if result.kind == "difference" and not (first.lower_bounds and last.lower_bounds):
        result.bound = "at least" if last.lower_bounds else "at most"
    else:
        result.notes.append(
            "Colonies at the rim are lower bounds, so the true effect may lie either side of this."
        )


def _test(
    grouping: Grouping, result: Contrast, x: FloatArray, y: FloatArray, blocks: IntArray
) -> None:
    test = grouping.request.test
    equal_variances = test == "student"
    blocked = np.ptp(blocks) > 0
    a, b = y[x == 0], y[x == 1]
    result.test = _TEST_NAMES[test]
    if result.kind == "trend":
        result.test = "least squares" if equal_variances else "least squares, HC2"
        result.estimate = estimates.slope(x, y, blocks, equal_variances=equal_variances)
    elif test == "paired":
        pairs = (_block_means(y[x == at], blocks[x == at]) for at in (0, 1))
        result.estimate = estimates.paired_difference(*pairs)
    elif not blocked:
        result.estimate = estimates.difference(a, b, equal_variances=equal_variances)
    elif fit := estimates.slope(x, y, blocks, equal_variances=equal_variances):
        result.estimate = replace(fit, effect_size=estimates.hedges_g(fit.value, a, b))
    if blocked:
        result.test += f", blocked on {grouping.block_words}"


def _test_confounded(
    grouping: Grouping, result: Contrast, x: FloatArray, y: FloatArray, blocks: IntArray
) -> None:
    """Each block holds one level, so its plates are repeats of one another and count once."""
    words = grouping.block_words
    result.confounded = True
    confounded = f"Confounded with {words}: no {words} has two {grouping.by.words} values"
    if grouping.request.test == "paired":
        result.notes.append(f"{confounded}.")
        return
    result.plates_tested = len(y)
    block_x, block_y = _block_means(x, blocks), _block_means(y, blocks)
    _test(grouping, result, block_x, block_y, np.zeros(len(block_x), int))
    if result.estimate:
        result.test += f", on the mean of each {words}"
        result.notes.append(f"{confounded}, so the test is on their means.")
    else:
        _test(grouping, result, x, y, np.zeros_like(blocks))
        result.notes.append(f"{confounded}, so this may be an effect of {words} alone.")


def _block_means(values: FloatArray, blocks: IntArray) -> FloatArray:
    _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    return np.bincount(block, values) / sizes
