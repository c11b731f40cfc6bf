"""The ring boundary network: a U-Net on one of the paper's four encoders."""

from pathlib import Path

import segmentation_models_pytorch as smp
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from swarm_assets.errors import UserError
from swarm_assets.models.paper.settings import Encoder

IMAGENET_REPOSITORIES: dict[Encoder, str] = {
    "vgg11": "timm/vgg11.tv_in1k",
    "vgg11_bn": "timm/vgg11_bn.tv_in1k",
    "resnet18": "timm/resnet18.a1_in1k",
    "efficientnet_b0": "timm/efficientnet_b0.ra_in1k",
}
_DOWNSAMPLING = 32


class RingUnet(nn.Module):
    """From a polar image to boundary logits of the same size. The encoder starts at random."""

    mean: Tensor
    sd: Tensor

    def __init__(self, encoder: Encoder = "vgg11", *, scse: bool = False) -> None:
        super().__init__()
        self.unet = smp.Unet(
            # The library's own EfficientNet names its weights differently from the published ones.
            "tu-efficientnet_b0" if encoder == "efficientnet_b0" else encoder,
            encoder_weights=None,
            decoder_attention_type="scse" if scse else None,
        )
        self.register_buffer("mean", torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN)[:, None, None])
        self.register_buffer("sd", torch.tensor(timm.data.IMAGENET_DEFAULT_STD)[:, None, None])

    def forward(self, image: Tensor) -> Tensor:
        rows, columns = (int(side) for side in image.shape[2:])
        down, across = -rows % _DOWNSAMPLING, -columns % _DOWNSAMPLING
        top, left = down // 2, across // 2
        padded = functional.pad(image, (left, across - left, top, down - top), mode="reflect")
        logits = self.unet((padded - self.mean) / self.sd)
        return logits[..., top : top + rows, left : left + columns]

    def load_encoder(self, path: Path) -> None:
        """From a classifier's weights, as safetensors or as a PyTorch file of tensors alone."""
        encoder = getattr(self.unet.encoder, "model", self.unet.encoder)
        needed = [name for name in encoder.state_dict() if "num_batches" not in name]
        try:
            weights = timm.models.load_state_dict(str(path), weights_only=True)
            encoder.load_state_dict(encoder.state_dict() | {name: weights[name] for name in needed})
        except Exception as error:
            raise UserError(
                f"{path}: these are not weights for this encoder ({str(error)[:120]}). "
                "Check --encoder, and that the file is timm's model.safetensors for it."
            ) from error


def starting_weights(encoder: Encoder, weights: str) -> Path | None:
    """The file that `weights` stands for: `imagenet`, `none`, a file, or a folder of them."""
    if weights.lower() == "none":
        return None
    if weights.lower() != "imagenet":
        path = Path(weights) / f"{encoder}.safetensors" if Path(weights).is_dir() else Path(weights)
        if not path.is_file():
            raise UserError(f"{path}: no such file. --weights takes imagenet, none or a path.")
        return path
    from huggingface_hub import constants, hf_hub_download

    repository = IMAGENET_REPOSITORIES[encoder]
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:
        raise UserError(
            f"The ImageNet weights for {encoder} could not be downloaded ({type(error).__name__}). "
            f"Fetch model.safetensors from {repository} on Hugging Face and give its path with "
            "--weights FILE, or train from random weights with --weights none."
        ) from error
