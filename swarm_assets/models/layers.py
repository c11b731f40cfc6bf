"""The layers that both of our small U-Nets are built from."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn


def convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def halvings(widths: Sequence[int]) -> nn.ModuleList:
    """An encoder's steps, each to half the size and the next width."""
    return nn.ModuleList(
        nn.Sequential(convolution(fine, coarse, 2), convolution(coarse, coarse))
        for fine, coarse in pairwise(widths)
    )
