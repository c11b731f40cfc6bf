"""A dish's growth through time, from each frame's own outline and from what changed.

A young front is often one grey level deep, and a covered plate can look like an empty one. Both
show plainly against a frame in which the agar was bare. Every frame is judged by its own pixels,
so an outline can shrink.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates import outline
from swarm_assets.plates.alignment import Pose
from swarm_assets.plates.change import Reference, shrink, spot_centre
from swarm_assets.plates.colony_tracks import Sites, as_one_colony
from swarm_assets.plates.doubt import ONE_FRAME_DOUBTS
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.frames import Frames
from swarm_assets.plates.front import Front
from swarm_assets.plates.morphology import disc
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Inoculum, Plate
from swarm_assets.plates.segmentation import Colony, Segmentation, Segmenter
from swarm_assets.plates.tracking import by_position, settle

SHRANK = "colony smaller than in the frame before"

_NOTABLE_FALL = 0.03
_VISIBLE_SPOT = 0.005
_GLARING_RATIO = 2.0


def follow(
    frames: Iterable[ByteArray],
    segmenter: Segmenter,
    finder: Callable[[ByteArray], list[Plate]] = find_plates,
) -> Iterator[tuple[int, int, Plate, Segmentation]]:
    """(position, frame, plate, segmentation) for RGB frames in time order, a dish at a time.

    This keeps every view in memory. `settle` and `refine` do not, given sequences that load lazily.
    """
    for position, track in by_position([finder(frame) for frame in frames]).items():
        plates = list(track.values())
        plates = [
            replace(plate, dish=dish, inoculum=inoculum)
            for plate, (dish, inoculum) in zip(plates, settle(plates), strict=True)
        ]
        refined = refine(plates, [segmenter(plate) for plate in plates])
        for frame, plate, segmentation in zip(track, plates, refined, strict=True):
            yield position, frame, plate, segmentation


def refine(
    plates: Sequence[Plate], segmentations: Sequence[Segmentation]
) -> Iterator[Segmentation]:
    """One settled dish's segmentations, in time order, corrected by the frames around them.

    Each of several colonies has one number and one centre throughout.
    """
    indices = range(len(plates))
    if not any(segmentations[index].parts for index in indices):
        return _against_bare_agar(plates, segmentations)
    sites = Sites.of(plates, segmentations)
    if len(sites.sites) < 2:
        alone = Frames(indices, lambda index: as_one_colony(plates[index], segmentations[index]))
        return _against_bare_agar(plates, alone)

    # Frames are lined up on the first spot to show.
    first = min(sites.sites, key=lambda site: (not site.spot[2], site.first_frame))
    about = Frames(indices, lambda i: replace(plates[i], inoculum=first.centre(sites.sightings[i])))
    growths = (found.colony for found in _against_bare_agar(about, segmentations, sites))
    divided = sites.divide(plates, segmentations, growths)
    return _with_falls(plates, map(_with_fitting_rings, plates, divided))


def _with_fitting_rings(plate: Plate, found: Segmentation) -> Segmentation:
    def fitted(part: Colony) -> Colony:
        if not len(part.boundaries_px):
            return part
        return replace(part, boundaries_px=_fitted(*part.alone(plate), part.mask).boundaries_px)

    return replace(found, parts=tuple(map(fitted, found.parts)))


def _with_falls(plates: Iterable[Plate], series: Iterable[Segmentation]) -> Iterator[Segmentation]:
    """With a flag on each frame that has notably less growth than the one before."""
    earlier = 0.0
    for plate, found in zip(plates, series, strict=False):
        coverage = found.colony.sum() / plate.agar.sum()
        shrank = coverage < earlier - _NOTABLE_FALL
        yield replace(found, flags=(*found.flags, SHRANK)) if shrank else found
        earlier = coverage


def _against_bare_agar(
    plates: Sequence[Plate], segmentations: Sequence[Segmentation], sites: Sites | None = None
) -> Iterator[Segmentation]:
    """A series with no inoculum, a glaring colony, or one stored latest first, is passed on as it
    is. So is one without a rim, on which the drift of the light would be measured.
    """
    count = len(plates)
    last = count - 1
    if any(plate.dish.vessel == "none" for plate in (plates[0], plates[last])):
        yield from _with_falls(plates, segmentations)
        return
    if count < 2 or not plates[0].inoculum.radius_px or _glares(plates[last], segmentations[last]):
        yield from segmentations
        return
    first_seen, sign = _first_sight(plates)
    if first_seen is None or (first_seen == 0 and _runs_backwards(plates, segmentations, sign)):
        yield from segmentations
        return
    if sites:
        first_seen = min(first_seen, *(site.first_frame for site in sites.sites))

    start = _reference_frame(plates, segmentations, first_seen, sign)
    for index in range(start + 1):
        plate, found = plates[index], segmentations[index]
        colony = found.colony if index >= first_seen else np.zeros_like(found.colony)
        # These frames have nothing to be compared with, and a false outline in the last of them
        # would stay for good. So they get only as far as the frames after them do.
        for later in range(start + 1, min(start + 3, count)):
            if colony.any():
                colony = colony & _within_reach(plate, plates[later], segmentations[later])
        early = _borne_out(plate, _with_colony(plate, found, colony))
        if index < start:
            yield early
    spots = sites.centres(start) if sites else [plate.inoculum]
    grown = _follow_growth(plates, segmentations, start, colony, sign, spots)
    yield from _with_falls(map(plates.__getitem__, range(start, count)), chain([early], grown))


def _glares(plate: Plate, found: Segmentation) -> bool:
    """A colony this bright is plain in one frame, and its glow on the agar would pass for film."""
    bare = plate.agar & ~found.colony
    if not found.colony.any() or not bare.any():
        return False
    return bool(np.median(plate.grey[found.colony]) > _GLARING_RATIO * np.median(plate.grey[bare]))


def _first_sight(plates: Sequence[Plate]) -> tuple[int | None, float]:
    """The first frame that shows the spot, and 1 if growth is lighter than agar or -1 if darker.

    The young spot is the one to ask, since an old one can be paler than the growth around it.
    """
    last = len(plates) - 1
    later = _spot_contrasts(plates[0])
    for index in range(last + 1):
        now = later
        later = _spot_contrasts(plates[min(index + 1, last)])
        sharp = min(abs(now[0]), abs(later[0])) > _VISIBLE_SPOT and now[0] * later[0] > 0
        if sharp or min(abs(now[1]), abs(later[1])) > 10 * _VISIBLE_SPOT:
            return index, float(np.sign(now[0] + later.sum()))
    return None, 0.0


def _spot_contrasts(plate: Plate) -> FloatArray:
    """The spot's brightness, from 0 to 1, less that of its surroundings and of the whole agar."""
    rows = max(round(plate.inoculum.radius_px / plate.px_per_row), 2)
    spot, around = plate.polar[rows // 3 : rows], plate.polar[rows + rows // 3 : 3 * rows]
    return spot.mean() - np.array([around.mean(), np.median(plate.grey[plate.agar]) / 255])


def _runs_backwards(
    plates: Sequence[Plate], segmentations: Sequence[Segmentation], sign: float
) -> bool:
    """Whether the first frame's colony is mostly gone from the last."""
    first, last = segmentations[0].colony, segmentations[len(plates) - 1].colony
    if first.sum() <= 1.5 * last.sum():
        return False
    colony = shrink(first) > 0.5
    change = Reference(plates[0], sign).compare(plates[len(plates) - 1], colony)
    return bool(colony.any() and np.median(change.density[colony]) < -0.01)


def _reference_frame(
    plates: Sequence[Plate], segmentations: Sequence[Segmentation], first_seen: int, sign: float
) -> int:
    """The last frame before the spot shows, or the first after it that is free of mist."""
    index = max(first_seen - 1, 0)
    if index == 0 and len(plates) > 2:
        # A dish fresh from the bench is still drying, so the second frame is better if as bare.
        plate = plates[1]
        spot_area = np.pi * (plate.inoculum.radius_px / plate.dish.px_per_view_pixel) ** 2
        index = int(segmentations[1].colony.sum() < 1.5 * spot_area)
    while index + 2 < len(plates) and Reference(plates[index], sign).mist_cleared(
        plates[index + 1]
    ):
        index += 1
    return index


def _within_reach(plate: Plate, later: Plate, found: Segmentation) -> BoolArray:
    """The view mask of what a later colony has reached, in each direction from the inoculum."""
    turn_rad = Pose.of(later).turn_since_rad(Pose.of(plate))
    reach_px = np.nan_to_num(outline.reach_px(later, found.colony))
    reach_px = np.roll(reach_px, -round(turn_rad / (2 * np.pi) * POLAR_ANGLES))
    # A few degrees either way allow for a fringe that does not line up.
    reach_px = np.max([np.roll(reach_px, steps) for steps in range(-8, 9)], axis=0)
    zoom = plate.dish.outer_radius_px / later.dish.outer_radius_px
    reach_rows = np.maximum(zoom * reach_px, plate.inoculum.radius_px) / plate.px_per_row + 3
    return plate.roll((np.arange(POLAR_ROWS)[:, None] <= reach_rows).astype(np.float32)) > 0.5


def _follow_growth(
    plates: Sequence[Plate],
    segmentations: Sequence[Segmentation],
    start: int,
    colony: BoolArray,
    sign: float,
    spots: list[Inoculum],
) -> Iterator[Segmentation]:
    """The frames after `start`, in which `colony` had grown from these spots."""
    reference = Reference(plates[start], sign, is_fresh=start == 0 and not colony.any())
    plate = plates[start]
    at_start = shrink(colony) > 0.5
    px_per_pixel = 2 * plate.dish.px_per_view_pixel
    fronts = [Front(spot_centre(plate, s), s.radius_px / px_per_pixel, at_start) for s in spots]
    later_plate = plates[start + 1]
    later = reference.compare(later_plate, at_start)
    for index in range(start + 1, len(plates)):
        plate, change, found = later_plate, later, segmentations[index]
        outlined = change.from_view(found.colony)
        if index + 1 < len(plates):
            later_plate = plates[index + 1]
            glances = [front.at_a_glance(change, outlined) for front in fronts]
            later = reference.compare(later_plate, np.any(glances, axis=0))
        advanced = np.any([front.advance(change, later, outlined) for front in fronts], axis=0)
        grown = change.to_view(advanced) & plate.agar
        yield _borne_out(plate, _with_colony(plate, found, _amended(found.colony, grown)))


def _borne_out(plate: Plate, found: Segmentation) -> Segmentation:
    """growth_net doubts what one frame cannot tell, and the frames around have now told it."""
    if plate.growth is None:
        return found
    return replace(found, flags=tuple(flag for flag in found.flags if flag not in ONE_FRAME_DOUBTS))


def _amended(outlined: BoolArray, grown: BoolArray) -> BoolArray:
    """The frame's own outline, which is the finer, except where the two are well apart."""
    apart = (outlined ^ grown).astype(np.uint8)
    wide = cv2.dilate(cv2.erode(apart, disc(2)), disc(5)) > 0
    return np.where(wide, grown, outlined)


def _with_colony(plate: Plate, found: Segmentation, colony: BoolArray) -> Segmentation:
    return found if np.array_equal(colony, found.colony) else _fitted(plate, found, colony)


def _fitted(plate: Plate, found: Segmentation, colony: BoolArray) -> Segmentation:
    """`found` with another colony: boundaries outside it go, and its front becomes the last."""
    front_px = outline.reach_px(plate, colony)
    near_px = 0.025 * plate.dish.agar_radius_px
    boundaries_px = found.boundaries_px.reshape(-1, POLAR_ANGLES)
    inside = boundaries_px <= front_px + near_px
    kept = inside.sum(axis=1) > 0.5 * np.isfinite(boundaries_px).sum(axis=1)
    boundaries_px = np.where(inside, boundaries_px, np.nan)[kept]

    last_px = np.nan_to_num(boundaries_px).max(axis=0, initial=plate.inoculum.radius_px)
    is_new = (front_px > last_px + near_px) & (front_px < outline.rim_px(plate) - near_px)
    if is_new.mean() > 0.5:
        boundaries_px = np.vstack([boundaries_px, np.where(is_new, front_px, np.nan)])
    cut = Segmentation.within_agar(plate, colony, boundaries_px)
    return replace(found, colony=cut.colony, boundaries_px=cut.boundaries_px)
