"""What can be set when training the paper's networks. The defaults are the paper's."""

from typing import Literal

from pydantic import BaseModel, Field

Encoder = Literal["vgg11", "vgg11_bn", "resnet18", "efficientnet_b0"]
Fusion = Literal["majority", "average", "learned"]


class CycleSettings(BaseModel):
    cycle: int = Field(
        default=1,
        ge=1,
        le=2,
        description="1: automatic labels, or a correction where there is one. 2: corrections only.",
    )
    seed: int = Field(default=0, ge=0)
    epochs: int | None = Field(default=None, ge=1, description="At most. Unset: the paper's.")
    patience: int = Field(default=3, ge=1, description="Epochs without progress before stopping.")
    augment: bool = False
    bf16: bool = Field(default=True, description="Half precision, where the hardware has it.")


class PatchSettings(CycleSettings):
    fusion: Fusion = "majority"
    learning_rate: float = Field(default=5e-4, gt=0)
    batch_size: int = Field(default=16, ge=1)
    patch_share: float = Field(default=1.0, gt=0, le=1, description="Of the patches, each epoch.")

    @property
    def most_epochs(self) -> int:
        return self.epochs or 50


class RingSettings(CycleSettings):
    encoder: Encoder = "vgg11"
    weights: str = Field(
        default="imagenet", description="The encoder's start: imagenet, none, or a file's path."
    )
    scse: bool = Field(default=False, description="scSE attention in the decoder.")
    learning_rate: float = Field(default=1e-4, gt=0)
    batch_size: int = Field(default=3, ge=1)
    steps: int | None = Field(default=None, ge=1, description="In an epoch. Unset: one pass.")
    size: int = Field(default=1000, ge=64, le=2048, description="Side of the polar image.")
    crop: int | None = Field(default=None, ge=64, description="Train on squares of this side.")
    line_width: int = Field(default=1, ge=1, description="Of the boundaries in the labels.")

    @property
    def most_epochs(self) -> int:
        return self.epochs or (4 if self.cycle == 1 else 100)
