"""A data set's answers as columns of the tables. Text is "" and numbers are NaN where unknown."""

from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import Array, IntArray
from swarm_assets.models.raman.answers import Answers
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.raman import tables
from swarm_assets.raman.roster import Roster
from swarm_assets.spectra import bacteria_id

CLEAR_VOTE_SHARE = 0.6

Columns = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Results:
    """`spectra` has the columns of both tables by spectrum; `verdicts` are in sample code order."""

    spectra: Columns
    verdicts: Columns
    rejected: dict[str, str]

    def rows(self) -> dict[str, Columns]:
        """By table name, without the data set's column."""
        rejected = np.array(list(self.rejected.items()), dtype=object).reshape(-1, 2)
        sources = {
            tables.SPECTRA.name: self.spectra,
            tables.PREDICTIONS.name: self.spectra,
            tables.VERDICTS.name: self.verdicts,
            tables.REJECTED.name: {"file": rejected[:, 0], "reason": rejected[:, 1]},
        }
        return {
            name: {c.name: source[c.name] for c in tables.BY_NAME[name].columns if c.name in source}
            for name, source in sources.items()
        }


def tabulate(
    roster: Roster, rows: IntArray, answers: Answers | None, model: str, *, held_out: bool
) -> Results:
    """`answers` are for the roster's `rows`, in that order; None if no spectrum was usable."""
    if not roster:
        return Results({}, {}, roster.rejected)
    spectra = dict(roster.columns)
    count = len(spectra["file"])
    samples = spectra["sample_code"]
    first = np.unique(samples, return_index=True)[1]
    verdicts = {name: spectra[name][first] for name in ("sample", "label", "group", "sample_code")}
    verdicts["spectra"] = np.bincount(samples[rows], minlength=len(first))
    verdicts["refused_spectra"] = np.bincount(samples[~roster.usable], minlength=len(first))
    if answers:
        spectra |= {name: _spread(v, rows, count) for name, v in answers.by_spectrum.items()}
        verdicts |= {
            name: _spread(v, answers.samples, len(first)) for name, v in answers.by_sample.items()
        }
    verdicts["flags"] = _sample_flags(spectra, verdicts)
    for table, answer, refused in (
        (spectra, "predicted", ~roster.usable),
        (verdicts, "verdict", verdicts["refused_spectra"] > 0),
    ):
        size = len(table["flags"])
        answered = table.setdefault(answer, np.full(size, "", dtype=object))
        doubtful = (table["flags"] != "") | (answered == UNKNOWN)
        cases = [(answered == "") & refused, answered == "", doubtful]
        table["status"] = np.select(cases, ["refused", "", "review"], "ok").astype(object)
        table["model"] = np.full(size, model, dtype=object)
        table["held_out"] = np.full(size, held_out)
    treatments = [bacteria_id.TREATMENTS.get(name, "") for name in verdicts["verdict"]]
    if any(treatments):
        verdicts["treatment_research_only"] = np.array(treatments, dtype=object)
    return Results(spectra, verdicts, roster.rejected)


def _spread(values: Array, places: IntArray, count: int) -> Array:
    numbers = values.dtype.kind == "f"
    spread = np.full(count, np.nan) if numbers else np.full(count, "", dtype=object)
    spread[places] = values
    return spread


def _sample_flags(spectra: Columns, verdicts: Columns) -> Array:
    flags: list[dict[str, None]] = [{} for _ in verdicts["sample"]]
    pairs = zip(spectra["sample_code"].tolist(), spectra["flags"], strict=True)
    for sample, text in dict.fromkeys(pairs):
        flags[sample] |= dict.fromkeys(filter(None, text.split("; ")))
    doubts = {
        "split vote": verdicts.get("vote_share", np.empty(0)) < CLEAR_VOTE_SHARE,
        "most spectra refused": verdicts["refused_spectra"] > verdicts["spectra"],
    }
    for flag, applies in doubts.items():
        for sample in np.flatnonzero(applies):
            flags[sample][flag] = None
    return np.array(["; ".join(each) for each in flags], dtype=object)
