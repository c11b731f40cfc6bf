import numpy as np
import pytest
import timm
import torch
from huggingface_hub import constants
from safetensors.torch import save_file

from swarm_assets.errors import UserError
from swarm_assets.models.paper.ring_training import augmented, training_batches
from swarm_assets.models.paper.ring_unet import RingUnet, starting_weights
from swarm_assets.models.paper.settings import RingSettings
from swarm_assets_tests.models.paper.toys import front, pairs


@pytest.mark.parametrize(
    ("encoder", "scse"),
    [("vgg11", False), ("vgg11_bn", True), ("resnet18", True), ("efficientnet_b0", False)],
)
def test_every_encoder_fits_its_published_weights_and_keeps_the_image_size(encoder, scse):
    with torch.device("meta"):
        model, published = RingUnet(encoder, scse=scse), timm.create_model(encoder)
    ours = getattr(model.unet.encoder, "model", model.unet.encoder).state_dict()
    theirs = published.state_dict()
    assert all(theirs[name].shape == tensor.shape for name, tensor in ours.items())
    assert any("cSE" in name for name in model.state_dict()) == scse
    assert model.eval()(torch.zeros(1, 1, 70, 90, device="meta")).shape == (1, 1, 70, 90)


def test_a_weights_file_is_loaded_whole_or_refused(tmp_path):
    path, published = tmp_path / "weights.safetensors", timm.create_model("efficientnet_b0")
    save_file(published.state_dict(), path)
    model = RingUnet("efficientnet_b0")
    model.load_encoder(starting_weights("efficientnet_b0", str(path)))
    assert torch.equal(model.unet.encoder.model.conv_stem.weight, published.conv_stem.weight)

    save_file({"conv_stem.weight": published.conv_stem.weight.detach()}, tmp_path / "a.safetensors")
    with pytest.raises(UserError, match="not weights for this encoder"):
        model.load_encoder(tmp_path / "a.safetensors")


def test_without_imagenet_weights_it_stops_and_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UserError, match=r"--weights FILE.*--weights none"):
        starting_weights("vgg11", "imagenet")


@pytest.mark.parametrize(("plates", "steps", "batches"), [(3, None, 4), (1, 5, 5), (9, 5, 5)])
def test_an_epoch_is_one_pass_or_the_steps_asked_for(plates, steps, batches):
    settings = RingSettings(size=128, crop=64, steps=steps)
    epoch = training_batches(pairs(front, range(plates), 128), settings, np.random.default_rng(0))
    assert [images.shape for images, _ in epoch] == [(3, 1, 64, 64)] * batches


def test_augmentation_moves_the_mask_with_the_image():
    before = front(0, 128)
    image, mask = augmented(before, np.random.default_rng(1))
    assert np.mean(mask != before[1]) > 0.02
    assert np.mean((image < 145) != mask) < 0.005
