"""`swarm train` and `swarm suggest`."""

from pathlib import Path
from typing import Any

import click

from swarm_assets import extras
from swarm_assets.cli.console import print_table
from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

RECIPES = (
    "growth_net",
    "plate_net",
    "colony_patch_cnn",
    "ring_unet",
    "encoder_study",
    "learning_curve",
)
ENCODERS = ("vgg11", "vgg11_bn", "resnet18", "efficientnet_b0")

experiments_option = click.option(
    "--experiment", "experiments", metavar="NAME", multiple=True, help="Repeatable.  [default: all]"
)


@click.command()
@click.argument(
    "recipe",
    metavar="[RECIPE]",
    default=RECIPES[0],
    type=click.Choice(RECIPES, case_sensitive=False),
)
@experiments_option
@click.option("--cycle", type=int, help="1 (default): automatic labels. 2: corrected plates only.")
@click.option(
    "--epochs",
    type=int,
    help="At most.  [default: fine-tuning 10; patches 50; U-Net 4, or 100 in cycle 2]",
)
@click.option(
    "--steps", type=int, help="Batches in an epoch.  [default: fine-tuning 40; U-Net one pass]"
)
@click.option("--patience", type=int, help="Epochs without progress before stopping.  [default: 3]")
@click.option(
    "--learning-rate", type=float, help="Of Adam.  [default: patches 0.0005; U-Net 0.0001]"
)
@click.option("--batch-size", type=int, help="[default: patches 16; U-Net 3]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--augment", is_flag=True, default=None, help="Vary the examples, as in the paper.")
@click.option(
    "--bf16/--no-bf16",
    default=None,
    help="Half precision, where the hardware has it.  [default: on]",
)
@click.option(
    "--fusion",
    type=click.Choice(["majority", "average", "learned"], False),
    help="Of the patches' answers.  [default: majority]",
)
@click.option(
    "--patch-share", type=float, help="Share of the patches used in each epoch.  [default: 1]"
)
@click.option(
    "--encoder",
    "encoders",
    type=click.Choice(ENCODERS, False),
    multiple=True,
    help="Of the U-Net. encoder_study takes several.  [default: vgg11; in the study, all]",
)
@click.option("--scse", is_flag=True, default=None, help="scSE attention in the U-Net's decoder.")
@click.option("--weights", help="The encoder's start: imagenet (default), none, or a path.")
@click.option("--size", type=int, help="Side of the U-Net's polar image.  [default: 1000]")
@click.option("--crop", type=int, help="Train the U-Net on squares of this side.")
@click.option("--line-width", type=int, help="Of boundaries in the U-Net's labels.  [default: 1]")
@click.option(
    "--plates",
    "sizes",
    type=click.IntRange(min=1),
    multiple=True,
    help="learning_curve: a number of training plates. Repeatable.",
)
@click.option("--test-on", metavar="NAME", help="A study's test plates: this whole experiment.")
@workers_option
@data_option
def train(recipe: str, workers: int | None, folder: DataFolder, **options: Any) -> None:
    """Train a plate model, or run one of the paper's studies.

    \b
    growth_net        the default: fine-tune on your corrections
    plate_net         the same for the earlier network, of one colony a dish
    colony_patch_cnn  the paper's colony network
    ring_unet         the paper's ring boundary network
    encoder_study     compare the paper's fusions, encoders and decoders
    learning_curve    validation loss against the number of plates

    A run that was stopped carries on when the same command is given again.
    """
    extras.require("train", "Training a plate model")
    from swarm_assets.defs.resources import Workers
    from swarm_assets.defs.running import run_job
    from swarm_assets.defs.training.finetune import run_recipe
    from swarm_assets.measuring.experiments import choose_experiment, experiment_ids

    config, pool = _config(recipe, options), Workers(count=workers)
    if getattr(config, "cycle", None) == 1:
        for name in config.experiments or experiment_ids(folder):
            run_job(folder, "annotate", partition=choose_experiment(folder, name).id, workers=pool)
    metadata = run_recipe(folder, recipe, config, pool)
    if "table" in metadata:
        print_table(metadata["table"])
        click.echo(f"The plot is {metadata['file']}, with an SVG and the table beside it.")
        return
    _print_outcome(metadata)


