"""Each spectrum's class, group and sample, from a sheet, a table's own columns, or its path."""

import re
from dataclasses import dataclass

import polars as pl

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset
from swarm_assets.sheets.cells import unify_spellings
from swarm_assets.sheets.headings import column_name
from swarm_assets.sheets.reading import DASHES, has_plus, is_missing

_LABELS = ("label", "labels", "diagnosis", "class", "species")
# These may well describe something else, so folders named for classes come before them.
_LIKELY_LABELS = ("target", "y", "category", "condition", "type", "treatment", "genus", "strain")
_SAMPLES = ("sample", "sample_id", "sample_name")
_NUMBERED = "s?_?(?:id|no|nr|number|name|code)?"
_PERSON = "patient|subject|donor|participant|individual|animal|mouse|mice|rat"
_CULTURE = "culture|bio(?:l|logical)?_?rep(?:licate|eat)?"
_SESSION = r"(?:\w+_)?(?:day|date)|batch|session|experiment"
_SUBFOLDER = "/subfolder"
# What may be left out together, from the most independent to the least.
_GROUPS = ("group", _PERSON, _CULTURE, "isolate|strain", _SUBFOLDER, _SESSION)
_REPLICATE = "rep(?:licate|eat)?"

_DATE = r"(?<!\d)20\d\d[-_.]?(?:0[1-9]|1[0-2])[-_.]?[0-3]\d(?!\d)"
# After a date in any spelling, or as the fraction of a spreadsheet's count of days.
_CLOCK = r"^(.*\d),?[ T_]\d\d?:\d\d.*$|^([45]\d{4})[.,]\d+$"
_DAY = rf"(?:mon|tues|wednes|thurs|fri|satur|sun)day|{_DATE}"
_NAMED = re.compile(
    rf"(?i)(?<![a-z])({_PERSON}|{_CULTURE}|day|batch)[ _-]?(\d+|(?<=[ _-])[a-z]\d*(?![a-z]))"
)
_NO_CLASS = re.compile(
    rf"(?i){_DAY}|train(?:ing)?|test|val(?:idation)?"
    rf"|(?:{_PERSON}|{_CULTURE}|{_SESSION}|{_REPLICATE})[ _-]?(?:\d+|[ _-][a-z]\d*)"
)


@dataclass(frozen=True, eq=False)
class Labelling:
    """`rows` has a label, group, sample and session for each spectrum; "" where not known.

    The sources are in words, such as "the column “patient”", and "" if there is none.
    """

    rows: pl.DataFrame
    label_source: str
    group_source: str

    @property
    def from_folders(self) -> bool:
        return self.label_source == "the folders"


def label_spectra(files: pl.Series, stated: pl.DataFrame, dataset: Dataset) -> Labelling:
    """`stated` has the text columns that the sheet and the files give, a row for each spectrum."""
    meant = map(_without_gap_marks, stated.fill_null(""))
    columns = {c.name: _unified(c) for c in meant if (c != "").any()}
    # With its time of day, a date would make each spectrum a group of its own.
    columns |= {n: columns[n].str.replace(_CLOCK, "$1$2") for n in _like(_SESSION, columns)}
    nothing = pl.repeat("", len(files), eager=True)
    label = _asked(dataset.label, columns, "label") or _first(_LABELS, columns)
    by_path = _from_paths(files, has_labels=label is not None)
    if not label and "label" not in by_path:
        label = _first(_LIKELY_LABELS, columns) or _only_words(columns)
    labels = columns.pop(label) if label else by_path.pop("label", nothing)
    label_source = f"the column “{label}”" if label else "the folders" * (labels != "").any()
    sample = _first(_SAMPLES, columns)
    everything = by_path | columns
    group = _group(everything, labels, sample, _asked(dataset.group, everything, "group"))
    if group in columns:
        group_source = f"the column “{group}”"
    else:
        group_source = {None: "", _SUBFOLDER: "the folders"}.get(group, f"the {group} in each name")
    rows = {
        "label": labels,
        "group": everything.get(group or "", nothing),
        "sample": columns.get(sample or "", nothing),
        "session": everything.get(next(iter(_like(_SESSION, everything)), ""), nothing),
    }
    return Labelling(pl.DataFrame(rows), label_source, group_source)


def _without_gap_marks(column: pl.Series) -> pl.Series:
    """Rows whose sample is "n/a" are no one sample. A class may be NA (nutrient agar), or a "-"."""
    texts = column.unique().to_list()
    names_a_unit = _like("|".join([*_GROUPS, _REPLICATE, *_SAMPLES]), {column.name: column})
    meant = DASHES * has_plus(texts) + ("NA",) * (not names_a_unit)
    return column.replace({text: "" for text in texts if is_missing(text) and text not in meant})


