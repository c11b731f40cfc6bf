"""`swarm raman`: inspect, train, identify, convert, calibrate, import, export and forget."""

import csv
import re
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from swarm_assets.cli import raman_summary
from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.errors import UserError
from swarm_assets.models.raman.names import DEFAULT_RECIPE, RECIPES, USUAL_COMPARISONS
from swarm_assets.store.folder import DataFolder

_RANGE = re.compile(r"(-?\d+\.?\d*) (-?\d+\.?\d*)")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PATH = click.Path(exists=True, path_type=Path)
# What describes the spectra is remembered; how to train is stated afresh each time.
_REMEMBERED = ("range_cm1", "preprocessed", "standard", "axis", "laser_nm", "label", "group")


class _Command(click.Command):
    """Lets --axis take one file or two numbers, which click cannot declare."""

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        if "--axis" in words[:-2]:
            at = words.index("--axis") + 1
            if _RANGE.fullmatch(both := " ".join(words[at : at + 2])):
                words[at : at + 2] = [both]
        return super().parse_args(context, words)


def _axis(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text and (ends := _RANGE.fullmatch(text)):
        return float(ends[1]), float(ends[2])
    return text and _FILE.convert(text, option, context).resolve()


def _options(*options: Callable[..., Any]) -> Callable[..., Any]:
    return lambda command: reduce(lambda wrapped, option: option(wrapped), options[::-1], command)


_reading_options = _options(
    click.option(
        "--axis",
        metavar="FILE | LOW HIGH",
        callback=_axis,
        help="For spectra without Raman shifts: a file of them, or the first and the last.",
    ),
    click.option(
        "--laser",
        "laser_nm",
        type=click.FloatRange(200, 1600),
        metavar="NM",
        help="The laser's wavelength, to convert an axis in nanometres.",
    ),
    click.option(
        "--standard",
        type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
        help="Correct the axis by this spectrum of polystyrene or silicon.",
    ),
)
_library_options = _options(
    click.option("--label", metavar="COLUMN", help="The column that gives the class."),
    click.option("--group", metavar="COLUMN", help="The column that gives the patient or culture."),
    click.option(
        "--range",
        "range_cm1",
        type=(float, float),
        metavar="LOW HIGH",
        help="In cm-1.  [default: what the files share of 400 to 3150]",
    ),
    click.option(
        "--preprocessed/--raw",
        default=None,
        help="Whether to leave them as they are.  [default: if normalised, with no baseline]",
    ),
    _reading_options,
)


@click.group()
def raman() -> None:
    """Identify bacteria from Raman spectra."""


raman.command_class = _Command


@raman.command()
@click.argument("source", metavar="PATH", type=_PATH)
@_library_options
@data_option
def inspect(source: Path, folder: DataFolder, **options: Any) -> None:
    """Show what is read from a folder or a file, and draw it, before any training."""
    from swarm_assets.raman import inspection
    from swarm_assets.raman.datasets import dataset_of

    dataset = dataset_of(folder.prepare(), source).changed(**_stated(options))
    raman_summary.echo_inspection(inspection.inspect(folder, dataset))


@raman.command(epilog="\b\nRecipes:\n" + "\n".join(f"{n:20}{t}" for n, t in RECIPES.items()))
@click.argument("source", metavar="PATH", type=_PATH)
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
@_library_options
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
    """Train on a folder or a table, validate, and make the model the default.

    Labels and groups come from samples.csv (file, label, group), from a table's own columns, or
    from subfolders: PATH/<label>/<group>/<file>.
    """
    asked = [name for name in compare if name != "none"]
    others = asked if "none" in compare else [*USUAL_COMPARISONS, *asked]
    recipe = recipe or ("ramannet" if base else DEFAULT_RECIPE)
    if base and "ramannet" not in (recipe, *others):
        raise click.UsageError("--from fine-tunes RamanNet, so it needs the recipe ramannet.")
    base = _model_label(folder, base) if base else None
    _train(folder, source, recipe=recipe, compare=others, base=base, **_stated(options))


@raman.command()
@click.argument("source", metavar="PATH", type=_PATH)
@click.option(
    "--model",
    metavar="NAME",
    help="A registered model, or a model's file.  [default: the one PATH had, or the default]",
)
@_reading_options
@workers_option
@data_option
def identify(source: Path, model: str | None, folder: DataFolder, **options: Any) -> None:
    """Identify the spectra in a file or a folder."""
    _identify(folder, source, model, **_stated(options))


@raman.command()
@click.argument("file", type=_FILE)
@_reading_options
@data_option
def convert(file: Path, standard: Path | None, folder: DataFolder, **hints: Any) -> None:
    """Print FILE as CSV: ascending wavenumber, and one column a spectrum."""
    from swarm_assets.raman.reading import read_file, read_standard

    spectra = read_file(file, **hints)
    for note in spectra.notes:
        click.echo(f"{file}: {note}", err=True)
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
    from swarm_assets.raman.datasets import Dataset
    from swarm_assets.raman.publishing import forget_dataset

    source = Dataset.load(folder, dataset).source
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
    _identify(folder, samples, model)


def _stated(options: dict[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in options.items() if v is not None or name not in _REMEMBERED}


def _model_label(folder: DataFolder, name: str) -> str:
    """A file is registered first, so that the tables name a model that can be found again."""
    from swarm_assets.raman.registered import find_model, import_model

    if Path(name).is_file():
        return import_model(folder, [Path(name)], None).label
    return find_model(folder, name)[0].label


def _train(folder: DataFolder, source: Path, **settings: Any) -> str:
    from swarm_assets.defs.raman.running import train_on_folder

    outcome = train_on_folder(folder, source, **settings)
    raman_summary.echo_training(folder, outcome)
    return outcome.model


def _identify(folder: DataFolder, source: Path, model: str | None, **settings: Any) -> None:
    from swarm_assets.defs.raman.running import identify_folder

    if model:
        settings["model"] = _model_label(folder, model)
    outcome = identify_folder(folder, source, **settings)
    raman_summary.echo_verdicts(folder, outcome, chose_model=model is not None)
    if not any(row["verdict"] for row in outcome.verdicts):
        raise UserError("No spectrum could be identified, for the reasons above.")


COMMANDS = [raman]
