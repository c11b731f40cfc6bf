"""Following dishes through a series: which is which, and where each one's inoculum lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.plates.alignment import Pose, rotation
from swarm_assets.plates.inoculum import DOUBTFUL
from swarm_assets.plates.numbering import Bed, number_beds, pair_up
from swarm_assets.plates.plate import Dish, Inoculum, Plate

# In dish radii. Neighbours lie at least 2 apart.
_SAME_DISH = 0.95
_SAME_SPOT = 0.06
# Successive real frames of one dish reach 0.55 and more; two dishes on one imager, up to 0.35.
_SAME_MARKS = 0.4
_STILL_VIEW_PIXELS = 2
_PAIRS_COMPARED = 7


class _HasDish(Protocol):
    @property
    def dish(self) -> Dish: ...


OnDish = TypeVar("OnDish", bound=_HasDish)


def assign_positions(dishes_by_frame: Sequence[Sequence[Dish]]) -> list[list[int]]:
    """The position, from 1, of each dish in each frame, by its place among those of all frames."""
    bed, indices = whole_bed(dishes_by_frame)
    (placing,) = number_beds([Bed(bed)])
    return [[placing.positions[index] for index in frame] for frame in indices]


def whole_bed(dishes_by_frame: Sequence[Sequence[Dish]]) -> tuple[list[Dish], list[list[int]]]:
    """Every dish of a series, laid out as when the last came, and which each frame's dishes are."""
    if len(dishes_by_frame) == 1:
        return [*dishes_by_frame[0]], [[*range(len(dishes_by_frame[0]))]]
    places = np.empty((0, 2))
    bed: list[Dish] = []
    indices: list[list[int]] = []
    start = _fullest_view(dishes_by_frame)
    for dishes in (start, *dishes_by_frame):
        if not dishes:
            indices.append([])
            continue
        here, unit_px = _in_radii(dishes)
        places = places + _bed_shift(places, here)
        known = _pair(places, here)
        lost = set(range(len(places))) - set(known.values())
        new = [index for index in range(len(here)) if index not in known]
        if len(new) == len(lost) == 1 and not _fills_a_gap(places, here[new[0]]):
            known[new.pop()] = lost.pop()
        known |= {index: len(places) + count for count, index in enumerate(new)}
        places = np.vstack([places, here[new]])
        indices.append([known[index] for index in range(len(here))])
        places[indices[-1]] = here
        if new:
            shown = dict(zip(indices[-1], dishes, strict=True))
            bed = [
                shown.get(index) or replace(dishes[0], x_px=x_px, y_px=y_px)
                for index, (x_px, y_px) in enumerate((places * unit_px).tolist())
            ]
    return bed, indices[1:]


def _in_radii(dishes: Sequence[Dish]) -> tuple[FloatArray, float]:
    """Centres, and their unit. Dish radii let the resolution change between scans."""
    unit_px = max(dish.outer_radius_px for dish in dishes)
    return np.array([dish.centre_px for dish in dishes]) / unit_px, unit_px


def _fullest_view(dishes_by_frame: Sequence[Sequence[Dish]]) -> Sequence[Dish]:
    """The fullest frame of the bed as it first lay, lest two misses pass for a shift."""
    frames = [dishes for dishes in dishes_by_frame if dishes]
    if len(frames) < 2:
        return ()
    first, _ = _in_radii(frames[0])
    return max((f for f in frames if len(_pair(_in_radii(f)[0], first)) == len(first)), key=len)


def shows_same_dish(plates: Sequence[Plate]) -> bool:
    """Whether a stack's pages are one dish: most share their lugs, writing, dust and colony."""
    if len(plates) < 2:
        return True
    starts = np.unique(np.linspace(0, len(plates) - 2, _PAIRS_COMPARED).round()).astype(int)
    return bool(np.mean([_is_same_dish(plates[i], plates[i + 1]) for i in starts]) >= 0.5)


def _is_same_dish(one: Plate, other: Plate) -> bool:
    """A clean dish has few marks, so less likeness will do if its spot has not moved."""
    spots = [plate.dish.to_view(plate.centre_px) for plate in (one, other)]
    both_seen = one.inoculum.radius_px and other.inoculum.radius_px
    moved = both_seen and np.hypot(*(spots[0] - spots[1])) > _STILL_VIEW_PIXELS
    return Pose.of(one).likeness(Pose.of(other)) >= _SAME_MARKS * (1 if moved else 0.65)


def _fills_a_gap(places: FloatArray, point: FloatArray) -> bool:
    """A dish where a row meets a column was missed so far; it is not one that was moved there."""
    return bool((np.abs(places - point) < _SAME_DISH / 2).any(axis=0).all())


def by_position(
    frames: Sequence[Sequence[OnDish]], positions: Sequence[Sequence[int]] = ()
) -> dict[int, dict[int, OnDish]]:
    """What was found on each frame's dishes, by position and then by frame."""
    positions = positions or assign_positions([[found.dish for found in each] for each in frames])
    tracks: dict[int, dict[int, OnDish]] = {}
    for index, frame in enumerate(frames):
        for position, found in zip(positions[index], frame, strict=True):
            tracks.setdefault(position, {})[index] = found
    return dict(sorted(tracks.items()))


def _bed_shift(places: FloatArray, here: FloatArray) -> FloatArray:
    """The smallest move of the whole bed that pairs up the most dishes."""
    offsets = (here[:, None] - places).reshape(-1, 2)
    shifts = np.vstack([np.zeros(2), offsets[np.argsort(np.hypot(*offsets.T))]])
    if len(_pair(places, here)) == min(len(places), len(here)):
        return shifts[0]
    return max(shifts, key=lambda shift: len(_pair(places + shift, here)))


