"""A comparison as the user asks for it, and as the experiment's settings keep it."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment, load_experiment, update_experiment
from swarm_assets.store.folder import DataFolder

SECTION = "compare"


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True))
@dataclass(frozen=True)
class Request:
    """`block` names the repeats: None means the day or culture column, and () means none."""

    by: str
    within: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    unit: Literal["repeat", "plate"] = "repeat"
    test: Literal["welch", "student", "paired"] = "welch"
    block: tuple[str, ...] | None = None
    control: str | None = None
    percent_of_control: bool = False
    trend: Literal["linear", "steps"] = "linear"
    at_hours: float | None = None
    with_doubtful: bool = False
    allow_mixed_models: bool = False

    @property
    def name(self) -> str:
        return f"by {self.by}" + (f" within {' and '.join(self.within)}" if self.within else "")

    def document(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := vars(self)[f.name]) != f.default}

    @classmethod
    def read(cls, document: Any) -> "Request":
        """From settings that a person may have edited."""
        if not isinstance(document, dict):
            raise UserError('Each comparison is a section of its own, such as [compare."by dose"].')
        stated = {key.lower().replace("-", "_"): value for key, value in document.items()}
        # The first release's setting, which is now the default.
        stated.pop("only_ok", None)
        for key, value in stated.items():
            if key in ("within", "measures", "block") and not isinstance(value, list | tuple):
                stated[key] = [value]
            elif key in ("unit", "test", "trend"):
                stated[key] = str(value).lower()
        try:
            return TypeAdapter(cls).validate_python(stated)
        except ValidationError as error:
            fault, known = error.errors()[0], ", ".join(field.name for field in fields(cls)[1:])
            raise UserError(
                f"`{fault['loc'][0]}` in the experiment's settings: {fault['msg']}. A comparison"
                f" needs `by`, and may have {known}."
            ) from error


def saved_requests(experiment: Experiment) -> dict[str, Any]:
    """Each saved comparison's settings, by its name, as yet unchecked."""
    return experiment.sections.get(SECTION, {})


def save_request(folder: DataFolder, experiment_id: str, request: Request, *, alone: bool) -> None:
    """In place of any earlier one with the same grouping or, if `alone`, of all."""
    saved = {} if alone else saved_requests(load_experiment(folder, experiment_id))
    requests = saved | {request.name: request.document()}
    update_experiment(folder, experiment_id, sections={SECTION: requests})


def clear_requests(folder: DataFolder, experiment_id: str) -> Experiment:
    return update_experiment(folder, experiment_id, sections={SECTION: {}})
