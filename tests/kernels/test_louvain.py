import networkx as nx
import numpy as np
import pytest
from awkward import generators, worker_counts
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from comove import kernels, reference

BACKENDS = pytest.mark.parametrize("backend", [kernels, reference])
few = settings(max_examples=settings().max_examples // 3)
resolutions = st.sampled_from([0.2, 1.0, 2.0])


def random_graph(rng, n, density, *, tied=False, loops=False):
    weights = np.ones((n, n)) if tied else rng.random((n, n))
    upper = np.triu(weights * (rng.random((n, n)) < density), 0 if loops else 1)
    return sparse.csr_array(upper + np.triu(upper, 1).T)


def planted_graph(rng, groups, size):
    truth = np.arange(groups * size) // size
    chance = np.where(truth[:, None] == truth, 0.9, 0.02)
    upper = np.triu(rng.uniform(0.5, 1, chance.shape) * (rng.random(chance.shape) < chance), 1)
    return sparse.csr_array(upper + upper.T), truth


def pieces(graph, labels):
    return connected_components(graph.toarray() * (labels[:, None] == labels))[0]


@few
@given(generators, st.integers(3, 7), st.integers(9, 20), st.sampled_from([1, 1.5]), worker_counts)
def test_twins_recover_planted_groups(instruction_set, rng, groups, size, resolution, workers):
    graph, truth = planted_graph(rng, groups, size)
    np.testing.assert_array_equal(
        kernels.louvain(graph, resolution, runs=3, workers=workers), truth
    )
    np.testing.assert_array_equal(reference.louvain(graph, resolution), truth)


@given(generators, st.integers(1, 60), st.floats(0, 1), resolutions, st.booleans(), st.booleans())
def test_as_good_as_twin_and_connected(instruction_set, rng, n, density, resolution, tied, loops):
    graph = random_graph(rng, n, density**2, tied=tied, loops=loops)
    ours, theirs = kernels.louvain(graph, resolution, runs=4), reference.louvain(graph, resolution)
    score = reference.modularity(graph, ours, resolution)
    assert score >= reference.modularity(graph, theirs, resolution) - 0.02
    assert kernels.modularity(graph, ours, resolution) == pytest.approx(score, abs=1e-12)
    for labels in (ours, theirs):
        assert pieces(graph, labels) == labels.max() + 1
        assert (np.diff(np.unique(labels, return_index=True)[1]) > 0).all()


@few
@given(generators, st.integers(9, 20))
def test_twins_split_each_group_on_its_own_scale(instruction_set, rng, size):
    graph, truth = planted_graph(rng, 7, size)
    groups = np.where(truth < 2, 0, 5)
    scale = np.where(groups, 1, 1e-3)
    graph = sparse.csr_array(graph * np.outer(scale, scale))
    for backend in (kernels, reference):
        np.testing.assert_array_equal(backend._graph.louvain_within(graph, groups), truth)
        alone = np.arange(len(truth))
        np.testing.assert_array_equal(backend._graph.louvain_within(graph, alone), alone)


@given(st.data(), st.integers(1, 14), st.floats(0, 5))
def test_on_any_weights_no_grouping_is_worse_than_none(instruction_set, data, n, resolution):
    weights = st.just(0.0) | st.floats(1e-9, 1e9)
    upper = np.triu(data.draw(arrays(float, (n, n), elements=weights)))
    graph, drawn = sparse.csr_array(upper + upper.T), data.draw(arrays(np.int8, n))
    labels = kernels.louvain(graph, resolution)
    assert pieces(graph > 0, labels) == labels.max() + 1
    alone = reference.modularity(graph, np.arange(n), resolution)
    assert reference.modularity(graph, labels, resolution) >= alone - 1e-12
    theirs = reference.modularity(graph, drawn, resolution)
    assert kernels.modularity(graph, drawn, resolution) == pytest.approx(theirs, abs=1e-12)


@BACKENDS
@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_a_networkx_graph(backend, kind):
    graph = kind()
    graph.add_nodes_from(["alone", ("z", 1), 7, "y", "c", "b", "a"])
    graph.add_edges_from(["ab", "bc", "ca", "ab", "aa", (7, "y"), (7, ("z", 1))])
    graph.add_weighted_edges_from([("y", ("z", 1), 2.5), ("y", "c", 0.1)])
    labels = backend.louvain(graph)
    assert labels.tolist() == [0, 1, 1, 1, 2, 2, 2]
    groups = nx.utils.groups(dict(zip(graph, labels, strict=True))).values()
    theirs = nx.community.modularity(graph, groups, resolution=1.5)
    assert backend.modularity(graph, labels, 1.5) == pytest.approx(theirs)
    assert backend.louvain(nx.empty_graph(3, kind)).tolist() == [0, 1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_every_group_of_a_sparse_graph_is_connected(seed):
    graph = random_graph(np.random.default_rng(seed), 500, 0.008)
    labels = kernels.louvain(graph, seed=seed)
    assert pieces(graph, labels) == labels.max() + 1


@BACKENDS
@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_modularity_matches_networkx(backend, resolution):
    club = nx.karate_club_graph()
    labels = np.arange(34) % 3 * 10 - 5
    groups = [set(np.flatnonzero(labels == label)) for label in set(labels)]
    ours = backend.modularity(nx.to_scipy_sparse_array(club), labels, resolution)
    assert ours == pytest.approx(nx.community.modularity(club, groups, resolution=resolution))


def test_finds_the_known_optimum_of_the_karate_club():
    graph = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None)
    assert kernels.modularity(graph, kernels.louvain(graph, runs=4)) == pytest.approx(0.4197896)


@pytest.mark.parametrize(
    "shape",
    [nx.cycle_graph(3001), nx.complete_graph(80), nx.star_graph(500), nx.grid_2d_graph(30, 30)],
    ids=["ring", "clique", "star", "grid"],
)
@pytest.mark.parametrize("resolution", [0, 1, 80 / 79, 1e300])
def test_terminates_where_every_move_is_tied(shape, resolution):
    graph = nx.to_scipy_sparse_array(shape) * 0.1
    labels = kernels.louvain(graph, resolution)
    for plain in (np.zeros_like(labels), np.arange(len(labels))):
        best = kernels.modularity(graph, labels, resolution)
        assert best >= kernels.modularity(graph, plain, resolution) - 1e-9


def test_seed_decides_the_result_and_threads_do_not():
    graph = random_graph(np.random.default_rng(0), 400, 0.2)
    first = kernels.louvain(graph, seed=1, runs=5, workers=1)
    np.testing.assert_array_equal(first, kernels.louvain(graph, seed=1, runs=5, workers=3))
    assert (first != kernels.louvain(graph, seed=2, runs=5)).any()


def _untidy(graph):
    """Each entry in two halves, in falling order, with a stored zero."""
    rows = [np.flatnonzero(row)[::-1] for row in graph.toarray()]
    columns = np.concatenate([np.r_[row, row, 0] for row in rows])
    weights = np.concatenate(
        [np.r_[w[r], w[r], 0] / 2 for w, r in zip(graph.toarray(), rows, strict=True)]
    )
    return sparse.csr_array((weights, columns, np.cumsum([0] + [2 * len(r) + 1 for r in rows])))


def _read_only(graph):
    graph = graph.copy()
    for array in (graph.data, graph.indices, graph.indptr):
        array.flags.writeable = False
    return graph


def _strided(graph):
    graph = graph.copy()
    graph.data, graph.indices = (
        graph.data.repeat(2)[::2],
        graph.indices.astype(np.int64).repeat(2)[::2],
    )
    return graph


@BACKENDS
@pytest.mark.parametrize(
    "form",
    [
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        _untidy,
        _read_only,
        _strided,
        lambda graph: graph.astype(np.float32),
        lambda graph: graph > 0,
        lambda graph: graph * 1e308,
        lambda graph: graph * 1e-300,
        lambda graph: graph + sparse.triu(graph) * 1e-11,
    ],
)
def test_any_form_of_sparse_matrix(backend, form):
    graph, truth = planted_graph(np.random.default_rng(3), 4, 10)
    given_graph = form(graph)
    before = given_graph.data.copy()
    np.testing.assert_array_equal(backend.louvain(given_graph), truth)
    np.testing.assert_array_equal(given_graph.data, before)


def _triangle(**changes):
    graph = sparse.csr_array(1 - np.eye(3))
    for name, values in changes.items():
        setattr(graph, name, np.array(values))
    return graph


@BACKENDS
@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (np.ones((3, 3)), "sparse"),
        (nx.DiGraph(["ab", "ba"]), "undirected"),
        (nx.Graph(), "empty"),
        (nx.Graph([("a", "b", {"weight": -1})]), r"negative weight at \('a', 'b'\)"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), "real weights"),
        (sparse.csr_array((2, 3)), "square"),
        (sparse.csr_array((0, 0)), "empty"),
        (_triangle() * 1j, "real"),
        (-_triangle(), r"negative weight at \(0, 1\)"),
        (_triangle(data=[1, 1, 1, np.nan, 1, 1]), r"NaN at \(1, 2\)"),
        (_triangle() * np.inf, "infinity"),
        (_triangle(data=[1, 1, 2, 1, 1, 1]), "not symmetric"),
        (sparse.triu(_triangle()), "not symmetric"),
        (sparse.tril(_triangle()), "not symmetric"),
        (_triangle(indices=[1, 2, 0, 2, 0, 3]), "malformed"),
        (_triangle(indices=[1, 2, 0, 2, 0, -1]), "malformed"),
        (_triangle(indptr=[0, 4, 2, 6]), "malformed"),
        (_triangle(indptr=[0, 2, 4, 60]), "malformed"),
        (_triangle(indptr=[1, 2, 4, 6]), "malformed"),
        (_triangle(indptr=[0, 2, 6]), "malformed"),
        (_triangle(data=[1.0]), "malformed"),
    ],
)
def test_bad_graph(backend, graph, cause):
    with pytest.raises(ValueError, match=cause):
        backend.louvain(graph)


@BACKENDS
@pytest.mark.parametrize(
    "option", [{"resolution": -1}, {"resolution": np.nan}, {"seed": -1}, {"seed": 0.5}, {"runs": 0}]
)
def test_bad_option(backend, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        backend.louvain(_triangle(), **option)


@BACKENDS
def test_bad_labels_and_too_many_nodes(backend):
    with pytest.raises(ValueError, match="3 whole numbers"):
        backend.modularity(_triangle(), [0, 1])
    with pytest.raises(ValueError, match="nodes at most"):
        backend.louvain(sparse.coo_array((2**40, 2**40)))
