"""What a Network answers, each checked by a slower and plainer way to the same figure."""

import dataclasses
import pickle
from contextlib import suppress
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import comove as cm
from comove.graph import _result as result
from comove.graph._graphml import _node_ids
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


ODD = ["IBM US Equity", "IBM_US_Equity", "IBM/US Equity", "^GSPC", '<b>"A&B"</b>', "", 1, "1"]
ODD += ["東京", "Ørsted", "ΔΦΩ", "7203.T", ("US", "F")]


def test_graphml_has_valid_ids_and_keeps_each_ticker(tmp_path):
    tickers = pd.Index([*ODD, *R.columns[len(ODD) :]], tupleize_cols=False)
    net = cm.network(R.set_axis(tickers, axis=1))
    net.to_graphml(tmp_path / "network.graphml")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    ids = list(graph)
    assert [graph.nodes[node].get("ticker", "") for node in ids] == [str(each) for each in tickers]
    assert ids[:4] == ["IBM_US_Equity.2", "IBM_US_Equity", "IBM_US_Equity.3", "_GSPC"]
    assert ids[8:12] == ["東京", "Ørsted", "___", "7203.T"]
    np.testing.assert_array_equal(nx.to_numpy_array(graph), net.to_scipy().toarray())


def test_xml_allows_every_character_that_an_id_may_keep():
    kept = _node_ids(["".join(map(chr, range(0x11000)))])[0]
    assert len(set(kept)) > 30_000
    assert ElementTree.fromstring(f"<a{kept.replace(':', '')}/>").tag


def test_graphml_refuses_a_control_character_and_keeps_the_old_file(tmp_path):
    (path := tmp_path / "network.graphml").write_text("old")
    with pytest.raises(ValueError, match="control character"):
        cm.network(R.rename(columns={"SIM000": "A\x00"})).to_graphml(path)
    assert path.read_text() == "old"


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


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT])
@pytest.mark.parametrize(
    "name",
    [
        "sector {}".format,
        lambda sector: ("US", sector),
        lambda sector: ("US",) * (1 + sector),
        lambda sector: [sector, str(sector), (sector, pd.NA)][sector % 3],
    ],
    ids=["text", "tuples", "ragged tuples", "mixed"],
)
def test_compare_takes_any_label_in_any_container(net, name, missing):
    truth = MARKET.sectors.copy()
    truth.iloc[5] = 8
    labels = [missing] * 3 + [name(sector) for sector in truth[3:]]
    series = pd.Series(labels, R.columns, object)
    expected = net.compare(truth[3:])
    for form in (labels, series, series.to_numpy(), dict(series.items()), series.to_frame()):
        found = net.compare(form)
        assert found.score == expected.score
        assert found.unlabelled.tolist() == R.columns[:3].tolist()
        assert found.strays["ticker"].tolist() == expected.strays["ticker"].tolist()
        assert found.strays["label"].tolist() == list(map(name, expected.strays["label"]))
        assert f"{found.score:.2f}" in repr(found)


@pytest.mark.parametrize("dtype", ["Int64", "string", "category"])
def test_compare_takes_nullable_columns(net, dtype):
    labels = MARKET.sectors.astype(dtype).mask(np.arange(70) < 3)
    for form in (labels, labels.array, pd.concat([labels, labels])):
        assert net.compare(form).score == net.compare(MARKET.sectors[3:]).score


@pytest.mark.parametrize(
    "tickers",
    [
        pd.MultiIndex.from_arrays([["US"] * 70, R.columns]),
        pd.Index([("US", *"X" * (i % 2), i) for i in range(70)], tupleize_cols=False),
        pd.Index([pd.NA, *R.columns[1:]], dtype="string"),
        pd.Index([pd.NA, *range(69)], dtype=object),
        pd.Index(range(69, -1, -1)),
    ],
    ids=["two levels", "ragged tuples", "missing text", "missing object", "numbers"],
)
def test_any_kind_of_ticker(tickers, tmp_path):
    r, plain = R.set_axis(tickers, axis=1), cm.network(R, quantile=0.85)
    net, sectors = cm.network(r, quantile=0.85), MARKET.sectors.set_axis(tickers)
    assert net.groups.index.equals(tickers)
    for form in (sectors[::-1], dict(sectors.items())):
        assert net.compare(form).counts.equals(plain.compare(MARKET.sectors).counts)
    assert net.peers(tickers[0])["affinity"].equals(plain.peers("SIM000")["affinity"])
    for name in ("links", "bridges", "group_table"):
        assert getattr(net, name)().shape == getattr(plain, name)().shape
    net.to_graphml(tmp_path / "network.graphml")
    assert nx.read_graphml(tmp_path / "network.graphml").number_of_edges() == len(net.edges)
    matrix = R.corr("spearman").set_axis(tickers).set_axis(tickers, axis=1)
    assert cm.network(matrix=matrix[::-1], quantile=0.85).compare(net.groups).score == 1


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"IBM": 1}, "name 0 of the network's stocks"),
        ([1, 2], "70 values"),
        ([[1, 2]] * 70, "a name, a number or a tuple"),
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
    x[:] = net.to_scipy().data[:] = 0
    assert net.at(0.8).summary() == untouched.at(0.8).summary()
    assert net.summary() == untouched.summary()


@pytest.mark.parametrize("data", [R, R.to_numpy()], ids=["frame", "array"])
def test_nothing_that_it_returns_can_change_it(data):
    net = cm.network(data, quantile=0.8)
    changed = 0
    for owner in (net, net.stability, net.compare(np.arange(70) % 3)):
        for name in (name for name in dir(owner) if not name.startswith("_")):
            value = getattr(owner, name)
            if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | pd.Index):
                before, changed = pickle.dumps(value.copy()), changed + 1
                with suppress(ValueError):  # A read-only array refuses.
                    spoil(value)
                assert pickle.dumps(getattr(owner, name).copy()) == before, name
    assert changed >= 11


def spoil(value):
    if isinstance(value, np.ndarray):
        value[0] = np.zeros_like(value[0])
    elif isinstance(value, pd.Index):
        value.name = "spoilt"
    else:
        value.iloc[:] = value.iloc[::-1].to_numpy()
        value.index.name = "spoilt"


def test_printing_runs_no_fit(monkeypatch):
    net = cm.network(R)
    with monkeypatch.context() as patch:
        patch.delattr(result, "measure_stability")
        assert f"Edges: {net.n_edges}. Groups: {net.n_groups} (" in repr(net) == str(net)
    assert net.summary().startswith(repr(net))
    assert net.summary().endswith(net.stability.summary)
