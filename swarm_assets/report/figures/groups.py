"""The main figure: a typical plate of each group, then each measure with every plate as a dot."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.contrasts import Contrast
from swarm_assets.compare.groups import Group, Point, Sample
from swarm_assets.compare.measures import Measure
from swarm_assets.compare.study import Row
from swarm_assets.compare.wording import show_p
from swarm_assets.plates.plate import VIEW_MARGIN
from swarm_assets.report.figures.dots import Look, draw_sample, highest
from swarm_assets.report.figures.svg import (
    COLOURS,
    PAGE_WIDTH,
    Axes,
    Canvas,
    Figure,
    evenly,
    shorten,
    text_width,
    ticks,
)

PictureOf = Callable[[Row], str | None]
"""A plate's small square picture, as a data URI."""

_MAX_PICTURES = 16
_PICTURES_IN_A_ROW = 8
_PICTURES_BESIDE_WIDTH = 196.0
# For up to so many groups, so many panels fit in a row.
_PANELS_IN_A_ROW = ((3, 4), (6, 3), (14, 2), (math.inf, 1))
_PANEL_HEIGHT = 128.0
_MAX_BRACKETS = 4
_BRACKET_STEP = 11.5


def group_figure(comparison: Comparison, picture_of: PictureOf) -> Figure:
    grouping, canvas = comparison.grouping, Canvas()
    look = Look.of(grouping)
    pictured = 1 < len(grouping.groups) <= _MAX_PICTURES
    measures, groups = list(comparison.samples), len(grouping.groups)
    top = margin = 0.0
    if pictured and groups <= 4 and len(measures) <= 2:
        margin = _PICTURES_BESIDE_WIDTH
        _typical_plates(canvas, look, picture_of, margin, 2)
    elif pictured:
        top = _typical_plates(canvas, look, picture_of, PAGE_WIDTH, _PICTURES_IN_A_ROW)
    across = evenly(len(measures), next(n for most, n in _PANELS_IN_A_ROW if groups <= most))
    width = min((PAGE_WIDTH - margin) / across, 120 + 34 * groups)
    margin = margin or (PAGE_WIDTH - across * width) / 2
    for start in range(0, len(measures), across):
        ends = []
        for column, measure in enumerate(measures[start : start + across]):
            left = margin + column * width
            canvas.letter(left + 1, top + 10, pictured + start + column)
            ends.append(_panel(canvas, comparison, look, measure, left, top + 18, width))
        top = max(ends)
    bounds = any(s.lower_bounds for samples in comparison.samples.values() for s in samples)
    height = look.draw_key(canvas, top, bounds=bounds)
    title = _title(comparison)
    name = grouping.request.name if grouping.request.by else "all plates"
    return Figure(
        name, title, _caption(comparison, look, pictured, bounds), canvas.svg(height, title)
    )


