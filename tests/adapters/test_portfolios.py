import numpy as np
import pandas as pd
import pytest
from pypfopt import EfficientFrontier, risk_models
from skfolio import optimization
from skfolio.distance import (
    DistanceCorrelation,
    MutualInformation,
    PearsonDistance,
    SpearmanDistance,
)
from skfolio.model_selection import WalkForward, cross_val_predict, online_predict
from skfolio.moments import EWMu
from skfolio.prior import EmpiricalPrior
from sklearn.metrics import adjusted_rand_score

import comove as cm
from comove.graph.shrinkage import shrunk_covariance
from comove.skfolio import FactorCovariance, NetworkClustering, ShrinkageCovariance

MARKET = cm.simulate_market(n_stocks=30, n_days=500, seed=2)
# The columns are not in order of name, so that a matrix sorted by ticker would be caught.
RETURNS = MARKET.prices.pct_change().iloc[1:].sample(frac=1, axis=1, random_state=0)
COVARIANCES = [
    (FactorCovariance(), lambda r: cm.factors(r).covariance()),
    (FactorCovariance(n_factors=3, horizon=1), lambda r: cm.factors(r, 3).covariance(1)),
    (FactorCovariance(5), lambda r: cm.jade(r, 5).covariance()),
    (FactorCovariance(8, n_factors=3), lambda r: cm.jade(r, 8).covariance(3)),
    (ShrinkageCovariance(), shrunk_covariance),
    (ShrinkageCovariance("schaefer_strimmer"), lambda r: shrunk_covariance(r, "schaefer_strimmer")),
]


def least_variance(covariance):
    weights = np.linalg.solve(covariance, np.ones(len(covariance)))
    return weights / weights.sum()


@pytest.mark.parametrize(("estimator", "direct"), COVARIANCES)
@pytest.mark.parametrize("days", [499, 25])
def test_skfolio_optimises_with_the_covariance(estimator, direct, days):
    returns = RETURNS.iloc[:days]
    prior = EmpiricalPrior(covariance_estimator=estimator)
    model = optimization.MeanRisk(prior_estimator=prior, min_weights=-5, max_weights=5).fit(returns)
    np.testing.assert_allclose(model.weights_, least_variance(direct(returns)), atol=1e-3)


@pytest.mark.parametrize("direct", [direct for _, direct in COVARIANCES])
def test_covariances_are_positive_definite_and_in_the_callers_order(direct):
    covariance = direct(RETURNS.iloc[:25])
    assert covariance.index.equals(RETURNS.columns)
    assert covariance.columns.equals(RETURNS.columns)
    assert np.linalg.eigvalsh(covariance).min() > 0
    by_name = direct(RETURNS.iloc[:25].sort_index(axis=1))
    pd.testing.assert_frame_equal(by_name.loc[RETURNS.columns, RETURNS.columns], covariance)


def test_a_covariance_scores_new_days_and_names_a_constant_asset():
    assert np.isfinite(FactorCovariance(5).fit(RETURNS[:300]).score(RETURNS[300:]))
    with pytest.raises(ValueError, match="'CASH' is constant"):
        ShrinkageCovariance().fit(RETURNS.assign(CASH=0.0))


def test_nested_clusters_are_the_networks_groups():
    model = optimization.NestedClustersOptimization(
        distance_estimator=SpearmanDistance(), clustering_estimator=NetworkClustering(), cv="ignore"
    ).fit(RETURNS)
    assert adjusted_rand_score(model.clustering_estimator_.labels_, cm.network(RETURNS).groups) == 1
    assert model.weights_.sum() == pytest.approx(1)


def test_an_unassociated_asset_joins_its_nearest_group():
    options = {"method": "truncated", "rank": 3, "quantile": 0.95}
    groups = cm.network(matrix=RETURNS.corr(), **options).groups.to_numpy()
    distance = PearsonDistance().fit(RETURNS).distance_
    labels = NetworkClustering(**options).fit(distance).labels_
    assert (groups == -1).sum() > 1
    for asset, group in enumerate(groups):
        means = [distance[asset, groups == each].mean() for each in range(groups.max() + 1)]
        assert labels[asset] == (np.argmin(means) if group == -1 else group)


@pytest.mark.filterwarnings("error::comove.DataWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "distance",
    [
        SpearmanDistance(),
        PearsonDistance(absolute=True),
        PearsonDistance(power=2),
        DistanceCorrelation(),
        MutualInformation(),
    ],
    ids=str,
)
def test_equal_risk_spreads_its_weight_under_any_distance(distance):
    model = optimization.HierarchicalEqualRiskContribution(
        distance_estimator=distance, hierarchical_clustering_estimator=NetworkClustering()
    ).fit(RETURNS[:250])
    assert model.weights_.max() < 0.2


def test_the_forecast_runs_online_through_a_listing_and_a_delisting():
    returns = RETURNS.copy()
    returns.iloc[:300, 0], returns.iloc[400:, 1] = np.nan, np.nan
    prior = EmpiricalPrior(EWMu(), FactorCovariance())
    model = optimization.MeanRisk(prior_estimator=prior, min_weights=0.001)
    books = online_predict(model, returns, warmup_size=250, test_size=50)
    held = np.array([book.weights[:2] > 0 for book in books])
    assert held[:4].tolist() == [[False, True], [False, True], [False, True], [True, True]]


def test_partial_fit_updates_and_then_refits():
    estimator = FactorCovariance(refit=10).partial_fit(RETURNS[:400]).partial_fit(RETURNS[400:405])
    updated = cm.factors(RETURNS[:400]).update(RETURNS[400:405], given="simple")
    np.testing.assert_allclose(estimator.covariance_, updated.covariance())
    mask = np.tile(np.arange(30) > 0, (5, 1))
    assert np.isnan(estimator.partial_fit(RETURNS[405:410], active_mask=mask).covariance_[0]).all()
    np.testing.assert_allclose(
        estimator.covariance_[1:, 1:], cm.factors(RETURNS[:410]).covariance().iloc[1:, 1:], 0.05
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["HierarchicalEqualRiskContribution", "HierarchicalRiskParity"])
@pytest.mark.parametrize("assets", [30, 2])
def test_hierarchical_optimisers_walk_forward(name, assets):
    model = getattr(optimization, name)(hierarchical_clustering_estimator=NetworkClustering())
    cv = WalkForward(train_size=250, test_size=100)
    portfolios = cross_val_predict(model, RETURNS.iloc[:, :assets], cv=cv)
    assert len(portfolios) == 2
    for portfolio in portfolios:
        assert portfolio.weights.min() > 0
        assert portfolio.weights.sum() == pytest.approx(1)


def test_the_clusterer_refuses_returns():
    with pytest.raises(ValueError, match="matrix of distances"):
        NetworkClustering().fit(RETURNS)


def test_pyportfolioopt_gives_each_ticker_its_own_weight():
    covariance = cm.jade(RETURNS, 5).covariance()
    frontier = EfficientFrontier(RETURNS.mean() * 252, covariance * 252, weight_bounds=(-5, 5))
    expected = pd.Series(least_variance(covariance), list(covariance))
    pd.testing.assert_series_equal(pd.Series(frontier.min_volatility()), expected, atol=1e-4)


def test_ledoit_wolf_equals_pyportfolioopts():
    theirs = risk_models.CovarianceShrinkage(RETURNS, returns_data=True, frequency=1)
    ours = ShrinkageCovariance().fit(RETURNS).covariance_
    np.testing.assert_allclose(ours, theirs.ledoit_wolf("constant_correlation"), rtol=1e-9)