def _pair(places: FloatArray, here: FloatArray) -> dict[int, int]:
    return pair_up(places, here, _SAME_DISH)


@dataclass(frozen=True)
class Sighting:
    """One frame's own findings. Frames share a `stretch` while the dish lies still."""

    frame: int
    dish: Dish
    inoculum: Inoculum
    stretch: int
    turn_rad: float

    def on_dish(self, x_px: float, y_px: float) -> FloatArray:
        """A scan point in dish radii from the dish's centre, as the dish lay in the first frame."""
        offset_px = self.dish.unslanted(np.array([x_px, y_px]) - self.dish.centre_px)
        return rotation(-self.turn_rad) @ offset_px / self.dish.outer_radius_px

    def in_scan(self, point: FloatArray) -> tuple[float, float]:
        offset_px = rotation(self.turn_rad) @ point * self.dish.outer_radius_px
        across_px, down_px = self.dish.slant @ offset_px
        return self.dish.x_px + float(across_px), self.dish.y_px + float(down_px)

    def spot_on_dish(self, spot: Inoculum) -> FloatArray:
        """Its x, y and radius."""
        radius = spot.radius_px / self.dish.outer_radius_px
        return np.append(self.on_dish(spot.x_px, spot.y_px), radius)

    @property
    def spot(self) -> FloatArray:
        return self.on_dish(self.inoculum.x_px, self.inoculum.y_px)

    @property
    def spot_radius(self) -> float:
        return self.inoculum.radius_px / self.dish.outer_radius_px

    @property
    def agar(self) -> FloatArray:
        dish = self.dish
        agar = Inoculum(dish.agar_x_px, dish.agar_y_px, dish.agar_radius_px)
        return np.append(self.spot_on_dish(agar), dish.agar_aspect)


def settle(plates: Sequence[Plate]) -> list[tuple[Dish, Inoculum]]:
    """One dish's agar and inoculum in each frame, from what all of its frames show.

    The outer wall stays as found, so the views need not be cut again.
    """
    sightings = sightings_of(plates)
    stretches: dict[int, list[Sighting]] = {}
    for sighting in sightings:
        stretches.setdefault(sighting.stretch, []).append(sighting)
    agars = {key: np.median([s.agar for s in group], axis=0) for key, group in stretches.items()}
    dishes = []
    for sighting in sightings:
        agar = agars[sighting.stretch]
        x_px, y_px = sighting.in_scan(agar[:2])
        radius_px = float(agar[2]) * sighting.dish.outer_radius_px
        dish = replace(sighting.dish, agar_x_px=x_px, agar_y_px=y_px, agar_radius_px=radius_px)
        dishes.append(replace(dish, agar_aspect=float(agar[3])))
    return list(zip(dishes, _inocula(sightings), strict=True))


def sightings_of(plates: Sequence[Plate]) -> list[Sighting]:
    sightings = []
    stretch, turn_rad, last = 0, 0.0, None
    for frame, plate in enumerate(plates):
        pose = Pose.of(plate)
        if last is not None:
            turned_rad = pose.turn_since_rad(last)
            turn_rad += turned_rad
            stretch += bool(turned_rad) or pose.slid_since(last)
        sightings.append(Sighting(frame, plate.dish, plate.inoculum, stretch, turn_rad))
        last = pose
    return sightings


def _inocula(sightings: list[Sighting]) -> list[Inoculum]:
    """The spot on which most frames agree, carried to the frames that do not show it."""
    seen = [s for s in sightings if s.inoculum.radius_px]
    sure = [s for s in seen if not s.inoculum.flags]
    voters = sure or seen
    if not voters:
        return [s.inoculum for s in sightings]
    spots = np.array([s.spot for s in voters])
    # Ties go to the later frame, where a speck of dust is less likely to stand out.
    favourite = max(spots[::-1], key=lambda spot: _near(spots, spot).sum())
    agreed = [s for s, near in zip(voters, _near(spots, favourite), strict=True) if near]
    flags = () if sure or len(agreed) >= max(3, len(sightings) / 2) else (DOUBTFUL,)

    witnesses: dict[int, list[FloatArray]] = {}
    for sighting in agreed:
        witnesses.setdefault(sighting.stretch, []).append(sighting.spot)
    # After a turn that no mark showed, the dish's own frames know better than the others.
    agreed_stretches = set(witnesses)
    for sighting in sure:
        same_distance = abs(np.hypot(*sighting.spot) - np.hypot(*favourite)) < _SAME_SPOT
        if sighting.stretch not in agreed_stretches and same_distance:
            witnesses.setdefault(sighting.stretch, []).append(sighting.spot)
    centres = {stretch: np.median(group, axis=0) for stretch, group in witnesses.items()}

    known = np.array(list(centres))
    inocula = []
    for sighting, radius in zip(sightings, _spot_radii(sightings, agreed), strict=True):
        x_px, y_px = sighting.in_scan(centres[known[np.abs(known - sighting.stretch).argmin()]])
        inocula.append(Inoculum(x_px, y_px, radius * sighting.dish.outer_radius_px, flags))
    return inocula


def _spot_radii(sightings: list[Sighting], agreed: list[Sighting]) -> list[float]:
    """A spot swells a little as it thickens; a size far from its first is a ring or a core."""
    first = min(sighting.spot_radius for sighting in agreed[:3])
    likely = [s for s in agreed if 0.85 * first < s.spot_radius < 1.5 * first]
    frames, radii = [s.frame for s in likely], [s.spot_radius for s in likely]
    return np.interp(range(len(sightings)), frames, radii).tolist()


def _near(spots: FloatArray, spot: FloatArray) -> FloatArray:
    return np.hypot(*(spots - spot).T) < _SAME_SPOT
