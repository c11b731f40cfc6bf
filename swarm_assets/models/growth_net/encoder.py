"""DINOv2-small (Oquab et al. 2023), frozen and with 8-bit weights, as an ONNX file."""

import tempfile
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from swarm_assets.models.export import onnx_bytes
from swarm_assets.models.growth_net.inputs import ENCODER_SIZE, TOKEN_GRID

SOURCE = "facebook/dinov2-small"
_WIDTH, _HEADS, _PATCH = 384, 6, 14
# A middle block still knows texture and colour; the last knows what a thing is.
_TAPPED_BLOCKS = (5, 11)


class _Encoder(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        # Only plain products with a stored matrix are quantised.
        self.weights = {k: v.T.contiguous() if v.ndim == 2 else v for k, v in weights.items()}
        for index, tensor in enumerate(self.weights.values()):
            self.register_buffer(f"weight_{index}", tensor)
        places = weights["embeddings.position_embeddings"]
        side = round((places.shape[1] - 1) ** 0.5)
        grid = places[:, 1:].transpose(1, 2).reshape(1, _WIDTH, side, side)
        self.places = (
            functional.interpolate(grid, TOKEN_GRID, mode="bicubic").flatten(2).transpose(1, 2)
        )
        self.summary = weights["embeddings.cls_token"] + places[:, :1]

    def forward(self, image: Tensor) -> Tensor:
        patches = functional.conv2d(
            image, *self._layer("embeddings.patch_embeddings.projection"), stride=_PATCH
        )
        x = torch.cat([self.summary, patches.flatten(2).transpose(1, 2) + self.places], 1)
        tapped = []
        for block in range(max(_TAPPED_BLOCKS) + 1):
            x = self._block(x, f"encoder.layer.{block}")
            if block in _TAPPED_BLOCKS:
                tapped.append(functional.layer_norm(x[:, 1:], (_WIDTH,)))
        return torch.cat(tapped, 2).transpose(1, 2).reshape(1, -1, TOKEN_GRID, TOKEN_GRID)

    def _block(self, x: Tensor, name: str) -> Tensor:
        def normed(number: int) -> Tensor:
            return functional.layer_norm(x, (_WIDTH,), *self._layer(f"{name}.norm{number}"), 1e-6)

        def scaled(values: Tensor, layer: str, number: int) -> Tensor:
            scale = self.weights[f"{name}.layer_scale{number}.lambda1"]
            return self._linear(values, f"{name}.{layer}") * scale

        attended = normed(1)
        query, key, value = (
            self._linear(attended, f"{name}.attention.attention.{part}")
            .reshape(1, -1, _HEADS, _WIDTH // _HEADS)
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        shares = ((query * (_WIDTH // _HEADS) ** -0.5) @ key.transpose(2, 3)).softmax(-1)
        mixed = (shares @ value).transpose(1, 2).reshape(1, -1, _WIDTH)
        x = x + scaled(mixed, "attention.output.dense", 1)
        hidden = functional.gelu(self._linear(normed(2), f"{name}.mlp.fc1"))
        return x + scaled(hidden, "mlp.fc2", 2)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        matrix, bias = self._layer(name)
        return x @ matrix + bias

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


def write_encoder(path: Path) -> None:
    encoder = _Encoder(load_file(hf_hub_download(SOURCE, "model.safetensors")))
    with tempfile.TemporaryDirectory() as scratch:
        exact = Path(scratch) / "exact.onnx"
        exact.write_bytes(onnx_bytes(encoder, torch.zeros(1, 3, ENCODER_SIZE, ENCODER_SIZE)))
        # With all 8 bits, sums overflow on processors without VNNI, which would then disagree.
        quantize_dynamic(
            exact,
            path,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
