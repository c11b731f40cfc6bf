"""An experiment's settings, kept in `experiments/<id>.toml` so that every way of running agrees."""

from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field, model_validator

from swarm_assets.errors import UserError
from swarm_assets.measuring.moved import moved_experiment
from swarm_assets.plates.scale import ScaleRule
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.settings import Settings, between, free_name, read_toml

# Each states the scale of a whole experiment, so setting one clears the others.
SCALES = ("dish_mm", "dpi", "px_per_mm")


class Experiment(Settings):
    """One folder of scans. `model` is None until the first run pins the default of that day.

    `colonies` is the number expected on each dish. `sections` holds the file's tables, such as
    `[compare]`, for the steps that own them.
    """

    FOLDER = "experiments"
    NOUN = "experiment"

    model: str | None = None
    dish_mm: Annotated[float, between(14, 300)] | None = None
    dpi: Annotated[float, between(20, 10_000)] | None = None
    px_per_mm: Annotated[float, between(0.5, 5000)] | None = None
    ignore_dpi_tag: bool | None = None
    colonies: Annotated[int, between(1, 96)] | None = None
    pattern: str | None = None
    interval_hours: Annotated[float, between(0.001, 1000)] | None = None
    start_hours: Annotated[float, between(0, 10_000)] | None = None
    latest_first: bool | None = None
    sections: dict[str, dict[str, Any]] = Field(default={}, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _gather_sections(cls, stated: dict[str, Any]) -> dict[str, Any]:
        tables = {name: value for name, value in stated.items() if isinstance(value, dict)}
        for name, table in tables.items():
            if strays := sorted(table.keys() & {"source", *SETTINGS}):
                raise ValueError(f"move the line with {strays[0]} above [{name}]")
        sections = {name: table for name, table in tables.items() if name not in cls.model_fields}
        settings = {name: value for name, value in stated.items() if name not in sections}
        return {"sections": sections} | settings

    @property
    def scale_rule(self) -> ScaleRule:
        return ScaleRule(self.dish_mm, self.dpi, bool(self.ignore_dpi_tag), self.px_per_mm)

    def changed(self, **changes: Any) -> Self:
        """Entries of `sections` replace those of the same name."""
        if any(changes.get(name) for name in SCALES):
            changes = dict.fromkeys(SCALES) | changes
        changes["sections"] = self.sections | changes.get("sections", {})
        return super().changed(**changes)

    def document(self) -> dict[str, Any]:
        return super().document() | self.sections


# Those that are one line each.
SETTINGS = tuple(name for name, field in Experiment.model_fields.items() if field.default is None)

settings_path = Experiment.path
experiment_ids = Experiment.ids
load_experiment = Experiment.load
update_experiment = Experiment.update


def choose_experiment(folder: DataFolder, name: str | None) -> Experiment:
    """The experiment with this id or source folder; with no name, the only one there is."""
    if not (known := experiment_ids(folder)):
        raise UserError(
            f"{folder.root} has no experiment yet. If you have measured already, go back to the"
            " folder you were in then, or name its data folder with --data. If not, run"
            " `swarm measure FOLDER`."
        )
    if name is None:
        if len(known) > 1:
            raise UserError(f"Name an experiment: {', '.join(known)}.")
        name = known[0]
    found = None if name in known else Experiment.of(folder, Path(name))
    return found or load_experiment(folder, name)


def register_experiment(folder: DataFolder, source: Path) -> Experiment:
    """The experiment that measures `source`, or did before it was moved, or else a new one."""
    with folder.lock("settings"):
        if found := Experiment.of(folder, source):
            return found
        known = {each.id: each for each in Experiment.readable(folder)}
        if moved := moved_experiment(folder, source, {k: e.source for k, e in known.items()}):
            known[moved].changed(source=source).save(folder)
            return load_experiment(folder, moved)
        # `reports/raman` is not an experiment's.
        experiment_id = free_name(source.resolve().name, [*experiment_ids(folder), "raman"])
        _from_defaults(folder, experiment_id, source).save(folder)
    return load_experiment(folder, experiment_id)


def update_defaults(folder: DataFolder, **changes: Any) -> None:
    """Change what new experiments start with."""
    with folder.lock("settings"):
        defaults = _from_defaults(folder, "defaults", Path()).changed(**changes).document()
        del defaults["source"]
        write_atomically(folder.defaults, tomli_w.dumps(defaults))


def _from_defaults(folder: DataFolder, experiment_id: str, source: Path) -> Experiment:
    defaults = read_toml(folder.defaults) if folder.defaults.exists() else {}
    stated = defaults | {"id": experiment_id, "source": source}
    return Experiment.checked(stated, str(folder.defaults))
