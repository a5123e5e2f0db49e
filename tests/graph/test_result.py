"""What a Network answers, each checked by a slower and plainer way to the same figure."""

import dataclasses
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import comove as cm
from comove.graph import _result as result
from comove.graph._settings import METHODS

MARKET = cm.simulate_market(70, 501, n_sectors=9, n_shocks=0)
R = np.log(MARKET.prices).diff().iloc[1:]


@pytest.fixture(scope="module", params=["partial", "truncated"])
def net(request):
    return cm.network(R, request.param, quantile=0.85)


def weights(net):
    return pd.DataFrame(net.to_scipy().toarray(), R.columns, R.columns)


def test_groups_are_numbered_by_size():
    net = cm.network(R, "truncated", quantile=0.97)
    sizes = net.groups.value_counts().drop(-1).sort_index()
    assert sizes.index.tolist() == list(range(net.n_groups))
    assert sizes.is_monotonic_decreasing
    assert sizes.min() > 1
    assert ((net.groups == -1) == (weights(net).sum() == 0)).all()


def test_exports_hold_the_same_graph(net, tmp_path):
    net.to_graphml(tmp_path / "network.graphml")
    for graph in (net.to_networkx(), nx.read_graphml(tmp_path / "network.graphml")):
        assert dict(graph.nodes(data="group")) == net.groups.to_dict()
        np.testing.assert_array_equal(nx.to_numpy_array(graph, R.columns), weights(net))
    assert len(net.edges) == net.n_edges == graph.number_of_edges()
    for source, target, weight in net.edges.itertuples(index=False):
        assert weight == pytest.approx(net.affinity.loc[source, target])
    groups = [set(members.index) for _, members in net.groups.groupby(net.groups)]
    assert net.modularity == pytest.approx(nx.community.modularity(graph, groups))


def test_graphml_keeps_odd_tickers_or_refuses_them(tmp_path):
    path, odd = tmp_path / "network.graphml", '<b>"A&B"</b> 東京'
    cm.network(R.rename(columns={"SIM000": odd})).to_graphml(path)
    for names, cause in [(["A\x00", "B"], "control character"), ([1, "1"], "both be written")]:
        with pytest.raises(ValueError, match=cause):
            cm.network(R.rename(columns=dict(zip(R, names, strict=False)))).to_graphml(path)
    assert odd in nx.read_graphml(path)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("change", [{"quantile": 0.8}, {"resolution": 4}])
def test_at_equals_a_new_fit_without_refitting(method, change, monkeypatch):
    first, fresh = cm.network(R, method), cm.network(R, method, **change)
    monkeypatch.delattr(result, "find_affinity")
    moved = first.at(**change)
    pd.testing.assert_frame_equal(moved.edges, fresh.edges, check_exact=True)
    pd.testing.assert_series_equal(moved.groups, fresh.groups)
    assert moved.at(0.95).n_edges < first.n_edges
    with pytest.raises(ValueError, match="no edge"):
        first.at(1)


def test_peers(net):
    peers, theirs = net.peers("SIM007", 15), net.affinity["SIM007"].drop("SIM007").nlargest(15)
    assert peers["ticker"].tolist() == theirs.index.tolist()
    np.testing.assert_allclose(peers["affinity"], theirs)
    assert peers["group"].tolist() == net.groups[theirs.index].tolist()
    assert peers["linked"].tolist() == (weights(net)["SIM007"][theirs.index] > 0).tolist()
    assert len(net.peers("SIM007", 1000)) == 69
    with pytest.raises(KeyError, match="'IBM' is not among"):
        net.peers("IBM")


def test_group_table(net):
    correlation = R.corr("spearman" if net.method == "partial" else "pearson")
    table = net.group_table()
    assert len(table) == net.n_groups
    for row in table.itertuples():
        members = net.groups.index[net.groups == row.group]
        pairs = correlation.loc[members, members].to_numpy()[np.triu_indices(len(members), 1)]
        assert row.size == len(members)
        assert row.correlation == pytest.approx(pairs.mean())
        assert row.central == tuple(weights(net).loc[members, members].sum().nlargest(5).index)
        assert row.stability == pytest.approx(net.stability.by_stock[members].mean())


