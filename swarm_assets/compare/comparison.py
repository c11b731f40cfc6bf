"""A whole comparison: every group's summary, every test, and what the reader must know."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import combinations

import polars as pl

from swarm_assets.compare.contrasts import Contrast, contrast
from swarm_assets.compare.design import REPLICATE, conditions_of_interest, unused_repeats
from swarm_assets.compare.estimates import Estimate, holm
from swarm_assets.compare.groups import Grouping, Sample, group_study
from swarm_assets.compare.measures import Measure
from swarm_assets.compare.numbers import show_number, show_p
from swarm_assets.compare.request import Request, saved_requests
from swarm_assets.compare.study import DOUBTFUL, Study, given
from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.sheets.conditions import Condition

MAX_GROUPS_IN_ALL_PAIRS = 20
ALPHA = 0.05
# Dishes that differ in size on the picture by more than this were scanned at different scales.
_SCALE_TOLERANCE = 1.05


@dataclass(frozen=True, eq=False)
class Comparison:
    grouping: Grouping
    samples: dict[Measure, list[Sample]]
    contrasts: dict[Measure, list[Contrast]]
    notes: list[str]

    def left_out(self, *measures: Measure) -> list[tuple[str, str]]:
        """Reasons and names: of the plates in no group, and those that lack these measures."""
        grouping, named = self.grouping, bool(self.grouping.request.by)
        held_back = [
            ("Flagged and not yet accepted" + f", in {grouping.show_group(group)}" * named, name)
            for group in grouping.groups
            for name in group.held_back
        ]
        lacking = [pair for measure in measures for pair in grouping.lacking(measure)]
        return grouping.left_out + held_back + lacking


def describe(study: Study, request: Request) -> Comparison:
    """The groups and their summaries, with no tests."""
    grouping = group_study(study, request)
    samples = {measure: grouping.samples(measure) for measure in grouping.measures}
    return Comparison(grouping, samples, {m: [] for m in samples}, _notes(study, grouping))


def compare(study: Study, request: Request) -> Comparison:
    comparison = describe(study, request)
    _check(comparison.grouping)
    _add_tests(comparison)
    if comparison.grouping.holds_back:
        with_doubtful = describe(study, replace(request, with_doubtful=True))
        _add_tests(with_doubtful)
        for measure, contrasts in comparison.contrasts.items():
            # The two have the same groups, so the same tests in the same order, or none.
            for ours, theirs in zip(contrasts, with_doubtful.contrasts[measure], strict=False):
                ours.notes += _what_leaving_out_did(comparison.grouping, ours, theirs)
    return comparison


def compare_saved(study: Study, experiment: Experiment) -> tuple[list[Comparison], list[str]]:
    """The experiment's saved comparisons, and why any of them can no longer be made."""
    made, faults = [], []
    for name, document in saved_requests(experiment).items():
        try:
            made.append(compare(study, Request.read(document)))
        except UserError as error:
            faults.append(f"The comparison {name} was not made. {error}")
    return made, faults


def _add_tests(comparison: Comparison) -> None:
    grouping = comparison.grouping
    for measure, samples in comparison.samples.items():
        if reason := _why_not_comparable(grouping, measure):
            comparison.notes.append(f"{measure.words} is not tested: {reason}")
            continue
        strata = defaultdict(list)
        for sample in samples:
            strata[sample.stratum].append(sample)
        found = comparison.contrasts[measure]
        for members in strata.values():
            found += [contrast(grouping, "difference", pair) for pair in _pairs(grouping, members)]
            if grouping.by.numeric and len(members) > 2:
                found.append(contrast(grouping, "trend", members))
        for kind in ("difference", "trend"):
            _adjust(grouping, [each for each in found if each.kind == kind])
        for each in found:
            each.notes += _how_far_it_reaches(grouping, each)


