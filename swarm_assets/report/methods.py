"""A methods paragraph that says what was done to this experiment, and with which versions."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from statistics import median

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.study import Study
from swarm_assets.measuring.experiments import Experiment

_PACKAGES = ("swarm_assets", "numpy", "scipy", "opencv-python-headless", "onnxruntime", "duckdb")


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"Python": platform.python_version()}


def methods_paragraph(experiment: Experiment, study: Study, made: Sequence[Comparison]) -> str:
    plates, used = study.plates, versions()
    models = ", ".join(sorted({plate["model"] for plate in plates})) or experiment.model
    series = sum(dish.is_series for dish in study.dishes)
    corrected = sum(any(f["corrected"] for f in dish.frames) for dish in study.dishes)
    excluded = sum(any(f["excluded"] is not None for f in dish.frames) for dish in study.dishes)
    parts = [
        f"Plates (n = {len(study.dishes)}) were analysed with swarm_assets"
        f" {used['swarm_assets']}, following the approach of Doshi et al. (2022). Each dish was"
        " located, unrolled about its inoculum and segmented into colony and ring boundaries with"
        f" the model {models}.",
        _scale(experiment, study),
        "The width of a ring is the mean radial distance between its two boundaries, and the widest"
        " ring is taken among those that close without meeting the rim. The area and radius of a"
        " colony that reached the rim are lower bounds.",
        f"On review, plates were corrected (n = {corrected}) or excluded (n = {excluded})."
        if corrected or excluded
        else "No plate was corrected or excluded on review.",
    ]
    if series:
        interval = experiment.interval_hours
        parts.append(
            f"Plates were followed over time (n = {series})"
            + (f" at intervals of {interval:g} h" if interval else "")
            + "; each counts once in a comparison, and speed fits end at the rim."
        )
    parts += dict.fromkeys(_tests(comparison) for comparison in made)
    if made:
        parts.append(
            "The plate is the unit of analysis. Tests are two-sided and were computed with SciPy"
            f" {used['scipy']}; p values were adjusted by Holm's method within each measure."
        )
    return " ".join(filter(None, parts))


def _scale(experiment: Experiment, study: Study) -> str:
    scales = [plate["px_per_cm"] for plate in study.plates if plate["px_per_cm"]]
    if not scales:
        return "No scale was given, so lengths are in pixels."
    source = "the resolution recorded in the files"
    if experiment.dish_mm:
        source = f"the dish's outer diameter, {experiment.dish_mm:g} mm"
    elif experiment.dpi:
        source = f"the stated resolution, {experiment.dpi:g} dpi"
    return f"The scale (median {median(scales):.1f} pixels per cm) was set from {source}."


def _tests(comparison: Comparison) -> str:
    grouping = comparison.grouping
    tested = [test for tests in comparison.contrasts.values() for test in tests if test.estimate]
    if not tested:
        return ""
    test = grouping.request.test
    how = {"welch": "Welch's", "student": "Student's", "paired": "the paired"}[test] + " t test"
    blocked = any("blocked" in each.test for each in tested)
    if test == "paired":
        how += f" on the means of each {grouping.block_words}"
    elif blocked:
        errors = " (HC2 standard errors, Satterthwaite degrees of freedom)" * (test == "welch")
        how += f", extended to a linear model with {grouping.block_words} as a fixed block{errors}"
    within = " and ".join(column.words for column in grouping.within)
    text = f"Groups were compared by {grouping.by.words}{f' within {within}' * bool(within)}"
    text += f" with {how}"
    if any(each.kind == "trend" for each in tested):
        on = "the rank of the dose" if grouping.request.trend == "steps" else "dose"
        text += f", and the trend is the least-squares slope on {on}"
    if any(each.confounded for each in tested):
        text += f"; some groups are confounded with {grouping.block_words}"
    return text + "."
