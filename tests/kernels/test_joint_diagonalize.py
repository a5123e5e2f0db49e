import numpy as np
import pytest
from awkward import forms, generators
from hypothesis import given
from hypothesis import strategies as st
from jade_maths import distance_index, random_rotation

import comove as cm
from comove import kernels, reference
from comove._contracts.pairs import pairs
from comove.kernels._ica import jacobi

backends = pytest.mark.parametrize("backend", [kernels, reference])


def symmetric(rng, count, n):
    matrices = rng.normal(size=(count, n, n))
    return matrices + matrices.transpose(0, 2, 1)


def planted(rng, count, n, noise):
    rotation = random_rotation(rng, n)
    matrices = (rotation.T * rng.normal(size=(count, 1, n))) @ rotation
    return (matrices + matrices.transpose(0, 2, 1)) / 2 + noise * symmetric(rng, count, n), rotation


def stacked(matrices):
    i, j, _, _ = pairs(matrices.shape[1])
    return np.pad(matrices[:, i, j].T, [(0, 0), (0, -len(matrices) % 8)]).copy(order="C")


@given(generators, st.sampled_from([2, 7, 33, 460]), st.integers(1, 11), st.floats(0, 0.05))
def test_one_sweep_agrees_with_twin(instruction_set, rng, count, n, least):
    matrices = symmetric(rng, count, n)
    ours, theirs = ([stacked(matrices), np.eye(n)] for _ in range(2))
    angle = jacobi.jacobi_sweep(*ours, least, 1.4)
    assert angle == pytest.approx(reference._ica.jacobi.jacobi_sweep(*theirs, least, 1.4))
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-7)


@given(generators, st.integers(3, 20), st.integers(2, 9), forms)
def test_agrees_with_twin_and_finds_the_planted_rotation(instruction_set, rng, count, n, form):
    matrices, rotation = planted(rng, count, n, noise=1e-4)
    ours, theirs = (b.joint_diagonalize(form(matrices)) for b in (kernels, reference))
    assert ours.converged
    np.testing.assert_allclose(ours.rotation, theirs.rotation, atol=1e-6)
    np.testing.assert_allclose(ours.rotation @ ours.rotation.T, np.eye(n), atol=1e-13)
    assert distance_index(ours.rotation, rotation.T) < 0.01
    turned = ours.rotation @ matrices @ ours.rotation.T
    np.testing.assert_allclose(ours.diagonals, turned.diagonal(0, 1, 2), atol=1e-6)


@given(generators, st.integers(1, 9), st.integers(2, 10), st.booleans())
def test_a_sweep_never_lowers_the_contrast(instruction_set, rng, count, n, tied):
    matrices = symmetric(rng, count, n)
    stack, rotation = stacked(matrices.round() if tied else matrices), np.eye(n)
    contrasts = []
    for _ in range(12):
        contrasts.append(np.square(stack[pairs(n).position.diagonal()]).sum())
        jacobi.jacobi_sweep(stack, rotation, 0, 1.4)
    assert np.diff(contrasts).min() > -1e-12 * contrasts[-1]


def test_a_sweep_cut_into_short_calls_is_the_same_sweep(monkeypatch):
    matrices = symmetric(np.random.default_rng(0), 5, 14)
    whole = kernels.joint_diagonalize(matrices)
    monkeypatch.setattr(jacobi, "_ENTRIES_PER_CALL", 8000)
    np.testing.assert_array_equal(kernels.joint_diagonalize(matrices).rotation, whole.rotation)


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
    ("matrices", "error", "cause"),
    [
        (np.eye(3), ValueError, "shape"),
        (np.ones((2, 3, 4)), ValueError, "square"),
        ([np.eye(2), [[1, 2], [2.001, 1]]], ValueError, "matrix 1 is not symmetric"),
        ([[[1, np.nan], [np.nan, 1]]], ValueError, "NaN"),
        ([[[np.inf]]], ValueError, "infinity"),
        (np.broadcast_to(1.0, (10**5, 3000, 3000)), MemoryError, "100,000 matrices"),
    ],
)
def test_bad_input(backend, matrices, error, cause):
    with pytest.raises(error, match=cause):
        backend.joint_diagonalize(matrices)
