"""`swarm raman`: train, identify, convert, calibrate, import, export and forget."""

import csv
import sys
from pathlib import Path
from typing import Any

import click

from swarm_assets.cli import raman_summary
from swarm_assets.cli.options import data_option
from swarm_assets.errors import UserError
from swarm_assets.models.raman.names import DEFAULT_RECIPE, RECIPES, USUAL_COMPARISONS
from swarm_assets.store.folder import DataFolder

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_standard_option = click.option(
    "--standard", type=_FILE, help="Correct the axis by this spectrum of polystyrene or silicon."
)


@click.group()
def raman() -> None:
    """Identify bacteria from Raman spectra."""


@raman.command(epilog="\b\nRecipes:\n" + "\n".join(f"{n:20}{t}" for n, t in RECIPES.items()))
@click.argument(
    "source", metavar="FOLDER", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option(
    "--recipe",
    type=click.Choice(list(RECIPES)),
    metavar="NAME",
    help=f"The model to identify with.  [default: {DEFAULT_RECIPE}; with --from, ramannet]",
)
@click.option(
    "--compare",
    type=click.Choice([*RECIPES, "none"]),
    metavar="NAME",
    multiple=True,
    help=f"Also score this recipe, besides {' and '.join(USUAL_COMPARISONS)}; or none at all.",
)
@click.option("--from", "base", metavar="MODEL", help="Fine-tune this RamanNet: a name or a file.")
@click.option("--range", "range_cm1", type=(float, float), metavar="LOW HIGH", help="In cm-1.")
@click.option("--preprocessed/--raw", default=None, help="[default: told from the spectra]")
@_standard_option
@click.option("--epochs", type=click.IntRange(min=1), help="For every stage of the networks.")
@click.option("--rate", type=float, help="RamanNet's learning rate.  [default: 0.001]")
@click.option("--seed", type=click.IntRange(min=0), help="Of the networks.  [default: 0]")
@data_option
def train(
    source: Path,
    recipe: str | None,
    compare: tuple[str, ...],
    base: str | None,
    folder: DataFolder,
    **options: Any,
) -> None:
    """Train on FOLDER, validate, and make the model the default.

    Labels and groups come from samples.csv (file, label, group), or from subfolders:
    FOLDER/<label>/<group>/<file>.
    """
    asked = [name for name in compare if name != "none"]
    others = asked if "none" in compare else [*USUAL_COMPARISONS, *asked]
    recipe = recipe or ("ramannet" if base else DEFAULT_RECIPE)
    if base and "ramannet" not in (recipe, *others):
        raise click.UsageError("--from fine-tunes RamanNet, so it needs the recipe ramannet.")
    # What describes the spectra is remembered; how to train is stated afresh each time.
    remembered = ("range_cm1", "preprocessed", "standard")
    options = {k: v for k, v in options.items() if v is not None or k not in remembered}
    base = _model_label(folder, base) if base else None
    _train(folder, source, recipe=recipe, compare=others, base=base, **options)


@raman.command()
@click.argument("source", metavar="PATH", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--model",
    metavar="NAME",
    help="A registered model, or a model's file.  [default: the one PATH had, or the default]",
)
@_standard_option
@data_option
def identify(source: Path, model: str | None, standard: Path | None, folder: DataFolder) -> None:
    """Identify the spectra in a file or a folder."""
    _identify(folder, source, model, standard)


@raman.command()
@click.argument("file", type=_FILE)
@_standard_option
@data_option
def convert(file: Path, standard: Path | None, folder: DataFolder) -> None:
    """Print FILE as CSV: ascending wavenumber, and one column a spectrum."""
    from swarm_assets.raman.reading import read_file, read_standard

    spectra = read_file(file)
    if spectra.axis_fault:
        click.echo(f"Warning: {file} cannot be identified: {spectra.axis_fault}", err=True)
    if standard:
        spectra = read_standard(standard).apply(spectra)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["wavenumber", *(f"spectrum_{n + 1}" for n in range(len(spectra)))])
    for wavenumber, values in zip(spectra.wavenumbers, spectra.intensities.T, strict=True):
        cells = ("" if cell == "nan" else cell for cell in values.astype(str))
        writer.writerow([f"{wavenumber:.10g}", *cells])


@raman.command()
@click.argument("file", type=_FILE)
@data_option
def calibrate(file: Path, folder: DataFolder) -> None:
    """Show how far the axis is off, from a spectrum of polystyrene or silicon."""
    from swarm_assets.raman.reading import read_standard

    raman_summary.echo_calibration(read_standard(file))


