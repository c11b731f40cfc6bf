"""Colonies and boundaries in the scan's own pixels: as PNG masks, and as ImageJ ROI sets."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.pictures import short_name
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.plate import POLAR_ANGLES, Plate
from swarm_assets.plates.scan_shapes import trace_to_lines
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Failure, Pool

# ImageJ puts a pixel's centre at +0.5 in an area selection, and at the whole number in a line.
_AREA_OFFSET_PX = 0.5
_MOVE, _LINE, _CLOSE = 0, 1, 4


def write_shapes(
    folder: DataFolder, experiment: Experiment, place: Path, kind: str, pool: Pool
) -> None:
    """`kind` is masks or rois."""
    by_file = defaultdict(list)
    for plate in list_plates(folder, experiment, pool):
        by_file[plate.file].append(plate)
    work = partial(_write_masks if kind == "masks" else _write_rois, place)
    for plates, outcome in pool.map(work, list(by_file.values()), f"Writing {kind}"):
        if isinstance(outcome, Failure):
            raise UserError(f"{plates[0].file}: its {kind} could not be made: {outcome.reason}")


def colony_in_scan(plate: Plate, segmentation: Segmentation) -> ByteArray:
    """255 on all of the dish's growth and 0 elsewhere, at the size of the scan."""
    mask = _in_scan(plate, (segmentation.colony & plate.agar) * np.uint8(255), cv2.INTER_LINEAR)
    return np.asarray(cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY, mask)[1])


def numbers_in_scan(plate: Plate, segmentation: Segmentation) -> ByteArray:
    """Each colony's number on it."""
    numbers = np.zeros(plate.agar.shape, np.uint8)
    for colony in segmentation.parts:
        numbers[colony.mask & plate.agar] = colony.number
    return _in_scan(plate, numbers, cv2.INTER_NEAREST)


def _in_scan(plate: Plate, view: ByteArray, interpolation: int) -> ByteArray:
    origin, *steps = plate.dish.to_view(np.array([[0, 0], [1, 0], [0, 1]]))
    to_view = np.column_stack([*(step - origin for step in steps), origin])
    size = plate.scan_width_px, plate.scan_height_px
    return np.asarray(
        cv2.warpAffine(view, to_view, size, flags=interpolation | cv2.WARP_INVERSE_MAP)
    )


def boundaries_in_scan(plate: Plate, segmentation: Segmentation) -> ByteArray:
    """255 on lines one pixel wide."""
    mask = np.zeros((plate.scan_height_px, plate.scan_width_px), np.uint8)
    for colony in segmentation.colonies(plate):
        about = colony.alone(plate)[0]
        for radii_px in colony.boundaries_px:
            lines = [np.rint(line).astype(np.int32) for line in trace_to_lines(about, radii_px)]
            cv2.polylines(mask, lines, False, 255)
    return mask


def _label(stored: StoredPlate, plates: list[StoredPlate]) -> str:
    """What tells a plate from the others of its file, with a space after it."""
    frame = f"frame {stored.frame:03} " * any(plate.frame for plate in plates)
    return frame + f"dish {stored.position} " * any(plate.position > 1 for plate in plates)


def _write_masks(place: Path, plates: list[StoredPlate]) -> None:
    for stored in plates:
        plate = stored.plate()
        segmentation = stored.segmentation(plate)
        kinds = {"colony": colony_in_scan, "boundaries": boundaries_in_scan}
        kinds |= {"numbers": numbers_in_scan} if segmentation.parts else {}
        for part, draw in kinds.items():
            name = f"{short_name(stored.file)} {_label(stored, plates)}{part}.png"
            png = cv2.imencode(".png", draw(plate, segmentation))[1]
            write_atomically(place / name, png.tobytes(), durable=False)


def _write_rois(place: Path, plates: list[StoredPlate]) -> None:
    rois = []
    for stored in plates:
        plate = stored.plate()
        for name, roi in plate_rois(plate, stored.segmentation(plate)).items():
            roi.name = _label(stored, plates) + name
            roi.position = (stored.frame + 1) * any(each.frame for each in plates)
            rois.append(roi)
    path = place / f"{short_name(plates[0].file)} RoiSet.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    roiwrite(path, rois, mode="w")


def plate_rois(plate: Plate, segmentation: Segmentation) -> dict[str, ImagejRoi]:
    """`colony` is all of the dish's growth. Those of several colonies start with the number."""
    rois = {"agar": _area(_outlines_px(plate, plate.agar))} | _colony_rois(plate, segmentation)
    if segmentation.parts:
        rois.pop("inoculum", None)
    for colony in segmentation.parts:
        for name, roi in _colony_rois(*colony.alone(plate)).items():
            rois[f"colony {colony.number} {name}".removesuffix(" colony")] = roi
    return rois


def _colony_rois(plate: Plate, segmentation: Segmentation) -> dict[str, ImagejRoi]:
    rois = {}
    if outlines_px := _outlines_px(plate, segmentation.colony & plate.agar):
        rois["colony"] = _area(outlines_px)
    if plate.inoculum.radius_px:
        rois["inoculum"] = _area([plate.points_px(np.full(POLAR_ANGLES, plate.inoculum.radius_px))])
    traced = [radii_px for radii_px in segmentation.boundaries_px if np.isfinite(radii_px).any()]
    for number, radii_px in enumerate(traced, start=1):
        lines_px = trace_to_lines(plate, radii_px)
        for part, line_px in enumerate(lines_px, start=1):
            roi = ImagejRoi.frompoints(line_px)
            roi.roitype = ROI_TYPE.FREELINE
            rois[f"boundary_{number}" + f" part {part}" * (len(lines_px) > 1)] = roi
    return rois


def _outlines_px(plate: Plate, mask: BoolArray) -> list[FloatArray]:
    """Between the pixels inside and outside, so that they enclose the area that was measured."""
    from skimage.measure import find_contours

    contours = find_contours(np.pad(mask, 1), 0.5)
    return [plate.dish.to_scan(contour[:-1, ::-1] - 1) for contour in contours]


def _area(outlines_px: list[FloatArray]) -> ImagejRoi:
    """Several outlines make a composite selection, in which one inside another is a hole."""
    outlines_px = [outline_px + _AREA_OFFSET_PX for outline_px in outlines_px]
    roi = ImagejRoi.frompoints(np.concatenate(outlines_px))
    if len(outlines_px) == 1:
        return roi
    steps = []
    for outline_px in outlines_px:
        kinds = [_MOVE] + [_LINE] * (len(outline_px) - 1)
        steps += [*np.column_stack([kinds, outline_px]).ravel(), _CLOSE]
    return ImagejRoi(
        roitype=ROI_TYPE.RECT,
        left=roi.left,
        top=roi.top,
        right=roi.right,
        bottom=roi.bottom,
        shape_roi_size=len(steps),
        multi_coordinates=np.array(steps, np.float32),
    )
