"""From a model's name to a segmenter, importing neither MLflow nor torch."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.models.plate_models import (
    PAPER_NETWORKS,
    PLATE_NET,
    LoadedModel,
    Networks,
    load_networks,
)
from swarm_assets.models.plate_net import BUNDLED_ONNX
from swarm_assets.models.pyfunc import ONNX_FILE
from swarm_assets.plates.segmentation import Segmenter
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.files import write_atomically

TASK = "plates"
CLASSICAL = "classical"
BUILT_IN_DEFAULT = PLATE_NET
BUNDLED_PREFIX = f"{PLATE_NET}:bundled-"


@dataclass(frozen=True)
class PlateModel:
    """A model that can be sent to a worker.

    `name` is what an experiment records and `plates.model` shows. `identity` changes with the
    weights and with nothing else, for cache keys. `networks` pairs each recipe with its ONNX file.
    """

    name: str
    identity: str
    networks: Networks = ()

    @property
    def finder_identity(self) -> str:
        """Models that find dishes by their walls share what they found."""
        return "walls"

    def loaded(self) -> LoadedModel:
        try:
            return load_networks(self.networks)
        except Exception as error:
            raise UserError(f"The model {self.name} cannot be loaded: {error}") from error

    def segmenter(self) -> Segmenter:
        return self.loaded().segment


def find_plate_model(root: Path, name: str | None = None) -> PlateModel:
    """The model called `name` in the registry at `root`; None is the default for new experiments.

    `plate_net` is the bundled network, `paper` the newest of both of the paper's networks, and any
    other bare name its newest version. The result's own name always finds the same weights again.
    """
    catalogue = Catalogue(root)
    name = (name or catalogue.default(TASK) or BUILT_IN_DEFAULT).strip().lower()
    if name == CLASSICAL:
        return PlateModel(CLASSICAL, CLASSICAL)
    if name == PLATE_NET or name.startswith(BUNDLED_PREFIX):
        return _bundled(catalogue.root, name)
    try:
        labels = PAPER_NETWORKS if name == "paper" else name.split("+")
        versions = sorted((catalogue.find(label) for label in labels), key=lambda v: v.name)
    except UserError as error:
        raise UserError(f"{error} Built in: {PLATE_NET}, {CLASSICAL}.") from None
    recipes = tuple(version.name for version in versions)
    if any(v.task != TASK for v in versions) or (len(recipes) > 1 and recipes != PAPER_NETWORKS):
        raise UserError(f"{name!r} cannot measure plates. `swarm models` lists those that can.")
    return PlateModel(
        name="+".join(version.label for version in versions),
        identity="+".join(f"{version.name}-{version.sha256[:16]}" for version in versions),
        networks=tuple((version.name, version.folder / ONNX_FILE) for version in versions),
    )


def _bundled(root: Path, name: str) -> PlateModel:
    """A copy stays in the data folder, so that a new release moves no published number."""
    weights = BUNDLED_ONNX.read_bytes()
    installed = hashlib.sha256(weights).hexdigest()[:8]
    wanted = installed if name == PLATE_NET else name.removeprefix(BUNDLED_PREFIX)
    kept = root / "bundled" / f"{wanted}.onnx"
    if not kept.exists():
        if wanted != installed:
            raise UserError(
                f"{name} came with another release, and its copy {kept} is gone. Restore that "
                f"file, or measure again with --model {PLATE_NET}."
            )
        write_atomically(kept, weights)
    return PlateModel(BUNDLED_PREFIX + wanted, f"{PLATE_NET}-{wanted}", ((PLATE_NET, kept),))
