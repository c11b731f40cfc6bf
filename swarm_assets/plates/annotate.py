"""The two automatic annotators of Doshi et al., which label plates for the first training cycle."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage
from skimage import feature, filters, morphology

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.decode import decode
from swarm_assets.plates.paper_inputs import (
    PAPER_SIZE,
    equalised,
    polar_mask,
    resized,
    rimless,
    ring_input,
)
from swarm_assets.plates.plate import POLAR_ROWS, Plate
from swarm_assets.plates.segmentation import Segmentation

DISAGREEMENT_FLAG = "the two automatic colony masks disagree"
SIMILAR_AREA_RATIO = 0.85
CANNY_SIGMA = 1.9
CANNY_THRESHOLDS = (0.06, 0.15)

# Half the paper's polar size still samples the view more finely than its own pixels.
_COLONY_SIZE = 500
_GABOR_WAVELENGTHS = (4, 8, 16)
_GABOR_DIRECTIONS = 4
_SPECK_SHARE = 0.2
_SHORTEST_EDGE_PIXELS = 40
_RIM_MARGIN_PIXELS = 10
_SPOT_MARGIN = 1.4
_LEAST_OUTWARD_SHARE = 0.2
_PINHOLE = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Annotation:
    """Two opinions of the colony, as view masks, and the ring skeleton, as a 1000² polar mask."""

    colony: BoolArray
    gabor_colony: BoolArray
    rings: BoolArray

    @property
    def flags(self) -> tuple[str, ...]:
        """Where the two areas are not similar, the paper has a person pick."""
        smaller, larger = sorted([self.colony.sum(), self.gabor_colony.sum()])
        return (DISAGREEMENT_FLAG,) if smaller < SIMILAR_AREA_RATIO * larger else ()


def annotate(plate: Plate) -> Annotation:
    return Annotation(*colony_masks(plate), ring_skeleton(plate))


def segment(plate: Plate) -> Segmentation:
    """The annotators used as a segmenter, to compare them with the others."""
    annotation = annotate(plate)
    found = from_masks(plate, polar_mask(plate, annotation.colony), annotation.rings)
    return replace(found, flags=annotation.flags)


def from_masks(plate: Plate, colony: Array, skeleton: BoolArray) -> Segmentation:
    """The paper's two polar masks, of any size, as a segmentation."""
    lines = resized(skeleton.astype(np.float32), PAPER_SIZE) > 0
    thick = cv2.dilate(lines.astype(np.float32), np.ones((7, 3), np.uint8))
    return decode(
        plate, colony.astype(np.float32), np.asarray(cv2.GaussianBlur(thick, (0, 0), 2), np.float32)
    )


def colony_masks(plate: Plate) -> tuple[BoolArray, BoolArray]:
    """The colony by brightness and entropy, then by Gabor texture, as view masks."""
    agar = polar_mask(plate, plate.agar, _COLONY_SIZE)
    grey, flat = rimless(plate, _COLONY_SIZE), equalised(plate, _COLONY_SIZE)
    smooth = cv2.blur(cv2.medianBlur(cv2.GaussianBlur(grey, (0, 0), 1), 5), (5, 5))
    entropy = filters.rank.entropy(grey, np.ones((9, 9), bool))
    shade = _unit_range(smooth, agar) + _unit_range(flat, agar) / 2
    # The paper's colonies are darker than their agar; on a black lid they are lighter.
    if np.median(shade[: _COLONY_SIZE // 5]) < np.median(shade[agar]):
        shade = -shade
    first = shade + _unit_range(entropy, agar)
    return _colony(plate, first, agar), _colony(plate, _gabor_energy(grey), agar)


def ring_skeleton(plate: Plate) -> BoolArray:
    """Canny edges of the ring input, joined and thinned to lines one pixel wide."""
    image = ring_input(plate).astype(np.float32)
    margin = np.ones((2 * _RIM_MARGIN_PIXELS + 1,) * 2, np.uint8)
    inside = cv2.erode(polar_mask(plate, plate.agar).view(np.uint8), margin).view(bool)
    smooth = ndimage.gaussian_filter(image, CANNY_SIGMA)
    outward = ndimage.sobel(smooth, 0)
    gradient = np.hypot(outward, ndimage.sobel(smooth, 1))
    low, high = np.multiply(CANNY_THRESHOLDS, gradient[inside].max(initial=1))
    edges = feature.canny(image, CANNY_SIGMA, low, high, mode="reflect") & inside
    # The inoculum spot's edge is not a ring boundary.
    reach_px = plate.px_per_row * (POLAR_ROWS - 1)
    edges[: int(_SPOT_MARGIN * plate.inoculum.radius_px / reach_px * PAPER_SIZE)] = False
    # Canny finds both sides of a dense band, and streaks. The boundary is the steeper side.
    edges &= outward * np.sign(np.sum(outward[edges] ** 3)) > _LEAST_OUTWARD_SHARE * gradient
    joined = ndimage.binary_dilation(edges, np.ones((5, 5), bool))
    # A pinhole would become a loop in the skeleton.
    joined |= ndimage.binary_hit_or_miss(joined, _PINHOLE, np.pad([[1]], 1))
    skeleton = morphology.skeletonize(joined)
    return morphology.remove_small_objects(skeleton, max_size=_SHORTEST_EDGE_PIXELS, connectivity=2)


def _gabor_energy(grey: Array) -> FloatArray:
    image = grey.astype(np.float32)
    energy = np.zeros_like(image)
    for wavelength in _GABOR_WAVELENGTHS:
        for direction in np.arange(_GABOR_DIRECTIONS) * np.pi / _GABOR_DIRECTIONS:
            kernel = filters.gabor_kernel(1 / wavelength, direction)
            parts = [cv2.filter2D(image, -1, k - k.mean()) for k in (kernel.real, kernel.imag)]
            energy += np.hypot(*parts)
    return np.log(cv2.GaussianBlur(energy, (0, 0), 5) + 0.1)


def _unit_range(image: Array, agar: BoolArray) -> FloatArray:
    low, high = np.percentile(image[agar], [1, 99])
    return np.clip((image - low) / max(high - low, 1e-6), 0, 1)


def _colony(plate: Plate, evidence: FloatArray, agar: BoolArray) -> BoolArray:
    """Otsu's threshold, with holes filled and specks dropped. In the view there is no seam."""
    polar = (evidence > filters.threshold_otsu(evidence[agar])) & agar
    view = ndimage.binary_fill_holes(plate.roll(polar.astype(np.float32)) >= 0.5) & plate.agar
    pieces, _ = ndimage.label(view)
    sizes = np.bincount(pieces[view], minlength=1)
    return view & (sizes[pieces] >= _SPECK_SHARE * sizes.max())
