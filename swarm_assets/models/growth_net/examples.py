"""Training examples: a square picture, its encoder's tokens, and what is known of each pixel."""

from dataclasses import dataclass
from enum import IntFlag, auto
from pathlib import Path

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import Array, BoolArray, ByteArray
from swarm_assets.models.growth_net.inputs import SIZE, encode, standardised
from swarm_assets.plates.simulate import draw_plate
from swarm_assets.plates.simulate.chance import Chance
from swarm_assets.plates.simulate.scene import draw_scene
from swarm_assets.plates.simulate.variety import random_plate

_SCANNED_SHARE = 0.07


class Mark(IntFlag):
    """The bits of a pixel's label. What is not `…_KNOWN` is left out of the loss."""

    GROWTH = auto()
    SEAM = auto()
    CORE = auto()
    AGAR = auto()
    VESSEL = auto()
    TERRACED = auto()
    WELL = auto()
    SEEN = auto()
    GROWTH_KNOWN = auto()
    SPLIT_KNOWN = auto()
    VESSEL_KNOWN = auto()
    TERRACES_KNOWN = auto()


@dataclass(frozen=True, eq=False)
class Example:
    """Compressed, so that thousands fit in memory. A `wide` one shows more than a view."""

    jpeg: ByteArray
    marks_png: ByteArray
    tokens: Array
    wide: bool

    @classmethod
    def of(cls, encoder: InferenceSession, rgb: ByteArray, marks: Array, wide: bool) -> "Example":
        tokens = encode(encoder, standardised(rgb, has(marks, Mark.SEEN)))[0].astype(np.float16)
        whole_colour = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
        jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 96, *whole_colour])[1]
        return cls(jpeg, cv2.imencode(".png", marks)[1], tokens, wide)

    def pixels(self) -> tuple[ByteArray, Array]:
        rgb, marks = (
            cv2.imdecode(each, cv2.IMREAD_UNCHANGED) for each in (self.jpeg, self.marks_png)
        )
        return np.asarray(rgb), np.asarray(marks)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial := path.with_suffix(".partial.npz"), **vars(self))
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Example":
        with np.load(path) as stored:
            return cls(**stored)


def has(marks: Array, mark: Mark) -> BoolArray:
    return marks & np.uint16(mark) > 0


def marked(masks: dict[Mark, BoolArray | bool], shape: tuple[int, ...]) -> Array:
    marks = np.zeros(shape, np.uint16)
    for mark, mask in masks.items():
        marks |= mask * np.uint16(mark)
    return marks


def colony_marks(labels: ByteArray, centres: list[complex] | None = None) -> Array:
    """Growth, the seams between numbered colonies, and their cores.

    Without `centres`, a core lies at its colony's thickest place.
    """
    near = np.ones((5, 5), np.uint8)
    seam = cv2.dilate(labels, near) > cv2.erode(np.where(labels, labels, np.uint8(255)), near)
    depth_px = cv2.distanceTransform(((labels > 0) & ~seam).astype(np.uint8), cv2.DIST_L2, 3)
    if centres is None:
        places = (
            np.where(labels == each, depth_px, -1).argmax() for each in np.unique(labels) if each
        )
        centres = [complex(*divmod(int(place), labels.shape[1])[::-1]) for place in places]
    cores = np.zeros_like(labels)
    for centre in centres:
        x, y = round(centre.real), round(centre.imag)
        if 0 <= x < labels.shape[1] and 0 <= y < len(labels) and labels[y, x]:
            cv2.circle(cores, (x, y), int(np.clip(0.6 * depth_px[y, x], 2, 14)), (1,), -1)
    return marked({Mark.GROWTH: labels > 0, Mark.SEAM: seam, Mark.CORE: cores > 0}, labels.shape)


def simulated_example(encoder: InferenceSession, seed: int) -> Example:
    chance = Chance([seed, 1])
    rgb, marks, wide = _scanned(chance, seed) if chance(_SCANNED_SHARE) else _photographed(seed)
    if chance(0.5 if wide or not has(marks, Mark.VESSEL).any() else 0.1):
        # Few pictures are square.
        margin = chance.count(10, SIZE // 5 if wide else SIZE // 7)
        beyond = marks if chance(0.5) else marks.T
        beyond[: margin * (wide or chance(0.6))], beyond[-margin:] = 0, 0
    return Example.of(encoder, rgb, marks, wide)


def _photographed(seed: int) -> tuple[ByteArray, Array, bool]:
    scene = draw_scene(seed, SIZE)
    kinds = {vessel.kind for vessel in scene.vessels}
    terraced = [False] + [len(colony.edges_px) > 1 for colony in scene.colonies] + [False] * 255
    masks: dict[Mark, BoolArray | bool] = {
        Mark.AGAR: scene.agar,
        Mark.VESSEL: (scene.vessel_labels > 0) & ("none" not in kinds),
        Mark.TERRACED: np.array(terraced)[scene.colony_labels],
        Mark.WELL: (scene.vessel_labels > 0) & ("well" in kinds),
        Mark.SEEN
        | Mark.GROWTH_KNOWN
        | Mark.SPLIT_KNOWN
        | Mark.VESSEL_KNOWN
        | Mark.TERRACES_KNOWN: True,
    }
    centres = [colony.centre_px for colony in scene.colonies if scene.culture != "streak"]
    marks = colony_marks(scene.colony_labels, centres)
    wide = all(vessel.radius_px < 0.42 * SIZE for vessel in scene.vessels)
    return scene.image, marks | marked(masks, marks.shape), wide


def _scanned(chance: Chance, seed: int) -> tuple[ByteArray, Array, bool]:
    """One swarm on a flatbed scanner."""
    scan = draw_plate(*random_plate(chance.rng), seed=seed)
    truth, zoom = scan.truth, SIZE / len(scan.image)
    rgb = cv2.resize(scan.image, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    colony = (
        cv2.resize(truth.colony.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        > 0.5
    )
    axis = np.arange(SIZE) - (SIZE - 1) / 2
    radius_px = np.hypot(axis, axis[:, None]) / zoom
    masks: dict[Mark, BoolArray | bool] = {
        Mark.AGAR: radius_px < truth.dish.agar_radius_px,
        Mark.VESSEL: radius_px < truth.dish.outer_radius_px,
        Mark.TERRACED: colony & (len(truth.edges_px) > 1),
        # Plated colonies, which an empty one may hold, are not in its truth.
        Mark.GROWTH_KNOWN | Mark.SPLIT_KNOWN: bool(colony.any()),
        Mark.SEEN | Mark.VESSEL_KNOWN | Mark.TERRACES_KNOWN: True,
    }
    centre = complex(truth.inoculum.x_px, truth.inoculum.y_px) * zoom
    marks = colony_marks(colony.astype(np.uint8), [centre]) | marked(masks, colony.shape)
    return np.asarray(rgb), marks, False
