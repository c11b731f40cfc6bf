import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from swarm_assets.compare import estimates


def with_summary(n, mean, sd):
    return mean + sd * stats.zscore(np.arange(n), ddof=1)


def difference(a, b, **options):
    x = np.repeat([0.0, 1], [len(a), len(b)])
    return estimates.difference(x, np.r_[a, b], np.zeros(len(x), int), **options)


def test_students_test_gives_the_p_value_of_doshi_2022():
    # The paper prints 4.53e-19, from unrounded areas; its rounded summaries give 4.7e-19.
    cold, warm = with_summary(10, 14.4, 1.98), with_summary(9, 44.1, 0.23)
    found = difference(cold, warm, equal_variances=True)
    assert (found.value, found.df) == pytest.approx((29.7, 17))
    assert found.p / 4.7e-19 == pytest.approx(1, rel=0.02)
    assert found.p / 4.53e-19 == pytest.approx(1, rel=0.05)


def test_interval_and_effect_size_match_a_sum_by_hand():
    found = difference(np.array([1.0, 2, 3]), np.array([4.0, 5, 6]), equal_variances=False)
    assert (found.low, found.high) == pytest.approx((0.733, 5.267), abs=1e-3)
    assert found.effect_size == pytest.approx(3 * 0.8)


@pytest.mark.parametrize("equal_variances", [True, False])
def test_slope_of_two_groups_in_one_block_is_the_t_test(equal_variances):
    rng = np.random.default_rng(0)
    a, b = rng.normal(5, 1, 4), rng.normal(7, 4, 7)
    x, blocks = np.repeat([0.0, 1], [4, 7]), np.zeros(11, int)
    found = estimates.slope(x, np.r_[a, b], blocks, equal_variances=equal_variances)
    known = stats.ttest_ind(b, a, equal_var=equal_variances)
    assert (found.p, found.df, found.low) == pytest.approx(
        (known.pvalue, known.df, known.confidence_interval().low)
    )


def test_slope_with_one_pair_in_each_block_is_the_paired_test():
    a, b = np.random.default_rng(1).normal(size=(2, 5))
    x, blocks = np.repeat([0.0, 1], 5), np.tile(np.arange(5), 2)
    found = estimates.slope(x, np.r_[a, b], blocks, equal_variances=False)
    assert (found.p, found.df) == pytest.approx((stats.ttest_rel(b, a).pvalue, 4))


@pytest.mark.parametrize(("equal_variances", "errors"), [(True, "nonrobust"), (False, "HC2")])
def test_blocked_slope_agrees_with_statsmodels(equal_variances, errors):
    rng = np.random.default_rng(2)
    x, blocks = rng.choice([0.0, 10, 50], 25), rng.integers(3, size=25)
    y = 30 + 8 * blocks - 0.2 * x + rng.normal(0, 1 + x / 20)
    known = sm.OLS(y, np.column_stack([x, np.eye(3)[blocks]])).fit(cov_type=errors)
    found = estimates.slope(x, y, blocks, equal_variances=equal_variances)
    error = (found.high - found.value) / stats.t.ppf(0.975, found.df)
    assert (found.value, error) == pytest.approx((known.params[0], known.bse[0]))


def test_blocked_welch_keeps_its_error_rate_where_student_does_not():
    rng = np.random.default_rng(3)
    x, blocks = np.tile([0.0] * 6 + [1.0] * 3, 2), np.repeat([0, 1], 9)
    no_effect = 10 * blocks + rng.normal(0, 1 + 5 * x, (1500, 18))
    welch, student = (
        np.mean([estimates.slope(x, y, blocks, equal_variances=equal).p < 0.05 for y in no_effect])
        for equal in (False, True)
    )
    assert 0.025 < welch < 0.075
    assert student > 0.12


def test_holm_agrees_with_statsmodels():
    p_values = [0.04, 0.001, 0.6, 0.03, 0.03, 0.5]
    assert estimates.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_data_that_cannot_support_a_test_give_no_p():
    same, one = np.full(3, 0.1), np.array([1.0])
    assert difference(same, same + 1, equal_variances=False).p is None
    assert difference(one, np.arange(3.0), equal_variances=False) == estimates.Estimate(
        pytest.approx(0)
    )
    assert estimates.mean_effect(same) == estimates.Estimate(pytest.approx(0.1))
    assert difference(same, np.arange(3.0), equal_variances=False).df == pytest.approx(2)
