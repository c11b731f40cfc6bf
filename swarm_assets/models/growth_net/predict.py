"""Measuring with growth_net: vessels, growth, colonies, and then rings where there are any."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.models import plate_net
from swarm_assets.models.growth_net import BUNDLED_ENCODER, BUNDLED_ONNX
from swarm_assets.models.growth_net.doubt import doubts_about
from swarm_assets.models.growth_net.inputs import SIZE
from swarm_assets.models.growth_net.sight import Maps, Sight
from swarm_assets.models.plate_net.predict import BOUNDARY_UNSURE, network_input, weakest
from swarm_assets.models.runtime import open_session
from swarm_assets.plates.decode import with_boundaries
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.growth_colonies import Patch, Sign, find_patches, shows
from swarm_assets.plates.inoculum import spot_about
from swarm_assets.plates.numbering import numbered, reading_order
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.territories import middle, with_contacts
from swarm_assets.plates.vessels import Square, holds

_SMALLEST_PICTURE_PX = 48
# A vessel that fills this much of its picture needs no closer look.
_FILLS = 0.86
_ROUGH_MARGIN = 1.02
_LEAST_TERRACED = 0.35
_DISPUTE = 0.5


class GrowthModel:
    def __init__(self, network: Path, encoder: Path, rings: Path) -> None:
        self._paths = network, encoder, rings

    def find_plates(self, rgb: ByteArray) -> list[Plate]:
        """Every plate in a picture, in reading order. With no vessel, the picture is the plate."""
        height_px, width_px = rgb.shape[:2]
        if min(height_px, width_px) < _SMALLEST_PICTURE_PX:
            return []
        whole = Dish.whole_picture(width_px, height_px)
        scene = self.sight(rgb, Square.about(whole, max(width_px, height_px)))
        sights = dict(self.find_vessels(rgb, scene))
        if sights:
            return [self._plate(rgb, dish, sights[dish]) for dish in reading_order([*sights])]
        plate = self._plate(rgb, whole, scene)
        return [plate] if find_patches(plate, self._growth(plate)).patches else []

    def find_vessels(self, rgb: ByteArray, scene: Sight) -> list[tuple[Dish, Sight]]:
        """Each vessel that a closer look bears out, with that look."""
        rough = _without_bystanders(scene.vessels(scene.glance), rgb.shape)
        is_wells = len(rough) > 3 and _mean_over(scene.glance["well"], scene.square, rough) > 0.4
        found = []
        for guess in rough:
            side_px = _ROUGH_MARGIN * VIEW_SIZE * guess.px_per_view_pixel
            fills = side_px > _FILLS * scene.square.side_px and (
                guess.aspect > 0.9 or not guess.is_round
            )
            sight = scene if fills else self.sight(rgb, Square.about(guess, side_px))
            same = [dish for dish in sight.vessels(sight.close) if holds(dish, guess.centre_px)]
            # Close up, a well among its neighbours can run into them.
            agrees = same and (
                len(rough) == 1 or abs(same[0].outer_radius_px / guess.outer_radius_px - 1) < 0.1
            )
            if agrees or len(rough) > 1:
                dish = same[0] if agrees else guess
                found.append(
                    (replace(dish, vessel="well") if is_wells and dish.is_round else dish, sight)
                )
        return found

    def sight(self, rgb: ByteArray, square: Square) -> Sight:
        return Sight.of(*self._sessions, rgb, square)

    def locate(self, plate: Plate) -> Plate:
        """A plate that was cut by hand, with its growth map and the centre of its colony."""
        return _centred(replace(plate, growth=self._growth(plate)))

    def segment(self, plate: Plate, expected_colonies: int | None = None) -> Segmentation:
        growth = self._growth(plate)
        found = find_patches(plate, growth, expected_colonies)
        if not found.countable:
            return replace(Segmentation.uncountable(), colony=found.patches[0].mask)
        colonies, flags = [], [*found.flags]
        for patch in found.patches:
            centre = plate.inoculum if len(found.patches) == 1 else _centre(plate, patch)
            colony = Colony(1, centre, patch.mask)
            if shows(growth, Sign.TERRACED)[patch.mask].mean() > _LEAST_TERRACED:
                colony, ring_flags = self._with_rings(plate, colony)
                flags += ring_flags
            colonies.append(colony)
        if len(colonies) == 1:
            whole = Segmentation(colonies[0].mask, colonies[0].boundaries_px)
        else:
            whole = Segmentation.of_parts(numbered(with_contacts(colonies)))
        reasons, doubt = doubts_about(plate, growth, whole.colony)
        return replace(whole, flags=tuple(dict.fromkeys([*flags, *reasons])), doubt=doubt)

    def _with_rings(self, plate: Plate, colony: Colony) -> tuple[Colony, list[str]]:
        about, _ = colony.alone(plate)
        ((_, ridge),), _ = self._rings.run(None, {"image": network_input(about)[None]})
        boundaries_px = with_boundaries(about, colony.mask, ridge).boundaries_px
        is_unsure = weakest(boundaries_px / about.px_per_row, ridge) < 0.5
        return replace(colony, boundaries_px=boundaries_px), [BOUNDARY_UNSURE] * is_unsure

    def _plate(self, rgb: ByteArray, dish: Dish, sight: Sight) -> Plate:
        plate = cut_plate(rgb, dish, Inoculum(dish.agar_x_px, dish.agar_y_px, 0.0))
        return _centred(replace(plate, growth=_growth_map(dish, sight)))

    def _growth(self, plate: Plate) -> ByteArray:
        if plate.growth is not None:
            return plate.growth
        square = Square.about(plate.dish, VIEW_SIZE * plate.dish.px_per_view_pixel)
        rgb = np.asarray(
            cv2.resize(plate.colour, (SIZE, SIZE), interpolation=cv2.INTER_AREA), np.uint8
        )
        seen = square.seen(SIZE, plate.scan_width_px, plate.scan_height_px)
        return _growth_map(plate.dish, Sight(*self._sessions, square, rgb, seen))

    @cached_property
    def _sessions(self) -> tuple[InferenceSession, InferenceSession]:
        return open_session(self._paths[1]), open_session(self._paths[0])

    @cached_property
    def _rings(self) -> InferenceSession:
        return open_session(self._paths[2])


def load_model(
    path: Path | None = None, encoder: Path | None = None, rings: Path | None = None
) -> GrowthModel:
    """The bundled model, or one with other ONNX files: fine-tuned, or kept from another release."""
    return GrowthModel(
        path or BUNDLED_ONNX, encoder or BUNDLED_ENCODER, rings or plate_net.BUNDLED_ONNX
    )


def _without_bystanders(dishes: list[Dish], shape: tuple[int, ...]) -> list[Dish]:
    """Leaves out caps and coins, and neighbours that only reach into the picture."""

    def share_seen(dish: Dish) -> float:
        points_px = (dish.agar_outline_px()[::8] - dish.agar_centre_px) * np.sqrt(
            np.linspace(0.1, 1, 10)
        )[:, None, None]
        points_px += dish.agar_centre_px
        return float(((points_px >= 0) & (points_px < shape[1::-1])).all(axis=2).mean())

    return dishes[:1] + [
        dish
        for dish in dishes[1:]
        if dish.outer_radius_px > 0.35 * dishes[0].outer_radius_px and share_seen(dish) > 0.5
    ]


def _mean_over(coarse: FloatArray, square: Square, dishes: list[Dish]) -> float:
    places = square.from_scan(np.array([dish.centre_px for dish in dishes]), len(coarse))
    columns, rows = np.rint(places).clip(0, len(coarse) - 1).astype(int).T
    return float(coarse[rows, columns].mean())


def _growth_map(dish: Dish, sight: Sight) -> ByteArray:
    """`Plate.growth`. Terraced colonies get their second opinion from the ring network."""
    first = second = sight.close
    if first["terraced"].max() < 0.9:
        second = sight.mirrored

    def in_view(values: FloatArray) -> ByteArray:
        corners = np.array([[0, 0], [1, 0], [0, 1]], np.float32) * VIEW_SIZE
        there = sight.square.from_scan(dish.to_scan(corners), len(values)).astype(np.float32)
        affine, flags = (
            cv2.getAffineTransform(corners, there),
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        size = VIEW_SIZE, VIEW_SIZE
        return np.asarray(
            cv2.warpAffine(cv2.convertScaleAbs(values, alpha=255), affine, size, flags=flags)
        )

    mean: Maps = {name: (first[name] + second[name]) / 2 for name in first}
    masks = {
        Sign.SEAM: in_view(mean["seam"]) > 90,
        Sign.CORE: in_view(mean["core"]) > 90,
        Sign.TERRACED: in_view(np.minimum(mean["terraced"] / (mean["roughly"] + 0.05), 1)) > 110,
        Sign.DISPUTED: in_view(np.abs(first["growth"] - second["growth"])) > 255 * _DISPUTE,
    }
    signs = sum(mask * np.uint8(sign) for sign, mask in masks.items())
    return np.dstack([in_view(mean["growth"]), signs])


def _centred(plate: Plate) -> Plate:
    """About its colony, if it has just one."""
    assert plate.growth is not None
    found = find_patches(plate, plate.growth)
    if not found.patches or not found.countable:
        return plate
    return replace(plate, inoculum=_centre(plate, found.patches[0]))


def _centre(plate: Plate, patch: Patch) -> Inoculum:
    """The inoculum spot if one shows, or else the colony's core, or else its middle."""
    centre = middle(plate.dish, patch.mask)
    points = [plate.dish.to_view(np.array([centre.x_px, centre.y_px]))]
    if patch.core is not None:
        points.insert(0, patch.core)
        x_px, y_px = plate.dish.to_scan(patch.core).tolist()
        centre = Inoculum(x_px, y_px, 0.0)
    largest = 1.25 * np.sqrt(np.count_nonzero(patch.mask) / np.pi)
    return next(filter(None, (spot_about(plate, point, largest) for point in points)), centre)
