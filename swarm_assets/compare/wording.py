"""A comparison's numbers as the text that the terminal, the report and the review page show."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.contrasts import Contrast
from swarm_assets.compare.estimates import Estimate
from swarm_assets.compare.groups import Grouping
from swarm_assets.compare.measures import Measure, find_measure
from swarm_assets.compare.numbers import show_number, show_p
from swarm_assets.compare.study import Study
from swarm_assets.measuring.samples import list_by_kind

_MAX_REPEATS_SHOWN = 6
_NAMED_AT_MOST = 200
_KINETICS = ("lag", "speed", "period", "swarming", "consolidation", "time_to_cover")


@dataclass(frozen=True)
class TextTable:
    """The first `labels` columns are words and the rest numbers. Rows refer to `notes` by mark."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int
    notes: list[str] = field(default_factory=list)


def mean_and_sd(values: Iterable[float]) -> tuple[float | None, float | None]:
    known = np.fromiter(values, float)
    mean = float(known.mean()) if known.size else None
    return mean, float(known.std(ddof=1)) if known.size > 1 else None


def measure_tables(comparison: Comparison, measure: Measure) -> list[TextTable]:
    """The groups, then each repeat's own effect, and then the tests."""
    grouping, contrasts = comparison.grouping, comparison.contrasts[measure]
    tables = [_summary_table(comparison, measure)]
    if grouping.by_repeats and len(grouping.repeats) <= _MAX_REPEATS_SHOWN:
        tables.append(_repeat_table(grouping, [each for each in contrasts if each.each_repeat]))
    return [table for table in [*tables, _contrast_table(grouping, contrasts)] if table.rows]


def left_out_lines(comparison: Comparison) -> list[str]:
    return list_by_kind(comparison.left_out(*comparison.samples), _NAMED_AT_MOST)


def kinetics_table(study: Study) -> TextTable | None:
    measures = [find_measure(name, study.length_unit) for name in _KINETICS]
    fits = study.colonies.filter(pl.col("frames").is_not_null(), pl.col("name").is_last_distinct())
    marks, notes = _marked(
        [*(text or "").split("; "), "rests on flagged frames that nobody has accepted" * doubtful]
        for text, doubtful in fits.select("notes", "doubtful_series").rows()
    )
    rows = [
        [name, *map(show_number, numbers), mark]
        for (name, *numbers), mark in zip(
            fits.select("name", *(measure.name for measure in measures)).rows(), marks, strict=True
        )
    ]
    header = ["Dish", *(measure.label for measure in measures), "notes"]
    return TextTable("Kinetics", header, rows, 1, notes) if rows else None


def show_effect(estimate: Estimate, like: float | None = None) -> str:
    value = show_number(estimate.value, like)
    return value if estimate.p is None else f"{value} ({_interval(estimate, like)})"


def contrast_name(grouping: Grouping, contrast: Contrast) -> str:
    if contrast.kind == "trend":
        by_step = grouping.request.trend == "steps"
        return f"trend per {'step' if by_step else grouping.by.unit or 'unit'}"
    return " − ".join(grouping.by.show(sample.level) for sample in contrast.samples[::-1])


def _summary_table(comparison: Comparison, measure: Measure) -> TextTable:
    grouping, samples = comparison.grouping, comparison.samples[measure]
    like = max((abs(sample.values.mean()) for sample in samples if sample.n), default=None)
    bounded = any(sample.lower_bounds for sample in samples)
    columns = (*grouping.within, grouping.by)
    rows = []
    for sample in samples:
        row = [c.show(v) for c, v in zip(columns, (*sample.stratum, sample.level), strict=True)]
        sign = "≥ " if sample.lower_bounds and not measure.relative else ""
        for values in [
            list(sample.values),
            *[list(sample.repeat_means.values())] * grouping.by_repeats,
        ]:
            mean, sd = mean_and_sd(values)
            row += [str(len(values)), sign + show_number(mean, like), show_number(sd, like)]
        rows.append(row + [str(sample.lower_bounds)] * bounded)
    header = [column.words for column in columns]
    for unit in [grouping.subjects, *[grouping.block_words] * grouping.by_repeats]:
        header += [f"n ({unit})", "mean", "SD"]
    title = ", ".join(filter(None, [measure.label, grouping.request.by and grouping.request.name]))
    return TextTable(title, header + ["lower bounds"] * bounded, rows, len(columns))


