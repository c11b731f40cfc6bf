"""From a picture to its plates, each with its dish, inoculum and view."""

from dataclasses import replace

from swarm_assets.arrays import ByteArray
from swarm_assets.plates.dish import find_dishes
from swarm_assets.plates.inoculum import find_inoculum
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.resample import square_about, to_grey


def find_plates(rgb: ByteArray) -> list[Plate]:
    """Every plate in a (height, width, 3) uint8 picture, in reading order; none without a dish."""
    return [cut_plate(rgb, dish) for dish in find_dishes(rgb)]


def cut_plate(rgb: ByteArray, dish: Dish, inoculum: Inoculum | None = None) -> Plate:
    """The plate in a known dish. Its inoculum is looked for unless one is given."""
    colour = square_about(rgb, dish.centre_px, dish.px_per_view_pixel, VIEW_SIZE, dish.slant)
    plate = plate_from_view(colour, dish, (rgb.shape[1], rgb.shape[0]))
    return replace(plate, inoculum=inoculum or find_inoculum(plate.grey, plate.agar, dish))


def plate_from_view(colour: ByteArray, dish: Dish, scan_size_px: tuple[int, int]) -> Plate:
    """About the middle of its agar, for want of an inoculum."""
    middle = Inoculum(dish.agar_x_px, dish.agar_y_px, 0.0)
    return Plate(dish, middle, to_grey(colour), colour, *scan_size_px)
