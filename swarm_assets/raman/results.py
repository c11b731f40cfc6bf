"""A data set's answers as rows of the tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from swarm_assets.arrays import Array, IntArray
from swarm_assets.models.raman.answers import Answers
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.raman import tables
from swarm_assets.raman.index import USABLE
from swarm_assets.spectra import bacteria_id

MOSTLY_REFUSED = "most spectra refused"
OUTVOTED = "differs from its sample's verdict"
# The one column that only some models fill.
_TREATMENT = "treatment_research_only"


@dataclass(frozen=True, eq=False)
class Results:
    """`spectra` has the columns of both tables by spectrum; `verdicts` are in sample code order."""

    spectra: pl.DataFrame
    verdicts: pl.DataFrame
    rejected: dict[str, str]

    def rows(self) -> dict[str, pl.DataFrame]:
        """By table name, without the data set's column."""
        rejected = pl.DataFrame({"file": list(self.rejected), "reason": [*self.rejected.values()]})
        sources = [
            (tables.SPECTRA, self.spectra),
            (tables.PREDICTIONS, self.spectra),
            (tables.VERDICTS, self.verdicts),
            (tables.REJECTED, rejected),
        ]
        absent = {"dataset", _TREATMENT} - {*self.verdicts.columns}
        return {
            table.name: rows.select(c.name for c in table.columns if c.name not in absent)
            for table, rows in sources
        }


def tabulate(
    index: pl.DataFrame,
    rejected: dict[str, str],
    rows: IntArray,
    answers: Answers,
    model: str,
    *,
    held_out: bool,
) -> Results:
    """`answers` are for these `rows` of the index, whose `flags` are those of each one's file."""
    spectra = index.with_row_index("row").join(
        _frame(answers.by_spectrum, row=rows), on="row", how="left", maintain_order="left"
    )
    verdicts = (
        spectra.group_by("sample_code", maintain_order=True)
        .agg(
            pl.col("sample", "label", "group").first(),
            pl.col("flags")
            .filter(pl.col("flags") != "")
            .unique(maintain_order=True)
            .str.join("; "),
            spectra=pl.col("best_match").count(),
            refused_spectra=(~USABLE).sum(),
        )
        .join(
            _frame(answers.by_sample, sample_code=answers.samples),
            on="sample_code",
            how="left",
            maintain_order="left",
        )
        .with_columns(
            doubts=_joined(
                pl.col("doubts"),
                pl.when(pl.col("refused_spectra") > pl.col("spectra")).then(pl.lit(MOSTLY_REFUSED)),
            )
        )
        .with_columns(flags=_joined(pl.col("flags"), pl.col("doubts")))
    )
    # A spectrum is no surer than its sample.
    of_sample = verdicts.select("sample_code", "verdict", "doubts")
    spectra = spectra.join(of_sample, on="sample_code", maintain_order="left").with_columns(
        flags=_joined(
            pl.col("flags"),
            pl.when(pl.col("predicted").is_not_null()).then("doubts"),
            pl.when(pl.col("predicted") != pl.col("verdict")).then(pl.lit(OUTVOTED)),
        )
    )
    if bacteria_id.are_isolates(answers.classes):
        treatment = pl.col("verdict").replace_strict(bacteria_id.TREATMENTS | {UNKNOWN: None})
        verdicts = verdicts.with_columns(treatment.alias(_TREATMENT))

    def finished(table: pl.DataFrame, answer: str, is_refused: pl.Expr) -> pl.DataFrame:
        status = (
            pl.when(pl.col(answer).is_null())
            .then(pl.when(is_refused).then(pl.lit("refused")))
            .when(pl.col("flags") != "")
            .then(pl.lit("review"))
            .otherwise(pl.lit("ok"))
        )
        table = table.with_columns(status=status, model=pl.lit(model), held_out=held_out)
        return table.with_columns(pl.col(pl.String).replace("", None)).fill_nan(None)

    return Results(
        finished(spectra, "predicted", ~USABLE),
        finished(verdicts, "verdict", pl.col("refused_spectra") > 0),
        rejected,
    )


def _frame(columns: dict[str, Array], **key: IntArray) -> pl.DataFrame:
    series = [
        pl.Series(name, values.tolist(), pl.String)
        if values.dtype == object
        else pl.Series(name, values)
        for name, values in columns.items()
    ]
    return pl.DataFrame(series + [pl.Series(n, np.asarray(v, np.uint32)) for n, v in key.items()])


def _joined(*flags: pl.Expr) -> pl.Expr:
    stated = (pl.when(each != "").then(each) for each in flags)
    return pl.concat_str(*stated, separator="; ", ignore_nulls=True)
