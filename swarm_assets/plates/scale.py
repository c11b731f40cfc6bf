"""From pixels to centimetres. The scale is stated or believable, and one picture has one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_low
from typing import NamedTuple

from swarm_assets.errors import UserError

MM_PER_INCH = 25.4
AGREEMENT = 0.05
DISAGREES = "resolution tag disagrees with the stated scale"
SEVERAL_SIZES = "vessels of several sizes: the stated size was taken for the commonest or largest"
UNEVEN = "dishes differ in size by over 10%: one scale may not fit them all"
IMPOSSIBLE = "the scale gives the vessel a size that none has"

# Vessels as they are sold: by diameter, or a rectangle's long side.
_USUAL_MM = {
    "round": ((85, 100), (140, 155)),
    "square": ((95, 105), (118, 130), (235, 250)),
    "well": ((15, 17.5), (21, 24), (34, 38)),
}
# A large dish in a picture that was shrunk looks like these, so they vouch for no tag.
_SMALL_DISHES_MM = ((34, 42), (50, 62))
_POSSIBLE_MM = {"round": (20, 300), "square": (20, 400), "well": (5, 300)}
_LARGEST_WELL_MM = 42
# A lid is under a tenth wider than its dish; the next size of dish is a third wider or more.
_SAME_SIZE, _NEXT_SIZE = 1.1, 1.2


class Tag(NamedTuple):
    """A file's own resolution. It is `trusted` if a scanner or a calibration wrote it."""

    dpi: float
    trusted: bool = False


@dataclass(frozen=True)
class Scale:
    px_per_cm: float | None = None
    source: str | None = None
    flags: tuple[str, ...] = ()


class Size(NamedTuple):
    """Vessels of one kind and size, with each one's outer diameter or long side."""

    vessel: str
    each_px: list[float]

    def mm_at(self, dpi: float) -> float:
        return median(self.each_px) / dpi * MM_PER_INCH

    def is_usual_at(self, dpi: float, *, small_too: bool) -> bool:
        small = _SMALL_DISHES_MM if small_too and self.vessel == "round" else ()
        return any(low <= self.mm_at(dpi) <= high for low, high in _USUAL_MM[self.vessel] + small)


class Shown(NamedTuple):
    """One picture. `vessels` are (kind, outer diameter or long side in pixels)."""

    file: str
    vessels: Sequence[tuple[str, float]]
    tag: Tag | None = None
    ruler_px_per_mm: float | None = None

    def sizes(self) -> list[Size]:
        """Of the vessels that have a rim: the commonest first, and then the largest."""
        sizes: list[Size] = []
        for vessel, px in sorted(self.vessels):
            if sizes and sizes[-1].vessel == vessel and px < _NEXT_SIZE * sizes[-1].each_px[-1]:
                sizes[-1].each_px.append(px)
            elif vessel != "none":
                sizes.append(Size(vessel, [px]))
        return sorted(sizes, key=lambda size: (len(size.each_px), size.each_px), reverse=True)


