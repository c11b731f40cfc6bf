"""Ring width against ring number, in a panel for each place of the main figure."""

from collections import defaultdict

from swarm_assets.compare.groups import Grouping
from swarm_assets.compare.measures import find_measure
from swarm_assets.report.figures.dots import Look, draw_sample, highest
from swarm_assets.report.figures.svg import PAGE_WIDTH, Axes, Canvas, Figure, evenly, shorten, ticks

MAX_PANELS = 12
_MAX_RINGS = 20
_MAX_DOTTED_PLATES = 400


def ring_figure(grouping: Grouping, length_unit: str) -> Figure | None:
    look, canvas = Look.of(grouping), Canvas()
    most = max(point.plate["ring_count"] for point in grouping.points)
    by_ring = {
        ring: [
            group.sample(find_measure(f"ring_{ring}_width", length_unit))
            for group in grouping.groups
        ]
        for ring in range(1, min(most, _MAX_RINGS) + 1)
    }
    drawn = [(ring, sample) for ring, samples in by_ring.items() for sample in samples if sample.n]
    if not drawn or len(look.places) > MAX_PANELS:
        return None
    rings = max(ring for ring, _ in drawn)
    values = ticks(0, max(highest(sample) for _, sample in drawn))
    order = list(look.colours)
    across = evenly(len(look.places), min(4, 44 // (rings * len(order))))
    width = min(PAGE_WIDTH / across, 70 + 30 * rings * len(order))
    dots = len(grouping.points) <= _MAX_DOTTED_PLATES
    end = 0.0
    for number, place in enumerate(look.places):
        row, column = divmod(number, across)
        left = (PAGE_WIDTH - across * width) / 2 + column * width + 32
        axes = Axes(
            canvas, left, 16 + row * 142, width - 38, 96, (0.4, rings + 0.6), (0, values[-1])
        )
        axes.y_axis(values, "" if column else f"Ring width ({length_unit})")
        title = shorten(place, axes.width)
        canvas.text(left + axes.width / 2, axes.top - 6, title, "middle", font_weight="bold")
        slot = min(0.8 * axes.width / (rings + 0.2) / len(order), 20)
        placed = [
            (axes.x(ring) + slot * (order.index(look.labels(s)[1]) - (len(order) - 1) / 2), s)
            for ring, s in drawn
            if look.labels(s)[0] == place
        ]
        curves = defaultdict(list)
        for x, sample in placed:
            curves[look.labels(sample)[1]].append((x, axes.y(sample.mean or 0)))
        for label, curve in curves.items():
            canvas.line(curve, look.colours[label], 0.8, stroke_opacity=0.55)
        for x, sample in placed:
            draw_sample(axes, look, sample, x, 0.42 * slot, dots=dots)
        end = axes.x_axis([(ring, str(ring)) for ring in range(1, rings + 1)], "Ring")
    title = "Ring widths by ring"
    caption = (
        "Mean width of each complete ring, numbered outwards from the inoculum. "
        + ("Each dot is one plate; black lines are mean ± SD." if dots else "Mean ± SD of plates.")
        + " Rings that meet the rim or go only part of the way round are left out."
    )
    height = look.draw_key(canvas, end, bounds=False, shapes=dots)
    return Figure("ring widths", title, caption, canvas.svg(height, title))
