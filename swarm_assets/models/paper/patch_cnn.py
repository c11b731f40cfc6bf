"""The colony network: a classifier of 128×128 patches, whose overlapping answers are fused."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from swarm_assets.models.paper.settings import Fusion

PATCH = 128
STRIDE = 12
# A square of `STRIDE` pixels lies wholly within this many patches each way.
OVERLAP = PATCH // STRIDE

_FEATURES = (32, 30, 30)
_FEATURE_STRIDE = 4
_MARGIN = (PATCH - OVERLAP * STRIDE) // 2 + (OVERLAP - 1) * STRIDE


class PatchClassifier(nn.Module):
    """Gives the logit that half of a patch or more is colony."""

    mean: Tensor

    def __init__(self, mean: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean))
        self.first = nn.Conv2d(1, 16, 3)
        self.second = nn.Conv2d(16, 32, 3)
        self.hidden = nn.Linear(math.prod(_FEATURES), 32)
        self.last = nn.Linear(32, 1)
        self.dropout = nn.Sequential(nn.Dropout(0.2), nn.Flatten(), nn.Dropout(0.2))
        # Keras's initialisation, which the paper's learning rate and L2 weight go with.
        for layer in (self.first, self.second, self.hidden, self.last):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)  # type: ignore[arg-type]

    def forward(self, patches: Tensor) -> Tensor:
        return self.last(self.hidden(self.dropout(self._features(patches))).relu())[:, 0]

    def whole_image(self, image: Tensor) -> Tensor:
        """The logit of every patch at `STRIDE`, as (batch, 1, rows, columns), in one pass.

        The stride is a multiple of the pooling's, so patches can share their feature maps.
        """
        hidden = functional.conv2d(
            self._features(image),
            self.hidden.weight.reshape(-1, *_FEATURES),
            self.hidden.bias,
            stride=STRIDE // _FEATURE_STRIDE,
        )
        return functional.conv2d(hidden.relu(), self.last.weight[..., None, None], self.last.bias)

    def patch_by_patch(self, image: Tensor) -> Tensor:
        """What `whole_image` gives for one image, computed as the paper does."""
        rows = image[0, 0].unfold(0, PATCH, STRIDE).unfold(1, PATCH, STRIDE)
        logits = [torch.cat([self(few[:, None]) for few in row.split(16)]) for row in rows]
        return torch.stack(logits)[None, None]

    def _features(self, image: Tensor) -> Tensor:
        # Pooling before a rising activation gives the same values for a quarter of the work.
        first = functional.max_pool2d(self.first(image - self.mean), 2)
        return functional.max_pool2d(self.second(functional.leaky_relu(first, 0.3)), 2).relu()


class ColonyPatchCnn(nn.Module):
    """From a polar image to a colony map of the same size, which is colony above 0.5."""

    def __init__(self, fusion: Fusion = "majority", mean: float = 0.0) -> None:
        super().__init__()
        self.fusion = fusion
        self.classifier = PatchClassifier(mean)
        # The same as stacking a square's 100 votes as channels, under a 1×1 convolution.
        self.learned = nn.Sequential(nn.Conv2d(1, 1, OVERLAP), nn.LeakyReLU(0.3))

    def forward(self, image: Tensor) -> Tensor:
        return to_pixels(self.fuse(self.patch_probabilities(image), self.fusion), image.shape[2:])

    def patch_probabilities(self, image: Tensor) -> Tensor:
        return self.classifier.whole_image(padded(image)).sigmoid()

    def fuse(self, probabilities: Tensor, fusion: Fusion) -> Tensor:
        """One value for each square of `STRIDE` pixels, from the patches that cover it."""
        if fusion == "average":
            return functional.avg_pool2d(probabilities, OVERLAP, 1)
        votes = (probabilities > 0.5).float()
        if fusion == "learned":
            return self.learned(votes)
        # Less half a vote, so that rounding cannot turn a tie into a majority.
        return functional.avg_pool2d(votes, OVERLAP, 1) - 0.5 / OVERLAP**2


def padded(image: Tensor) -> Tensor:
    """Reflected outwards, until every square of the image has all its patches."""
    rows, columns = (int(side) for side in image.shape[2:])
    sides = (_MARGIN, _MARGIN + -columns % STRIDE, _MARGIN, _MARGIN + -rows % STRIDE)
    return functional.pad(image, sides, mode="reflect")


def to_pixels(squares: Tensor, shape: tuple[int, ...]) -> Tensor:
    return functional.interpolate(squares, scale_factor=STRIDE)[..., : shape[0], : shape[1]]
