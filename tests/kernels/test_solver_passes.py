"""The optimiser's own kernels against their twins."""

import numpy as np
import pytest
from awkward import generators, worker_counts
from hypothesis import given
from hypothesis import strategies as st
from jade_maths import random_rotation, whitened
from scipy.linalg import expm

from comove.ica._jade.options import JadeOptions
from comove.ica._jade.solving import contraction
from comove.kernels import _ica as native
from comove.reference import _ica as reference
from comove.runtime._threads import Team

dtypes = st.sampled_from([np.float32, np.float64])
sizes = st.integers(1, 41)


def agree(module, name, *arguments, tolerance=1e-5):
    """Both twins return the same, and change their arguments in the same way."""
    outcomes = []
    for backend in native, reference:
        copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        result = getattr(getattr(backend, module), name)(*copies)
        outcomes.append([*(result if isinstance(result, tuple) else [result]), *copies])
    for ours, theirs in zip(*outcomes, strict=True):
        if isinstance(theirs, np.ndarray | float):
            assert np.asarray(ours).dtype == np.asarray(theirs).dtype
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())
    return outcomes[0][0]


@given(generators, sizes, sizes, dtypes)
def test_contrast_passes(instruction_set, rng, n, count, dtype):
    def draw(*shape):
        return rng.normal(size=shape).astype(dtype)

    exact = {"tolerance": 100 * np.finfo(dtype).eps}
    agree("contrast", "pair_products", draw(n, count), **exact)
    agree("contrast", "apply_triangles", draw(n * (n + 1) // 2, n), draw(n, n), **exact)
    agree("contrast", "day_overlaps", draw(count, count + n), n, draw(count + n), n, **exact)
    agree("contrast", "pair_slopes", draw(n, n))


@given(generators, sizes, sizes)
def test_coasting_and_orienting(instruction_set, rng, n, days):
    sources, frozen = rng.normal(size=(2, days, n)).astype(np.float32)
    velocity, overlaps = rng.normal(size=(2, n, n)).astype(np.float32)
    agree("contrast", "weigh_cubes", sources, rng.random(days, np.float32), frozen)
    agree("stepping", "push_velocity", velocity - velocity.T, overlaps, 0.8)
    agree("contrast", "orient", rng.normal(size=(n, days)), np.zeros(n), tolerance=0)


@given(generators, st.integers(1, 35), worker_counts)
def test_symmetrize_tensor(instruction_set, rng, n, workers):
    matrix = rng.normal(size=(n * (n + 1) // 2,) * 2).astype(np.float32)
    with Team(workers) as team:
        agree("tensor", "symmetrize_tensor", matrix + matrix.T, n, team)


@given(generators, st.integers(2, 70), st.sampled_from([1e-6, 1e-3, 0.3]), dtypes)
def test_turned_is_a_rotation_near_the_exponential(instruction_set, rng, n, size, dtype):
    rotation, angles = random_rotation(rng, n), rng.uniform(-size, size, (n, n)).astype(dtype)
    skew = (angles - angles.T) / 2
    result = agree("stepping", "turned", rotation, skew)
    drift = 30 * max(np.finfo(dtype).eps * min(1, 10 * n * size), 1e-15)
    np.testing.assert_allclose(result @ result.T, np.eye(n), atol=drift)
    np.testing.assert_allclose(result, expm(skew.astype(float)) @ rotation, atol=0.01 * size)


@given(generators, st.integers(2, 21), st.sampled_from([1e-3, 0.3]), st.sampled_from([0.01, 1]))
def test_newton_step(instruction_set, rng, n, radius, distance):
    white = whitened(rng.laplace(size=(2000, n))).T
    angles = distance * rng.normal(size=(n, n))
    tensor = contraction("tensor", white, JadeOptions(), Team(1))
    at = tensor(expm(angles - angles.T).astype(np.float32))
    slopes, _ = native.contrast.pair_slopes(at.overlaps)
    stiffness = 4 * at.curvature()[1]
    arguments = *at.hessian(), slopes, stiffness, radius, 0.1
    step = agree("stepping", "newton_step", *arguments, tolerance=2e-3)
    assert step.max() <= radius * 1.0001
    assert np.vdot(step, slopes) > 0
    assert step == pytest.approx(-step.T)
