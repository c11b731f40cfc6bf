"""The main figure: a typical plate of each group, then each measure with every plate as a dot."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.contrasts import Contrast
from swarm_assets.compare.groups import Group, Sample
from swarm_assets.compare.measures import Measure
from swarm_assets.compare.numbers import show_p
from swarm_assets.house_style.figures import COLOURS, INK, RULE
from swarm_assets.plates.plate import VIEW_MARGIN
from swarm_assets.report.figures import figure
from swarm_assets.report.figures.dots import Look, draw_samples
from swarm_assets.report.figures.figure import Figure, evenly, shorten
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Page

_MAX_PICTURES = 16
_PICTURES_IN_A_ROW = 8
# For up to so many groups, so many panels fit in a row.
_PANELS_IN_A_ROW = ((3, 4), (6, 3), (14, 2), (math.inf, 1))
_PANEL_HEIGHT_IN = 2.35
_MAX_BRACKETS = 4
# The height of a line of p values, as a share of the panel's.
_TIER = 0.09
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Picture(NamedTuple):
    """A group's typical plate. Its `colony`, of several, is at these shares of the picture."""

    group: Group
    jpeg: bytes
    width_cm: float | None
    colony: tuple[float, ...] | None


def group_figure(comparison: Comparison, folder: DataFolder) -> Figure:
    grouping = comparison.grouping
    look = Look.of(grouping)
    pictures = _typical_plates(look, folder)
    within = " and ".join(column.words for column in grouping.within)
    title = f"By {grouping.by.words}" + f", within {within}" * bool(within)
    tests = [test for m in comparison.samples for test in chain(*_shown_tests(comparison, look, m))]
    return Figure(
        grouping.request.name if grouping.request.by else "all plates",
        title if grouping.request.by else "All plates",
        _caption(comparison, look, pictures, tests),
        partial(_draw, comparison, look, pictures),
        [
            (look, grouping.request, grouping.by, grouping.within, grouping.groups, pictures),
            (grouping.measures, [_p_text(test) for test in tests]),
            *map(grouping.values, grouping.measures),
        ],
    )


