"""Time-lapse: a growth curve and a kymograph for each dish, or each colony of a dish of several."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from swarm_assets.compare.groups import Grouping, level_order, show_level
from swarm_assets.compare.measures import Measure, find_measure, size_measure
from swarm_assets.compare.study import DOUBTFUL, Study, given
from swarm_assets.house_style.figures import COLOURS, GREY
from swarm_assets.report.figures import figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Page

_MAX_KYMOGRAPHS = 48
_MAX_DOTTED_FRAMES = 600
_KYMOGRAPH_SIZE = (240, 160)
_PHASES = {"lag": "#bbbbbb", "swarming": COLOURS[4], "consolidation": COLOURS[0]}
_ABOUT = ("name", "plate_id", "colony", "time", "cut_short", "status", "accepted")
_OF_COLONY = ["series", "position", "colony"]


def _timed_frames(study: Study) -> tuple[pl.DataFrame, str]:
    """The frames of series with their `time`, and its label: hours, unless some dish has none."""
    usable = study.colonies.filter(pl.col("status") != "failed", pl.col("excluded").is_null())
    frames = usable.filter(pl.len().over("name") > 1)
    timed = frames.select(pl.col("hours").count().over("name") > 1).to_series().all()
    frames = frames.with_columns(time=pl.col("hours" if timed else "step").cast(float))
    return frames.drop_nulls("time"), "Time (h)" if timed else "Frame"


def growth_figure(study: Study, grouping: Grouping) -> figure.Figure | None:
    frames, x_label = _timed_frames(study)
    if frames.is_empty():
        return None
    labels = {
        row["name"]: _label(row, grouping, one_bed=frames["series"].n_unique() == 1)
        for row in frames.filter(pl.col("name").is_first_distinct()).iter_rows(named=True)
    }
    measures = [size_measure(study), find_measure("mean_radius", study.length_unit)]
    frames = frames.select(*_ABOUT, *(measure.name for measure in measures))
    return figure.Figure(
        "growth curves",
        "Growth curves",
        "(a) Size of the colony and (b) mean distance of its edge from the inoculum, one line for"
        " each colony."
        + f" Lines are dashed once it has reached {grouping.limit}: those are lower bounds."
        * frames["cut_short"].any()
        + " Crosses are frames that are flagged and not yet accepted."
        * bool(frames.filter(DOUBTFUL).height),
        partial(_draw_growth, frames, measures, labels, x_label),
        [frames, labels, x_label],
    )


def _label(row: dict[str, Any], grouping: Grouping, *, one_bed: bool) -> str:
    if not grouping.request.by:
        return row["name"].removeprefix(f"{row['series']} ") if one_bed else row["series"]
    values = [(column, row[given(column.name)]) for column in (*grouping.within, grouping.by)]
    return ", ".join(show_level(c, v) for c, v in values if v is not None) or "not in a group"


def _draw_growth(
    frames: pl.DataFrame, measures: list[Measure], labels: dict[str, str], x_label: str, page: Page
) -> None:
    colours = figure.coloured(sorted(set(labels.values()), key=level_order))
    colour = pl.col("name").replace_strict({name: colours[at] for name, at in labels.items()})
    for at, (axes, measure) in enumerate(
        zip(figure.panels(page, 2, 2, 2.3), measures, strict=True)
    ):
        known = frames.with_columns(value=measure.name, colour=colour).drop_nulls("value")
        for curve in known.partition_by("name"):
            _draw_curve(axes, curve, curve["colour"][0])
        plain = known.filter(~DOUBTFUL, frames.height <= _MAX_DOTTED_FRAMES)
        for dots, marker, size in ((plain, "o", 4), (known.filter(DOUBTFUL), "x", 9)):
            tags, tints = figure.dot_tags(dots), dots["colour"].to_list()
            axes.scatter(dots["time"], dots["value"], size, tints, marker=marker, lw=0.6, urls=tags)
        axes.set(xlabel=x_label, ylabel=measure.label, xlim=min(0, *frames["time"]), ylim=0)
        axes.locator_params(nbins=7, steps=[1, 2, 5, 10])
        figure.letter(axes, at)
    figure.draw_key(page, figure.swatches(colours))


def _draw_curve(axes: Axes, frames: pl.DataFrame, colour: str) -> None:
    times, values = frames["time"].to_numpy(), frames["value"].to_numpy()
    rim = [*frames["cut_short"], True].index(True)
    axes.plot(times[:rim], values[:rim], color=colour)
    axes.plot(times[max(rim - 1, 0) :], values[max(rim - 1, 0) :], "--", color=colour, lw=0.7)


def kymographed(study: Study) -> pl.DataFrame:
    """The frames whose profiles `kymograph_figure` needs."""
    frames = _timed_frames(study)[0]
    return frames.filter(pl.col("name").is_first_distinct().cum_sum() <= _MAX_KYMOGRAPHS)


def kymograph_figure(
    study: Study, profiles: pl.DataFrame, phases: pl.DataFrame
) -> figure.Figure | None:
    """`profiles` and `phases` are rows of those tables."""
    (every, x_label), unit = _timed_frames(study), study.length_unit
    bands = profiles.sort("radius_px").group_by("plate_id", "colony")
    frames = (
        kymographed(study)
        .select(*_ABOUT, "series", "position", value=f"mean_radius_{unit}")
        .join(
            bands.agg(radii=f"radius_{unit}", levels="mean_intensity"),
            ["plate_id", "colony"],
            maintain_order="left",
        )
        .drop_nulls("value")
        .filter(pl.len().over("name") > 1)
    )
    if frames.is_empty():
        return None
    phases = phases.filter(x_label != "Frame").sort(*_OF_COLONY, "start_h")
    return figure.Figure(
        "kymographs",
        "Kymographs",
        "Mean grey level at each distance from the inoculum over time, with the contrast stretched"
        " for each colony. The line is its mean radius, dashed where that is a lower bound."
        + " The bar above shows the phases; grey is the lag." * bool(phases.height)
        + f" The first {_MAX_KYMOGRAPHS} are shown." * (every["name"].n_unique() > _MAX_KYMOGRAPHS),
        partial(_draw_kymographs, frames, phases, x_label, unit),
        [frames, phases, x_label, unit],
    )


def _draw_kymographs(
    frames: pl.DataFrame, phases: pl.DataFrame, x_label: str, unit: str, page: Page
) -> None:
    colonies, (width, height) = frames.partition_by("name"), _KYMOGRAPH_SIZE
    for at, (axes, own) in enumerate(
        zip(figure.panels(page, len(colonies), 4, 1.7), colonies, strict=True)
    ):
        times, reach = own["time"].to_numpy(), float(np.median(own["radii"].list.last().to_numpy()))
        radii = np.linspace(reach, 0, height)
        levels = np.array(
            [np.interp(radii, *band) for band in own.select("radii", "levels").rows()]
        )
        # Each moment shows the frame nearest it.
        nearest = np.searchsorted(
            (times[1:] + times[:-1]) / 2, np.linspace(times[0], times[-1], width)
        )
        low, high = np.quantile(levels, [0.02, 0.98])
        grey = 0.08 + 0.88 * (levels[nearest].T - low) / max(high - low, 0.02)
        extent = (times[0], times[-1], 0, reach)
        axes.imshow(
            grey, "gray", vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="none"
        )
        _draw_curve(axes, own, COLOURS[1])
        for phase in phases.join(own.head(1), _OF_COLONY, "semi").iter_rows(named=True):
            span = np.clip([phase["start_h"], phase["end_h"]], times[0], times[-1])
            axes.plot(
                span,
                [1.05 * reach] * 2,
                _PHASES[phase["kind"]],
                lw=3.5,
                solid_capstyle="butt",
                clip_on=False,
            )
        axes.set(xlim=extent[:2], ylim=extent[2:], xlabel=x_label)
        axes.set_ylabel("" if at % 4 else f"Radius ({unit})")
        axes.set_title(figure.shorten(own["name"][0], 110), size=6.5, color=GREY, pad=9)
    figure.draw_key(
        page, figure.swatches({k: c for k, c in _PHASES.items() if k in phases["kind"]})
    )