@click.command()
@experiments_option
@click.option("--count", type=click.IntRange(min=1), default=12, show_default=True)
@click.option("--model", metavar="NAME", help="Whose doubts.  [default: each experiment's model]")
@click.option("--imagej", is_flag=True, help="Write their predicted masks, to refine in ImageJ.")
@workers_option
@data_option
def suggest(workers: int | None, folder: DataFolder, **options: Any) -> None:
    """List the plates that are most worth correcting."""
    from swarm_assets.defs.resources import Workers
    from swarm_assets.defs.running import metadata_of, run_job
    from swarm_assets.defs.training.labels import RefineConfig
    from swarm_assets.measuring.experiments import experiment_ids

    config = {"masks_to_refine": RefineConfig(**options)}
    result = run_job(folder, "suggest", config=config, workers=Workers(count=workers))
    rows = metadata_of(result, "masks_to_refine")["plates"]
    if not experiment_ids(folder):
        raise UserError(f"{folder.root} has no plates yet. Run `swarm measure FOLDER` first.")
    if not rows:
        click.echo("Every plate has been corrected, accepted or excluded.")
        return
    print_table(
        [{"plate": r["plate"], "doubt": r["doubt"], "": "; ".join(r["reasons"])} for r in rows]
    )
    if options["imagej"]:
        click.echo(f"Edit the masks in {folder.corrections / 'imagej'}, and save them in place.")
    else:
        click.echo("Correct them in `swarm review`, or add --imagej to get their masks.")


def _config(recipe: str, options: dict[str, Any]) -> Any:
    from pydantic import ValidationError

    from swarm_assets.defs.training import networks, studies

    kinds = (
        networks.FineTuneConfig,
        networks.FineTuneConfig,
        networks.PatchConfig,
        networks.RingConfig,
        studies.EncoderStudyConfig,
        studies.LearningCurveConfig,
    )
    kind: Any = dict(zip(RECIPES, kinds, strict=True))[recipe]
    flags = {option.name: option.opts[0] for option in train.params} | {"encoder": "--encoder"}
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if "encoders" not in kind.model_fields and len(given.get("encoders", ())) == 1:
        (given["encoder"],) = given.pop("encoders")
    if foreign := sorted(flags[name] for name in given.keys() - kind.model_fields.keys()):
        raise UserError(f"{recipe} does not take {', '.join(foreign)} as given.")
    if "weights" in given and (path := Path(given["weights"]).expanduser()).exists():
        given["weights"] = str(path.resolve())
    try:
        return kind(**given)
    except ValidationError as error:
        faults = (f"{flags[str(each['loc'][0])]}: {each['msg']}." for each in error.errors())
        raise UserError(" ".join(faults)) from error


def _print_outcome(metadata: dict[str, Any]) -> None:
    model, promotion = metadata["model"], metadata["against the default"]
    counts = ", ".join(f"{count} for {split}" for split, count in metadata["plates"].items())
    click.echo(f"Trained {model}. Plates: {counts}.")
    if scores := metadata["test scores"]:
        print_table([{"against the test labels": model} | scores])
    if promotion["before"]:
        heading = "against corrections"
        before = {heading: promotion["compared_with"]} | promotion["before"]
        print_table([before, {heading: model} | promotion["after"]])
    if leaks := ", ".join(metadata["leaks"]):
        click.echo(f"Found to be one plate in two splits, and now put together: {leaks}")
    click.echo(metadata["verdict"])
    click.echo(f"To move an experiment to it: swarm measure FOLDER --model {model}")


COMMANDS = [train, suggest]
