"""The kernels that serve the solvers, against their twins and against definitions."""

import numpy as np
import pytest
from awkward import generators, matrices, noisy, worker_counts
from hypothesis import example, given
from hypothesis import strategies as st
from jade_maths import overlaps, random_rotation, whitened
from scipy.linalg import expm

from comove._contracts.ica import Curvature, Score
from comove._contracts.pairs import pairs
from comove.kernels import _ica as native
from comove.reference import _ica as reference
from comove.runtime._threads import Team

dtypes = st.sampled_from([np.float32, np.float64])
sizes = st.integers(1, 37)
lengths = st.one_of(st.integers(1, 70), st.integers(380, 390), st.integers(760, 1700))
backends = pytest.mark.parametrize("backend", [native, reference], ids=["native", "reference"])
SERIAL = Team(1)


def assert_close(ours, theirs, tolerance):
    assert np.asarray(ours).dtype == np.asarray(theirs).dtype
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * (np.abs(theirs).max() + 1e-6))


def agree(name, *arguments, tolerance=1e-5):
    """Both twins return the same, and change their arguments in the same way."""
    outcomes = []
    for backend in native, reference:
        copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        result = getattr(backend, name)(*copies)
        outcomes.append([*(result if isinstance(result, tuple) else [result]), *copies])
    for ours, theirs in zip(*outcomes, strict=True):
        if isinstance(theirs, np.ndarray | float):
            assert_close(ours, theirs, tolerance)
    return outcomes[0][0]


def rounding(dtype):
    return 500 * np.finfo(dtype).eps


def random_score(rng, n):
    """Like a fitted one: it grows no faster than y."""
    denominator = np.array([1, 8.54, 4.34, 0.16])
    return Score(rng.normal(size=(8, n)) * np.repeat(denominator, 2)[:, None], denominator)


def skew(rng, n, size):
    angles = rng.uniform(-size, size, (n, n)).astype(np.float32)
    return (angles - angles.T) / 2


@given(noisy(sizes, lengths), generators, dtypes, st.sampled_from([None, "alone", "pairwise"]))
def test_score_moments(instruction_set, series, rng, dtype, slopes):
    n = len(series)
    arguments = series.astype(dtype), random_rotation(rng, n).astype(dtype), random_score(rng, n)
    agree("score_moments", *arguments, slopes, SERIAL, tolerance=rounding(dtype))


@backends
def test_a_scores_slope_is_its_derivative(backend):
    score = random_score(np.random.default_rng(0), 1)

    def sums(y):
        return backend.score_moments(np.array([[y]]), np.eye(1), score, "alone", SERIAL).ravel()

    for y in -7, -0.4, 0.1, 2.0:
        change = sums(y + 1e-6)[0] / (y + 1e-6) - sums(y - 1e-6)[0] / (y - 1e-6)
        assert sums(float(y))[1] == pytest.approx(change / 2e-6, 1e-6)


@given(matrices(sizes, lengths, 1024.0), st.integers(2, 300))
def test_histograms(instruction_set, series, bins):
    n, days = series.shape
    flip = np.eye(n, dtype=np.float32)[::-1].copy()
    counts = agree("histograms", series.astype("f4"), flip, 4.0, bins, SERIAL, tolerance=2e-4)
    np.testing.assert_allclose(counts.sum(axis=1), days, rtol=1e-4)
    places = (flip @ series) / (abs(flip @ series) + 4)
    np.testing.assert_allclose(counts @ np.linspace(-1, 1, bins) / days, places.mean(1), atol=1e-4)


@backends
@given(noisy(st.integers(40, 900), st.integers(1, 19)), generators, dtypes)
def test_each_way_gives_jades_moments(instruction_set, backend, x, rng, dtype):
    white, rotation = whitened(x), random_rotation(rng, x.shape[1])
    expected = overlaps(white @ rotation.T)
    series, rotation = white.T.astype(dtype, order="C"), rotation.astype(dtype)
    slices = backend.cumulant_slices(series, rotation, SERIAL)
    found = [
        backend.slice_moments(series, rotation, slices, SERIAL),
        backend.day_gram(series, False, SERIAL).moments(rotation, False)[0],
    ]
    if dtype is np.float32:
        tensor = backend.cumulant_tensor(white.T, dtype, SERIAL)
        tensor *= np.sqrt(pairs(len(series)).counts)
        found.append(backend.quartic(tensor, SERIAL).moments(rotation)[0])
    for moments in found:
        assert moments.dtype == dtype
        np.testing.assert_allclose(moments, expected, atol=rounding(dtype) * (expected.max() + 10))


