"""A data set's settings, kept in `datasets/<id>.toml` so that every way of running agrees."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from swarm_assets.errors import UserError
from swarm_assets.models.raman.names import RECIPES
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.settings import Settings, between, free_name

# What the registry files Raman models under.
TASK = "raman"


class NothingToDo(UserError):
    """A step has nothing to work on. A command stops with it; the Dagster UI skips the step."""


def _known_recipe(name: str) -> str:
    if name.lower() not in RECIPES:
        raise ValueError(f"the recipes are {', '.join(RECIPES)}")
    return name.lower()


Recipe = Annotated[str, AfterValidator(_known_recipe)]


class Dataset(Settings):
    """A folder of spectra, or one file. One with a `recipe` is a library: it is trained on.

    `model` identifies it, and `base` is a model to fine-tune. `standard` is the spectrum of a
    standard, for files to which the sheet gives none. `axis` and `laser_nm` are for files without
    Raman shifts. `label` and `group` name columns, in place of those that would be chosen.
    """

    FOLDER = "datasets"
    NOUN = "data set"

    model: str | None = None
    standard: Path | None = None
    axis: Path | tuple[float, float] | None = None
    laser_nm: Annotated[float, between(200, 1600)] | None = None
    label: str | None = None
    group: str | None = None
    recipe: Recipe | None = None
    compare: tuple[Recipe, ...] | None = None
    base: str | None = None
    range_cm1: tuple[float, float] | None = None
    preprocessed: bool | None = None
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    rate: float | None = Field(default=None, gt=0, le=1)
    seed: int | None = Field(default=None, ge=0)


def derived_path(folder: DataFolder, dataset_id: str) -> Path:
    return folder.derived / "raman" / dataset_id


def published_path(folder: DataFolder, dataset_id: str) -> Path:
    """Holds the fingerprint of the files and settings behind the verdicts in the database."""
    return derived_path(folder, dataset_id) / "published"


def report_path(folder: DataFolder, dataset_id: str) -> Path:
    return folder.reports / "raman" / dataset_id


def dataset_of(folder: DataFolder, source: Path) -> Dataset:
    """The settings of `source`, or new ones that are not saved yet."""
    source = source.resolve()
    return Dataset.of(folder, source) or Dataset(
        id=free_name(source.name, Dataset.ids(folder)), source=source
    )


def register_dataset(folder: DataFolder, source: Path) -> Dataset:
    with folder.lock("settings"):
        dataset = dataset_of(folder, source)
        if dataset.id not in Dataset.ids(folder):
            dataset.save(folder)
    return dataset


@contextmanager
def trying_settings(folder: DataFolder, source: Path, **changes: Any) -> Iterator[Dataset]:
    """The data set of `source` with `changes`, which are taken back if the work is refused."""
    known = Dataset.ids(folder)
    before = register_dataset(folder, source)
    try:
        yield Dataset.update(folder, before.id, **changes)
    except UserError:
        with folder.lock("settings"):
            if before.id in known:
                before.save(folder)
            else:
                Dataset.path(folder, before.id).unlink(missing_ok=True)
        raise
