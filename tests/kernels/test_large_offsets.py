"""Index arithmetic past 2^31 entries, in sparse mappings of which little is ever touched."""

import mmap

import numpy as np
import pytest

from comove import kernels, reference
from comove._contracts.pairs import pairs
from comove.kernels._graph import native as _graph
from comove.kernels._ica import native as _ica

MAP_NORESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000)
pytestmark = pytest.mark.skipif("sys.platform != 'linux'", reason="needs Linux's sparse mappings")


def vast(rows, columns, dtype=np.float64):
    assert rows * columns > 2**31
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    memory = mmap.mmap(-1, rows * columns * np.dtype(dtype).itemsize, flags)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, dtype).reshape(rows, columns)


@pytest.mark.parametrize("turned", [False, True])
def test_a_panel_whose_strides_span_more(instruction_set, turned):
    x = vast(13, 2**28)[:, :13]
    x[:] = np.random.default_rng(0).normal(size=x.shape)
    x = x.T if turned else x
    np.testing.assert_allclose(kernels.cumulants(x), reference.cumulants(x), atol=1e-12)
    np.testing.assert_array_equal(kernels.average_ranks(x), reference.average_ranks(x))
    np.testing.assert_allclose(
        kernels._panel.standardize(x).series, reference._panel.standardize(x).series
    )


def test_the_far_corner_of_a_tensor(instruction_set):
    n, m = 310, 310 * 311 // 2
    x, sums = np.random.default_rng(1).normal(size=(9, n)), vast(m + 1, m)
    _ica.add_moments(x, x.mean(axis=0), 4, m - 1, m, sums)
    sums[m] /= 9
    _ica.finish_cumulants(sums, n, 9, n - 1, n)
    assert sums[m - 1, m - 1] == pytest.approx(reference.cumulants(x[:, -1:])[0, 0])


def test_the_last_pair_of_a_stack():
    n, index = 200, pairs(200).position
    stack, rotation = vast(n * (n + 1) // 2, 2**17), np.eye(n)
    stack[index[-1, -2], -1] = 1
    _ica.jacobi_sweeps(stack, rotation, 0, 1, 1e9, lambda *_: None, first=n - 4)
    assert sorted(stack[index.diagonal()[-2:], -1]) == pytest.approx([-1, 1])


def test_the_far_corner_of_a_symmetric_matrix(instruction_set):
    n = 50_000
    matrix = vast(n, n)
    matrix[-2, -1], matrix[-1, -2] = 3, 2
    assert _graph.asymmetry(matrix, n - 70, n) == (1, 3)
    strip = _graph.collect(matrix[-70:, -70:], np.zeros(n), n - 70)
    assert (strip.columns.tolist(), strip.weights.tolist()) == ([n - 1], [3])


def test_a_graph_whose_entries_lie_further(instruction_set):
    triangles = np.kron(np.eye(2), 1 - np.eye(3))
    starts = 2**31 + 2 * np.arange(7)
    graph = _graph.Rows(starts, vast(1, 2**31 + 12, np.int32)[0], vast(1, 2**31 + 12)[0])
    _graph.mirror(_graph.collect(triangles, np.zeros(6), 0), 0, graph, starts.copy())
    assert _graph.is_tidy(graph, 0, 6, starts.copy())
    score, labels = _graph.louvain(graph, 1.0, 0, True)
    assert (score, labels.tolist()) == (0.5, [0, 0, 0, 1, 1, 1])