@given(noisy(sizes, lengths), generators, dtypes)
def test_cumulant_slices(instruction_set, series, rng, dtype):
    arguments = series.astype(dtype), random_rotation(rng, len(series)).astype(dtype)
    slices = agree("cumulant_slices", *arguments, SERIAL, tolerance=rounding(dtype))
    agree("slice_moments", *arguments, slices, SERIAL, tolerance=10 * rounding(dtype))


@given(noisy(st.integers(2, 21), st.integers(30, 600)), generators, dtypes)
def test_the_day_gram_kept_or_not_and_renewed_in_part(instruction_set, series, rng, dtype):
    n, series = len(series), series.astype(dtype)
    ways = (native, True), (native, False), (reference, True)
    grams = [backend.day_gram(series, keep, SERIAL) for backend, keep in ways]
    for renewed in None, np.arange(n) % 3 == 1, None:
        rotation = random_rotation(rng, n).astype(dtype)
        kept, again, theirs = (gram.moments(rotation, True, renewed) for gram in grams)
        np.testing.assert_array_equal(kept, again)
        assert_close(kept, theirs, rounding(dtype))


@given(st.integers(1, 35), st.integers(1, 9), worker_counts, st.data())
def test_quartic(instruction_set, n, count, workers, data):
    triangles = data.draw(noisy(n * (n + 1) // 2, count)).astype(np.float32)
    rotation = random_rotation(data.draw(generators), n).astype(np.float32)
    with Team(workers) as team:
        ours, theirs = (b.quartic(triangles, team).moments(rotation) for b in (native, reference))
    assert_close(ours[0], theirs[0], 1e-4)
    for name in "diagonal", "sizes", "triangles", "axes":
        assert_close(getattr(ours[1], name), getattr(theirs[1], name), 1e-4)


@given(sizes.flatmap(lambda n: matrices(n, n)), dtypes, st.booleans(), generators)
def test_gradient_and_velocity(instruction_set, moments, dtype, relative, rng):
    agree("skew_gradient", moments.astype(dtype), relative)
    agree("push_velocity", skew(rng, len(moments), 1), moments.astype(np.float32), 0.8)


@given(matrices(sizes, lengths), sizes, generators, worker_counts)
def test_passes_over_series(instruction_set, series, k, rng, workers):
    with Team(workers) as team:
        agree("series_gram", series, team, tolerance=1e-13)
        agree("combine_series", rng.normal(size=(k, len(series))), series, team, tolerance=1e-12)
        agree("orient", series + rng.normal(size=series.shape), team, tolerance=0)


@backends
@pytest.mark.parametrize("shape", [(7, 900), (40, 30_001), (130, 2000)])
def test_series_can_be_combined_in_place(instruction_set, backend, shape):
    rng = np.random.default_rng(0)
    series, rotation = rng.normal(size=shape), random_rotation(rng, shape[0])
    expected = rotation @ series
    with Team(3) as team:
        assert backend.combine_series(rotation, series, team, out=series) is series
    np.testing.assert_allclose(series, expected, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(9, 70_001), (150, 1501)])
def test_shared_passes_agree_and_repeat_exactly(instruction_set, shape):
    rng = np.random.default_rng(0)
    series, n = rng.laplace(size=shape).astype(np.float32), shape[0]
    rotation, score = random_rotation(rng, n).astype(np.float32), random_score(rng, n)

    def passes(backend, workers):
        with Team(workers) as team:
            return [
                backend.score_moments(series, rotation, score, "pairwise", team),
                backend.histograms(series, rotation, 4.0, 64, team),
                backend.day_gram(series[:, :1501].copy(), True, team).moments(rotation, True),
                backend.cumulant_slices(series[:30], rotation[:30, :30].copy(), team),
            ]

    first = passes(native, 1)
    np.testing.assert_equal(passes(native, 3), first)
    for ours, theirs in zip(first, passes(reference, 1), strict=True):
        assert_close(ours, theirs, 1e-4)


@given(generators, st.integers(2, 70) | st.just(170), st.sampled_from([1e-6, 1e-3, 0.3]))
def test_retract_is_a_rotation_near_the_exponential(instruction_set, rng, n, size):
    rotation, step = random_rotation(rng, n), skew(rng, n, size)
    result = agree("retract", rotation, step, SERIAL, tolerance=0.03 * size)
    drift = 30 * max(np.finfo(np.float32).eps * min(1, 10 * n * size), 1e-15)
    np.testing.assert_allclose(result @ result.T, np.eye(n), atol=drift)


def modelled_curvature(rng, n, days, triangles):
    """A model of each kind of term, small enough beside the sizes to keep it definite."""
    sizes = rng.uniform(5, 20, n)
    score = random_score(rng, n)
    fields = {
        "diagonal": rng.normal(size=(n, n)),
        "sizes": sizes,
        "days": rng.standard_t(5, (days, n)) / n**0.5 / 4 if days else None,
        "triangles": rng.normal(size=(n * (n + 1) // 2, n)) / n if triangles else None,
        "axes": random_rotation(rng, n) if triangles else None,
    }
    fields = {name: a if a is None else a.astype("f4", order="C") for name, a in fields.items()}
    return Curvature(**fields, score=score if days else None)


@given(
    generators,
    st.integers(2, 37),
    st.sampled_from([0, 5, 16, 25]),
    st.booleans(),
    st.sampled_from([1e-3, 10.0]),
)
@example(np.random.default_rng(0), 170, 25, False, 1e-3)  # Its rows are shared among threads.
def test_hessians_propose_the_same_steps(instruction_set, rng, n, days, triangles, radius):
    curvature = modelled_curvature(rng, n, days, triangles)
    with Team(2) as team:
        hessians = [backend.hessian(curvature, team) for backend in (native, reference)]
        change = None
        for _ in range(7):
            moments = (np.diag(curvature.sizes) + rng.normal(size=(n, n)) / n).astype(np.float32)
            gradient, proposals = skew(rng, n, 1 / n), []
            for hessian in hessians:
                hessian.learn(moments, change, 1e-5)
                proposals.append(hessian.solve(gradient, radius, 1e-4))
            (step, length), theirs = proposals
            assert_close(step, theirs[0], 0.02)
            assert length == pytest.approx(np.linalg.norm(step, axis=1).max(), 1e-5)
            assert length <= 1.0001 * radius
            np.testing.assert_array_equal(step, -step.T)
            change = (step * rng.normal(size=(n, n)) - moments @ step).astype(np.float32)


@backends
def test_the_exact_hessian_gives_newtons_step(instruction_set, backend):
    rng = np.random.default_rng(0)
    n, (i, j, _, _) = 7, pairs(7)
    stack = rng.normal(size=(12, 1, n)) * np.eye(n)
    quartic = backend.quartic(stack[:, i, j].T.astype("f4", order="C"), SERIAL)
    away = skew(rng, n, 2e-3)
    moments, curvature = quartic.moments(expm(away).astype(np.float32))
    hessian = backend.hessian(curvature, SERIAL)
    hessian.learn(moments, None, 0)
    step, _ = hessian.solve(backend.skew_gradient(moments, True)[0], 0.3, 1e-4)
    np.testing.assert_allclose(step, -away, atol=1e-6)


@backends
def test_a_hessian_learns_what_its_model_lacks(instruction_set, backend):
    rng = np.random.default_rng(1)
    n = 12
    hidden = rng.normal(size=(n, n)) / 2  # B_p is this row's outer product.
    moments, best = 10 * np.eye(n, dtype=np.float32), skew(rng, n, 1e-3)

    def own(step):
        return hidden * (hidden * step).sum(axis=1, keepdims=True)

    def error_after_three_steps(learns):
        curvature = Curvature(np.square(hidden).astype("f4"), moments.diagonal().copy())
        hessian, left, change = backend.hessian(curvature, SERIAL), best, None
        for _ in range(3):
            half = 10 * left - own(left)
            hessian.learn(moments, change, 0)
            step, _ = hessian.solve((half - half.T).astype("f4"), 1, 1e-3)
            left, change = left - step, (own(step) - 10 * step).astype("f4") if learns else None
        return np.linalg.norm(left)

    assert error_after_three_steps(True) < 0.5 * error_after_three_steps(False)