def _adjust(grouping: Grouping, family: list[Contrast]) -> None:
    """A p on plates is small far more easily than one on repeats, so a family has one unit."""
    if any(each.on_repeats for each in family):
        for each in family:
            if each.test and each.p is not None and not each.on_repeats:
                each.test = replace(each.test, estimate=Estimate(each.test.estimate.value))
                each.notes.append(
                    f"Not tested: in this family each {grouping.block_words} is one n."
                )
    tested = [(each, each.p) for each in family if each.p is not None]
    for (each, _), p in zip(tested, holm([p for _, p in tested]), strict=True):
        each.p_adjusted = p


def _how_far_it_reaches(grouping: Grouping, result: Contrast) -> list[str]:
    words, own, notes = grouping.block_words, result.each_repeat, []
    if not result.on_repeats and len(own) == 1 and len(grouping.repeats) > 1:
        notes.append(f"One repeat: this describes that {words} alone ({next(iter(own))}).")
    if result.has_two_repeats:
        notes.append(
            f"Two repeats can rarely prove an effect, however large. A third {words} is needed."
        )
    signs = {_clear_sign(estimate) for estimate in own.values()}
    if len(own) > 1 and signs in ({1}, {-1}) and not _verdict(result):
        notes.append(f"It goes the same way in each {words}: do not read p as no difference.")
    return notes


def _clear_sign(estimate: Estimate) -> int:
    """0 if the interval holds 0. Without an interval, the value's sign."""
    if estimate.p is not None and estimate.p >= ALPHA:
        return 0
    return (estimate.value > 1e-12) - (estimate.value < -1e-12)


def _verdict(result: Contrast) -> int:
    shown = result.test and result.p_adjusted is not None and result.p_adjusted < ALPHA
    return _clear_sign(result.test.estimate) if result.test and shown else 0


def _what_leaving_out_did(grouping: Grouping, ours: Contrast, theirs: Contrast) -> list[str]:
    emptied = [
        grouping.show_group(a)
        for a, b in zip(ours.samples, theirs.samples, strict=True)
        if b.n and not a.n
    ]
    if not emptied and _verdict(ours) == _verdict(theirs):
        return []
    what = f"empties {'; '.join(emptied)}" if emptied else "changes the verdict"
    note = f"Leaving out the flagged {grouping.subjects} {what}."
    if theirs.test and theirs.p_adjusted is not None:
        value, p = show_number(theirs.test.estimate.value), show_p(theirs.p_adjusted)
        note += f" With them the estimate is {value} and Holm p = {p}."
    return [note]


def _check(grouping: Grouping) -> None:
    request, words = grouping.request, grouping.by.words
    most = max(Counter(group.stratum for group in grouping.groups).values(), default=0)
    if most < 2:
        where = " in each group of --within" if request.within else ""
        reasons = "".join(
            f" {why}: {n}." for why, n in Counter(w for w, _ in grouping.left_out).items()
        )
        raise UserError(
            f"There is nothing to compare: under two values of {words}{where}.{reasons}"
        )
    if most > MAX_GROUPS_IN_ALL_PAIRS and grouping.control is None and not grouping.by.numeric:
        raise UserError(f"{words} has {most} values: too many pairs. Name one with --control.")
    if request.test == "paired" and not (grouping.blocks or grouping.pair_words):
        raise UserError("A paired test needs the column that marks the pairs: add --pair-by.")
    if len(models := _models(grouping)) > 1 and not request.allow_mixed_models:
        raise UserError(
            f"These plates were measured by different models ({', '.join(models)}), which can look"
            " like an effect. Measure all with one (`swarm measure FOLDER --model NAME`), or add"
            " --allow-mixed-models."
        )


def _models(grouping: Grouping) -> list[str]:
    return sorted(grouping.points["model"].unique())


def _why_not_comparable(grouping: Grouping, measure: Measure) -> str:
    radii_px = grouping.points["dish_outer_radius_px"].to_list()
    if "px" in measure.unit and radii_px and max(radii_px) > _SCALE_TOLERANCE * min(radii_px):
        return (
            "the dishes differ in size on the scans, so their pixels differ too. Measure with"
            " --dish-mm or --px-per-mm to get cm."
        )
    if grouping.hours is None and grouping.points["step"].drop_nulls().n_unique() > 1:
        return (
            "the series differ in length and have no times, so their last frames may differ in"
            " age. Measure with --interval-hours, or give the sheet an hours column."
        )
    return ""


