"""What the names of a study's columns say: which are treatments, which repeats, which labels."""

import re

import polars as pl

from swarm_assets.compare.request import Request
from swarm_assets.compare.study import Study, given
from swarm_assets.sheets.conditions import Condition
from swarm_assets.sheets.headings import time_column

MAX_DEFAULT_LEVELS = 12


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"({pattern})(_(id|label|no|nr|number))?")


_BIOLOGICAL = _names(r"bio(l|logical)?_?rep(l|licates?|eats?)?")
_DAY = _names(r"(\w+_)?(day|date)|date_\w+")
_BATCH = _names(r"block|batch|run|experiment|expt?|culture|repeat|trial")
REPLICATE = _names(r"rep|replicates?")
_PAIR = _names(r"pair")
_LABEL = _names(
    r"(\w+_)?(plate|dish|series|notes?|comments?|remarks?|id|label|sample|rep|replicates?|n)"
)


def series_clock(study: Study) -> str | None:
    if not study.has("series"):
        return None
    return time_column({name: column.label for name, column in study.columns.items()})


def conditions_of_interest(study: Study) -> list[Condition]:
    """The columns that vary and look like a treatment, not like a label, a repeat or a clock."""
    most = min(MAX_DEFAULT_LEVELS, max(2, study.subjects["name"].n_unique() - 1))
    others = _named(study, _BIOLOGICAL, _DAY, _BATCH, _PAIR, _LABEL)
    return [
        column
        for name, column in study.columns.items()
        if column not in others
        and name != series_clock(study)
        and 1 < len(study.levels(name)) <= most
    ]


def repeat_columns(study: Study, request: Request, taken: set[Condition]) -> tuple[Condition, ...]:
    """The columns that tell one biological repeat from another. `taken` have another use."""
    if request.block is not None:
        return tuple(dict.fromkeys(map(study.column, request.block)))
    days = _varying(study, _named(study, _DAY))
    found = [
        column
        for column in _named(study, _BIOLOGICAL, _DAY, _BATCH)
        if column.name != series_clock(study)
        # Where the numbers start again each day, they do not name cultures.
        and not (_BIOLOGICAL.fullmatch(column.name) and days and _crossed(study, column, days[0]))
    ]
    # Within a day or a culture a replicate is technical. Joining experiments says nothing of it.
    if all(column.name == "experiment" for column in found):
        found += _named(study, REPLICATE)
    free = [column for column in found if column not in taken]
    # A column with one value still shows that there is one repeat.
    return tuple((_varying(study, free) or free)[:1])


def unused_repeats(study: Study, used: set[Condition]) -> list[Condition]:
    """Further columns that look like repeats, such as a batch beside the day."""
    return [column for column in _named(study, _BIOLOGICAL, _DAY, _BATCH) if column not in used]


def pair_column(study: Study, request: Request, taken: set[Condition]) -> Condition | None:
    """The column that matches plates with one another within a repeat."""
    if request.block is not None:
        return None
    found = _named(study, _PAIR, *[REPLICATE] * (request.test == "paired"))
    return next((column for column in _varying(study, found) if column not in taken), None)


def _named(study: Study, *kinds: re.Pattern[str]) -> list[Condition]:
    return [c for names in kinds for c in study.columns.values() if names.fullmatch(c.name)]


def _varying(study: Study, columns: list[Condition]) -> list[Condition]:
    return [column for column in columns if len(study.levels(column.name)) > 1]


def _crossed(study: Study, one: Condition, other: Condition) -> bool:
    """Whether each has a value that goes with several of the other's."""
    pairs = study.subjects.select(given(one.name), given(other.name)).drop_nulls().unique()
    return all(pairs.select(pl.all().is_duplicated().any()).row(0))
