"""A kernel and its twin do the same to their arguments: nothing, unless the name says otherwise."""

import copy
import inspect
import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from comove._contracts.graph import GraphKernels
from comove.kernels import _graph as kernels
from comove.reference import _graph as twins

X = np.random.default_rng(0).normal(size=(150, 140))
MATRIX = X.T @ X
GRAPH = sparse.csr_array(np.where(MATRIX > 15, MATRIX, 0))
LABELS = np.arange(140, dtype=np.int32) % 3
CALLS = [
    ("average_ranks", [X], {}),
    ("leading_eigenpairs", [MATRIX, 3], {}),
    ("leading_eigenpairs", [X, 3], {"factored": True}),
    ("louvain", [GRAPH], {}),
    ("louvain", [GRAPH.tocoo()], {}),
    ("louvain", [nx.karate_club_graph()], {}),
    ("louvain_within", [GRAPH, LABELS], {}),
    ("modularity", [GRAPH, LABELS], {}),
    ("partial_correlations", [MATRIX], {}),
    ("partial_factor", [X, 1.0], {}),
    ("quantile_threshold", [MATRIX, 0.9], {}),
    ("quantile_threshold", [MATRIX + 1e-12 * np.tri(140), 0.9], {}),
    ("rank_scores", [X, np.arange(140)[::-1]], {}),
    ("row_products", [X], {}),
    ("row_threshold", [MATRIX, 0.9], {}),
    ("strongest_links", [MATRIX, 0.9], {"per_row": True}),
    ("strongest_links", [X, 0.9], {"factored": True}),
]


def contents(value):
    if isinstance(value, nx.Graph):
        return nx.to_dict_of_dicts(value)
    return pickle.dumps(vars(value) if sparse.issparse(value) else value)


def arrays_in(value):
    if sparse.issparse(value):
        return [value.data]
    if isinstance(value, tuple | list):
        return [array for part in value for array in arrays_in(part)]
    return [value] if isinstance(value, np.ndarray) else []


def test_every_kernel_is_covered_and_has_its_protocols_signature():
    names = {name for name in vars(GraphKernels) if not name.startswith("_")}
    assert names == {*kernels.__all__} == {*twins.__all__}
    assert names == {name for name, *_ in CALLS} | {"partials_in_place"}
    for name in names:
        assert inspect.signature(getattr(kernels, name)) == inspect.signature(getattr(twins, name))


@pytest.mark.parametrize("backend", [kernels, twins], ids=["kernel", "twin"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("name", "arguments", "options"), CALLS, ids=[call[0] for call in CALLS])
def test_arguments_are_neither_changed_nor_kept(backend, order, name, arguments, options):
    arguments = [
        each.copy(order) if isinstance(each, np.ndarray) else copy.deepcopy(each)
        for each in arguments
    ]
    before = [contents(copy.deepcopy(each)) for each in arguments]
    result = getattr(backend, name)(*arguments, **options)
    assert [contents(copy.deepcopy(each)) for each in arguments] == before
    for ours in arrays_in(result):
        assert not any(np.shares_memory(ours, theirs) for theirs in arrays_in(arguments))


@pytest.mark.parametrize("backend", [kernels, twins], ids=["kernel", "twin"])
def test_in_place_means_in_place(backend):
    matrix = MATRIX.copy()
    assert backend.partials_in_place(matrix) is None
    np.testing.assert_allclose(matrix, twins.partial_correlations(MATRIX), atol=1e-10)
