"""Numbers for the dishes of a picture and the colonies of a dish, and when not to trust them.

Conditions are attached by these numbers, so one that is missed must not shift the others.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.plates.plate import Dish
from swarm_assets.plates.segmentation import Colony

UNSURE_POSITION = "positions unsure"
OTHER_COLONIES = "the sheet names colonies"
UNSURE_COLONY_ORDER = "the colonies lie in no clear rows, so their numbers may not be the sheet's"

# Pictures to either side, in the order given, that a picture is compared with.
_PEERS = 25
_SAME_SIZE = 0.1
_STEEPEST_GRID_RAD = np.radians(25)
# With more gaps than this leaves, dishes are staggered rather than missing.
_LEAST_FILLED = 0.66
# The drop that starts a new row of colonies, in spacings: the rule, a strict and a lax reading.
_ROW_STEPS = (0.4, 0.25, 0.6)
_TALLEST_ROW = 0.75


@dataclass(frozen=True)
class Bed:
    """The dishes of a picture or a series, and the positions that its sheet rows name.

    `names_all` is False if the sheet also has a row for every dish of the file.
    """

    dishes: Sequence[Dish]
    named: Collection[int] = ()
    names_all: bool = True


@dataclass(frozen=True)
class Placing:
    """A position for each dish. Unless they are `sure`, attach no condition by them."""

    positions: tuple[int, ...]
    flag: str | None = None
    sure: bool = True


def number_beds(beds: Sequence[Bed]) -> list[Placing]:
    """Positions by place in the layout, given all the beds of an experiment."""
    return [
        _placing(bed, beds[max(index - _PEERS, 0) : index + _PEERS + 1])
        if bed.dishes
        else Placing(())
        for index, bed in enumerate(beds)
    ]


def _placing(bed: Bed, peers: Sequence[Bed]) -> Placing:
    count, named = len(bed.dishes), set(bed.named)
    positions = _places(bed.dishes)
    if named and bed.names_all and named == set(range(1, count + 1)):
        return Placing(tuple(sorted(positions).index(position) + 1 for position in positions))
    usual = _usual_layout(bed.dishes, peers)
    last = max(_places(usual))
    if len(usual) != count:
        positions = _places_in(usual, bed.dishes)
    if named and bed.names_all and named == set(positions):
        return Placing(positions)

    # A sheet that skips positions leaves dishes out on purpose, and does not count them.
    sheet_counts = bed.names_all and len(named) == max(named, default=-1)
    if sheet_counts or not named <= set(positions):
        doubt = f"the sheet names {_dishes(len(named))}, up to position {max(named)}"
        sure = sheet_counts and last == max(named) >= max(positions)
    elif len(usual) != count:
        doubt, sure = f"pictures of this layout have {_dishes(len(usual))}", count < len(usual)
    else:
        return Placing(positions)
    flag = f"found {_dishes(count)}, but {doubt}"
    return Placing(positions, flag if sure else f"{UNSURE_POSITION}: {flag}", sure)


def _dishes(count: int) -> str:
    return f"{count} dish{'es' * (count != 1)}"


def _usual_layout(dishes: Sequence[Dish], peers: Sequence[Bed]) -> Sequence[Dish]:
    """Among the beds with dishes in the same places, one with the commonest count."""
    if all(len(peer.dishes) in (0, len(dishes)) for peer in peers):
        return dishes
    alike = [dishes] + [
        peer.dishes
        for peer in peers
        if peer.dishes
        and peer.dishes is not dishes
        and len(_same_places(peer.dishes, dishes)) == min(len(peer.dishes), len(dishes))
    ]
    counts = Counter(map(len, alike))
    return max(alike, key=lambda layout: (counts[len(layout)], len(layout)))


def _same_places(layout: Sequence[Dish], dishes: Sequence[Dish]) -> dict[int, int]:
    """For each dish that lies where one of the layout does, that one's index."""
    radius_px = _half_width_px(layout)
    if abs(_half_width_px(dishes) / radius_px - 1) > _SAME_SIZE:
        return {}
    return pair_up(_centres_px(layout), _centres_px(dishes), radius_px)


def pair_up(places: FloatArray, points: FloatArray, reach: float) -> dict[int, int]:
    """For each (x, y) point with a place within reach, that place's index; closest pairs first."""
    distances = np.linalg.norm(points[:, None] - places, axis=2)
    pairs: dict[int, int] = {}
    close = np.argwhere(distances < reach).tolist()
    for point, place in sorted(close, key=lambda pair: distances[pair[0], pair[1]]):
        if point not in pairs and place not in pairs.values():
            pairs[point] = place
    return pairs


def _places_in(layout: Sequence[Dish], dishes: Sequence[Dish]) -> tuple[int, ...]:
    """The layout's positions. A dish that it lacks comes after them all."""
    known, places = _same_places(layout, dishes), _places(layout)
    spare = iter(range(max(places) + 1, max(places) + 1 + len(dishes)))
    return tuple(places[known[i]] if i in known else next(spare) for i in range(len(dishes)))


