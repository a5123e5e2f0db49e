"""Maximum-likelihood ICA: its scores, its convergence and its accuracy."""

from itertools import product
from unittest import mock

import numpy as np
import pytest
from awkward import generators, noisy
from hypothesis import given, settings
from hypothesis import strategies as st
from jade_maths import alternated, distance_index
from real_data import log_returns
from scipy.linalg import hadamard

import comove as cm
from comove.ica._infomax import likelihood
from comove.ica._infomax.scores import BINS, KNEE, fit_scores
from comove.reference._ica.evaluation import histograms, score_and_slope
from comove.runtime._threads import Team
from comove.sklearn import Infomax

DRAWS = {
    "uniform": lambda rng, shape: rng.uniform(-1, 1, shape),
    "laplace": lambda rng, shape: rng.laplace(size=shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "bimodal": lambda rng, shape: rng.choice([-1, 1], shape) + 0.5 * rng.normal(size=shape),
    "binary": lambda rng, shape: rng.choice([-1.0, 1], shape),
    "sparse": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.1),
    "student": lambda rng, shape: rng.standard_t(3, shape),
}


def mix(sources, rng):
    mixing = rng.normal(size=(sources.shape[1],) * 2) / sources.std(axis=0)
    return sources @ mixing.T, mixing * sources.std(axis=0)


def fit_and_gradient(x, **options):
    """A fit, and the largest gradient of the likelihood under its last scores, by the twin."""
    seen, evaluate = [], likelihood.Likelihood.evaluate

    def spy(objective, rotation):
        seen[:] = objective.score, rotation @ objective._white
        return evaluate(objective, rotation)

    with mock.patch.object(likelihood.Likelihood, "evaluate", spy):
        fit = cm.infomax(x, x.shape[1], **options)
    # The fit has since ordered and signed its sources.
    (score, last), sources = seen, np.asarray(fit.sources).T
    sources = np.round(last @ sources.T / len(x)) @ sources
    moments = score_and_slope(score, sources)[0] @ sources.T
    return fit, np.abs(moments - moments.T).max()


def fitted_score(sample, at):
    """The score that a standardised sample chooses, less its multiple of y."""
    series = ((sample - sample.mean()) / sample.std())[None]
    score, information = fit_scores(histograms(series, np.eye(1), KNEE, BINS, Team(1)), len(sample))
    return -len(sample) * score_and_slope(score, at[None])[0][0] + information * at, information


def test_a_fitted_score_is_the_true_one_where_the_basis_holds_it():
    rng, y = np.random.default_rng(0), np.linspace(-4, 4, 17)
    score, information = fitted_score(rng.normal(size=200_000), y)
    np.testing.assert_allclose(score, y, atol=0.1)
    assert information == pytest.approx(1, abs=0.01)
    # Student's t with 4 degrees, at unit variance, has the score 5 y / (2 + y^2).
    score, information = fitted_score(rng.standard_t(4, 200_000), y)
    np.testing.assert_allclose(score, 5 * y / (2 + y**2), atol=0.08)
    assert information == pytest.approx(10 / 7, abs=0.05)


def test_only_a_skewed_source_gets_an_even_part():
    rng, y = np.random.default_rng(1), np.array([-1.0, 0, 1])
    left, middle, right = fitted_score(rng.laplace(size=3000), y)[0]
    assert left + right == pytest.approx(2 * middle, abs=1e-9)
    left, middle, right = fitted_score(rng.gamma(8, size=3000), y)[0]
    assert left + right < 2 * middle - 0.3


@settings(max_examples=15)
@given(generators, st.lists(st.sampled_from(list(DRAWS)), min_size=2, max_size=8))
def test_it_converges_on_planted_sources(instruction_set, rng, kinds):
    x, mixing = mix(np.column_stack([DRAWS[kind](rng, 3000) for kind in kinds]), rng)
    fit, gradient = fit_and_gradient(x)
    assert fit.converged
    assert gradient <= 1.001e-6
    assert distance_index(fit.unmixing, mixing) < 0.13


@settings(max_examples=15)
@given(noisy(st.integers(12, 300), st.integers(1, 10), 64.0))
def test_it_converges_on_anything(instruction_set, x):
    fit, gradient = fit_and_gradient(alternated(x))
    assert fit.converged
    assert gradient <= 1.001e-6