@dataclass(frozen=True)
class ScaleRule:
    """What the user stated: a vessel's outer size or the resolution, or neither."""

    dish_mm: float | None = None
    dpi: float | None = None
    ignore_dpi_tag: bool = False
    px_per_mm: float | None = None

    def scales(self, pictures: Sequence[Shown]) -> list[Scale]:
        """Each picture's scale. A statement that most of them contradict stops the run."""
        if sum(map(bool, (self.dish_mm, self.dpi, self.px_per_mm))) > 1:
            raise UserError("More than one of dish_mm, dpi and px_per_mm is stated. Keep one.")
        confirmed = self._confirmed_tags(pictures)
        scales = [self._scale(picture, confirmed) for picture in pictures]
        _check_possible(pictures, scales)
        return scales

    def _scale(self, picture: Shown, confirmed: set[Tag]) -> Scale:
        sizes = picture.sizes()
        tag = picture.tag if picture.tag in confirmed else self._believable_tag(picture)
        doubts = {UNEVEN: any(s.each_px[-1] > _SAME_SIZE * s.each_px[0] for s in sizes)}
        if picture.ruler_px_per_mm:
            dpi, source = picture.ruler_px_per_mm * MM_PER_INCH, "ruler"
        elif self.dish_mm and sizes:
            meant = self._meant(sizes, tag) if tag else sizes[0]
            dpi, source = meant.mm_at(self.dish_mm), "dish_mm"
            doubts[SEVERAL_SIZES] = len(sizes) > 1 and not tag
            doubts[DISAGREES] = bool(tag and _differ(tag.dpi, dpi))
        elif dpi := self.dpi or (self.px_per_mm or 0) * MM_PER_INCH:
            source = "dpi" if self.dpi else "px_per_mm"
            usual = any(size.is_usual_at(dpi, small_too=False) for size in sizes)
            doubts[DISAGREES] = bool(tag and _differ(tag.dpi, dpi) and not usual)
        elif tag:
            dpi, source = tag.dpi, "file_tag"
        else:
            return Scale()
        doubts[IMPOSSIBLE] = any(
            _is_impossible(size, dpi)
            or (size.vessel == "well" and size.mm_at(dpi) > _LARGEST_WELL_MM)
            for size in sizes[:1]
        )
        return Scale(10 * dpi / MM_PER_INCH, source, tuple(f for f in doubts if doubts[f]))

    def _believable_tag(self, picture: Shown) -> Tag | None:
        """One that gives a vessel a usual size or, with none to check it by, is trusted."""
        tag, sizes = picture.tag, picture.sizes()
        if not tag or self.ignore_dpi_tag:
            return None
        usual = (size.is_usual_at(tag.dpi, small_too=tag.trusted) for size in sizes)
        return tag if (any(usual) if sizes else tag.trusted) else None

    def _meant(self, sizes: list[Size], tag: Tag) -> Size:
        """The vessels that `dish_mm` is about, going by the tag."""
        return min(sizes, key=lambda size: abs(size.mm_at(tag.dpi) - (self.dish_mm or 0)))

    def _confirmed_tags(self, pictures: Sequence[Shown]) -> set[Tag]:
        """The tags that agree with `dish_mm`; one that is believable and does not stops the run.

        The middle picture of each resolution decides, so that one odd dish is only flagged.
        """
        believable = defaultdict(list)
        for picture in pictures if self.dish_mm else ():
            tag, sizes = self._believable_tag(picture), picture.sizes()
            if tag and sizes and not picture.ruler_px_per_mm:
                believable[tag].append((self._meant(sizes, tag).mm_at(tag.dpi), picture.file))
        for tag, tagged in believable.items():
            tagged_mm, file = median_low(tagged)
            if _differ(self.dish_mm or 0, tagged_mm):
                raise UserError(
                    f"{file}: the dish is stated to be {self.dish_mm:g} mm across, but the file's"
                    f" tag of {tag.dpi:.0f} dpi makes it {tagged_mm:.1f} mm. Dishes sold as 100 mm"
                    " are often nearer 90, so hold a ruler to one. Then run `swarm measure` with"
                    f" the right --dish-mm, or with --dpi {tag.dpi:.0f} to trust the tag, or with"
                    " --ignore-dpi-tag to trust the diameter."
                )
        return set(believable)


def _check_possible(pictures: Sequence[Shown], scales: Sequence[Scale]) -> None:
    stated = [
        (picture.file, scale.source, size, scale.px_per_cm * MM_PER_INCH / 10)
        for picture, scale in zip(pictures, scales, strict=True)
        if scale.px_per_cm and scale.source in ("dish_mm", "dpi", "px_per_mm")
        for size in picture.sizes()[:1]
    ]
    impossible = [each for each in stated if _is_impossible(*each[2:])]
    if 2 * len(impossible) > len(stated):
        file, source, size, dpi = impossible[0]
        raise UserError(
            f"{file}: --{source.replace('_', '-')} makes its dish {size.mm_at(dpi):.0f} mm across,"
            " and no dish is. Hold a ruler to one and give that, in millimetres, as --dish-mm, or"
            " draw along a ruler in the picture in `swarm review`."
        )


def _is_impossible(size: Size, dpi: float) -> bool:
    low, high = _POSSIBLE_MM[size.vessel]
    return not low <= round(size.mm_at(dpi)) <= high


def _differ(value: float, reference: float) -> bool:
    return abs(value / reference - 1) > AGREEMENT
