import numpy as np
import pytest
from awkward import forms, generators, matrices
from hypothesis import given
from hypothesis import strategies as st
from jade_maths import distance_index, random_rotation

import comove as cm
from comove import kernels, reference
from comove.kernels._ica import jacobi

backends = pytest.mark.parametrize("backend", [kernels, reference])


def symmetric(rng, count, n):
    stack = rng.normal(size=(count, n, n))
    return stack + stack.mT


def planted(rng, count, n, noise):
    rotation = random_rotation(rng, n)
    stack = (rotation.T * rng.normal(size=(count, 1, n))) @ rotation
    return (stack + stack.mT) / 2 + noise * symmetric(rng, count, n), rotation


@st.composite
def drawn_stacks(draw):
    n = draw(st.integers(1, 13))
    stack = draw(matrices(st.integers(1, 20), n * n)).reshape(-1, n, n)
    return stack + stack.mT


@given(generators, st.sampled_from([3, 8, 20, 460]), st.integers(2, 14), forms)
def test_agrees_with_twin_and_finds_the_planted_rotation(instruction_set, rng, count, n, form):
    stack, rotation = planted(rng, count, n, noise=1e-4)
    given = form(stack)
    ours, theirs = (backend.joint_diagonalize(given) for backend in (kernels, reference))
    assert ours.converged
    assert distance_index(ours.rotation, theirs.rotation.T) < 1e-6
    assert distance_index(ours.rotation, rotation.T) < 0.01
    np.testing.assert_array_equal(given, form(stack))


@backends
@pytest.mark.filterwarnings("ignore::comove.ConvergenceWarning")
@given(drawn_stacks())
def test_any_stack_is_only_rotated_and_ends_stationary(instruction_set, backend, stack):
    result = backend.joint_diagonalize(stack, max_sweeps=60)
    rotated, size = result.rotation @ stack @ result.rotation.T, np.abs(stack).max()
    identity = np.eye(stack.shape[1])
    np.testing.assert_allclose(result.rotation @ result.rotation.T, identity, atol=1e-12)
    np.testing.assert_allclose(result.diagonals, rotated.diagonal(0, 1, 2), atol=1e-11 * size)
    moments = np.einsum("kpp,kpq->pq", rotated, rotated)
    assert not result.converged or np.abs(moments - moments.T).max() <= 1e-6 * np.sum(stack**2)


@pytest.mark.filterwarnings("ignore::comove.ConvergenceWarning")
@given(drawn_stacks())
def test_a_sweep_never_lowers_the_contrast(instruction_set, stack):
    fits = (kernels.joint_diagonalize(stack, max_sweeps=sweeps) for sweeps in range(1, 12))
    contrasts = [np.sum(stack.diagonal(0, 1, 2) ** 2), *(np.sum(fit.diagonals**2) for fit in fits)]
    assert np.diff(contrasts).min() >= -1e-12 * contrasts[-1]


def test_a_sweep_cut_into_short_calls_is_the_same_sweep(monkeypatch):
    stack = symmetric(np.random.default_rng(0), 5, 14)
    whole = kernels.joint_diagonalize(stack)
    monkeypatch.setattr(jacobi, "_ENTRIES_PER_CALL", 8000)
    np.testing.assert_array_equal(kernels.joint_diagonalize(stack).rotation, whole.rotation)


@backends
@pytest.mark.parametrize("scale", [0, 1e-300, 1, 1e300])
def test_repeated_eigenvalues_at_any_scale(backend, scale):
    rotation = random_rotation(np.random.default_rng(1), 6)
    result = backend.joint_diagonalize([rotation.T * [1, 1, 1, 2, 2, 3] @ rotation * scale])
    assert result.converged
    np.testing.assert_allclose(np.sort(result.diagonals[0]), scale * np.array([1, 1, 1, 2, 2, 3]))


@backends
def test_says_when_it_does_not_converge(backend):
    with pytest.warns(cm.ConvergenceWarning, match="1 sweeps"):
        result = backend.joint_diagonalize(symmetric(np.random.default_rng(2), 4, 6), max_sweeps=1)
    assert "NOT converged" in repr(result)


@backends
@pytest.mark.parametrize(
    ("stack", "error", "cause"),
    [
        (np.eye(3), ValueError, "shape"),
        (np.ones((2, 3, 4)), ValueError, "square"),
        ([np.eye(2), [[1, 2], [2.001, 1]]], ValueError, "matrix 1 is not symmetric"),
        ([[[1, np.nan], [np.nan, 1]]], ValueError, "NaN"),
        ([[[np.inf]]], ValueError, "infinity"),
        (np.broadcast_to(1.0, (10**5, 3000, 3000)), MemoryError, "100,000 matrices"),
    ],
)
def test_bad_input(backend, stack, error, cause):
    with pytest.raises(error, match=cause):
        backend.joint_diagonalize(stack)
