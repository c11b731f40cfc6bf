"""Comparisons as rows of the `comparisons` table."""

from swarm_assets.compare.comparison import Comparison, compare_saved
from swarm_assets.compare.contrasts import Contrast
from swarm_assets.compare.request import saved_requests
from swarm_assets.compare.study import Row, load_study
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.store.database import Column, Table, publishing, select
from swarm_assets.store.folder import DataFolder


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
        *_both("n", "INTEGER", "Plates in group {} that have a value."),
        *_both("biological_n", "INTEGER", "Days or replicates in group {}; null if not blocked."),
        *_both("mean", "DOUBLE", "Mean of group {}, in the measure's unit."),
        *_both("sd", "DOUBLE", "Standard deviation among the plates of group {}."),
        *_both("lower_bounds", "INTEGER", "Values in group {} that are lower bounds (at the rim)."),
        Column("difference", "DOUBLE", "B less A, within blocks; for a trend, the slope."),
        Column("bound", "VARCHAR", "'at least' or 'at most' if the rim makes the difference so."),
        Column("ci_low", "DOUBLE", "Lower end of its 95% confidence interval, not adjusted."),
        Column("ci_high", "DOUBLE", "Upper end of its 95% confidence interval, not adjusted."),
        Column(
            "effect_size", "DOUBLE", "Hedges' g; if paired, Cohen's dz; for a trend, partial r."
        ),
        Column("df", "DOUBLE", "Degrees of freedom."),
        Column("p", "DOUBLE", "Two-sided p value; null if no test could be made."),
        Column("p_adjusted", "DOUBLE", "By Holm's method, over this measure's tests of this kind."),
        Column("test", "VARCHAR", "The test, and what it was blocked on."),
        Column("plates_tested", "INTEGER", "Plates that the test rests on."),
        Column("confounded", "BOOLEAN", "Whether no day or replicate has more than one group."),
        Column("plates_left_out", "INTEGER", "Plates in none of the groups for this measure."),
        Column("left_out", "VARCHAR", "The first 100 of them, each with the reason."),
        Column("notes", "VARCHAR", "What to know before quoting the result; null if nothing."),
    ],
)
_NAMED_AT_MOST = 100


def comparison_rows(comparison: Comparison, experiment: str) -> list[Row]:
    grouping, rows = comparison.grouping, []
    for measure, contrasts in comparison.contrasts.items():
        left_out = grouping.left_out + grouping.lacking(measure)
        named = "; ".join(f"{name} ({reason})" for reason, name in left_out[:_NAMED_AT_MOST])
        shared = {
            "experiment": experiment,
            "comparison": grouping.request.name,
            "measure": measure.name,
            "plates_left_out": len(left_out),
            "left_out": named or None,
        }
        found = [shared | _row(comparison, contrast) for contrast in contrasts]
        rows += [
            {column.name: row.get(column.name) for column in COMPARISONS.columns} for row in found
        ]
    return rows


def _row(comparison: Comparison, contrast: Contrast) -> Row:
    grouping, fit = comparison.grouping, contrast.estimate
    row: Row = {
        "stratum": grouping.show_stratum(contrast.samples[0].stratum) or None,
        "kind": contrast.kind,
        "confounded": contrast.confounded,
        "notes": " ".join(contrast.notes + comparison.notes) or None,
    }
    for side, sample in (("a", contrast.samples[0]), ("b", contrast.samples[-1])):
        row[f"group_{side}"] = grouping.by.show(sample.level)
        for name in ("n", "biological_n", "mean", "sd", "lower_bounds"):
            row[f"{name}_{side}"] = getattr(sample, name)
    if fit is None:
        return row
    return row | {
        "difference": fit.value,
        "bound": contrast.bound or None,
        "ci_low": fit.low,
        "ci_high": fit.high,
        "effect_size": fit.effect_size,
        "df": fit.df,
        "p": fit.p,
        "p_adjusted": contrast.p_adjusted,
        "test": contrast.test,
        "plates_tested": contrast.plates_tested,
    }


def update_comparisons(folder: DataFolder, experiment: Experiment) -> tuple[list[Row], list[str]]:
    """Publish the saved comparisons. Returns their rows, and why any could not be made."""
    rows: list[Row] = []
    faults: list[str] = []
    if saved_requests(experiment):
        made, faults = compare_saved(load_study(folder, [experiment.id]), experiment)
        rows = [row for comparison in made for row in comparison_rows(comparison, experiment.id)]
    if select(folder, COMPARISONS.name, experiment=experiment.id) != rows:
        with publishing(folder) as database:
            database.replace(COMPARISONS, rows, experiment=experiment.id)
    return rows, faults
