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
    plate = Plate(
        dish=dish,
        inoculum=inoculum or Inoculum(dish.agar_x_px, dish.agar_y_px, 0.0),
        grey=to_grey(colour),
        colour=colour,
        scan_width_px=rgb.shape[1],
        scan_height_px=rgb.shape[0],
    )
    if inoculum is not None:
        return plate
    return replace(plate, inoculum=find_inoculum(plate.grey, plate.agar, dish))
