"""Differences and slopes with their uncertainty. Arrays in, numbers out."""

from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray

CONFIDENCE = 0.95
# With more blocks than this, the residual degrees of freedom are as good as Satterthwaite's.
_MANY_BLOCKS = 200


@dataclass(frozen=True)
class Estimate:
    """`value` lies between `low` and `high` with `CONFIDENCE`; `p` is two-sided.

    Where the data cannot support a test there is the value alone.
    """

    value: float
    low: float | None = None
    high: float | None = None
    df: float | None = None
    p: float | None = None
    effect_size: float | None = None
    effect_symbol: str = ""


def mean_effect(effects: FloatArray) -> Estimate:
    """The one-sample t test, with Cohen's dz. On differences it is the paired test."""
    value = float(effects.mean())
    if np.ptp(effects) <= 1e-10 * np.abs(effects).max():
        return Estimate(value)
    sd, n = float(effects.std(ddof=1)), len(effects)
    return _t_test(value, sd / n**0.5, n - 1, value / sd, "dz")


def difference(
    x: FloatArray, y: FloatArray, blocks: IntArray, *, equal_variances: bool
) -> Estimate:
    """`y` where `x` is 1 less `y` where it is 0, with Hedges' g. See `slope`."""
    fit = slope(x, y, blocks, equal_variances=equal_variances)
    if fit.p is None:
        return fit
    squares = sum(side.var() * len(side) for side in (y[x == 0], y[x == 1]))
    g = fit.value / np.sqrt(squares / (len(y) - 2)) * (1 - 3 / (4 * len(y) - 9))
    return replace(fit, effect_size=float(g), effect_symbol="g")


def slope(x: FloatArray, y: FloatArray, blocks: IntArray, *, equal_variances: bool) -> Estimate:
    """Least-squares slope of `y` on `x` with an intercept for each block, and the partial r.

    Without `equal_variances` the error is HC2 with Satterthwaite's degrees of freedom, which for
    two groups in one block is Welch's test and for one pair in each block the paired test.
    `x` must vary within some block.
    """
    _, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    dx, dy = (v - (np.bincount(blocks, v) / sizes)[blocks] for v in (x, y))
    df: float = len(y) - len(sizes) - 1
    weights = dx / (dx @ dx)
    value = float(weights @ dy)
    residuals = dy - value * dx
    freedom = 1 - 1 / sizes[blocks] - weights * dx
    if df < 1 or np.abs(residuals).max() <= 1e-10 * np.abs(y).max():
        return Estimate(value)
    if equal_variances:
        variance = residuals @ residuals / df / (dx @ dx)
    elif freedom.min() < 1e-9:
        return Estimate(value)
    else:
        variances = residuals**2 / freedom
        variance = weights**2 @ variances
        if len(sizes) <= _MANY_BLOCKS:
            basis = np.column_stack([np.eye(len(sizes))[blocks], dx])
            basis /= np.linalg.norm(basis, axis=0)
            df = _satterthwaite_df(basis, weights**2 / freedom, _group_variances(x, variances))
    if variance <= (1e-10 * np.abs(weights) @ np.abs(y)) ** 2:
        return Estimate(value)
    r = float(dx @ dy / np.sqrt((dx @ dx) * (dy @ dy)))
    return _t_test(value, float(np.sqrt(variance)), df, r, "r")


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def _t_test(value: float, error: float, df: float, effect_size: float, symbol: str) -> Estimate:
    # Student's distribution from here, since scipy.stats takes a second to import.
    from scipy.special import stdtr, stdtrit

    margin = error * float(stdtrit(df, (1 + CONFIDENCE) / 2))
    p = 2 * float(stdtr(df, -abs(value) / error))
    return Estimate(value, value - margin, value + margin, float(df), p, effect_size, symbol)


def _group_variances(x: FloatArray, variances: FloatArray) -> FloatArray:
    """Each of two groups has its own; many doses have too few plates each to tell theirs."""
    levels, level, sizes = np.unique(x, return_inverse=True, return_counts=True)
    return (np.bincount(level, variances) / sizes)[level] if len(levels) == 2 else np.ones(len(x))


def _satterthwaite_df(basis: FloatArray, weights: FloatArray, variances: FloatArray) -> float:
    """For the sum of `weights` × residual², where `basis` spans the model orthonormally.

    The residuals' covariance is kept as a diagonal plus a low-rank part, never as n × n.
    """
    scaled = variances[:, None] * basis
    sides = np.hstack([basis, scaled])
    eye = np.eye(basis.shape[1])
    core = np.block([[basis.T @ scaled, -eye], [-eye, 0 * eye]])
    diagonal = weights * variances
    low_rank = weights * ((sides @ core) * sides).sum(axis=1)
    small = core @ (sides.T @ (weights[:, None] * sides))
    spread = diagonal @ diagonal + 2 * diagonal @ low_rank + (small * small.T).sum()
    return float((diagonal + low_rank).sum() ** 2 / spread)
