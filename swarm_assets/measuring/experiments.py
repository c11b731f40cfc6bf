"""An experiment's settings, kept in `experiments/<id>.toml` so that every way of running agrees."""

import math
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli_w

from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

# Each setting's type, and for numbers the range outside which it is surely a slip of units.
SETTINGS: dict[str, type | tuple[float, float]] = {
    "source": str,
    "model": str,
    "dish_mm": (20, 300),
    "dpi": (20, 10_000),
    "ignore_dpi_tag": bool,
    "pattern": str,
    "interval_hours": (0.001, 1000),
    "start_hours": (0, 10_000),
    "latest_first": bool,
}


@dataclass(frozen=True)
class Experiment:
    """One folder of scans. `model` is None until the first run pins the default of that day.

    `sections` holds the file's tables, such as `[compare]`, for the steps that own them.
    """

    id: str
    source: Path
    model: str | None = None
    dish_mm: float | None = None
    dpi: float | None = None
    ignore_dpi_tag: bool | None = None
    pattern: str | None = None
    interval_hours: float | None = None
    start_hours: float | None = None
    latest_first: bool | None = None
    sections: dict[str, dict[str, Any]] = field(default_factory=dict)


def settings_path(folder: DataFolder, experiment_id: str) -> Path:
    return folder.experiments / f"{experiment_id}.toml"


def experiment_ids(folder: DataFolder) -> list[str]:
    paths = folder.experiments.glob("*.toml")
    return sorted(path.stem for path in paths if not path.name.startswith("."))


def load_experiment(folder: DataFolder, experiment_id: str) -> Experiment:
    known = experiment_ids(folder)
    if experiment_id not in known:
        raise UserError(
            f"There is no experiment {experiment_id!r} in {folder.root}."
            f" It has: {', '.join(known) or 'none yet'}."
        )
    path = settings_path(folder, experiment_id)
    settings = _read_settings(path)
    if "source" not in settings:
        raise UserError(f'{path}: add a line such as source = "scans/{experiment_id}".')
    return Experiment(experiment_id, folder.locate(settings.pop("source")), **settings)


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
    found = None if name in known else experiment_of(folder, Path(name))
    return found or load_experiment(folder, name)


def register_experiment(folder: DataFolder, source: Path) -> Experiment:
    """The experiment that measures `source`, made from the workspace's defaults if it is new."""
    with folder.lock("settings"):
        if found := experiment_of(folder, source):
            return found
        defaults = _read_settings(folder.defaults) if folder.defaults.exists() else {}
        defaults.pop("source", None)
        # `reports/raman` is not an experiment's.
        experiment_id = free_name(source.resolve().name, [*experiment_ids(folder), "raman"])
        experiment = Experiment(experiment_id, source, **defaults)
        _save(folder, experiment)
        _forgotten_mark(folder, source).unlink(missing_ok=True)
    return load_experiment(folder, experiment.id)


def update_experiment(folder: DataFolder, experiment_id: str, **changes: Any) -> Experiment:
    """Change settings (None clears one). Entries of `sections` replace those of the same name."""
    with folder.lock("settings"):
        before = load_experiment(folder, experiment_id)
        changes["sections"] = before.sections | changes.get("sections", {})
        after = replace(before, **changes)
        if after != before:
            _save(folder, after)
    return after


def update_defaults(folder: DataFolder, **changes: Any) -> None:
    """Change what new experiments start with."""
    with folder.lock("settings"):
        settings = _read_settings(folder.defaults) if folder.defaults.exists() else {}
        settings |= {name: check_setting(name, value, "Default") for name, value in changes.items()}
        sections = settings.pop("sections", {})
        write_atomically(folder.defaults, tomli_w.dumps(settings | sections))


def drop_experiment(folder: DataFolder, experiment: Experiment, files_fingerprint: str) -> None:
    """Remove the settings, and note the folder's state so that the sensor leaves it be."""
    with folder.lock("settings"):
        if experiment.source.parent == folder.scans:
            write_atomically(_forgotten_mark(folder, experiment.source), files_fingerprint)
        settings_path(folder, experiment.id).unlink()


def was_dropped(folder: DataFolder, source: Path, files_fingerprint: str) -> bool:
    """Whether `source` was forgotten, and is as it was then."""
    mark = _forgotten_mark(folder, source)
    return mark.exists() and mark.read_text(encoding="ascii") == files_fingerprint


def _forgotten_mark(folder: DataFolder, source: Path) -> Path:
    return folder.experiments / "forgotten" / safe_name(source.name)


def experiment_of(folder: DataFolder, source: Path) -> Experiment | None:
    """The experiment that measures `source`, if there is one."""
    source = source.resolve()
    for experiment_id in experiment_ids(folder):
        try:
            experiment = load_experiment(folder, experiment_id)
        except UserError:
            # A slip in one experiment's file must not stop the others.
            if experiment_id == safe_name(source.name):
                raise
            continue
        if experiment.source.resolve() == source:
            return experiment
    return None


def safe_name(name: str) -> str:
    """Good as a file name on any system, and as a Dagster partition key."""
    name = unicodedata.normalize("NFC", name)
    return re.sub(r"[^\w .+-]|\.{2,}", "_", name)[:80].strip(" .") or "experiment"


def free_name(name: str, names_taken: Iterable[str]) -> str:
    """A safe name that differs from those taken by more than letter case."""
    taken = {known.casefold() for known in names_taken}
    stem = safe_name(name)
    candidates = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in candidates if name.casefold() not in taken)


def _save(folder: DataFolder, experiment: Experiment) -> None:
    settings = {name: getattr(experiment, name) for name in SETTINGS}
    settings["source"] = folder.portable(experiment.source)
    stated = {
        name: check_setting(name, value, f"Experiment {experiment.id}")
        for name, value in settings.items()
        if value is not None
    }
    write_atomically(
        settings_path(folder, experiment.id), tomli_w.dumps(stated | experiment.sections)
    )


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(
            f"{path}: this is not TOML in UTF-8 ({error}). Write lines such as dish_mm = 91.5,"
            " with text in 'single quotes'."
        ) from error
    settings: dict[str, Any] = {"sections": {}}
    for spelling, value in document.items():
        name = re.sub(r"[ -]", "_", spelling.strip().lower())
        if name not in SETTINGS and isinstance(value, dict):
            if strays := sorted(value.keys() & SETTINGS.keys()):
                raise UserError(f"{path}: move the line with {strays[0]} above [{spelling}].")
            settings["sections"][name] = value
        else:
            settings[name] = check_setting(name, value, str(path))
    return settings


def check_setting(name: str, value: Any, where: str) -> Any:
    kind = SETTINGS.get(name)
    if kind is None:
        raise UserError(
            f"{where}: {name!r} is not a setting. The settings are {', '.join(SETTINGS)}."
        )
    if isinstance(kind, tuple):
        if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?", value.strip()):
            value = float(value)
        number = value if type(value) in (int, float) else math.nan
        if not kind[0] <= number <= kind[1]:
            raise UserError(
                f"{where}: {name} must be a number from {kind[0]} to {kind[1]}, not {value!r}."
            )
        return float(number)
    if not isinstance(value, kind):
        wanted = "true or false" if kind is bool else "text in quotes"
        raise UserError(f"{where}: {name} must be {wanted}, not {value!r}.")
    return value
