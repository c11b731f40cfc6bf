"""Ring widths from ring boundaries, at every angle and by the paper's omitted-columns rule."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.quantities import Quantity, Unit

# A scratch or a pen stroke may hide this much of a ring that does go all the way round.
COMPLETE_SHARE = 0.95


@dataclass(frozen=True)
class Ring:
    """The band between two neighbouring lines. Ring 1 starts at the inoculum spot's edge.

    A width is None where there is no angle to take it at.
    """

    ring: Annotated[int, Quantity("Ring number, from 1 next to the inoculum spot")]
    mean_width_px: Annotated[float | None, Quantity("Mean width over the angles used", Unit.LENGTH)]
    sd_width_px: Annotated[float | None, Quantity("Standard deviation of that width", Unit.LENGTH)]
    mean_radius_px: Annotated[float, Quantity("Mean radius of the outer boundary", Unit.LENGTH)]
    angles_used: Annotated[int, Quantity("Degrees, of 360, at which both boundaries exist")]
    complete: Annotated[bool, Quantity("Whether it goes all the way round without meeting the rim")]
    paper_mean_width_px: Annotated[
        float | None, Quantity("Mean width at the angles that the paper's rule keeps", Unit.LENGTH)
    ]
    paper_sd_width_px: Annotated[
        float | None, Quantity("Standard deviation of the width at those angles", Unit.LENGTH)
    ]


def mean_of_found(values: FloatArray) -> float | None:
    found = values[~np.isnan(values)]
    return float(found.mean()) if found.size else None


def _sd_of_found(values: FloatArray) -> float | None:
    found = values[~np.isnan(values)]
    return float(found.std(ddof=1)) if found.size > 1 else None


def degrees_found(values: FloatArray, span_deg: float = 360) -> int:
    """How many degrees of `span_deg` have a value."""
    return int(np.ceil(span_deg * np.count_nonzero(~np.isnan(values)) / values.size))


def usual_columns(lines_px: FloatArray) -> tuple[int, BoolArray]:
    """The commonest number of lines at an angle (the larger, in a tie), and the angles with it.

    `lines_px` is (line, angle): the inoculum's edge and then the boundaries, NaN in gaps.
    """
    counts = (~np.isnan(lines_px)).sum(axis=0)
    votes = np.bincount(counts)
    usual = int(np.flatnonzero(votes == votes.max())[-1])
    return usual, counts == usual


def measure_rings(lines_px: FloatArray, rim_px: FloatArray) -> tuple[Ring, ...]:
    """One ring for each line after the first. A line at or beyond `rim_px` is on the rim."""
    _, columns = usual_columns(lines_px)
    # The paper numbers the lines within each column, so gaps close up. NaN sorts last.
    paper_widths_px = np.diff(np.sort(lines_px[:, columns], axis=0), axis=0)
    rings = []
    for index, widths_px in enumerate(np.diff(lines_px, axis=0)):
        outer_px = lines_px[index + 1]
        on_rim = outer_px >= rim_px
        whole_way_round = np.mean(~np.isnan(widths_px)) >= COMPLETE_SHARE
        stops_at_rim = _gap_opens_at_rim(outer_px, rim_px)
        rings.append(
            Ring(
                ring=index + 1,
                mean_width_px=mean_of_found(widths_px),
                sd_width_px=_sd_of_found(widths_px),
                mean_radius_px=float(np.nanmean(outer_px)),
                angles_used=degrees_found(widths_px),
                complete=bool(whole_way_round and not on_rim.any() and not stops_at_rim),
                paper_mean_width_px=mean_of_found(paper_widths_px[index]),
                paper_sd_width_px=_sd_of_found(paper_widths_px[index]),
            )
        )
    return tuple(rings)


def _gap_opens_at_rim(line_px: FloatArray, rim_px: FloatArray) -> bool:
    """Segmenters end a line a little short of the rim, so a gap there is the rim's doing."""
    gap = np.isnan(line_px)
    beside_gap = np.roll(gap, 1) | np.roll(gap, -1)
    return bool((beside_gap & (line_px >= 0.96 * rim_px)).any())
