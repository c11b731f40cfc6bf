"""Colony radius by direction, as the plates lay in the picture."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from swarm_assets.compare.groups import Grouping
from swarm_assets.house_style.figures import GREY
from swarm_assets.plates.quantities import LengthUnit
from swarm_assets.report.figures import figure
from swarm_assets.report.figures.dots import Look
from swarm_assets.report.figures.rings import MAX_DOTTED_PLATES, MAX_PANELS

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Page


def sector_figure(
    grouping: Grouping, sectors: pl.DataFrame, unit: LengthUnit
) -> figure.Figure | None:
    """`sectors` are rows of that table."""
    look = Look.of(grouping)
    rows = (
        grouping.points.select("group", "plate_id", "colony")
        .join(sectors, ["plate_id", "colony"])
        .select(
            "group",
            "plate_id",
            "colony",
            "direction_deg",
            "reached_rim",
            radius=f"mean_radius_{unit}",
        )
        .drop_nulls("radius")
        .sort("group", "plate_id", "colony", "direction_deg")
    )
    if not rows["radius"].max() or len(look.places) > MAX_PANELS:
        return None
    outlined = grouping.points.height <= MAX_DOTTED_PLATES
    return figure.Figure(
        "sectors",
        "Radius by direction",
        f"Distance from the inoculum to the colony's edge, in {unit}, in eight sectors as the"
        " plates lay in the picture. Thick lines are group means"
        + (f"; thin lines are {grouping.subjects}." if outlined else ".")
        + " Open dots mark sectors in which a colony reached the rim." * rows["reached_rim"].any(),
        partial(_draw, look, rows, outlined),
        [look, list(map(look.labels, grouping.groups)), rows],
    )


def _draw(look: Look, rows: pl.DataFrame, outlined: bool, page: Page) -> None:
    from matplotlib.ticker import MaxNLocator

    found = figure.panels(page, len(look.places), 4, 1.8, projection="polar", theta_direction=-1)
    panels = dict(zip(look.places, found, strict=True))
    for (at,), part in rows.partition_by("group", as_dict=True).items():
        group = look.grouping.groups[at]
        axes, colour = panels[look.labels(group)[0]], look.colour(group)
        outlines = part.partition_by("plate_id", "colony") if outlined else []
        mean = part.group_by("direction_deg").agg(pl.mean("radius"), pl.any("reached_rim"))
        mean = mean.sort("direction_deg")
        for line, width, alpha in [*((each, 0.4, 0.45) for each in outlines), (mean, 1.2, 1)]:
            degrees, radii = (
                line.select("direction_deg", "radius").to_numpy()[[*range(len(line)), 0]].T
            )
            axes.plot(np.radians(degrees), radii, color=colour, lw=width, alpha=alpha)
        faces = np.where(mean["reached_rim"], "white", colour)
        axes.scatter(np.radians(degrees[:-1]), radii[:-1], 10, faces, ec=colour, lw=0.6, zorder=3)
    for place, axes in panels.items():
        axes.set_title(figure.shorten(place, 120), weight="bold")
        axes.set(
            ylim=(0, 1.08 * rows["radius"].to_numpy().max()), xticks=np.radians([0, 90, 180, 270])
        )
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], prune="lower"))
        axes.tick_params(labelsize=6, labelcolor=GREY, pad=-2)
        axes.spines["polar"].set_visible(False)
    figure.draw_key(page, look.key(bounds=rows["reached_rim"].any(), shapes=False))