def _repeat_table(grouping: Grouping, contrasts: list[Contrast]) -> TextTable:
    rows = []
    for contrast, like in zip(contrasts, _sizes(contrasts), strict=True):
        # With more repeats, the interval that counts is the one among them.
        few = len(contrast.each_repeat) <= 2
        own = {
            name: show_effect(effect, like) if few else show_number(effect.value, like)
            for name, effect in contrast.each_repeat.items()
        }
        rows.append(_labels(grouping, contrast) + [own.get(at, "–") for at in grouping.repeats])
    labels = _label_header(grouping)
    title = f"Each {grouping.block_words} by itself" + " (95% CI)" * any(
        len(each.each_repeat) <= 2 for each in contrasts
    )
    return TextTable(title, labels + grouping.repeats, rows, len(labels))


def _contrast_table(grouping: Grouping, contrasts: list[Contrast]) -> TextTable:
    names = [each.test.name if each.test and each.p is not None else "" for each in contrasts]
    marks, notes = _marked(
        [name and f"{name[0].upper()}{name[1:]}.", *contrast.notes]
        for name, contrast in zip(names, contrasts, strict=True)
    )
    rows = []
    for contrast, like, mark in zip(contrasts, _sizes(contrasts), marks, strict=True):
        cells = ["–"] * 5
        if contrast.test:
            fit = contrast.test.estimate
            sign = {"": "", "at least": "≥ ", "at most": "≤ "}[contrast.bound]
            cells[0] = sign + show_number(fit.value, like)
            if fit.effect_size is not None:
                size = show_number(fit.effect_size, max(1, abs(fit.effect_size)))
                cells[1:3] = _interval(fit, like), f"{fit.effect_symbol} {size}"
                cells[3:] = show_p(fit.p), show_p(contrast.p_adjusted)
        rows.append([*_labels(grouping, contrast), *cells, mark])
    labels = _label_header(grouping)
    header = [*labels, "estimate", "95% CI", "effect", "p", "Holm p", "notes"]
    return TextTable("Tests", header, rows, len(labels), notes)


def _sizes(contrasts: list[Contrast]) -> list[float]:
    """For each, the largest estimate of its kind, so that a kind has one count of decimals."""
    largest = dict.fromkeys(("difference", "trend"), 0.0)
    for each in contrasts:
        largest[each.kind] = max(
            largest[each.kind], abs(each.test.estimate.value if each.test else 0)
        )
    return [largest[each.kind] for each in contrasts]


def _interval(estimate: Estimate, like: float | None) -> str:
    return f"{show_number(estimate.low, like)} to {show_number(estimate.high, like)}"


def _label_header(grouping: Grouping) -> list[str]:
    return [*filter(None, [", ".join(column.words for column in grouping.within)]), "test of"]


def _labels(grouping: Grouping, contrast: Contrast) -> list[str]:
    stratum = grouping.show_stratum(contrast.samples[0].stratum)
    return [*filter(None, [stratum]), contrast_name(grouping, contrast)]


def _marked(notes_of_rows: Iterable[list[str]]) -> tuple[list[str], list[str]]:
    """Each row's marks, and the notes that they stand for."""
    marks: dict[str, int] = {}
    rows = [
        ",".join(map(str, sorted(marks.setdefault(n, len(marks) + 1) for n in notes if n)))
        for notes in notes_of_rows
    ]
    return rows, [f"{mark}. {note}" for note, mark in marks.items()]
