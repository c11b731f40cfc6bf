"""Train the paper's networks on one day of the copper plates, through both cycles.

    python -m benchmarks.train_paper DATA_FOLDER

The recipes are cut down to fit one core. Nobody refines masks here: between the cycles, the masks
exported for ImageJ are overwritten with those of the classical segmenter.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import click
from PIL import Image

from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.imagej import MASK_NAME
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates import polar_masks
from swarm_assets.store.folder import DataFolder

COPPER = Path(__file__).resolve().parents[2] / "shared" / "data" / "plates" / "copper"
TRAINING_DAY, SCORING_DAY = "20221015", "20221014"
PATCH_CNN = "colony_patch_cnn --patch-share 0.25 --epochs 12"
RING_UNET = (
    "ring_unet --encoder resnet18 --size 512 --crop 256 --line-width 2"
    " --learning-rate 0.001 --patience 8"
)


def swarm(folder: DataFolder, *arguments: str) -> None:
    click.echo(f"$ swarm {' '.join(arguments)}")
    where = ["--data", str(folder.root), "--workers", "0"]
    subprocess.run([sys.executable, "-m", "swarm_assets.cli", *arguments, *where], check=True)


def first_cycle(folder: DataFolder) -> None:
    scans = folder.prepare().scans / TRAINING_DAY
    scans.mkdir(exist_ok=True)
    for path in COPPER.glob(f"*{TRAINING_DAY}*"):
        shutil.copy(path, scans)
    swarm(folder, "measure", str(scans), "--model", "classical", "--dish-mm", "92")
    swarm(folder, "train", *PATCH_CNN.split())
    swarm(folder, "train", *RING_UNET.split(), "--epochs", "15")


def refine(folder: DataFolder) -> None:
    swarm(folder, "suggest", "--model", "paper", "--count", "99", "--imagej")
    exported = list((Corrections(folder).folder / "imagej").rglob("*.png"))
    for stored in list_plates(folder, load_experiment(folder, TRAINING_DAY)):
        plate, classical = stored.plate(), stored.machine_segmentation()
        masks = {
            "colony": polar_masks.draw_colony(plate, classical.colony),
            "boundaries": polar_masks.draw_boundaries(plate, classical.boundaries_px),
        }
        for path in exported:
            if (name := MASK_NAME.search(path.name)) and stored.sha256.startswith(name["picture"]):
                Image.fromarray(masks[name["part"]]).convert("L").save(path)


def second_cycle(folder: DataFolder) -> None:
    swarm(folder, "train", *PATCH_CNN.split(), "--cycle", "2")
    swarm(folder, "train", *RING_UNET.split(), "--cycle", "2", "--epochs", "35")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(file_okay=False))
def main(data: str) -> None:
    for step in (first_cycle, refine, second_cycle):
        step(DataFolder(data))


if __name__ == "__main__":
    main()
