"""Ring width against ring number, in a panel for each place of the main figure."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from swarm_assets.compare.groups import Grouping, Sample
from swarm_assets.compare.measures import find_measure
from swarm_assets.plates.quantities import LengthUnit
from swarm_assets.report.figures import figure
from swarm_assets.report.figures.dots import Look, draw_samples

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Page

MAX_PANELS = 12
MAX_DOTTED_PLATES = 400
_MAX_RINGS = 20


def ring_figure(grouping: Grouping, length_unit: LengthUnit) -> figure.Figure | None:
    look = Look.of(grouping)
    widths = {at: find_measure(f"ring_{at}_width", length_unit) for at in range(1, _MAX_RINGS + 1)}
    drawn = [
        (ring, sample)
        for ring, width in widths.items()
        if width.name in grouping.points.columns
        for sample in grouping.samples(width)
        if sample.n
    ]
    if not drawn or len(look.places) > MAX_PANELS:
        return None
    plates = grouping.points.height <= MAX_DOTTED_PLATES
    return figure.Figure(
        "ring widths",
        "Ring widths by ring",
        "Mean width of each complete ring, numbered outwards from the inoculum."
        f" {look.explain_dots(plates=plates)} Rings that meet the rim or go only part of the way"
        " round are left out.",
        partial(_draw, look, drawn, length_unit, plates),
        [look, length_unit, [(r, look.labels(s)) for r, s in drawn], *(s.points for _, s in drawn)],
    )


def _draw(look: Look, drawn: list[tuple[int, Sample]], unit: str, plates: bool, page: Page) -> None:
    rings, top = drawn[-1][0], 1.08 * max(look.highest(sample) for _, sample in drawn)
    columns = rings * len(look.colours)
    across = max(figure.evenly(len(look.places), min(4, 44 // columns)), 510 // (70 + 30 * columns))
    slot = 0.8 / len(look.colours)
    panels = figure.panels(
        page, len(look.places), across, 2, xlim=(0.4, rings + 0.6), ylim=(0, top)
    )
    for at, (axes, place) in enumerate(zip(panels, look.places, strict=True)):
        axes.set_title(figure.shorten(place, figure.size_pt(axes)[0]), weight="bold")
        axes.set(xticks=range(1, rings + 1), xlabel="Ring")
        axes.set_ylabel("" if at % across else f"Ring width ({unit})")
        placed = [(r + slot * look.offset(s), s) for r, s in drawn if look.labels(s)[0] == place]
        draw_samples(axes, look, placed, slot, joined=True, plates=plates)
    figure.draw_key(page, look.key(bounds=False))
