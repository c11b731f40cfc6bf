"""A version for the code behind each training asset."""

from pathlib import Path

from swarm_assets.store.cache import source_version

_RECIPE = ("training.recipes", "training.trainer", "training.promotion")
_PATCHES, _RINGS = "models.paper.patch_training", "models.paper.ring_training"
_MODULES = {
    "ground_truth_masks": ("training.ground_truth", "plates.annotate", "plates.paper_inputs"),
    "masks_to_refine": ("training.suggestions",),
    "colony_patch_cnn": (*_RECIPE, _PATCHES, "models.paper.patch_cnn"),
    "ring_unet": (*_RECIPE, _RINGS, "models.paper.ring_unet"),
    "growth_net": (*_RECIPE, "models.growth_net.finetune", "models.growth_net.learn"),
    "plate_net": (*_RECIPE, "models.plate_net.finetune", "models.plate_net.learn"),
    "encoder_study": ("training.studies", _PATCHES, _RINGS),
    "learning_curve": ("training.studies", _RINGS),
}


def training_version(asset: str) -> str:
    return source_version(Path(__file__).parents[1], _MODULES[asset], follow=())
