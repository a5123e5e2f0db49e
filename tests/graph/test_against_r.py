"""What R computes: from the simulated panels in from_r, and from Lewis's own data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from real_data import expected, panel

import comove as cm

pytestmark = pytest.mark.parametrize("backend", ["native", "reference"])


def from_r(name, what):
    return pd.read_csv(Path(__file__).parent / "from_r" / f"{name}_{what}.csv")


@pytest.mark.parametrize("name", ["tall", "wide", "large"])
def test_simulated_cutoffs_and_edges(backend, name):
    net = cm.network(from_r(name, "returns"), "truncated", backend=backend)
    pd.testing.assert_frame_equal(net.edges, from_r(name, "edges"), rtol=0, atol=1e-11)
    for quantile, cutoff in from_r(name, "cutoffs").to_numpy():
        if cutoff < net.edges["weight"].max() - 1e-9:
            assert net.at(quantile).cutoff == pytest.approx(cutoff, abs=1e-11)
        else:
            with pytest.raises(ValueError, match="leaves no edge"):
                net.at(quantile)


@pytest.mark.parametrize("name", ["tall", "wide"])
def test_simulated_matrices(backend, name):
    returns, method = from_r(name, "returns"), "schaefer_strimmer"
    truncated, shrunk = (cm.network(returns, way, backend=backend) for way in ("truncated", method))
    np.testing.assert_allclose(truncated.affinity, from_r(name, "lewis"), rtol=0, atol=1e-12)
    np.testing.assert_allclose(shrunk.affinity, from_r(name, "pcor"), rtol=0, atol=1e-12)
    assert shrunk.shrinkage == pytest.approx(from_r(name, "lambda")["lambda"][0], rel=1e-12)
    covariance = cm.shrunk_covariance(returns, method, backend=backend)
    np.testing.assert_allclose(covariance, from_r(name, "cov"), rtol=1e-11)


def lewis(backend, method="truncated"):
    return cm.network(panel("lewis_logreturns"), method, backend=backend)


def test_precision_matrix(backend):
    theirs = expected("lewis_precision_rank10", index_col=0)
    ours = lewis(backend).affinity
    assert ours.index.tolist() == ours.columns.tolist() == theirs.index.tolist()
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)


def test_cutoffs_at_each_step_of_his_slider(backend):
    net = lewis(backend)
    for row in expected("lewis_cutoffs").itertuples():
        step = net.at(quantile=row.q)
        assert step.cutoff == pytest.approx(row.cutoff, abs=1e-12)
        # At 0.80 the cut-off is an entry itself, which R keeps only through rounding.
        assert step.n_edges == row.n_edges - (row.q == 0.8)
        assert (step.groups == -1).sum() == row.n_isolated
        assert step.modularity >= row.best_modularity - 2e-3


@pytest.mark.parametrize("quantile", [0.9, 0.97])
def test_edges(backend, quantile):
    ours, theirs = lewis(backend).at(quantile).edges, expected(f"lewis_edges_q{quantile:.2f}")
    ends = ["source", "target"]
    assert ours[ends].to_numpy().tolist() == theirs[ends].to_numpy().tolist()
    np.testing.assert_allclose(ours["weight"], theirs["weight"], rtol=0, atol=1e-12)


def test_groups(backend):
    net = lewis(backend)
    assert net.modularity == pytest.approx(0.80013826064774762, abs=1e-12)
    assert net.compare(expected("lewis_groups_q0.90", index_col=0)).score == 1


def test_the_groups_that_his_text_names(backend):
    groups = lewis(backend).groups
    named = [
        "AIG BAC BK C COF GS JPM MET MS USB WFC",
        "ABT AMGN BIIB BMY CELG GILD JNJ LLY MRK PFE",
        "AAPL ACN CSCO IBM INTC MSFT ORCL QCOM T TXN VZ",
        "FB GOOG AMZN PCLN V MA",
    ]
    found = [set(groups[tickers.split()]) for tickers in named]
    assert [len(each) for each in found] == [1, 1, 1, 1]
    assert len(set.union(*found) - {-1}) == 4


def test_from_prices(backend):
    net = cm.network(np.log(panel("lewis")).diff().iloc[1:], "truncated", backend=backend)
    assert net.groups.tolist() == lewis(backend).groups.tolist()


def test_corpcor(backend):
    net = lewis(backend, "schaefer_strimmer")
    assert net.shrinkage == pytest.approx(0.0096203166428924913, rel=1e-10)
    theirs = expected("lewis_corpcor_pcor", index_col=0)
    np.testing.assert_allclose(net.affinity, theirs, rtol=0, atol=1e-10)


def test_the_remarks_that_the_manual_checks(backend):
    net = lewis(backend)
    groups = net.groups
    assert (net.n_edges, net.n_groups) == (395, 8)
    assert [net.at(q).n_edges for q in (0.97, 0.85)] == [86, 616]
    assert (net.eigenvalues > net.noise_edge).sum() == 13
    ends = net.links().set_index(["source", "target"])["edges"]
    assert ends.get(("JNJ", "PG"), ends.get(("PG", "JNJ"))) == 1
    assert groups["JNJ"] == groups["PFE"] != groups["PG"]
    assert lewis(backend, "schaefer_strimmer").compare(groups).score > 0.6


@pytest.mark.filterwarnings("ignore::comove.DataWarning")
def test_one_bad_price_moves_his_groups(backend):
    raw = lewis(backend).groups
    assert (raw["DUK"], raw["AMZN"]) == (raw["WMT"], raw["KO"])
    cleaned = cm.returns(panel("lewis_logreturns"), given="log")
    groups = cm.network(cleaned, "truncated", backend=backend).groups
    for members in ("DUK EXC NEE SO SPG", "AMZN FB GOOG GOOGL MA PCLN V"):
        assert set(groups.index[groups == groups[members.split()[0]]]) == set(members.split())