@pytest.mark.parametrize(
    ("kind", "share"),
    [("uniform", 0.95), ("laplace", 0.65), ("exponential", 0.4), ("student", 0.7)],
)
def test_it_beats_jade(kind, share):
    rng = np.random.default_rng(2)
    cases = [mix(DRAWS[kind](rng, (3000, 10)), rng) for _ in range(4)]
    ours, jades = (
        sum(distance_index(method(x).unmixing, mixing) for x, mixing in cases)
        for method in (cm.infomax, cm.jade)
    )
    assert ours < share * jades


def test_it_finds_skewed_sources_that_have_no_kurtosis():
    rng = np.random.default_rng(3)
    sources = 3.0 * (rng.random((20_000, 4)) < 0.2113) + rng.normal(size=(20_000, 4))
    x, mixing = mix(sources, rng)
    assert distance_index(cm.infomax(x).unmixing, mixing) < 0.05


@pytest.mark.parametrize(
    ("draw", "shape", "most"),
    [
        (lambda rng, shape: rng.standard_cauchy(shape), (3000, 30), 0.12),
        (lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.02), (5000, 20), 0.05),
        (DRAWS["uniform"], (1600, 40), 0.16),
        (DRAWS["laplace"], (60_000, 12), 0.02),
        (lambda rng, shape: rng.standard_t(20, shape), (60_000, 6), 0.12),
    ],
    ids=["cauchy", "mostly zero", "many light tails", "long", "long and nearly Gaussian"],
)
def test_hard_mixtures(draw, shape, most):
    rng = np.random.default_rng(4)
    x, mixing = mix(draw(rng, shape), rng)
    assert distance_index(cm.infomax(x).unmixing, mixing) < most


def test_periodic_sources_are_not_lost_by_starting_on_some_days():
    time = np.arange(65_536)
    sources = np.c_[np.sin(np.pi * time / 8), time % 64 < 32, time % 251, np.sin(time / 300)]
    x, mixing = mix(sources, np.random.default_rng(5))
    assert distance_index(Infomax().fit(x).components_, mixing) < 0.02


@pytest.mark.parametrize("n", [2, 4])
@pytest.mark.parametrize("values", [[-1.0, 1], [-3.0, 0, 0, 0, 0, 0, 0, 3]])
def test_it_does_not_stop_on_a_saddle(n, values):
    sources = np.array(list(product(values, repeat=n)) * (400 // len(values) ** n + 1))
    sources = np.random.default_rng(6).permutation(sources)
    assert distance_index(cm.infomax(sources @ hadamard(n)).unmixing, hadamard(n)) < 1e-4


def test_the_reference_back_end_gives_the_same_fit():
    rng = np.random.default_rng(7)
    x, _ = mix(np.column_stack([draw(rng, 2000) for draw in DRAWS.values()]), rng)
    ours, theirs = cm.infomax(x), cm.infomax(x, backend="reference")
    assert theirs.converged
    assert distance_index(ours.unmixing, theirs.mixing) < 1e-3


def test_a_tighter_tolerance_is_met():
    fit, gradient = fit_and_gradient(np.random.default_rng(8).standard_t(4, (500, 12)), tol=1e-11)
    assert fit.converged
    assert gradient <= 1.1e-11


@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"tol": 0, "max_iter": 150}])
def test_a_fit_that_does_not_converge_says_so(limit):
    with pytest.warns(cm.ConvergenceWarning, match="Infomax did not converge"):
        fit = cm.infomax(np.random.default_rng(9).standard_t(4, (300, 9)), **limit)
    assert "NOT converged" in repr(fit)
    assert fit.n_iter <= limit["max_iter"]
    np.testing.assert_allclose(fit.sources.T @ fit.sources / 300, np.eye(9), atol=1e-10)


def test_reliability_tells_sources_from_noise():
    rng = np.random.default_rng(10)
    sources = np.c_[rng.exponential(size=(2000, 3)), rng.normal(size=(2000, 12))]
    fit = cm.infomax(mix(sources, rng)[0])
    real = np.abs(np.corrcoef(sources[:, :3].T, fit.sources.T)[:3, 3:]).max(axis=0) > 0.95
    assert real.sum() == 3
    assert fit.reliability()[real].min() > 0.9 > 0.7 > np.median(fit.reliability()[~real])


@pytest.mark.parametrize(
    ("n", "days"),
    [(10, 250), (28, 750), (50, 1250), pytest.param(200, 2000, marks=pytest.mark.slow)],
)
def test_it_converges_on_real_returns(n, days):
    fit, gradient = fit_and_gradient(log_returns("sp500_wide").iloc[-days:, :n])
    assert fit.converged
    assert gradient <= 1.001e-6
