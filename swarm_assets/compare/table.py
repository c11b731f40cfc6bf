"""Comparisons as rows of the `comparisons` table, and word of the p values that have changed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from swarm_assets.compare.comparison import Comparison, compare_saved
from swarm_assets.compare.contrasts import Contrast
from swarm_assets.compare.numbers import show_p
from swarm_assets.compare.request import saved_requests
from swarm_assets.compare.study import load_study
from swarm_assets.compare.wording import mean_and_sd, show_effect
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.store.database import Column, Table, publishing, select
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

Row = dict[str, Any]


def _both(name: str, sql_type: str, meaning: str) -> list[Column]:
    return [Column(f"{name}_{side}", sql_type, meaning.format(side.upper())) for side in "ab"]


COMPARISONS = Table(
    "comparisons",
    "One row for each test of each comparison saved by `swarm compare`.",
    [
        Column("experiment", "VARCHAR", "The experiment's id."),
        Column("comparison", "VARCHAR", "Its name, such as 'by strain within copper'."),
        Column("measure", "VARCHAR", "The column compared, whose name gives the unit."),
        Column("stratum", "VARCHAR", "The values of the --within columns; null if there are none."),
        Column("kind", "VARCHAR", "difference, of two groups; trend, from dose A to dose B."),
        *_both("group", "VARCHAR", "The value of the --by column in group {}."),
        *_both("n", "INTEGER", "Plates, or colonies, in group {} that have a value."),
        *_both("biological_n", "INTEGER", "Repeats in group {}; null if no column names them."),
        *_both("mean", "DOUBLE", "Mean of the plates of group {}, in the measure's unit."),
        *_both("sd", "DOUBLE", "Standard deviation among the plates of group {}."),
        *_both("lower_bounds", "INTEGER", "Values in group {} that are lower bounds (at the rim)."),
        Column("difference", "DOUBLE", "B less A, within repeats; for a trend, the slope."),
        Column("bound", "VARCHAR", "'at least' or 'at most' if the rim makes the difference so."),
        Column("ci_low", "DOUBLE", "Lower end of its 95% confidence interval, not adjusted."),
        Column("ci_high", "DOUBLE", "Upper end of its 95% confidence interval, not adjusted."),
        Column("effect_size", "DOUBLE", "Cohen's dz of own effects; else Hedges' g, or partial r."),
        Column("df", "DOUBLE", "Degrees of freedom."),
        Column("p", "DOUBLE", "Two-sided p value; null if no test could be made."),
        Column("p_adjusted", "DOUBLE", "By Holm's method, over this measure's tests of this kind."),
        Column("test", "VARCHAR", "The test that was made."),
        Column("plates_tested", "INTEGER", "Plates, or colonies, that the test rests on."),
        Column("confounded", "BOOLEAN", "Whether no repeat has more than one group."),
        Column("plates_left_out", "INTEGER", "Plates in none of the groups for this measure."),
        Column("left_out", "VARCHAR", "The first 100 of them, each with the reason."),
        Column("notes", "VARCHAR", "What to know before quoting the result; null if nothing."),
        Column("unit", "VARCHAR", "What the test counts as n: the repeats' column, plate or dish."),
        Column("each_repeat", "VARCHAR", "Each repeat's own effect, with its 95% interval."),
        *_both("repeat_mean", "DOUBLE", "Mean of the repeats' means in group {}."),
        *_both("repeat_sd", "DOUBLE", "Standard deviation among the repeats' means in group {}."),
        Column("percent_of_control", "BOOLEAN", "Whether the unit is % of each repeat's control."),
    ],
)
_NAMED_AT_MOST = 100


def comparison_rows(comparison: Comparison, experiment: str) -> list[Row]:
    grouping, rows = comparison.grouping, []
    for measure, contrasts in comparison.contrasts.items():
        left_out = comparison.left_out(measure)
        named = "; ".join(f"{name} ({reason})" for reason, name in left_out[:_NAMED_AT_MOST])
        shared = {
            "experiment": experiment,
            "comparison": grouping.request.name,
            "measure": measure.name,
            "percent_of_control": measure.relative,
            "plates_left_out": len(left_out),
            "left_out": named or None,
        }
        found = [shared | _row(comparison, contrast) for contrast in contrasts]
        rows += [
            {column.name: row.get(column.name) for column in COMPARISONS.columns} for row in found
        ]
    return rows


def _row(comparison: Comparison, contrast: Contrast) -> Row:
    grouping = comparison.grouping
    own = contrast.each_repeat.items() if len(grouping.repeats) > 1 else ()
    row: Row = {
        "stratum": grouping.show_stratum(contrast.samples[0].stratum) or None,
        "kind": contrast.kind,
        "each_repeat": "; ".join(f"{name}: {show_effect(effect)}" for name, effect in own) or None,
        "confounded": contrast.confounded,
        "notes": " ".join(contrast.notes + comparison.notes) or None,
    }
    for side, sample in (("a", contrast.samples[0]), ("b", contrast.samples[-1])):
        repeats = sample.repeat_means.values() if grouping.blocks else ()
        row[f"group_{side}"], row[f"n_{side}"] = grouping.by.show(sample.level), sample.n
        row[f"mean_{side}"], row[f"sd_{side}"] = mean_and_sd(sample.values)
        row[f"biological_n_{side}"] = len(repeats) or None
        row[f"repeat_mean_{side}"], row[f"repeat_sd_{side}"] = mean_and_sd(repeats)
        row[f"lower_bounds_{side}"] = sample.lower_bounds
    if (test := contrast.test) is None:
        return row
    fit = test.estimate
    row |= {"difference": fit.value, "bound": contrast.bound or None}
    if fit.p is None:
        return row
    return row | {
        "ci_low": fit.low,
        "ci_high": fit.high,
        "effect_size": fit.effect_size,
        "df": fit.df,
        "p": fit.p,
        "p_adjusted": contrast.p_adjusted,
        "test": test.name,
        "unit": test.unit,
        "plates_tested": test.tested,
    }


def update_comparisons(folder: DataFolder, experiment: Experiment) -> tuple[list[Row], list[str]]:
    """Publish the saved comparisons. Returns their rows, and why any could not be made."""
    rows: list[Row] = []
    faults: list[str] = []
    if saved_requests(experiment):
        made, faults = compare_saved(load_study(folder, [experiment.id]), experiment)
        rows = [row for comparison in made for row in comparison_rows(comparison, experiment.id)]
    published = select(folder, COMPARISONS.name, experiment=experiment.id)
    if published != rows:
        # Noted first, and kept until shown: a run in the background has nobody to tell.
        told = _p_values(published) | _last_told(folder, experiment.id)
        write_atomically(_told_path(folder, experiment.id), json.dumps(told))
        with publishing(folder) as database:
            database.replace(COMPARISONS, rows, experiment=experiment.id)
    return rows, faults


def changed_p_values(folder: DataFolder, experiment_id: str, *, telling: bool = True) -> list[str]:
    """A line for each saved test whose p is not what it was. After `telling`, it is old news."""
    before = _last_told(folder, experiment_id)
    if telling:
        _told_path(folder, experiment_id).unlink(missing_ok=True)
    now = _p_values(select(folder, COMPARISONS.name, experiment=experiment_id) if before else [])
    return [
        f"p has changed, {test}: from {before[test][0]} to {p[0]}. It was {before[test][1]}"
        + (f", and is now {p[1]}." if p[1] != before[test][1] else ", as it is now.")
        for test, p in now.items()
        if test in before and before[test][0] != p[0]
    ]


def _p_values(rows: Iterable[Row]) -> dict[str, list[str]]:
    """Each test's p as it is printed and what it came from, by the test's name."""
    found = {}
    for row in rows:
        what = "trend" if row["kind"] == "trend" else f"{row['group_b']} − {row['group_a']}"
        name = ", ".join(filter(None, [row["comparison"], row["measure"], row["stratum"], what]))
        p, holm = show_p(row["p"]), show_p(row["p_adjusted"])
        found[name] = ["none", "not tested"]
        if row["p"] is not None:
            source = f"{row['test']}, with {row['plates_tested']} values"
            found[name] = [p if p == holm else f"{p} (Holm {holm})", source]
    return found


def _told_path(folder: DataFolder, experiment_id: str) -> Path:
    return folder.derived_from(experiment_id) / "earlier-p.json"


def _last_told(folder: DataFolder, experiment_id: str) -> dict[str, list[str]]:
    path = _told_path(folder, experiment_id)
    return json.loads(path.read_bytes()) if path.exists() else {}
