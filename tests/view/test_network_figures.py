import numpy as np
import pytest
from scipy import sparse

import comove as cm
from comove.view import _layout as layout
from comove.view._steps import Step, take_steps
from comove.view._style import GREY, group_colour


def shown(figure, stop):
    """The edges, as sets of two tickers, and the stocks' trace at one stop of the slider."""
    visible = figure.layout.sliders[0].steps[stop].args[0]["visible"]
    *lines, stocks = (trace for trace, on in zip(figure.data, visible, strict=True) if on)
    axes = "xyz" if stocks.type == "scatter3d" else "xy"
    places = np.array([stocks[axis] for axis in axes]).T
    tickers = np.array([text[3 : text.index("</b>")] for text in stocks.hovertext])
    edges = set()
    for trace in lines:
        for ends in np.array([trace[axis] for axis in axes]).T.reshape(-1, 3, len(axes))[:, :2]:
            edges.add(frozenset(tickers[np.abs(ends[:, None] - places).sum(2).argmin(1)]))
    return edges, stocks


def colours(stocks):
    return [stocks.marker.colorscale[shade][1] for shade in stocks.marker.color]


def edges_of(net):
    return set(map(frozenset, net.edges[["source", "target"]].to_numpy()))


@pytest.mark.parametrize("dim", [2, 3])
def test_each_stop_draws_the_network_at_its_quantile(net, dim):
    figure = cm.view.network(net, dim)
    slider = figure.layout.sliders[0]
    assert [step.label for step in slider.steps] == ["0.97", "0.95", "0.90", "0.85", "0.80"]
    assert [trace.visible for trace in figure.data] == list(slider.steps[2].args[0]["visible"])
    for stop, step in enumerate(slider.steps):
        edges, stocks = shown(figure, stop)
        assert edges == edges_of(net.at(quantile=float(step.label)))
        assert list(stocks.text) == list(net.tickers)


def test_groups_have_their_colours_and_the_unassociated_are_grey(clean):
    net = cm.network(clean, "truncated", rank=4)
    assert -1 in set(net.groups)
    _, stocks = shown(cm.view.network(net, 2), 2)
    assert colours(stocks) == [GREY if g < 0 else group_colour(g) for g in net.groups]
    assert len({group_colour(group) for group in range(-1, 200)}) == 201


def test_a_stop_without_edges_says_so(clean):
    figure = cm.view.network(cm.network(clean, "truncated", rank=4))
    edges, stocks = shown(figure, 0)
    assert not edges
    assert set(colours(stocks)) == {GREY}
    assert figure.layout.sliders[0].steps[0].args[1]["title.text"] == "No edges"


def test_the_slider_starts_at_the_networks_own_quantile(net):
    slider = cm.view.network(net.at(quantile=0.875), 2).layout.sliders[0]
    assert slider.steps[slider.active].label == "0.875"
    assert not cm.view.network(net, 2, quantiles=()).layout.sliders


def test_thinned_edges_are_real_and_owned_up_to(net):
    figure = cm.view.network(net, 2, max_edges=40)
    counts = []
    for stop, step in enumerate(figure.layout.sliders[0].steps):
        edges, whole = shown(figure, stop)[0], edges_of(net.at(quantile=float(step.label)))
        assert edges < whole
        assert f"strongest: {len(edges)} of {len(whole)}" in step.args[1]["title.subtitle.text"]
        counts.append(len(edges))
    assert counts == sorted(set(counts))
    assert counts[-1] <= 40
    assert set(net.edges.nlargest(1, "weight").iloc[0, :2]) in edges


@pytest.mark.parametrize("share", [0.01, 0.1, 0.4, 0.9])
def test_the_strongest_edges_are_each_stocks_best_and_then_its_next(share):
    upper = np.triu(np.random.default_rng(0).random((60, 60)) - 0.5, 1).clip(0)
    upper[:, -1] = 0  # One stock has no edge.
    weights = upper + upper.T
    place = (-weights).argsort().argsort()
    edges = zip(*upper.nonzero(), strict=True)
    ranked = sorted(edges, key=lambda ends: (min(place[ends], place.T[ends]), -weights[ends]))
    found = Step(0.5, sparse.csr_array(weights), np.zeros(60, int)).strongest(share)
    assert list(zip(*found, strict=True)) == ranked[: int(share * len(ranked))]


def test_the_camera_takes_in_each_of_three_stocks(market):
    figure = cm.view.network(cm.network(cm.returns(market.prices.iloc[:, :3])))
    scene = figure.layout.scene
    for stocks in figure.select_traces({"name": "stocks"}):
        x, y, z = (np.array(stocks[axis]) * scene.aspectratio[axis] / 2 for axis in "xyz")
        half_height = 1.001 * np.tan(np.pi / 8) * (scene.camera.eye.z - z)
        assert (np.abs([x / 2.2, y]) <= half_height).all()


def test_numbers_and_positions_carry_over_between_stops():
    net = cm.network(cm.returns(cm.simulate_market(80, 400).prices))
    walk = take_steps(net)
    for step in walk.steps:
        assert net.at(quantile=step.quantile).compare(step.groups).score == 1
    groups = np.array([step.groups for step in walk.steps])
    assert (groups[1:] == groups[:-1]).mean(axis=1).min() > 0.6
    places = layout.arrange(walk, 2)
    # Unrelated layouts would move the median stock by about 1.
    assert np.median(np.linalg.norm(np.diff(places, axis=0), axis=2), axis=1).max() < 0.25


