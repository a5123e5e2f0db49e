import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import exceptions
from sklearn.datasets import load_digits
from sklearn.decomposition import FastICA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import comove as cm
from comove.sklearn import JADE, FeatureGroups, Infomax

MARKET = cm.simulate_market(n_stocks=40, n_days=600, seed=1)
RETURNS = np.log(MARKET.prices).diff().iloc[1:]
both = pytest.mark.parametrize("cls", [JADE, Infomax])


@pytest.fixture
def mixed():
    time = np.linspace(0, 60, 3000)
    sources = np.c_[np.sin(2 * time), np.sign(np.sin(3.1 * time)), time * 1.7 % 1]
    return sources, sources @ np.array([[1, 1, 1], [0.5, 2, 1], [1.5, 1, 2]]).T + 10


@pytest.mark.parametrize(
    "estimator", [JADE(), JADE(2, solver="lbfgs"), Infomax(), FeatureGroups()], ids=repr
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_check_estimator(estimator):
    estimator_checks.check_estimator(estimator)
    for check in (
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_set_output_transform_polars,
    ):
        check(type(estimator).__name__, estimator)


@pytest.mark.parametrize(("cls", "function"), [(JADE, cm.jade), (Infomax, cm.infomax)])
def test_the_estimator_equals_the_function(cls, function):
    estimator, fit = cls(6).fit(RETURNS), function(RETURNS, 6)
    np.testing.assert_array_equal(estimator.components_, fit.unmixing)
    np.testing.assert_array_equal(estimator.mixing_, fit.mixing)
    np.testing.assert_allclose(estimator.transform(RETURNS), fit.sources, atol=1e-10)
    assert estimator.n_iter_ == fit.n_iter
    assert cls is Infomax or estimator.contrast_ == fit.contrast


@both
@pytest.mark.parametrize("whiten", ["unit-variance", "arbitrary-variance"])
def test_code_written_for_fastica_runs(cls, mixed, whiten):
    sources, x = mixed
    theirs, ours = (each(n_components=3, whiten=whiten, random_state=0) for each in (FastICA, cls))
    theirs.fit(x)
    found = ours.fit_transform(x)
    assert (abs(np.corrcoef(sources.T, found.T)[:3, 3:]).max(axis=1) > 0.99).all()
    np.testing.assert_allclose(found @ ours.mixing_.T + ours.mean_, x)
    np.testing.assert_allclose(ours.inverse_transform(ours.transform(x, copy=False)), x)
    np.testing.assert_allclose(ours.mean_, theirs.mean_)
    np.testing.assert_allclose(ours.whitening_, theirs.whitening_, atol=1e-12)
    np.testing.assert_allclose(ours.mixing_, np.linalg.pinv(ours.components_))


@both
def test_fewer_components_of_scaled_features_match_fastica(cls):
    x = StandardScaler().fit_transform(RETURNS)
    ours, theirs = cls(5).fit(x), FastICA(5, random_state=0).fit(x)
    np.testing.assert_allclose(ours.whitening_, theirs.whitening_, atol=1e-10)
    np.testing.assert_allclose(ours.mixing_, np.linalg.pinv(ours.components_), atol=1e-10)
    rebuilt = (each.inverse_transform(each.transform(x)) for each in (ours, theirs))
    np.testing.assert_allclose(*rebuilt, atol=1e-8)


def test_mixing_rebuilds_unscaled_features_better_than_the_pseudo_inverse():
    estimator = JADE(5).fit(RETURNS)
    sources, centred = estimator.transform(RETURNS), RETURNS.to_numpy() - estimator.mean_
    np.testing.assert_allclose(estimator.mixing_.T, np.linalg.lstsq(sources, centred)[0])
    assert not np.allclose(estimator.mixing_, np.linalg.pinv(estimator.components_), 1e-2)


@both
@pytest.mark.parametrize("category", [exceptions.ConvergenceWarning, cm.ConvergenceWarning])
def test_either_librarys_filter_catches_the_warning(cls, category):
    with pytest.warns(category, match="did not converge"):
        cls(9, max_iter=1).fit(RETURNS)
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", category)
        assert not cls(9, max_iter=1).fit(RETURNS).converged_


def test_signals_that_look_like_prices_are_taken():
    assert JADE(3).fit_transform(MARKET.prices).shape == (600, 3)
    assert FeatureGroups().fit(MARKET.prices).n_groups_ > 1


@both
def test_constant_features_get_no_weight(cls):
    x = load_digits().data[:400]
    constant = np.ptp(x, axis=0) == 0
    estimator = cls(7).fit(x)
    assert constant.any()
    assert not estimator.components_[:, constant].any()
    np.testing.assert_allclose(estimator.transform(x), cls(7).fit_transform(x[:, ~constant]))
    assert (FeatureGroups().fit(x).labels_[constant] == -1).all()


def test_more_components_than_the_rank_warns(mixed):
    with pytest.warns(UserWarning, match="3 were kept"):
        assert JADE(5).fit_transform(mixed[1]).shape == (3000, 3)


def test_pipeline_with_pandas_output_and_a_search():
    pipeline = make_pipeline(StandardScaler(), JADE(4)).set_output(transform="pandas")
    sources = pipeline.fit_transform(RETURNS)
    assert list(sources.columns) == ["jade0", "jade1", "jade2", "jade3"]
    assert sources.index.equals(RETURNS.index)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(pipeline)).transform(RETURNS), sources)

    search = GridSearchCV(make_pipeline(JADE(), LinearRegression()), {"jade__n_components": [1, 6]})
    search.fit(RETURNS.iloc[:, 1:], RETURNS.iloc[:, 0])
    assert search.best_params_ == {"jade__n_components": 6}


@pytest.mark.parametrize("estimator", [JADE(3), FeatureGroups()], ids=repr)
def test_numeric_tickers_in_another_order_are_refused(estimator):
    frame = RETURNS.set_axis(range(7200, 7240), axis=1)
    estimator.fit(frame).transform(frame)
    with pytest.raises(ValueError, match="same order"):
        estimator.transform(frame.iloc[:, ::-1])


def test_feature_groups_are_the_networks_and_pool_to_their_means():
    estimator = FeatureGroups().fit(RETURNS)
    np.testing.assert_array_equal(estimator.labels_, cm.network(RETURNS).groups)
    assert adjusted_rand_score(estimator.labels_, MARKET.sectors) > 0.9
    pooled = estimator.transform(RETURNS)
    np.testing.assert_allclose(pooled, RETURNS.T.groupby(estimator.labels_).mean().T, atol=1e-15)
    np.testing.assert_array_equal(estimator.inverse_transform(pooled), pooled[:, estimator.labels_])


def test_an_unassociated_feature_passes_through():
    x = RETURNS.assign(flat=1.0)
    np.testing.assert_array_equal(FeatureGroups().fit_transform(x)[:, -1], 1)
