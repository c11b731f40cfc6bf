"""What the network makes of a square of a picture, through ONNX Runtime and without torch."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.models.growth_net.inputs import SCENE_SIZE, SIZE, as_batch, encode, standardised
from swarm_assets.plates.plate import Dish
from swarm_assets.plates.resample import square_about
from swarm_assets.plates.vessels import Square, fit_vessels

_NAMES = ("growth", "seam"), ("core", "agar", "vessel"), ("roughly", "", "", "terraced", "well")
Maps = dict[str, FloatArray]


@dataclass(frozen=True, eq=False)
class Sight:
    """Each answer is worked out when it is first asked for. Maps are probabilities, of any size."""

    encoder: InferenceSession
    network: InferenceSession
    square: Square
    rgb: ByteArray
    seen: BoolArray

    @classmethod
    def of(
        cls,
        encoder: InferenceSession,
        network: InferenceSession,
        picture: ByteArray,
        square: Square,
    ) -> "Sight":
        rgb = square_about(picture, square.centre_px, square.side_px / SIZE, SIZE, square.slant)
        return cls(encoder, network, square, rgb, square.seen(SIZE, *picture.shape[1::-1]))

    @cached_property
    def glance(self) -> Maps:
        """At half size, which is enough for finding vessels."""
        return self._maps(self._image, self._tokens, SCENE_SIZE)

    @cached_property
    def close(self) -> Maps:
        return self._maps(self._image, self._tokens, SIZE)

    @cached_property
    def mirrored(self) -> Maps:
        """A second opinion: of the square mirrored in a diagonal, and mirrored back."""
        image = _mirrored(self._image)
        maps = self._maps(image, encode(self.encoder, image), SIZE)
        return {name: _mirrored(each) for name, each in maps.items()}

    def vessels(self, maps: Maps) -> list[Dish]:
        step = SIZE // len(maps["vessel"])
        return fit_vessels(
            self.square,
            maps["vessel"],
            maps["agar"],
            self.seen[step // 2 :: step, step // 2 :: step],
        )

    @cached_property
    def _image(self) -> FloatArray:
        return standardised(self.rgb, self.seen)

    @cached_property
    def _tokens(self) -> FloatArray:
        return encode(self.encoder, self._image)

    def _maps(self, image: FloatArray, tokens: FloatArray, size: int) -> Maps:
        outputs = self.network.run(None, {"image": as_batch(image, size), "tokens": tokens})
        return {
            name: 0.5 + 0.5 * np.tanh(logits / 2)
            for names, (stack,) in zip(_NAMES, outputs, strict=True)
            for name, logits in zip(names, stack, strict=True)
            if name
        }


def _mirrored(square: FloatArray) -> FloatArray:
    return np.asarray(cv2.rotate(cv2.transpose(square), cv2.ROTATE_180), np.float32)
