"""Best paths across a polar score image: one row for each angle, moving a few rows at a time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swarm_assets.arrays import FloatArray, IntArray

FORBIDDEN = -1e4


def best_path(
    score: FloatArray, *, max_jump: int, jump_cost: float, end_row: int | None = None
) -> IntArray:
    """The row in each column of `score` that gives the highest sum, less `jump_cost` × jump².

    With `end_row`, the path starts and ends in that row.
    """
    rows, columns = score.shape
    cost = (jump_cost * np.arange(-max_jump, max_jump + 1) ** 2).astype(np.float32)
    padded = np.full((columns, rows + 2 * max_jump), -np.inf, np.float32)
    total = padded[:, max_jump : max_jump + rows]
    total[:] = score.T
    if end_row is not None:
        total[np.ix_([0, -1], np.arange(rows) != end_row)] = -np.inf
    neighbours = sliding_window_view(padded, rows, axis=1)
    cost_by_row = np.repeat(cost[:, None], rows, axis=1)
    options, best = np.empty_like(cost_by_row), np.empty(rows, np.float32)
    for before, here in zip(neighbours[:-1], total[1:], strict=True):
        here += np.maximum.reduce(np.subtract(before, cost_by_row, options), out=best)

    path = [int(total[-1].argmax())]
    for before in padded[-2::-1]:
        row = path[-1]
        path.append(row - max_jump + int((before[row : row + cost.size] - cost).argmax()))
    return np.array(path[::-1])


def best_closed_path(score: FloatArray, *, max_jump: int, jump_cost: float) -> IntArray:
    """As `best_path`, for an image whose left and right edges meet."""
    columns = score.shape[1]
    lead = columns // 12
    wrapped = np.pad(score, ((0, 0), (lead, lead)), mode="wrap")
    path = best_path(wrapped, max_jump=max_jump, jump_cost=jump_cost)[lead:]
    if path[0] == path[columns]:
        return path[:columns]
    # The free path is a spiral, so pin it where it is surest and go round once more.
    along = score[path[:columns], np.arange(columns)]
    start = int(around(along, 2 * lead + 1).argmax())
    turned = score[:, (start + np.arange(columns + 1)) % columns]
    pinned = best_path(turned, max_jump=max_jump, jump_cost=jump_cost, end_row=int(path[start]))
    return np.roll(pinned[:-1], start)


def around(values: FloatArray, width: int) -> FloatArray:
    """A running mean along a closed curve. `width` is odd."""
    return np.convolve(np.pad(values, width // 2, mode="wrap"), np.ones(width) / width, "valid")
