import numpy as np
import pytest
from awkward import forms, generators, worker_counts
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata, spearmanr

from comove import kernels, reference

BACKENDS = pytest.mark.parametrize("backend", [kernels, reference])
SAMPLES = {
    "returns": lambda rng, shape: rng.standard_t(3, shape) / 100,
    "ticks": lambda rng, shape: rng.normal(size=shape).round(1),
    "mostly zero": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.2),
    "every scale": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape),
    "an ulp apart": lambda rng, shape: 1 + rng.integers(0, 400, shape) * 2.0**-52,
    "constant": lambda rng, shape: np.full(shape, 3.0),
    "rising": lambda rng, shape: rng.random(shape).cumsum(axis=0),
}


@pytest.mark.parametrize("sample", SAMPLES)
@given(generators, st.integers(1, 70) | st.integers(500, 900), st.integers(1, 11), forms)
def test_agrees_with_twin(instruction_set, sample, rng, days, stocks, form):
    x = form(SAMPLES[sample](rng, (days, stocks)))
    np.testing.assert_array_equal(kernels.average_ranks(x), reference.average_ranks(x))


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 150), st.integers(1, 3)),
        elements=st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1, 1),
    )
)
def test_agrees_with_twin_on_any_values(instruction_set, x):
    np.testing.assert_array_equal(kernels.average_ranks(x), reference.average_ranks(x))
    ours, theirs = (
        each._graph.rank_scores(x, np.arange(x.shape[1])) for each in (kernels, reference)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-14)


@given(generators, worker_counts)
def test_scores_agree_with_twin_at_any_thread_count(instruction_set, rng, workers):
    x, order = SAMPLES["ticks"](rng, (1501, 101)), rng.permutation(101)
    x[:, 5] = 0
    ours = kernels._graph.rank_scores(x, order, workers=workers)
    np.testing.assert_allclose(ours, reference._graph.rank_scores(x, order), atol=1e-14)


@BACKENDS
def test_matches_scipy(backend):
    x = SAMPLES["ticks"](np.random.default_rng(0), (300, 6))
    np.testing.assert_array_equal(backend.average_ranks(x), rankdata(x, axis=0))
    scores = backend._graph.rank_scores(x, np.arange(6))
    np.testing.assert_allclose(scores @ scores.T / 300, spearmanr(x).statistic, atol=1e-14)


@pytest.mark.parametrize(
    "values",
    [[0.0, -0.0], [-1.0, 1.0, 0.0, -0.0], [1.7e308, -1.7e308, 0.0, 1.0], [5e-324, 0.0, -5e-324]],
)
@pytest.mark.parametrize("repeats", [1, 3, 17, 160])
def test_extreme_values(instruction_set, values, repeats):
    x = np.tile(values, repeats)[:, None]
    np.testing.assert_array_equal(kernels.average_ranks(x), rankdata(x, axis=0))


@BACKENDS
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([1.0, 2.0], "shape"),
        (np.empty((0, 3)), "non-empty"),
        ([[1.0], [np.nan]], r"NaN at \(1, 0\)"),
        ([[np.inf], [0.0]], "infinity"),
        ([["a"]], "real numbers"),
    ],
)
def test_bad_input(backend, x, cause):
    with pytest.raises(ValueError, match=cause):
        backend.average_ranks(x)


def test_too_large():
    with pytest.raises(MemoryError, match="Ranking"):
        kernels.average_ranks(np.broadcast_to(1.0, (10**7, 10**6)))
