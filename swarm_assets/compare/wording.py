"""A comparison's numbers as the text that the terminal and the report both show."""

import math
from dataclasses import dataclass

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.contrasts import Contrast
from swarm_assets.compare.groups import Grouping
from swarm_assets.compare.measures import Measure


@dataclass(frozen=True)
class TextTable:
    """The first `labels` columns are words and the rest numbers. Rows refer to `notes` by mark."""

    header: list[str]
    rows: list[list[str]]
    labels: int
    notes: list[str]


def show_number(value: float | None, like: float | None = None) -> str:
    """To three figures, or to the decimals that give `like` three."""
    if value is None:
        return "–"
    size = abs(like or value) or 1
    text = f"{value:.{min(8, max(0, 2 - math.floor(math.log10(size))))}f}"
    return text.replace("-", "−" if float(text) else "")


def show_p(p: float | None) -> str:
    if p is None:
        return "–"
    # Near 0.05, two figures would round some values across it.
    return (
        f"{p:.1e}".replace("e-0", "e-") if p < 0.001 else f"{p:.{3 if 0.045 < p < 0.055 else 2}g}"
    )


def summary_table(comparison: Comparison, measure: Measure) -> TextTable:
    grouping, samples = comparison.grouping, comparison.samples[measure]
    like = max((abs(sample.mean or 0) for sample in samples), default=None)
    bounded = any(sample.lower_bounds for sample in samples)
    header = [*(column.words for column in (*grouping.within, grouping.by)), "n (plates)"]
    header += [f"n ({column.words})" for column in grouping.blocks[:1]]
    rows = [
        [
            *(column.show(value) for column, value in zip(grouping.within, s.stratum, strict=True)),
            grouping.by.show(s.level),
            str(s.n),
            *([str(s.biological_n or 0)] if grouping.blocks else []),
            ("≥ " if s.lower_bounds else "") + show_number(s.mean, like),
            show_number(s.sd, like),
            *([str(s.lower_bounds)] if bounded else []),
        ]
        for s in samples
    ]
    header += ["mean", "SD", *(["at rim"] if bounded else [])]
    return TextTable(header, rows, len(grouping.within) + 1, [])


def contrast_table(comparison: Comparison, measure: Measure) -> TextTable:
    grouping, contrasts = comparison.grouping, comparison.contrasts[measure]
    sizes = [abs(c.estimate.value) for c in contrasts if c.estimate and c.kind == "difference"]
    marks: dict[str, int] = {}
    rows = []
    for contrast in contrasts:
        fit = contrast.estimate
        cells = ["–"] * 5
        if fit:
            like = max(sizes) if contrast.kind == "difference" else max(-fit.low, fit.high)
            sign = {"at least": "≥ ", "at most": "≤ "}.get(contrast.bound, "")
            symbol = "r" if contrast.kind == "trend" else "dz" if "paired" in contrast.test else "g"
            cells = [
                sign + show_number(fit.value, like),
                f"{show_number(fit.low, like)} to {show_number(fit.high, like)}",
                f"{symbol} {show_number(fit.effect_size, max(1, abs(fit.effect_size)))}",
                show_p(fit.p),
                show_p(contrast.p_adjusted),
            ]
        notes = [f"{contrast.test[0].upper()}{contrast.test[1:]}."] if fit else []
        own = [marks.setdefault(note, len(marks) + 1) for note in notes + contrast.notes]
        stratum = [grouping.show_stratum(contrast.samples[0].stratum)] if grouping.within else []
        rows.append([*stratum, _name(grouping, contrast), *cells, ",".join(map(str, sorted(own)))])
    header = [", ".join(column.words for column in grouping.within)] if grouping.within else []
    header += ["test of", "estimate", "95% CI", "effect", "p", "Holm p", "notes"]
    notes = [f"{mark}. {note}" for note, mark in marks.items()]
    return TextTable(header, rows, len(header) - 6, notes)


def slope_unit(grouping: Grouping) -> str:
    return "step" if grouping.request.trend == "steps" else grouping.by.unit or "unit"


def _name(grouping: Grouping, contrast: Contrast) -> str:
    if contrast.kind == "trend":
        return f"trend per {slope_unit(grouping)}"
    return " − ".join(grouping.by.show(sample.level) for sample in contrast.samples[::-1])
