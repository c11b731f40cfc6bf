"""A SuperPlot: plates small, their repeats' means large, and mean ± SD."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from swarm_assets.arrays import FloatArray
from swarm_assets.compare.groups import Group, Grouping, Sample, level_order, show_level
from swarm_assets.compare.wording import mean_and_sd
from swarm_assets.house_style.figures import GREY, INK
from swarm_assets.report.figures.figure import coloured, dot_tags, size_pt, swatches

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "o^sDvP"
_MAX_SWARMED = 60
_MEAN_PT = 5.4


@dataclass(frozen=True)
class Look:
    """How a grouping is drawn: each group has a `place` along x and a `colour`, both by label.

    Doses go along x, with a colour for each stratum. Other groups get the colours, side by side
    within each stratum. `markers` has the shape of each repeat, if there are few enough.
    """

    grouping: Grouping = field(repr=False)
    places: list[str]
    colours: dict[str, str]
    markers: dict[str, str]

    @classmethod
    def of(cls, grouping: Grouping) -> Look:
        levels = sorted({group.level for group in grouping.groups}, key=level_order)
        shown = [show_level(grouping.by, level) for level in levels]
        strata = list(dict.fromkeys(grouping.show_stratum(g.stratum) for g in grouping.groups))
        places, labels = (shown, strata) if grouping.by.numeric else (strata, shown)
        repeats = grouping.repeats if 1 < len(grouping.repeats) <= len(_MARKERS) else []
        return cls(grouping, places, coloured(labels), dict(zip(repeats, _MARKERS, strict=False)))

    def labels(self, group: Group) -> tuple[str, str]:
        """The group's place and its colour's label."""
        level = show_level(self.grouping.by, group.level)
        stratum = self.grouping.show_stratum(group.stratum)
        return (level, stratum) if self.grouping.by.numeric else (stratum, level)

    def colour(self, group: Group) -> str:
        return self.colours[self.labels(group)[1]]

    def offset(self, group: Group) -> float:
        """How many slots the group stands from the middle of its place."""
        return list(self.colours).index(self.labels(group)[1]) - (len(self.colours) - 1) / 2

    def summary(self, sample: Sample) -> tuple[float, float]:
        """Mean and SD, of what counts as n."""
        values = sample.repeat_means.values() if self.grouping.by_repeats else sample.values
        mean, sd = mean_and_sd(values)
        return mean or 0, sd or 0

    def highest(self, sample: Sample) -> float:
        return max(sample.values.max(initial=0), sum(self.summary(sample)))

    def key(self, *, bounds: bool, shapes: bool = True) -> dict[str, dict[str, Any]]:
        items = swatches(self.colours)
        if shapes:
            words = self.grouping.block_words
            for name, marker in self.markers.items():
                label = name if words.lower() in name.lower() else f"{words} {name}"
                items[label] = {"marker": marker, "color": GREY}
        if bounds:
            label = f"at {self.grouping.limit}: a lower bound"
            items[label] = {"marker": "o", "color": GREY, "mfc": "white"}
        return items

    def explain_dots(self, *, plates: bool = True) -> str:
        grouping = self.grouping
        if not grouping.by_repeats:
            return f"Each dot is one {grouping.subject}. " * plates + "Black lines are mean ± SD."
        return f"Small dots are {grouping.subjects}. " * plates + (
            f"Large dots are the means of each {grouping.block_words}, and black lines their"
            " mean ± SD."
        )


def draw_samples(
    axes: Axes,
    look: Look,
    placed: Sequence[tuple[float, Sample]],
    slot: float,
    *,
    joined: bool,
    plates: bool = True,
) -> None:
    """Each sample at its x, in a column `slot` wide. The axes' limits are set.

    If `joined`, a line runs through the means of each colour.
    """
    placed = [(x, sample) for x, sample in placed if sample.n]
    if not placed:
        axes.text(0.5, 0.5, "No value", ha="center", transform=axes.transAxes)
        return
    by_repeats = look.grouping.by_repeats
    x_pt, y_pt = np.divide(size_pt(axes), (np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())))
    half_pt = min(0.42 * slot * x_pt, 22)

    # Where there is room, the repeats stand beside the plates, so that they hide none.
    aside_pt = half_pt / 2 * (by_repeats and plates and half_pt > 7)

    def swarm(rows: Iterable[pl.DataFrame], dot_pt: float, shift_pt: float) -> pl.DataFrame:
        parts = []
        for points, (x, sample) in zip(rows, placed, strict=True):
            offsets_pt = _spread(
                points["value"].to_numpy() * y_pt, dot_pt, half_pt - 1.4 * aside_pt
            )
            about = {"colour": pl.lit(look.colour(sample)), "place": pl.lit(look.labels(sample)[0])}
            parts.append(points.with_columns(x=x + (shift_pt + offsets_pt) / x_pt, **about))
        return pl.concat(parts)

    if plates:
        most = max(sample.n for _, sample in placed)
        dot_pt = min(2.8 if by_repeats else 4.4, 4.4 if most <= 20 else 3 if most <= 100 else 2)
        dots = swarm((sample.points for _, sample in placed), dot_pt, -1.4 * aside_pt)
        _scatter(axes, look, dots, dot_pt, alpha=0.65 if by_repeats else 1)
    if by_repeats:
        dot_pt = float(np.clip(1.1 * half_pt, 3.8, _MEAN_PT))
        each = (
            s.points.group_by("repeat").agg(pl.mean("value"), pl.any("bound")) for _, s in placed
        )
        means = swarm((rows.sort("repeat") for rows in each), dot_pt, 0.6 * aside_pt)
        _scatter(axes, look, means, dot_pt, alpha=1)
    # Of two groups, a line shows the own effect of each repeat, or else of each dish or pair.
    if len(look.colours) == 2 and not joined and (by_repeats or look.grouping.pair_words):
        ends, unit = (means, "repeat") if by_repeats else (dots, "pair")
        ends = ends.group_by("place", unit, "colour", maintain_order=True).agg(
            pl.mean("x", "value")
        )
        for line in ends.partition_by("place", unit):
            axes.plot(line["x"], line["value"], color=GREY, lw=0.4, alpha=0.6, zorder=1)

    xs = np.array([x for x, _ in placed]) + 0.6 * aside_pt / x_pt
    middles, sds = np.transpose([look.summary(sample) for _, sample in placed])
    bar = np.clip(half_pt - 0.7 * aside_pt, 2.5, 10) / x_pt
    axes.hlines(middles, xs - bar, xs + bar, INK, lw=0.8, zorder=2.5)
    axes.errorbar(
        xs,
        middles,
        np.where(sds, sds, np.nan),
        fmt="none",
        ecolor=INK,
        lw=0.5,
        capsize=min(bar * x_pt / 3, 2.5),
        capthick=0.5,
        zorder=2.5,
    )
    for label, colour in look.colours.items() if joined else ():
        own = [look.labels(sample)[1] == label for _, sample in placed]
        axes.plot(xs[own], middles[own], color=colour, alpha=0.55, zorder=1)


def _scatter(axes: Axes, look: Look, dots: pl.DataFrame, dot_pt: float, *, alpha: float) -> None:
    """A lower bound is hollow. Plates carry their names; the means of repeats have dark edges."""
    are_plates = "plate_id" in dots.columns
    shapes = dots.with_columns(shape=pl.col("repeat") * bool(look.markers))
    for (shape,), part in sorted(shapes.partition_by("shape", as_dict=True).items()):
        bound, colours = part["bound"].to_numpy(), part["colour"].to_list()
        axes.scatter(
            part["x"],
            part["value"],
            (dot_pt * (0.8 if _MARKERS[shape] in "sD" else 0.92)) ** 2,
            marker=_MARKERS[shape],
            facecolors=np.where(bound, "white", colours),
            edgecolors=np.where(bound | are_plates, colours, INK).tolist(),
            linewidths=np.where(bound, 0.15 * dot_pt, 0 if are_plates else 0.4).tolist(),
            alpha=alpha,
            urls=dot_tags(part) if are_plates else None,
            clip_on=False,
            zorder=2 if are_plates else 3,
        )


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
    offsets -= (offsets.max() + offsets.min()) / 2
    return offsets * min(1, half_width / max(np.abs(offsets).max(), 1e-9))