def _typical(group: Group) -> Point:
    return sorted(group.points, key=lambda point: point.plate["coverage"])[len(group.points) // 2]


def _typical_plates(
    canvas: Canvas, look: Look, picture_of: PictureOf, width: float, most_across: int
) -> float:
    """Returns the y at which the pictures end."""
    order = list(look.colours)
    groups = sorted(look.grouping.groups, key=lambda group: order.index(look.labels(group)[1]))
    across = evenly(len(groups), most_across)
    rows = math.ceil(len(groups) / across)
    step = min((width - 14) / across, 90 if rows == 1 else 62)
    size, margin = step - 3, 7 + (width - across * step) / 2
    beside = width < PAGE_WIDTH
    canvas.letter(1 if beside else margin - 13, 10, 0)
    for row in range(rows):
        top = (24 if beside and rows == 1 else 4) + row * (size + 26)
        members = groups[row * across : (row + 1) * across]
        spans = defaultdict(list)
        for column, group in enumerate(members):
            left, (place, label) = margin + column * step, look.labels(group)
            plate = _typical(group).plate
            spans[label].append(left)
            if uri := picture_of(plate):
                canvas.image(left, top + 12, size, size, uri)
            canvas.text(left + size / 2, top + size + 20, shorten(place, size), "middle")
            if plate["px_per_cm"]:
                view_cm = 2 * VIEW_MARGIN * plate["dish_outer_radius_px"] / plate["px_per_cm"]
                right, y = left + size - 1.5, top + size + 10
                bar = [(right - size / view_cm, y), (right, y)]
                canvas.line(bar, "white", 2, stroke_linecap="round")
                canvas.line(bar, width=1.1)
        for label, lefts in spans.items():
            if label:
                start, end, colour = lefts[0], lefts[-1] + size, look.colours[label]
                text = shorten(label, end - start)
                canvas.text(
                    (start + end) / 2, top + 6, text, "middle", fill=colour, font_weight="bold"
                )
                canvas.line([(start, top + 9.5), (end, top + 9.5)], colour, 0.8)
    return rows * (size + 26) + 4


@dataclass(frozen=True)
class _Layout:
    """Where groups stand along x, in data units. `slot` is the room that each has."""

    marks: list[tuple[float, str]]
    label: str
    x_range: tuple[float, float]
    x_of: Callable[[Group], float]
    slot: float


def _layout(look: Look) -> _Layout:
    grouping = look.grouping
    by, order = grouping.by, list(look.colours)
    if not by.numeric and not grouping.within:
        marks = [(float(at), label) for at, label in enumerate(order)]
        return _Layout(
            marks, by.label, (-0.6, len(order) - 0.4), lambda g: order.index(look.labels(g)[1]), 0.8
        )
    places = [float(at) for at in range(len(look.places))]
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
    slot = 0.8 * gap / len(order)
    if by.numeric and len(places) > 2 and len(order) > 1:
        # Close to their dose, so that the curves are not read as shifted.
        slot = min(slot, 0.075 * (places[-1] - places[0]))

    def x_of(group: Group) -> float:
        place, colour = look.labels(group)
        return places[look.places.index(place)] + slot * (
            order.index(colour) - (len(order) - 1) / 2
        )

    x_range = (places[0] - 0.55 * gap, places[-1] + 0.55 * gap)
    return _Layout(list(zip(places, texts, strict=True)), label, x_range, x_of, slot)


def _panel(
    canvas: Canvas,
    comparison: Comparison,
    look: Look,
    measure: Measure,
    left: float,
    top: float,
    width: float,
) -> float:
    """Returns the y at which the panel ends."""
    samples, layout = comparison.samples[measure], _layout(look)
    brackets, trends = _shown_tests(comparison, look, measure)
    values = ticks(0, max(map(highest, samples)), whole=measure.name.endswith("count"))
    inset = 22 + text_width(f"{values[-1]:.10g}") + 3 * (values[1] < 1)
    tiers = max(map(len, brackets.values()), default=0)
    # Room above the data for the p values, as far as the top tick does not leave it already.
    spare = _PANEL_HEIGHT * (1 - max(map(highest, samples)) / values[-1])
    headroom = max(0, tiers * _BRACKET_STEP + len(trends) * 9 - spare - 2)
    y_range = (0, values[-1] * _PANEL_HEIGHT / (_PANEL_HEIGHT - headroom))
    axes = Axes(
        canvas, left + inset, top, width - inset - 10, _PANEL_HEIGHT, layout.x_range, y_range
    )
    axes.y_axis(values, measure.label)
    if look.grouping.by.numeric:
        curves = defaultdict(list)
        for sample in samples:
            if sample.mean is not None:
                at = (axes.x(layout.x_of(sample)), axes.y(sample.mean))
                curves[sample.stratum, look.colour(sample)].append(at)
        for (_, colour), curve in curves.items():
            canvas.line(curve, colour, 0.8, stroke_opacity=0.55)
    half_width = min(0.42 * (axes.x(layout.slot) - axes.x(0)), 22)
    for sample in samples:
        draw_sample(axes, look, sample, axes.x(layout.x_of(sample)), half_width)
    if not any(sample.n for sample in samples):
        canvas.text(axes.left + axes.width / 2, top + 60, "No plate has a value", "middle")
    for tests in brackets.values():
        _draw_brackets(axes, tests, samples, layout)
    for line, test in enumerate(trends):
        label = f"{shorten(look.labels(test.samples[0])[1], 80)} trend: {_p_text(test)}".strip()
        y = top - 5 + 9 * line
        canvas.text(axes.left + axes.width, y, label, "end", fill=look.colour(test.samples[0]))
    return axes.x_axis(layout.marks, layout.label)


def _shown_tests(
    comparison: Comparison, look: Look, measure: Measure
) -> tuple[dict[object, list[Contrast]], list[Contrast]]:
    """The differences of each stratum and the trends, if few enough to be read off a figure."""
    tested = [test for test in comparison.contrasts[measure] if test.estimate]
    trends = [test for test in tested if test.kind == "trend"]
    brackets: dict[object, list[Contrast]] = defaultdict(list)
    for test in tested:
        if test.kind == "difference":
            brackets[test.samples[0].stratum].append(test)
    interleaved = look.grouping.by.numeric and len(look.colours) > 1
    crowded = len(brackets) > 6 or any(len(tests) > _MAX_BRACKETS for tests in brackets.values())
    return {} if interleaved or crowded else brackets, trends if len(trends) <= 4 else []


def _p_text(test: Contrast) -> str:
    shown = show_p(test.p_adjusted).replace("e", "×10^")
    return f"p{'†' * test.confounded} {'> 0.99' if shown == '1' else f'= {shown}'}"


def _draw_brackets(
    axes: Axes, tests: list[Contrast], samples: list[Sample], layout: _Layout
) -> None:
    stratum = tests[0].samples[0].stratum
    y = axes.y(max(highest(sample) for sample in samples if sample.stratum == stratum)) - 7
    spans = [(sorted(axes.x(layout.x_of(s)) for s in test.samples), test) for test in tests]
    for (start, end), test in sorted(spans, key=lambda span: span[0][1] - span[0][0]):
        axes.canvas.line([(start, y + 2), (start, y), (end, y), (end, y + 2)], width=0.5)
        axes.canvas.text((start + end) / 2, y - 2, _p_text(test), "middle", font_size=6.5)
        y -= _BRACKET_STEP


def _title(comparison: Comparison) -> str:
    grouping = comparison.grouping
    if not grouping.request.by:
        return "All plates"
    within = " and ".join(column.words for column in grouping.within)
    return f"By {grouping.by.words}" + (f", within {within}" if within else "")


def _span(numbers: list[int]) -> str:
    return (
        f"{min(numbers)}" if min(numbers) == max(numbers) else f"{min(numbers)} to {max(numbers)}"
    )


def _caption(comparison: Comparison, look: Look, pictured: bool, bounds: bool) -> str:
    grouping = comparison.grouping
    samples = [s for each in comparison.samples.values() for s in each if s.n]
    tests = []
    for measure in comparison.samples:
        brackets, trends = _shown_tests(comparison, look, measure)
        tests += [*chain(*brackets.values()), *trends]
    parts = []
    if pictured:
        scaled = any(_typical(group).plate["px_per_cm"] for group in grouping.groups)
        parts.append(
            "(a) The plate of median coverage in each group, with the measured outline"
            + ("; bars, 1 cm." if scaled else ".")
        )
    for at, measure in enumerate(comparison.samples, start=pictured):
        parts.append(f"({chr(ord('a') + at % 26)}) {measure.words}.")
    counts = f"each group has n = {_span([sample.n for sample in samples] or [0])} plates"
    if grouping.blocks and samples:
        repeats = _span([sample.biological_n or 0 for sample in samples])
        counts += f" (biological n, by {grouping.blocks[0].words}: {repeats})"
    parts.append(f"Each dot is one plate; black lines are mean ± SD; {counts}.")
    if grouping.hours is not None:
        parts.append(f"Plates are at {grouping.hours:g} h.")
    if bounds:
        parts.append("Open dots are colonies that reached the rim, whose values are lower bounds.")
    if len(look.colours) > len(COLOURS) and grouping.within:
        parts.append(f"Side by side, from the left: {', '.join(look.colours)}.")
    if tests:
        names = list(dict.fromkeys(test.test for test in tests))
        plain = [name for name in names if f"{name}, blocked on {grouping.block_words}" in names]
        how = "; ".join(name for name in names if name not in plain)
        how += " where there are several" * bool(plain)
        parts.append(f"p values are two-sided and Holm-adjusted ({how}).")
    if any(test.confounded for test in tests):
        parts.append(f"† Confounded with {grouping.block_words}.")
    return " ".join(parts)
