"""A new model becomes the default by beating the present one on held-out corrected plates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from swarm_assets.plates.score import boundary_f1, mean_scores, pixel_scores
from swarm_assets.store.plate_models import TASK, PlateModel, find_plate_model
from swarm_assets.store.registry import Registry
from swarm_assets.store.training.examples import Example, corrected_parts

LEAST_PLATES = 2
LEAST_GAIN = 0.001
MOST_LOSS = 0.02


@dataclass(frozen=True)
class Contest:
    """The scores of the default (`before`) and of the new model (`after`) on the same plates."""

    model: str
    compared_with: str
    held_out_plates: int
    before: dict[str, float] = field(default_factory=dict)
    after: dict[str, float] = field(default_factory=dict)

    @property
    def promoted(self) -> bool:
        """Better on average, and not much worse on either score."""
        gains = [self.after[name] - self.before[name] for name in self.before]
        return (
            self.held_out_plates >= LEAST_PLATES
            and sum(gains) / len(gains) >= LEAST_GAIN
            and min(gains) >= -MOST_LOSS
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
        return f"{self.model} did not beat {against}, so the default is unchanged."


def challenge_default(registry: Registry, label: str, held_out: Sequence[Example]) -> Contest:
    """Score both models on those of `held_out` that are corrected, and promote a winner."""
    default, challenger = find_plate_model(registry.root), find_plate_model(registry.root, label)
    corrected = [example for example in held_out if corrected_parts(example.stored)]
    contest = Contest(
        challenger.name,
        default.name,
        len({example.physical_plate for example in corrected}),
        _scores(default, corrected),
        _scores(challenger, corrected),
    )
    if contest.promoted:
        registry.promote(TASK, challenger.name)
    return contest


def _scores(model: PlateModel, examples: Sequence[Example]) -> dict[str, float]:
    def score(example: Example) -> dict[str, float]:
        plate, truth = example.as_corrected()
        found = model.segmenter()(plate)
        return {
            "colony_dice": pixel_scores(found.colony, truth.colony)["dice"],
            "boundary_f1": boundary_f1(plate, found.boundaries_px, truth.boundaries_px),
        }

    return mean_scores(map(score, examples))