def _pairs(grouping: Grouping, samples: list[Sample]) -> list[list[Sample]]:
    """Each against the control, which for a dose is the lowest; otherwise every pair."""
    first, control = samples[0], grouping.control
    if control is None and not grouping.by.numeric:
        return [list(pair) for pair in combinations(samples, 2)]
    if control is not None:
        absent = Sample(first.stratum, control, [], first.points.clear())
        first = next((sample for sample in samples if sample.level == control), absent)
    return [[first, sample] for sample in samples if sample is not first]


def _notes(study: Study, grouping: Grouping) -> list[str]:
    notes, points, subjects = [_repeats_note(grouping)], grouping.points, grouping.subjects
    if points["series"].count():
        when = "its last frame" if grouping.hours is None else f"{grouping.hours:g} h"
        notes.append(f"Each {grouping.subject} of a time-lapse counts once, at {when}.")
    if grouping.holds_back:
        notes.append(
            f"Flagged {subjects} that nobody has accepted are left out. Check them in"
            " `swarm review`, or put them back with --with-doubtful."
        )
    if flagged := points.filter(DOUBTFUL).height:
        notes.append(f"{flagged} of the {points.height} {subjects} used are flagged and unchecked.")
    if several := points["several"].sum():
        notes.append(
            f"Dishes with several colonies ({several}) count as wholes, with the sum of the areas."
            " To compare colonies, give the sheet a colony column."
        )
    if "none" in points["vessel"] and any("px" in m.unit for m in grouping.measures):
        notes.append(
            "With no rim and no scale, nothing shows that the pictures share one magnification."
            " Give --px-per-mm, or draw along a ruler in `swarm review`."
        )
    if len(models := _models(grouping)) > 1:
        notes.append(f"The plates were measured by different models: {', '.join(models)}.")
    used = {grouping.by, *grouping.within, *grouping.blocks}
    ignored = [column for column in conditions_of_interest(study) if column not in used]
    notes += [_mixing(grouping, column) or _confounding(grouping, column) for column in ignored]
    notes += [_confounding(grouping, column) for column in unused_repeats(study, used)]
    return [note for note in notes if note]


def _repeats_note(grouping: Grouping) -> str:
    words, request = grouping.block_words, grouping.request
    if not request.by or grouping.points.is_empty():
        return ""
    if grouping.by_repeats:
        note = f"The unit is the biological repeat, from the column {words}."
        if REPLICATE.fullmatch(grouping.blocks[0].name):
            note += " If those are plates of one day, the result describes that day alone."
        return note
    if len(grouping.repeats) > 1 or request.block == ():
        return "The repeat is not the unit, as asked, so p says nothing about another day."
    if words:
        return f"There is one repeat, so the result describes that {words} alone."
    return (
        "No column tells days or cultures apart, so this is taken as one repeat and describes it"
        " alone. If there were several, give the sheet a day column."
    )


def _mixing(grouping: Grouping, other: Condition) -> str:
    if _varies(grouping, other, ["group"]):
        name = other.name
        return f"Groups mix several values of {other.words}. Keep them apart with --within {name}."
    return ""


def _confounding(grouping: Grouping, other: Condition) -> str:
    strata = [given(column.name) for column in grouping.within]
    if _varies(grouping, other, strata) and not _varies(grouping, other, ["group"]):
        return f"{grouping.by.words} is confounded with {other.words}: the two change together."
    return ""


def _varies(grouping: Grouping, column: Condition, apart: list[str]) -> bool:
    """Whether it has several values among points that are alike in the columns `apart`."""
    levels = pl.col(given(column.name)).n_unique()
    return not grouping.points.filter((levels.over(apart) if apart else levels) > 1).is_empty()