@pytest.mark.parametrize("anchors", [480, 40])
def test_a_stocks_nearest_neighbour_is_of_its_sector(anchors, monkeypatch):
    monkeypatch.setattr(layout, "_ANCHORS", anchors)
    market = cm.simulate_market(140, 500)
    figure = cm.view.network(cm.network(cm.returns(market.prices)), 2, quantiles=())
    stocks, sectors = figure.data[-1], market.sectors.to_numpy()
    places = np.c_[stocks.x, stocks.y]
    distances = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(140)
    assert (sectors[distances.argmin(axis=1)] == sectors).mean() > 0.95
    assert len(figure.layout.annotations) == 9
    assert 0 < np.count_nonzero(stocks.text) < 140


def test_labels_step_aside():
    one_above_the_other = np.array([[0.0, 0], [0, 14]])
    sides = layout.sides(one_above_the_other, np.array([28, 28]), 10)
    assert list(sides) == ["bottom center", "top center"]


@pytest.mark.parametrize("dim", [2, 3])
def test_groups_and_stocks_are_called_by_their_labels(market, net, dim):
    figure = cm.view.network(net, dim, labels=market.labels)
    signs = (figure.layout.scene if dim == 3 else figure.layout).annotations
    assert {sign.text for sign in signs} == {"Airlines", "Banks", "Oil &amp; Gas", "Semiconductors"}
    stocks = next(figure.select_traces({"name": "stocks", "visible": True}))
    assert list(stocks.text) == market.labels["name"].tolist()
    assert stocks.hovertext[0] == "<b>Askadia Air (SIM000)</b><br>Airlines<br>Group: Airlines"
    assert "Askadia Air" in cm.view.affinity(net, labels=market.labels).layout.yaxis.ticktext


def test_without_labels_a_group_is_called_by_its_central_members(net):
    signs = {sign.text for sign in cm.view.network(net, 2).layout.annotations}
    assert signs == {", ".join(members[:3]) for members in net.group_table()["central"]}
    assert not cm.view.network(net, 2, labels=False).layout.annotations


def test_highlighted_stocks_are_lit_where_they_stand(net):
    figure = cm.view.network(net, 2, quantiles=(), highlight=["SIM003", "SIM020"])
    *_, stocks, lit = figure.data
    assert list(lit.text) == ["SIM003", "SIM020"]
    np.testing.assert_array_equal(lit.x, stocks.x[[3, 20]])
    assert stocks.opacity < 0.5
    with pytest.raises(KeyError, match="SIM03"):
        cm.view.network(net, highlight=["SIM03"])


@pytest.mark.parametrize("draw", [cm.view.network, cm.view.affinity])
def test_the_order_of_the_columns_does_not_show(draw, clean, net):
    assert draw(cm.network(clean.frame.iloc[:, ::-1])).to_json() == draw(net).to_json()


def test_eigenvalues_mark_the_rank_and_the_noise_edge(clean):
    net = cm.network(clean, "truncated", rank=6)
    figure = cm.view.eigenvalues(net)
    np.testing.assert_allclose(figure.data[0].y, np.linalg.eigvalsh(clean.frame.corr())[::-1])
    edge, rank = figure.layout.shapes
    assert edge.y0 == net.noise_edge
    assert (rank.x0, rank.label.text) == (6.5, "rank 6 kept")


def test_the_heat_map_is_the_affinity_in_the_order_of_the_groups(net):
    (heat,) = cm.view.affinity(net).data
    order = list(heat.x)
    assert net.groups[order].is_monotonic_increasing
    expected = np.where(np.eye(24), np.nan, net.affinity.loc[order, order])
    np.testing.assert_allclose(heat.z, expected, rtol=1e-6)


def test_a_large_heat_map_averages_blocks_and_says_so(net, monkeypatch):
    monkeypatch.setattr("comove.view._matrices._MAX_CELLS", 5)
    figure = cm.view.affinity(net)
    (heat,) = figure.data
    first, last = heat.x[0].split(", "), heat.x[-1].split(", ")
    assert heat.z[0, -1] == pytest.approx(net.affinity.loc[first, last].mean(axis=None), abs=1e-7)
    assert heat.z[0, 0] == pytest.approx((net.affinity.loc[first, first].sum().sum() - 5) / 20)
    assert "5 x 5" in figure.layout.title.subtitle.text


def test_a_network_of_an_array_or_a_matrix_is_drawn(clean):
    for net in cm.network(clean.frame.to_numpy()), cm.network(matrix=clean.frame.corr().to_numpy()):
        assert set(cm.view.network(net, quantiles=()).data[-1].text) == set(map(str, range(24)))
        assert cm.view.affinity(net).data[0].z.shape == (24, 24)
        assert len(cm.view.eigenvalues(net).data[0].y) == 24


@pytest.mark.parametrize(
    ("option", "message"),
    [({"dim": 4}, "dim"), ({"max_edges": 0}, "max_edges"), ({"quantiles": [90]}, "quantile")],
)
def test_bad_options_are_named(net, option, message):
    with pytest.raises(ValueError, match=message):
        cm.view.network(net, **option)
