"""One test, of two groups or of a trend, on the unit that is independent.

Plates of one day share that day's effect, so they are not evidence about other days. Each repeat
therefore gives one effect, and the test is on those. Within a repeat the same holds for colonies
of one dish, and for plates matched in pairs.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from swarm_assets.arrays import Array, BoolArray
from swarm_assets.compare import estimates
from swarm_assets.compare.estimates import Estimate
from swarm_assets.compare.groups import Grouping, Sample

_POINT = np.dtype([("x", float), ("y", float), ("repeat", int), ("pair", int)])


@dataclass(frozen=True)
class Test:
    """`unit` is the word for what counts as n, and `tested` the plates or colonies it rests on."""

    estimate: Estimate
    unit: str
    name: str
    tested: int


@dataclass(eq=False)
class Contrast:
    """A `difference`, the last sample's mean less the first's, or a `trend` across all samples.

    Where there is no `test`, or it has no p, `notes` say why. `each_repeat` has the own effect of
    the repeats that hold two groups, by name. `on_repeats` says that the test counts repeats.
    `bound` is "at least" or "at most" where colonies at the rim make the difference so.
    """

    kind: str
    samples: list[Sample]
    test: Test | None = None
    each_repeat: dict[str, Estimate] = field(default_factory=dict)
    on_repeats: bool = False
    p_adjusted: float | None = None
    confounded: bool = False
    bound: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def p(self) -> float | None:
        return self.test.estimate.p if self.test else None

    @property
    def has_two_repeats(self) -> bool:
        if self.kind == "trend" or len(self.each_repeat) > 1:
            return self.on_repeats and len(self.each_repeat) == 2
        return self.on_repeats and min(len(sample.repeat_means) for sample in self.samples) == 2


def contrast(grouping: Grouping, kind: str, samples: list[Sample]) -> Contrast:
    result = Contrast(kind, samples)
    if sum(sample.n > 0 for sample in samples) < (3 if kind == "trend" else 2):
        result.notes.append("Not tested: a group has no value.")
        return result
    if all(s.lower_bounds == s.n and s.points["full"].all() for s in samples):
        result.notes.append(
            "Not tested: every colony fills its plate, so this would compare dishes."
        )
        return result
    _note_lower_bounds(grouping, result)
    points = np.zeros(sum(sample.n for sample in samples), _POINT)
    by_dose = kind == "trend" and grouping.request.trend == "linear"
    places = [sample.level if by_dose else step for step, sample in enumerate(samples)]
    points["x"] = np.repeat(places, [sample.n for sample in samples])
    for name, column in (("y", "value"), ("repeat", "repeat"), ("pair", "pair")):
        points[name] = np.concatenate([sample.points[column].to_numpy() for sample in samples])
    _test(grouping, result, points)
    return result


def _test(grouping: Grouping, result: Contrast, points: Array) -> None:
    tester, words = _Tester(grouping, result.kind), grouping.block_words
    shared = _shared(points, "repeat")
    own = {at: tester.on_plates(part) for at, part in _split(points[shared], "repeat").items()}
    result.each_repeat = {grouping.repeats[at]: test.estimate for at, test in own.items()}
    result.confounded = not own
    is_paired = grouping.request.test == "paired" and not grouping.pair_words
    if grouping.request.unit == "repeat" or is_paired:
        effects = [test.estimate.value for test in own.values()]
        result.test = tester.across(points, "repeat", words, effects)
    result.on_repeats = result.test is not None
    if result.test is None:
        result.test = tester.on_plates(points[shared] if own else points)
        if result.confounded and (grouping.by_repeats or is_paired):
            result.test = replace(result.test, estimate=Estimate(result.test.estimate.value))

    if result.confounded:
        way = (
            "the test is on their means"
            if result.on_repeats
            else f"this may be the {words}'s doing"
        )
        result.notes.append(
            f"Confounded with {words}: no {words} has two {grouping.by.words} values, so {way}."
        )
    elif not shared.all() and (len(own) > 1 or not result.on_repeats):
        idle = "; ".join(grouping.repeats[at] for at in np.unique(points["repeat"][~shared]))
        result.notes.append(
            f"Partly confounded with {words}: {idle} has only one {grouping.by.words} value, so its"
            f" {grouping.subjects} ({np.sum(~shared)}) are not tested."
        )
    if result.p is None and (own or result.on_repeats):
        result.notes.append(f"Not tested: too few values of {result.test.unit}, or no spread.")


@dataclass(frozen=True)
class _Tester:
    grouping: Grouping
    kind: str

    def on_plates(self, points: Array) -> Test:
        """With plates as n or, where they or their colonies are matched, the pairs."""
        words = self.grouping.pair_words
        if not words:
            return self._fit(points, self.grouping.subject, len(points))
        parts = _split(points[_shared(points, "pair")], "pair").values()
        effects = [self._fit(part, words, 0).estimate.value for part in parts]
        if test := self.across(points, "pair", words, effects):
            return test
        value = effects[0] if effects else self._fit(points, words, 0).estimate.value
        return Test(Estimate(value), words, "", len(points))

    def across(self, points: Array, unit: str, words: str, effects: list[float]) -> Test | None:
        """Each `unit` as one n, if there are enough. `effects` are of those with two groups."""
        if len(effects) > 1:
            name = (
                "paired t on the means"
                if self.kind == "difference"
                else "one-sample t on the slope"
            )
            tested = int(_shared(points, unit).sum())
            estimate = estimates.mean_effect(np.array(effects))
            return Test(estimate, words, f"{name} of each {words}", tested)
        cells, cell = np.unique(points[[unit, "x"]], return_inverse=True)
        if self.kind == "trend":
            # One unit's doses share its slope, and would pass for independent.
            enough = not effects
        else:
            enough = np.unique(cells["x"], return_counts=True)[1].min() > 1
        if not enough or self.grouping.request.test == "paired":
            return None
        means = np.zeros(len(cells), _POINT)
        means["x"], means["y"] = cells["x"], np.bincount(cell, points["y"]) / np.bincount(cell)
        test = self._fit(means, words, len(points))
        return replace(test, name=f"{test.name} on the mean of each {words}")

    def _fit(self, points: Array, unit: str, tested: int) -> Test:
        equal = self.grouping.request.test == "student"
        fit, name = estimates.difference, "Student's t" if equal else "Welch's t"
        if self.kind == "trend":
            fit, name = estimates.slope, "least squares" if equal else "least squares (HC2)"
        blocks = points["repeat"] * _shared(points, "repeat").all()
        if np.ptp(blocks):
            name += f", blocked on {self.grouping.block_words}"
        return Test(
            fit(points["x"], points["y"], blocks, equal_variances=equal), unit, name, tested
        )


def _shared(points: Array, unit: str) -> BoolArray:
    """Only a repeat or pair that holds two levels says anything about their difference."""
    _, first, place = np.unique(points[unit], return_index=True, return_inverse=True)
    return np.bincount(place, points["x"] != points["x"][first][place])[place] > 0


def _split(points: Array, unit: str) -> dict[int, Array]:
    return {at: points[points[unit] == at] for at in np.unique(points[unit]).tolist()}


def _note_lower_bounds(grouping: Grouping, result: Contrast) -> None:
    first, *_, last = result.samples
    if not any(sample.lower_bounds for sample in result.samples):
        return
    if result.kind == "difference" and not (first.lower_bounds and last.lower_bounds):
        result.bound = "at least" if last.lower_bounds else "at most"
    else:
        result.notes.append(
            f"Colonies at {grouping.limit} are lower bounds, so the true effect may lie either"
            " side of this."
        )
