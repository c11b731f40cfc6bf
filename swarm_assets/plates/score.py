"""How well one mask or segmentation agrees with another that is taken as true."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.spatial import KDTree

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

# Half a millimetre on a 92 mm dish.
TOLERANCE_DISH_RADII = 0.5 / 46


def pixel_scores(found: BoolArray, truth: BoolArray) -> dict[str, float]:
    """Accuracy, and the foreground's precision, recall, Dice and IoU. Two empty masks score 1."""
    both, in_found, in_truth = (int(mask.sum()) for mask in (found & truth, found, truth))

    def share(part: int, whole: int) -> float:
        return part / whole if whole else float(in_found == in_truth)

    return {
        "accuracy": float(np.mean(found == truth)),
        "precision": share(both, in_found),
        "recall": share(both, in_truth),
        "dice": share(2 * both, in_found + in_truth),
        "iou": share(both, in_found + in_truth - both),
    }


def boundary_f1(plate: Plate, found_px: FloatArray, truth_px: FloatArray) -> float:
    """F1 of the points of two sets of boundaries, matched within the tolerance."""
    return _f1(plate, _points_px(plate, found_px), _points_px(plate, truth_px))


def dish_boundary_f1(plate: Plate, found: Segmentation, truth: Segmentation) -> float:
    """The same over all of a dish's colonies, each traced about its own centre."""

    def points_px(segmentation: Segmentation) -> FloatArray:
        parts = [_points_px(p.alone(plate)[0], p.boundaries_px) for p in segmentation.parts]
        return np.vstack([_points_px(plate, segmentation.boundaries_px), *parts])

    return _f1(plate, points_px(found), points_px(truth))


def _points_px(plate: Plate, radii_px: FloatArray) -> FloatArray:
    return plate.points_px(radii_px)[np.isfinite(radii_px)]


def _f1(plate: Plate, found: FloatArray, truth: FloatArray) -> float:
    if not (len(found) and len(truth)):
        return float(len(found) == len(truth))
    tolerance_px = TOLERANCE_DISH_RADII * plate.dish.outer_radius_px
    precision = np.mean(KDTree(truth).query(found)[0] <= tolerance_px)
    recall = np.mean(KDTree(found).query(truth)[0] <= tolerance_px)
    return float(2 * precision * recall / max(precision + recall, 1e-9))


def mean_scores(scores: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The mean of each score over the plates that have it."""
    columns: dict[str, list[float]] = {}
    for plate_scores in scores:
        for name, value in plate_scores.items():
            columns.setdefault(name, []).append(value)
    return {name: float(np.mean(values)) for name, values in columns.items()}