def test_links_and_bridges(net):
    groups, adjacency = net.groups, weights(net)
    into = adjacency.T.groupby(groups).sum().T
    links, bridges = net.links(), net.bridges()
    assert len(links) == np.count_nonzero(np.triu(into.groupby(groups).sum(), 1)) > 0
    assert links["weight"].is_monotonic_decreasing
    for row in links.itertuples():
        block = adjacency.loc[groups == row.group, groups == row.other_group].stack()
        assert (row.edges, (row.source, row.target)) == ((block > 0).sum(), block.idxmax())
        assert row.weight == pytest.approx(block.sum())

    outward = into.mask(groups.to_numpy()[:, None] == into.columns.to_numpy(), 0)
    share = (outward.max(axis=1) / adjacency.sum()).sort_values(ascending=False)
    assert bridges["ticker"].tolist() == share[share > 0].index.tolist()
    np.testing.assert_allclose(bridges["share"], share[share > 0])
    assert bridges["other_group"].tolist() == outward.idxmax(axis=1)[bridges["ticker"]].tolist()


def test_compare_matches_labels_by_ticker(net):
    sectors = MARKET.sectors.map("sector {}".format)
    sectors["SIM000"] = "sector 8"
    found = net.compare(sectors)
    assert found.score == pytest.approx(adjusted_rand_score(sectors, net.groups))
    assert "SIM000" in found.strays["ticker"].tolist()
    assert found.counts.sum().to_dict() == sectors.value_counts().to_dict()
    assert f"{found.score:.2f}" in repr(found)
    for form in (sectors[::-1], sectors.to_dict(), sectors.tolist(), pd.concat([sectors, sectors])):
        assert net.compare(form).score == found.score

    some = net.compare({**sectors[5:].to_dict(), "SIM004": None, "IBM": "sector 1"})
    assert some.unlabelled.tolist() == R.columns[:5].tolist()
    assert some.score == pytest.approx(adjusted_rand_score(sectors[5:], net.groups[5:]))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"IBM": 1}, "name 0 of the network's stocks"),
        ([1, 2], "70 values"),
        (pd.Series([1, 2, 3], ["SIM000", "SIM000", "SIM001"]), "more than one label"),
    ],
)
def test_compare_refusals(net, labels, cause):
    with pytest.raises(ValueError, match=cause):
        net.compare(labels)


def test_stability_compares_fits_on_the_two_halves(net):
    first, second = (cm.network(half, net.method, quantile=0.85) for half in (R[:250], R[250:]))
    alone = -1 - np.arange(70)
    labels = [each.groups.mask(each.groups < 0, alone) for each in (first, second)]
    assert net.stability.overall == pytest.approx(adjusted_rand_score(*labels), abs=0.1)


def test_an_array_gives_the_same_answers_as_arrays(net):
    plain = cm.network(R.to_numpy(), net.method, quantile=0.85)
    for ours in (plain.groups, plain.affinity, plain.stability.by_stock, plain.edges):
        assert type(ours) is np.ndarray
    for name in ("links", "bridges", "group_table"):
        assert getattr(plain, name)().dtype.names == tuple(getattr(net, name)().columns)
    assert R.columns[plain.edges["target"]].tolist() == net.edges["target"].tolist()
    assert R.columns[plain.peers(7)["ticker"]].tolist() == net.peers("SIM007")["ticker"].tolist()
    with pytest.raises(KeyError, match="column number"):
        plain.peers("SIM007")


def test_no_group_at_all():
    net = cm.network(R, resolution=1000)
    assert net.n_groups == len(net.group_table()) == len(net.links()) == len(net.bridges()) == 0
    assert net.compare(MARKET.sectors).score == 0
    assert net.stability.is_noise


@pytest.mark.parametrize("method", METHODS)
def test_pickles_without_its_matrices(method):
    net = cm.network(R, method)
    affinity, packed = net.affinity, pickle.dumps(net)
    assert len(packed) < R.to_numpy().nbytes + affinity.to_numpy().nbytes / 2 + 10_000
    copy = pickle.loads(packed)
    pd.testing.assert_frame_equal(copy.affinity, affinity, check_exact=True)
    pd.testing.assert_series_equal(copy.at(0.8).groups, net.at(0.8).groups)


def test_is_frozen_and_owns_its_data():
    x = R.to_numpy().copy()
    net, untouched = cm.network(x), cm.network(R.to_numpy())
    with pytest.raises(dataclasses.FrozenInstanceError):
        net.groups = None
    x[:] = net.groups[:] = net.affinity[:] = net.to_scipy().data[:] = 0
    assert repr(net.at(0.8)) == repr(untouched.at(0.8))
    assert repr(net) == repr(untouched)