def _places(dishes: Sequence[Dish]) -> tuple[int, ...]:
    """Positions in reading order, in which a gap in a grid has a number too."""
    if len(dishes) == 1:
        return (1,)
    centres = _centres_px(dishes) / _half_width_px(dishes)
    for points in (_squared_up(centres), centres):
        columns, rows = _lanes(points[:, 0]), _lanes(points[:, 1])
        if columns is not None and rows is not None:
            cells = rows * (columns.max() + 1) + columns + 1
            filled = len(cells) / ((rows.max() + 1) * (columns.max() + 1))
            if len(set(cells)) == len(cells) and filled >= _LEAST_FILLED:
                return tuple(cells.tolist())
    return tuple((np.argsort(_by_rows(centres)) + 1).tolist())


def reading_order(dishes: Sequence[Dish]) -> list[Dish]:
    """Rows from the top, and each row from the left."""
    return [dishes[index] for index in np.argsort(_places(dishes))] if dishes else []


def _by_rows(centres: FloatArray) -> list[int]:
    rows: list[list[int]] = []
    for index in np.argsort(centres[:, 1], kind="stable").tolist():
        if rows and centres[index, 1] - centres[rows[-1][0], 1] < 1:
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: centres[index, 0])]


def _squared_up(centres: FloatArray) -> FloatArray:
    """A grid that was photographed a little askew, turned upright."""
    points = centres @ np.array([1, 1j])
    steps = points[_distances(centres).argmin(axis=1)] - points
    agreement = np.exp(4j * np.angle(steps)).mean()
    turn_rad = np.angle(agreement) / 4
    if len(points) < 3 or abs(agreement) < 0.8 or abs(turn_rad) > _STEEPEST_GRID_RAD:
        return centres
    upright = points * np.exp(-1j * turn_rad)
    return np.column_stack([upright.real, upright.imag])


def _lanes(values: FloatArray) -> IntArray | None:
    """The row or column of each coordinate, in dish radii; None if they fall into no lanes."""
    lanes = _runs(values, 1.0)
    members = [values[lanes == lane] for lane in range(lanes.max() + 1)]
    steps = np.diff([member.mean() for member in members])
    if max(map(np.ptp, members)) > 1 or (steps < 1.7).any():
        return None
    # A step of two pitches passes over a lane in which nothing was found.
    pitches = steps / steps.min(initial=np.inf)
    skips = np.where(np.abs(pitches - pitches.round()) < 0.2, pitches.round(), 1)
    return np.append(0, skips.cumsum()).astype(int)[lanes]


def _runs(values: FloatArray, step: float) -> IntArray:
    """Numbers the groups, from 0 upwards, between which sorted values jump by over `step`."""
    ordered = np.sort(values)
    return np.searchsorted(ordered[1:][np.diff(ordered) > step], values, side="right")


def _distances(points: FloatArray) -> FloatArray:
    """Between each two points; infinite from a point to itself."""
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(apart, np.inf)
    return apart


def _centres_px(dishes: Sequence[Dish]) -> FloatArray:
    return np.array([(dish.x_px, dish.y_px) for dish in dishes], float)


def _half_width_px(dishes: Sequence[Dish]) -> float:
    widths_px = sorted(d.outer_radius_px * (1 if d.is_round else d.aspect) for d in dishes)
    return widths_px[len(widths_px) // 2]


def colony_order(centres: FloatArray) -> tuple[list[int], bool]:
    """Indices of (x, y) centres in reading order, and whether anyone would read them so."""
    if len(centres) < 2:
        return [*range(len(centres))], True
    x, y = centres.T
    spacing = float(np.median(_distances(centres).min(axis=1)))
    rows, *others = (_runs(y, step * spacing) for step in _ROW_STEPS)
    order = np.lexsort((x, rows))
    level = all(np.ptp(y[rows == row]) <= _TALLEST_ROW * spacing for row in set(rows))
    agreed = all(np.array_equal(np.lexsort((x, other)), order) for other in others)
    return order.tolist(), level and agreed


def numbered(colonies: Iterable[Colony]) -> tuple[Colony, ...]:
    """The colonies, numbered from 1 in reading order of their centres."""
    found = list(colonies)
    order, _ = colony_order(np.array([(each.centre.x_px, each.centre.y_px) for each in found]))
    return tuple(replace(found[index], number=place) for place, index in enumerate(order, start=1))


def doubt_about_colonies(
    centres: Mapping[int, tuple[float, float]], named: Collection[int], *, checked: bool = False
) -> str | None:
    """Why colonies, by number, may not be those that a sheet names; None if they are.

    For a series, give its fullest frame. `checked` is whether a person set or accepted the numbers.
    """
    found = set(centres)
    renumbered = checked and found != set(range(1, len(found) + 1))
    if not named or (renumbered and found <= set(named)):
        return None
    if found != set(named):
        listed = ", ".join(map(str, sorted(named)))
        return f"{OTHER_COLONIES} {listed}, but {len(found)} were found"
    _, is_clear = colony_order(np.array([*centres.values()], float))
    return None if is_clear or checked else UNSURE_COLONY_ORDER
