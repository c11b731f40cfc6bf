"""A methods paragraph that says what was done to this experiment, and with which versions."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain

import polars as pl

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.study import DOUBTFUL, Study
from swarm_assets.measuring.experiments import Experiment

_PACKAGES = ("swarm_assets", "numpy", "scipy", "opencv-python-headless", "onnxruntime", "duckdb")


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"Python": platform.python_version()}


def methods_paragraph(experiment: Experiment, study: Study, made: Sequence[Comparison]) -> str:
    """Each sentence is there only if some plate, or some test, bears it out."""
    plates = study.plates.filter(pl.col("status") != "failed")
    if plates.is_empty():
        return "No plate was measured."
    parts = [*_measuring(plates), _scale(experiment, plates), _review(plates), *_series(study)]
    parts += [sentence for comparison in made for sentence in _tests(comparison)]
    return " ".join(filter(None, parts))


def _dishes(plates: pl.DataFrame, holds: pl.Expr | str) -> int:
    return plates.filter(holds)["dish"].n_unique()


def _measuring(plates: pl.DataFrame) -> Iterator[str]:
    models = sorted(plates["model"].unique())
    yield (
        f"Plates (n = {plates['dish'].n_unique()}) were analysed with swarm_assets"
        f" {version('swarm_assets')} and the model {', '.join(models)}."
    )
    if models[0].startswith("growth_net"):
        yield "A neural network located each vessel and outlined the growth in it."
    else:
        yield "Each dish was located, unrolled about its inoculum, and its colony outlined."
    if count := _dishes(plates, pl.col("vessel") == "none"):
        yield f"Pictures that show no rim (n = {count}) have no coverage."
    if count := _dishes(plates, "several"):
        yield f"On plates with several colonies (n = {count}), each was measured by itself."
    if _dishes(plates, pl.col("ring_count") > 0):
        yield (
            "Ring boundaries were traced in polar coordinates, following Doshi et al. (2022). The"
            " width of a ring is the mean radial distance between its two boundaries, and the"
            " widest ring is taken among those that close without meeting the rim."
        )
    if count := _dishes(plates, "reached_rim"):
        yield f"Where growth reached the rim (n = {count}), its area and radius are lower bounds."


def _scale(experiment: Experiment, plates: pl.DataFrame) -> str:
    scaled = plates.drop_nulls("px_per_cm")
    if scaled.is_empty():
        return "No scale was given, so lengths are in pixels."
    sources = {
        "dish_mm": f"the vessel's outer size, {experiment.dish_mm or 0:g} mm",
        "dpi": f"the stated resolution, {experiment.dpi or 0:g} dpi",
        "px_per_mm": "the stated pixel size",
        "ruler": "a line of known length drawn on the picture",
        "file_tag": "the resolution recorded in the files",
    }
    used = " or from ".join(sources[name] for name in sorted(scaled["scale_source"].unique()))
    median = f"{scaled['px_per_cm'].median():.1f}"  # type: ignore[str-bytes-safe]
    unscaled = _dishes(plates, pl.col("px_per_cm").is_null())
    rest = f" Some plates (n = {unscaled}) have no scale." * bool(unscaled)
    return f"The scale (median {median} pixels per cm) was set from {used}.{rest}"


def _review(plates: pl.DataFrame) -> str:
    done = {name: pl.col(name) for name in ("accepted", "corrected")}
    done["excluded"] = pl.col("excluded").is_not_null()
    counts = [f"{verb} (n = {n})" for verb, holds in done.items() if (n := _dishes(plates, holds))]
    return f"On review, plates were {' or '.join(counts)}." * bool(counts)


def _series(study: Study) -> Iterator[str]:
    series = study.plates.filter(pl.len().over("name") > 1)
    if series.height:
        steps = series.select(pl.col("hours").diff().over("name").round(3)).to_series().drop_nulls()
        spacing = f" at intervals of {steps[0]:g} h" if steps.n_unique() == 1 else ""
        yield f"Plates were followed over time (n = {series['dish'].n_unique()}){spacing}."
    if study.colonies["speed_px_per_h"].count():
        yield "The speed of a front was fitted only while it could spread freely."


def _tests(comparison: Comparison) -> Iterator[str]:
    grouping, request = comparison.grouping, comparison.grouping.request
    tested = [each for each in chain(*comparison.contrasts.values()) if each.p is not None]
    if not tested:
        return

    def names(kind: str) -> str:
        return "; ".join(dict.fromkeys(t.test.name for t in tested if t.test and t.kind == kind))

    within = " and ".join(column.words for column in grouping.within)
    when = "" if grouping.hours is None else f" at {grouping.hours:g} h"
    dose = "the rank of the dose" if request.trend == "steps" else "dose"
    how = [names("difference"), names("trend") and f"for the trend on {dose}, {names('trend')}"]
    yield (
        f"Groups were compared by {grouping.by.words}{f' within {within}' * bool(within)}{when}"
        f" with two-sided tests ({'; '.join(filter(None, how))})."
    )
    if request.percent_of_control and grouping.control is not None:
        control = grouping.by.show(grouping.control)
        yield f"Values are percentages of the mean of {control} in the same repeat."
    units = " or the ".join(dict.fromkeys(each.test.unit for each in tested if each.test))
    if any(each.on_repeats for each in tested):
        yield f"The unit of analysis was the {units} (n = {len(grouping.repeats)} repeats in all)."
    else:
        alone = len(grouping.repeats) == 1 and request.block != ()
        yield f"The unit of analysis was the {units}{', in a single repeat' * alone}."
    if any(each.p != each.p_adjusted for each in tested):
        yield "p values were adjusted by Holm's method within each measure."
    if any(each.confounded for each in tested):
        yield f"Some groups share no {grouping.block_words}."
    if count := sum(len(group.held_back) for group in grouping.groups):
        yield f"Flagged {grouping.subjects} (n = {count}) were left out."
    if grouping.holds_back and any(measure.kinetic for measure in grouping.measures):
        yield "Kinetics were compared only for series with no frame flagged, except for its rings."
    if count := grouping.points.filter(DOUBTFUL).height:
        yield f"Flagged {grouping.subjects} (n = {count}) were used unchecked."