def _unified(column: pl.Series) -> pl.Series:
    return column.replace(unify_spellings(column))


def _first(names: tuple[str, ...], columns: dict[str, pl.Series]) -> str | None:
    return next((name for name in names if name in columns), None)


def _like(kind: str, columns: dict[str, pl.Series]) -> list[str]:
    return [name for name in columns if re.fullmatch(f"(?:{kind}){_NUMBERED}", name)]


def _asked(heading: str | None, columns: dict[str, pl.Series], option: str) -> str | None:
    if heading and column_name(heading) not in columns:
        known = ", ".join(name for name in columns if name != _SUBFOLDER) or "none"
        raise UserError(f"--{option}: no column is called “{heading}”. There are: {known}.")
    return column_name(heading) if heading else None


def _only_words(columns: dict[str, pl.Series]) -> str | None:
    """The column of repeated words that has no other meaning, if there is just one."""
    taken = _like("|".join([*_GROUPS, _REPLICATE, *_SAMPLES, "standard|note|comment"]), columns)
    found = [
        name
        for name, column in columns.items()
        if name not in taken
        and 2 <= column.n_unique() <= len(column) / 3
        and column.str.contains(r"\p{L}").all()
    ]
    return found[0] if len(found) == 1 else None


def _from_paths(files: pl.Series, *, has_labels: bool) -> dict[str, pl.Series]:
    """`<label>/<group>/<file>` or `<group>/<label>/<file>`, and the likes of "patient 7"."""
    names = files.unique().to_list()
    outer, inner = ({n: [*n.split("/")[:-1], "", ""][level] for n in names} for level in (0, 1))

    def all_are(pattern: str | re.Pattern[str], level: dict[str, str]) -> bool:
        return all(re.fullmatch(pattern, folder) for folder in level.values() if folder)

    found: dict[str, dict[str, str]] = {}
    has_inner_classes = not all_are(_NO_CLASS, inner)
    if all_are(_NO_CLASS, outer) and (has_labels or has_inner_classes):
        outer, inner = inner, outer
        if all_are("(?i)train.*|test|val.*", inner):
            # Someone's split says nothing of cultures.
            inner = {name: [*name.split("/")[:-1], "", "", ""][2] for name in names}
    elif has_labels:
        inner = {}
    if not has_labels and not all_are(f"(?i){_DAY}", outer):
        found["label"] = outer
    if any(inner.values()):
        found[_SUBFOLDER] = inner
    named: dict[str, dict[str, str]] = {}
    for name in names:
        for match in _NAMED.finditer(name):
            named.setdefault(column_name(match[1]), {})[name] = f"{match[1]} {match[2]}"
        if date := re.search(_DATE, name):
            named.setdefault("date", {})[name] = date[0]
    found |= {kind: values for kind, values in named.items() if len(values) == len(names)}
    return {kind: _unified(files.replace_strict(values)) for kind, values in found.items()}


def _group(
    columns: dict[str, pl.Series], labels: pl.Series, sample: str | None, asked: str | None
) -> str | None:
    """The first column that has each class in two groups, and divides no patient or culture."""

    def keeps_whole(name: str, unit: str | None) -> bool:
        if unit is None:
            return True
        pairs = pl.DataFrame({"unit": columns[unit], "group": columns[name]}).unique()
        return not pairs.filter(pl.col("unit") != "")["unit"].is_duplicated().any()

    def can_be_left_out(name: str) -> bool:
        pairs = pl.DataFrame({"label": labels, "group": columns[name]}).unique()
        labelled = pairs.filter(pl.col("label") != "") if (labels != "").any() else pairs
        return bool(labelled["label"].is_duplicated().all())

    unit = next(iter(_like(_PERSON, columns) + _like(_CULTURE, columns)), None)
    if asked and not keeps_whole(asked, unit):
        raise UserError(
            f"--group {asked} would put spectra of one {unit} on both sides of a split."
            " Leave the option out."
        )
    if asked:
        return asked
    candidates = [name for kind in _GROUPS for name in _like(kind, columns)]
    for replicate in _like(_REPLICATE, columns):
        # Replicates of one named sample are technical.
        candidates += (
            [replicate] if not sample or keeps_whole(replicate, sample) else [sample, replicate]
        )
    fitting = (name for name in candidates if keeps_whole(name, unit) and can_be_left_out(name))
    return next(fitting, unit or next(iter(candidates), None))
