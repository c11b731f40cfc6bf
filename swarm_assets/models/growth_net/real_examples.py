"""Examples from real pictures, each seen several ways: turned, cropped and lit anew."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.models.growth_net.examples import Example, Mark, colony_marks, marked
from swarm_assets.models.growth_net.inputs import SIZE
from swarm_assets.plates.alignment import rotation
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Plate
from swarm_assets.plates.resample import square_about
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.simulate.chance import Chance
from swarm_assets.plates.square import Square
from swarm_assets.plates.territories import labelled


@dataclass(frozen=True, eq=False)
class Labelled:
    """A picture, its colonies by number, its other marks, and the squares worth looking at.

    The first square is the whole picture. `centres_px` of None leaves the cores to be guessed.
    """

    rgb: ByteArray
    colonies: ByteArray
    marks: Array
    squares: list[Square]
    centres_px: FloatArray | None = None

    @classmethod
    def of_plate(cls, plate: Plate, truth: Segmentation) -> "Labelled":
        """A plate's view. Its vessel is left to the simulator to teach."""
        dish, colonies = plate.dish, truth.colonies(plate)
        view = Square.about(dish, VIEW_SIZE * dish.px_per_view_pixel)
        terraced = labelled([each.mask for each in colonies if len(each.boundaries_px)]) > 0
        masks: dict[Mark, BoolArray | bool] = {
            Mark.SEEN: view.seen(VIEW_SIZE, plate.scan_width_px, plate.scan_height_px),
            Mark.GROWTH_KNOWN | Mark.SPLIT_KNOWN | Mark.TERRACES_KNOWN: plate.agar
            & truth.countable,
            Mark.TERRACED: terraced,
        }
        centres_px = np.reshape(
            [(each.centre.x_px, each.centre.y_px) for each in colonies], (-1, 2)
        )
        return cls(
            plate.colour,
            labelled([each.mask for each in colonies]).astype(np.uint8),
            marked(masks, plate.grey.shape),
            [Square.about(Dish.whole_picture(VIEW_SIZE, VIEW_SIZE), VIEW_SIZE)],
            dish.to_view(centres_px),
        )

    def examples(self, encoder: InferenceSession, count: int, seed: int) -> Iterator[Example]:
        chance = Chance([seed, 2])
        for index in range(count):
            is_whole = len(self.squares) == 1 or index % 4 == 0
            square = self.squares[0 if is_whole else chance.count(1, len(self.squares) - 1)]
            turn = rotation(chance.between(0, 7) if chance(0.5) else chance.count(0, 3) * np.pi / 2)
            side_px = square.side_px * chance.between(0.93, 1.1)
            shift_px = chance.rng.normal(0, 0.012 * side_px, 2)
            square = Square(
                square.centre_px + shift_px, side_px, square.slant @ turn * (chance.sign(), 1)
            )
            rgb = square_about(self.rgb, square.centre_px, side_px / SIZE, SIZE, square.slant)
            centres = None
            if self.centres_px is not None:
                centres = [complex(*each) for each in square.from_scan(self.centres_px, SIZE)]
            marks = _cut(self.marks, square) | colony_marks(
                _cut_colonies(self.colonies, square), centres
            )
            wide = is_whole and self.squares[-1].side_px < 0.85 * self.squares[0].side_px
            yield Example.of(encoder, _relit(chance, rgb), marks, wide)


def vessel_marks(dishes: Iterable[Dish], shape: tuple[int, ...]) -> Array:
    masks = {mark: np.zeros(shape, np.uint8) for mark in (Mark.AGAR, Mark.VESSEL, Mark.WELL)}
    for dish in dishes:
        outlines = {Mark.AGAR: dish.agar_outline_px()}
        if dish.vessel != "none":
            outlines[Mark.VESSEL] = dish.outline_px()
        if dish.vessel == "well":
            outlines[Mark.WELL] = dish.outline_px()
        for mark, outline_px in outlines.items():
            cv2.fillPoly(masks[mark], [np.rint(16 * outline_px).astype(np.int32)], (1,), shift=4)
    return marked(
        {mark: mask > 0 for mark, mask in masks.items()} | {Mark.VESSEL_KNOWN: True}, shape
    )


def _cut(picture: Array, square: Square, interpolation: int = cv2.INTER_NEAREST) -> Array:
    return square.warp_from_scan(picture, SIZE, interpolation)


def _cut_colonies(colonies: ByteArray, square: Square) -> ByteArray:
    """With smooth outlines, where the picture is smaller than the square."""
    grown = _cut((colonies > 0).astype(np.float32), square, cv2.INTER_LINEAR) > 0.5
    numbers = _cut(colonies, square)
    return np.where(numbers, numbers, cv2.dilate(numbers, np.ones((5, 5)))) * grown


def _relit(chance: Chance, rgb: ByteArray) -> ByteArray:
    image: Array = (rgb / np.float32(255)) ** np.float32(chance.spread(0.7, 1.4))
    mixing = np.eye(3) * chance.rng.uniform(0.8, 1.05, 3)
    if chance(0.4):
        mixing = chance.rng.dirichlet(np.full(3, chance.spread(0.2, 5)), 3)
    image = cv2.transform(image, mixing)
    image *= 1 + chance.field((SIZE, SIZE), SIZE)[..., None] * chance.spread(0.002, 0.06)
    if chance(0.08):
        image = 1 - image
    return (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
