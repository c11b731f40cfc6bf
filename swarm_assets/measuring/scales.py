"""Each plate's scale, which it shares with the other dishes of its picture."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.series import Track, steady_diameters_px
from swarm_assets.plates.scale import Scale, Shown


def plate_scales(
    experiment: Experiment, tracks: Iterable[Track], rulers: Mapping[str, float]
) -> dict[str, Scale]:
    """By plate id. `rulers` are pixels a millimetre, by the SHA-256 of the picture."""
    pictures = defaultdict(list)
    for track in tracks:
        for plate, size_px in zip(track, steady_diameters_px(track), strict=True):
            picture = plate.file, plate.frame, plate.tag, rulers.get(plate.sha256)
            pictures[picture].append((plate.plate_id, (plate.dish.vessel, size_px)))
    shown = [
        Shown(file, [vessel for _, vessel in plates], tag, ruler)
        for (file, _, tag, ruler), plates in pictures.items()
    ]
    scales = zip(pictures.values(), experiment.scale_rule.scales(shown), strict=True)
    return {plate_id: scale for plates, scale in scales for plate_id, _ in plates}
