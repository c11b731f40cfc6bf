"""What the network makes of a square of a picture, through ONNX Runtime and without torch."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.models.growth_net.inputs import SCENE_SIZE, SIZE, as_batch, encode, standardised
from swarm_assets.plates.growth_colonies import Sign
from swarm_assets.plates.plate import VIEW_SIZE, Dish
from swarm_assets.plates.pyramid import Pyramid
from swarm_assets.plates.square import Square
from swarm_assets.plates.vessels import fit_vessels

_NAMES = ("growth", "seam"), ("core", "agar", "vessel"), ("roughly", "", "", "terraced", "well")
_SURELY_TERRACED = 0.9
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
        picture: Pyramid,
        square: Square,
    ) -> "Sight":
        rgb = picture.square(square.centre_px, square.side_px / SIZE, SIZE, square.slant)
        return cls(encoder, network, square, rgb, square.seen(SIZE, *picture.size_px))

    @cached_property
    def glance(self) -> Maps:
        """At half size, which is enough for finding vessels."""
        return self._maps(self._image, self._tokens, SCENE_SIZE)

    @cached_property
    def close(self) -> Maps:
        return self._maps(self._image, self._tokens, SIZE)

    @cached_property
    def mirrored(self) -> Maps:
        """A second opinion: of the square mirrored in a diagonal, and mirrored back.

        Mirroring the tokens does as well as encoding again, in no time.
        """
        tokens = np.ascontiguousarray(self._tokens[..., ::-1, ::-1].swapaxes(2, 3))
        maps = self._maps(_mirrored(self._image), tokens, SIZE)
        return {name: _mirrored(each) for name, each in maps.items()}

    @cached_property
    def rough_vessels(self) -> list[Dish]:
        return self._vessels(self.glance)

    @cached_property
    def vessels(self) -> list[Dish]:
        return self._vessels(self.close)

    def growth_in_view(self, dish: Dish, source: str) -> tuple[ByteArray, ByteArray]:
        """The channels of `Plate.growth`, with the map called `source` standing for growth."""
        # A colony with terraces gets its second opinion from the polar view.
        first = self.close
        second = first if first["terraced"].max() > _SURELY_TERRACED else self.mirrored
        corners = np.array([[0, 0], [1, 0], [0, 1]], np.float32) * VIEW_SIZE

        def in_view(values: FloatArray) -> Array:
            there = self.square.from_scan(dish.to_scan(corners), len(values)).astype(np.float32)
            affine = cv2.getAffineTransform(there, corners)
            return cv2.warpAffine(
                cv2.convertScaleAbs(values, alpha=255),
                affine,
                (VIEW_SIZE,) * 2,
                borderMode=cv2.BORDER_REPLICATE,
            )

        def mean(name: str) -> FloatArray:
            return (first[name] + second[name]) / 2

        signs: Array = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
        for sign, values, least in (
            (Sign.SEAM, mean("seam"), 70),
            (Sign.CORE, mean("core"), 90),
            (Sign.TERRACED, mean("terraced") / (mean("roughly") + 0.05), 110),
            (Sign.DISPUTED, np.abs(first["growth"] - second["growth"]), 127),
        ):
            if 255 * values.max() > least:
                signs |= cv2.threshold(in_view(values), least, int(sign), cv2.THRESH_BINARY)[1]
        return in_view(mean(source)), signs

    @cached_property
    def _image(self) -> FloatArray:
        return standardised(self.rgb, self.seen)

    @cached_property
    def _tokens(self) -> FloatArray:
        return encode(self.encoder, self._image)

    def _vessels(self, maps: Maps) -> list[Dish]:
        step = SIZE // len(maps["vessel"])
        seen = self.seen[step // 2 :: step, step // 2 :: step]
        return fit_vessels(self.square, maps["vessel"], maps["agar"], seen)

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
