"""Time-lapse: a growth curve and a kymograph for each dish."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.compare.groups import Grouping, level_order, show_level
from swarm_assets.compare.measures import Measure, find_measure
from swarm_assets.compare.study import Dish, Row
from swarm_assets.report.figures.dots import draw_key
from swarm_assets.report.figures.svg import (
    COLOURS,
    PAGE_WIDTH,
    SWATCH,
    Axes,
    Canvas,
    Figure,
    data_uri,
    shorten,
    text_width,
    ticks,
)

MAX_KYMOGRAPHS = 48
_MAX_DOTTED_FRAMES = 600
_KYMOGRAPH_SIZE = (240, 160)
_FRONT = COLOURS[1]
_PHASES = {"lag": "#bbbbbb", "swarming": COLOURS[4], "consolidation": COLOURS[0]}

Profile = tuple[Sequence[float], Sequence[float]]
"""Radii in pixels, and the mean grey level at each."""


def _frames(dish: Dish, clock: str) -> list[Row]:
    usable = (f for f in dish.frames if f["status"] != "failed" and f["excluded"] is None)
    return [frame for frame in usable if frame[clock] is not None]


def _clock(dishes: Sequence[Dish]) -> tuple[str, str]:
    """The column for x, and its label: hours, unless some dish has none."""
    timed = all(len(_frames(dish, "hours")) > 1 for dish in dishes)
    return ("hours", "Time (h)") if timed else ("step", "Frame")


def _labels(dishes: Sequence[Dish], grouping: Grouping) -> dict[Dish, str]:
    if not grouping.request.by:
        one_bed = len({dish.frames[0]["series"] for dish in dishes}) == 1
        return {
            d: f"dish {d.frames[0]['position']}" if one_bed else d.frames[0]["series"]
            for d in dishes
        }
    columns = (*grouping.within, grouping.by)
    return {
        dish: ", ".join(
            show_level(c, dish.conditions[c.name]) for c in columns if c.name in dish.conditions
        )
        or "not in a group"
        for dish in dishes
    }


def growth_figure(dishes: Sequence[Dish], grouping: Grouping, length_unit: str) -> Figure | None:
    canvas, (clock, x_label) = Canvas(), _clock(dishes)
    labels = _labels(dishes, grouping)
    kinds = sorted(set(labels.values()), key=level_order)
    colours = {label: COLOURS[at % len(COLOURS)] for at, label in enumerate(kinds)}
    frames = [frame for dish in dishes for frame in _frames(dish, clock)]
    if not frames:
        return None
    times = ticks(min(0, *(frame[clock] for frame in frames)), max(f[clock] for f in frames))
    names = ("colony_area" if length_unit == "cm" else "coverage", "mean_radius")
    for column, measure in enumerate(find_measure(name, length_unit) for name in names):
        values = ticks(0, max(frame[measure.name] or 0 for frame in frames))
        left = column * PAGE_WIDTH / 2
        canvas.letter(left + 1, 10, column)
        axes = Axes(canvas, left + 36, 16, 208, 128, (times[0], times[-1]), (0, values[-1]))
        axes.y_axis(values, measure.label)
        for dish in dishes:
            dots = len(frames) <= _MAX_DOTTED_FRAMES
            _curve(axes, dish, clock, measure, colours[labels[dish]], dots=dots)
        end = axes.numbered_x_axis(x_label)
    key = [(label, colour, SWATCH, False) for label, colour in colours.items()]
    height = draw_key(canvas, end, key if 1 < len(key) <= len(COLOURS) else [])
    title = "Growth curves"
    caption = (
        "(a) Size of the colony and (b) mean distance of its edge from the inoculum, one line for"
        " each dish. Lines are dashed once the colony has reached the rim: those are lower bounds."
    )
    return Figure("growth curves", title, caption, canvas.svg(height, title))


def _curve(
    axes: Axes, dish: Dish, clock: str, measure: Measure, colour: str, *, dots: bool
) -> None:
    frames = [frame for frame in _frames(dish, clock) if frame[measure.name] is not None]
    points = [(axes.x(frame[clock]), axes.y(frame[measure.name])) for frame in frames]
    rim = next((at for at, frame in enumerate(frames) if frame["reached_rim"]), len(frames))
    axes.canvas.line(points[:rim], colour, 0.9)
    axes.canvas.line(points[max(rim - 1, 0) :], colour, 0.7, stroke_dasharray="2 1.5")
    for frame, point in zip(frames, points, strict=True) if dots else ():
        title = f"{dish.name}: {frame[measure.name]:.4g}"
        axes.canvas.marker(point, colour, radius=1.2, hollow=frame["reached_rim"], title=title)


def kymograph_figure(
    dishes: Sequence[Dish], profiles: Mapping[str, Profile], phases: Sequence[Row], length_unit: str
) -> Figure | None:
    """`profiles` is by `plate_id`, and `phases` are rows of that table."""
    canvas, drawn, end = Canvas(), 0, 0.0
    for dish in dishes[:MAX_KYMOGRAPHS]:
        clock, x_label = _clock([dish])
        frames = [frame for frame in _frames(dish, clock) if frame["plate_id"] in profiles]
        if len(frames) < 2:
            continue
        row, column = divmod(drawn, 4)
        drawn += 1
        unit = length_unit if frames[-1]["px_per_cm"] else "px"
        px_per_unit = frames[-1]["px_per_cm"] if unit == "cm" else 1
        times = np.array([frame[clock] for frame in frames], dtype=float)
        uri, reach_px = _kymograph(times, [profiles[frame["plate_id"]] for frame in frames])
        reach, left = reach_px / px_per_unit, 29 + column * PAGE_WIDTH / 4
        axes = Axes(canvas, left, 20 + row * 126, 94, 76, (times[0], times[-1]), (0, reach))
        canvas.image(left, axes.top, axes.width, axes.height, uri)
        title = shorten(dish.name, 112, 6.5)
        x = min(left + axes.width / 2, left + axes.width + 3 - text_width(title, 6.5) / 2)
        canvas.text(x, axes.top - 9, title, "middle", font_size=6.5)
        axes.y_axis(
            [v for v in ticks(0, reach) if v <= reach], "" if column else f"Radius ({unit})"
        )
        end = axes.numbered_x_axis(x_label)
        _curve(axes, dish, clock, find_measure("mean_radius", unit), _FRONT, dots=False)
        place = (frames[0]["series"], frames[0]["position"])
        for phase in phases if clock == "hours" else ():
            if (phase["series"], phase["position"]) == place:
                span = np.clip([phase["start_h"], phase["end_h"]], times[0], times[-1])
                canvas.line(
                    [(axes.x(t), axes.top - 3.5) for t in span], _PHASES[phase["kind"]], 3.5
                )
    if not drawn:
        return None
    kinds = {phase["kind"] for phase in phases}
    key = [(kind, colour, SWATCH, False) for kind, colour in _PHASES.items() if kind in kinds]
    title = "Kymographs"
    caption = (
        "Mean grey level at each distance from the inoculum over time, with the contrast stretched"
        " for each dish. The line is the colony's mean radius, dashed once it has reached the rim."
        + " The bar above shows the phases." * bool(phases)
        + f" The first {MAX_KYMOGRAPHS} dishes are shown." * (len(dishes) > MAX_KYMOGRAPHS)
    )
    return Figure("kymographs", title, caption, canvas.svg(draw_key(canvas, end, key), title))


def _kymograph(times: FloatArray, profiles: list[Profile]) -> tuple[str, float]:
    """The picture, in which each moment shows the frame nearest it, and its reach in pixels."""
    width, height = _KYMOGRAPH_SIZE
    reach_px = float(np.median([radii[-1] for radii, _ in profiles]))
    levels = np.array([np.interp(np.linspace(reach_px, 0, height), *p) for p in profiles])
    middles = [(earlier + later) / 2 for earlier, later in pairwise(times)]
    picture = levels[np.searchsorted(middles, np.linspace(times[0], times[-1], width))].T
    low, high = np.quantile(levels, [0.02, 0.98])
    grey = np.clip(20 + 225 * (picture - low) / max(high - low, 0.02), 0, 255).astype(np.uint8)
    return data_uri(cv2.imencode(".png", grey)[1].tobytes(), "image/png"), reach_px