def _typical_plates(look: Look, folder: DataFolder) -> list[Picture]:
    """The plate of median size in each group, colour by colour."""
    grouping, found = look.grouping, []
    if not 1 < len(grouping.groups) <= _MAX_PICTURES:
        return []
    size = pl.coalesce("colony_area_cm2", "coverage", "colony_area_px")
    points = grouping.points.filter(size.is_not_null()).sort(size, maintain_order=True)
    for at, group in sorted(enumerate(grouping.groups), key=lambda pair: look.offset(pair[1])):
        members = points.filter(group=at)
        plate: dict[str, Any] = (
            members.row(members.height // 2, named=True) if members.height else {}
        )
        if plate.get("thumbnail") and (path := folder.locate(plate["thumbnail"])).is_file():
            # A rectangle's view depends on how it is turned, which the table does not say.
            known = plate["px_per_cm"] and plate["vessel"] != "square"
            view_px = 2 * VIEW_MARGIN * plate["dish_outer_radius_px"]
            width_cm = view_px / plate["px_per_cm"] if known else None
            colony = None
            if plate["name"] != plate["dish"]:
                offsets_px = (plate[f"inoculum_{v}_px"] - plate[f"dish_{v}_px"] for v in "xy")
                colony = tuple(0.5 + offset_px / view_px for offset_px in offsets_px)
            found.append(Picture(group, path.read_bytes(), width_cm, colony))
    return found


def _draw(comparison: Comparison, look: Look, pictures: list[Picture], page: Page) -> None:
    measures, groups = list(comparison.samples), len(look.grouping.groups)
    across = evenly(len(measures), next(n for most, n in _PANELS_IN_A_ROW if groups <= most))
    rows = math.ceil(len(measures) / across)
    beside = bool(pictures) and groups <= 4 and len(measures) <= 2
    in_a_row = evenly(len(pictures) or 1, 2 if beside else _PICTURES_IN_A_ROW)
    heights = [rows * _PANEL_HEIGHT_IN]
    if pictures and not beside:
        heights[:0] = [math.ceil(len(pictures) / in_a_row) * (min(6.9 / in_a_row, 1.15) * 1.5)]
    # A panel is no wider than its groups need.
    used = min(1, 0.37 * beside + across * (120 + 34 * groups) / 510)
    figure.size_page(page, sum(heights), used)
    widths = [0.37] * beside + [(used - 0.37 * beside) / across / 1.2] * across
    heights[-1:] = [_PANEL_HEIGHT_IN * 0.8] * rows
    grid = page.add_gridspec(len(heights), len(widths), width_ratios=widths, height_ratios=heights)
    if pictures:
        _draw_pictures(
            page.add_subplot(grid[0, 0] if beside else grid[0, :]), look, pictures, in_a_row
        )
    for at, measure in enumerate(measures):
        axes = page.add_subplot(grid[at // across - rows, beside + at % across])
        figure.letter(axes, bool(pictures) + at)
        _draw_panel(axes, comparison, look, measure)
    bounds = any(s.lower_bounds for samples in comparison.samples.values() for s in samples)
    figure.draw_key(page, look.key(bounds=bounds))


def _draw_pictures(axes: Axes, look: Look, pictures: list[Picture], across: int) -> None:
    """Each picture is one unit wide, under its colour's name and over its place's."""
    step, rows = 1.04, math.ceil(len(pictures) / across)
    unit_pt = min(figure.size_pt(axes)[0] * 1.2 / across, 85)
    for row in range(rows):
        top, members = row * 1.42, list(enumerate(pictures[row * across : (row + 1) * across]))
        for column, (group, jpeg, view_cm, colony) in members:
            left = column * step
            if (bgr := figure.decode(jpeg)) is not None:
                axes.imshow(
                    bgr[..., ::-1], extent=(left, left + 1, top + 1, top), interpolation="none"
                )
            place = shorten(look.labels(group)[0], unit_pt)
            axes.text(left + 0.5, top + 1.04, place, ha="center", va="top")
            if colony:
                axes.plot(left + colony[0], top + colony[1], "o", color=look.colour(group), ms=3)
            for colour, width in (("white", 2), (INK, 1.1)) if view_cm else ():
                ends = left + 0.97 - np.array([0, 1]) / view_cm
                axes.plot(ends, [top + 0.96] * 2, colour, lw=width, solid_capstyle="butt")
        for label, run in groupby(members, lambda member: look.labels(member[1][0])[1]):
            lefts, colour = [column * step for column, _ in run], look.colours[label]
            if label:
                text, middle = shorten(label, unit_pt * len(lefts)), np.mean(lefts) + 0.5
                axes.text(float(middle), top - 0.09, text, ha="center", color=colour, weight="bold")
                axes.plot([lefts[0], lefts[-1] + 1], [top - 0.04] * 2, colour, lw=0.8)
    axes.set(xlim=(-0.02, across * step), ylim=(rows * 1.42 - 0.24, -0.2), anchor="N")
    axes.set_axis_off()
    figure.letter(axes, 0, 10)


def _lay_out(axes: Axes, look: Look, samples: list[Sample]) -> tuple[dict[Sample, float], float]:
    """Draws the x axis. Returns where each sample stands on it, and the room that each has."""
    grouping, by = look.grouping, look.grouping.by
    if not by.numeric and not grouping.within:
        axes.set_xlim(-0.6, len(samples) - 0.4)
        figure.name_places(axes, range(len(samples)), list(look.colours), by.label)
        return {sample: at for at, sample in enumerate(samples)}, 0.8
    places: Sequence[float] = range(len(look.places))
    texts, label = look.places, ", ".join(column.words for column in grouping.within)
    if by.numeric:
        doses = sorted({float(group.level) for group in grouping.groups})
        texts, label = [f"{dose:g}" for dose in doses], by.label
        # Doses in a dilution series would pile up on a true scale.
        to_scale = len(doses) > 2 and min(np.diff(doses)) > 0.08 * np.ptp(doses)
        places = doses if to_scale and grouping.request.trend == "linear" else places
    elif len(grouping.within) == 1 and (column := grouping.within[0]).numeric:
        strata = dict.fromkeys(group.stratum[0] for group in grouping.groups)
        texts, label = [f"{dose:g}" for dose in strata], column.label
    gap = min(np.diff(places), default=1.0)
    slot = 0.8 * gap / len(look.colours)
    if by.numeric and len(places) > 2 and len(look.colours) > 1:
        # Close to their dose, so that the curves are not read as shifted.
        slot = min(slot, 0.15 * (places[-1] - places[0]))
    axes.set_xlim(places[0] - 0.55 * gap, places[-1] + 0.55 * gap)
    figure.name_places(axes, places, texts, label)
    middles = dict(zip(look.places, places, strict=True))
    return {s: middles[look.labels(s)[0]] + slot * look.offset(s) for s in samples}, slot


def _draw_panel(axes: Axes, comparison: Comparison, look: Look, measure: Measure) -> None:
    samples = comparison.samples[measure]
    x_of, slot = _lay_out(axes, look, samples)
    *brackets, trends = _shown_tests(comparison, look, measure)
    tiers = max(map(len, brackets), default=0) + 0.75 * len(trends)
    top = (max(map(look.highest, samples)) or 1) / max(0.94 - _TIER * tiers, 0.3)
    axes.set(ylim=(min(0, *(s.values.min(initial=0) for s in samples)), top), ylabel=measure.label)
    axes.locator_params("y", nbins=7, steps=[1, 2, 5, 10], integer=measure.whole)
    if measure.relative:
        axes.axhline(100, color=RULE, lw=0.6, zorder=0)
    placed = [(x, sample) for sample, x in x_of.items()]
    draw_samples(axes, look, placed, slot, joined=look.grouping.by.numeric)
    for tests in brackets:
        y = max(look.highest(s) for s in samples if s.stratum == tests[0].samples[0].stratum)
        spans = [([x_of[sample] for sample in test.samples], test) for test in tests]
        for tier, (ends, test) in enumerate(sorted(spans, key=lambda span: np.ptp(span[0]))):
            level = y + top * _TIER * (tier + 0.65)
            axes.plot(np.repeat(ends, 2), level - top * np.array([0.015, 0, 0, 0.015]), INK, lw=0.5)
            axes.text(sum(ends) / 2, level + top * 0.015, _p_text(test), ha="center", size=6.5)
    for line, test in enumerate(trends):
        text = f"{shorten(look.labels(test.samples[0])[1], 80)} trend: {_p_text(test)}".strip()
        y, colour = 1 - 0.75 * _TIER * line, look.colour(test.samples[0])
        axes.text(1, y, text, ha="right", va="center", color=colour, transform=axes.transAxes)


def _shown_tests(comparison: Comparison, look: Look, measure: Measure) -> list[list[Contrast]]:
    """The differences of each stratum and lastly the trends, if few enough to read off a figure.

    A p from two repeats is not drawn, since a large one would read as no difference.
    """
    tested = [t for t in comparison.contrasts[measure] if t.p is not None and not t.has_two_repeats]
    trends = [test for test in tested if test.kind == "trend"]
    differences = (test for test in tested if test.kind == "difference")
    brackets = [list(run) for _, run in groupby(differences, lambda test: test.samples[0].stratum)]
    interleaved = look.grouping.by.numeric and len(look.colours) > 1
    crowded = len(brackets) > 6 or any(len(tests) > _MAX_BRACKETS for tests in brackets)
    return [*([] if interleaved or crowded else brackets), trends if len(trends) <= 4 else []]


def _p_text(test: Contrast) -> str:
    shown = re.sub("e(.*)", lambda e: f"×10{e[1].translate(_RAISED)}", show_p(test.p_adjusted))
    return f"p{'†' * test.confounded} {'> 0.99' if shown == '1' else f'= {shown}'}"


def _span(numbers: list[int]) -> str:
    return " to ".join(map(str, sorted({min(numbers, default=0), max(numbers, default=0)})))


def _caption(
    comparison: Comparison, look: Look, pictures: list[Picture], tests: list[Contrast]
) -> str:
    grouping, parts = comparison.grouping, []
    samples = [s for each in comparison.samples.values() for s in each if s.n]
    if pictures:
        parts.append(
            f"(a) The plate with the median {'colony' if grouping.by_colony else 'growth'} of each"
            " group, with the measured outline"
            + ("; bars, 1 cm." if any(picture.width_cm for picture in pictures) else ".")
            + " A dot marks the group's colony." * any(picture.colony for picture in pictures)
        )
    for at, measure in enumerate(comparison.samples, start=bool(pictures)):
        parts.append(f"({chr(ord('a') + at % 26)}) {measure.words}.")
    if grouping.control is not None and grouping.request.percent_of_control:
        parts.append(
            f"100% is the mean of {grouping.by.show(grouping.control)} in the same repeat."
        )
    counts = f"{_span([sample.n for sample in samples])} {grouping.subjects}"
    if grouping.blocks:
        repeats = _span([len(sample.repeat_means) for sample in samples])
        counts += f" (biological n, by {grouping.block_words}: {repeats})"
    parts += [look.explain_dots(), f"Each group has {counts}."]
    if grouping.hours is not None:
        parts.append(f"Plates are at {grouping.hours:g} h.")
    if any(sample.lower_bounds for sample in samples):
        parts.append(f"Open dots are colonies that reached {grouping.limit}: lower bounds.")
    if len(look.colours) > len(COLOURS) and grouping.within:
        parts.append(f"Side by side, from the left: {', '.join(look.colours)}.")
    if names := "; ".join(dict.fromkeys(each.test.name for each in tests if each.test)):
        parts.append(f"p values are two-sided and Holm-adjusted ({names}).")
    if any(each.has_two_repeats for each in chain(*comparison.contrasts.values())):
        parts.append("No p is drawn where there are only two repeats.")
    if any(test.confounded for test in tests):
        parts.append(f"† Confounded with {grouping.block_words}.")
    return " ".join(parts)
