"""Following the colonies of one dish through a series, by the places where they started."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.doubt import SPECK_PIXELS
from swarm_assets.plates.morphology import widened
from swarm_assets.plates.numbering import colony_order
from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Inoculum, Plate
from swarm_assets.plates.scan_shapes import lines_to_trace, trace_to_lines
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.territories import (
    CONTACT,
    labelled,
    middle,
    pixel_at,
    share_out,
    spot_mask,
    with_contacts,
)
from swarm_assets.plates.tracking import Sighting, sightings_of

MERGED = "colonies have merged, and are divided as in earlier frames"

# A young colony's centre is surer than a grown one's.
_FRAMES_THAT_PLACE = 3
_REACH_VIEW_PIXELS = 5
_DUST_SHARE = 0.02


@dataclass
class Site:
    """Where a colony started. `seen` is (x, y, spot radius), on the dish, while it stood alone.

    `most_pixels` is its greatest area in that time.
    """

    first_frame: int
    split_off: bool
    seen: list[FloatArray] = field(default_factory=list)
    frames_covered: int = 0
    most_pixels: int = 0

    def see(self, spot: FloatArray, colony: Colony) -> None:
        self.seen.append(spot)
        self.most_pixels = max(self.most_pixels, int(np.count_nonzero(colony.mask)))

    @property
    def spot(self) -> FloatArray:
        with_radius = [each for each in self.seen if each[2]]
        return np.median((with_radius or self.seen)[:_FRAMES_THAT_PLACE], axis=0)

    def centre(self, sighting: Sighting) -> Inoculum:
        spot = self.spot
        return Inoculum(*sighting.in_scan(spot[:2]), float(spot[2]) * sighting.dish.outer_radius_px)


@dataclass(frozen=True)
class Sites:
    """The lasting colonies of a dish in reading order, and how it lay in each frame."""

    sites: list[Site]
    sightings: list[Sighting]

    @classmethod
    def of(cls, plates: Sequence[Plate], segmentations: Sequence[Segmentation]) -> "Sites":
        sightings, count = sightings_of(plates), len(plates)
        sites: list[Site] = []
        for index, sighting in enumerate(sightings):
            colonies = segmentations[index].colonies(plates[index])
            owners = _owners(plates[index], colonies, [site.centre(sighting) for site in sites])
            for site, owner in zip(sites, owners, strict=True):
                site.frames_covered += owner is not None
            for at, colony in enumerate(colonies):
                held = [site for site, owner in zip(sites, owners, strict=False) if owner == at]
                # A frame with one colony has the centre that the frames voted for, be it another's.
                is_own = colony.mask[pixel_at(sighting.dish, colony.centre)]
                centre = colony.centre if is_own else middle(sighting.dish, colony.mask)
                spot = sighting.spot_on_dish(centre)
                if not held:
                    before = sightings[index - 1]
                    pixel = pixel_at(before.dish, np.array(before.in_scan(spot[:2])))
                    split_off = bool(index and segmentations[index - 1].colony[pixel])
                    held = [Site(index, split_off, frames_covered=1)]
                    sites += held
                if len(held) == 1:
                    held[0].see(spot, colony)
        # Dust stays too, and a swarm that runs over it would have to share its area with it.
        largest = max((site.most_pixels for site in sites), default=0)
        dust_pixels = min(SPECK_PIXELS, _DUST_SHARE * largest)
        lasting = [site for site in sites if site.most_pixels > dust_pixels and _lasts(site, count)]
        order, _ = colony_order(np.array([site.spot[:2] for site in lasting]))
        return cls([lasting[index] for index in order], sightings)

    def centres(self, index: int) -> list[Inoculum]:
        return [site.centre(self.sightings[index]) for site in self.sites]

    def divide(
        self,
        plates: Sequence[Plate],
        segmentations: Sequence[Segmentation],
        growths: Iterable[BoolArray],
    ) -> Iterator[Segmentation]:
        """Each frame's growth as numbered colonies, with the frame's own boundaries.

        A frame's own division holds where it tells the colonies apart, and else the last one does.
        """
        shares = [np.zeros((VIEW_SIZE, VIEW_SIZE), bool)] * len(self.sites)
        for index, growth in enumerate(growths):
            plate, found, centres = plates[index], segmentations[index], self.centres(index)
            colonies = found.colonies(plate)
            owners = _owners(plate, colonies, centres)
            own = [
                colonies[owner] if owner is not None and owners.count(owner) == 1 else None
                for owner in owners
            ]
            cores = [
                colony.mask if colony else self._carried(share, index) | spot_mask(plate.dish, at)
                for colony, share, at in zip(own, shares, centres, strict=True)
            ]
            shares = share_out(growth, cores, with_strays=False)
            parts = [
                Colony(number, centre, share, _about(plate, colony, centre))
                for number, (centre, share, colony) in enumerate(
                    zip(centres, shares, own, strict=True), start=1
                )
                if share.any()
            ]
            merged = any(owner is not None and owners.count(owner) > 1 for owner in owners)
            divided = Segmentation.of_parts(
                with_contacts(parts), found.flags + (MERGED,) * merged, found.doubt
            )
            yield divided if found.countable else found

    def _carried(self, mask: BoolArray, index: int) -> BoolArray:
        """A view mask of the frame before, where it lies in this one."""
        corners = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)])
        then, now = (
            each.dish.to_view(np.array([*map(each.in_scan, corners)])).astype(np.float32)
            for each in (self.sightings[index - 1], self.sightings[index])
        )
        move = cv2.getAffineTransform(then, now)
        return cv2.warpAffine(mask.view(np.uint8), move, mask.shape, flags=cv2.INTER_NEAREST) > 0


def _lasts(site: Site, frame_count: int) -> bool:
    """Specks come and go, and a colony is sometimes split in a frame or two by mistake."""
    since = frame_count - site.first_frame
    if site.split_off:
        return 2 * len(site.seen) > frame_count
    return 2 * site.frames_covered > since


def _owners(plate: Plate, colonies: Sequence[Colony], centres: list[Inoculum]) -> list[int | None]:
    """For each centre, the index of the colony that covers it most."""
    labels = labelled([colony.mask for colony in colonies])
    owners: list[int | None] = []
    for centre in centres:
        near = labels[spot_mask(plate.dish, centre, _REACH_VIEW_PIXELS)]
        owners.append(int(np.bincount(near[near > 0]).argmax()) - 1 if near.any() else None)
    return owners


def _about(plate: Plate, colony: Colony | None, centre: Inoculum) -> FloatArray:
    """A colony's boundaries as radii about another centre."""
    old = replace(plate, inoculum=colony.centre if colony else centre)
    new = replace(plate, inoculum=centre)
    lines = [trace_to_lines(old, each) for each in colony.boundaries_px] if colony else []
    return np.reshape([lines_to_trace(new, each) for each in lines], (-1, POLAR_ANGLES))


def as_one_colony(plate: Plate, found: Segmentation) -> Segmentation:
    """For a frame that shows several colonies on a dish of one: the largest, and what it meets."""
    if not found.parts:
        return found
    largest = max(found.parts, key=lambda part: part.mask.sum())
    (joined,) = share_out(widened(found.colony, CONTACT // 2), [largest.mask], with_strays=False)
    boundaries_px = _about(plate, largest, plate.inoculum)
    return replace(found, colony=found.colony & joined, boundaries_px=boundaries_px, parts=())
