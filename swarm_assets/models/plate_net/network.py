"""A small two-headed U-Net whose coarsest level also sees the plate as a whole."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from swarm_assets.models.layers import convolution, halvings

WRAP_ANGLES = 48
_WIDTHS = (16, 32, 48, 80)
_FEATURES = 5


class PlateContext(nn.Module):
    """Whether an even zone is growth or agar shows only against the rest of the plate."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near = nn.Sequential(*(convolution(width, width, dilation=d) for d in (2, 4)))
        self.by_radius = nn.Sequential(
            nn.Conv2d(2 * width, width, (9, 1), padding=(4, 0)), nn.ReLU(inplace=True)
        )
        self.whole = nn.Sequential(
            nn.Conv2d(width, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1)
        )
        self.merge = convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.near(x)
        rings = self.by_radius(torch.cat([x.mean(3, keepdim=True), x.amax(3, keepdim=True)], 1))
        return self.merge(x + rings + self.whole(rings.mean(2, keepdim=True)))


class PlateNet(nn.Module):
    """From (batch, [density, agar], radius, angle) to (batch, [colony, boundary], radius, angle).

    Both sides are multiples of 16, and the left and right edges meet. Beside the probabilities
    comes each plate's strangeness, which is over 1 for a plate unlike those it was trained on.
    """

    def __init__(self) -> None:
        super().__init__()
        first, *_, last = _WIDTHS
        steps = list(pairwise(_WIDTHS))
        # Working at half size from the first layer makes the network about three times cheaper.
        self.stem = nn.Sequential(
            nn.Conv2d(_FEATURES, first, 4, 2, padding=1, bias=False),
            nn.BatchNorm2d(first),
            nn.ReLU(inplace=True),
            convolution(first, first),
        )
        self.down = halvings(_WIDTHS)
        self.context = PlateContext(last)
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps[::-1])
        self.up = nn.ModuleList(convolution(fine, fine) for fine, _ in steps[::-1])
        self.head = nn.Conv2d(first, 2 * 4, 3, padding=1)
        # Together these turn a plate's summary into its distance from the training plates.
        self.usual_summary = nn.Buffer(torch.zeros(sum(_WIDTHS)))
        self.whitening = nn.Buffer(torch.zeros(sum(_WIDTHS), sum(_WIDTHS)))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        logits, summary = self.sector(wrapped(image))
        return logits[..., WRAP_ANGLES:-WRAP_ANGLES].sigmoid(), self.strangeness(summary)

    def strangeness(self, summary: Tensor) -> Tensor:
        return ((summary - self.usual_summary) @ self.whitening).square().sum(1).sqrt()

    def sector(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for a range of angles whose edges do not meet, and each encoder channel's mean."""
        levels = [self.stem(_features(image).contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        with torch.no_grad():
            summary = torch.cat([level.mean((2, 3)) for level in levels], 1)
        x = self.context(levels.pop())
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(functional.interpolate(narrow(x), scale_factor=2.0) + levels.pop())
        return functional.pixel_shuffle(self.head(x), 2), summary


def wrapped(image: Tensor) -> Tensor:
    return torch.cat([image[..., -WRAP_ANGLES:], image, image[..., :WRAP_ANGLES]], 3)


def _features(image: Tensor) -> Tensor:
    """Density at three gains, so that a 1% front and a saturated colony both register."""
    density, agar = image[:, :1], image[:, 1:]

    def above_surroundings(size: int) -> Tensor:
        coarse = functional.avg_pool2d(density, size)
        return density - functional.interpolate(coarse, scale_factor=float(size), mode="bilinear")

    spread = density.square().mean((2, 3), keepdim=True).sqrt()
    radius = torch.linspace(-1, 1, image.shape[2], device=image.device)[:, None]
    return torch.cat(
        [
            3 * functional.softsign(density / (3 * spread + 0.03)),
            2 * functional.softsign(above_surroundings(4) / 0.008) * agar,
            2 * functional.softsign(above_surroundings(16) / 0.025) * agar,
            agar,
            radius.expand_as(density),
        ],
        1,
    )
