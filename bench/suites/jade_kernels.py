"""The cumulant tensor and the Jacobi sweeps, against NumPy and pyriemann."""

from functools import partial
from math import comb

import numpy as np
from pyriemann.geometry.ajd import rjd

import comove as cm
from bench.harness import peer_seconds, ratio_table, seconds, table
from bench.ica_peers import gram_cumulants, mixture, selections
from comove._contracts.pairs import pairs


def run():
    rows, rates = [], []
    square = np.ones((1500, 1500))
    product_rate = 2 * 1500**3 / peer_seconds(partial(np.matmul, square, square.copy()))
    for n, days in (20, 100_000), (40, 10_000):
        x, _ = mixture(n, days)
        expected = gram_cumulants(x, 512)
        np.testing.assert_allclose(cm.kernels.cumulants(x), expected, atol=1e-10 * expected.max())
        blocks = 256, 512, 1024, 4096
        theirs = min(peer_seconds(partial(gram_cumulants, x, block), 0.2) for block in blocks)
        ours = seconds(partial(cm.kernels.cumulants, x))
        rows.append((f"cumulants, {n} x {days:,}", "blocked NumPy Gram", theirs, ours, 2.5))
        rate = 2 * comb(n + 3, 4) * days / ours
        rates.append([f"{n} x {days:,}", f"{rate / 1e9:.0f}", f"{rate / product_rate:.0%}"])

    stacks = [cumulant_matrices(x) for x in selections(28, 750, 3)]
    theirs = sum(
        peer_seconds(partial(rjd, stack, eps=1e-6, n_iter_max=999), 0.1) for stack in stacks
    )
    ours = sum(seconds(partial(cm.kernels.joint_diagonalize, stack, tol=1e-6)) for stack in stacks)
    rows.append(("sweeps, 3 stacks of 406 28 x 28", "pyriemann rjd", theirs, ours, 150))
    ratio_table("JADE's kernels", rows)
    title = f"Cumulants against the machine's matrix product ({product_rate / 1e9:.0f} GFLOP/s)"
    table(title, ["Size", "GFLOP/s on distinct entries", "Fraction"], rates)


def cumulant_matrices(x):
    _, _, counts, index = pairs(x.shape[1])
    return (cm.kernels.cumulants(cm.pca(x).sources) * np.sqrt(counts)[:, None])[:, index]
