"""A whole comparison: every group's summary, every test, and what the reader must know."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from swarm_assets.compare.contrasts import Contrast, contrast
from swarm_assets.compare.estimates import holm
from swarm_assets.compare.groups import (
    Grouping,
    Sample,
    conditions_of_interest,
    group_dishes,
)
from swarm_assets.compare.measures import Measure
from swarm_assets.compare.request import Request, saved_requests
from swarm_assets.compare.study import Study
from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.sheets import cells
from swarm_assets.sheets.conditions import Value
from swarm_assets.sheets.units import conversion

MAX_GROUPS_IN_ALL_PAIRS = 20
# Dishes that differ in size on the picture by more than this were scanned at different scales.
_SCALE_TOLERANCE = 1.05


@dataclass(frozen=True, eq=False)
class Comparison:
    grouping: Grouping
    samples: dict[Measure, list[Sample]]
    contrasts: dict[Measure, list[Contrast]]
    notes: list[str]

    @property
    def left_out(self) -> list[tuple[str, str]]:
        lacking = [pair for measure in self.samples for pair in self.grouping.lacking(measure)]
        return self.grouping.left_out + lacking


def describe(study: Study, request: Request) -> Comparison:
    """The groups and their summaries, with no tests."""
    grouping = group_dishes(study, request)
    samples = {m: [group.sample(m) for group in grouping.groups] for m in grouping.measures}
    return Comparison(grouping, samples, {m: [] for m in samples}, _notes(study, grouping))


def compare(study: Study, request: Request) -> Comparison:
    comparison = describe(study, request)
    grouping = comparison.grouping
    _check(grouping)
    control = _control(grouping)
    for measure, samples in comparison.samples.items():
        if "px" in measure.unit and not _one_scale(grouping):
            comparison.notes.append(
                f"{measure.words} is not tested: the dishes differ in size on the scans, so their"
                " pixels differ too. Measure with --dish-mm to get cm."
            )
            continue
        strata = defaultdict(list)
        for sample in samples:
            strata[sample.stratum].append(sample)
        found = comparison.contrasts[measure]
        for members in strata.values():
            found += [contrast(grouping, "difference", pair) for pair in _pairs(members, control)]
            doses = [sample for sample in members if sample.n]
            if grouping.by.numeric and len(doses) > 2:
                found.append(contrast(grouping, "trend", doses))
        for kind in ("difference", "trend"):
            family = [(c, c.estimate.p) for c in found if c.kind == kind and c.estimate]
            for (member, _), p in zip(family, holm([p for _, p in family]), strict=True):
                member.p_adjusted = p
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
    if most > MAX_GROUPS_IN_ALL_PAIRS and not (request.control or grouping.by.numeric):
        raise UserError(f"{words} has {most} values: too many pairs. Name one with --control.")
    if request.test == "paired" and not grouping.blocks:
        raise UserError("A paired test needs the column that marks the pairs: add --pair-by.")
    if len(models := _models(grouping)) > 1 and not request.allow_mixed_models:
        raise UserError(
            f"These plates were measured by different models ({', '.join(models)}), which can look"
            " like an effect. Measure all with one (`swarm measure FOLDER --model NAME`), or add"
            " --allow-mixed-models."
        )


def _models(grouping: Grouping) -> list[str]:
    return sorted({point.plate["model"] for point in grouping.points})


def _one_scale(grouping: Grouping) -> bool:
    radii_px = [point.plate["dish_outer_radius_px"] for point in grouping.points]
    return not radii_px or max(radii_px) <= _SCALE_TOLERANCE * min(radii_px)


def _control(grouping: Grouping) -> Value | None:
    by, typed = grouping.by, grouping.request.control
    if typed is None:
        return None
    levels = list(dict.fromkeys(group.level for group in grouping.groups))
    if by.numeric and (quantity := cells.split_quantity(typed)):
        factor = conversion(quantity[1], by.unit) if quantity[1] and by.unit else 1
        number = cells.read_number(typed, marks={","}, point_is_decimal=True)
        typed = by.show(number * factor) if factor else typed
    same = cells.unify_spellings([typed, *map(by.show, levels)])
    for level in levels:
        if same[by.show(level)] == same[typed]:
            return level
    known = ", ".join(map(by.show, levels))
    raise UserError(f"No plate has the {by.words} “{typed}”. There are: {known}.")


def _pairs(samples: list[Sample], control: Value | None) -> list[list[Sample]]:
    """Each against the control, which for a dose is the lowest; otherwise every pair."""
    if control is None and isinstance(samples[0].level, str):
        return [list(pair) for pair in combinations(samples, 2)]
    first = samples[0]
    if control is not None:
        absent = Sample(first.stratum, control, [], first.measure)
        first = next((sample for sample in samples if sample.level == control), absent)
    return [[first, sample] for sample in samples if sample is not first]


def _notes(study: Study, grouping: Grouping) -> list[str]:
    notes, points = [], grouping.points
    if any(point.dish.is_series for point in points):
        when = "its last frame" if grouping.hours is None else f"{grouping.hours:g} h"
        notes.append(f"Each dish of a time-lapse counts once, at {when}.")
        if grouping.hours is None and len({len(point.dish.frames) for point in points}) > 1:
            notes.append("The series differ in length and have no times, so their ages may differ.")
    if flagged := sum(point.plate["status"] == "review" for point in points):
        notes.append(
            f"{flagged} of the {len(points)} plates used are flagged for review. Check them in"
            " `swarm review`, or leave them out with --only-ok."
        )
    if len(models := _models(grouping)) > 1:
        notes.append(f"The plates were measured by different models: {', '.join(models)}.")
    if grouping.blocks and len({point.block[0] for point in points}) == 1:
        notes.append(f"All plates share one {grouping.blocks[0].words}: the biological n is 1.")
    used = {grouping.by, *grouping.within, *grouping.blocks}
    for column in conditions_of_interest(study):
        if column not in used and (note := _overlap(grouping, column.name, column.words)):
            notes.append(note)
    return notes


def _overlap(grouping: Grouping, name: str, words: str) -> str:
    """How another condition, which the comparison ignores, lies across its groups."""
    levels = [{p.dish.conditions.get(name) for p in group.points} for group in grouping.groups]
    if any(len(each) > 1 for each in levels):
        return f"Groups mix several values of {words}. Keep them apart with --within {name}."
    strata = {(group.stratum, *each) for group, each in zip(grouping.groups, levels, strict=True)}
    if len(strata) > len({group.stratum for group in grouping.groups}):
        return f"{grouping.by.words} is confounded with {words}: the two change together."
    return ""
