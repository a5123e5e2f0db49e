import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import comove as cm
from comove.sklearn import Factors

RETURNS = cm.simulate_market(40, 600).prices.pct_change().iloc[1:]


@parametrize_with_checks([Factors()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_later_days_are_the_models_own():
    returns = RETURNS.assign(CASH=0.0)
    returns.iloc[550, 3] = np.nan
    estimator = Factors().set_output(transform="pandas").fit(returns[:500])
    model = cm.factors(RETURNS[:500]).update(returns[500:], given="simple")
    expected = model.returns[500:].rename_axis(columns=None)
    pd.testing.assert_frame_equal(
        estimator.transform(returns[500:]), expected, check_column_type=False
    )
    assert (estimator.components_[:, -1] == 0).all()
    np.testing.assert_allclose(
        estimator.inverse_transform(expected)[:, :-1], expected @ model.exposures.T
    )


def test_numbered_columns_are_checked():
    numbered = RETURNS.set_axis(range(7200, 7240), axis=1)
    with pytest.raises(ValueError, match="same order"):
        Factors().fit(numbered).transform(numbered.iloc[:, ::-1])
