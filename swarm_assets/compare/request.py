"""A comparison as the user asks for it, and as the experiment's settings keep it."""

from dataclasses import dataclass, fields
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment, load_experiment, update_experiment
from swarm_assets.store.folder import DataFolder

TESTS = ("welch", "student", "paired")
TRENDS = ("linear", "steps")
SECTION = "compare"


@dataclass(frozen=True)
class Request:
    """`block` None means the day or replicate column if there is one, and () means none."""

    by: str
    within: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    test: str = "welch"
    block: tuple[str, ...] | None = None
    control: str | None = None
    trend: str = "linear"
    at_hours: float | None = None
    only_ok: bool = False
    allow_mixed_models: bool = False

    @property
    def name(self) -> str:
        return f"by {self.by}" + (f" within {' and '.join(self.within)}" if self.within else "")

    def document(self) -> dict[str, Any]:
        stated = {f.name: getattr(self, f.name) for f in fields(self)}
        return {f.name: stated[f.name] for f in fields(self) if stated[f.name] != f.default}

    @classmethod
    def read(cls, document: Any) -> "Request":
        """From settings that a person may have edited."""
        known = [field.name for field in fields(cls)]
        if not isinstance(document, dict):
            raise UserError('Each comparison is a section of its own, such as [compare."by dose"].')
        stated = {key.lower().replace("-", "_"): value for key, value in document.items()}
        usage = f"A comparison needs `by`, and may have {', '.join(known[1:])}."
        if strays := sorted(stated.keys() - set(known)):
            raise UserError(f"`{strays[0]}` in the experiment's settings is not known. {usage}")
        if "by" not in stated:
            raise UserError(usage)
        return cls(**{key: _checked(key, value) for key, value in stated.items()})


def _checked(key: str, value: Any) -> Any:
    if key in ("within", "measures", "block"):
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    if key in ("by", "control"):
        return str(value)
    if choices := {"test": TESTS, "trend": TRENDS}.get(key):
        if str(value).lower() not in choices:
            raise UserError(f"{key} must be one of {', '.join(choices)}, not {value!r}.")
        return value.lower()
    kinds, wanted = ((int, float), "a number") if key == "at_hours" else ((bool,), "true or false")
    if type(value) not in kinds:
        raise UserError(f"{key} must be {wanted}, not {value!r}.")
    return value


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
