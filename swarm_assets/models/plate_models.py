"""From the files of any plate model to the calls that measuring makes, without torch."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from swarm_assets.arrays import ByteArray
from swarm_assets.models import growth_net, plate_net
from swarm_assets.plates import flatten
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.pyramid import Pyramid
from swarm_assets.plates.segmentation import Segmentation, Segmenter

GROWTH_NET = "growth_net"
PLATE_NET = "plate_net"
PAPER_NETWORKS = ("colony_patch_cnn", "ring_unet")
# The files of each bundled model, its own network first. Copies beside a network take their place.
BUNDLED = {
    GROWTH_NET: (growth_net.BUNDLED_ONNX, growth_net.BUNDLED_ENCODER, plate_net.BUNDLED_ONNX),
    PLATE_NET: (plate_net.BUNDLED_ONNX,),
}

# Each recipe's name with its ONNX file. The training-free segmenter has none.
Networks = tuple[tuple[str, Path], ...]


class LoadedModel(Protocol):
    def find_plates(self, rgb: ByteArray | Pyramid) -> list[Plate]:
        """Every plate in a picture, in reading order."""

    def locate(self, plate: Plate) -> Plate:
        """A plate that was cut by hand, as if it had been found."""

    def segment(self, plate: Plate, expected_colonies: int | None = None) -> Segmentation: ...


@dataclass(frozen=True)
class _PolarModel:
    """Finds dishes by their walls, and one colony about each one's inoculum."""

    segmenter: Segmenter

    def find_plates(self, rgb: ByteArray | Pyramid) -> list[Plate]:
        return flatten.find_plates(Pyramid.of(rgb).level())

    def locate(self, plate: Plate) -> Plate:
        return plate

    def segment(self, plate: Plate, expected_colonies: int | None = None) -> Segmentation:
        return self.segmenter(plate)


@lru_cache(maxsize=4)
def load_networks(networks: Networks) -> LoadedModel:
    """Once in each process."""
    if network := dict(networks).get(GROWTH_NET):
        from swarm_assets.models.growth_net.predict import load_model

        copies = (network.with_name(path.name) for path in BUNDLED[GROWTH_NET][1:])
        return load_model(network, *(copy if copy.exists() else None for copy in copies))
    return _PolarModel(_polar_segmenter(networks))


def _polar_segmenter(networks: Networks) -> Segmenter:
    paths = dict(networks)
    if not paths:
        from swarm_assets.plates.classical import segment

        return segment
    if PLATE_NET in paths:
        from swarm_assets.models.plate_net.predict import load_segmenter

        return load_segmenter(paths[PLATE_NET])
    from swarm_assets.models.paper.predict import load_paper_segmenter

    return load_paper_segmenter(*(paths.get(recipe) for recipe in PAPER_NETWORKS))
