"""R's answers, on simulated mixtures and on real returns, and the best contrasts known."""

from pathlib import Path

import numpy as np
import pytest
from jade_maths import distance_index, overlaps, stationarity
from real_data import expected, log_returns, panel

import comove as cm

solvers = pytest.mark.parametrize("solver", ["auto", "jacobi", "lbfgs"])


def sp500(n, days):
    return log_returns("sp500_wide").iloc[-days:, :n]


def assert_optimal(result, best):
    sources = np.asarray(result.sources)
    h = overlaps(sources)
    assert result.converged
    assert stationarity(h) <= 1e-6
    assert result.contrast == pytest.approx(h.trace(), 1e-9)
    assert result.contrast >= 0.999 * best
    np.testing.assert_allclose(sources.T @ sources / len(sources), np.eye(len(h)), atol=1e-10)


@pytest.mark.parametrize("solver", ["reference", "jacobi", "lbfgs"])
@pytest.mark.parametrize("case", ["light", "heavy", "mixed"])
def test_simulated_mixtures_give_rs_unmixing(solver, case):
    x, theirs = (
        np.loadtxt(Path(__file__).parent / "from_r" / f"{case}_{part}.csv", delimiter=",")
        for part in ("x", "unmixing")
    )
    ours = cm.reference.jade(x) if solver == "reference" else cm.jade(x, solver=solver).unmixing
    gains = np.sort(np.abs(ours @ np.linalg.inv(theirs)))
    np.testing.assert_allclose(gains[:, :-1], 0, atol=1e-5)
    # R's sources have unit variance with the divisor T, as ours do.
    np.testing.assert_allclose(gains[:, -1], 1, atol=1e-8)


@solvers
@pytest.mark.parametrize(("n", "days", "best"), [(10, 1000, 4070.022368), (28, 750, 22177.834792)])
def test_unmixing_is_rs(solver, n, days, best):
    result = cm.jade(sp500(n, days), solver=solver)
    assert_optimal(result, best)
    assert distance_index(expected(f"jade_sp500_{n}x{days}"), result.mixing) < 1e-4


@solvers
def test_tokyo_and_dow_reach_rs_contrast(solver):
    assert_optimal(cm.jade(panel("tokyo28_1986_1989").diff().iloc[1:], solver=solver), 5512.243506)
    assert_optimal(cm.jade(log_returns("dow_1986_1989"), solver=solver), 109189.489674)


@pytest.mark.parametrize(
    ("n", "days", "solver", "best"),
    [
        (50, 1250, "jacobi", 49628.715),
        (50, 1250, "auto", 49628.715),
        (100, 1250, "auto", 294413.56),
        (200, 2000, "auto", 1384257.7),
        (457, 2000, "auto", 28018869),
    ],
)
@pytest.mark.slow
def test_large_fits_reach_the_best_contrast_known(n, days, solver, best):
    assert_optimal(cm.jade(sp500(n, days), n, solver=solver), best)


def test_a_warm_start_matches_stocks_by_ticker_and_saves_steps():
    x = log_returns("sp500_wide")
    earlier = cm.jade(x.iloc[-1020:-20, :30], solver="jacobi")
    later = x.iloc[-1000:, 30:0:-1]
    warm, cold = cm.jade(later, init=earlier, solver="lbfgs"), cm.jade(later, solver="lbfgs")
    assert_optimal(warm, cold.contrast)
    assert cm.jade(later.iloc[:, ::-1], init=cold, solver="lbfgs").n_iter == 0 < cold.n_iter
