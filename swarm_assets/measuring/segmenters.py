"""From a model's name to its pinned files, importing neither MLflow nor torch."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.models.plate_models import (
    BUNDLED,
    GROWTH_NET,
    PAPER_NETWORKS,
    LoadedModel,
    Networks,
    load_networks,
)
from swarm_assets.models.pyfunc import ONNX_FILE
from swarm_assets.plates.segmentation import Segmenter
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.files import write_atomically

TASK = "plates"
CLASSICAL = "classical"
BUILT_IN_DEFAULT = GROWTH_NET
BUILT_IN = (*BUNDLED, CLASSICAL)
# Between a bundled model's name and the hash that pins it.
PINNED = ":bundled-"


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
        return self.identity if GROWTH_NET in dict(self.networks) else "walls"

    def loaded(self) -> LoadedModel:
        try:
            return load_networks(self.networks)
        except Exception as error:
            raise UserError(f"The model {self.name} cannot be loaded: {error}") from error

    def segmenter(self) -> Segmenter:
        return self.loaded().segment


def find_plate_model(root: Path, name: str | None = None) -> PlateModel:
    """The model called `name` in the registry at `root`; None is the default for new experiments.

    `growth_net` and `plate_net` are the bundled ones, `paper` the newest of both of the paper's
    networks, and any other bare name its newest version. The result's own name always finds the
    same weights again.
    """
    catalogue = Catalogue(root)
    name = (name or catalogue.default(TASK) or BUILT_IN_DEFAULT).strip().lower()
    if name == CLASSICAL:
        return PlateModel(CLASSICAL, CLASSICAL)
    if name.partition(PINNED)[0] in BUNDLED:
        return _bundled(catalogue.root, name)
    try:
        labels = PAPER_NETWORKS if name == "paper" else name.split("+")
        versions = sorted((catalogue.find(label) for label in labels), key=lambda v: v.name)
    except UserError as error:
        raise UserError(f"{error} Built in: {', '.join(BUILT_IN)}.") from None
    recipes = tuple(version.name for version in versions)
    if any(v.task != TASK for v in versions) or (len(recipes) > 1 and recipes != PAPER_NETWORKS):
        raise UserError(f"{name!r} cannot measure plates. `swarm models` lists those that can.")
    return PlateModel(
        name="+".join(version.label for version in versions),
        identity="+".join(f"{version.name}-{version.sha256[:16]}" for version in versions),
        networks=tuple((version.name, version.folder / ONNX_FILE) for version in versions),
    )


def advice_about(model: PlateModel, way: str = f"add --model {BUILT_IN_DEFAULT}") -> str:
    """That there is a better default than this model, and the `way` to it; empty if none is."""
    recipe, _, pinned = model.name.partition(PINNED)
    if recipe == BUILT_IN_DEFAULT and pinned != _hash_of(BUNDLED[recipe]):
        gain = "which is newer"
    elif BUILT_IN_DEFAULT not in dict(model.networks):
        gain = "which finds any vessel and several colonies on a dish"
    else:
        return ""
    return (
        f"This experiment keeps {model.name} and its numbers. There is a better default, {gain}:"
        f" {way} to move to it."
    )


def _bundled(root: Path, name: str) -> PlateModel:
    """A copy stays in the data folder, so that a new release moves no published number."""
    recipe, _, pinned = name.partition(PINNED)
    wanted = pinned or _hash_of(BUNDLED[recipe])
    network, *companions = BUNDLED[recipe]
    place = root / "bundled" / (wanted if companions else "")
    copies = {path: place / path.name for path in companions} | {network: place / f"{wanted}.onnx"}
    for path, copy in copies.items():
        if not copy.exists():
            if wanted != _hash_of(BUNDLED[recipe]):
                raise UserError(
                    f"{name} came with another release, and its copy {copy} is gone. Restore that "
                    f"file, or measure again with --model {recipe}."
                )
            write_atomically(copy, path.read_bytes())
    return PlateModel(recipe + PINNED + wanted, f"{recipe}-{wanted}", ((recipe, copies[network]),))


@cache
def _hash_of(files: tuple[Path, ...]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:8]
