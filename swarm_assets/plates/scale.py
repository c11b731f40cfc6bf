"""From pixels to centimetres. The scale is stated or believable, and never guessed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median_low

from swarm_assets.errors import UserError

MM_PER_INCH = 25.4
USUAL_DISHES_MM = ((85, 100), (140, 155))
AGREEMENT = 0.05
DISAGREES = "resolution tag disagrees with the stated dish size"


@dataclass(frozen=True)
class Scale:
    px_per_cm: float | None = None
    source: str | None = None
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class ScaleRule:
    """What the user stated: a dish's outer diameter or the resolution, or neither."""

    dish_mm: float | None = None
    dpi: float | None = None
    ignore_dpi_tag: bool = False
    px_per_mm: float | None = None

    def scale(self, diameter_px: float, tag_dpi: float | None) -> Scale:
        """The scale of a dish with this outer diameter, in a file with this resolution tag."""
        tagged_mm = self._tagged_mm(diameter_px, tag_dpi)
        if self.dish_mm:
            flags = (DISAGREES,) if tagged_mm and self._differs(tagged_mm) else ()
            return Scale(10 * diameter_px / self.dish_mm, "dish_mm", flags)
        if self.px_per_mm:
            return Scale(10 * self.px_per_mm, "px_per_mm")
        if self.dpi:
            return Scale(10 * self.dpi / MM_PER_INCH, "dpi")
        if tag_dpi and tagged_mm:
            return Scale(10 * tag_dpi / MM_PER_INCH, "file_tag")
        return Scale()

    def check(self, dishes: Iterable[tuple[str, float, float | None]]) -> None:
        """Stop if the stated diameter contradicts a believable tag.

        `dishes` holds (file, diameter_px, tag_dpi). The middle dish of each resolution decides,
        so that one odd dish is only flagged.
        """
        if self.dish_mm and self.dpi:
            raise UserError("Both dish_mm and dpi are stated. Keep one: --dish-mm N or --dpi N.")
        believable = defaultdict(list)
        for file, diameter_px, tag_dpi in dishes:
            if tagged_mm := self._tagged_mm(diameter_px, tag_dpi):
                believable[tag_dpi].append((tagged_mm, file))
        for tag_dpi, sizes in believable.items():
            tagged_mm, file = median_low(sizes)
            if self._differs(tagged_mm):
                raise UserError(
                    f"{file}: the dish is stated to be {self.dish_mm:g} mm across, but the file's"
                    f" tag of {tag_dpi:.0f} dpi makes it {tagged_mm:.1f} mm. Dishes sold as 100 mm"
                    " are often nearer 90, so hold a ruler to one. Then run `swarm measure` with"
                    f" the right --dish-mm, or with --dpi {tag_dpi:.0f} to trust the tag, or with"
                    " --ignore-dpi-tag to trust the diameter."
                )

    def _tagged_mm(self, diameter_px: float, tag_dpi: float | None) -> float | None:
        """The dish's diameter by the tag, if that is a usual one."""
        if not tag_dpi or self.ignore_dpi_tag:
            return None
        tagged_mm = diameter_px / tag_dpi * MM_PER_INCH
        return tagged_mm if any(low <= tagged_mm <= high for low, high in USUAL_DISHES_MM) else None

    def _differs(self, tagged_mm: float) -> bool:
        return self.dish_mm is not None and abs(self.dish_mm / tagged_mm - 1) > AGREEMENT