@raman.command("import")
@click.argument("checkpoints", metavar="CHECKPOINT...", type=_FILE, nargs=-1, required=True)
@click.option(
    "--wavenumbers",
    type=_FILE,
    help="The wavenumbers.npy that a Keras model was trained with.  [default: one beside it]",
)
@data_option
def import_(checkpoints: tuple[Path, ...], wavenumbers: Path | None, folder: DataFolder) -> None:
    """Register the paper's Keras weights (several make an ensemble), or a colleague's model."""
    from swarm_assets.raman.datasets import TASK
    from swarm_assets.raman.registered import find_model, import_model, promote
    from swarm_assets.spectra.names import AXIS_FILE
    from swarm_assets.store.catalogue import Catalogue

    beside = checkpoints[0].with_name(AXIS_FILE)
    axis_file = wavenumbers or (beside if beside.exists() else None)
    label = import_model(folder, list(checkpoints), axis_file).label
    if Catalogue(folder.mlflow).default(TASK) is None:
        promote(folder, label)
    raman_summary.echo_import(label, find_model(folder, label)[1])


@raman.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--model", metavar="NAME", help="[default: the default Raman model]")
@data_option
def export(file: Path, model: str | None, folder: DataFolder) -> None:
    """Write a model to one new FILE, for a colleague's `identify --model FILE`."""
    from swarm_assets.raman.registered import export_model

    if file.exists():
        raise UserError(f"{file} is there already. Name a new file, such as model.safetensors.")
    click.echo(f"Wrote {export_model(folder, model, file).label} to {file}.")


@raman.command()
@click.argument("dataset")
@data_option
def forget(dataset: str, folder: DataFolder) -> None:
    """Remove a data set's results. Its spectra and models stay."""
    from swarm_assets.raman.datasets import load_dataset
    from swarm_assets.raman.publishing import forget_dataset

    source = load_dataset(folder, dataset).source
    with folder.lock(f"dataset-{dataset}"):
        forget_dataset(folder, dataset)
    click.echo(f"Forgot {dataset}.")
    if source.parent == folder.spectra and source.exists():
        click.echo(f"Move {source} elsewhere, or `swarm ui` will identify it again.")


def run_example(folder: DataFolder) -> None:
    """Train on three simulated species, and identify a new day's samples and a stranger."""
    from swarm_assets.spectra.simulate import write_library, write_new_samples

    library, samples = (folder.spectra / f"simulated-{name}" for name in ("library", "samples"))
    write_library(library)
    write_new_samples(samples)
    click.echo("Raman example, on simulated spectra. Species D is not in the library.")
    model = _train(folder, library, recipe=DEFAULT_RECIPE, compare=[])
    _identify(folder, samples, model, None)


def _model_label(folder: DataFolder, name: str) -> str:
    """A file is registered first, so that the tables name a model that can be found again."""
    from swarm_assets.raman.registered import find_model, import_model

    if Path(name).is_file():
        return import_model(folder, [Path(name)], None).label
    return find_model(folder, name)[0].label


def _run(
    folder: DataFolder, job: str, source: Path, asset: str, **settings: Any
) -> tuple[str, dict[str, Any]]:
    """The data set's name, and what `asset` reported."""
    from swarm_assets.defs.running import metadata_of, run_job
    from swarm_assets.raman.datasets import trying_settings

    with trying_settings(folder, source, **settings) as dataset:
        return dataset.id, metadata_of(run_job(folder, job, partition=dataset.id), asset)


def _train(folder: DataFolder, source: Path, **settings: Any) -> str:
    dataset, reported = _run(folder, "raman_train", source, "raman_evaluation", **settings)
    raman_summary.echo_training(folder, dataset, reported)
    return str(reported["model"])


def _identify(folder: DataFolder, source: Path, model: str | None, standard: Path | None) -> None:
    settings = {"model": model and _model_label(folder, model), "standard": standard}
    settings = {name: value for name, value in settings.items() if value}
    dataset, reported = _run(folder, "raman_identify", source, "spectrum_predictions", **settings)
    raman_summary.echo_verdicts(folder, dataset, reported, chose_model=model is not None)
    if not reported["verdicts"].keys() - {"refused"}:
        raise UserError("No spectrum could be identified, for the reasons above.")


COMMANDS = [raman]
