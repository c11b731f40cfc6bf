"""A new model becomes the default by beating the present one on held-out corrected plates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from swarm_assets.measuring.segmenters import TASK, PlateModel, find_plate_model
from swarm_assets.plates.score import dish_boundary_f1, mean_scores, pixel_scores
from swarm_assets.store.registry import Registry
from swarm_assets.training.examples import Example, corrected_parts

LEAST_PLATES = 2
LEAST_GAIN = 0.001
# An accepted part is the old model's own answer, which even a better model never quite matches.
MOST_LOSS = {"colony_dice": 0.02, "boundary_f1": 0.05}

_PART_SCORED = {"colony_dice": "colony", "boundary_f1": "boundaries"}
Scores = dict[str, float]


@dataclass(frozen=True)
class Promotion:
    """The scores of the default (`before`) and of the new model (`after`) on the same plates.

    `overall_gain` is `after` less `before` over every held-out plate, changed or only accepted.
    """

    model: str
    compared_with: str
    held_out_plates: int
    before: Scores = field(default_factory=dict)
    after: Scores = field(default_factory=dict)
    overall_gain: Scores = field(default_factory=dict)

    @classmethod
    def from_scores(
        cls,
        model: str,
        compared_with: str,
        plates: Sequence[tuple[int, Sequence[str]]],
        before: Sequence[Scores],
        after: Sequence[Scores],
    ) -> "Promotion":
        """From each picture's physical plate, the parts that a person changed, and its scores.

        The changed parts decide, where enough plates have any.
        """
        deciding = [[s for s, part in _PART_SCORED.items() if part in parts] for _, parts in plates]

        def count(deciding: Sequence[Sequence[str]]) -> int:
            return len({plate for (plate, _), names in zip(plates, deciding, strict=True) if names})

        def decided(scores: Sequence[Scores]) -> Scores:
            pairs = zip(scores, deciding, strict=True)
            return mean_scores({name: each[name] for name in names} for each, names in pairs)

        if count(deciding) < LEAST_PLATES:
            deciding = [list(_PART_SCORED)] * len(plates)
        gain = {name: mean_scores(after)[name] - old for name, old in mean_scores(before).items()}
        return cls(model, compared_with, count(deciding), decided(before), decided(after), gain)

    @property
    def promoted(self) -> bool:
        gains = [self.after[name] - self.before[name] for name in self.before]
        return (
            self.held_out_plates >= LEAST_PLATES
            and sum(gains) / len(gains) >= LEAST_GAIN
            and not self._losses
        )

    @property
    def verdict(self) -> str:
        if self.held_out_plates < LEAST_PLATES:
            return (
                f"{self.compared_with} stays the default: a comparison needs {LEAST_PLATES} "
                f"held-out corrected plates, and there are {self.held_out_plates}. "
                "`swarm suggest` lists plates to correct."
            )
        against = f"{self.compared_with} on {self.held_out_plates} held-out corrected plates"
        if self.promoted:
            return f"{self.model} beat {against}, and is now the default for new experiments."
        why = f" (with accepted parts included, it loses {self._losses})" if self._losses else ""
        return f"{self.model} did not beat {against}{why}, so the default is unchanged."

    @property
    def _losses(self) -> str:
        gains = self.overall_gain.items()
        return " and ".join(f"{-g:.3f} of {name}" for name, g in gains if g < -MOST_LOSS[name])


def promote_if_better(registry: Registry, label: str, held_out: Sequence[Example]) -> Promotion:
    """Score both models on those of `held_out` that are corrected, and promote a winner."""
    default, new = find_plate_model(registry.root), find_plate_model(registry.root, label)
    examples = [example for example in held_out if corrected_parts(example.stored)]
    promotion = Promotion.from_scores(
        new.name,
        default.name,
        [(each.physical_plate, each.changed) for each in examples],
        [_scores(default, each) for each in examples],
        [_scores(new, each) for each in examples],
    )
    if promotion.promoted:
        registry.promote(TASK, new.name)
    return promotion


def _scores(model: PlateModel, example: Example) -> Scores:
    plate, truth = example.as_corrected()
    # The stored growth map is the experiment's model's, and each model must make its own.
    found = model.segmenter()(replace(plate, growth=None))
    return {
        "colony_dice": pixel_scores(found.colony, truth.colony)["dice"],
        "boundary_f1": dish_boundary_f1(plate, found, truth),
    }
