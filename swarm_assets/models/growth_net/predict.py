"""Measuring with growth_net: vessels, growth, colonies, and then rings where there are any."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import ByteArray
from swarm_assets.models import plate_net
from swarm_assets.models.growth_net import BUNDLED_ENCODER, BUNDLED_ONNX
from swarm_assets.models.growth_net.doubt import doubts_about
from swarm_assets.models.growth_net.finding import find_vessels, is_bare_disc
from swarm_assets.models.growth_net.inputs import SIZE
from swarm_assets.models.growth_net.rings import PolarSight
from swarm_assets.models.growth_net.sight import Sight
from swarm_assets.models.runtime import open_session
from swarm_assets.plates.dish import flagged_if_cut_off
from swarm_assets.plates.edges import snapped
from swarm_assets.plates.flatten import plate_from_view
from swarm_assets.plates.growth_colonies import Patch, Sign, find_patches, shows
from swarm_assets.plates.inoculum import spot_about
from swarm_assets.plates.numbering import numbered, reading_order
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.pyramid import Pyramid
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.square import Square
from swarm_assets.plates.territories import middle_of, with_contacts
from swarm_assets.plates.vessel_shapes import WALL_UNSURE

DISC_FOR_COLONY = "an even disc with no wall is taken for a colony"

_SMALLEST_PICTURE_PX = 48
_LEAST_TERRACED = 0.35


class GrowthModel:
    def __init__(self, network: Path, encoder: Path, rings: Path) -> None:
        self._paths = network, encoder, rings

    def find_plates(self, rgb: ByteArray | Pyramid) -> list[Plate]:
        """Every plate in a picture, in reading order. With no vessel, the picture is the plate."""
        picture = Pyramid.of(rgb)
        if min(picture.size_px) < _SMALLEST_PICTURE_PX:
            return []
        whole = Dish.whole_picture(*picture.size_px)
        look = partial(Sight.of, *self._sessions, picture)
        scene = look(Square.about(whole, max(picture.size_px)))
        sights = find_vessels(scene, look, picture.size_px)
        plates = [_plate(picture, dish, sights[dish]) for dish in reading_order([*sights])]
        if not plates:
            return [*filter(_has_growth, [_plate(picture, whole, scene)])]
        if len(plates) > 1 or not is_bare_disc(plates[0].dish, picture.size_px):
            return plates
        if _has_growth(plates[0]):
            return [replace(plates[0], dish=replace(plates[0].dish, flags=(WALL_UNSURE,)))]
        return [_plate(picture, replace(whole, flags=(DISC_FOR_COLONY,)), scene)]

    def locate(self, plate: Plate) -> Plate:
        """A plate that was cut by hand, with its growth map and the centre of its colony."""
        return _centred(replace(plate, growth=self._growth(plate)))

    def segment(self, plate: Plate, expected_colonies: int | None = None) -> Segmentation:
        growth = self._growth(plate)
        found = find_patches(plate, growth, expected_colonies)
        if not found.countable:
            return replace(Segmentation.uncountable(), colony=found.patches[0].mask)
        patches, colonies, flags = found.patches, [], [*found.flags]
        terraced = shows(growth, Sign.TERRACED)
        has_rings = [terraced[patch.mask].mean() > _LEAST_TERRACED for patch in patches]
        if any(has_rings[:1]) and all(patch.core is None for patch in patches[1:]):
            # Beside a swarm, what has no core of its own is a flare or a stain.
            patches = patches[:1]
        for patch, is_ringed in zip(patches, has_rings, strict=False):
            alone = len(patches) == 1
            colony = Colony(1, plate.inoculum if alone else _centre(plate, patch), patch.mask)
            if is_ringed:
                polar = PolarSight(self._rings, plate, colony)
                if alone and plate.dish.is_round and polar.is_familiar:
                    colony, growth = polar.refined(colony, growth)
                colony, ring_flags = polar.with_rings(colony)
                flags += ring_flags
            colonies.append(colony)
        if len(colonies) == 1:
            whole = Segmentation(colonies[0].mask, colonies[0].boundaries_px)
        else:
            whole = Segmentation.of_parts(numbered(with_contacts(colonies)))
        reasons, doubt = doubts_about(plate, growth, whole, bool(expected_colonies))
        return replace(whole, flags=tuple(dict.fromkeys([*flags, *reasons])), doubt=doubt)

    def _growth(self, plate: Plate) -> ByteArray:
        if plate.growth is not None:
            return plate.growth
        square = Square.about(plate.dish, VIEW_SIZE * plate.dish.px_per_view_pixel)
        rgb = np.asarray(
            cv2.resize(plate.colour, (SIZE, SIZE), interpolation=cv2.INTER_AREA), np.uint8
        )
        seen = square.seen(SIZE, plate.scan_width_px, plate.scan_height_px)
        return _growth_map(plate, Sight(*self._sessions, square, rgb, seen))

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


def _plate(picture: Pyramid, dish: Dish, sight: Sight) -> Plate:
    dish = flagged_if_cut_off(dish, *picture.size_px)
    colour = picture.square(dish.centre_px, dish.px_per_view_pixel, VIEW_SIZE, dish.slant)
    plate = plate_from_view(colour, dish, picture.size_px)
    return _centred(replace(plate, growth=_growth_map(plate, sight)))


def _growth_map(plate: Plate, sight: Sight) -> ByteArray:
    source = "vessel" if DISC_FOR_COLONY in plate.dish.flags else "growth"
    probability, signs = sight.growth_in_view(plate.dish, source)
    return np.asarray(cv2.merge([snapped(probability, plate.grey), signs]))


def _has_growth(plate: Plate) -> bool:
    return plate.growth is not None and bool(find_patches(plate, plate.growth).patches)


def _centred(plate: Plate) -> Plate:
    """About its colony, if it has just one."""
    assert plate.growth is not None
    found = find_patches(plate, plate.growth)
    if not found.patches or not found.countable:
        return plate
    return replace(plate, inoculum=_centre(plate, found.patches[0]))


def _centre(plate: Plate, patch: Patch) -> Inoculum:
    """The inoculum spot if one shows, or else the colony's core, or else its middle."""
    largest = 1.25 * np.sqrt(np.count_nonzero(patch.mask) / np.pi)
    if patch.core is not None and (spot := spot_about(plate, patch.core, largest)):
        return spot
    middle = middle_of(patch.mask)
    if spot := spot_about(plate, middle, largest):
        return spot
    x_px, y_px = plate.dish.to_scan(middle if patch.core is None else patch.core).tolist()
    return Inoculum(x_px, y_px, 0.0)
