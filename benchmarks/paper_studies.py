"""The paper's studies on the copper plates, cut down to fit one core, with one day left out.

    python -m benchmarks.paper_studies DATA_FOLDER [STEP]...

Nobody refines masks here. The labels are model-labelled: the reference's traces, and the default
model's answer for what the reference does not trace. VGG-11 starts from random weights.
"""

import shutil
from dataclasses import replace

import click
import numpy as np
import pandas as pd

from benchmarks.train_paper import COPPER, SCORING_DAY, TRAINING_DAY, swarm
from swarm_assets.arrays import FloatArray
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.scan_shapes import lines_to_mask, lines_to_trace
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.store.folder import DataFolder

REFERENCE = COPPER.with_name("copper_reference")
SAME_FOR_ALL = (
    f"--test-on {SCORING_DAY} --size 384 --crop 128 --line-width 2 --learning-rate 0.001"
    " --steps 30 --epochs 12 --patience 12"
)
SAME_BOUNDARY_PX = 8


def labels(folder: DataFolder) -> None:
    centres = pd.read_csv(REFERENCE / "plates.csv", index_col="file")
    traces = pd.read_csv(REFERENCE / "traces.csv", index_col=["file", "trace"])
    angles = np.radians(np.arange(361))
    for day in (TRAINING_DAY, SCORING_DAY):
        scans = folder.prepare().scans / day
        scans.mkdir(exist_ok=True)
        for path in COPPER.glob(f"*{day}*"):
            shutil.copy(path, scans)
        swarm(folder, "measure", str(scans), "--dish-mm", "92")
        for stored in list_plates(folder, load_experiment(folder, day)):
            centre_px = centres.loc[stored.file, ["inoculum_x_px", "inoculum_y_px"]].to_numpy(float)
            lines_px = {
                name: centre_px
                + np.resize(radii_px, 361)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
                for name, radii_px in traces.loc[stored.file].iterrows()
            }
            plate = stored.plate()
            label = with_reference(plate, stored.machine_segmentation(plate), lines_px)
            correction = Correction().accepting(plate, label)
            Corrections(folder).save(stored.correction_key, correction, label=stored.file)


def with_reference(
    plate: Plate, found: Segmentation, lines_px: dict[str, FloatArray]
) -> Segmentation:
    """The reference's three boundaries, the model's beyond them, and the outline of either."""
    traced_px = [lines_to_trace(plate, (lines_px[f"boundary_{n}"],)) for n in (1, 2, 3)]
    beyond = np.nanmedian(found.boundaries_px - traced_px[-1], axis=1) > SAME_BOUNDARY_PX
    found = replace(found, boundaries_px=np.vstack([*traced_px, found.boundaries_px[beyond]]))
    if "colony_edge" in lines_px:
        return replace(found, colony=lines_to_mask(plate.dish, (lines_px["colony_edge"],)))
    return found


def encoder_study(folder: DataFolder) -> None:
    import torch
    from safetensors.torch import save_file

    from swarm_assets.models.paper.ring_unet import RingUnet, starting_weights

    weights = folder.root / "starting_weights"
    weights.mkdir(exist_ok=True)
    for encoder in ("resnet18", "efficientnet_b0"):
        shutil.copy(str(starting_weights(encoder, "imagenet")), weights / f"{encoder}.safetensors")
    for encoder in ("vgg11", "vgg11_bn"):
        torch.manual_seed(0)
        save_file(RingUnet(encoder).unet.encoder.state_dict(), weights / f"{encoder}.safetensors")
    own = ["--weights", str(weights), "--patch-share", "0.25"]
    swarm(folder, "train", "encoder_study", *SAME_FOR_ALL.split(), *own)


def learning_curve(folder: DataFolder) -> None:
    # Another seed, so that its largest size shows how far two runs of one network differ.
    own = "--encoder resnet18 --seed 1 --plates 2 --plates 4 --plates 8 --plates 99"
    swarm(folder, "train", "learning_curve", *SAME_FOR_ALL.split(), *own.split())


def from_random(folder: DataFolder) -> None:
    """What the VGGs may lose by their start, going by ResNet-18. It writes the curve's files."""
    own = "--encoder resnet18 --weights none --plates 99"
    swarm(folder, "train", "learning_curve", *SAME_FOR_ALL.split(), *own.split())


STEPS = {step.__name__: step for step in (labels, encoder_study, from_random, learning_curve)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(file_okay=False))
@click.argument("steps", type=click.Choice(list(STEPS)), nargs=-1)
def main(data: str, steps: tuple[str, ...]) -> None:
    for name in steps or STEPS:
        STEPS[name](DataFolder(data))


if __name__ == "__main__":
    main()
