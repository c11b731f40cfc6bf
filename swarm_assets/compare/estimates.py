"""Differences and slopes with their uncertainty. Arrays in, numbers out.

Each function returns None where the data cannot support a test. SciPy's statistics take a second
to import, so that is put off until there is something to test.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarm_assets.arrays import FloatArray, IntArray

CONFIDENCE = 0.95
# With more blocks than this, the residual degrees of freedom are as good as Satterthwaite's.
_MANY_BLOCKS = 200


@dataclass(frozen=True)
class Estimate:
    """`value` lies between `low` and `high` with `CONFIDENCE`; `p` is two-sided."""

    value: float
    low: float
    high: float
    df: float
    p: float
    effect_size: float


def difference(a: FloatArray, b: FloatArray, *, equal_variances: bool) -> Estimate | None:
    """Mean of `b` less mean of `a`, by Student's or Welch's test, with Hedges' g."""
    from scipy import stats

    if min(len(a), len(b)) < 2 or not (_varies(a) or _varies(b)):
        return None
    with warnings.catch_warnings():
        # One group may be constant, as when every plate has four rings.
        warnings.filterwarnings("ignore", "Precision loss", RuntimeWarning)
        result = stats.ttest_ind(b, a, equal_var=equal_variances)
    value = float(b.mean() - a.mean())
    return _from_scipy(result, value, hedges_g(value, a, b))


def paired_difference(a: FloatArray, b: FloatArray) -> Estimate | None:
    """Mean of `b - a` by the paired t test, with Cohen's dz."""
    from scipy import stats

    if len(a) < 2 or not _varies(b - a):
        return None
    value = float((b - a).mean())
    return _from_scipy(stats.ttest_rel(b, a), value, value / float((b - a).std(ddof=1)))


def slope(
    x: FloatArray, y: FloatArray, blocks: IntArray, *, equal_variances: bool
) -> Estimate | None:
    """Least-squares slope of `y` on `x` with an intercept for each block, and the partial r.

    Without `equal_variances` the error is HC2 with Satterthwaite's degrees of freedom, which for
    two groups in one block is Welch's test and for one pair in each block the paired test.
    """
    from scipy import stats

    _, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    dx, dy = (v - (np.bincount(blocks, v) / sizes)[blocks] for v in (x, y))
    df: float = len(y) - len(sizes) - 1
    if df < 1 or not _varies(dx):
        return None
    weights = dx / (dx @ dx)
    value = weights @ dy
    residuals = dy - value * dx
    freedom = 1 - 1 / sizes[blocks] - weights * dx
    if np.abs(residuals).max() <= 1e-10 * np.abs(y).max():
        return None
    if equal_variances:
        variance = residuals @ residuals / df / (dx @ dx)
    elif freedom.min() < 1e-9:
        return None
    else:
        variances = residuals**2 / freedom
        variance = weights**2 @ variances
        if len(sizes) <= _MANY_BLOCKS:
            basis = np.column_stack([np.eye(len(sizes))[blocks], dx])
            basis /= np.linalg.norm(basis, axis=0)
            df = _satterthwaite_df(basis, weights**2 / freedom, _group_variances(x, variances))
    low, high = stats.t.interval(CONFIDENCE, df, value, np.sqrt(variance))
    p = 2 * stats.t.sf(abs(value) / np.sqrt(variance), df)
    return Estimate(*map(float, (value, low, high, df, p, np.corrcoef(dx, dy)[0, 1])))


def hedges_g(value: float, a: FloatArray, b: FloatArray) -> float:
    """A difference in pooled standard deviations, less its small-sample bias."""
    return value / _pooled_sd(a, b) * (1 - 3 / (4 * (len(a) + len(b)) - 9))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def _varies(values: FloatArray) -> bool:
    return bool(np.ptp(values) > 1e-10 * np.abs(values).max())


def _pooled_sd(a: FloatArray, b: FloatArray) -> float:
    return float(np.sqrt((len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b) - 2)))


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


def _from_scipy(result: Any, value: float, effect_size: float) -> Estimate:
    low, high = result.confidence_interval(CONFIDENCE)
    return Estimate(*map(float, (value, low, high, result.df, result.pvalue, effect_size)))
