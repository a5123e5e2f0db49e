"""Cumulants, co-moments and Jacobi sweeps, against NumPy, Riskfolio-Lib and pyriemann."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from pyriemann.geometry.ajd import rjd

import comove as cm
from bench.harness import ratio_table, side_by_side
from bench.ica_peers import gram_cumulants, mixture, selections
from comove._contracts.pairs import pairs


def run():
    ratio_table("Cumulants", cumulants())
    ratio_table("Joint diagonalisation", sweeps())
    if find_spec("riskfolio"):
        ratio_table("Co-moments", co_moments())
    else:
        print("\nriskfolio-lib is not installed, so the co-moments are left out.")


def cumulants():
    for n, days in (20, 100_000), (40, 10_000):
        x, _ = mixture(n, days)
        expected = gram_cumulants(x, 512)
        np.testing.assert_allclose(cm.kernels.cumulants(x), expected, atol=1e-10 * expected.max())
        peers = [partial(gram_cumulants, x, block) for block in (256, 512, 1024, 4096)]
        ours, theirs = side_by_side([partial(cm.kernels.cumulants, x)], peers)
        yield f"{n} x {days:,}", "blocked NumPy Gram", theirs, ours, 2.5


def sweeps():
    rng = np.random.default_rng(2027)
    cases = {
        "406 cumulant matrices, 28 x 28": [*map(cumulant_matrices, selections(28, 750, 3))],
        "351 noisy matrices with a planted basis, 26 x 26": [
            planted(rng, 351, 26, noise) for noise in (0.01, 0.05, 0.2)
        ],
    }
    for name, stacks in cases.items():
        times = [
            side_by_side(
                [partial(cm.kernels.joint_diagonalize, stack, tol=1e-6)],
                [partial(rjd, stack, eps=1e-6, n_iter_max=999)],
            )
            for stack in stacks
        ]
        ours, theirs = np.mean(times, axis=0)
        yield f"{name}, mean of 3", "pyriemann rjd", theirs, ours, 150


def co_moments():
    import riskfolio

    for name in "coskewness", "cokurtosis":
        for n in 30, 60:
            (x,) = selections(n, 1250, 1)
            calls = getattr(cm.kernels, name), getattr(riskfolio, f"{name}_matrix")
            found, expected = (call(x) for call in calls)
            np.testing.assert_allclose(found, expected, atol=1e-13 * abs(expected).max())
            ours, theirs = side_by_side(*([partial(call, x)] for call in calls))
            yield f"{name}, {n} x 1,250", "Riskfolio-Lib", theirs, ours, 20


def cumulant_matrices(x):
    _, _, counts, index = pairs(x.shape[1])
    return (cm.kernels.cumulants(cm.pca(x).sources) * np.sqrt(counts)[:, None])[:, index]


def planted(rng, count, n, noise):
    basis = np.linalg.qr(rng.normal(size=(n, n)))[0]
    stack = basis * rng.normal(size=(count, 1, n)) @ basis.T + noise * rng.normal(
        size=(count, n, n)
    )
    return (stack + stack.mT) / 2
