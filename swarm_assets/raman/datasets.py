"""A data set's settings, kept in `datasets/<id>.toml` so that every way of running agrees."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import free_name
from swarm_assets.models.raman.names import RECIPES
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

# What the registry files Raman models under.
TASK = "raman"


def _known_recipe(name: str) -> str:
    if name.lower() not in RECIPES:
        raise ValueError(f"the recipes are {', '.join(RECIPES)}")
    return name.lower()


Recipe = Annotated[str, AfterValidator(_known_recipe)]


class Dataset(BaseModel):
    """A folder of spectra, or one file. `recipe` is set once it has been trained on.

    `model` identifies it, and `base` is a model to fine-tune. `standard` is the spectrum of a
    standard, for files to which the sheet gives none.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    source: Path
    model: str | None = None
    standard: Path | None = None
    recipe: Recipe | None = None
    compare: tuple[Recipe, ...] | None = None
    base: str | None = None
    range_cm1: tuple[float, float] | None = None
    preprocessed: bool | None = None
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    rate: float | None = Field(default=None, gt=0, le=1)
    seed: int | None = Field(default=None, ge=0)


def settings_path(folder: DataFolder, dataset_id: str) -> Path:
    return folder.root / "datasets" / f"{dataset_id}.toml"


def derived_path(folder: DataFolder, dataset_id: str) -> Path:
    return folder.derived / "raman" / dataset_id


def published_path(folder: DataFolder, dataset_id: str) -> Path:
    """Holds the fingerprint of the files and settings behind the rows in the database."""
    return derived_path(folder, dataset_id) / "published"


def report_path(folder: DataFolder, dataset_id: str) -> Path:
    return folder.reports / "raman" / dataset_id


def dataset_ids(folder: DataFolder) -> list[str]:
    return sorted(path.stem for path in (folder.root / "datasets").glob("[!.]*.toml"))


def load_dataset(folder: DataFolder, dataset_id: str) -> Dataset:
    if dataset_id not in (known := dataset_ids(folder)):
        raise UserError(
            f"There is no data set {dataset_id!r} in {folder.root}."
            f" It has: {', '.join(known) or 'none yet'}."
        )
    path = settings_path(folder, dataset_id)
    try:
        stated = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: this is not TOML in UTF-8 ({error}).") from error
    settings = {name.lower(): value for name, value in stated.items()}
    for name in ("source", "standard"):
        if isinstance(settings.get(name), str):
            settings[name] = folder.locate(settings[name])
    return _checked(settings | {"id": dataset_id}, str(path))


def readable_datasets(folder: DataFolder) -> list[Dataset]:
    """A slip in one data set's file must not stop the others."""
    found = []
    for dataset_id in dataset_ids(folder):
        with suppress(UserError):
            found.append(load_dataset(folder, dataset_id))
    return found


def register_dataset(folder: DataFolder, source: Path) -> Dataset:
    """The data set that reads `source`, made if it is new."""
    source = source.resolve()
    with folder.lock("settings"):
        readable = readable_datasets(folder)
        if found := next((each for each in readable if each.source.resolve() == source), None):
            return found
        name = source.name
        if name in set(dataset_ids(folder)) - {each.id for each in readable}:
            load_dataset(folder, name)
        dataset = Dataset(id=free_name(name, dataset_ids(folder)), source=source)
        _save(folder, dataset)
    return dataset


def update_dataset(folder: DataFolder, dataset_id: str, **changes: Any) -> Dataset:
    """Change settings; None clears one."""
    with folder.lock("settings"):
        before = load_dataset(folder, dataset_id)
        after = _checked(before.model_dump() | changes, f"Data set {dataset_id}")
        if after != before:
            _save(folder, after)
    return after


@contextmanager
def trying_settings(folder: DataFolder, source: Path, **changes: Any) -> Iterator[Dataset]:
    """The data set of `source` with `changes`, which are taken back if the work is refused."""
    known = dataset_ids(folder)
    before = register_dataset(folder, source)
    try:
        yield update_dataset(folder, before.id, **changes)
    except UserError:
        with folder.lock("settings"):
            if before.id in known:
                _save(folder, before)
            else:
                settings_path(folder, before.id).unlink(missing_ok=True)
        raise


def _checked(settings: dict[str, Any], where: str) -> Dataset:
    try:
        return Dataset(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{where}: {fault['loc'][0]}: {fault['msg']}.") from error


def _save(folder: DataFolder, dataset: Dataset) -> None:
    stated = dataset.model_dump(exclude={"id"}, exclude_none=True)
    stated |= {name: folder.portable(v) for name, v in stated.items() if isinstance(v, Path)}
    write_atomically(settings_path(folder, dataset.id), tomli_w.dumps(stated))
