"""Plates as dots with their mean and SD, and the key that says what a dot's look means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.compare.groups import (
    Group,
    Grouping,
    Point,
    Sample,
    level_order,
    show_level,
)
from swarm_assets.report.figures.svg import (
    COLOURS,
    GREY,
    INK,
    PAGE_WIDTH,
    SWATCH,
    Axes,
    Canvas,
    shorten,
    text_width,
)
from swarm_assets.sheets.cells import natural_order

_MAX_SWARMED = 60
_MAX_NAMED = 2000


@dataclass(frozen=True)
class Look:
    """How a grouping is drawn: each group has a `place` along x and a `colour`, both by label.

    Doses go along x, with a colour for each stratum. Other groups get the colours, side by side
    within each stratum.
    """

    grouping: Grouping
    places: list[str]
    colours: dict[str, str]
    shapes: dict[str, int]

    @classmethod
    def of(cls, grouping: Grouping) -> "Look":
        levels = sorted({group.level for group in grouping.groups}, key=level_order)
        shown = [show_level(grouping.by, level) for level in levels]
        strata = list(dict.fromkeys(grouping.show_stratum(g.stratum) for g in grouping.groups))
        places, coloured = (shown, strata) if grouping.by.numeric else (strata, shown)
        colours = {label: COLOURS[at % len(COLOURS)] for at, label in enumerate(coloured)}
        blocks = sorted({p.block[0] for p in grouping.points if p.block}, key=natural_order)
        shapes = {str(block): at for at, block in enumerate(blocks)}
        return cls(grouping, places, colours, shapes if 1 < len(shapes) <= SWATCH else {})

    def labels(self, group: Group) -> tuple[str, str]:
        """The group's place and its colour's label."""
        level = show_level(self.grouping.by, group.level)
        stratum = self.grouping.show_stratum(group.stratum)
        return (level, stratum) if self.grouping.by.numeric else (stratum, level)

    def colour(self, group: Group) -> str:
        return self.colours[self.labels(group)[1]]

    def shape(self, point: Point) -> int:
        return self.shapes[str(point.block[0])] if self.shapes else 0

    @property
    def dot_radius(self) -> float:
        most = max(len(group.points) for group in self.grouping.groups)
        return 2.3 if most <= 20 else 1.6 if most <= 100 else 1.0

    def draw_key(self, canvas: Canvas, top: float, *, bounds: bool, shapes: bool = True) -> float:
        """Returns the y at which the key ends."""
        items = [(label, colour, SWATCH, False) for label, colour in self.colours.items()]
        items = items if 1 < len(items) <= len(COLOURS) else []
        for block, shape in self.shapes.items() if shapes else ():
            column = self.grouping.blocks[0]
            shown = column.show(float(block)) if column.numeric else block
            items.append((f"{column.words} {shown}", GREY, shape, False))
        if bounds:
            items.append(("at the rim: a lower bound", GREY, 0, True))
        return draw_key(canvas, top, items)


def draw_key(canvas: Canvas, top: float, items: Sequence[tuple[str, str, int, bool]]) -> float:
    """Centred rows of (label, colour, shape, hollow). Returns the y at which they end."""
    labels = [shorten(label, 170) for label, *_ in items]
    widths = [text_width(label) + 20 for label in labels]
    start = 0
    while start < len(items):
        end = start + int(np.searchsorted(np.cumsum(widths[start:]), PAGE_WIDTH))
        top += 11
        x = (PAGE_WIDTH - sum(widths[start:end])) / 2 + 8
        for at in range(start, end):
            _, colour, shape, hollow = items[at]
            canvas.marker((x, top - 2.5), colour, radius=2.4, shape=shape, hollow=hollow)
            canvas.text(x + 6.5, top, labels[at])
            x += widths[at]
        start = end
    return top + 4


def draw_sample(
    axes: Axes, look: Look, sample: Sample, x: float, half_width: float, *, dots: bool = True
) -> None:
    """At canvas `x`: every plate, and over them the mean with one SD either side."""
    if sample.mean is None:
        return
    canvas, colour = axes.canvas, look.colour(sample)
    radius = min(look.dot_radius, max(1.0, half_width / 2))
    heights = np.array([axes.y(value) for value in sample.values.tolist()])
    named = len(look.grouping.points) <= _MAX_NAMED
    offsets = _spread(heights, 2 * radius, half_width).tolist()
    placed = zip(sample.points, offsets, heights.tolist(), strict=True)
    for point, offset, y in placed if dots else ():
        canvas.marker(
            (x + offset, y),
            colour,
            radius=radius,
            shape=look.shape(point),
            hollow=point.is_bound(sample.measure),
            title=f"{point.dish.name}: {point.value(sample.measure):.4g}" if named else "",
        )
    ink, bar, y = INK if dots else colour, min(max(half_width, 2.5), 9), axes.y(sample.mean)
    canvas.line([(x - bar, y), (x + bar, y)], ink, 0.8)
    if sample.sd:
        low, high = axes.y(sample.mean - sample.sd), axes.y(sample.mean + sample.sd)
        canvas.line([(x, min(low, axes.bottom)), (x, high)], ink, 0.5)
        for end in [high, low] if low <= axes.bottom else [high]:
            canvas.line([(x - bar / 3, end), (x + bar / 3, end)], ink, 0.5)


def highest(sample: Sample) -> float:
    """The top of what `draw_sample` draws."""
    return max(sample.values.max(initial=0), (sample.mean or 0) + (sample.sd or 0))


def _spread(heights: FloatArray, diameter: float, half_width: float) -> FloatArray:
    """Sideways offsets that keep dots apart, as far as the width allows."""
    if len(heights) > _MAX_SWARMED:
        return (np.arange(len(heights)) * 0.6180339887 % 1 * 2 - 1) * half_width
    offsets = np.zeros(len(heights))
    order = np.argsort(heights, kind="stable")
    for rank, dot in enumerate(order):
        near = order[:rank][heights[dot] - heights[order[:rank]] < diameter]
        clear = np.sqrt(diameter**2 - (heights[dot] - heights[near]) ** 2)
        options = np.concatenate([[0], offsets[near] + clear, offsets[near] - clear])
        free = (np.abs(options[:, None] - offsets[near]) >= clear - 1e-6).all(axis=1)
        offsets[dot] = min(options[free], key=abs)
    return offsets * min(1, half_width / max(np.abs(offsets).max(), 1e-9))
