"""A small U-Net that draws the edges of what the encoder's coarse features recognise."""

from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from swarm_assets.models.layers import convolution, halvings

TOKEN_FEATURES = 768
_WIDTHS = (16, 32, 48, 64)
_CONTEXT = 96


class Overview(nn.Module):
    """Reads the tokens of the whole square, so that a part of it can be trained on alone."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Sequential(
            nn.Dropout2d(0.1),
            nn.Conv2d(TOKEN_FEATURES, _CONTEXT, 1, bias=False),
            nn.BatchNorm2d(_CONTEXT),
            nn.ReLU(inplace=True),
        )
        self.steps = nn.ModuleList(convolution(_CONTEXT, _CONTEXT, dilation=d) for d in (1, 2, 4))
        self.whole = nn.Sequential(nn.Conv2d(2 * _CONTEXT, _CONTEXT, 1), nn.ReLU())
        self.features = nn.Conv2d(_CONTEXT, _WIDTHS[-1], 1)
        self.head = nn.Conv2d(_CONTEXT, 5, 1)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        x = self.narrow(tokens)
        for index, step in enumerate(self.steps):
            x = x + step(x)
            if index == 1:
                pooled = [x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)]
                x = x + self.whole(torch.cat(pooled, 1))
        return self.features(x), self.head(x)


class GrowthNet(nn.Module):
    """From a standardised square, whose side is a multiple of 16, and its tokens, to three maps:

    - fine, of the square's size: growth, and seams between colonies;
    - half that size: colonies' cores, agar, and vessels up to their outer wall;
    - coarse, one value a token: growth, agar, vessels, terraced growth, and wells.
    """

    def __init__(self) -> None:
        super().__init__()
        first, *_, last = _WIDTHS
        steps = list(pairwise(_WIDTHS))
        self.overview = Overview()
        self.stem = nn.Sequential(
            nn.Conv2d(5, first, 4, 2, padding=1, bias=False),
            nn.BatchNorm2d(first),
            nn.ReLU(inplace=True),
        )
        self.down = halvings(_WIDTHS)
        self.merge = nn.ModuleList(convolution(last, last, dilation=d) for d in (1, 2, 1))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, 2 * fine, 1) for fine, coarse in steps[::-1])
        self.up = nn.ModuleList(convolution(fine, fine) for fine, _ in steps[::-1])
        self.head = nn.Conv2d(first, 2 * 4 + 3, 3, padding=1)
        self.keeps_statistics = False

    def train(self, mode: bool = True) -> Self:
        """A few plates of one lab would pull the batch statistics away from all others."""
        super().train(mode)
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d) and self.keeps_statistics:
                layer.eval()
        return self

    def forward(self, image: Tensor, tokens: Tensor) -> tuple[Tensor, ...]:
        """Logits."""
        features, coarse = self.overview(tokens)
        size = [side // 16 for side in image.shape[2:]]
        return *self.detail(image, functional.interpolate(features, size, mode="bilinear")), coarse

    def detail(self, image: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """For any part of a square, given the overview's features of it at a 16th of its size."""
        levels = [self.stem(_with_contrast(image).contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = levels.pop() + features
        for merge in self.merge:
            x = x + merge(x)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            # Whether growth is the light or the dark side of an edge depends on the surroundings.
            shift, gain = (
                functional.interpolate(part, scale_factor=2.0) for part in narrow(x).chunk(2, 1)
            )
            x = up(shift + (gain + 1) * levels.pop())
        logits = self.head(x)
        return functional.pixel_shuffle(logits[:, :8], 2), logits[:, 8:]


def _with_contrast(image: Tensor) -> Tensor:
    """Adds brightness over the surroundings, at gains that show a faint front by a core."""
    # ONNX Runtime adds planes much faster than it takes their mean.
    grey = (image[:, :1] + image[:, 1:2] + image[:, 2:]) / 3
    near = functional.avg_pool2d(grey, 4)

    def above(coarse: Tensor, size: float, unit: float) -> Tensor:
        around = functional.interpolate(coarse, scale_factor=size, mode="bilinear")
        return 2 * functional.softsign((grey - around) / unit)

    far = functional.avg_pool2d(near, 4)
    return torch.cat([image, above(near, 4.0, 0.1), above(far, 16.0, 0.25)], 1)
